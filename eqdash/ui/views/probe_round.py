"""One round of the probe: a card for each model, with its reply or its whole conversation as that grows."""

import re
from collections.abc import Iterable, Mapping
from string import ascii_uppercase
from typing import NamedTuple

import streamlit as st

from eqdash import tasks
from eqdash.analysis import transcripts, words
from eqdash.core import turns
from eqdash.core.clearance import CheckOutcome
from eqdash.core.records import Message
from eqdash.runner.probe import blinding
from eqdash.runner.probe.rounds import Round, Turn
from eqdash.tasks import checking, feelings
from eqdash.ui import conversation, text
from eqdash.ui import item as draw
from eqdash.ui.text import Tone

_CHECK_TAGS: dict[CheckOutcome, tuple[str, Tone]] = {
    "met": ("✓ Met", "good"),
    "missed": ("✗ Missed", "bad"),
    "unreported": (checking.UNREPORTED, "neutral"),
    "does not apply": (words.DOES_NOT_APPLY, "neutral"),
}


class Showing(NamedTuple):
    # The right answer, the judge's scores, and what a simulated person holds back.
    reveal: bool
    thoughts: bool = False


def titles(models: Iterable[str]) -> dict[str, str]:
    """Each model's name without its owner, as long as that tells them apart."""
    short = {name: name if "://" in name else name.rpartition("/")[2] for name in models}
    return short if len(set(short.values())) == len(short) else {name: name for name in short}


def names_in(first: Round) -> dict[str, str]:
    """What the models of a thread go by."""
    models = [turn.model for turn in first.turns]
    if first.blind:
        return {name: f"Model {letter}" for name, letter in zip(models, ascii_uppercase, strict=False)}
    return titles(models)


def headline(shown: Round) -> str:
    """The worst that the cards show, in a line. A blind round's gives nothing away."""
    if not shown.done:
        return "The replies are coming in."
    if shown.blind:
        return "Vote for the best reply, and then reveal the names."
    names = names_in(shown)
    missed = [names[turn.model] for turn in shown.turns if _has_a_must_pass_miss(shown, turn)]
    if missed:
        return f"A must-pass criterion was missed by {' and by '.join(missed)}."
    grades = [_grade(shown, turn) for turn in shown.turns]
    tones = [grade[1] for grade in grades if grade and grade[1] != "neutral"]
    if not tones:
        answered = sum(not turn.error for turn in shown.turns)
        return f"{answered} of {len(shown.turns)} answered, and nothing is graded."
    assert shown.item
    what = "met every criterion of" if tasks.task_for(shown.item).judging else "passed"
    without_a_grade = len(shown.turns) - len(tones)
    others = f", and {without_a_grade} more got no grade" if without_a_grade else ""
    return f"{tones.count('good')} of {len(tones)} {what} this scenario{others}."


def cards(shown: Round, names: Mapping[str, str], showing: Showing, key: str) -> None:
    if shown.follow_up:
        text.talk([("You", shown.question, "subject")])
    for place, (column, turn) in enumerate(zip(st.columns(len(shown.turns) or 1), shown.turns, strict=False)):
        with column, st.container(border=True, gap="xsmall" if shown.played else "small"):
            card(shown, turn, names.get(turn.model, turn.model), showing, f"{key} {place}")


def card(shown: Round, turn: Turn, name: str, showing: Showing, key: str) -> None:
    """While a round is blind, nothing shows that would tell the models apart but what they say."""
    transcript = shown.transcript(turn) if shown.played else []
    text.titled(name, *_tags(shown, turn, transcript))
    if turn.done and turn.checks and not shown.blind:
        text.boxes(
            text.escaped(criterion) + text.tag(*_CHECK_TAGS[finding.outcome])
            for criterion, finding in turn.checks.items()
        )
    if shown.played:
        _conversation(shown, turn, transcript, showing)
    else:
        _reply(shown, turn)
    if shown.blind:
        text.notice("This ended early. Reveal the names to see why." if turn.error else "", "neutral")
        return
    text.notice(turn.error, "neutral" if turn.stop_asked else "bad")
    for warning in turn.warnings:
        text.note(warning)
    if turn.done or not shown.played:
        text.note(_facts(turn))
    if shown.item and showing.reveal and turn.answer is not None:
        draw.answer_chart(shown.item, {"Its answer": turn.answer}, key)
    if turn.verdict:
        with st.expander("The judge's reasons", type="compact"):
            text.reply(turn.verdict)


def _has_a_must_pass_miss(shown: Round, turn: Turn) -> bool:
    if not shown.item:
        return False
    judging = tasks.task_for(shown.item).judging
    return bool(judging and isinstance(turn.answer, dict) and judging.must_missed(shown.item, turn.answer))


def _grade(shown: Round, turn: Turn) -> tuple[str, Tone] | None:
    if not (shown.item and turn.status and turn.done) or shown.blind:
        return None
    transcript = shown.transcript(turn) if shown.played else []
    hitch = checking.UNREPORTED if turn.status == "unjudged" and turn.checks else ""
    if turn.status == "unreadable" and transcript and transcript[-1].has_an_unanswered_fault:
        hitch = checking.FAULTY_CALL
    missed = _has_a_must_pass_miss(shown, turn)
    return draw.grade(shown.item, turn.status, turn.score, missed=missed, hitch=hitch, answer=turn.answer)


def _tags(shown: Round, turn: Turn, transcript: list[Message]) -> list[tuple[str, Tone]]:
    grade = _grade(shown, turn)
    tags = [grade] if grade else []
    felt = conversation.felt_in(transcript)
    if len(felt) > 1:
        moved = round(feelings.improvement(felt[0], felt[-1]), 1)
        if moved > 0:
            tags.append((f"Feels {moved:.1f} better", "good"))
        elif moved < 0:
            tags.append((f"Feels {-moved:.1f} worse", "bad"))
        else:
            tags.append(("Feels the same", "neutral"))
    if not tags and turn.done and not (turn.error or shown.blind):
        tags.append(("Ungraded", "neutral"))
    if turn.votes:
        tags.append((words.count(turn.votes, "vote"), "info"))
    return tags


def _unnamed(shown: Round, words_so_far: str, is_growing: bool = False) -> str:
    if not shown.blind:
        return words_so_far
    # Half a name is not yet known for one.
    whole_words = re.sub(r"[!-~]+\Z", "", words_so_far) if is_growing else words_so_far
    return blinding.unnamed(whole_words, [turn.model for turn in shown.turns])


def _reply(shown: Round, turn: Turn) -> None:
    answer, reasoning = turn.parts()
    draw.reasoning("" if shown.blind else reasoning)
    if turn.tool_calls:
        conversation.talk([Message("assistant", _unnamed(shown, answer, not turn.done), tool_calls=turn.tool_calls)])
    elif answer or (turn.done and not turn.error):
        answer = _unnamed(shown, answer, is_growing=not turn.done)
        text.reply((answer or "(no text)") if turn.done else f"{answer} ▍")
    if not turn.done and not (answer and turn.seconds is None):
        text.progress(_doing(shown, turn), None if shown.blind else turn.share)


def _doing(shown: Round, turn: Turn) -> str:
    answer, reasoning = turn.parts()
    if shown.blind and not turn.doing.startswith(("They", "Waiting")):
        return "Getting ready"
    return "Thinking" if reasoning and not answer and not shown.blind else turn.doing


def _conversation(shown: Round, turn: Turn, transcript: list[Message], showing: Showing) -> None:
    if felt := conversation.felt_in(transcript):
        conversation.meters(felt)
    transcript = [message._replace(text=_unnamed(shown, message.text)) for message in transcript]
    growing = _unnamed(shown, turn.parts()[0], is_growing=not turn.done)
    if growing or turn.tool_calls:
        number = sum(bool(message.reply_number) for message in transcript) + 1
        newest = Message("assistant", growing if turn.done else f"{growing} ▍", number, tool_calls=turn.tool_calls)
        if transcript[-1].is_unfinished:
            newest = turns.joined(transcript.pop(), newest)
        transcript.append(newest)
    wrong = transcripts.worst_fall(transcript) if turn.done else None
    waiting = "" if turn.done or growing else f'<p class="eq-note">{text.escaped(_doing(shown, turn))}…</p>'
    talk = conversation.bubbles(transcript, wrong, showing.thoughts)
    style = "eq-live eq-from-the-start" if turn.origin else "eq-live"
    st.html(f'<div class="{style}" tabindex="0"><div class="eq-talk">{talk}{waiting}</div></div>')


def _facts(turn: Turn) -> str:
    facts = [
        turn.origin.capitalize(),
        "" if turn.first_token is None else f"First token after {turn.first_token:.2f} s",
        "" if turn.seconds is None else f"{turn.seconds:.2f} s in all",
        "cut off at the token cap" if turn.cut_off else "",
        f"cost {turn.cost}" if turn.cost.known else "",
    ]
    return " · ".join(filter(None, facts))
