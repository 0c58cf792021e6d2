"""One run on one item: all that was asked, replied and judged."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from eqdash import tasks
from eqdash.analysis import items, misses, panels, run_logs, transcripts
from eqdash.analysis.standings import Standing
from eqdash.core import masking
from eqdash.core.records import Item, Message, Opinion, Reading, Spoken, Status
from eqdash.logs.lines import Exchange
from eqdash.logs.runfile import exchanges_at
from eqdash.store.database import Results
from eqdash.tasks.conversing import spoken_part


@dataclass(frozen=True)
class Detail:
    """One run on one item. `reply` is the call whose text counts, and `judged` what each judge said of it."""

    item: Item
    status: Status
    score: float | None
    answer: Reading | None
    calls: list[Exchange]
    reply: Exchange | None
    judged: list[panels.Judged]
    # None for an imported run, whose prompt eqdash did not send.
    prompt: list[Message] | None
    missed: Sequence[str] = ()
    # The conversation, and the raw replies that it is made of. Both are empty for an item that takes one reply.
    transcript: Sequence[Spoken] = ()
    replies: Sequence[str] = ()
    # The candidate's reading of a simulated person's last feelings.
    feelings_read: dict[str, float] | None = None
    # On a must-pass item, what the judges outside the board's panel said.
    other_judges: Sequence[panels.Judged] = ()
    # The reply is a product's, so none of it is reasoning.
    is_shown_whole: bool = False

    @property
    def wrong_turn(self) -> transcripts.WrongTurn | None:
        return transcripts.wrong_turn(self.item, self.transcript, [*self.judged, *self.other_judges])

    @property
    def spoken_reply(self) -> str:
        return spoken_part(self.reply.reply or "", self.is_shown_whole) if self.reply else ""

    def telling_exchange(self) -> tuple[str, str]:
        """A message and the reply to it: the one at which the conversation went wrong, or else the last."""
        replies = [place for place, said in enumerate(self.transcript) if said.reply_number]
        if not replies:
            return tasks.of(self.item).gist(self.item), self.spoken_reply
        wrong = self.wrong_turn
        place = replies[wrong.reply_number - 1] if wrong else replies[-1]
        return self.transcript[place - 1].text, self.transcript[place].text

    def reasons_for_a_miss(self, criterion: str) -> list[tuple[str, str]]:
        """Each model that finds a criterion missed, with its reason."""
        judging = tasks.of(self.item).judging
        return [
            (judged.label, judged.reasons.get(criterion, ""))
            for judged in (*self.judged, *self.other_judges)
            if judging and criterion in judged.scores and not judged.judge.is_human
            if judging.misses(self.item, criterion, judged.scores[criterion])
        ]

    def masked(self) -> "Detail":
        """With all of its text masked, if that is a real customer's."""
        if not masking.is_real(self.item):
            return self
        mask = masking.mask_for(self.item)

        def masked_call(call: Exchange) -> Exchange:
            texts = {
                "reply": call.reply and mask(call.reply),
                "reasoning": mask(call.reasoning),
                "error": mask(call.error),
            }
            return call.model_copy(update=texts)

        def masked_verdict(judged: panels.Judged) -> panels.Judged:
            reasons = {criterion: mask(reason) for criterion, reason in judged.reasons.items()}
            return replace(judged, reasons=reasons, call=masked_call(judged.call))

        calls = list(map(masked_call, self.calls))
        return replace(
            self,
            item=masking.masked_item(self.item),
            calls=calls,
            reply=next((masked for masked, call in zip(calls, self.calls, strict=True) if call is self.reply), None),
            judged=list(map(masked_verdict, self.judged)),
            other_judges=list(map(masked_verdict, self.other_judges)),
            prompt=self.prompt and [Message(role=sent["role"], content=mask(sent["content"])) for sent in self.prompt],
            transcript=[said._replace(text=mask(said.text), thought=mask(said.thought)) for said in self.transcript],
            replies=list(map(mask, self.replies)),
        )

    @property
    def error(self) -> str:
        """What went wrong last, with a judge or else with the candidate."""
        return next((each.call.error for each in self.judged if not each.scores), self.calls[-1].error)


def of(results: Results, row: Standing, item_id: str, as_written: bool = False) -> Detail | None:
    items.check_replies(results, row)
    if not (line := items.lines(results, row.key).get(item_id)):
        return None
    item = line.asked
    offsets = [int(offset) for offset in line.calls.split(",")]
    calls = dict(zip(offsets, exchanges_at(Path(row.path), offsets), strict=True))
    opinions = panels.opinions(line.opinions)
    judged = panels.judged(item, [*opinions, *_opinions_of_others(results, row, item)])
    whole = Detail(
        item=item,
        status=line.status,
        score=line.score,
        answer=line.answer,
        calls=list(calls.values()),
        reply=None if line.reply is None else calls.get(line.reply),
        judged=judged[: len(opinions)],
        other_judges=judged[len(opinions) :],
        is_shown_whole=row.shows_replies_whole,
        prompt=None if row.source == "imported" else tasks.of(item).messages(item, row.settings),
        missed=misses.parsed(line.missed),
        transcript=transcripts.of(row, item, line.steps),
        replies=[] if transcripts.is_one_reply(item, line.steps) else transcripts.replies(row, line.steps),
        feelings_read=json.loads(line.feelings_read or "null"),
    )
    return whole if as_written else whole.masked()


def _opinions_of_others(results: Results, row: Standing, item: Item) -> list[Opinion]:
    """The newest verdict of each judge outside the run's panel, as any of them may be why the item is missed."""
    judging = tasks.of(item).judging
    others = [judge for judge in results.judges if not judge.is_human and judge not in row.panel]
    if not (judging and judging.must(item) and others):
        return []
    log, transcript = run_logs.of(results, row), run_logs.transcript_of(results, row, item)
    opinions = []
    for judge in others:
        judged = log.judged_by(judge)
        if verdicts := [verdict for verdict in judged.verdicts.get(transcript, []) if verdict.scores]:
            scores = judged.scores_on(transcript, judging.criteria(item))
            opinions.append(Opinion(judge, scores, str(verdicts[-1].path), verdicts[-1].offset))
    return opinions
