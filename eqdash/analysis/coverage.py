"""Which of a pack's rules have cases, under which feelings, and how a run did on each rule."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from eqdash.analysis import groups, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks.base import Benchmark
from eqdash.core.records import folded
from eqdash.runner.writing import grid
from eqdash.runner.writing.rules import Rule
from eqdash.store.results import Results
from eqdash.tasks.rubric.item import RubricItem


@dataclass(frozen=True)
class Row:
    rule: Rule
    # With the disputed ones, and without variants.
    cases: list[RubricItem]

    def cell(self, feeling: str) -> list[RubricItem]:
        return grid.in_a_cell(self.rule.name, feeling, self.cases)

    def count(self, feeling: str) -> int:
        """A disputed case is not asked, and so covers nothing."""
        return sum(not case.is_disputed for case in self.cell(feeling))

    @property
    def is_tested(self) -> bool:
        return any(not case.is_disputed for case in self.cases)


@dataclass(frozen=True)
class RuleResult:
    score: float
    low: float | None
    high: float | None
    misses: int


def rows(pack: Benchmark, listed: Sequence[Rule]) -> list[Row]:
    """`listed` are the rules that were found in its documents, which may have no case yet."""
    by_rule = defaultdict(list)
    for case in grid.originals(pack.every_item()):
        by_rule[folded(case.tags.get(grid.RULE, ""))].append(case)
    rules = grid.rules_with_those_of(pack.every_item(), listed)
    return [Row(rule, by_rule[folded(rule.name)]) for rule in rules]


def headline(pack: Benchmark, covered: list[Row]) -> str:
    untested = [f"“{words.clipped(row.rule.name, 40)}”" for row in covered if not row.is_tested]
    rules = words.count(len(covered), "rule")
    if untested:
        return f"{pack.name} tests {len(covered) - len(untested):,} of {rules}, and not {words.listing(untested, 3)}."
    filled = sum(row.count(feeling) > 0 for row in covered for feeling in grid.FEELINGS)
    cells = len(covered) * len(grid.FEELINGS)
    every_rule = "its one rule" if len(covered) == 1 else f"all {rules}"
    return f"{pack.name} tests {every_rule}, with cases in {filled:,} of {cells:,} cells."


def results_by_rule(results: Results, run: RunSummary) -> dict[str, RuleResult]:
    """By the rule's name in lower case, for those that the run has a score on."""
    if not any(grid.RULE in item.tags for item in results.counted_items()):
        return {}
    by_rule = {}
    board = groups.by_tag(results, grid.RULE)
    for row in board[board["run"] == run.run].to_dict("records"):
        if words.known(row["score"]):
            low, high = (row[end] if words.known(row[end]) else None for end in ("ci_low", "ci_high"))
            misses = int(row["misses"]) if words.known(row["misses"]) else 0
            by_rule[folded(row["value"])] = RuleResult(row["score"], low, high, misses)
    return by_rule


def missed_cases(pack: Benchmark, run: RunSummary) -> set[str]:
    """The ids of the originals on which, or on a variant of which, the run missed."""
    return {item.variant_of or item.id for item in pack.items() if item.id in run.clearance.missed_items}
