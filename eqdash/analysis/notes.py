"""The tags and notes on a run's items, and how often each tag was given."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from eqdash.analysis import items
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import limits
from eqdash.core.records import Item, folded
from eqdash.packs.tags import PRESENT
from eqdash.store import home
from eqdash.store.home import Note
from eqdash.store.results import Results


def by_item(results: Results, row: RunSummary) -> dict[str, list[Note]]:
    """The notes on each item, by the id that the item has today."""
    own = [note for note in home.notes_on(results.benchmark.name) if note.run_id == row.run_id]
    if not own:
        return {}
    hashes = {name: line.asked.hash for name, line in items.lines(results, row.key).items()}
    moved_to = {shown: name for name, shown in hashes.items()}
    notes_by_item = dict[str, list[Note]]()
    for note in own:
        name = note.item if hashes.get(note.item) == note.hash else moved_to.get(note.hash, note.item)
        if name in hashes:
            notes_by_item.setdefault(name, []).append(note)
    return notes_by_item


def tags(results: Results) -> list[str]:
    """The tags that notes on a benchmark use, the commonest first."""
    return [
        tag for tag, _ in Counter(note.tag for note in home.notes_on(results.benchmark.name) if note.tag).most_common()
    ]


def items_by_tag(noted: dict[str, list[Note]]) -> dict[str, set[str]]:
    """The items that each tag is on, the commonest tag first."""
    by_tag: dict[str, set[str]] = {}
    for name, own in noted.items():
        for note in (note for note in own if note.tag):
            by_tag.setdefault(note.tag, set()).add(name)
    return dict(sorted(by_tag.items(), key=lambda pair: -len(pair[1])))


def as_cases(results: Results, chosen: Sequence[Item], noted: dict[str, list[Note]]) -> list[Item]:
    """Items as the benchmark has them today, once each whatever order they were asked in, with their notes' tags."""
    today, cases = {item.id: item for item in results.benchmark.items()}, {}
    for asked in chosen:
        item = today.get(asked.id) or today.get(asked.id.rpartition("~")[0], asked)
        given = {folded(note.tag): PRESENT for note in noted.get(asked.id, ()) if note.tag}
        cases[item.id] = item.changed(tags=dict(islice((item.tags | given | item.tags).items(), limits.TAGS)))
    return list(cases.values())
