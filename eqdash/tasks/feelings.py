"""How well a candidate read a simulated person. It is asked afterwards, as a rating item, and needs no judge."""

from collections.abc import Mapping, Sequence

from eqdash.core import lookups
from eqdash.core.records import Answer, Item, Message
from eqdash.core.run_settings import Settings
from eqdash.tasks import material, ratings
from eqdash.tasks.calling import Caller, ModelRequest
from eqdash.tasks.ratings.item import RatingItem

_PLEASANT = ("calm", "confidence", "joy", "warmth")
_UNPLEASANT = ("anger", "contempt", "defensiveness", "fear", "hurt", "sadness", "shame")


def _as_ratings(felt: Mapping[str, float], dialogue: str = "") -> RatingItem:
    return RatingItem(id="", dialogue=dialogue, character="the user", ratings=dict(felt))


def question(transcript: Sequence[Message]) -> RatingItem:
    """The person's own last ratings are the reference."""
    felt = next(message.feelings for message in reversed(transcript) if message.feelings)
    return _as_ratings(felt, material.conversation(message for message in transcript if message.role != "system"))


async def ask_for(item: Item, transcript: Sequence[Message], settings: Settings, calls: Caller) -> None:
    asked = question(transcript)
    first = ModelRequest(ratings.messages(asked, Settings()), settings.temperature_to_send, item=item, part="feelings")
    await ratings.TASK.ask_until_read(asked, first, calls)


def score(answer: Answer) -> float | None:
    """By EQ-Bench's formula, out of 10. None if the candidate gave no reading."""
    if not answer.feelings_read:
        return None
    return ratings.score(_as_ratings(answer.felt[-1]), answer.feelings_read)


def errors(item: Item, answer: Answer) -> list[tuple[str, float]]:
    read = answer.feelings_read or {}
    return [(lookups.emotion(word).emotion, rating - answer.felt[-1][word]) for word, rating in read.items()]


def valence(word: str) -> int:
    """1 if more of a feeling is better for the person, −1 if it is worse, and 0 if that is not known."""
    family = lookups.emotion(word).family
    return (family in _PLEASANT) - (family in _UNPLEASANT)


def improvement(before: Mapping[str, float], after: Mapping[str, float]) -> float:
    """The mean move for the better, over the feelings that have a better direction."""
    moves = [sign * (after[word] - before[word]) for word in before if (sign := valence(word))]
    return sum(moves) / len(moves) if moves else 0.0
