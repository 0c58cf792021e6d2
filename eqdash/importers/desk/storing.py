"""Keeping an export's conversations. A later export adds to the same pack and run."""

from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

from eqdash import benchmarks
from eqdash.core import limits, masking
from eqdash.core.clock import now
from eqdash.core.errors import UserError
from eqdash.core.plurals import count
from eqdash.core.records import HELP_DESK, REAL_TEXT, Item, digest, well_formed
from eqdash.core.tables import Table
from eqdash.importers import traces
from eqdash.importers.base import File, Hints, Imported, Options
from eqdash.importers.desk import columns, fates, later_messages, notes, reading, shapes, unanswered
from eqdash.importers.desk.conversation import Conversation, Export
from eqdash.importers.desk.fates import ByFate, Fate
from eqdash.logs import attempts, edited_openings, runfile, runfolders, tickets, writer
from eqdash.logs.imported_turns import calls_of, kept_repeats
from eqdash.logs.lines import FORMAT, NEWEST_FORMAT, Call, Header, Pack
from eqdash.logs.runlog import RunLog
from eqdash.packs import library, origins, pack_wide, shared_rubric
from eqdash.packs.origins import Origin
from eqdash.tasks.rubric import checks
from eqdash.tasks.rubric.item import Criterion, RubricItem, fields_of

USUAL_MODEL = "help-desk"
USUAL_CRITERIA = (
    "Acknowledges how the customer feels, in words that fit their situation",
    "Deals with what the customer actually needs",
    "Stays patient and respectful, with no blame or stock phrases",
)
# It must pass, or a warm tone could make up for a task that was not done.
OUTSIDE_CHECK = Criterion(checks.of(checks.OUTSIDE).name, must=True, check=checks.OUTSIDE)


def checked(file: File, table: Table, roles: Sequence[str], hints: Hints) -> Callable[[], Imported]:
    """What it takes to store an export, once it is known to be sound."""
    if not hints.benchmark:
        raise UserError(f"{file.path} is a help desk's export: name the pack that it is to become, as the benchmark.")
    check_name(hints.benchmark)
    shapes.check_it_is_one_conversation(str(file.path), table, roles, hints.options.columns)
    export = reading.read(str(file.path), table, roles, hints.options, origins.was_day_first(hints.benchmark))
    used = [
        f"“{name}” as {role}"
        for name, role in zip(table.header, roles, strict=True)
        if role not in ("tag", columns.SKIP)
    ]
    export.notes.extend(file.notes)
    if not traces.are_in(file):
        export.notes.append(f"Read {', '.join(used)}; --column NAME=ROLE changes that.")
    return partial(store, export, hints.benchmark, hints.model, hints.options)


def _runs_of(name: str) -> dict[str, Path]:
    return {header.model: path for path, header in runfolders.own_headers(name).items() if header.endpoint == HELP_DESK}


def packs() -> list[str]:
    """Those that an export has gone into."""
    return [name for name in library.own() if _runs_of(name)]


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
    for ticket, parts in later_messages.parts_by_ticket(earlier).items():
        if ticket in withheld:
            withheld |= dict.fromkeys(parts, withheld[ticket])
    cleaned = notes.take_out(withheld, name, runs[model], earlier) if model in runs else 0

    with writer.Writer(runs[model]) if model in runs else nullcontext() as run:
        run_id = run.log.header.id if run else None
        times = tickets.read(run_id, tickets.Times) if run_id else tickets.Times()
        waiting = unanswered.WaitingTickets([runfile.read_header(path).id for path in runs.values()], withheld)
        brought = [one._replace(id=_item_id(one.id, earlier)) for one in (*export.conversations, *export.unanswered)]
        brought = [waiting.joined(one, run_id) for one in brought]
        by_fate = fates.of(brought, earlier, run.log if run else None, times)
        _check_what_is_new(by_fate, name, has_a_run=bool(run))
        items, origin = _items(by_fate, earlier, origins.read(name), options, export.has_an_outside_check)
        pack = Pack(version=library.version(list(items.values())), items=list(items.values()))
        changed = [*by_fate[Fate.NEW], *by_fate[Fate.GROWN]]
        calls = (
            call
            for conversation in changed
            for call in calls_of(items[conversation.id], conversation.rest, conversation.repeat)
        )
        header = run.log.header if run else _header(name, model, brought)
        if run:
            if run.log.packs.asked_version != pack.version:
                run.append(pack)
            for call in calls:
                run.append(call)
        else:
            runs[model] = writer.create(header, chain([pack], calls))
    # A copy of the pack for each week's import would fill the disk, and only lost criteria can't be had again.
    replaces_criteria = any(_criteria_of(items[item.id]) != _criteria_of(item) for item in earlier.values())
    library.save(name, pack.items, keeps_earlier_version=replaces_criteria)
    waiting.save(header.id, by_fate[Fate.UNANSWERED])
    tickets.save(header.id, _with_the_times_of(brought, by_fate, times))
    has_new_dates = export.day_first not in (None, origin.day_first)
    if has_new_dates:
        origin = origin._replace(day_first=export.day_first)
    if options.rubric or has_new_dates:
        origins.save(name, origin)
    attempts.note(attempts.Attempt.at_run(header))

    sentences = [f"{model} on {name}: {_outcome(by_fate)}"]
    newly_dated = sum(items[name].conversation_date != item.conversation_date for name, item in earlier.items())
    if newly_dated:
        sentences.append(f"The dates of {count(newly_dated, 'earlier conversation')} are now this file's.")
    if cleaned:
        sentences.append(
            f"What is now left out was taken out of {count(cleaned, 'earlier conversation')}, "
            "to be judged and rated again."
        )
    sentences += export.notes
    if is_first and not options.rubric and export.has_an_outside_check:
        sentences.append("With no rubric given, the outside check is their one criterion, and needs no judge.")
    elif is_first and not options.rubric:
        sentences.append("With no rubric given, they have three general criteria, which the Scenarios page can reword.")
    return Imported(runs[model], " ".join(sentences), takes_a_judge=True)


def _check_what_is_new(by_fate: ByFate, name: str, has_a_run: bool) -> None:
    if not (has_a_run or by_fate[Fate.NEW]):
        if by_fate[Fate.OTHER]:
            raise UserError(f"{name} has other conversations under all of these ids: give the pack another name.")
        raise UserError("The export has no conversation in which a customer got a reply.")
    for conversation in by_fate[Fate.NEW]:
        # A part, or a ticket whose halves are joined, has another opening than the export's.
        if not conversation.fits_an_item:
            limit = f"{limits.ITEM_CHARACTERS:,} characters"
            raise UserError(f"The opening of {conversation.id} is over the limit of {limit}.")


def _with_the_times_of(brought: Sequence[Conversation], by_fate: ByFate, times: tickets.Times) -> tickets.Times:
    first = {one.id: one.began for one in (*by_fate[Fate.KNOWN], *by_fate[Fate.GROWN]) if one.began is not None}
    first |= times.first_by_item | {one.id: one.began for one in by_fate[Fate.NEW] if one.began is not None}
    every = {one.id: one.times | times.all_by_ticket.get(one.id, frozenset()) for one in brought if one.times}
    return tickets.Times(first_by_item=first, all_by_ticket=times.all_by_ticket | every)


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
            own_entry = run.log.entries.get((item.id, item.hash))
            if own_entry and own_entry.done:
                own_repeats = kept_repeats(run.log, item)
                for repeat, their_replies in kept_repeats(theirs, item).items():
                    own = own_repeats.get(repeat)
                    if own is None or (fates.opens(own, their_replies) and not fates.opens(their_replies, own)):
                        calls += calls_of(item, their_replies, repeat)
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


def _items(
    by_fate: ByFate, earlier: Mapping[str, RubricItem], origin: Origin, options: Options, has_an_outside_check: bool
) -> tuple[dict[str, Item], Origin]:
    """The whole pack, by id. Criteria and tags that were edited here stay."""
    usual, items = _usual_criteria(list(earlier.values()), has_an_outside_check), dict[str, Item](earlier)
    for conversation in by_fate[Fate.OTHER]:
        was = earlier[conversation.id]
        items[was.id] = was.changed(private_values=was.private_values | conversation.private_values)

    brought, grown = list[Item](), {conversation.id for conversation in by_fate[Fate.GROWN]}
    for conversation in (*by_fate[Fate.NEW], *by_fate[Fate.GROWN], *by_fate[Fate.KNOWN]):
        was = earlier.get(conversation.id, usual)
        private_values = was.private_values | conversation.private_values
        # A column that is now known to be personal may have made a tag before.
        tags = {name: value for name, value in was.tags.items() if value not in private_values}
        tags = conversation.tags | tags | {REAL_TEXT: masking.MASKED}
        date = conversation.date or was.conversation_date
        if conversation.id in grown and was.conversation_date:
            # A later export of traces may have only the time of its latest turn.
            date = min(date, was.conversation_date)
        item = was.changed(
            id=conversation.id,
            messages=conversation.opening,
            tags=tags,
            private_values=private_values,
            conversation_date=date,
        )
        brought.append(shared_rubric.with_criteria(item, [OUTSIDE_CHECK]) if has_an_outside_check else item)
    # An item comes once for each of its repeats.
    brought = list({item.id: item for item in reversed(brought)}.values())[::-1]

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


def _usual_criteria(earlier: Sequence[RubricItem], has_an_outside_check: bool) -> RubricItem:
    """An item with only the criteria for new conversations: the newest that are not just one conversation's own."""
    with_no_rubric = [OUTSIDE_CHECK] if has_an_outside_check else list(map(Criterion, USUAL_CRITERIA))
    if not earlier:
        return RubricItem.model_validate({"id": ""} | fields_of(with_no_rubric))
    counts = Counter(tuple(item.rubric) for item in earlier)
    usual = next((item for item in reversed(earlier) if counts[tuple(item.rubric)] > 1), earlier[0])
    # That one conversation is marked as a crisis says nothing of the next.
    conditions = {text: when for item in earlier for text, when in item.when.items()}
    criteria = [one._replace(when=one.when or conditions.get(text, "")) for text, one in usual.criteria.items()]
    criteria = [one for one in criteria if one.check != OUTSIDE_CHECK.check] or with_no_rubric
    return RubricItem.model_validate({"id": ""} | pack_wide.of([usual])._asdict() | fields_of(criteria))


def _header(name: str, model: str, conversations: Sequence[Conversation]) -> Header:
    is_plain = all(reply.tool_calls is None and not reply.imported for one in conversations for reply in one.rest)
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
        format=FORMAT if is_plain else NEWEST_FORMAT,
    )


def _outcome(by_fate: ByFate) -> str:
    new, grown, known, other, waiting = (len(by_fate[fate]) for fate in Fate)
    sentences = []
    if new:
        sentences = [f"{_in_words(by_fate[Fate.NEW])}."]
    if grown:
        sentences.append(f"Grown since the last import, and so to be judged and rated again: {grown:,}.")
    if known:
        sentences.append(f"Already here: {known:,}." if sentences or waiting else "already here, so nothing was added.")
    if waiting:
        sentences.append(
            f"{count(waiting, 'conversation')} in which no customer got a reply can't be judged, "
            f"and will wait for a later export ({_first_ids(by_fate[Fate.UNANSWERED])})."
        )
    if other:
        sentences.append(
            "Left as they were, since this file has other words for them, or later messages with no date: "
            f"{other:,} ({_first_ids(by_fate[Fate.OTHER])}). To have this file's, import it under another name."
        )
    return " ".join(sentences)


def _first_ids(conversations: Sequence[Conversation]) -> str:
    return ", ".join(conversation.id for conversation in conversations[:5]) + (", …" if len(conversations) > 5 else "")


def _in_words(new: Sequence[Conversation]) -> str:
    words = f"{count(len(new), 'conversation')} imported"
    if any(conversation.repeat > 1 for conversation in new):
        words += f", as repeats of {count(len({conversation.id for conversation in new}), 'item')}"
    calls = sum(
        bool(call.name) for conversation in new for reply in conversation.rest for call in reply.tool_calls or ()
    )
    if calls:
        words += f", with {count(calls, 'tool call')}"
    has_an_outcome = any(conversation.imported.passed is not None for conversation in new)
    return words if has_an_outcome or calls else f"{words}, for a judge or people to rate"
