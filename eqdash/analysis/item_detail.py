"""One run on one repeat of an item: all that was asked, replied and judged."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eqdash import tasks
from eqdash.analysis import items, panels, transcripts
from eqdash.analysis.marking import Quoted
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import masking, ratings, turns
from eqdash.core.records import CODE, ChatMessage, Item, Judge, Judgment, Message, ParsedAnswer, Status
from eqdash.parsing import quotes
from eqdash.store import records
from eqdash.store.records import StoredCall, StoredJudgment
from eqdash.store.results import Results
from eqdash.tasks.conversing import spoken_part


@dataclass(frozen=True)
class Detail:
    item: Item
    status: Status
    score: float | None
    answer: ParsedAnswer | None
    # To the candidate and any simulated person, and to each judge of the run's panel.
    calls: list[StoredCall]
    judge_calls: list[StoredCall]
    # The panel's, and on a must-pass item those of the other models, as any of them may be why it is missed.
    # The checks in code are among the others.
    judgments: list[Judgment]
    other_judgments: list[Judgment]
    # The replies that those judges call the worst, if they found a criterion missed.
    worst_replies: list[int]
    # None for an imported run, whose prompt eqdash did not send.
    prompt: list[ChatMessage] | None
    missed: Sequence[str] = ()
    # The conversation, and what the run added to it. Both are empty for an item that takes one reply.
    transcript: Sequence[Message] = ()
    replies: Sequence[Message] = ()
    # The candidate's reading of a simulated person's last feelings.
    feelings_read: dict[str, float] | None = None
    # The reply is a product's, so none of it is reasoning.
    is_shown_whole: bool = False
    repeat: int = 1
    # Its result in a few words, where its tool calls are why it has failed or has no score.
    hitch: str = ""

    @property
    def checks(self) -> list[Judgment]:
        """What the checks in code found."""
        return [judgment for judgment in self.other_judgments if judgment.rater == CODE]

    @property
    def reply(self) -> StoredCall | None:
        """The call whose text counts."""
        return next((call for call in self.calls if call.is_the_reply), None)

    @property
    def spoken_reply(self) -> str:
        return spoken_part(self.reply.reply or "", self.is_shown_whole) if self.reply else ""

    @property
    def wrong_turn(self) -> transcripts.WrongTurn | None:
        return transcripts.wrong_turn(self.transcript, self.worst_replies)

    @property
    def judge_labels(self) -> dict[Judge, str]:
        """The display name of every judge and rater who has a call or a judgment here."""
        called = [call.judge for call in self.judge_calls if call.judge]
        return panels.labels([*called, *(judgment.rater for judgment in (*self.judgments, *self.other_judgments))])

    @property
    def error(self) -> str:
        """What went wrong last, with a judge or else with the candidate."""
        failed_calls = [call for call in self.judge_calls if call.status != "scored"]
        return failed_calls[0].error if failed_calls else self.calls[-1].error

    def telling_exchange(self) -> tuple[str, str]:
        """A message and the reply to it: where the judge quoted from, or else where it went wrong, or else the last."""
        reply_places = [place for place, message in enumerate(self.transcript) if message.reply_number]
        if not reply_places:
            return tasks.task_for(self.item).gist(self.item), self.spoken_reply
        wrong_turn = self.wrong_turn
        place = reply_places[wrong_turn.reply_number - 1] if wrong_turn else reply_places[-1]
        quote = self.telling_quote()
        if quote:
            # The words may be the user's, and then the reply to them is what failed.
            for spoken_before in (1, 0):
                texts = {at: self.transcript[at - spoken_before].text for at in reply_places}
                quoted = [at for at, text in texts.items() if quotes.as_it_was_said(quote, text)]
                if quoted and place not in quoted:
                    place = quoted[0]
        return self.transcript[place - 1].text, turns.in_words(self.transcript[place], with_results=False)

    def telling_judgment(self) -> Judgment | None:
        """A model's judgment that best explains the score: on a miss, or else on the criterion that went worst."""
        judging = tasks.task_for(self.item).judging
        faults = judging.faults(self.item) if judging else ()

        def order(judgment: Judgment) -> tuple[bool, bool, float]:
            score = judgment.score or 0
            is_a_counted_miss = judgment.criterion in self.missed and _is_a_miss(self.item, judgment)
            merit = 10 - score if judgment.criterion in faults else score
            return not is_a_counted_miss, is_a_counted_miss and not judgment.quote, merit

        scored = [one for one in self.judgments if one.score is not None and (one.reason or one.quote)]
        return min([*scored, *self._misses_by_others()], key=order, default=None)

    def _misses_by_others(self) -> list[Judgment]:
        """The judgments from outside the run's panel that find a miss that counts."""
        return [one for one in self.other_judgments if one.criterion in self.missed and _is_a_miss(self.item, one)]

    def telling_quote(self) -> str:
        judgment = self.telling_judgment()
        return (judgment.quote or "") if judgment else ""

    def quotes_for_a_miss(self, criterion: str) -> list[str]:
        finders = (one for one in (*self.judgments, *self.other_judgments) if _is_a_miss(self.item, one))
        return list(dict.fromkeys(one.quote for one in finders if one.criterion == criterion and one.quote))

    def quoted(self) -> list[Quoted]:
        """What the judges quoted. Of those outside the run's panel, only what shows a miss."""
        return [
            Quoted(judgment.quote, judgment.criterion, _is_a_miss(self.item, judgment))
            for judgment in (*self.judgments, *self._misses_by_others())
            if judgment.quote and judgment.score is not None
        ]

    def reasons_for_a_miss(self, criterion: str) -> list[tuple[str, str]]:
        """Each model or check that finds a criterion missed, with its reason."""
        labels = self.judge_labels
        return [
            (labels[judgment.rater], judgment.reason)
            for judgment in (*self.judgments, *self.other_judgments)
            if judgment.criterion == criterion and not judgment.rater.is_human and _is_a_miss(self.item, judgment)
        ]

    def masked(self) -> "Detail":
        """A copy with all of its text masked, if that is a real customer's."""
        if not masking.is_real(self.item):
            return self
        mask = masking.mask_for(self.item)

        spoken = [turns.in_words(message) for message in self.transcript] or [self.spoken_reply, *_openings(self.item)]
        masked_texts = list(map(mask, spoken))

        def masked_call(call: StoredCall) -> StoredCall:
            texts = {"reply": call.reply and mask(call.reply), "reasoning": mask(call.reasoning)}
            return call.model_copy(update=texts | {"error": mask(call.error)})

        def masked_judgment(judgment: Judgment) -> Judgment:
            quote = judgment.quote and mask(judgment.quote)
            # A quote may hold half of a name or a number, which no mask would know for one.
            if quote and not any(quotes.as_it_was_said(quote, text) for text in masked_texts):
                quote = ""
            return judgment._replace(reason=mask(judgment.reason), quote=quote)

        return replace(
            self,
            item=masking.masked_item(self.item),
            calls=list(map(masked_call, self.calls)),
            judge_calls=list(map(masked_call, self.judge_calls)),
            judgments=list(map(masked_judgment, self.judgments)),
            other_judgments=list(map(masked_judgment, self.other_judgments)),
            prompt=self.prompt
            and [ChatMessage(role=sent["role"], content=mask(sent["content"])) for sent in self.prompt],
            transcript=[message.through(mask) for message in self.transcript],
            replies=[message.through(mask) for message in self.replies],
        )


def of(
    results: Results, row: RunSummary, item_id: str, as_written: bool = False, repeat: int | None = None
) -> Detail | None:
    """Of the item's worst repeat, unless another is named."""
    items.check_replies(results, row)
    of_the_item = items.repeats(results, row.key).get(item_id, ())
    line = next((line for line in of_the_item if repeat in (None, line.repeat)), None)
    if line is None:
        return None
    item, repeat = line.asked, line.repeat
    calls = records.calls(results, row.key, item_id, repeat)
    transcript = None
    stored: list[StoredJudgment] = []
    if tasks.task_for(item).judging:
        conversations = records.transcripts(results, row.key, item_id, repeat, only_conversations=True)
        transcript = conversations.get((item_id, repeat))
        stored = records.judgments(results, row.key, item_id, repeat).get(item_id, [])
    judgments = [judgment for judge in row.panel for judgment in _of_the_judge(judge, item, stored)]
    other_judgments = [judgment for judgment, _ in stored if judgment.rater == CODE]
    if tasks.must_pass_criteria(item):
        outside = (judgment for judgment, _ in stored if judgment.rater not in row.panel)
        other_judgments = [judgment for judgment in outside if not judgment.rater.is_human]
    finders = dict.fromkeys(one.rater for one in (*judgments, *other_judgments) if _is_a_miss(item, one))
    worst_replies = {call.judge: call.worst_reply for call in calls}
    detail = Detail(
        item=item,
        status=line.status,
        score=line.score,
        answer=line.answer,
        calls=[call for call in calls if call.judge is None],
        judge_calls=[call for call in calls if call.role == "judge" and call.judge in row.panel],
        judgments=judgments,
        other_judgments=other_judgments,
        worst_replies=[number for judge in finders if (number := worst_replies.get(judge))],
        prompt=None if row.source == "imported" else tasks.task_for(item).messages(item, row.settings),
        missed=line.missed,
        transcript=transcript.messages if transcript else (),
        replies=transcript.replies if transcript else (),
        feelings_read=line.feelings_read,
        is_shown_whole=row.shows_replies_whole,
        repeat=repeat,
        hitch=line.hitch,
    )
    return detail if as_written else detail.masked()


def _of_the_judge(judge: Judge, item: Item, stored: Sequence[StoredJudgment]) -> list[Judgment]:
    """One on each criterion, or none if the judge has not scored them all."""
    counting = [judgment for judgment, counts in stored if counts]
    if not judge.is_human:
        return [judgment for judgment in counting if judgment.rater == judge]
    scores = ratings.sampled_scores([judgment for judgment in counting if judgment.rater.is_human], judge)
    criteria = list(tasks.judging_for(item).wordings(item))
    if not scores.keys() >= set(criteria):
        return []
    return [Judgment(judge, criterion, scores[criterion]) for criterion in criteria]


def _openings(item: Item) -> list[str]:
    judging = tasks.task_for(item).judging
    return [message.text for message in judging.conversation.transcript(item, ())] if judging else []


def _is_a_miss(item: Item, judgment: Judgment) -> bool:
    return tasks.judging_for(item).misses(item, judgment.criterion, judgment.score)
