"""What a failed call means. Vendors disagree on status codes, so the message decides as often as the code."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import time
from typing import Literal

from eqdash.core.records import ToolCall
from eqdash.core.replies import Usage

Cause = Literal[
    "key",  # these would meet every other call too, and stop the work at once
    "forbidden",
    "model",
    "no_chat",
    "policy",
    "url",
    "network",
    "credit",
    "daily",
    "setup",
    "unreachable",  # these may pass, so the call is tried again
    "rate",
    "passing",
    "parameter",  # the request can be changed to suit the endpoint
    "too_big",
    "unaffordable",
    "filtered",  # these are replies that came as errors
    "cap_used",
    "malformed_call",
    "item",  # this fails one call
]
_ONE_CALL: tuple[Cause, ...] = ("passing", "parameter", "too_big", "item")

# Gemini's per-minute 429 speaks of quota and billing too, so neither word is enough.
_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit balance|available credits|more credits"
    r"|spend(ing)? limit|out of credits|billing_hard_limit|key limit exceeded|api usage limits?"
    r"|budget (has been )?exceeded|monthly (\w+ )?(limit|quota)"
)
_DAILY = re.compile(r"per[-_ ]day|\bdaily\b|\b[rt]pd\b")
_BY_THE_MINUTE = re.compile(r"per[-_ ]?min|\b[rt]pm\b")
_FILTERED = re.compile(
    r"content[_ ]filter|content[_ ](management[_ ])?policy|(input|prompt|content) (was|is) flagged|flagged_input"
    r"|invalid_prompt|requires moderation|violates (our )?usage guidelines|content exists risk"
    r"|data_?inspection_?failed|prohibited_content"
)
_KEY = re.compile(
    r"(invalid|incorrect|missing|pass a valid)[_ ](x-)?api[_ -]key|api[_ ]key[_ ](not valid|invalid|expired)"
)
_NO_CHAT = re.compile(
    r"only (supported|available) (in|on) (the )?/?v1/responses|not a chat model|not support chat"
    r"|model.{0,120}not (supported|available) (in|on|for) (the )?/?v1/chat/completions"
    r"|operationnotsupported|chatcompletion operation does not work"
)
_MODEL = re.compile(
    r"model_not_(found|available)|deploymentnotfound|(invalid|unknown|no such)[_ ]model|not a valid model"
    r"|model.{0,120}(not found|not exist)|no endpoints found for"
)
_CAP_USED = re.compile(r"max_tokens or model output limit was reached|could not finish the message because max_")
_TOO_BIG = re.compile(
    r"too (large|long|many tokens)|fewer max_tokens|context[_ ](length|size|window)|reduce the length"
    r"|max_(new_|completion_)?tokens.{0,80}(must be (<=|less|at most)|exceed|maximum|valid range| > )"
)
_NEVER_FITS = re.compile(r"request too large|context[_ ](length|size|window)")
_RETRY_DELAY = re.compile(r"(?:retrydelay\W+|(?:try again|retry) in )(\d{1,6}(?:\.\d+)?)(ms|s)")
PARAMETERS = ("max_completion_tokens", "max_tokens", "temperature", "stream_options")


@dataclass(eq=False)
class Fault(Exception):
    """A call that gave no reply."""

    cause: Cause
    detail: str
    # How long the endpoint asked to be left alone.
    wait: float | None = None
    # The parameters that the endpoint's message names.
    parameters: tuple[str, ...] = ()
    # None if the call is not billed. An empty usage means that it may have been, and the bill never came.
    usage: Usage | None = None
    # Those that a bot had made by then.
    tool_calls: tuple[ToolCall, ...] = ()

    def __str__(self) -> str:
        return self.detail

    @property
    def stops_the_work(self) -> bool:
        """Whether a fault that was given up on would meet every other call too."""
        return self.cause not in _ONE_CALL


def classify(status: int, body: object, headers: Mapping[str, str]) -> Fault:
    """The fault in an error response. For an error inside a 200, the body's own code stands in."""
    error = _inner(body)
    if status == 200 and isinstance(error, dict) and str(error.get("code")).isdecimal():
        status = int(error["code"])
    text = json.dumps(error, default=str)[:20_000].lower()
    wait = _wait(headers, text)
    cause = _cause(status, text, wait)
    named = tuple(name for name in PARAMETERS if name in text)
    if cause == "item" and status in (400, 422) and named:
        # "Use max_completion_tokens instead of max_tokens" names both; the refused one is the one sent.
        return Fault("parameter", _detail(status, error), parameters=named)
    return Fault(cause, _detail(status, error), wait)


def _cause(status: int, text: str, wait: float | None) -> Cause:
    if status == 401 or _KEY.search(text):
        return "key"
    if status in (200, 400, 403, 451) and _FILTERED.search(text):
        return "filtered"
    if _CAP_USED.search(text):
        return "cap_used"
    if status == 402:
        if _TOO_BIG.search(text):
            return "unaffordable"
        return "credit" if wait is None else "rate"
    # A rate limit or a gateway's timeout may speak of "too many tokens" or "too long" too.
    if status == 413 or (_TOO_BIG if status in (400, 422) else _NEVER_FITS).search(text):
        return "too_big"
    if _CREDIT.search(text):
        return "credit"
    if status == 429:
        return "daily" if _is_daily(text) else "rate"
    if status < 500 and (cause := _about_the_model(status, text)):
        return cause
    if status == 403:
        return "forbidden"
    if status == 407:
        return "network"
    if status in (404, 405) or 300 <= status < 400 or "unexpected endpoint" in text:
        return "url"
    return "passing" if status in (200, 408, 409, 425) or status >= 500 else "item"


def _is_daily(text: str) -> bool:
    """Gemini's quota ids say "PerDay". In prose, a limit by the minute may mention the day's in passing."""
    return "perday" in text or bool(_DAILY.search(text) and not _BY_THE_MINUTE.search(text))


def _about_the_model(status: int, text: str) -> Cause | None:
    if "data policy" in text:
        return "policy"
    if _NO_CHAT.search(text):
        return "no_chat"
    if _MODEL.search(text) or (status == 404 and "model" in text and "<html" not in text):
        return "model"
    return None


def _inner(body: object) -> object:
    """The error itself, whether it comes in a list, under `error`, or bare."""
    if isinstance(body, list) and body:
        body = body[0]
    return body.get("error") or body if isinstance(body, dict) else body


def _detail(status: int, error: object) -> str:
    message = (error.get("message") or error.get("detail") or error) if isinstance(error, dict) else error
    return f"HTTP {status}: {message or 'no message'}"


def _wait(headers: Mapping[str, str], text: str) -> float | None:
    after = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d{1,9}(\.\d+)?", after):
        return float(after)
    if after.endswith("GMT"):
        try:
            return max(0.0, parsedate_to_datetime(after).timestamp() - time())
        except ValueError:
            return None
    if match := _RETRY_DELAY.search(text):
        return float(match[1]) / (1000 if match[2] == "ms" else 1)
    return None
