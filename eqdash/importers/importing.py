"""`eqdash import`: recognise each file, check all of them, and then store what they hold."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path, PurePath
from typing import NamedTuple

from pydantic import ValidationError

from eqdash import benchmarks, importers, tasks
from eqdash.benchmarks import downloads
from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits, tables
from eqdash.core.errors import UserError, first_cause
from eqdash.importers import run_files, storing, traces
from eqdash.importers.base import File, Hints, Imported, ImportedRun, Options
from eqdash.importers.desk import columns as desk_columns
from eqdash.importers.desk import shapes
from eqdash.importers.desk import storing as desk
from eqdash.importers.ratings import columns as rating_columns
from eqdash.importers.ratings import reading as ratings
from eqdash.importers.tools import inspect_logs, promptfoo
from eqdash.packs import library

FORMATS = (
    "promptfoo's results, Inspect's logs, EQ-Bench results, lm-eval samples, TrustLLM's awareness output, a run file, "
    "a table of model, item, reply, people's ratings, "
    "an agent's traces, or a help desk's export"
)
_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".eval")
_TOOLS: tuple[importers.Importer, ...] = (inspect_logs, promptfoo)
# The most files whose reason for being passed over is given.
_NAMED = 50


class Source(NamedTuple):
    """A file to import. One that came among others, as in a folder, is passed over if it can't be used."""

    open: Callable[[], File]
    among_others: bool


def from_paths(paths: Sequence[Path]) -> Iterator[Source]:
    @cache
    def beside(folder: Path) -> dict[str, Callable[[], bytes]]:
        return {other.name: partial(tables.read_file, other, limits.IMPORT_BYTES) for other in folder.glob("*.json*")}

    def opened(path: Path) -> File:
        return File(path.absolute(), tables.read_file(path, limits.IMPORT_BYTES), beside(path.parent))

    for path in paths:
        inside = []
        if path.is_dir():
            inside = sorted(file for file in path.rglob("*") if file.suffix.lower() in _SUFFIXES)
        for file in inside or [path]:
            yield Source(partial(opened, file), among_others=bool(inside))


def from_uploads(uploads: Mapping[str, bytes]) -> Iterator[Source]:
    beside: dict[str, Callable[[], bytes]] = {name: partial(bytes, data) for name, data in uploads.items()}
    for name, data in uploads.items():
        yield Source(partial(File, PurePath(name), data, beside), among_others=len(uploads) > 1)


def import_files(
    sources: Iterator[Source], model: str = "", benchmark: str = "", options: Options | None = None
) -> tuple[list[Imported], list[str]]:
    """What was imported, and why each other file was not.

    Every file is read and checked before any is stored.
    """
    hints = Hints(model, benchmark, _opened, [*benchmarks.built_in(), *library.own()], options or Options(), {}, {})
    steps: dict[str, Callable[[], Imported]] = {}
    causes = []
    for source in sources:
        try:
            steps |= _steps(source.open(), hints)
        except UserError as error:
            if not source.among_others:
                raise
            causes.append(str(error))
    causes = list(dict.fromkeys(causes))
    if len(causes) > _NAMED:
        causes[_NAMED:] = [f"{len(causes) - _NAMED:,} more files."]
    if not steps:
        raise UserError("\n".join(["Nothing there can be imported.", *causes]))
    return [step() for step in steps.values()], [f"Not imported: {cause}" for cause in causes]


def _steps(file: File, hints: Hints) -> dict[str, Callable[[], Imported]]:
    """What it takes to store each thing in a file, under a key that any copy of that thing shares."""
    if hints.options.are_ratings:
        rated = rating_columns.table_in(file, hints.options) or rating_columns.any_table_in(file)
        if not rated:
            raise UserError(f"{file.path} holds no table of ratings.")
        return {f"ratings {file.path}": ratings.checked(str(file.path), rated, hints)}
    if run_files.is_one(file):
        _check_options(file, hints.options)
        header, data = run_files.checked(file, hints)
        return {header.id: partial(run_files.store, header, data)}
    # These come first, as an Inspect log is a zip, which would be taken for a workbook.
    tool = next((importer for importer in _TOOLS if importer.recognises(file)), None)
    if tool:
        _check_options(file, hints.options._replace(rubric=None))
        return _storing(tool, file, hints)
    are_traces = traces.are_in(file)
    rated = None if are_traces else rating_columns.table_in(file, hints.options)
    if rated:
        return {f"ratings {file.path}": ratings.checked(str(file.path), rated, hints)}
    importer = next((importer for importer in importers.every() if not are_traces and importer.recognises(file)), None)
    if importer:
        _check_options(file, hints.options)
        return _storing(importer, file, hints)
    if file.json is None and file.text.lstrip()[:1] in ("{", "["):
        raise UserError(f"{file.path} is damaged or cut short JSON.")
    described = shapes.described(file, hints.options.columns)
    if not described:
        raise UserError(f"{file.path} is none of: {FORMATS}.")
    if desk_columns.lacking(described[1]):
        ratings_too = "If it holds ratings, give their --scale."
        raise UserError(f"{file.path} is none of: {FORMATS}. {shapes.way_on(*described)} {ratings_too}")
    return {f"messages {file.path}": desk.checked(file, *described, hints)}


def _check_options(file: File, options: Options) -> None:
    if options.rubric or options.mask:
        raise UserError(f"{file.path} is no help desk's export: give --rubric and --mask to `eqdash judge` instead.")


def _opened(name: str) -> Benchmark:
    benchmark = benchmarks.find(name)
    downloads.install(benchmark.files)
    return benchmark


def _storing(importer: importers.Importer, file: File, hints: Hints) -> dict[str, Callable[[], Imported]]:
    runs = [(storing.header_of(run), run) for run in _read(importer, file, hints)]
    return {header.id: partial(storing.store, header, run) for header, run in runs}


def _read(importer: importers.Importer, file: File, hints: Hints) -> list[ImportedRun]:
    try:
        runs = [run for run in importer.runs(file, hints) if run.replies]
        if any(len(reply.reply or "") > limits.REPLY_BYTES for run in runs for reply in run.replies):
            raise UserError(f"{file.path} has a reply over the limit of {limits.REPLY_BYTES // limits.MB} MB.")
        if not all(isinstance(reply.reply, str | None) for run in runs for reply in run.replies):
            raise TypeError("a reply is not text")
        for item in (reply.item for run in runs for reply in run.replies):
            if not tasks.task_for(item).is_one_reply(item):
                raise UserError(
                    f"{file.path} has one reply to item {item.id}, which is a whole conversation: "
                    "to share a run of conversations, export its run file."
                )
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        cause = first_cause(error) if isinstance(error, ValidationError) else str(error)
        raise UserError(f"{file.path} lacks something that its format has ({cause[:80]}).") from error
    if not runs:
        raise UserError(f"{file.path} holds no replies.")
    return runs
