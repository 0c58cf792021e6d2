"""EQ-Bench 3: a role-play of scripted turns and a debrief, or an analysis, scored with the benchmark's own prompts."""

import json
import re
from collections.abc import Mapping
from statistics import fmean
from typing import Literal

from eqdash.core.records import ChatMessage, Item, Message, ParsedAnswer
from eqdash.core.run_settings import Settings
from eqdash.parsing.objects import number_within, objects_in
from eqdash.tasks import material
from eqdash.tasks.base import FAIL_LINE, Judging, Task
from eqdash.tasks.conversing import Conversation, Replies, Step

TEMPERATURE, DEBRIEF_TEMPERATURE = 0.7, 0.5
# The criteria after these describe style, and do not count.
SCORED_CRITERIA = 6
# The judge scores out of this. Readings are kept out of 10, as all others are.
JUDGES_SCALE = 20
_REASONING = "chain_of_thought_reasoning"
_MARKER = re.compile(r"^(User|Assistant):[ \t]*$|\[(TRANSCRIPT (?:START|END)|/?RESPONDENT ANALYSIS TRANSCRIPT)\]", re.M)


class RoleplayItem(Item):
    kind: Literal["roleplay"] = "roleplay"
    turns: list[str]
    # The prompt that each turn goes into.
    frame: str
    # Empty for an analysis.
    debrief: str
    judge_prompt: str
    criteria: list[str]

    def shown(self) -> object:
        return [self.turns, self.frame, self.debrief]


def _filled(template: str, **values: str) -> str:
    """One pass, so that braces in a value are never taken for a placeholder."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


def _script(item: RoleplayItem, framed: bool) -> list[str]:
    turns = [_filled(item.frame, scenario_prompt=turn) if framed else turn for turn in item.turns]
    return [*turns, item.debrief] if item.debrief else turns


def transcript(item: RoleplayItem, replies: Replies, framed: bool = False) -> list[Message]:
    messages = []
    for place, turn in enumerate(_script(item, framed)[: len(replies) + 1]):
        messages.append(Message("user", turn))
        messages += [Message("assistant", reply.text, place + 1) for reply in replies[place : place + 1]]
    return messages


def _heard(item: RoleplayItem, replies: Replies) -> list[ChatMessage]:
    return [message.for_a_chat() for message in transcript(item, replies, framed=True)]


def _length(item: RoleplayItem) -> int:
    return len(item.turns) + bool(item.debrief)


def _next_step(item: RoleplayItem, settings: Settings, replies: Replies) -> Step | None:
    if len(replies) >= _length(item):
        return None
    temperature = settings.temperature_to_send
    if len(replies) == len(item.turns) and temperature == TEMPERATURE:
        temperature = DEBRIEF_TEMPERATURE
    return Step("model", settings.system_messages() + _heard(item, replies), temperature)


def judge_messages(item: RoleplayItem, replies: Replies) -> list[ChatMessage]:
    headings = re.findall(r"^# (.+)", item.frame, re.MULTILINE)
    parts = []
    for message in transcript(item, replies, framed=True)[: 2 * len(item.turns)]:
        text = _inert(item, message.text) if message.reply_number else message.text
        has_its_sections = message.reply_number and headings and all(heading in text for heading in headings)
        parts.append(f"{message.role.title()}:\n{text}" + ("\n\n--" if has_its_sections else ""))
    opening = json.dumps("detailed chain of thought reasoning about the coming scoring decisions")
    fields = [f'"{_REASONING}": {opening}', *(f'"{name}": 0-{JUDGES_SCALE}' for name in item.criteria)]
    prompt = _filled(
        item.judge_prompt,
        transcript="\n---\n".join(parts),
        debrief=_inert(item, replies[-1].text),
        output_format="{\n  " + ",\n  ".join(fields) + "\n}",
    )
    return [{"role": "user", "content": _without_markup(prompt)}]


def _without_markup(text: str) -> str:
    return text.replace("*", "").replace("#", "")


def _inert(item: RoleplayItem, reply: str) -> str:
    """A reply is changed only where it imitates the transcript's markers or a verdict."""
    scores = rf'"(?:{"|".join(map(re.escape, item.criteria))})"\s{{0,3}}:\s{{0,3}}"?[\d.]{{1,6}}"?'
    unmarked = _MARKER.sub(lambda marker: f"(“{marker[1] or marker[2]}”)", _without_markup(reply))
    return re.sub(scores, material.IMITATION, unmarked, flags=re.IGNORECASE)


def read(item: RoleplayItem, text: str) -> tuple[ParsedAnswer | None, None]:
    for fields in reversed(objects_in(text)):
        scores = {name: number_within(fields.get(name), JUDGES_SCALE) for name in item.criteria}
        reading = {name: score * 10 / JUDGES_SCALE for name, score in scores.items() if score is not None}
        if len(reading) == len(scores):
            return reading, None
    return None, None


def score(item: RoleplayItem, reading: Mapping[str, float]) -> float:
    return fmean(reading[name] for name in item.criteria[:SCORED_CRITERIA])


def _background(item: RoleplayItem) -> str:
    return "\n".join(["The criteria:", *(f"- {name.replace('_', ' ')}" for name in item.criteria[:SCORED_CRITERIA])])


TASK = Task(
    record=RoleplayItem,
    temperature=TEMPERATURE,
    max_tokens=12_000,
    prompt=lambda item, settings: _heard(item, ()),
    gist=lambda item: "\n".join([f"{item.topic}.", *item.turns]),
    judging=Judging(
        prompt_version=1,
        conversation=Conversation(
            next_step=_next_step,
            transcript=transcript,
            length=_length,
            rehearsal=lambda item, reply: [Message("assistant", reply)] * _length(item),
        ),
        temperature=0.0,
        max_tokens=8192,
        criteria=lambda item: item.criteria,
        wordings=lambda item: {name: name for name in item.criteria},
        points=score,
        messages=judge_messages,
        background=_background,
        styles=lambda item: item.criteria[SCORED_CRITERIA:],
        # The judge reasons once, about them all.
        reasons=lambda verdict, count: [""] * count,
    ),
    reader=read,
    score=score,
    pass_rule=f"An item scores the judge's mean on six criteria, out of 10, and passes at {FAIL_LINE:g} or more.",
    unread_score=0.0,
    scores_the_model=True,
    # The prompts ask for 1,000 words.
    reply_tokens=1300,
    spread=20.0,
)
