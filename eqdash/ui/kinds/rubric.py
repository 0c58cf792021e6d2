"""A conversation, and the criteria that a reply to it is judged on."""

from collections.abc import Mapping, Sequence

import streamlit as st

from eqdash.analysis.across_runs import RunOnItem
from eqdash.core.records import Item
from eqdash.runner.writing import grid
from eqdash.tasks.base import FAIL_LINE
from eqdash.tasks.rubric import checks
from eqdash.tasks.rubric.item import RubricItem
from eqdash.ui import text
from eqdash.ui.kinds.base import Numbers, Showing, View
from eqdash.ui.text import Tone

_SPEAKERS = {"user": "User", "assistant": "Assistant", "system": "System"}


def scenario(item: RubricItem, showing: Showing) -> None:
    backstory(item, showing.right_answer)
    turns = [*((turn["role"], turn["content"]) for turn in item.messages), *(("user", turn) for turn in item.script)]
    names = _SPEAKERS | {"user": "Person"} if item.person else _SPEAKERS
    text.talk((names.get(role, ""), words, "subject" if role == "assistant" else "") for role, words in turns)
    if showing.right_answer:
        text.note(what_it_tests(item))


def what_it_tests(item: Item) -> str:
    """Empty for a case that was not written from documents."""
    if not item.rule_quote:
        return ""
    if grid.LOOK_ALIKE in item.tags:
        return f"It is a look-alike, which tests that this is not applied blindly: “{item.rule_quote}”"
    return f"It tests: “{item.rule_quote}”"


def backstory(item: RubricItem, with_secrets: bool) -> None:
    if item.person:
        text.note(item.person.profile)
        text.notice(f"Held back: {item.person.hidden}" if with_secrets and item.person.hidden else "")


def reference(item: RubricItem) -> None:
    text.note("A reply is judged on:" if item.is_one_reply else "The conversation is judged on:")
    text.boxes(_criterion(item, criterion, None) for criterion in item.rubric)


def answers(item: RubricItem, numbers: Numbers, key: str, others: Sequence[RunOnItem]) -> None:
    for scores in numbers.values():
        text.boxes(_criterion(item, criterion, scores) for criterion in item.rubric)


def _criterion(item: RubricItem, criterion: str, scores: Mapping[str, float] | None) -> str:
    line, weight = text.escaped(criterion), item.weight_of[criterion]
    if criterion in item.code_checks:
        check = checks.of(item.code_checks[criterion])
        line = text.escaped(check.name + check.narrowing) + text.tag("In code", "neutral")
    if criterion in item.must:
        line += text.tag("Must pass", "info")
    if weight != 1:
        line += text.tag(f"A fault, weight {-weight:g}" if weight < 0 else f"Weight {weight:g}", "neutral")
    if scores is not None and criterion in scores:
        return line + text.tag(f"{scores[criterion]:g} / 10", tone(item, criterion, scores[criterion]))
    if scores is not None:
        line += text.tag("Not checked" if criterion in item.code_checks else "Judged not to apply", "neutral")
    if criterion in item.when:
        line += f'<span class="eq-aside">Only when {text.escaped(item.when[criterion].rstrip("."))}.</span>'
    return line


def policy(item: RubricItem) -> None:
    if item.judge_policy:
        with st.expander("The policy that it was meant to follow", type="compact"):
            text.reply(item.judge_policy)
    if item.offered_tools:
        with st.expander("The pack's tools", type="compact"):
            functions = (tool["function"] for tool in item.toolbox.tools)
            text.boxes(
                f"<b>{text.escaped(one['name'])}</b> {text.escaped(one.get('description', ''))}" for one in functions
            )


def tone(item: RubricItem, criterion: str, score: float) -> Tone:
    is_met, is_a_fault = score >= FAIL_LINE, item.weight_of[criterion] < 0
    return "bad" if is_met == is_a_fault else "good"


VIEW = View(
    scenario=scenario,
    backstory=backstory,
    reference=reference,
    policy=policy,
    answers=answers,
    review=lambda item, key: reference(item),
    tone=tone,
)
