"""Whether a pack's policy fits in a judge's context, as far as that can be known before any call."""

from collections.abc import Sequence

from eqdash.core.errors import UserError
from eqdash.core.records import Item, Message
from eqdash.endpoints import prices
from eqdash.endpoints.presets import Target
from eqdash.packs import policies
from eqdash.tasks.rubric import judging
from eqdash.tasks.rubric.item import RubricItem

# The tokens that are left for an assistant's replies and for the verdict.
ROOM = 2000
# Small servers often start with a context of this many tokens, and some cut a longer prompt without a word.
SMALL_CONTEXT = 4096


def check(items: Sequence[Item], judge: Target) -> str:
    """Refuses a policy that is known to be too long. Gives a warning if it is long, and the judge's limit unknown."""
    policy = policies.of(items)
    if not policy or not judge.is_chat:
        return ""
    longest = max((item for item in items if isinstance(item, RubricItem)), key=_length)
    of_the_policy = prices.tokens([{"role": "user", "content": policy}])
    needed = prices.tokens(judging.messages(longest, [Message("assistant", "")])) + ROOM
    window = prices.context_window(judge)
    if window is not None and needed > window:
        raise UserError(
            f"The policy is too long for {judge.model}: it is about {of_the_policy:,} tokens, a verdict with it needs "
            f"about {needed:,}, and that judge takes {window:,}. Shorten the policy, or choose another judge."
        )
    if window is None and of_the_policy > SMALL_CONTEXT - ROOM:
        return (
            f"The policy is about {of_the_policy:,} tokens, and eqdash does not know how many {judge.model} takes. "
            f"It needs a context of at least {needed:,}."
        )
    return ""


def _length(item: RubricItem) -> int:
    return len(str([item.shown(), item.wordings]))
