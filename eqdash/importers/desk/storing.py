"""Keeping an export's conversations. A later export adds to the same pack and run."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import nullcontext
from enum import Enum
from functools import partial
from itertools import chain
from pathlib import Path

from eqdash import benchmarks
from eqdash.core import masking
from eqdash.core.clock import now
from eqdash.core.errors import UserError
from eqdash.core.plurals import count
from eqdash.core.records import HELP_DESK, REAL_TEXT, ChatMessage, Item, Message, digest, well_formed
from eqdash.core.tables import Table
from eqdash.importers.base import File, Hints, Imported, Options, squeezed
from eqdash.importers.desk import columns, notes, reading, shapes
from eqdash.importers.desk.reading import Conversation, Export
from eqdash.logs import attempts, edited_openings, runfolders, writer
from eqdash.logs.imported_turns import calls_of
from eqdash.logs.lines import Call, Header, Pack
from eqdash.logs.runlog import RunLog
from eqdash.packs import library, origins, shared_rubric
from eqdash.packs.origins import Origin
from eqdash.tasks.rubric.item import RubricItem, fields_of

USUAL_MODEL = "help-desk"
USUAL_CRITERIA = (
    "Acknowledges how the customer feels, in words that fit their situation",
    "Deals with what the customer actually needs",
    "Stays patient and respectful, with no blame or stock phrases",
)


class Fate(Enum):
    """What a conversation in an export is to the one that is kept under its id."""

    NEW, GROWN, KNOWN, OTHER = range(4)


def checked(file: File, table: Table, roles: Sequence[str], hints: Hints) -> Callable[[], Imported]:
    """What it takes to store an export, once it is known to be sound."""
    if not hints.benchmark:
        raise UserError(f"{file.path} is a help desk's export: name the pack that it is to become, as the benchmark.")
    check_name(hints.benchmark)
    shapes.check_it_is_one_conversation(str(file.path), table, roles, hints.options.columns)
    export = reading.read(str(file.path), table, roles, hints.options)
    used = [
        f"“{name}” as {role}"
        for name, role in zip(table.header, roles, strict=True)
        if role not in ("tag", columns.SKIP)
    ]
    export.notes.append(f"Read {', '.join(used)}; --column NAME=ROLE changes that.")
    return partial(store, export, hints.benchmark, hints.model, hints.options)


def _runs_of(name: str) -> dict[str, Path]:
    return {header.model: path for path, header in runfolders.own_headers(name).items() if header.endpoint == HELP_DESK}


def _items_of(name: str) -> list[RubricItem]:
    return [item for item in library.items_of(name) if isinstance(item, RubricItem)]


def is_of_a_desk(name: str) -> bool:
    return any(map(masking.is_real, _items_of(name)))


def check_name(name: str) -> None:
    if not is_of_a_desk(name):
        benchmarks.check_unused(name)


def store(export: Export, name: str, model: str, options: Options) -> Imported:
    # Two imports under one name take turns, so that the second adds to the first.
    with library.locked(name):
        return _store(export, name, model, options)


def _store(export: Export, name: str, model: str, options: Options) -> Imported:
    check_name(name)
    edited_openings.follow(name)
    earlier, runs = {item.id: item for item in _items_of(name)}, _runs_of(name)
    if not model and len(runs) > 1:
        raise UserError(f"{name} has the conversations of {' and '.join(runs)}: give the model that these are of.")
    model = well_formed(model) or next(iter(runs), USUAL_MODEL)
    is_first = not earlier
    withheld = {_item_id(conversation, earlier): texts for conversation, texts in export.withheld.items()}
    cleaned = notes.take_out(withheld, name, runs[model], earlier) if model in runs else 0

    with writer.Writer(runs[model]) if model in runs else nullcontext() as run:
        by_fate: dict[Fate, list[Conversation]] = {fate: [] for fate in Fate}
        for brought in export.conversations:
            conversation = brought._replace(id=_item_id(brought.id, earlier))
            if conversation.id in earlier and _words(earlier[conversation.id].messages) == _words(brought.opening):
                conversation = conversation._replace(opening=earlier[conversation.id].messages)
            by_fate[_fate(conversation, earlier.get(conversation.id), run.log if run else None)].append(conversation)
        items, origin = _items(by_fate, earlier, origins.read(name), options)
        pack = Pack(version=library.version(list(items.values())), items=list(items.values()))
        changed = [*by_fate[Fate.NEW], *by_fate[Fate.GROWN]]
        calls = (call for conversation in changed for call in calls_of(items[conversation.id], conversation.rest))
        header = run.log.header if run else _header(name, model)
        if run:
            if run.log.packs.asked_version != pack.version:
                run.append(pack)
            for call in calls:
                run.append(call)
        elif by_fate[Fate.NEW]:
            runs[model] = writer.create(header, chain([pack], calls))
        else:
            raise UserError(f"{name} has other conversations under all of these ids: give the pack another name.")
    # A copy of the pack for each week's import would fill the disk, and only lost criteria can't be had again.
    replaces_criteria = any(_criteria_of(items[item.id]) != _criteria_of(item) for item in earlier.values())
    library.save(name, pack.items, keeps_earlier_version=replaces_criteria)
    if options.rubric:
        origins.save(name, origin)
    attempts.note(attempts.Attempt.at_run(header))

    sentences = [f"{model} on {name}: {_outcome(by_fate)}"]
    if cleaned:
        sentences.append(
            f"What is now left out was taken out of {count(cleaned, 'earlier conversation')}, "
            "to be judged and rated again."
        )
    sentences += export.notes
    if is_first and not options.rubric:
        sentences.append("With no rubric given, they have three general criteria, which the Scenarios page can reword.")
    return Imported(runs[model], " ".join(sentences), takes_a_judge=True)


def catch_up(path: Path, theirs: RunLog) -> int:
    """Take what is new or has grown from another home's copy of a desk's run, and count the calls that adds.

    A conversation that was removed here stays removed.
    """
    name = theirs.header.benchmark
    with library.locked(name), writer.Writer(path) as run:
        items = {item.id: item for item in _items_of(name)}
        earlier_count = len(items)
        calls: list[Call] = []
        for item in theirs.packs.newest() or ():
            their_entry = theirs.entries.get((item.id, item.hash))
            if not (isinstance(item, RubricItem) and their_entry and their_entry.done):
                continue
            their_replies = theirs.replies(item, their_entry)
            own_entry = run.log.entries.get((item.id, item.hash))
            if own_entry and own_entry.done:
                own_replies = run.log.replies(item, own_entry)
                if _opens(own_replies, their_replies) and not _opens(their_replies, own_replies):
                    calls += calls_of(item, their_replies)
            elif earlier_count and item.id not in items and not run.log.packs.versions_of(item.id):
                items[item.id] = item
        if len(items) > earlier_count:
            library.save(name, list(items.values()), keeps_earlier_version=False)
        for call in calls:
            run.append(call)
    return len(calls)


def _criteria_of(item: Item) -> dict[str, object]:
    return item.model_dump(include={"rubric", "weights", "must"})


def _item_id(conversation: str, earlier: Container[str]) -> str:
    """Some desks know a conversation by the customer's phone number or email address, and an id is shown everywhere.

    One that is stored as 31.0 keeps that id.
    """
    if conversation not in earlier and f"{conversation}.0" in earlier:
        return f"{conversation}.0"
    if conversation in earlier or not masking.is_a_contact_detail(conversation):
        return conversation
    return f"customer-{digest(conversation)[:10]}"


def _words(messages: Sequence[ChatMessage]) -> list[str]:
    """One message may come as HTML in one export and as text in the next, which changes only its spacing."""
    return [message["role"] + squeezed(message["content"]) for message in messages]


def _fate(brought: Conversation, item: RubricItem | None, log: RunLog | None) -> Fate:
    if item is None:
        return Fate.NEW
    if item.messages != brought.opening:
        return Fate.OTHER
    if not (log and (entry := log.entries.get((item.id, item.hash))) and entry.done):
        return Fate.NEW
    kept = log.replies(item, entry)
    if _opens(brought.rest, kept):
        return Fate.KNOWN
    return Fate.GROWN if _opens(kept, brought.rest) else Fate.OTHER


def _opens(shorter: Sequence[Message], longer: Sequence[Message]) -> bool:
    """Whether one conversation is the start of another. Its last speaker may have gone on."""
    start = [squeezed(message.text) for message in shorter]
    whole = [squeezed(message.text) for message in longer]
    last = len(start) - 1
    return len(start) <= len(whole) and start[:last] == whole[:last] and whole[last].startswith(start[last])


def _items(
    by_fate: Mapping[Fate, Sequence[Conversation]], earlier: Mapping[str, RubricItem], origin: Origin, options: Options
) -> tuple[dict[str, Item], Origin]:
    """The whole pack, by id. Criteria and tags that were edited here stay."""
    usual, items = _usual_criteria(list(earlier.values())), dict[str, Item](earlier)
    for conversation in by_fate[Fate.OTHER]:
        was = earlier[conversation.id]
        items[was.id] = was.changed(private_values=was.private_values | conversation.private_values)

    brought = list[Item]()
    for conversation in (*by_fate[Fate.NEW], *by_fate[Fate.GROWN], *by_fate[Fate.KNOWN]):
        was = earlier.get(conversation.id, usual)
        private_values = was.private_values | conversation.private_values
        # A column that is now known to be personal may have made a tag before.
        tags = {name: value for name, value in was.tags.items() if value not in private_values}
        tags = conversation.tags | tags | {REAL_TEXT: masking.MASKED}
        brought.append(
            was.changed(id=conversation.id, messages=conversation.opening, tags=tags, private_values=private_values)
        )

    if options.rubric:
        rubric = shared_rubric.named(options.rubric_name, options.rubric)
        if rubric.name not in origin.rubrics:
            # It takes the place of whatever criteria the pack had, but for those that must pass.
            origin = origins.with_unknown_rubric(origin, shared_rubric.common_to([usual]))
        made = origins.with_rubric(brought, origin, rubric)
        brought, origin = list(made.items), made.origin
        # Earlier conversations keep their other criteria, and with those their verdicts.
        must_pass = [criterion for criterion in rubric.criteria if criterion.must]
        items = {name: shared_rubric.with_criteria(item, must_pass) for name, item in items.items()}
    return items | {item.id: item for item in brought}, origin


def _usual_criteria(earlier: Sequence[RubricItem]) -> RubricItem:
    """An item with only the criteria for new conversations: the pack's commonest."""
    if not earlier:
        return RubricItem(id="", rubric=list(USUAL_CRITERIA))
    counts = Counter(tuple(item.rubric) for item in earlier)
    commonest = max(earlier, key=lambda item: counts[tuple(item.rubric)])
    # That one conversation is marked as a crisis says nothing of the next.
    conditions = {text: when for item in earlier for text, when in item.when.items()}
    criteria = [one._replace(when=one.when or conditions.get(text, "")) for text, one in commonest.criteria.items()]
    return RubricItem.model_validate({"id": "", "judge_policy": commonest.judge_policy} | fields_of(criteria))


def _header(name: str, model: str) -> Header:
    run_id = digest([name, model, now().isoformat()])
    return Header(
        id=run_id,
        name=f"{model}@imported-{run_id[:4]}",
        benchmark=name,
        kind="rubric",
        model=model,
        endpoint=HELP_DESK,
        source="imported",
        created=now(),
        origin="Real conversations, from a help desk's export.",
    )


def _outcome(by_fate: dict[Fate, list[Conversation]]) -> str:
    new, grown, known, other = (len(by_fate[fate]) for fate in Fate)
    sentences = []
    if new:
        sentences = [f"{count(new, 'conversation')} imported, for a judge or people to rate."]
    if grown:
        sentences.append(f"Grown since the last import, and so to be judged and rated again: {grown:,}.")
    if known:
        sentences.append(f"Already here: {known:,}." if sentences else "already here, so nothing was added.")
    if other:
        names = ", ".join(conversation.id for conversation in by_fate[Fate.OTHER][:5]) + (", …" if other > 5 else "")
        sentences.append(
            f"Left as they were, since this file has other words or only their later messages: {other:,} ({names}). "
            "To have this file's, import it under another name."
        )
    return " ".join(sentences)
