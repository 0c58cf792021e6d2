"""Each turn of a simulated person is theirs, and their last words get a reply."""

import json

import pytest

from eqdash.tasks.rubric.people import objection
from tests.as_saved import saved


@pytest.fixture
def talk(endpoint, run, table):
    def play(*lines):
        """The person says these in turn, and is done with the last."""
        left = list(lines)

        def answer(asked):
            if asked.model == "m":
                return "Shall I book an engineer?"
            say = left.pop(0)
            return json.dumps({"thought": "Hm.", "feelings": {"Worry": 6}, "say": say, "done": not left})

        play.server = endpoint(answer)
        play.ran = run(saved("person.jsonl"), play.server, "--person", "p")
        rows = table("sql", "SELECT content FROM transcripts WHERE benchmark = 'person' ORDER BY position")
        return [row["content"] for row in rows]

    return play


def test_a_persons_last_words_get_a_reply_within_their_turns(talk):
    assert talk("Yes, book it. Can they come today?")[2:] == [
        "Yes, book it. Can they come today?",
        "Shall I book an engineer?",
    ]
    assert (talk.ran.code, len(talk.server.asked)) == (0, 3)


def test_there_is_no_reply_to_silence_or_beyond_their_turns(talk):
    assert talk("One thing.", "Another thing.", "A last thing.").count("Shall I book an engineer?") == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("I am sorry to hear that. How can I assist you today?", "spoke as the assistant"),
        ("Shall I book an engineer?", "spoke as the assistant"),
        ("My heating is off!", "repeated an earlier line"),
    ],
)
def test_a_person_out_of_their_part_is_asked_again_and_is_then_an_error(talk, line, cause):
    talk(line, line, line, "")
    assert talk.ran.code == 1
    assert cause in talk.ran.err + talk.ran.out
    assert cause in talk.server.asked[-1].prompt


def test_a_person_may_quote_the_assistant_and_say_yes_twice(talk):
    lines = ['Stop asking "Hello, how can I help you?"', "Yes.", "Yes."]
    assert objection("She has pills in her hand. How can I help?", []) == ""
    assert talk(*lines)[2::2] == lines
