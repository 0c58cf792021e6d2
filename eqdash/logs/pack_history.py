"""The versions of a pack that a run's file carries. After the first, each is stored as what changed."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from eqdash.core.records import Item
from eqdash.logs.lines import Line, Pack, PackChange
from eqdash.logs.runfile import parsed, raw_lines_at


class PackHistory:
    """The lines are parsed only when their items are asked for, as most readers want just the versions."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: list[int] = []
        # The version that the run was last asked on, and the newest that its file knows of.
        self.asked_version = ""
        self.newest_version = ""
        self.versions: set[str] = set()
        self._asked_place: int | None = None
        self._lines: list[Line | None] = []
        self._items_by_id: dict[str, list[Item]] = {}

    def note(self, version: str, is_later: bool, offset: int) -> None:
        if not is_later:
            self.asked_version = version
            self._asked_place = len(self._offsets)
        self.newest_version = version
        self.versions.add(version)
        self._offsets.append(offset)

    def asked(self) -> list[Item] | None:
        """The items as they were when the run was last started. None if it is of no pack, or that line is damaged."""
        pack = None if self._asked_place is None else self._pack_at(self._asked_place)
        return list(pack.items) if pack else None

    def newest(self) -> list[Item] | None:
        pack = self.last()
        return list(pack.items) if pack else self.asked()

    def last(self) -> Pack | None:
        return self._pack_at(len(self._offsets) - 1)

    def versions_of(self, item_id: str) -> list[Item]:
        """An item in each form that it has had."""
        self._parse_new_lines()
        return self._items_by_id.get(item_id, [])

    def every_item(self) -> Iterator[Item]:
        self._parse_new_lines()
        for versions in self._items_by_id.values():
            yield from versions

    def _pack_at(self, place: int) -> Pack | None:
        self._parse_new_lines()
        pack = None
        for line in self._lines[: place + 1]:
            pack = applied(line, pack)
        return pack

    def _parse_new_lines(self) -> None:
        new_offsets = self._offsets[len(self._lines) :]
        if not new_offsets:
            return
        for raw in raw_lines_at(self._path, new_offsets):
            line = parsed(raw)
            self._lines.append(line)
            if isinstance(line, Pack | PackChange):
                for item in line.items:
                    self._items_by_id.setdefault(item.id, []).append(item)


def applied(line: Line | None, previous: Pack | None) -> Pack | None:
    """The whole pack that a line stands for. None if it is damaged, or builds on a line that is."""
    if isinstance(line, Pack):
        return line
    if not isinstance(line, PackChange) or previous is None or previous.version != line.base:
        return None
    items = {item.id: item for item in previous.items} | {item.id: item for item in line.items}
    for item_id in line.removed:
        items.pop(item_id, None)
    return Pack.model_construct(version=line.version, later=line.later, items=list(items.values()))


def shortened(pack: Pack, previous: Pack | None) -> Pack | PackChange:
    """The line to write for a pack: only what changed, unless that is most of it or the order has changed."""
    if previous is None:
        return pack
    earlier = {item.id: item for item in previous.items}
    changed = [item for item in pack.items if not _is_the_same(item, earlier.get(item.id))]
    removed = sorted(earlier.keys() - {item.id for item in pack.items})
    change = PackChange(version=pack.version, later=pack.later, base=previous.version, items=changed, removed=removed)
    rebuilt = applied(change, previous)
    if len(changed) < len(pack.items) and rebuilt and _ids(rebuilt.items) == _ids(pack.items):
        return change
    return pack


def with_whole_packs(lines: Iterable[Line | None]) -> Iterator[Line | None]:
    """The same lines, with each change to the pack as the whole pack that it makes. None is a damaged line."""
    pack = None
    for line in lines:
        if isinstance(line, Pack | PackChange):
            pack = applied(line, pack)
            yield pack
        else:
            yield line


def _is_the_same(item: Item, other: Item | None) -> bool:
    """Items that are equal may still differ in the order of their options or ratings."""
    return other is not None and (item is other or item.model_dump_json() == other.model_dump_json())


def _ids(items: Sequence[Item]) -> list[str]:
    return [item.id for item in items]
