"""Which run a request goes on with, and which request goes on with a run."""

from collections.abc import Callable, Sequence
from pathlib import Path

from eqdash.benchmarks.base import Benchmark
from eqdash.core.clock import discard_future_date
from eqdash.core.errors import UserError
from eqdash.core.records import Item, Panel
from eqdash.endpoints import presets
from eqdash.logs import attempts, plays, runfile, runfolders, writer
from eqdash.logs.answers import is_answered, judges_lacking
from eqdash.logs.lines import Header
from eqdash.logs.runlog import RunLog
from eqdash.runner.request import ModelSpec, Request

_GONE = "That run can't be resumed, as it is gone or its prompt, endpoint or code has changed: start a new one."


class UnfinishedRunError(UserError):
    """Only the user knows whether a bot or a function is still what it was when it gave those replies."""

    def __init__(self, log: RunLog) -> None:
        self.situation = (
            f"The last run of {log.header.title}, {log.name}, is unfinished or its pack has grown, "
            "and eqdash can't see whether the assistant has changed since."
        )
        super().__init__(f"{self.situation} Give --resume to go on with that run, or --new to ask afresh.")


def find(
    request: Request,
    benchmark: Benchmark,
    wanted: Header,
    items: Sequence[Item],
    panel: Panel,
    warn: Callable[[str], None],
) -> RunLog | None:
    """The run that a request for these items goes on with. None if it is to start a new one."""
    if request.new:
        return None
    log = _last_alike(request, benchmark, wanted, panel, warn)
    if log is None or not wanted.settings.is_of_an_assistant or request.resume or request.run_id:
        return log
    # Its prompt, its data or the service behind it may have changed, so its old replies say nothing of it today.
    if not log.sums.replies or writer.is_live(log.path):
        return log
    if _is_finished(log, request, items):
        return None
    raise UnfinishedRunError(log)


def with_fewer_repeats(request: Request, benchmark: Benchmark, wanted: Header, panel: Panel) -> str:
    """The name of a bot's or a function's last run, if resuming that would pay only for further repeats."""
    count = max(request.repeats or 1, request.must_repeats or 1)
    if count == 1 or request.new or not wanted.settings.is_of_an_assistant:
        return ""
    log = _last_alike(request, benchmark, wanted, panel, lambda _: None)
    return log.name if log and count > max(log.repeats) else ""


def _is_finished(log: RunLog, request: Request, items: Sequence[Item]) -> bool:
    """Whether it has replies and verdicts on its own repeats of those of these items that its pack had then."""
    if request.race and log.raced:
        return True
    asked_on = log.packs.asked()
    as_they_were = None if asked_on is None else {item.full_hash for item in asked_on}
    return all(
        entry and is_answered(item, entry) and not judges_lacking(log, item, entry, log.last_panel)
        for item, first in plays.matched(log, items)
        if as_they_were is None or item.full_hash in as_they_were
        for _, _, entry in plays.of_item(item, first, log.repeats)
    )


def at_its_last_temperature(wanted: Header) -> Header:
    """For a request that gives no temperature and means to go on with the last run, even one that had repeats."""
    its_own = wanted.settings.model_copy(update={"temperature": None, "own_temperature": True})
    headers = {header.way_of_asking(): header for header in (wanted, wanted.model_copy(update={"settings": its_own}))}
    ways = {header.id: header.way_of_asking() for header in runfolders.own_headers(wanted.benchmark).values()}
    used = [ways.get(attempt.run_id) for attempt in attempts.on(wanted.benchmark)]
    return next((headers[way] for way in reversed(used) if way in headers), wanted)


def _last_alike(
    request: Request, benchmark: Benchmark, wanted: Header, panel: Panel, warn: Callable[[str], None]
) -> RunLog | None:
    """The last used of the home's runs that asked the same of the same model."""
    way = wanted.way_of_asking()
    alike = {
        path: header for path, header in runfolders.own_headers(None, warn).items() if header.way_of_asking() == way
    }
    matches = [path for path, header in alike.items() if header.benchmark == benchmark.name]
    if request.run_id:
        named = [path for path in matches if alike[path].id == request.run_id]
        if not named:
            raise UserError(_GONE)
        return RunLog.read(named[-1])
    used = {}
    if len(matches) > 1:
        used = {attempt.run_id: place for place, attempt in enumerate(attempts.on(benchmark.name))}

    def preference(path: Path) -> tuple[object, ...]:
        # In format 1 each judge had a run of its own, which still holds its verdicts.
        header = alike[path]
        of_another_judge = bool(panel and header.first_judge) and header.first_judge not in panel
        return not of_another_judge, used.get(header.id, -1), discard_future_date(header.created)

    logs = map(RunLog.read, sorted(matches, key=preference, reverse=True))
    latest = next((log for log in logs if _shares_an_item(log, benchmark)), None)
    if latest or not benchmark.is_pack:
        return latest
    others = map(RunLog.read, reversed([path for path in alike if path not in matches]))
    latest = next((log for log in others if _is_of_the_same_pack(log, benchmark)), None)
    if latest or not wanted.settings.person:
        return latest
    # A pack that has gained its first simulated person keeps the replies to its scripts.
    without_people = wanted.model_copy(update={"settings": wanted.settings.model_copy(update={"person": None})})
    return _last_alike(request, benchmark, without_people, panel, lambda _: None)


def needs_a_copy(log: RunLog, wanted: Header) -> bool:
    """Whether a run that `find` gave has another header, so that a new run must start from its lines."""
    return (log.header.benchmark, log.header.settings.person) != (wanted.benchmark, wanted.settings.person)


def _shares_an_item(log: RunLog, benchmark: Benchmark) -> bool:
    """Two files in different folders may have one name and nothing else in common."""
    if not benchmark.is_pack:
        return True
    today = {item_hash for item in benchmark.items() for item_hash in (item.hash, item.full_hash)}
    return any(content in today for _, content in log.entries) or any(
        item.hash in today for item in log.packs.asked() or ()
    )


def _is_of_the_same_pack(log: RunLog, benchmark: Benchmark) -> bool:
    """A pack that was renamed shows its candidate just what it did before."""
    return sorted(item.hash for item in log.packs.asked() or ()) == sorted(item.hash for item in benchmark.items())


def by_id(benchmark: Benchmark, run_id: str) -> RunLog:
    for path, header in runfolders.own_headers(benchmark.name).items():
        if header.id == run_id:
            return RunLog.read(path)
    for path in runfolders.recorded_folder().glob("*.jsonl"):
        if runfile.read_header(path).id == run_id:
            return RunLog.read(path)
    raise UserError(_GONE)


def again(log: RunLog, asks_candidate: bool = True) -> Request:
    """The request that resumes a run. It reads no key's variable, since the file may be someone else's."""
    header, person = log.header, log.header.settings.person if asks_candidate else None
    options = {"limit", "concurrency", "budget", "sample", "sample_every"}
    return Request(
        benchmark=header.benchmark,
        candidate=_contact(header.endpoint, header.model) if asks_candidate else None,
        judges=[_contact(judge.endpoint, judge.model) for judge in log.last_panel],
        person=_contact(person.endpoint, person.model) if person else None,
        read_feelings=bool(person and log.start and log.start.read_feelings),
        run_id=header.id,
        **header.settings.model_dump(exclude={"fingerprints", "person"}),
        **(log.start.model_dump(include=options, exclude_none=True) if log.start else {}),
    )


def _contact(endpoint: str, model: str) -> ModelSpec:
    name, base_url = presets.spec(endpoint, model)
    return ModelSpec(model=name, base_url=base_url)
