"""Keeping an export's conversations. A later export adds to the same pack and run."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from eqdash import benchmarks
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import Item, digest, well_formed
from eqdash.core.tables import Table
from eqdash.importers.base import File, Hints, Imported, Options
from eqdash.importers.desk import columns, reading
from eqdash.importers.desk.reading import Conversation, Export
from eqdash.logs import attempts, runfolders, writer
from eqdash.logs.judgments import transcript_hash
from eqdash.logs.lines import Call, Header, Pack, now
from eqdash.packs import library
from eqdash.packs.check import item_from
from eqdash.packs.shared_rubric import Criteria
from eqdash.tasks.rubric.item import RubricItem

ORIGIN = "Real conversations, from a help desk's export."
USUAL_MODEL = "help-desk"
USUAL_CRITERIA = (
    "Acknowledges how the customer feels, in words that fit their situation",
    "Deals with what the customer actually needs",
    "Stays patient and respectful, with no blame or stock phrases",
)


def checked(file: File, table: Table, hints: Hints) -> Callable[[], Imported]:
    """What it takes to store an export, once it is known to be sound."""
    if not hints.benchmark:
        raise UserError(f"{file.path} is a help desk's export: name the pack that it is to become, as the benchmark.")
    check_name(hints.benchmark)
    export = reading.read(str(file.path), table, columns.guessed(table), hints.options)
    return partial(store, export, hints.benchmark, hints.model, hints.options)


def _runs_of(name: str) -> dict[str, Path]:
    return {header.model: path for path, header in runfolders.own_headers(name).items() if header.origin == ORIGIN}


def _items_of(name: str) -> list[RubricItem]:
    kept = library.load(library.own()[name]) if name in library.own() else []
    return [item for item in kept if isinstance(item, RubricItem)]


def is_of_a_desk(name: str) -> bool:
    return any(map(masking.is_real, _items_of(name)))


def check_name(name: str) -> None:
    if not is_of_a_desk(name):
        benchmarks.check_unused(name)


def store(export: Export, name: str, model: str, options: Options) -> Imported:
    check_name(name)
    earlier, runs = {item.id: item for item in _items_of(name)}, _runs_of(name)
    if not model and len(runs) > 1:
        raise UserError(f"{name} has the conversations of {' and '.join(runs)}: give the model that these are of.")
    model = well_formed(model) or next(iter(runs), USUAL_MODEL)
    is_masked = options.mask or any(map(masking.is_masked, earlier.values()))
    usual = _criteria(options.rubric, list(earlier.values()))
    new = {}
    for each in export.conversations:
        # Criteria and tags that were edited here stay, unless a rubric is given.
        was = earlier.get(each.id)
        tags = (
            each.tags | (was.tags if was else {}) | {masking.TAG: masking.MASKED if is_masked else masking.AS_WRITTEN}
        )
        judged_on = was if was and not options.rubric else usual
        fields = (was.model_dump() if was else {}) | {
            "rubric": judged_on.rubric,
            "weights": judged_on.weights,
            "must": judged_on.must,
        }
        new[each.id] = RubricItem.model_validate(fields | {"id": each.id, "messages": each.opening, "tags": tags})
    items: list[Item] = list((earlier | new).values())
    items = masking.turned_on(items) if is_masked and earlier else items
    pack = Pack(version=library.version(items), items=items)
    calls = {each.id: list(_calls(each, new[each.id])) for each in export.conversations}
    if path := runs.get(model):
        with writer.Writer(path) as run:
            added = _add_to(run, pack, calls)
            header = run.log.header
    else:
        header, added = _header(name, model), len(calls)
        path = writer.create(header, [pack, *(call for each in calls.values() for call in each)])
    library.save(name, items)
    attempts.note(attempts.Attempt.at_run(header))
    said = [f"{model} on {name}: {_outcome(added, len(calls))}.", *export.notes]
    if not (options.rubric or earlier):
        said.append("With no rubric given, they have three general criteria, which the Scenarios page can reword.")
    return Imported(path, " ".join(said), unjudged=True)


def _criteria(given: Criteria | None, earlier: Sequence[RubricItem]) -> RubricItem:
    """An item with only the criteria for new conversations: those given, else the pack's commonest."""
    if given or not earlier:
        fields = item_from({"conversation": "Hello", "rubric": given or list(USUAL_CRITERIA)}).model_dump()
    else:
        counts = Counter(tuple(item.rubric) for item in earlier)
        fields = max(earlier, key=lambda item: counts[tuple(item.rubric)]).model_dump()
    return RubricItem(id="", rubric=fields["rubric"], weights=fields.get("weights", []), must=fields.get("must", []))


def _calls(conversation: Conversation, item: RubricItem) -> Iterator[Call]:
    after = ""
    for place, text in enumerate(conversation.rest):
        yield Call(
            item=item.id,
            hash=item.hash,
            role="user" if place % 2 else "model",
            status="replied",
            again=place < len(conversation.rest) - 1,
            after=after,
            reply=text,
        )
        after = transcript_hash(after or item.hash, text)


def _add_to(run: writer.Writer, pack: Pack, calls: dict[str, list[Call]]) -> int:
    """Append the conversations that are new or have changed, and say how many those are."""
    if run.log.pack_version != pack.version:
        run.append(pack)
    added = 0
    for each in calls.values():
        last, entry = each[-1], run.log.entries.get((each[-1].item, each[-1].hash))
        # An older export has only the start of a conversation that is here whole.
        known = [step.hash for step in entry.steps] if entry and entry.done else []
        if transcript_hash(last.after or last.hash, last.reply or "") not in known:
            added += 1
            for call in each:
                run.append(call)
    return added


def _header(name: str, model: str) -> Header:
    run_id = digest([name, model, now().isoformat()])
    return Header(
        id=run_id,
        name=f"{model}@imported-{run_id[:4]}",
        benchmark=name,
        kind="rubric",
        model=model,
        endpoint="imported",
        source="imported",
        created=now(),
        origin=ORIGIN,
    )


def _outcome(added: int, brought: int) -> str:
    if not added:
        return "already here, so nothing was added"
    here = f", and {brought - added:,} were already here" if added < brought else ""
    return f"{added:,} conversation{'s' * (added > 1)} imported, for a judge or people to rate{here}"
