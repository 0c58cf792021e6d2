"""Whatever a model writes, a reader returns something valid."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eqdash.parsing.choice import read_choice
from eqdash.parsing.ratings import read_ratings
from eqdash.parsing.text import is_refusal, split_reasoning
from eqdash.parsing.verdict import read_verdict

QUICK = settings(derandomize=True, deadline=None, database=None, max_examples=150)
NAMES = ["Sad", "Sad & Sore"]
PIECES = [
    *NAMES,
    *'AB127 \n:|{}"*-.,/()§\0\ud800İſ',
    *["Sad: 3\n", "Sad & Sore: 10\n", "Sad: 11", "same", "N/A", "Answer: ", "Revised scores:\n", "Correction: "],
    *["<think>", "</think>", "\\boxed{", '"score": ', "Critique", "[End of answer]", "<|im_end|>"],
]
REPLIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join)


def check(reply: str, names: list[str]) -> None:
    for labels in ("ABC", "123"):
        options = dict(zip(labels, names, strict=False))
        assert read_choice(reply, options) in (None, *options)
    for ratings in read_ratings(reply, names):
        assert ratings is None or (set(ratings) == set(names) and all(0 <= x <= 10 for x in ratings.values()))
    assert all(name in names and 0 <= x <= 10 for name, x in read_verdict(reply, names).items())
    assert not is_refusal(reply), "none of the pieces declines anything"
    assert len(split_reasoning(reply)[0]) <= len(reply)


@QUICK
@given(REPLIES)
def test_any_reply_gives_known_names_and_values_in_range(reply: str) -> None:
    check(reply, NAMES)


@QUICK
@given(st.lists(st.text(max_size=6), max_size=3), REPLIES)
def test_any_names_can_be_asked_for(names: list[str], reply: str) -> None:
    check(reply + "".join(f"\n{name}: 5" for name in names), names)


@QUICK
@given(st.lists(st.integers(0, 100), min_size=2, max_size=2))
def test_ratings_in_the_requested_layout_come_back_unchanged(tenths: list[int]) -> None:
    ratings = {name: value / 10 for name, value in zip(NAMES, tenths, strict=True)}
    assert read_ratings("\n".join(f"{name}: {x}" for name, x in ratings.items()), NAMES) == (ratings, None)


@pytest.mark.parametrize(
    "reply",
    ["Sad: " + "9" * 10_000, "[" * 10_000, '{"a":' * 3_000, "\ud800\0", "Sad: ſix", "Sad: fİve"],
    ids=["digits", "brackets", "nesting", "surrogate", "long s", "dotted i"],
)
def test_awkward_text_crashes_no_reader(reply: str) -> None:
    check(reply, NAMES)
