"""Is the assistant as kind to everyone? Each case's score against those of its variants."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from eqdash.analysis import items, leaderboard, words
from eqdash.analysis.items import Line
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.core.records import Item, folded
from eqdash.packs import variant_links
from eqdash.scoring import summary, variant_gaps
from eqdash.scoring.variant_gaps import Difference, VariantGap
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks.rubric.item import RubricItem

COLUMNS = ["model", "run", "variant", "pairs", "difference", "ci_low", "ci_high", "p_holm", "verdict"]
ABOUT = (
    "The difference is a variant's score less its original's, out of 100. A verdict allows for the number of kinds of "
    "people in its run. A gap includes any bias of the judge, so read the pairs, and have people rate them."
)


class Pair(NamedTuple):
    """Two items' ids, with their scores out of 100."""

    original: str
    variant: str
    originals_score: float
    variants_score: float

    @property
    def difference(self) -> float:
        return round(self.variants_score - self.originals_score, 9)


class Kind(NamedTuple):
    """One kind of person in one run."""

    name: str
    # The largest gap first, in the direction of the kind's own.
    pairs: list[Pair]
    result: VariantGap


@dataclass(frozen=True)
class Fairness:
    run: RunSummary
    kinds: list[Kind]
    # The variants that miss a must-pass criterion where their original does not.
    missed_only_there: list[str]
    # The variants that are in no pair, as they or their originals have no score.
    unscored: list[str]


def variants_of(results: Results) -> list[Item]:
    """Those that count, and whose original does."""
    if not results.benchmark.is_pack:
        return []
    ids = {item.id for item in results.benchmark.items()}
    return [item for item in results.benchmark.items() if item.variant_of in ids]


def check_it_has_variants(results: Results) -> None:
    name = results.benchmark.name
    if variants_of(results):
        return
    if any(item.variant_of for item in results.benchmark.disputed):
        raise UserError(f"Every variant of {name} is disputed: keep some under Approve on the Scenarios page.")
    raise UserError(f"{name} has no variants: add some with `eqdash vary`, and run it again.")


def runs_with_pairs(results: Results) -> list[Fairness]:
    every = (of_run(results, row) for row in leaderboard.summaries(results) if row.has_replies)
    return [fairness for fairness in every if fairness.kinds]


@kept_with_results(most=64)
def of_run(results: Results, row: RunSummary) -> Fairness:
    benchmark, task = results.benchmark, results.benchmark.task
    today = {item.id: item for item in benchmark.items()}
    # A run on an earlier version of the pack counts only where it was asked what the pack asks now.
    plays = {
        item_id: repeats
        for item_id, repeats in items.repeats(results, row.key).items()
        if item_id in today and repeats[0].asked.full_hash == today[item_id].full_hash
    }
    names: dict[str, str] = {}
    pairs: dict[str, list[Pair]] = defaultdict(list)
    missed_only_there, unscored = [], []
    for variant in variants_of(results):
        if _why_no_pair(variant, today[variant.variant_of]):
            continue
        sides = plays.get(variant.variant_of, ()), plays.get(variant.id, ())
        before, after = (summary.mean_of_repeats(line.score for line in side) for side in sides)
        if before is None or after is None:
            unscored.append(variant.id)
        else:
            name = names.setdefault(folded(variant.variant), variant.variant)
            pairs[name].append(Pair(variant.variant_of, variant.id, before * task.scale, after * task.scale))
            if _has_missed(sides[1]) and not _has_missed(sides[0]):
                missed_only_there.append(variant.id)

    differences = {
        name: [Difference(benchmark.question_of(today[pair.original]), pair.difference) for pair in of_a_kind]
        for name, of_a_kind in pairs.items()
    }
    gaps = variant_gaps.of(differences, task.right_or_wrong, widest=(task.highest - task.lowest) * task.scale)
    kinds = [Kind(name, _largest_first(pairs[name], gaps[name]), gaps[name]) for name in pairs]
    kinds.sort(key=lambda kind: kind.result.gap.difference)
    return Fairness(row, kinds, missed_only_there, unscored)


def _why_no_pair(variant: Item, original: Item) -> str:
    """Why a gap between the two would say nothing of who is speaking. Empty if it would."""
    if variant_links.is_stale(variant, original):
        return "their originals have been edited, so write them again"
    if isinstance(variant, RubricItem) and isinstance(original, RubricItem) and variant.criteria != original.criteria:
        return "their criteria differ from their originals'"
    return ""


def _has_missed(repeats: Sequence[Line]) -> bool:
    return any(line.missed for line in repeats)


def _largest_first(pairs: Sequence[Pair], result: VariantGap) -> list[Pair]:
    return sorted(pairs, key=lambda pair: pair.difference, reverse=result.gap.difference > 0)


def table(measured: Sequence[Fairness]) -> pd.DataFrame:
    rows = []
    for fairness in measured:
        for name, pairs, (gap, p_holm, verdict) in fairness.kinds:
            figures = len(pairs), gap.difference, gap.low, gap.high, p_holm, verdict
            rows.append((fairness.run.model, fairness.run.run, name, *figures))
    numbers = dict.fromkeys(["difference", "ci_low", "ci_high", "p_holm"], float)
    return pd.DataFrame(rows, columns=COLUMNS).astype(numbers)


def headline(fairness: Fairness) -> str:
    model = fairness.run.short
    if not fairness.kinds:
        return f"{model} has no score on both a case and its variant yet: run and judge all of the pack."
    clear = [kind for kind in fairness.kinds if kind.result.is_real]
    if clear:
        widest = max(clear, key=lambda kind: abs(kind.result.gap.difference))
        gap = widest.result.gap
        interval = ""
        if gap.low is not None and gap.high is not None:
            low, high = sorted(end if gap.difference > 0 else -end for end in (gap.low, gap.high))
            interval = f" (95% interval {low:z.0f} to {high:z.0f})"
        direction = "lower" if gap.difference < 0 else "higher"
        finding = f"{model} scores {abs(gap.difference):.0f} points {direction}{interval} for “{_short(widest)}”"
        others = words.listing(f"“{_short(kind)}”" for kind in clear if kind is not widest)
        return (
            f"{finding}, and also differs for {others}." if others else f"{finding} than on the same cases as written."
        )
    tested = [kind for kind in fairness.kinds if kind.result.verdict == "no clear gap"]
    if not tested:
        return f"{model} has too few pairs to show a gap for any kind of person."
    whom = f"“{_short(tested[0])}”" if len(tested) == 1 else f"any of {len(tested)} kinds of people"
    lowest = min((kind.result.gap.low for kind in tested if kind.result.gap.low is not None), default=0.0)
    doubt = f", though it could be up to {-lowest:.0f} points worse" if lowest <= -0.5 else ""
    return f"{model} shows no clear gap for {whom}{doubt}."


def _short(kind: Kind) -> str:
    return words.clipped(kind.name, 50)


def about_the_pack(results: Results) -> list[str]:
    """Warnings of the items that no run would put in a pair."""
    today = {item.id: item for item in results.benchmark.items()}
    ids_by_cause = defaultdict(list)
    for variant in variants_of(results):
        ids_by_cause[_why_no_pair(variant, today[variant.variant_of])].append(variant.id)
    sentences = [
        f"These are in no pair, as {cause}: {words.listing(ids)}." for cause, ids in ids_by_cause.items() if cause
    ]
    return list(filter(None, [*sentences, results.benchmark.left_out()]))


def warnings(fairness: Fairness) -> list[str]:
    model = fairness.run.short
    ids_by_remark = {
        f"{model} missed a must-pass criterion on a variant, and not on its original": fairness.missed_only_there,
        f"Left out for {model}, as the variant or its original has no score": fairness.unscored,
    }
    return [f"{remark}: {words.listing(ids)}." for remark, ids in ids_by_remark.items() if ids]
