"""Turns, people, must-pass criteria and tags, as packs write them."""

import json
import random

import pytest

from eqdash.core.errors import UserError
from eqdash.packs import check, columns, drafts, files, saving, sheets
from tests.talking import CRISIS, people, scripted


def read(name, text):
    return files.parse(name, text.encode())


def from_json(*items):
    return read("p.jsonl", "\n".join(map(json.dumps, items)))


def test_a_spreadsheet_gives_the_same_items_as_json():
    sheet = (
        "ID;Turn 2;Turn 1;Profile;Opening;Hidden;Feelings;Max turns;Criterion 1;Must 1;criterion_2;Tag: Language\n"
        f"s0;Case 0, turn 2.;Case 0, turn 1.;;;;;;Is warm;{CRISIS};Is brief;en\n"
        "p0;;;Ola runs a bakery and hates waiting;Case 0: late again.;The cake is for a wake;"
        "Anger: 8/10, Trust=2,0;3;Is warm;no\n"
    )
    first, second = read("p.csv", sheet).items
    assert first.numbered == {1: "Is warm", 2: "Is brief", 3: CRISIS}
    assert [first.changed(criterion_numbers={}), second] == from_json(*scripted(1, turns=2), *people(1)).items


@pytest.mark.parametrize("seed", range(10))
def test_a_mixed_pack_reads_back_from_every_form_and_from_the_editor(seed):
    rng = random.Random(seed)

    def item(number):
        side = rng.choice([*scripted(1, rng.randint(1, 11)), *people(1, rng.randint(1, 9))])
        if "person" in side and rng.random() < 0.5:
            side["person"]["feelings"] = {"Self-doubt, mild": 2.5, "怒り": 10}
        if rng.random() < 0.3:
            side["messages"] = [{"role": "system", "content": "Be brief."}, {"role": "assistant", "content": "Hello!"}]
        texts = rng.sample(["yes", "Is warm", "must: be kind", "1", "Lectures"], rng.randint(1, 4))
        rubric = [{"text": text, "must": rng.random() < 0.4, "weight": rng.choice([1, 1, 2.5])} for text in texts]
        tags = rng.choice([{}, {"language": "en"}, {"team": "a=b; c", "vip": True}, ["urgent", "plan:pro"]])
        return side | {"id": f"i{number}", "rubric": rubric, "tags": tags}

    items = from_json(*map(item, range(6))).items
    for name, data in (
        ("p.csv", sheets.written(items, "csv")),
        ("p.xlsx", sheets.written(items, "xlsx")),
        ("p.jsonl", files.to_jsonl(items)),
    ):
        assert files.parse(name, data).items == items
    assert saving.checked("rubric", dict(enumerate(drafts.rows_of(items), 1))).items == items


def test_must_before_a_criterion_marks_it_in_json_too():
    (item,) = from_json(
        {"turns": ["Hi"], "rubric": ["Is warm", "Must: gets help", {"text": "Asks", "mustPass": True}]}
    ).items
    assert item.must == ["Must: gets help", "Asks"]


def test_a_weight_that_is_no_number_is_a_mistake():
    with pytest.raises(UserError, match="the weight “-6 points” is not a number"):
        files.parse("p.csv", b"conversation,criterion 1,criterion 2,weight 2\nHi,Is warm,Lectures,-6 points\n")


PERSON = "profile,opening,feelings,max turns,criterion 1,must 1,must 2\nOla,Hi,Anger 3,4,Warm,,\n"


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("Ola,,Anger 3,4,Warm,,", "row 3, column opening: a simulated person needs an opening"),
        ("Ola,Hi,Anger 11,4,Warm,,", "row 3, column feelings: “Anger” is rated “11”, and feelings run from 0 to 10"),
        ("Ola,Hi,Anger -1,4,Warm,,", "“Anger” is rated “-1”"),
        ("Ola,Hi,angry,4,Warm,,", "row 3, column feelings: a simulated person needs 1 to 12 feelings"),
        ("Ola,Hi,Anger 3,31,Warm,,", "row 3, column max turns: “31” is not a whole number from 1 to the limit of 30"),
        ("Ola,Hi,Anger 3,4,Warm,,yes", "row 3, column must 2: a must-pass flag has no criterion"),
    ],
)
def test_a_mistake_is_named_with_its_row(row, said):
    with pytest.raises(UserError, match=said):
        read("p.csv", PERSON + row)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"turns": ["Hi"] * 31}, "31 turns, over the limit of 30"),
        ({"turns": ["Hi", " "]}, "missing or empty"),
        ({"rubric": ["Warm", {"must": True}]}, "a must-pass flag has no criterion"),
        ({"rubric": [{"text": "Warm", "must": "perhaps"}]}, "“must” is true or false"),
        ({"person": people(1)[0]["person"]}, "can't script them too"),
        ({"turns": None, "person": {"profile": "Ola", "feelings": {"Anger": 1}}}, "needs an opening"),
    ],
)
def test_a_mistake_in_json_is_named_with_its_line(change, said):
    with pytest.raises(UserError, match=f"line 2.*{said}"):
        from_json(scripted(1)[0], scripted(2)[1] | change)


def test_notes_beside_a_single_message_stay_notes():
    found = read("p.csv", "message,persona,turns,criterion 1\nIt broke,A busy parent,1,Warm\n")
    assert found.items == read("p.csv", "message,criterion 1\nIt broke,Warm\n").items
    assert len(found.cautions) == 2
    assert from_json({"turns": ["It broke"], "rubric": ["Warm"]}).items == found.items


def test_a_flag_stays_with_its_criterion_when_columns_are_given_other_roles():
    data = b"message,tone,criterion 1,criterion 2,must 2,vital,team\nHi,Calm,Warm,Safe,yes,,blue\n"
    sheet = files.find("p.csv", files.grids("p.csv", data)).sheet
    (item,) = check.checked("p.csv", sheet, columns.chosen(columns.guessed(sheet), {1: "criterion", 6: "tag"})).items
    assert (item.rubric, item.must, item.tags) == (["Calm", "Warm", "Safe"], ["Safe"], {"team": "blue"})


@pytest.mark.parametrize("cells", ["Warm,1.0", "Warm,✔️", "Warm,Must", "Warm,Required", "must: Warm,", ",Warm"])
def test_a_must_pass_criterion_is_marked_as_people_type_it(cells):
    (item,) = read("p.csv", f"message,criterion 1,must 1\nHi,{cells}\n").items
    assert (item.rubric, item.must) == (["Warm"], ["Warm"])


def test_a_must_cell_that_is_no_flag_and_no_criterion_is_refused():
    with pytest.raises(UserError, match="row 2, column must 1: “2” is neither"):
        read("p.csv", "message,criterion 1,must 1\nHi,Warm,2\n")


@pytest.mark.parametrize("spare", [{"persona": {"name": "Ola", "age": 40}}, {"opening": "warm"}])
def test_a_note_on_who_is_speaking_leaves_a_conversation_as_it_is(spare):
    plain = {"id": "a", "messages": [{"role": "user", "content": "Hi"}], "rubric": ["Warm"]}
    found = from_json(plain | spare)
    assert found.items == from_json(plain).items
    assert "is left out" in found.cautions[0]
