"""What can be asked of the writer. An order looks at the pack, and gives the batches that it still lacks."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from eqdash.core.errors import UserError
from eqdash.core.records import Item, folded
from eqdash.packs import variant_links
from eqdash.runner.writing import cases, grid, variants
from eqdash.runner.writing.grid import Grid
from eqdash.runner.writing.journal import Batch, WritingJournal
from eqdash.runner.writing.rules import Rule
from eqdash.tasks.rubric.item import RubricItem

USUAL_COUNT, MOST_CASES = 100, 1000
# Unless told otherwise, one case in this many is a simulated person.
ONE_PERSON_IN = 5


class Order(Protocol):
    def batches(self, items: Sequence[Item], journal: WritingJournal, size: int) -> Sequence[Batch]: ...


class OverRules(NamedTuple):
    """Cases for all of the documents' rules, until the pack has `total`, and `people` of them simulated."""

    total: int
    people: int
    languages: Sequence[str]

    def batches(self, items: Sequence[Item], journal: WritingJournal, size: int) -> Sequence[Batch]:
        written = [case for case in grid.originals(items) if grid.RULE in case.tags]
        lacking = max(self.total - len(written), 0)
        people = min(max(self.people - sum(case.person is not None for case in written), 0), lacking)
        left_out = {folded(rule.name) for rule in journal.listed.rules if not rule.is_kept}
        every_rule = grid.rules_with_those_of(items, journal.listed.rules)
        rules = [rule for rule in every_rule if folded(rule.name) not in left_out]
        if not rules:
            raise UserError("Keep at least one rule.")
        languages = self.languages or [journal.listed.language]
        return cases.batches(Grid(items).over_rules(rules, lacking, people, languages), items, size)


class InACell(NamedTuple):
    """Cases for one rule and one feeling, until that cell has `total`."""

    rule: Rule
    feeling: str
    total: int

    def batches(self, items: Sequence[Item], journal: WritingJournal, size: int) -> Sequence[Batch]:
        lacking = self.total - len(grid.in_a_cell(self.rule.name, self.feeling, items))
        of_the_pack = [case.tags[grid.LANGUAGE] for case in grid.originals(items) if grid.LANGUAGE in case.tags]
        languages = list(dict.fromkeys(of_the_pack)) or [journal.listed.language]
        return cases.batches(Grid(items).for_a_cell(self.rule, self.feeling, lacking, languages), items, size)


class Like(NamedTuple):
    """Cases around some failures, until the pack has `total` that are like any of them."""

    failures: Sequence[RubricItem]
    total: int

    def batches(self, items: Sequence[Item], journal: WritingJournal, size: int) -> Sequence[Batch]:
        ids = {failure.id for failure in self.failures}
        written = [case for case in grid.originals(items) if case.tags.get(grid.LIKE) in ids]
        counts = Counter(case.tags[grid.LIKE] for case in written)
        spread, slots = Grid(items), []
        for _ in range(self.total - len(written)):
            failure = min(self.failures, key=lambda failure: counts[failure.id])
            counts[failure.id] += 1
            slots.append(spread.like(failure))
        return cases.batches(slots, items, size)


class Vary(NamedTuple):
    """A variant of each undisputed case for each kind of person. One whose original was edited is replaced."""

    kinds: Sequence[str]

    def batches(self, items: Sequence[Item], journal: WritingJournal, size: int) -> Sequence[Batch]:
        by_id = {item.id: item for item in items}
        varied = {
            (folded(item.variant), item.variant_of)
            for item in items
            if item.variant_of in by_id and not variant_links.is_stale(item, by_id[item.variant_of])
        }
        spellings = {folded(item.variant): item.variant for item in items}
        batches = []
        for kind in self.kinds:
            lacking = [
                case
                for case in grid.originals(items)
                if not case.is_disputed
                and (folded(kind), case.id) not in varied
                and (folded(kind), case.hash) not in journal.declined
            ]
            batches += variants.batches(spellings.get(folded(kind), kind), lacking, size)
        return batches
