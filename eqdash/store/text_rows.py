"""A run's log as rows of the tables that hold text. `schema.sql` describes the columns."""

from collections.abc import Iterator, Sequence
from typing import Any

from eqdash import tasks
from eqdash.core import ratings, turns
from eqdash.core.records import CODE, Item, Judge, Judgment, Message, ToolCall
from eqdash.core.replies import CallRecord
from eqdash.logs import answers as log_answers
from eqdash.logs import conduct, findings, plays, upgrading
from eqdash.logs.entry import Entry
from eqdash.logs.judgments import JudgeCall, criterion_hash
from eqdash.logs.lines import Call, JudgmentLine
from eqdash.logs.runlog import RunLog
from eqdash.store.score_rows import HeldRun, as_json
from eqdash.store.tables import TEXT_TABLES, Rows
from eqdash.tasks import checking, head_to_head


def rows_of(editions: Sequence[HeldRun], pack_version: str) -> Rows:
    """`editions` has the run on today's items, and then on any earlier ones. Their keys here are 0 and 1."""
    rows: Rows = {table: [] for table in TEXT_TABLES}
    today = editions[0]
    log = today.log
    lagging_judges = set()
    if len(editions) > 1:
        lagging_judges = {judge for judge in log.judges if not log_answers.is_covered(log, today.pairs, (judge,))}
    for key, held in enumerate(editions):
        # A judge's public judgments are those on the edition that the run is held to under that judge.
        public_raters = lagging_judges if held.is_outdated else set(log.judges) - lagging_judges
        for _, answer, entry in held.plays():
            _add_play(rows, key, held, answer.item, entry, public_raters)
        if held.is_outdated:
            rows["carried_items"] += [
                (key, False, place, item.model_dump_json(), None) for place, item in enumerate(held.items)
            ]
    rows["choices"] = list(_choice_rows(log))
    if log.packs.newest_version != pack_version and tasks.TASKS[log.header.kind].judging:
        rows["carried_items"] += _newest_item_rows(log)
    if log.packs.versions - {pack_version} and tasks.TASKS[log.header.kind].judging:
        rows["former_items"] += _former_item_rows(log, today.items)
    return rows


def _add_play(rows: Rows, key: int, held: HeldRun, item: Item, entry: Entry, public_raters: set[Judge]) -> None:
    log, play = held.log, (key, item.id, entry.repeat)
    for offset, call in zip(entry.calls, log.calls_at(entry.calls), strict=True):
        assert isinstance(call, Call)
        rows["calls"].append((*play, len(rows["calls"]), call.role, offset == entry.reply, None, *_cells(call)))
    judging = tasks.task_for(item).judging
    if not judging:
        return
    rows["messages"] += [(*play, *cells) for cells in _message_cells(item, log.replies(item, entry))]
    if not entry.transcript:
        return

    def add(judgment: Judgment, counts: bool, is_public: bool) -> None:
        rater, given_at = judgment.rater, judgment.at and judgment.at.isoformat()
        about = *play, len(rows["judgments"]), as_json(rater), rater.model, rater.endpoint
        given = judgment.criterion, judgment.score, judgment.reason, given_at, judgment.is_hand_picked
        rows["judgments"].append((*about, *given, judgment.quote, counts, is_public))

    checked = conduct.findings(log, item, entry)
    for criterion, score in checking.scores(checked).items():
        add(Judgment(CODE, criterion, score, checked[criterion].reason), counts=True, is_public=not held.is_outdated)
    wordings = judging.wordings(item).values()
    if not wordings:
        return
    for judge, judge_log in sorted(log.judges.items(), key=lambda pair: pair[0]):
        counting = judge_log.counting(entry.verdict_key, wordings)
        scoring_calls = judge_log.calls_that_score(entry.verdict_key, wordings)
        counts = counting is not None and counting.status == "scored"
        for judgment in _judgments(log, judge, item, scoring_calls):
            add(judgment, counts, is_public=counts and judge in public_raters)
        shown_call = counting or next(reversed(scoring_calls), None)
        if shown_call:
            (call,) = log.calls_at([shown_call.offset], shown_call.path)
            cells = _cells(call, worst_reply=judging.wrong_turn(call.reply or ""))
            role = "judge" if counting else "earlier judge"
            rows["calls"].append((*play, len(rows["calls"]), role, False, as_json(judge), *cells))
    by_people = log.people.judgments(entry.transcript, item)
    summary = ratings.by_rater(by_people)
    for judgment in by_people:
        stands = summary[judgment.rater.model][judgment.criterion] is judgment
        add(judgment, counts=not judgment.is_hand_picked, is_public=stands and not held.is_outdated)


def _cells(call: CallRecord, worst_reply: int | None = None) -> tuple[Any, ...]:
    text = call.reply, call.reasoning, call.finish, call.error
    usage = call.tokens_in, call.tokens_out, call.reasoning_tokens, call.cost, call.seconds
    return call.attempt, call.status, *text, *usage, worst_reply


def _message_cells(item: Item, replies: Sequence[Message]) -> Iterator[tuple[Any, ...]]:
    task = tasks.task_for(item)
    conversation = tasks.judging_for(item).conversation
    imported = replies[0].imported if replies else None
    has_its_own_opening = bool(imported and imported.opening)
    opening_length = 0 if has_its_own_opening else len(conversation.transcript(item, ()))
    has_a_played_user = any(reply.role == "user" for reply in replies)
    # An item that asks for one reply may still have a whole conversation, if that was imported.
    is_more_than_a_reply = len(replies) > 1 or has_its_own_opening or any(reply.tool_calls for reply in replies)
    is_a_conversation = is_more_than_a_reply or not task.is_one_reply(item)
    for position, message in enumerate(conversation.transcript(item, replies), 1):
        is_played = position > opening_length and (message.role == "assistant" or has_a_played_user)
        feelings = as_json(message.feelings) if message.feelings else None
        content = message.role, message.text, message.reply_number, message.thought, feelings, message.is_goodbye
        yield position, *content, is_played, is_a_conversation, _calls_as_json(message), _public_parts(message)
        if message.reply_number and message.is_empty:
            # An empty reply ends a conversation, so the turn that would have followed was never sent.
            return


def _calls_as_json(message: Message) -> str | None:
    if message.tool_calls is None:
        return None
    return as_json([call.model_dump(exclude={"echo"}, exclude_defaults=True) for call in message.tool_calls])


def _public_parts(message: Message) -> list[dict[str, str | None]] | None:
    if not message.tool_calls:
        return None
    parts: list[dict[str, str | None]] = []
    for part in turns.in_order(message):
        if not isinstance(part, ToolCall):
            parts.append({"role": "assistant", "content": part})
            continue
        parts.append({"role": "assistant", "content": "", "tool": part.name, "arguments": part.arguments})
        if part.result is not None:
            parts.append({"role": "tool", "content": part.result, "tool": part.name})
    return parts


def _judgments(log: RunLog, judge: Judge, item: Item, calls: Sequence[JudgeCall]) -> list[Judgment]:
    """On each of the item's criteria that these calls score. The last call to score one counts."""
    judging = tasks.judging_for(item)
    criteria = {criterion_hash(wording): text for text, wording in judging.wordings(item).items()}
    by_criterion = {}
    for call in calls:
        (record,) = log.calls_at([call.offset], call.path)
        reasons = upgrading.reasons(record, judging, len(call.scores))
        quotes = record.quotes if isinstance(record, JudgmentLine) else None
        quote_by_hash = dict(zip(call.scores, quotes or (), strict=False))
        for (asked, score), reason in zip(call.scores.items(), reasons, strict=True):
            if asked in criteria:
                quote = quote_by_hash.get(asked, "")
                by_criterion[criteria[asked]] = Judgment(judge, criteria[asked], score, reason, quote=quote)
    return [by_criterion[criterion] for criterion in criteria.values() if criterion in by_criterion]


def _choice_rows(log: RunLog) -> Iterator[tuple[Any, ...]]:
    for vote in log.people.votes():
        yield 0, vote.pair, as_json(Judge.person(vote.rater)), vote.better, ""
    for judge, judge_log in log.preferences.items():
        for pair in judge_log.verdicts:
            call = judge_log.counting(pair, ())
            if call and call.better:
                (record,) = log.calls_at([call.offset], call.path)
                _, reason = head_to_head.choice_in(record.reply or "") or ("", "")
                yield 0, pair, as_json(judge), call.better, reason


def _newest_item_rows(log: RunLog) -> Iterator[tuple[Any, ...]]:
    for place, (item, entry) in enumerate(plays.matched(log, log.packs.newest() or [])):
        item_findings = findings.on_item(log, item, entry)
        record = item_findings.model_dump_json(exclude_defaults=True) if item_findings else None
        yield 0, True, place, item.model_dump_json(), record


def _former_item_rows(log: RunLog, todays_items: Sequence[Item]) -> Iterator[tuple[Any, ...]]:
    todays_must_pass = {item.id: set(tasks.must_pass_criteria(item)) for item in todays_items}
    for place, item in enumerate(log.packs.every_item()):
        if not todays_must_pass.get(item.id, set()).issuperset(tasks.must_pass_criteria(item)):
            item_findings = findings.on_item(log, item, log.entries.get((item.id, item.hash)))
            if item_findings and item_findings.clearance().misses:
                yield 0, place, item.model_dump_json(), item_findings.model_dump_json(exclude_defaults=True)
