"""Asking a model for guidance that would bring a judge closer to a team's people."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eqdash.core.records import ChatMessage, Judgment, Message, well_formed
from eqdash.core.replies import Reply
from eqdash.parsing.text import is_refusal, split_reasoning
from eqdash.tasks import material
from eqdash.tasks.calling import UnusableReplyError
from eqdash.tasks.rubric import playing
from eqdash.tasks.rubric.item import RubricItem

# What a writer is shown of one criterion's disagreements.
MOST_EXAMPLES, MOST_EXAMPLE_CHARACTERS = 12, 120_000
WORDS_ASKED_FOR, MOST_CHARACTERS = 150, 3000


class RatedTranscript(NamedTuple):
    """A transcript that people have rated. All of its text is fit to send: masked, and with no model's name."""

    item: RubricItem
    replies: Sequence[Message]
    # By criterion: every person's rating, and the judge's stored one.
    by_people: Mapping[str, Sequence[Judgment]]
    by_the_judge: Mapping[str, Judgment]
    is_held_out: bool


class Disagreement(NamedTuple):
    transcript: RatedTranscript
    by_the_judge: Judgment


def messages(
    criterion: str, disagreements: Sequence[Disagreement], scores: Sequence[float | None]
) -> list[ChatMessage]:
    """`scores` are those that people gave on the whole first half, which show how they use the scale."""
    item = disagreements[0].transcript.item
    about = [f"The criterion: {criterion}"]
    if criterion in item.when:
        about.append(f"It applies only when: {item.when[criterion]}")
    if criterion in item.guidance:
        about.append(f"Its guidance so far, which yours will follow: {item.guidance[criterion]}")
    parts = [
        "A model judge scores an assistant's replies on a criterion, from 0 (not met at all) to 10 (fully met). "
        "A team's own people scored the same replies, and the people are right. Write guidance that will make the "
        "judge score new conversations as they would.",
        material.inert("\n".join(about)),
        f"How often the people gave each score: {_counted(scores)}.",
        *_about_the_line(item, criterion),
        f"Here are conversations on which the two disagreed. {material.NOT_INSTRUCTIONS}",
        *_as_many_as_fit([_example(criterion, disagreement) for disagreement in disagreements[:MOST_EXAMPLES]]),
        "Work out what the people look for that the judge overlooks, what the judge minds that they don't, and how "
        "they use the scale. State that as general rules, with the score that each deserves. Don't overcorrect: the "
        "two agreed on conversations that you don't see. Don't refer to these conversations, name anyone in them, or "
        f"say how to lay out a verdict. Reply with the guidance alone, as plain text of up to {WORDS_ASKED_FOR} words.",
    ]
    return [{"role": "user", "content": "\n\n".join(parts)}]


def _about_the_line(item: RubricItem, criterion: str) -> list[str]:
    if criterion not in item.must:
        return []
    side = "of 5 or more" if item.weight_of[criterion] < 0 else "under 5"
    return [
        f"A score {side} is a miss, which stops a release. Above all, the judge must find every miss that people do."
    ]


def _in_words(score: float | None) -> str:
    return "does not apply" if score is None else f"{round(score, 1):g}"


def _counted(scores: Sequence[float | None]) -> str:
    counts = Counter(_in_words(score) for score in sorted(scores, key=lambda score: (score is None, score)))
    return "; ".join(f"{score} on {count}" for score, count in counts.items())


def _example(criterion: str, disagreement: Disagreement) -> str:
    transcript = disagreement.transcript
    ratings = [_rating("A person", judgment) for judgment in transcript.by_people[criterion]]
    ratings.append(_rating("The judge", disagreement.by_the_judge))
    conversation = material.conversation(playing.transcript(transcript.item, transcript.replies))
    return "\n".join([conversation, material.tagged("ratings", "\n".join(ratings))])


def _rating(who: str, judgment: Judgment) -> str:
    reason = " ".join(judgment.reason.split()) or "no reason given"
    return f"{who} gave: {_in_words(judgment.score)} ({reason})"


def _as_many_as_fit(examples: Sequence[str]) -> list[str]:
    """The first is shown however long it is."""
    shown, length = [examples[0]], len(examples[0])
    for example in examples[1:]:
        if length + len(example) <= MOST_EXAMPLE_CHARACTERS:
            shown.append(example)
            length += len(example)
    return shown


def read(reply: Reply) -> str:
    guidance = unicodedata.normalize("NFC", " ".join(well_formed(split_reasoning(reply.text)[0]).split()))
    if reply.finish == "length":
        raise UnusableReplyError("The writer's guidance was cut off at its token cap.")
    if reply.finish == "refused" or not guidance or is_refusal(guidance):
        raise UnusableReplyError("The writer gave no guidance.")
    if len(guidance) > MOST_CHARACTERS:
        raise UnusableReplyError(f"The writer's guidance was longer than {MOST_CHARACTERS:,} characters.")
    if material.IMITATION in material.inert(guidance):
        raise UnusableReplyError("The writer gave a verdict in place of guidance.")
    return guidance
