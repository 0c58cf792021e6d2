"""Where a run stands on one repeat of an item, and where in its file each reply is."""

from dataclasses import dataclass, field
from typing import NamedTuple

from eqdash.core.records import (
    ImportedPlay,
    ParsedAnswer,
    ParseResult,
    ToolCall,
)
from eqdash.logs import judgments
from eqdash.logs.lines import Call
from eqdash.tasks.conversing import spoken_part


class StoredReply(NamedTuple):
    """Where one message of a judged item's conversation is stored: the candidate's, or a person's."""

    offset: int
    # The hash of the conversation up to and including this call.
    hash: str
    cut_off: bool = False
    feelings: dict[str, float] | None = None
    # It is a product's, and holds what would be a bare model's reasoning.
    looks_like_reasoning: bool = False
    is_the_candidates: bool = True
    # Without their results, which no check reads. None if they were not reported.
    tool_calls: tuple[ToolCall, ...] | None = None
    imported: ImportedPlay | None = None


@dataclass(slots=True)
class Entry:
    """Where the candidate stands on one repeat of an item. `calls` are the offsets of its lines, `reply` among them."""

    item: str
    hash: str
    repeat: int = 1
    status: str = "error"
    reading: ParsedAnswer | None = None
    revised: ParsedAnswer | None = None
    again: bool = False
    reply: int | None = None
    # The reply ended at the token cap.
    cut_off: bool = False
    # The hash by which judgments name it, if it has a reply that is for a judge to score.
    transcript: str = ""
    calls: tuple[int, ...] = ()
    steps: tuple[StoredReply, ...] = ()
    # The tool calls of tries that broke off, whose turns are no longer among the steps.
    calls_of_earlier_tries: tuple[ToolCall, ...] = ()
    # What came of asking the candidate how the person felt. None while that is still to do.
    feelings_read: ParseResult | None = None
    # Tells its last reply from another's, within this process.
    reply_hash: int = 0
    # The first repeat's entry holds the others, by their numbers.
    later: dict[int, "Entry"] = field(default_factory=dict)

    @property
    def verdict_key(self) -> str:
        return judgments.verdict_key(self.transcript, self.repeat)

    def of_repeat(self, repeat: int) -> "Entry | None":
        return self if repeat == 1 else self.later.get(repeat)

    @property
    def every_repeat(self) -> list["Entry"]:
        return [self, *self.later.values()]

    @property
    def done(self) -> bool:
        return self.status != "error" and not self.again


def add_step(entry: Entry, call: Call, offset: int, is_shown_whole: bool) -> None:
    """A reply takes its place after the one that it names. If that one's line is damaged, it is to be asked again."""
    earlier_steps = entry.steps
    while earlier_steps and earlier_steps[-1].hash != call.after:
        earlier_steps = earlier_steps[:-1]
    if call.after and not earlier_steps:
        entry.again = True
        return
    text = call.reply or ""
    is_the_candidates = call.role == "model"
    step = StoredReply(
        offset,
        judgments.transcript_hash(call.after or call.hash, call.content),
        cut_off=is_the_candidates and call.finish == "length",
        feelings=call.reading if call.role == "person" and isinstance(call.reading, dict) else None,
        looks_like_reasoning=is_the_candidates and is_shown_whole and spoken_part(text, False) != text.strip(),
        is_the_candidates=is_the_candidates,
        tool_calls=call.tool_calls and tuple(one.model_copy(update={"result": None}) for one in call.tool_calls),
        imported=call.imported,
    )
    for replaced in entry.steps[len(earlier_steps) :]:
        # A further round of one turn repeats the calls so far.
        lost = replaced.tool_calls or ()
        if lost != (step.tool_calls or ())[: len(lost)]:
            entry.calls_of_earlier_tries += lost
    entry.steps = (*earlier_steps, step)
    entry.feelings_read = None
    entry.cut_off = any(reply.cut_off for reply in entry.steps)
    entry.transcript = ""
    if call.status != "replied" or call.again:
        return
    entry.transcript = step.hash
    if any(reply.looks_like_reasoning for reply in entry.steps):
        # Earlier releases hid those words from judges and people, so their verdicts are not of this transcript.
        entry.transcript = judgments.transcript_hash(step.hash, "shown whole")
