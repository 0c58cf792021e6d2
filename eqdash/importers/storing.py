"""Keeping replies that were asked elsewhere as a run, and saying how its score compares with the file's own."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from eqdash import benchmarks, tasks
from eqdash.core import lookups, repeats
from eqdash.core.clock import now
from eqdash.core.records import Item, ParseResult, digest, well_formed
from eqdash.importers.base import Imported, ImportedReply, ImportedRun
from eqdash.logs import attempts, judgments, runfolders, upgrading, writer
from eqdash.logs.answers import mark
from eqdash.logs.lines import ASKED_ELSEWHERE, FORMAT, NEWEST_FORMAT, Call, Header, JudgmentLine, Line, Pack
from eqdash.logs.runlog import RunLog
from eqdash.packs import library
from eqdash.scoring.summary import summarise


def header_of(run: ImportedRun) -> Header:
    """Its id comes from its content, so that a second import finds the first."""
    kind = run.benchmark.kind
    settings = run.settings
    model = well_formed(str(run.model))
    assert kind
    most_repeats = max((reply.repeat for reply in run.replies), default=1)
    repeats.check_count(max(run.repeats, most_repeats))
    content = _content_id(run, settings.model_dump(exclude_defaults=True), lambda item: item.hash)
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
        repeats=run.repeats if run.repeats > 1 else None,
        format=NEWEST_FORMAT if max(run.repeats, most_repeats) > 1 else FORMAT,
    )


def _content_id(run: ImportedRun, settings: dict[str, object], hash_of: Callable[[Item], str]) -> str:
    # The usual ending, a first repeat and an empty name are left out, so that a run keeps the id that it may already
    # be stored under.
    replies = sorted(
        (
            reply.item.id,
            hash_of(reply.item),
            reply.reply or "",
            *{"failed" if reply.failed else reply.finish} - {"stop"},
            *{f"repeat {reply.repeat}"} - {"repeat 1"},
        )
        for reply in run.replies
    )
    asked = [run.benchmark.name, well_formed(str(run.model)), run.origin, settings]
    return digest([*asked, replies, *filter(None, [run.name])])


def _with_the_same_replies(header: Header, run: ImportedRun) -> Path | None:
    """An earlier import of the same replies. In format 1, an import's id also covered its judge and criteria."""
    if not run.benchmark.task.judging:
        return None
    for path, other in runfolders.own_headers(header.benchmark).items():
        if other.first_judge:
            settings = upgrading.settings_with_first_judge(other.settings, other.first_judge)
            if other.id == _content_id(run, settings, lambda item: item.full_hash):
                return path
    return None


def store(header: Header, run: ImportedRun) -> Imported:
    benchmark, takes_a_judge = run.benchmark, bool(run.benchmark.task.judging)
    earlier = runfolders.with_id(header.id) or _with_the_same_replies(header, run)
    calls = [_call(reply) for reply in run.replies]
    verdicts = list(_judgments(run, calls))
    items = list(benchmark.items())
    pack: list[Line] = [Pack(version=library.version(items), items=items)] if benchmark.is_pack else []
    if earlier:
        # The same replies may have been graded again, by another grader or on other criteria.
        log = RunLog.read(earlier)
        verdicts = list(_unlike_the_last(verdicts, log))
    else:
        log = RunLog.read(writer.create(header, [*pack, *calls, *verdicts]))
    is_news = bool(verdicts) or not earlier or run.changes_its_pack
    to_append = [*pack, *verdicts] if earlier and is_news else []
    if pack and is_news:
        benchmarks.save(benchmark)
    if to_append or run.name:
        with writer.Writer(log.path) as writing:
            for line in to_append:
                writing.append(line)
            writing.take_name(run.name)
        log = writing.log
    attempts.note(attempts.Attempt.at_run(log.header, given_name=run.name))
    outcome = _outcome(run, calls, log) if is_news else "already here, so nothing was added."
    return Imported(log.path, f"{header.model} on {benchmark.name}: {outcome} {run.warning}".rstrip(), takes_a_judge)


def _call(imported: ImportedReply) -> Call:
    item, reply = imported.item, imported.reply and well_formed(imported.reply)
    play: dict[str, Any] = {"item": item.id, "hash": item.hash, "repeat": imported.repeat}
    if imported.failed:
        # The other tool's own words for the failure may quote a key.
        return Call(**play, status="error", error="The call failed in the tool that asked it.")
    parse_result: ParseResult | None
    if reply is None:
        parse_result = ParseResult("unreadable")
    else:
        parse_result = tasks.task_for(item).settle(item, reply, imported.finish)
    reading = parse_result._asdict() if parse_result else {"status": "replied"}
    return Call(**play, reply=reply, finish=imported.finish, **reading, **imported.bill._asdict())


def _judgments(run: ImportedRun, calls: list[Call]) -> Iterator[JudgmentLine]:
    """The other tool's grades. It kept no verdict's text, so the grader's reasons stand for that."""
    for imported, call in zip(run.replies, calls, strict=True):
        if run.judge and call.status == "replied" and (grades := imported.grades_on_every_criterion()):
            reasons = [" ".join(well_formed(grade.reason).split()) for grade in grades.values()]
            yield JudgmentLine(
                item=call.item,
                repeat=call.repeat,
                status="scored",
                judge=well_formed(run.judge.model),
                endpoint=run.judge.endpoint,
                prompt_version=ASKED_ELSEWHERE,
                transcript=judgments.transcript_hash(call.hash, call.reply or ""),
                scores=judgments.by_hash({criterion: grade.score for criterion, grade in grades.items()}),
                reasons=reasons,
                reply="\n".join(f"Reason {number}: {reason}" for number, reason in enumerate(reasons, 1)),
            )


def _unlike_the_last(every: list[JudgmentLine], log: RunLog) -> Iterator[JudgmentLine]:
    for judgment in every:
        key = judgments.verdict_key(judgment.transcript, judgment.repeat)
        earlier = log.judged_by(judgment.by).verdicts.get(key, [])
        if not earlier or earlier[-1].scores != judgment.scores:
            # A line that is the very same as one in the run's file would be taken for its copy.
            yield judgment.model_copy(update={"attempt": len(earlier) + 1})


def _outcome(run: ImportedRun, calls: list[Call], log: RunLog) -> str:
    panel = (run.judge,) if run.judge in log.judges and run.judge else ()
    if run.benchmark.task.judging and not panel:
        replies = sum(call.status != "error" for call in calls)
        imported = f"{replies:,} replies imported as the run {log.name}, for a judge to score."
        return " ".join([imported, *_on_its_repeats(calls, log), *run.notes])
    marked = mark(log, run.benchmark, log.packs.asked_version, panel)
    summary = summarise(run.benchmark, lookups.model(log.header.model), marked.answers, marked.items)
    score, answered = summary.overall.score, summary.play_statuses["scored"]
    counted = f"{answered:,} readable replies of {len(calls):,}"
    if panel:
        counted = f"{answered:,} of {len(calls):,} replies, as judged by {panel[0].model}"
    sentences = [
        f"{f'{score.value:.2f}' if score else 'no score'} from {counted}, imported as the run {log.name}.",
        *([f"Not ranked ({summary.caveat})."] if summary.caveat else []),
        *([_against_own(run, calls, score.value)] if score and isinstance(run.score, int | float) else []),
        *_on_its_repeats(calls, log),
        *run.notes,
        *summary.warnings,
    ]
    return " ".join(sentences)


def _on_its_repeats(calls: list[Call], log: RunLog) -> list[str]:
    most_repeats = max(call.repeat for call in calls)
    if most_repeats == 1:
        return []
    sentences = [
        f"It has up to {most_repeats:,} repeats of each item, and `eqdash reliability` says how often they pass."
    ]
    return [*sentences, f"It {repeats.DID_NOT_VARY}"] if log.did_not_vary else sentences


def _against_own(run: ImportedRun, calls: list[Call], score: float) -> str:
    if abs(score - (run.score or 0)) < 0.03:
        return f"That matches the file's own {run.score:.2f}."
    reasons = list(run.rules)
    if run.has_item_scores:
        firsts = [call.reading or call.revised for call in calls]
        pairs = [
            (imported.score, None if first is None else tasks.task_for(imported.item).score(imported.item, first))
            for imported, first in zip(run.replies, firsts, strict=True)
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
