"""A real conversation as lines of a run's file, and putting a changed one in its place."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from eqdash.core.paths import write_whole
from eqdash.core.records import Item
from eqdash.logs import lines, runfile
from eqdash.logs.judgments import transcript_hash
from eqdash.packs import library
from eqdash.tasks.rubric.item import RubricItem


def calls_of(item: Item, rest: Sequence[str]) -> Iterator[lines.Call]:
    """`rest` is what follows the item's opening. It starts with the reply, and the sides take turns."""
    after = ""
    for place, text in enumerate(rest):
        yield lines.Call(
            item=item.id,
            hash=item.hash,
            role="user" if place % 2 else "model",
            status="replied",
            again=place < len(rest) - 1,
            after=after,
            reply=text,
        )
        after = transcript_hash(after or item.hash, text)


def rewrite(
    run: Path, changed: Collection[str], items: Mapping[str, RubricItem], new_calls: Iterable[lines.Call] = ()
) -> None:
    """Take the changed items' earlier words out of a run, whose lock must be held.

    This is the one way in which a run's file is rewritten: a line that is only outdated would still travel with it.
    """
    body = [_cleaned_line(raw, changed, items) for _, raw in runfile.raw_lines(run)]
    write_whole(run, b"".join([*body, *map(lines.encoded, new_calls)]))


def _cleaned_line(raw: bytes, cleaned: Collection[str], items: Mapping[str, RubricItem]) -> bytes:
    line = runfile.parsed(raw)
    if isinstance(line, lines.Call) and line.item in cleaned:
        return b""
    if isinstance(line, lines.Pack):
        versions = [
            item.changed(messages=items[item.id].messages) if item.id in cleaned else item
            for item in line.items
            if item.id in items or item.id not in cleaned
        ]
        pack = lines.Pack(version=library.version(versions), later=line.later, items=versions) if versions else None
        return lines.encoded(pack) if pack else b""
    return raw.rstrip(b"\r\n") + b"\n"
