"""Judges against experts: Lend an Ear, which any judge can be run on, and MentalAlign, which has only ratings."""

import csv
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from eqdash.benchmarks.base import Benchmark, PublicFile
from eqdash.core import lookups
from eqdash.tasks.behaviours import BEHAVIOURS, BehavioursItem

LEND_AN_EAR, MENTALALIGN = "lend-an-ear", "mentalalign"
CONVERSATIONS = PublicFile(
    "aakriti1kumar/replication-data-and-code-when-LLMs-reliable-empathic-communication/"
    "713458108e28897fccf136a6337296b5199cb617/original_data/sample_lend_an_ear_conversations.csv",
    "022f644dead78e65c2672360aac9ab83d976a60c2a2695be7193a4d1042d6bf4",
)


class PublishedRatings(NamedTuple):
    """`file` is in data/ratings."""

    file: str
    experts: tuple[str, ...]
    # Whether more is better on every criterion, so that their mean says something.
    has_a_mean: bool


RATINGS = {
    LEND_AN_EAR: PublishedRatings("lend_an_ear_ratings.csv", ("expert-1", "expert-2", "expert-3"), has_a_mean=False),
    MENTALALIGN: PublishedRatings("mentalalign_ratings.csv", ("experts",), has_a_mean=True),
}


def _items(conversations: Path) -> list[BehavioursItem]:
    published, by_item = RATINGS[LEND_AN_EAR], defaultdict(list)
    for row in lookups.table(f"ratings/{published.file}"):
        if row["rater"] in published.experts:
            by_item[row["item"]].append(row)
    with conversations.open(encoding="utf-8", newline="") as file:
        texts = {row["conversation_id"]: row["full_conversation"].strip() for row in csv.DictReader(file)}
    return [
        BehavioursItem(
            id=name,
            conversation=texts[name],
            experts={behaviour: median(float(row[behaviour]) for row in rows) for behaviour in BEHAVIOURS},
        )
        for name, rows in by_item.items()
    ]


BENCHMARKS = [
    Benchmark(
        name=LEND_AN_EAR,
        title="Lend an Ear",
        about="The model is the judge: it rates 50 supportive conversations on six behaviours. Its score is 100 times "
        "its mean kappa against three experts. The published judges had the authors' prompts, and yours get eqdash's.",
        unit="Agreement",
        credit="Aakriti Kumar and co-authors (arXiv 2506.10150)",
        kind="behaviours",
        files=(CONVERSATIONS,),
        build=_items,
        of_judges=True,
        order=18,
    ),
    Benchmark(
        name=MENTALALIGN,
        title="MentalAlign",
        about="Four judges and clinical experts rated nine models' replies to 1,000 people seeking mental-health "
        "support. A judge's score is 100 times its kappa against the experts, on the mean of seven criteria.",
        unit="Agreement",
        credit="Abeer Badawi and co-authors (arXiv 2510.19032)",
        of_judges=True,
        nearest=LEND_AN_EAR,
        order=19,
    ),
]
