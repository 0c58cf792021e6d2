"""One run from start to end: open its file, ask the candidate and the judges, and close it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from filelock import FileLock

from eqdash import benchmarks
from eqdash.core import masking
from eqdash.core.clock import now
from eqdash.core.errors import UserError
from eqdash.core.paths import writable, write_whole
from eqdash.core.records import HELP_DESK, Message
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.logs import attempts, labels, lines, names, runfolders, writer
from eqdash.logs.attempts import Attempt
from eqdash.logs.runlog import RunLog
from eqdash.logs.same_words import EarlierFindings
from eqdash.logs.writer import Writer
from eqdash.packs import library
from eqdash.runner import resuming
from eqdash.runner.calls import Calls, Ending
from eqdash.runner.connection import Callee, Connections
from eqdash.runner.plan import Job, Plan, ResolvedModel
from eqdash.runner.recording import RunCallLog
from eqdash.runner.watcher import Watcher
from eqdash.tasks import feelings, head_to_head, verdicts
from eqdash.tasks.calling import Addressee, Caller, CallsOfARepeat

_MODEL_ADVICE = "Raise the cap with --max-tokens, or under More settings on the Runs page."
_JUDGE_ADVICE = "Resuming the run gives the judge twice the room on those items."
_PERSON_MAX_TOKENS = 4096


class Run:
    """A run that is open for writing. It is on the list of runs from then on, whether or not its turn comes."""

    def __init__(self, plan: Plan, waiting: bool) -> None:
        self.plan = plan
        self._waiting = waiting
        self._closed = False
        self._started = False
        self._earlier: EarlierFindings | None = None
        self.pack_version = library.version(plan.benchmark.items()) if plan.benchmark.is_pack else ""
        # Two commands that start together must meet at one file, so the second looks only once the first's is whole.
        with FileLock(writable("locks") / "start.lock"):
            self._writer, self._is_new = _open(plan)
            self.log = plan.log = self._writer.log
            try:
                self._begin()
            except BaseException:
                self._writer.close()
                raise

    def _begin(self) -> None:
        plan, request = self.plan, self.plan.request
        self.left = plan.left()
        if plan.candidate:
            asks_nothing = not any(job.needs_reply for job in self.left)
            is_meant = request.resume or bool(request.run_id)
            plan.only_reuses_replies = asks_nothing and not is_meant and plan.candidate.target.may_be_redeployed
            attempts.note(
                Attempt.at_run(
                    self.log.header,
                    given_name=request.name.strip(),
                    reused=plan.only_reuses_replies,
                    trial=request.trial,
                )
            )
        self._keep_pack()
        self._writer.take_name(request.name.strip())
        self._note_start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close(Ending("stopped", "The command ended before this run did."))

    @property
    def targets(self) -> list[Target]:
        return [model.target for model in self.plan.models]

    def asked_to_stop(self) -> bool:
        return not self._closed and self._writer.asked_to_stop()

    async def work(
        self,
        connections: Connections,
        served: Callable[[Target], Target],
        watcher: Watcher,
        on_progress: Callable[[int], None],
    ) -> Ending:
        """Do all that is left. `served` gives a local model its server's address."""
        if not self.left:
            return Ending()
        try:
            if self._waiting:
                self._waiting = False
                self._note_start()
            log = RunCallLog(self._writer, self.plan.items)
            if self._earlier is None and self.plan.candidate:
                self._earlier = EarlierFindings(self._writer, self.plan.benchmark.items())
            calls = Calls(self._callees(served), log, watcher, connections, as_written=self.plan.request.no_mask)
        except UserError as error:
            return Ending("failed", str(error))
        return await calls.work(self.left, partial(self._do, calls, log), on_progress)

    async def _do(self, calls: Caller, log: RunCallLog, job: Job) -> None:
        task = self.plan.benchmark.task
        header = self.plan.header
        as_written = self.plan.request.no_mask
        item = masking.masked_item(job.item, as_written)
        if pair := job.pair:
            first, second = (side.blind_replies(job.item, as_written) for side in (pair.first, pair.second))
            await _all_of([head_to_head.ask_for(item, first, second, pair.hash, judge, calls) for judge in job.judges])
            return
        if job.repeat > 1:
            calls = CallsOfARepeat(calls, job.repeat)
        replies: list[Message] | None = log.replies(item, job.repeat) if task.judging else []
        if job.needs_reply:
            # An earlier command may have been told not to mask.
            mask = masking.mask_for(job.item, as_written)
            so_far = [reply.through(mask) for reply in self.plan.so_far(item, replies or ())]
            replies = await task.play(item, header.settings, calls, so_far)
        if not (replies and task.judging):
            return
        if self._earlier:
            self._earlier.carry_over(job.item, log.entry(item, job.repeat), self.plan.panel)
        unnamed = verdicts.for_a_judge(job.item, replies, header.model, as_written)
        judges = log.yet_to_judge(item, job.repeat, job.judges)
        asked: list[Awaitable[object]] = [verdicts.ask_for(item, unnamed, judge, calls) for judge in judges]
        if job.reads_feelings:
            transcript = task.judging.conversation.transcript(item, replies)
            asked.append(feelings.ask_for(item, transcript, header.settings, calls))
        await _all_of(asked)

    def _callees(self, served: Callable[[Target], Target]) -> dict[Addressee, Callee]:
        plan = self.plan
        task = self.plan.benchmark.task
        timeout = self.plan.request.timeout
        callees: dict[Addressee, Callee] = {}
        if plan.candidate:
            cap = plan.header.settings.max_tokens or task.max_tokens
            target = served(plan.candidate.target)
            callees[None] = Callee(target, plan.candidate.price, cap, timeout, cap_advice=_MODEL_ADVICE)
        if plan.person:
            cap = local.MAX_TOKENS if plan.person.target.local else _PERSON_MAX_TOKENS
            callees["person"] = Callee(served(plan.person.target), plan.person.price, cap, timeout)
        for judge, model in plan.judges.items():
            assert task.judging
            cap = local.LONG_MAX_TOKENS if model.target.local else task.judging.max_tokens
            callees[judge] = Callee(served(model.target), model.price, cap, timeout, cap_advice=_JUDGE_ADVICE)
        return callees

    def leave_the_race(self, line: lines.Raced) -> None:
        if line != self.log.raced:
            self._writer.append(line)

    def close(self, ending: Ending) -> None:
        """A new run that failed with nothing to show or pay for leaves no file, only a note for the gate."""
        if self._closed:
            return
        self._closed = True
        # On a full disk these lines are the first to go, and the run resumes without them.
        with self._writer, suppress(UserError):
            if self._started:
                self._writer.append(lines.Stop(reason=ending.reason, message=ending.message))
        if self._is_new and ending.reason == "failed" and not (self.log.sums.replies or self.log.spent.known):
            self.log.path.unlink(missing_ok=True)
            with suppress(UserError):
                name = self.plan.request.name.strip()
                attempts.note(Attempt.at_run(self.log.header, failure=ending.message, given_name=name))

    def _keep_pack(self) -> None:
        benchmark, log = self.plan.benchmark, self.log
        if not benchmark.is_pack:
            return
        benchmarks.save(benchmark)
        # A run that is only judged keeps the pack that it was asked on, unless it has a reply to all of today's.
        if not self.plan.candidate and len(self.plan.items) + self.plan.not_sampled < len(benchmark.items()):
            if benchmark.has_must_pass and log.packs.newest_version != self.pack_version:
                # The run's file must know which of the criteria that it is judged on had to pass.
                self._writer.append(lines.Pack(version=self.pack_version, later=True, items=list(benchmark.items())))
            return
        if {log.packs.asked_version, log.packs.newest_version} != {self.pack_version} or log.packs.asked() is None:
            self._writer.append(lines.Pack(version=self.pack_version, items=list(benchmark.items())))

    def _note_start(self) -> None:
        plan, log = self.plan, self.log
        joins_a_race = plan.race and not (log.start and log.start.race == plan.race)
        has_other_judges = not plan.rivals and plan.panel not in ((), log.last_panel)
        ends_a_sample = plan.request.sample and _has_judging_to_settle(log)
        if not (self.left or joins_a_race or has_other_judges or ends_a_sample or plan.repeats != log.repeats):
            self._note_new_prices()
            return
        options = plan.request.model_dump(include={"limit", "concurrency", "budget"})
        options["asked"] = len(plan.items)
        if plan.candidate:
            options |= plan.candidate.spec.model_dump(include={"price", "api_key_env"})
            options |= {
                "person": plan.person and _terms(plan.person),
                "race": plan.race or None,
                "read_feelings": plan.request.read_feelings or None,
            }
            play_count = len(plan.plays())
            if play_count > len(plan.items) or plan.repeats != log.repeats:
                options["repeats"], options["must_repeats"] = plan.repeats
                options["plays"] = play_count
        elif log.start:
            options |= log.start.model_dump(
                include={"asked", "plays", "limit", "api_key_env", "person", "read_feelings", "race"}
            )
        if not plan.candidate and log.header.endpoint == HELP_DESK:
            # Each export adds conversations, so the last command's count no longer holds.
            options["asked"] = len(plan.items)
        if plan.request.sample:
            options |= plan.request.model_dump(include={"sample", "sample_every"})
        # Judges who only compare it with other runs are no panel of this one.
        options["head_to_head" if plan.rivals else "judges"] = _judges_terms(plan)
        self._writer.append(lines.Start(waiting=self._waiting, **options))
        self._started = True

    def _note_new_prices(self) -> None:
        """A price that is typed once a run is finished counts too."""
        plan, last = self.plan, self.log.start
        if last is None or plan.rivals:
            return
        new_prices: dict[str, object] = {}
        if plan.candidate and plan.candidate.spec.price != self.log.price:
            new_prices["price"] = plan.candidate.spec.price
        if plan.person and plan.person.spec.price != self.log.person_price:
            new_prices["person"] = _terms(plan.person)
        judges, known = _judges_terms(plan), self.log.judge_terms
        if any(terms.price != known.get(terms.judge, terms).price for terms in judges):
            new_prices["judges"] = judges
        if new_prices:
            self._writer.append(last.model_copy(update=new_prices | {"at": now(), "waiting": False}))
            self._started = True


def _has_judging_to_settle(log: RunLog) -> bool:
    """Judging stopped early, or conversations have come in since. A sample settles that even if it takes no call."""
    was_cut_short = not (log.stop and log.stop.reason == "finished")
    return was_cut_short or any(entry.calls and entry.calls[-1] > log.start_offset for entry in log.entries.values())


def _terms(model: ResolvedModel) -> lines.JudgeTerms:
    given = model.spec.model_dump(include={"price", "api_key_env"})
    return lines.JudgeTerms(**model.target.as_judge._asdict(), **given)


def _judges_terms(plan: Plan) -> list[lines.JudgeTerms]:
    return [_terms(model).model_copy(update=judge._asdict()) for judge, model in plan.judges.items()]


async def _all_of(calls: Sequence[Awaitable[object]]) -> None:
    """Await all the calls, so that the failure of one does not lose the results of the others."""
    for outcome in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome


def _open(plan: Plan) -> tuple[Writer, bool]:
    """The run's writer, and whether the run is new."""
    log = plan.log
    if log is None or resuming.needs_a_copy(log, plan.header):
        log = resuming.find(plan.request, plan.benchmark, plan.header, plan.items, plan.panel, lambda _: None)
    if log and not resuming.needs_a_copy(log, plan.header):
        return Writer(_in_the_home(log.path)), False
    taken = [header.name for header in runfolders.own_headers(plan.benchmark.name).values()]
    header = plan.header.model_copy(update={"name": names.distinct([*taken, plan.header.name])[-1]})
    return Writer(_copied(log, header) if log else writer.create(header)), True


def _in_the_home(path: Path) -> Path:
    """A run that ships with eqdash is judged in a copy."""
    own = writable("runs") / path.name
    if not own.exists():
        write_whole(own, path.read_bytes())
    return own


def _copied(log: RunLog, header: lines.Header) -> Path:
    """A run of the pack as it was before a new name or its first person, with all its replies and judgments."""
    settings = log.header.settings.model_copy(update={"person": header.settings.person})
    header = header.model_copy(update={"settings": settings, "first_judge": log.header.first_judge})
    body = [
        line for line in labels.shareable(log.path, None).splitlines(keepends=True)[1:] if not names.is_renaming(line)
    ]
    write_whole(path := writer.path_for(header), b"".join([lines.encoded(header), *body]))
    return path
