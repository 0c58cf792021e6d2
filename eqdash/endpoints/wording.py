"""A fault as one sentence: its true cause, then the vendor's own words, with nothing of the key in them."""

import re
from dataclasses import replace

from eqdash.endpoints.faults import Cause, Fault
from eqdash.endpoints.presets import Target

_ELIDED = re.compile(r"\*{2,}|\w(\.\.\.|…)\w")
_SENTENCES: dict[Cause, str] = {
    "key": "{where} {refused_key} ({detail}).",
    "forbidden": "{where} does not allow this call with {key} ({detail}).",
    "model": "{where} has no model “{model}” ({detail}).",
    "no_chat": "{where} does not serve “{model}” on its chat route, nor through the Responses interface ({detail}).",
    "policy": "{where} finds no provider of “{model}” that your account's data policy allows ({detail}).",
    "url": "There is no chat API at the URL {url}, which may need /v1 ({detail}).",
    "network": "Can't reach the endpoint at {url}: {detail}.",
    "unreachable": "Can't reach the endpoint at {url}: {detail}.",
    "credit": "{where} says that the credit, quota or spending limit is used up ({detail}).",
    "unaffordable": "{where} says that the credit is too low for a reply ({detail}).",
    "daily": "{where} says that the daily allowance is spent ({detail}).",
    "rate": "{where} is holding calls back with a rate limit ({detail}).",
    "setup": "{where} can't be used as it is set up: {detail}.",
}
_OF_A_BOT: dict[Cause, str] = dict.fromkeys(["url", "model"], "{where} was not found at {url} ({detail}).")


def worded(fault: Fault, target: Target) -> Fault:
    detail = target.quoted(fault.detail)
    if fault.cause in ("key", "forbidden") and target.key:
        detail = " ".join("[key]" if _is_part_of(target.key, word) else word for word in detail.split())
    sentences = _SENTENCES | (_OF_A_BOT if target.bot else {})
    sentence = sentences.get(fault.cause, "{where} failed: {detail}.").format(
        where=_who(target),
        refused_key=f"refused {target.key_source}" if target.key else "wants a key, and got none",
        key=target.key_source or "no key",
        model=target.model,
        url=target.base_url.partition("?")[0],
        detail=detail,
    )
    return replace(fault, detail=sentence)


def _who(target: Target) -> str:
    if target.function:
        return f"The function {target.model}"
    if target.local:
        return "The local model server"
    return f"The {'bot' if target.bot else 'endpoint'} {target.endpoint}"


def _is_part_of(key: str, word: str) -> bool:
    """Whether a text is part of the key. Vendors quote the two ends of a key that they refuse."""
    return bool(_ELIDED.search(word)) or key[:6] in word or key[-4:] in word
