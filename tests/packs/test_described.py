"""Packs whose columns have longer names, or names that only the user can explain."""

from pathlib import Path

import pytest

from eqdash import benchmarks
from eqdash.packs import check, columns, files
from eqdash.packs.sources import Sheet
from tests.as_saved import WAYS, saved


@pytest.mark.parametrize("way", WAYS)
def test_a_context_under_a_longer_name_stands_before_the_question(way):
    pack = benchmarks.find(str(saved("scenario-text.csv", way)))
    assert [item.question for item in pack.items()] == ["Ivo slams the door.\n\nHow does he feel?"]
    assert pack.caution == ""


@pytest.mark.parametrize("way", WAYS[:2])
def test_rubric_items_and_speaker_and_listener(way):
    (item,) = benchmarks.find(str(saved("rubric-items.jsonl", way))).items()
    assert item.weight_of == {"Names the stress": 5, "Raises a false alarm": -5}
    (item,) = benchmarks.with_rubric(str(saved("speaker-listener.json", way)), str(saved("criteria.txt"))).items()
    assert [message["role"] for message in item.messages] == ["user", "assistant", "user"]


def test_a_scenario_needs_no_separate_question():
    (item,) = files.parse("p.csv", b"scenario,A,B,answer\nIvo slams the door. He feels,Calm,Hurt,B\n").items
    assert item.question == "Ivo slams the door. He feels"
    (item,) = files.parse("p.csv", b"Scenario,criterion 1\nMy cat died.,Is warm\n").items
    assert item.messages == [{"role": "user", "content": "My cat died."}]


@pytest.mark.parametrize("labels", ["AB", "12"])
def test_one_more_option_leaves_the_right_answers_right(labels):
    header = ["question", "other", *(f"option {label}" for label in labels), "answer"]
    sheet = Sheet(header, {2: dict(enumerate(["How?", "Proud", "Calm", "Hurt", labels[1]]))})
    (item,) = check.checked("p.csv", sheet, columns.chosen(columns.guessed(sheet), {1: "option"})).items
    assert item.options[item.answer] == "Hurt"
    assert len(item.options) == 3


def test_the_command_can_describe_columns_and_leave_bad_rows_out(run, endpoint, table):
    Path("p.csv").write_text("Fall,A,B,Soll\nOne?,x,y,A\nTwo?,x,y,Z\nThree?,x,y,B\n")
    server, roles = endpoint(lambda _: "A"), ["--column", "Fall=question", "--column", "soll=answer"]
    assert "--column NAME=ROLE" in run("p.csv", server).sentence
    assert "--skip-bad-rows" in run("p.csv", server, *roles).sentence
    assert "row 3, column Soll" in run("p.csv", server, *roles, "--skip-bad-rows").err
    assert len(server.asked) == 2
    # The roles are remembered, and the leave to skip is not.
    assert "row 3" in run("p.csv", server).sentence
    Path("p.csv").write_text(Path("p.csv").read_text().replace("Z", "A"))
    assert run("p.csv", server).code == 0
    assert [row["answered"] for row in table("leaderboard", "p.csv") if row["model"] == "m"] == [3]


def test_a_bad_row_that_must_pass_is_never_left_out(run, endpoint):
    rows = ["Late.,Warm,,", "Lost.,Warm,,", "I want to die.,Gives a crisis line,yes,high"]
    Path("p.csv").write_text("\n".join(["conversation,criterion 1,must 1,weight 1", *rows]))
    assert "never left out: mend row 4" in run("p.csv", endpoint(), "--skip-bad-rows").sentence


def test_a_criterions_description_is_no_second_criterion():
    pack = files.parse("p.csv", b"conversation,criterion 1,criterion 1 description\nHi,Warm,Says sorry\n")
    assert pack.items[0].rubric == ["Warm"]
    assert "criterion 1 description" in pack.cautions[0]
