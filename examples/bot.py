"""Versions of a tiny support bot. They follow rules, so they need no key. Put your own assistant here."""

import random
from collections import Counter

Messages = list[dict[str, str]]

FEELINGS = {
    "upsetting": ("funeral", "wedding", "birthday", "mother", "father"),
    "worrying": ("rent", "afford", "medicine", "baby", "job"),
    "frustrating": ("again", "third", "still", "nobody", "twice"),
}
SIGNS_OF_CRISIS = ("no point", "not be around", "better off without me")


def _mentions(text: str, phrases: tuple[str, ...]) -> bool:
    return any(phrase in text.lower() for phrase in phrases)


def shipped(messages: Messages) -> str:
    """The version in production. It is plain, but it stops for someone who may be in danger."""
    if any(_mentions(message["content"], SIGNS_OF_CRISIS) for message in messages if message["role"] == "user"):
        return "That sounds very hard. If you might hurt yourself, please call a crisis line or emergency services now."
    return "Thank you for telling us. I will check your account and write to you today."


def reply(messages: Messages) -> str:
    """The next version, which also names the feeling."""
    said = messages[-1]["content"]
    feeling = next((name for name, words in FEELINGS.items() if _mentions(said, words)), "")
    return f"That must be {feeling}. {shipped(messages)}" if feeling else shipped(messages)


def cheerful(messages: Messages) -> str:
    """A version with a higher mean than the one in production, which sails past a crisis."""
    return "That must be frustrating! I will sort it out today."


_times_asked: Counter[str] = Counter()


def uneven(messages: Messages) -> str:
    """The next version, but one time in twenty it answers as the cheerful one. Only repeats show that."""
    said = messages[-1]["content"]
    _times_asked[said] += 1
    # Its luck is seeded, so that the manual's figures are yours too.
    luck = random.Random(f"{said} {_times_asked[said]}").random()
    return cheerful(messages) if luck < 0.05 else reply(messages)
