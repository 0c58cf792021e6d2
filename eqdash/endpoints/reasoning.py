"""A reasoning effort, as each vendor takes it. A vendor that would ignore or change it is refused before any call."""

from pydantic import JsonValue

from eqdash.core.errors import UserError
from eqdash.endpoints.presets import Target

# The reasoning efforts that the openai SDK lists.
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
FIELD = "reasoning_effort"
# What DeepSeek makes of the efforts that it does not have (api-docs.deepseek.com/guides/thinking_mode).
_AT_DEEPSEEK = {"minimal": "low", "medium": "high", "xhigh": "high"}


def fields(target: Target, effort: str) -> dict[str, JsonValue]:
    """The fields of a request that ask for this reasoning effort."""
    if not effort:
        return {}
    if effort == "none" and target.vendor in ("anthropic", "deepseek"):
        return {"thinking": {"type": "disabled"}}
    if target.vendor == "anthropic":
        raise UserError(
            f"Anthropic's chat route ignores a reasoning effort, so {target.model} would not be asked at “{effort}”. "
            'Give its own parameter instead: thinking={"type":"adaptive"} or, before Claude 4.6, '
            'thinking={"type":"enabled","budget_tokens":2000}.'
        )
    if target.vendor == "deepseek" and effort in _AT_DEEPSEEK:
        raise UserError(
            f"DeepSeek takes the reasoning effort “{effort}” for “{_AT_DEEPSEEK[effort]}”: give none, low, high or max."
        )
    if target.local:
        raise UserError("A local model's server takes no reasoning effort: leave it out.")
    return {FIELD: effort}
