"""Any table of `model, item, reply`, as a spreadsheet or JSON Lines: the way in for a vendor with no API."""

from collections.abc import Iterator

from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits, tables
from eqdash.core.errors import TOO_MANY_CELLS, UserError
from eqdash.core.numbers import as_float
from eqdash.core.records import Item
from eqdash.core.run_settings import Settings
from eqdash.importers.base import File, Hints, ImportedReply, ImportedRun, item_named, items_by_id
from eqdash.packs.check import left_out_or_raised
from eqdash.tasks import asked_items
from eqdash.tasks.layout import Mistake

Row = dict[str, str]
_SAME = {"response": "reply", "itemid": "item", "finishreason": "finish"}
# In a row, what stands beyond the last column. No column's key has a space.
_BEYOND = "beyond the header"
_FINISHES = {"length": "length", "max_tokens": "length", "refused": "refused", "content_filter": "refused"}


def _key(name: str) -> str:
    return _SAME.get(key := tables.column_key(name), key)


def _is_header(names: set[str]) -> bool:
    return {"item", "reply"} <= set(map(_key, names))


def _rows(file: File) -> dict[int, Row]:
    if file.records and _is_header(set(file.records[0])):
        return {
            number: {_key(name): "" if value is None else str(value) for name, value in record.items()}
            for number, record in enumerate(file.records, 1)
        }
    if file.records:
        table = None
    else:
        table = tables.read_table(str(file.path), file.data, _is_header, limits.IMPORT_BYTES)
    if table is None:
        return {}
    keys = list(map(_key, table.header))
    for name in ("item", "reply", "model"):
        if keys.count(name) > 1:
            raise UserError(f"{file.path} has two columns named {name}.")
    return {
        number: dict(zip(keys, cells, strict=False)) | {_BEYOND: "".join(cells[len(keys) :]).strip()}
        for number, cells in table.rows.items()
    }


def recognises(file: File) -> bool:
    return bool(_rows(file))


def runs(file: File, hints: Hints) -> Iterator[ImportedRun]:
    rows = _rows(file)
    benchmark = _benchmark(file, {number: row for number, row in rows.items() if not row.get(_BEYOND)}, hints)
    if any(map(_is_rotated, rows.values())):
        rotated = asked_items(benchmark.items(), Settings(rotate=True))
    else:
        rotated = ()
    by_id = {False: items_by_id(benchmark.items()), True: items_by_id(rotated)}
    rotating = {_run_of(row, hints) for row in rows.values() if _is_rotated(row)}
    revising = {_run_of(row, hints) for row in rows.values() if _word(row, "mode") == "revise"}
    by_run: dict[tuple[str, str], dict[tuple[str, int], ImportedReply]] = {}
    mistakes, empty = [], 0
    # Later repeats with no reply. They are kept, or their items would pass for having fewer.
    unanswered: list[tuple[tuple[str, str], ImportedReply]] = []
    for number, row in rows.items():
        name, run = row.get("item", "").strip(), _run_of(row, hints)
        items = by_id[run in rotating]
        if row.get(_BEYOND):
            mistakes.append(Mistake(number, "", TOO_MANY_CELLS))
        elif _is_unanswered(row, benchmark):
            empty += 1
            item, repeat = item_named(items, name), _repeat(row) or 1
            if item and repeat > 1:
                unanswered.append((run, ImportedReply(item, None, failed=True, repeat=repeat)))
        elif mistake := _mistake(number, row, run[0], item := item_named(items, name)):
            mistakes.append(mistake)
        elif item:
            reply = ImportedReply(item, row.get("reply", ""), finish=_finish(row), repeat=_repeat(row) or 1)
            if by_run.setdefault(run, {}).setdefault((item.id, reply.repeat), reply) != reply:
                mistakes.append(Mistake(number, "item", f"{run[0]} already has another reply to “{item.id}”"))
    skipped = left_out_or_raised(str(file.path), mistakes, len(rows), hints.options.skip_bad_rows)
    if not by_run:
        raise UserError(f"{file.path} has no replies: fill in its reply column.")
    for run, reply in unanswered:
        by_run.get(run, {}).setdefault((reply.item.id, reply.repeat), reply)
    notes = [f"{empty:,} rows have an empty reply, and count as not yet asked."] if empty else []
    notes += skipped
    for run, replies in by_run.items():
        settings = Settings(rotate=run in rotating, revise=run in revising)
        origin = "Asked outside eqdash, and brought in as a table."
        yield ImportedRun(benchmark, run[0], origin, [*replies.values()], settings, notes=notes)


def _word(row: Row, column: str) -> str:
    return row.get(column, "").strip().lower()


def _run_of(row: Row, hints: Hints) -> tuple[str, str]:
    return hints.model or row.get("model", "").strip(), row.get("run", "")


def _is_rotated(row: Row) -> bool:
    return _word(row, "mode") == "rotate"


def _is_unanswered(row: Row, benchmark: Benchmark) -> bool:
    """In eqdash's own results, an error's reply is an unreadable earlier try, unless it was the judge that failed."""
    if row.get("reply", "").strip():
        return _word(row, "status") == "error" and not benchmark.task.judging
    return _word(row, "status") == "error" or not (_word(row, "status") or _word(row, "finish"))


def _finish(row: Row) -> str:
    """How a reply ended, which its text does not show. Exports with no such column still have the status."""
    if finish := _word(row, "finish"):
        return _FINISHES.get(finish, "stop")
    return {"truncated": "length", "refused": "refused"}.get(_word(row, "status"), "stop")


def _repeat(row: Row) -> int | None:
    """None if the cell holds no number of a repeat."""
    try:
        repeat = as_float(_word(row, "repeat") or "1")
    except ValueError:
        return None
    return int(repeat) if repeat.is_integer() and 1 <= repeat <= limits.REPEATS else None


def _mistake(number: int, row: Row, model: str, item: Item | None) -> Mistake | None:
    if not model:
        return Mistake(number, "model", "this is empty: fill it in, or give the model for the whole file")
    if item is None:
        return Mistake(number, "item", f"the benchmark has no item “{row.get('item', '')[:40]}”")
    if _repeat(row) is None:
        return Mistake(number, "repeat", f"this must be a whole number from 1 to {limits.REPEATS:,}")
    if row.get("version", "").strip().lower() not in ("", f"v{item.hash}", f"v{item.full_hash}"):
        return Mistake(number, "version", "the item has been edited since this prompt was exported")
    return None


def _benchmark(file: File, rows: dict[int, Row], hints: Hints) -> Benchmark:
    if hints.benchmark:
        names = {hints.benchmark}
    else:
        names = {row.get("benchmark", "").strip() for row in rows.values()} - {""}
    if len(names) > 1:
        raise UserError(f"{file.path} mixes the benchmarks {', '.join(sorted(names))}: import one at a time.")
    if not hints.benchmark and names and (name := min(names)) not in hints.known and name.lower() not in hints.known:
        raise UserError(f"{file.path} is for “{name[:80]}”, which is not here: give its pack as the benchmark.")
    if not names:
        raise UserError(f"{file.path} does not say which benchmark it answers: give one, or add a benchmark column.")
    return hints.open(min(names))
