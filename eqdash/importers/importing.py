"""`eqdash import`: recognise each file, rescore its raw replies, and store them as runs."""

import re
import tempfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path, PurePath
from typing import NamedTuple

from eqdash import benchmarks, importers, tasks
from eqdash.benchmarks import downloads
from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits, lookups, tables
from eqdash.core.errors import UserError
from eqdash.core.paths import writable, write_whole
from eqdash.core.records import Item, Readout, Settings, digest, well_formed
from eqdash.importers import peoples_ratings
from eqdash.importers.base import File, Hints, Imported, ImportedReply, ImportedRun, Options
from eqdash.importers.desk import columns as desk_columns
from eqdash.importers.desk import storing as desk
from eqdash.logs import attempts, labels, names, runfile, runfolders, writer
from eqdash.logs.answers import mark
from eqdash.logs.lines import Call, Header, JudgesCall, Line, Pack, PersonsLine, Start, now
from eqdash.logs.runfile import DamagedRunError
from eqdash.logs.runlog import RunLog
from eqdash.packs import library
from eqdash.scoring.summary import summarise

FORMATS = (
    "EQ-Bench results, lm-eval samples, TrustLLM's awareness output, a run file, a table of model, item, reply, "
    "people's ratings, or a help desk's export with a conversation id, a speaker and a text in each row"
)
_SUFFIXES = (".json", ".jsonl", ".csv", ".tsv", ".xlsx")
# The most files whose reason for being passed over is given.
_NAMED = 50
_RUN_FILE = re.compile(rb'\{ ?"type": ?"run"')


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
        inside = sorted(each for each in path.rglob("*") if each.suffix.lower() in _SUFFIXES) if path.is_dir() else []
        for each in inside or [path]:
            yield Source(partial(opened, each), among_others=bool(inside))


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
    hints = Hints(model, benchmark, _opened, [*benchmarks.built_in(), *library.own()], options or Options())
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
    if _RUN_FILE.match(file.data.removeprefix(BOM_UTF8)):
        _check_options(file, hints.options)
        header, data = _checked_run(file)
        return {header.id: partial(_store_run, header, data)}
    if ratings := peoples_ratings.table_in(file, hints):
        return {f"ratings {file.path}": peoples_ratings.checked(str(file.path), ratings, hints)}
    if importer := next((each for each in importers.every() if each.recognises(file)), None):
        _check_options(file, hints.options)
        runs = [(_header(run), run) for run in _read(importer, file, hints)]
        return {header.id: partial(_store_replies, header, run) for header, run in runs}
    if export := file.table(partial(desk_columns.is_header, chosen=hints.options.columns)):
        return {f"messages {file.path}": desk.checked(file, export, hints)}
    if file.json is None and file.text.lstrip()[:1] in ("{", "["):
        raise UserError(f"{file.path} is damaged or cut short JSON.")
    if nearly := file.table(lambda names: len(desk_columns.lacking(names)) == 1):
        (role,) = desk_columns.lacking(set(map(tables.column_key, nearly.header)))
        raise UserError(
            f"{file.path} is none of: {FORMATS}. If it is the last, say which column holds "
            f"{desk_columns.ROLES[role].lower()}: with --column NAME={role}, or under Help desk on the Scenarios page."
        )
    raise UserError(f"{file.path} is none of: {FORMATS}.")


def _check_options(file: File, options: Options) -> None:
    if options.rubric or options.mask:
        raise UserError(f"{file.path} is no help desk's export: give --rubric and --mask to `eqdash judge` instead.")


def _opened(name: str) -> Benchmark:
    benchmark = benchmarks.find(name)
    downloads.install(benchmark.files)
    return benchmark


def _read(importer: importers.Importer, file: File, hints: Hints) -> list[ImportedRun]:
    try:
        runs = [run for run in importer.runs(file, hints) if run.replies]
        if any(len(said.reply or "") > limits.REPLY_BYTES for run in runs for said in run.replies):
            raise UserError(f"{file.path} has a reply over the limit of {limits.REPLY_BYTES // limits.MB} MB.")
        if not all(isinstance(said.reply, str | None) for run in runs for said in run.replies):
            raise TypeError("a reply is not text")
        for item in (said.item for run in runs for said in run.replies):
            if not tasks.of(item).is_one_reply(item):
                raise UserError(
                    f"{file.path} has one reply to item {item.id}, which is a whole conversation: "
                    "to share a run of conversations, export its run file."
                )
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"{file.path} lacks something that its format has ({str(error)[:80]}).") from error
    if not runs:
        raise UserError(f"{file.path} holds no replies.")
    return runs


def _existing(run_id: str) -> Path | None:
    for path in (*runfolders.own_files(), *runfolders.recorded_folder().glob("*.jsonl")):
        try:
            if runfile.read_header(path).id == run_id:
                return path
        except DamagedRunError:
            continue
    return None


def _with_the_same_replies(header: Header, run: ImportedRun) -> Path | None:
    """In format 1 an import's id covered its judge and its criteria, so those are looked for under that id."""
    for path, other in runfolders.own_headers(header.benchmark).items() if run.benchmark.task.judging else ():
        if other.settings.judge and other.id == _content_id(run, other.settings, lambda item: item.full_hash):
            return path
    return None


def _checked_run(file: File) -> tuple[Header, bytes]:
    data = file.data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "run.jsonl")).write_bytes(data)
        try:
            log = RunLog.read(path)
            has_pack, data = log.newest_pack() is not None, labels.shareable(path, None)
        except DamagedRunError as error:
            raise UserError(str(error).replace(str(path), str(file.path))) from error
    if not has_pack:
        if log.header.benchmark not in benchmarks.built_in():
            raise UserError(f"{file.path} is a run of “{log.header.benchmark}”, which this eqdash does not have.")
        _opened(log.header.benchmark)
    library.check_name(log.header.benchmark)
    return log.header, data


def _store_run(header: Header, data: bytes) -> Imported:
    """A run file comes in as it is. A later copy of a run that is already here adds only its new answers."""
    said = f"{header.model} on {header.benchmark}"
    if path := _existing(header.id):
        added = _merge(path, data) if path.parent == runfolders.own_folder() else 0
        outcome = f"{added:,} calls that were not here are added" if added else "already here, so nothing was added"
        return Imported(path, f"{said}: {outcome}.")
    writable("runs")
    write_whole(path := writer.path_for(header), data)
    log = RunLog.read(path)
    if header.benchmark not in library.own() and (items := log.newest_pack()):
        benchmarks.keep(benchmarks.of_pack(header.benchmark, items))
    return Imported(path, f"{said}: imported as the run {names.on_the_board(log)}. {log.damage}".strip())


def _merge(path: Path, data: bytes) -> int:
    """Append another copy's calls on the items that have no answer here."""
    with writer.Writer(path) as here:
        log = here.log
        done = {key for key, entry in log.entries.items() if entry.done}
        seen = set(labels.shareable(path, None).splitlines())
        theirs = [line for raw in data.splitlines() if raw not in seen and (line := runfile.parsed(raw))]
        calls = [line for line in theirs if _adds_to(line, done)]
        for line in theirs if calls else ():
            is_newer_pack = isinstance(line, Pack) and line.version != log.pack_version
            if _adds_to(line, done) or isinstance(line, Start) or is_newer_pack:
                here.append(line)
    return len(calls)


def _adds_to(line: Line, done: set[tuple[str, str]]) -> bool:
    """A judgment names its own transcript, so it can always be added."""
    if isinstance(line, Call):
        return line.role in ("judge", "feelings") or (line.item, line.hash) not in done
    return isinstance(line, JudgesCall | PersonsLine)


def _content_id(run: ImportedRun, settings: Settings, hash_of: Callable[[Item], str]) -> str:
    # The usual ending is left out, so that a run keeps the id under which it may already have been imported.
    replies = sorted(
        (said.item.id, hash_of(said.item), said.reply or "", *{said.finish} - {"stop"}) for said in run.replies
    )
    model = well_formed(str(run.model))
    return digest([run.benchmark.name, model, run.origin, settings.model_dump(exclude_defaults=True), replies])


def _header(run: ImportedRun) -> Header:
    kind, settings, model = run.benchmark.kind, run.settings, well_formed(str(run.model))
    assert kind
    content = _content_id(run, settings, lambda item: item.hash)
    return Header(
        id=content,
        name=f"{model}@imported-{content[:4]}",
        benchmark=run.benchmark.name,
        kind=kind,
        model=model,
        endpoint="imported",
        settings=settings,
        source="imported",
        created=run.created or now(),
        origin=run.origin,
    )


def _call(said: ImportedReply) -> Call:
    item, reply = said.item, said.reply and well_formed(said.reply)
    readout = Readout("unreadable") if reply is None else tasks.of(item).settle(item, reply, said.finish)
    reading = readout._asdict() if readout else {"status": "replied"}
    return Call(item=item.id, hash=item.hash, reply=reply, finish=said.finish, **reading)


def _store_replies(header: Header, run: ImportedRun) -> Imported:
    benchmark, unjudged = run.benchmark, bool(run.benchmark.task.judging)
    said = f"{header.model} on {benchmark.name}"
    if path := _existing(header.id) or _with_the_same_replies(header, run):
        header = runfile.read_header(path)
        attempts.note(attempts.Attempt.at_run(header))
        return Imported(path, f"{said}: already here, so nothing was added.", unjudged)
    calls = [_call(each) for each in run.replies]
    body: list[Line] = [*calls]
    if benchmark.is_pack:
        body.insert(0, Pack(version=library.version(benchmark.items()), items=list(benchmark.items())))
        benchmarks.keep(benchmark)
    log = RunLog.read(writer.create(header, body))
    attempts.note(attempts.Attempt.at_run(header))
    if unjudged:
        return Imported(
            log.path, f"{said}: {len(calls):,} replies imported as the run {log.name}, for a judge to score.", unjudged
        )
    marked = mark(log, benchmark, log.pack_version)
    summary = summarise(benchmark, lookups.model(header.model), marked.answers, marked.items)
    score = summary.overall.score
    sentences = [
        f"{said}: {f'{score.value:.2f}' if score else 'no score'} from {summary.overall.answered:,} readable "
        f"replies of {len(calls):,}, imported as the run {log.name}.",
        *([f"Not ranked ({summary.caveat})."] if summary.caveat else []),
        *([_against_own(run, calls, score.value)] if score and isinstance(run.score, int | float) else []),
        *run.notes,
        *summary.doubts,
    ]
    return Imported(log.path, " ".join(sentences))


def _against_own(run: ImportedRun, calls: list[Call], score: float) -> str:
    if abs(score - (run.score or 0)) < 0.03:
        return f"That matches the file's own {run.score:.2f}."
    reasons = list(run.rules)
    if run.has_item_scores:
        firsts = [call.reading or call.revised for call in calls]
        pairs = [
            (said.score, None if first is None else tasks.of(said.item).score(said.item, first))
            for said, first in zip(run.replies, firsts, strict=True)
        ]
        counts = {
            "eqdash reads {} that the other tool could not": sum(a is None and b is not None for a, b in pairs),
            "eqdash finds no sound reading in {} that the other tool scored": sum(
                a is not None and b is None for a, b in pairs
            ),
            "the two read {} differently": sum(a is not None and b is not None and abs(a - b) > 1e-6 for a, b in pairs),
        }
        reasons += [text.format(f"{n} repl{'y' if n == 1 else 'ies'}") for text, n in counts.items() if n]
    why = "; ".join(reasons) or "eqdash reads the raw replies afresh, with its own readers"
    return f"The file's own score is {run.score:.2f}: {why}."
