"""A real conversation as lines of a run's file, and putting a changed one in its place."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from eqdash.core.paths import forget_cached, write_whole
from eqdash.core.records import Item, Message
from eqdash.logs import judgments, lines, pack_history, runfile
from eqdash.logs.judgments import transcript_hash
from eqdash.logs.runlog import RunLog
from eqdash.packs import library
from eqdash.tasks.rubric.item import RubricItem


def calls_of(item: Item, replies: Sequence[Message], repeat: int = 1) -> Iterator[lines.Call]:
    """`replies` are all that follows the item's opening."""
    after = ""
    for number, reply in enumerate(replies, 1):
        call = lines.Call(
            item=item.id,
            repeat=repeat,
            hash=item.hash,
            role="model" if reply.role == "assistant" else "user",
            status="replied",
            again=number < len(replies),
            after=after,
            reply=reply.text,
            tool_calls=reply.tool_calls,
            imported=reply.imported,
        )
        yield call
        after = transcript_hash(after or item.hash, call.content)


def kept_repeats(log: RunLog, item: Item) -> dict[int, list[Message]]:
    """By repeat, all that follows the item's opening."""
    first = log.entries.get((item.id, item.hash))
    return {entry.repeat: log.replies(item, entry) for entry in first.every_repeat if entry.done} if first else {}


def calls_of_repeats(item: Item, repeats: Mapping[int, Sequence[Message]]) -> list[lines.Call]:
    return [call for repeat, replies in repeats.items() for call in calls_of(item, replies, repeat)]


def rewrite(
    run: Path, changed: Collection[str], items: Mapping[str, RubricItem], new_calls: Iterable[lines.Call] = ()
) -> None:
    """Take the changed items' earlier words out of a run, whose lock must be held.

    This is the one way in which a run's file is rewritten: a line that is only outdated would still travel with it.
    """
    body = []
    pack_as_stored = None
    cleaned_pack = None
    for _, raw in runfile.raw_lines(run):
        line = runfile.parsed(raw)
        if isinstance(line, lines.Pack | lines.PackChange):
            pack_as_stored = pack_history.applied(line, pack_as_stored)
            cleaned = _cleaned(pack_as_stored, changed, items) if pack_as_stored else None
            if cleaned:
                body.append(lines.encoded(pack_history.shortened(cleaned, cleaned_pack)))
                cleaned_pack = cleaned
        elif not (isinstance(line, lines.Call) and line.item in changed):
            body.append(_without_quotations(raw, changed))
    for path in judgments.files_of(runfile.read_header(run).id):
        before = path.read_bytes().splitlines(keepends=True)
        after = [_without_quotations(raw, changed) for raw in before]
        if after != before:
            write_whole(path, b"".join(after))
    write_whole(run, b"".join([*body, *map(lines.encoded, new_calls)]))
    forget_cached(runfile.read_header(run).benchmark, run)


def _without_quotations(raw: bytes, changed: Collection[str]) -> bytes:
    """A judge's words on a changed item may quote what was taken out. Its scores stay, so that no miss is lost."""
    line = runfile.parsed(raw)
    if isinstance(line, lines.JudgesCall) and line.item in changed and line.reply:
        blanks: dict[str, object] = {"reply": "", "reasoning": ""}
        if isinstance(line, lines.JudgmentLine):
            blanks |= {"reasons": [""] * len(line.scores), "quotes": None}
        return lines.encoded(line.model_copy(update=blanks))
    return raw.rstrip(b"\r\n") + b"\n"


def _cleaned(pack: lines.Pack, changed: Collection[str], items: Mapping[str, RubricItem]) -> lines.Pack | None:
    """The items with their openings as they are now. None if no item is left."""
    kept = []
    for item in pack.items:
        if item.id not in changed:
            kept.append(item)
        elif item.id in items:
            kept.append(item.changed(messages=items[item.id].messages))
    return lines.Pack(version=library.version(kept), later=pack.later, items=kept) if kept else None
