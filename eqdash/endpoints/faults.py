"""What a failed call means. Vendors disagree on status codes, so the message decides as often as the code."""

import json
import re
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from time import time
from typing import Literal

Cause = Literal[
    "key",  # these four end a run at once
    "model",
    "url",
    "credit",
    "unreachable",  # these three may pass, so the call is tried again
    "rate",
    "passing",
    "parameter",  # the request can be changed to suit the endpoint
    "too_big",
    "filtered",  # these two end one item
    "item",
]
FATAL: tuple[Cause, ...] = ("key", "model", "url", "credit", "unreachable")

# Gemini's per-minute 429 speaks of quota and billing too, so neither word is enough.
_CREDIT = re.compile(
    r"insufficient[_ ](quota|balance|credits|funds)|credit balance|available credits|more credits"
    r"|spend(ing)? limit|out of credits|billing_hard_limit|perday"
)
_FILTERED = re.compile(
    r"content_filter|content[_ ](management[_ ])?policy|(input|prompt|content) (was|is) flagged|flagged_input"
    r"|invalid_prompt|requires moderation"
)
_KEY = re.compile(r"(invalid|incorrect|missing)[_ ](x-)?api[_ -]key|api[_ ]key[_ ](not valid|invalid|expired)")
_MODEL = re.compile(
    r"model_not_(found|available)|deploymentnotfound|(invalid|unknown|no such)[_ ]model|not a valid model"
    r"|model.{0,120}(not found|not exist)"
)
_TOO_BIG = re.compile(
    r"too (large|long|many tokens)|fewer max_tokens|context[_ ](length|size|window)|reduce the length"
    r"|max_(new_|completion_)?tokens.{0,80}(must be (<=|less|at most)|exceed|maximum|valid range| > )"
)
_NEVER_FITS = re.compile(r"request too large|context[_ ](length|size|window)")
_RETRY_DELAY = re.compile(r"(?:retrydelay\W+|(?:try again|retry) in )(\d{1,6}(?:\.\d+)?)(ms|s)")
PARAMETERS = ("max_completion_tokens", "max_tokens", "temperature", "stream_options")


class Fault(Exception):
    """A call that gave no reply. `wait` is how long the endpoint asked to be left alone."""

    def __init__(self, cause: Cause, detail: str, wait: float | None = None, parameter: str = "") -> None:
        super().__init__(detail)
        self.cause, self.detail, self.wait, self.parameter = cause, detail, wait, parameter


def classify(status: int, body: object, headers: Mapping[str, str]) -> Fault:
    """The fault in an error response. For an error inside a 200, the body's own code stands in."""
    error = _inner(body)
    if status == 200 and isinstance(error, dict) and str(error.get("code")).isdecimal():
        status = int(error["code"])
    text = json.dumps(body, default=str)[:20_000].lower()
    wait = _wait(headers, text)
    cause = _cause(status, text, wait)
    named = [name for name in PARAMETERS if name in text]
    if cause == "item" and status in (400, 422) and named:
        # "Use max_completion_tokens instead of max_tokens" names both; the refused one is the one sent.
        return Fault("parameter", _detail(status, error), parameter=" ".join(named))
    return Fault(cause, _detail(status, error), wait)


def _cause(status: int, text: str, wait: float | None) -> Cause:
    if status == 401 or _KEY.search(text):
        return "key"
    if status in (200, 400, 403) and _FILTERED.search(text):
        return "filtered"
    # A rate limit or a gateway's timeout may speak of "too many tokens" or "too long" too.
    if status == 413 or (_TOO_BIG if status in (400, 402, 422) else _NEVER_FITS).search(text):
        return "too_big"
    if status == 402:
        return "credit" if wait is None else "rate"
    if _CREDIT.search(text):
        return "credit"
    if status == 429:
        return "rate"
    if status < 500 and (_MODEL.search(text) or (status == 404 and "model" in text and "<html" not in text)):
        return "model"
    if status == 403:
        return "key"
    if status in (404, 405) or 300 <= status < 400 or "unexpected endpoint" in text:
        return "url"
    return "passing" if status in (200, 408, 409, 425) or status >= 500 else "item"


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
