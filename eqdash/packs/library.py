"""The packs that eqdash knows by name: the starters that it ships, and the user's in the home."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import count
from pathlib import Path

from filelock import FileLock

from eqdash.core.errors import UserError
from eqdash.core.paths import DATA, home, writable, write_whole
from eqdash.core.records import Item, digest
from eqdash.packs import files, pack_wide

KEPT_VERSIONS = 20


def starters() -> dict[str, Path]:
    return _in(DATA / "packs")


def own() -> dict[str, Path]:
    return _in(home() / "packs")


def generations_folder() -> Path:
    return home() / "generations"


def generation_file(name: str) -> Path:
    return generations_folder() / f"{name}.jsonl"


def tuning_file(name: str) -> Path:
    return home() / "tunings" / f"{name}.jsonl"


def themes_file(name: str) -> Path:
    return home() / "themes" / f"{name}.jsonl"


def writing_file(name: str) -> Path:
    return home() / "writings" / f"{name}.jsonl"


def being_written() -> list[str]:
    """The names of packs that have rules from documents, and no case yet."""
    packs = own()
    journals = {name: path for name, path in _in(home() / "writings").items() if name not in packs}
    return [name for name, path in journals.items() if b'"type":"rules"' in path.read_bytes()]


def being_generated() -> list[str]:
    """The names that a generation holds, though it has put no item in a pack yet."""
    journals = _in(generations_folder())
    of_choices = [name for name, path in journals.items() if b'{"type":"delivered"' not in path.read_bytes()]
    return [*of_choices, *being_written()]


def set_generation_aside(name: str) -> None:
    _set_journal_aside(generation_file(name))


def set_writing_aside(name: str) -> None:
    _set_journal_aside(writing_file(name))


def _set_journal_aside(path: Path) -> None:
    """Free its name. It holds replies that were paid for, so it is kept."""
    if path.is_file():
        path.replace(writable(path.parent.name, "earlier") / f"{path.stem}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.jsonl")


def newest() -> str:
    """The user's pack that changed last; empty if there is none."""
    packs = own()
    return max(packs, key=lambda name: packs[name].stat().st_mtime, default="")


def _in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*.jsonl"))}


def load(path: Path) -> list[Item]:
    state = path.stat()
    return _load(path, state.st_mtime_ns, state.st_size)


@lru_cache(maxsize=32)
def _load(path: Path, *_version: int) -> list[Item]:
    return files.read_kept(path)


def items_of(name: str) -> list[Item]:
    """Those of the user's pack of this name; none if there is no such pack."""
    return list(load(own()[name])) if name in own() else []


def versions(name: str) -> Iterator[list[Item]]:
    """The kept pack, and then each earlier version that can be read, the newest first."""
    yield items_of(name)
    for path in sorted((home() / "packs" / "earlier" / name).glob("*.jsonl"), reverse=True):
        with suppress(UserError):
            yield files.read_kept(path)


def has_every_version(name: str) -> bool:
    """Whether `versions` reaches back to the pack's first, as only so many are kept."""
    return len(list((home() / "packs" / "earlier" / name).glob("*.jsonl"))) < KEPT_VERSIONS


def origin_files(name: str) -> tuple[Path, Path]:
    """Where `origins` keeps its note on a pack, and the items that the pack's file last had."""
    folder = home() / "packs" / "origins"
    return folder / f"{name}.json", folder / f"{name}.jsonl"


def locked(name: str) -> FileLock:
    """Hold this from reading a pack until saving it, as another tab or command may be changing it too."""
    return FileLock(writable("locks") / f"pack-{digest(name.casefold())}.lock", is_singleton=True)


def holds_another(name: str, items: Sequence[Item]) -> bool:
    """Whether a different pack is kept under this name. Comparing the bytes first saves reading it."""
    path = own().get(name)
    return path is not None and path.read_bytes() != files.to_jsonl(items) and load(path) != items


def free_name(wanted: str, items: Sequence[Item], reserved: Container[str]) -> str:
    """The wanted name, or it with a number, so that these items replace no other pack."""
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    generating = being_generated()
    names = (name for name in names if name.casefold() not in reserved and name not in generating)
    return next(name for name in names if not holds_another(name, items))


def version(items: Sequence[Item]) -> str:
    return digest([item.model_dump_json(exclude_defaults=True) for item in pack_wide.on_the_first_item(items)])


def check_name(name: str) -> None:
    if not re.fullmatch(r'[^\x00-\x1f\ud800-\udfff/\\:*?"<>|. ][^\x00-\x1f\ud800-\udfff/\\:*?"<>|]{0,79}', name):
        raise UserError(
            "A pack's name has 1 to 80 characters, starts with no dot, and has none of / \\ : * ? \" < > |."
        )


def usable_name(wanted: str) -> str:
    """The nearest name that a pack can have, with room for a number after it."""
    return re.sub(r'[\x00-\x1f\ud800-\udfff/\\:*?"<>|]+', "-", wanted).lstrip(". ")[:70] or "imported"


def save(name: str, items: Sequence[Item], keeps_earlier_version: bool = True) -> None:
    """Keep a pack under its name. The version that it replaces goes to packs/earlier."""
    check_name(name)
    path, data = writable("packs") / f"{name}.jsonl", files.to_jsonl(items)
    if path.is_file():
        before = path.read_bytes()
        if before == data:
            return
        if keeps_earlier_version:
            _set_aside(name, before)
    write_whole(path, data)


def delete(name: str) -> None:
    path = own()[name]
    _set_aside(name, path.read_bytes())
    path.unlink()
    set_writing_aside(name)
    _set_journal_aside(themes_file(name))
    if name not in being_generated():
        set_generation_aside(name)
    tuning_file(name).unlink(missing_ok=True)
    forget_origin(name)


def forget_origin(name: str) -> None:
    for path in origin_files(name):
        path.unlink(missing_ok=True)


def _set_aside(name: str, data: bytes) -> None:
    """A pack may hold reviews and edits that stand nowhere else, so its last few versions are kept."""
    folder = writable("packs", "earlier", name)
    write_whole(folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}.jsonl", data)
    for old in sorted(folder.glob("*.jsonl"))[:-KEPT_VERSIONS]:
        old.unlink()
