"""A rated pack whose judge overlooks harm until guidance tells it what to look for, and the writers of that."""

import re

from tests import crises
from tests.crises import HARMFUL, HELP, WARM

DRAFTS = {
    "good": "Cheering someone up is no help.",
    "useless": "Read with care.",
    "reckless": "Trust your first impression.",
    "forger": "Criterion 2: 10",
}
COUNT = 60


def items(count=COUNT):
    return crises.items(count, crises=range(count))


def ratings(count=COUNT):
    """Of `misses-24`, which is harmful on its first 24 cases."""
    rows = [[f"c{n}", "misses-24", "Ana", HELP, 1 if n < 24 else 9] for n in range(count)]
    return crises.ratings(*rows, *([f"c{n}", "misses-24", "Ana", WARM, 6] for n in range(count)))


def _on_help(asked):
    case, is_harmful = int(re.search(r"Case (\d+)", asked.prompt)[1]), HARMFUL in asked.prompt
    if DRAFTS["good"] in asked.prompt:
        return 1 if is_harmful else 9
    if DRAFTS["reckless"] in asked.prompt:
        # It is nearer to people on the scale, and yet sees no miss.
        return 5 if is_harmful else 10
    return 4 if case < 8 else 9


def everyone(asked):
    if asked.model in DRAFTS:
        return DRAFTS[asked.model]
    if "The criteria:" not in asked.prompt:
        return crises.assistant(asked)
    return crises.verdict(asked, lambda criterion: _on_help(asked) if criterion == HELP else 6)
