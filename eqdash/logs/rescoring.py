"""Applying today's readers to stored replies. No model is called, and no line is rewritten."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, cast

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core import masking
from eqdash.core.records import Item, ParseResult, Status
from eqdash.logs import plays
from eqdash.logs.entry import Entry
from eqdash.logs.judgments import criterion_hash, scores_in, verdict_fields
from eqdash.logs.lines import ASKED_ELSEWHERE, JudgmentLine, Line, Read
from eqdash.logs.runfile import call_at, calls_at
from eqdash.logs.runlog import RunLog
from eqdash.logs.writer import Writer
from eqdash.tasks import verdicts


class Change(NamedTuple):
    item: str
    before: ParseResult
    after: ParseResult

    def __str__(self) -> str:
        before, after = (version.revised or version.reading or version.status for version in (self.before, self.after))
        return f"{self.item}: {before} → {after}"


def rescore(path: Path, benchmark: Benchmark) -> list[Change]:
    with Writer(path) as writer:
        changes = list(_changes(writer.log, benchmark))
        for _, line in changes:
            writer.append(line)
    return [change for change, _ in changes]


def _changes(log: RunLog, benchmark: Benchmark) -> Iterator[tuple[Change, Line]]:
    seen = set()
    for items in (benchmark.items(), log.packs.asked() or []):
        for item, entry in plays.begun(plays.matched(log, tasks.asked_items(items, log.header.settings))):
            if entry.calls not in seen:
                seen.add(entry.calls)
                yield from _verdicts(log, item, entry) if tasks.task_for(item).judging else _reply(log, item, entry)


def _reply(log: RunLog, item: Item, entry: Entry) -> Iterator[tuple[Change, Line]]:
    """The last try that can be read counts, or else the last try."""
    calls = zip(entry.calls, calls_at(log.path, entry.calls), strict=True)
    tries = [
        (at, tasks.task_for(item).read(item, call.reply, call.finish)) for at, call in calls if call.reply is not None
    ]
    if not tries:
        return
    offset, after = next((attempt for attempt in reversed(tries) if attempt[1].status == "scored"), tries[-1])
    before = ParseResult(cast(Status, entry.status), entry.reading, entry.revised)
    # An item that ended in an error is still to be asked, unless a try of it can now be read.
    if after != before and (after.status == "scored" or entry.status != "error"):
        repeat = entry.repeat if entry.repeat > 1 else None
        line = Read(item=entry.item, hash=entry.hash, repeat=repeat, offset=offset, **after._asdict())
        yield Change(item.id, before, after), line


def _verdicts(log: RunLog, item: Item, entry: Entry) -> Iterator[tuple[Change, Line]]:
    task = tasks.task_for(item)
    assert task.judging
    wordings = task.judging.wordings(item)
    for judge, judged in log.judges.items():
        counting = judged.counting(entry.verdict_key, wordings.values())
        if counting is None or counting.status == "refused":
            continue
        # A verdict numbers its criteria, so only one on these very criteria can be read again.
        if counting.status == "scored" and list(counting.scores) != list(map(criterion_hash, wordings.values())):
            continue
        before = None
        if counting.status == "scored":
            before = {text: score for text, score in scores_in(counting, wordings).items() if score is not None}
        for verdict in [counting] if before is not None else reversed(judged.unusable(entry.verdict_key)):
            judge_call = call_at(verdict.path, verdict.offset)
            if isinstance(judge_call, JudgmentLine) and judge_call.prompt_version == ASKED_ELSEWHERE:
                break
            after = task.read(item, judge_call.reply or "", judge_call.finish)
            if after.status == "scored" and after.reading != before:
                replies = verdicts.for_a_judge(item, log.replies(item, entry), log.header.model)
                line = JudgmentLine(
                    **judge_call.model_dump(include={"item", "repeat", "attempt", "reply", "reasoning", "finish"}),
                    judge=judge.model,
                    endpoint=judge.endpoint,
                    setup=judge.setup,
                    prompt_version=judge.prompt_version,
                    transcript=entry.transcript,
                    status="scored",
                    **verdict_fields(masking.masked_item(item), replies, judge_call.reply or "", after.reading),
                    reread=True,
                )
                yield Change(item.id, ParseResult("error" if before is None else "scored", before), after), line
                break
