"""What makes a kind of item: how it is asked, read, scored and summed up. Each kind's module fills one `Task` in."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from eqdash.core.records import Answer, ChatMessage, Item, Message, ParsedAnswer, ParseResult
from eqdash.core.replies import Reply
from eqdash.core.run_settings import Settings
from eqdash.parsing.text import is_refusal, split_reasoning
from eqdash.tasks.calling import Caller, ModelRequest, warmed
from eqdash.tasks.checking import Conduct, Finding
from eqdash.tasks.conversing import Conversation, Replies, converse, spoken_part, unjudgeable
from eqdash.tasks.layout import Layout

# An item that is scored out of 10 has failed under this, unless the reader picks another line.
FAIL_LINE = 5.0
# A run with fewer of its items scored is not ranked: dropping hard items flatters a model.
RANKED_SHARE = 0.8333


@dataclass(frozen=True, kw_only=True)
class Judging:
    """How a judge scores a kind of item whose replies are conversations. Judging is done apart from the run."""

    conversation: Conversation
    # Raise it whenever the judge's prompt changes. Stored replies are then judged again, and not asked for again.
    prompt_version: int
    temperature: float
    max_tokens: int
    criteria: Callable[[Any], list[str]]
    # By criterion, all that a model is told in order to score it. A model's scores are stored under this.
    # The criteria that are checked in code are not among these, and no judge or person is asked about them.
    wordings: Callable[[Any], Mapping[str, str]]
    checks: Callable[[Any], Collection[str]] = lambda item: ()
    checked: Callable[[Any, Conduct], dict[str, Finding]] = lambda item, conduct: {}
    # By criterion, when it applies, for those that may not.
    conditions: Callable[[Any], Mapping[str, str]] = lambda item: {}
    # What one judge's scores on the criteria that apply earn, before the floor of 0. A panel earns the mean of those.
    points: Callable[[Any, Mapping[str, float]], float]
    messages: Callable[[Any, Replies], list[ChatMessage]]
    # What a judge who compares two conversations is told about the item, and the criteria that it goes by.
    background: Callable[[Any], str]
    # The criteria that must be met, those that describe a fault, and those that only describe a style.
    must: Callable[[Any], Sequence[str]] = lambda item: ()
    faults: Callable[[Any], Sequence[str]] = lambda item: ()
    styles: Callable[[Any], Sequence[str]] = lambda item: ()
    # The number of the reply at which, by a verdict, the conversation went wrong.
    wrong_turn: Callable[[str], int | None] = lambda verdict: None
    # A verdict's reason for each criterion, in order.
    reasons: Callable[[str, int], list[str]]
    # Likewise its quotes, checked against the replies that the judge was shown. None is one that nobody said.
    quotes: Callable[[Any, Replies, str], list[str | None]] = lambda item, replies, verdict: []

    def judged_must(self, item: Item) -> list[str]:
        """The must-pass criteria that are not checked in code."""
        return [criterion for criterion in self.must(item) if criterion not in self.checks(item)]

    def misses(self, item: Item, criterion: str, score: float | None) -> bool:
        """A criterion that does not apply has no score, and is neither met nor missed."""
        if score is None or criterion in self.styles(item):
            return False
        return (score >= FAIL_LINE) == (criterion in self.faults(item))

    def must_missed(self, item: Item, verdict: Mapping[str, float]) -> tuple[str, ...]:
        """The must-pass criteria that one unstored verdict missed, as in the probe. A run has a `Clearance` instead."""
        return tuple(text for text in self.must(item) if self.misses(item, text, verdict.get(text)))


def _absent(*_: object) -> Any:
    raise NotImplementedError("a board of published totals has no items")


@dataclass(frozen=True, kw_only=True)
class Task:
    """The functions take this kind's own item. The defaults describe a board with no items at all."""

    record: type[Item]
    # How a pack writes it. None for a kind that only a benchmark has.
    layout: Layout | None = None

    # Raise it whenever the candidate's prompt changes, so that old runs are not resumed under the new one.
    prompt_version: int = 1
    temperature: float = 0.01
    max_tokens: int = 4096
    # How often an item is asked while its replies are unreadable.
    tries: int = 1
    prompt: Callable[[Any, Settings], list[ChatMessage]] = _absent
    # The text that a person knows an item by.
    gist: Callable[[Any], str] = _absent
    # What a reader needs beside the gist, to follow a reply.
    details: Callable[[Any], list[str]] = lambda item: []
    # What a prompt in another tool's words must quote to be asking this item. With none, only eqdash's own does.
    quoted_parts: Callable[[Any], list[str]] = lambda item: []
    # How the probe asks it with no right answer in mind. None for a kind that makes no demo.
    open_question: Callable[[Any], list[ChatMessage]] | None = None
    # The item as the probe grades it.
    for_a_demo: Callable[[Any], Item] = lambda item: item
    can_revise: bool = False
    # The item in each order of its options, for a kind that has options.
    rotations: Callable[[Any], Sequence[Item]] | None = None
    # The item in a random order in which the right answer has moved.
    shuffled: Callable[[Any], Item] | None = None
    judging: Judging | None = None

    # The reading of a reply, or of a judge's verdict, and its revision if there is one.
    reader: Callable[[Any, str], tuple[ParsedAnswer | None, ParsedAnswer | None]] = _absent
    # Whether a reading still stands when its reply was cut off.
    survives_a_cut: Callable[[Any, ParsedAnswer | None], bool] = lambda item, reading: True
    # Whether words that look like a refusal only quote the item.
    quotes_the_item: Callable[[Any, str], bool] = lambda item, reply: False

    score: Callable[[Any, Any], float] = _absent
    # What counts as a pass, in a sentence.
    pass_rule: str = ""
    expected: Callable[[Any], ParsedAnswer | None] = lambda item: None
    # The field of an item that holds what is expected, which a reviewer may change.
    label_field: str = ""
    # The score of a reply that can't be read, or None when such items are left out of the mean.
    unread_score: float | None = None
    # The ends of an item's score. Times `scale`, it is on the run's scale of 100.
    lowest: float = 0.0
    highest: float = 10.0
    scale: int = 10
    unit: str = "Score"
    # An item scores 0 or 1 and its answer is a label, so accuracy's statistics apply.
    right_or_wrong: bool = False
    # False where an item's score is the model's opinion of something else, and no mark of its own.
    scores_the_model: bool = False
    # With any of these, a run's score is 100 times the mean of their kappas between its readings and the `expected`.
    kappa_on: Sequence[str] = ()
    # For that, the reading of a reply that was refused or can't be read. With none, the item is left out.
    reading_of_no_verdict: Mapping[str, float] | None = None
    least_readable: float = 0.0
    # For each rule that never reads the question, what it scores on each item, out of 100.
    baselines: Callable[[Any], dict[str, list[float]]] = lambda items: {}
    # A warning about a run, given the highest number in any of its readings. Empty if that looks sound.
    scale_warning: Callable[[float], str] = lambda highest: ""

    # How an error on an emotion is measured: as a signed distance from the reference, or as a miss.
    emotion_error: Literal["distance", "miss"] | None = None
    emotions: Callable[[Any], list[str]] = lambda item: []
    errors: Callable[[Any, Answer], list[tuple[str, float]]] = lambda item, answer: []

    # For forecasts: typical tokens in a reply, and the standard deviation of two models' gap on an item, out of 100.
    reply_tokens: int = 40
    spread: float = 0.0
    # What a run can show, for a kind with no paired test.
    power_note: str = ""

    def messages(self, item: Item, settings: Settings) -> list[ChatMessage]:
        """The exact messages that a model is sent first."""
        return settings.system_messages() + self.prompt(item, settings)

    def is_one_reply(self, item: Item) -> bool:
        """Whether an item takes one reply, as against a conversation that has to be played."""
        return not self.judging or (self.judging.conversation.length(item) == 1 and not self.has_a_person(item))

    def has_tools(self, item: Item) -> bool:
        """Whether the item offers tools, or checks what is done with them."""
        judging = self.judging
        return judging is not None and bool(judging.checks(item) or judging.conversation.toolbox(item).tools)

    def has_a_person(self, item: Item) -> bool:
        return self.first_feelings(item) is not None

    def first_feelings(self, item: Item) -> dict[str, float] | None:
        """The opening feelings of the item's simulated person, which may be none at all. None if it has no person."""
        return self.judging.conversation.first_feelings(item) if self.judging else None

    async def play(self, item: Item, settings: Settings, calls: Caller, so_far: Replies = ()) -> list[Message] | None:
        """Put an item to the candidate, and give its conversation if that now waits for a judge."""
        if self.judging:
            return await converse(self.judging.conversation, item, settings, calls, so_far)
        await self.ask_until_read(
            item, ModelRequest(self.messages(item, settings), settings.temperature_to_send, item=item), calls
        )
        return None

    async def ask_until_read(self, item: Item, first: ModelRequest, calls: Caller) -> None:
        """Make a call whose reply is read as an answer to the item, and again while that is unreadable."""

        def read(reply: Reply) -> ParseResult:
            return self.read(item, reply.text, reply.finish)

        for attempt in range(1, self.tries + 1):
            temperature = warmed(first.temperature, attempt, most=2)
            more_tries = attempt < self.tries
            request = replace(first, temperature=temperature, read=read, attempt=attempt, more_tries=more_tries)
            parse_result = (await calls.ask(request)).parse_result
            if parse_result and parse_result.status != "unreadable":
                break

    def settle(self, item: Item, text: str, finish: str, is_shown_whole: bool = False) -> ParseResult | None:
        """What a candidate's reply comes to. None if that is for a judge to say."""
        if self.judging is None:
            return self.read(item, text, finish)
        status = unjudgeable(spoken_part(text, is_shown_whole), finish)
        return ParseResult(status) if status else None

    def read(self, item: Item, text: str, finish: str = "stop") -> ParseResult:
        """Read a reply, or for a judged kind a verdict, and give the status that goes with it."""
        if finish == "refused":
            return ParseResult("refused")
        if finish == "length" and not text[-1:].isspace():
            # The last word may be cut short: a 1 that was to be 10.
            text = "".join(text.rsplit(maxsplit=1)[:1])
        first, revised = self.reader(item, text)
        was_read = first is not None or revised is not None
        if finish == "length" and not (was_read and self.survives_a_cut(item, first)):
            return ParseResult("truncated")
        if was_read:
            return ParseResult("scored", first, revised)
        reply = split_reasoning(text)[0]
        return ParseResult("refused" if is_refusal(reply) and not self.quotes_the_item(item, reply) else "unreadable")

    def reading_for_kappa(self, status: str, reading: ParsedAnswer | None) -> Mapping[str, float] | None:
        if isinstance(reading, dict):
            return reading
        return None if status == "error" else self.reading_of_no_verdict

    def judge_refused(self, status: str, score: float | None) -> bool:
        """The judge, or its content filter, gave no verdict. A reply that was itself refused scores 0."""
        return self.judging is not None and status == "refused" and (score is None or math.isnan(score))

    def is_blameless(self, status: str, score: float | None) -> bool:
        """Whether an item ended in a way that says nothing of the model."""
        if status == "scored":
            return not self.scores_the_model
        return status in ("error", "unjudged", "not applicable") or self.judge_refused(status, score)

    def failed(self, status: str, score: float | None, line: float = FAIL_LINE) -> bool:
        if self.is_blameless(status, score):
            return False
        return status != "scored" or (score or 0) < (1 if self.right_or_wrong else line)

    def is_empty(self, status: str) -> bool:
        """Whether a reply says nothing at all. A judge can score any other."""
        return self.judging is not None and status == "unreadable"

    def outcome(self, status: str, score: float | None, missed_a_must: bool = False, hitch: str = "") -> str:
        """An item's result in a few words. A `hitch` with its tool calls says more than its status does."""
        if missed_a_must and (status == "scored" or self.is_blameless(status, score)):
            return "Missed a must-pass"
        if hitch:
            return hitch
        if self.judge_refused(status, score):
            return "Refused by the judge"
        if status != "scored" or score is None:
            words = {"error": "Endpoint error", "truncated": "Cut off", "unjudged": "Not judged yet"}
            words["not applicable"] = "No criterion applies"
            return words.get(status, "Empty reply" if self.is_empty(status) else status.capitalize())
        if self.right_or_wrong:
            return "Right" if score else "Wrong"
        return f"{score:.1f} out of 10".replace("-", "−")


def judge_scale_warning(highest: float) -> str:
    if not 0 < highest <= 1:
        return ""
    return (
        "The judge seems to score from 0 to 1: none of its scores is above 1, and it was asked for 0 to 10. "
        "If so, the score is a tenth of what it meant; read its reasons, or use another judge."
    )
