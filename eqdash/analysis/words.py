"""Numbers and names as a reader wants them."""

import re
from collections.abc import Iterable
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import pandas as pd

from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks.base import Benchmark
from eqdash.core.plurals import count as count
from eqdash.packs import tags
from eqdash.parsing import quotes

DOES_NOT_APPLY = "Does not apply"
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DIMENSIONS = {
    "social_iq": "Social IQ",
    "ability_meeting_prefs_and_needs": "Meeting needs",
    "trait_validation_propensity": "Validating",
    "trait_challenge_propensity": "Challenging",
    "trait_interpretive_boldness": "Bold in reading",
    "trait_directive_advice_orientation": "Giving advice",
    "trait_escalation_containment": "Calming",
    "trait_naturalness_authenticity": "Natural",
}


def known(value: Any) -> bool:
    return not pd.isna(value)


def decimals(benchmark: Benchmark) -> int:
    return 0 if benchmark.unit == "Elo" else 1


def figure(value: float | None, benchmark: Benchmark) -> str:
    if value is None or not known(value):
        return "no score"
    # Halves round up, as they do in the page's tables; Python's own formatting would round them to even.
    rounded = Decimal(float(value)).quantize(Decimal(10) ** -decimals(benchmark), ROUND_HALF_UP)
    return f"{rounded:z}".replace("-", "−")


def interval(low: float | None, high: float | None, benchmark: Benchmark) -> str:
    return f"{figure(low, benchmark)} to {figure(high, benchmark)}" if known(low) else ""


def with_interval(row: RunSummary, benchmark: Benchmark) -> str:
    span = interval(row.ci_low, row.ci_high, benchmark)
    return figure(row.score, benchmark) + (f" ({span})" if span else "")


def feelings_read(row: RunSummary, benchmark: Benchmark) -> str:
    span = interval(row.feelings_low, row.feelings_high, benchmark)
    if row.feelings_read is None:
        return ""
    return figure(row.feelings_read, benchmark) + (f" ({span})" if span else "")


def remark(row: RunSummary) -> str:
    """What must go with a row's name wherever its score stands beside others."""
    if row.is_vendors_own:
        return " (vendor-reported)"
    return "" if row.ranked else " (not ranked)"


def listing(names: Iterable[str], most: int = 4) -> str:
    names = list(names)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def on_these_items(chosen: tags.Filter) -> str:
    """What a headline opens with when tags have left items out."""
    return f"On items with {tags.in_words(chosen)}: " if chosen else ""


def around(quote: str, text: str, length: int) -> str:
    """As `clipped`, but starting late enough to hold a quote of the text."""
    text = " ".join(text.split())
    start, end = next(quotes.places(quote, text), (0, 0))
    if end < length:
        return clipped(text, length)
    lead = max(0, (length - (end - start)) // 3)
    first_word = text.rfind(" ", 0, max(1, start - lead)) + 1
    if start - first_word > lead + 30:
        # A very long word before the quote would push it out of view.
        first_word = start
    return clipped(f"…{text[first_word:]}", length)


def clipped(text: str, most: int) -> str:
    text = " ".join(text[: 4 * most].split())
    return text if len(text) <= most else text[: most - 1] + "…"


def dimension(name: str) -> str:
    if name in _DIMENSIONS:
        return _DIMENSIONS[name]
    plain = re.sub("^(ability|trait)_", "", name).replace("_", " ")
    return plain[:1].upper() + plain[1:]


def age(when: str) -> str:
    """A sentence for figures over a year old, and nothing for newer or undated ones."""
    year = re.search(r"(20\d\d)(?:-(\d\d))?", when)
    if not year:
        return ""
    month = int(year[2] or next((n for n, name in enumerate(_MONTHS, 1) if name in when), 12))
    today = date.today()
    if (today.year - int(year[1])) * 12 + today.month - month <= 12:
        return ""
    return "These figures are old."
