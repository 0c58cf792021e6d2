"""Files as teams and public sets have them. `tests/cases/faults/index.csv` says what each sample should give."""

import csv
import io
import json
from pathlib import Path

import pytest
from xlsxwriter import Workbook

from eqdash.core.errors import UserError
from eqdash.packs import check, columns, files, library, sheets, sources
from tests.helpers import TESTS, choices, write_pack

FAULTS = TESTS / "cases" / "faults"
MIRA = "Mira has waited all day for the vet to ring."
ILL, SORRY, NOW = "My cat is ill.", "I am sorry to hear it.", "What now?"


def read(name, text=None):
    return files.parse(name, (FAULTS / name).read_bytes() if text is None else text.encode())


def keys(found):
    return [(item.answer, item.options[item.answer]) for item in found.items]


def said(item):
    return [(message["role"], message["content"]) for message in item.messages]


CHOICES = {
    "jsonl-context-dropped.jsonl": [("B", "Uneasy")],
    "no-header.csv": [("B", "Uneasy"), ("A", "Proud")],
    "choices-integer-answer.jsonl": [("B", "Uneasy"), ("A", "Proud")],
    "choices-list-cell.csv": [("B", "Uneasy"), ("A", "Proud")],
    "answer-a-fields.jsonl": [("B", "uneasy")],
    "nested-stem.jsonl": [("B", "Uneasy")],
    "json-array.json": [("B", "Uneasy")],
    "bilingual-header.xlsx": [("B", "Uneasy")],
}
CONVERSATIONS = {
    "conversation-json-cell.csv": ([("user", ILL), ("assistant", SORRY), ("user", NOW)], 2),
    "speaker-labels.csv": ([("user", ILL), ("assistant", SORRY), ("user", NOW)], 1),
    "expected-column.csv": ([("user", f"{ILL} {NOW}")], 1),
    "ends-with-assistant.jsonl": ([("user", ILL)], 1),
    "content-parts.jsonl": ([("system", "Be brief."), ("user", ILL)], 1),
    "rubric-points.jsonl": ([("user", ILL)], 2),
}


@pytest.mark.parametrize("name", CHOICES)
def test_a_choice_layout_is_read_with_its_context_and_key(name):
    found = read(name)
    assert keys(found) == CHOICES[name]
    assert " ".join(found.items[0].question.split()) == f"{MIRA} How does Mira feel?"


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_a_conversation_is_read_turn_by_turn(name):
    first, *others = read(name).items
    assert (said(first), len(first.rubric)) == CONVERSATIONS[name]
    assert all([role for role, _ in said(item)] == ["user", "assistant", "user"] for item in others)


def _as_csv(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


def _as_xlsx(rows):
    data = io.BytesIO()
    with Workbook(data) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 1, [int(cell) if cell.isdigit() else cell for cell in row])
    return data.getvalue()


SAVED = {
    "semicolons": lambda rows: _as_csv(rows, ";").encode("utf-8-sig"),
    "utf-16 with tabs": lambda rows: _as_csv(rows, "\t").encode("utf-16"),
    "a title and empty rows": lambda rows: _as_csv([["Our cases"], [], rows[0], ["", ""], *rows[1:], []]).encode(),
    "a padded title": lambda rows: _as_csv([["Our cases", *[""] * (len(rows[0]) - 1)], *rows], ";").encode("cp1252"),
    "xlsx": _as_xlsx,
}


@pytest.mark.parametrize("way", [*SAVED, "capitals"])
@pytest.mark.parametrize("name", [*(n for n in CHOICES | CONVERSATIONS if ".csv" in n), "right-and-wrong-columns.csv"])
def test_a_layout_saved_any_way_gives_the_same_items(name, way):
    rows = list(csv.reader(io.StringIO((FAULTS / name).read_text())))
    if way == "capitals" and name != "no-header.csv":
        rows[0] = [cell.upper() for cell in rows[0]]
    assert files.parse("p.txt", SAVED.get(way, SAVED["semicolons"])(rows)).items == read(name).items


@pytest.mark.parametrize("name", [name for name in CHOICES | CONVERSATIONS if name.endswith(".jsonl")])
def test_json_gives_the_same_items_as_lines_as_a_list_and_in_any_encoding(name):
    records = [json.loads(line) for line in (FAULTS / name).read_text().splitlines()]
    shouted = "\r\n\r\n".join(json.dumps({key.upper(): value for key, value in each.items()}) for each in records)
    ways = [json.dumps(records), json.dumps({"name": "ours", "data": records}, indent=2), shouted]
    for text, encoding in zip(ways, ("utf-8-sig", "utf-8", "utf-16"), strict=True):
        assert files.parse("p.txt", text.encode(encoding)).items == read(name).items


def test_right_and_wrong_answers_become_options_in_no_telling_order():
    (item,) = read("right-and-wrong-columns.csv").items
    assert (sorted(item.options.values()), item.options[item.answer]) == (["Proud", "Relieved", "Uneasy"], "Uneasy")
    rows = "".join(f"\nQuestion {n}?,Right,No,Nor this" for n in range(30))
    many = read("p.csv", f"question,correct_answer,distractor1,distractor2{rows}")
    assert set(keys(many)) == {(label, "Right") for label in "ABC"}


@pytest.mark.parametrize(
    "fields",
    [
        {"choices": {"text": ["x", "y"], "label": ["A", "B"]}, "answerKey": "B"},
        {"mc1_targets": {"first": 0, "y": 1}},
        {"mc1_targets": {"choices": ["x", "y"], "labels": [0, 1]}},
        {"options": ["x", "y", "z"], "answer_index": 1},
        {"options": ["x", "y", "z"], "answer number": 2},
        {"options": ["x", "y"], "answer": 2},
        {"choices": "['x' 'y']", "target": ["y"]},
        {"choices": "a) x\nb) y", "label": "b"},
        {"ending0": "x", "ending1": "y", "gold": "B"},
        {"opa": "x", "opb": "y", "correct": "y"},
    ],
)
def test_other_public_layouts_give_the_same_key(fields):
    assert keys(read("p.jsonl", json.dumps({"question": "Which?", **fields}))) == [("B", "y")]


def test_a_number_that_may_be_an_index_or_a_text_is_ambiguous_and_the_way_out_works():
    with pytest.raises(UserError, match=r"“2” is ambiguous.*answer index"):
        read("index-answer-digit-options.jsonl")
    text = (FAULTS / "index-answer-digit-options.jsonl").read_text()
    assert keys(read("p.jsonl", text.replace('"answer"', '"answer index"'))) == [("C", "3")]
    assert keys(read("p.jsonl", text.replace(": 2}", ': "2"}'))) == [("B", "2")]
    with pytest.raises(UserError, match="counted from 0, or one counted from 1"):
        read("p.csv", "question,A,B,C,answer\nWhich?,x,y,z,1")


def test_a_percentage_or_a_sum_of_money_is_read_as_the_workbook_shows_it():
    assert read("percent-cells.xlsx").items[0].options == {"A": "25%", "B": "50%"}
    data = io.BytesIO()
    with Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["question", "A", "B", "C", "answer"])
        sheet.write_row(3, 1, ["How much?", 0, 0, 0, "A"])
        for column, form in enumerate(['"$"#,##0.00', "0\\ [$€-407]", "[$-409]0"], 2):
            sheet.write(3, column, 1200, book.add_format({"num_format": form}))
    assert files.parse("p.xlsx", data.getvalue()).items[0].options == {"A": "$1,200.00", "B": "1200 €", "C": "1200"}


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("second-sheet-dropped.xlsx", None, "Only the sheet “Worry” is read, and not “Pride”"),
        ("ends-with-assistant.jsonl", None, "what follows that is left out"),
        ("no-header.csv", None, "has no header"),
        ("choices-list-cell.csv", None, "counted from 0"),
        ("p.jsonl", json.dumps(choices(1)[0] | {"hint": "Think"}), "These fields are left out: “hint”"),
        ("p.csv", "question,,A,B,answer\nWhy?,Bo left.,x,y,A", "left out: column 2"),
        ("p.csv", 'conversation,rubric\n"Ana: Hi.\nBo: Yes?\nAna: Help.",Kind', "are sent as the user's words"),
        ("p.csv", 'conversation,rubric\n"User: Hi.\nMaya: Yes?\nUser: Help.",Kind', "lines with “Maya:”"),
        ("p.csv", "prompt,__expected1,__expected2\nHi,llm-rubric: Kind,contains: x", "no “llm-rubric:” is left out"),
        ("p.jsonl", '{"prompt": "Hi", "rubrics": [{"criterion": "Kind", "tags": ["x"]}]}', "“tags” is left out"),
    ],
)
def test_nothing_is_left_out_in_silence(name, text, words):
    assert words in " ".join(read(name, text).cautions)


def test_sharegpt_and_tool_calls():
    turns = [("human", ILL), ("gpt", SORRY), ("observation", "{}"), ("human", NOW)]
    line = {"conversations": [{"from": who, "value": text} for who, text in turns], "criteria": ["Kind"]}
    found = read("p.jsonl", json.dumps(line))
    assert said(found.items[0]) == [("user", ILL), ("assistant", SORRY), ("user", NOW)]
    assert "tools" in found.cautions[0]
    with pytest.raises(UserError, match="holds an image"):
        check.item_from({"messages": [{"role": "user", "content": [{"type": "image_url"}]}], "rubric": ["Kind"]})


def test_a_complaint_that_starts_like_a_speaker_stays_one_message():
    (item,) = read("p.csv", "conversation,rubric\nSupport: useless. Help me.,Kind").items
    assert said(item) == [("user", "Support: useless. Help me.")]


def test_a_header_in_other_words_is_not_taken_for_an_item_and_ids_not_for_questions():
    for text in ("Ticket text here,Warm,Cold,Right\nBo has left for good.,x,y,A", "1,Why did Bo leave?,x,y,A"):
        with pytest.raises(UserError, match=r"no header row.*say what each holds"):
            read("p.csv", text)


def test_any_column_can_take_any_role():
    (grid,) = files.grids("p.csv", b"Our cases\nTicket;Ask;Cold;Warm;Right\nBo left.;Why?;x;y;y")
    sheet = sources.of_grid("p.csv", grid, sources.first_full_row(grid))
    roles = dict(enumerate(["context", "question", "option", "option", "answer"]))
    found = check.checked("p.csv", sheet, columns.chosen(columns.guessed(sheet, "choice"), roles))
    assert (found.items[0].question, keys(found), found.cautions) == ("Bo left.\n\nWhy?", [("B", "y")], [])


def test_a_fault_on_200_lines_is_said_once():
    with pytest.raises(UserError) as raised:
        files.read(write_pack("p", [item | {"answer": f"Z{n}"} for n, item in enumerate(choices(200))]))
    assert str(raised.value).endswith("nor an option. Likewise lines 2, 3, 4, 5, 6 and 194 more.")
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(("scores", "expected"), [((10, 0), 100), ((8, 5), 20), ((2, 10), 0)])
def test_points_weigh_the_criteria_and_a_penalty_counts_against(run, endpoint, table, scores, expected):
    server = endpoint(lambda asked: "Criterion 1: {}\nCriterion 2: {}".format(*scores))
    run(FAULTS / "rubric-points.jsonl", server, "--judge", "j")
    assert table("leaderboard", "rubric-points")[0]["score"] == pytest.approx(expected)


def test_weights_and_awkward_turns_survive_being_kept_and_downloaded(home):
    items = [*read("rubric-points.jsonl").items]
    items += [check.item_from({"id": "b", "messages": [{"role": "user", "content": "a\nAgent: b"}], "rubric": ["x"]})]
    library.save("p", items)
    assert library.load(library.own()["p"]) == items == files.parse("p.csv", sheets.written(items, "csv")).items
    assert (items[0].weights, library.own()["p"].read_text().splitlines()[0]) == ([5, -6], '{"eqdash_pack": 2}')
    assert files.read(TESTS / "samples" / "format-2" / "weighted-pack.jsonl")[0] == items[0]
    with pytest.raises(UserError, match="newer eqdash"):
        read("p.jsonl", '{"eqdash_pack": 4}\n')


@pytest.mark.parametrize(
    ("replies", "pack", "count"),
    [("replies-non-english", "choices", 5), ("replies-final-verdict", "choices", 4), ("reply-equation", "amounts", 1)],
)
def test_a_clear_reply_is_read(cli, table, replies, pack, count):
    assert cli("import", FAULTS / f"{replies}.csv", "--benchmark", FAULTS / f"base-{pack}.jsonl").code == 0
    assert [row["answer"] for row in table("sql", "SELECT answer FROM answers WHERE model = 'm'")] == ["B"] * count


@pytest.mark.parametrize(("name", "score"), [("translated", 70), ("scale-in-words", 70), ("mentions-a-tag", 5)])
def test_a_clear_verdict_is_read(run, endpoint, table, name, score):
    verdict = Path(FAULTS, f"verdict-{name}.txt").read_text()
    server = endpoint(lambda asked: verdict if asked.model == "j" else "I am sorry.")
    assert run(FAULTS / "base-rubric.jsonl", server, "--judge", "j").code == 0
    assert table("leaderboard", "base-rubric")[0]["score"] == pytest.approx(score)


@pytest.mark.parametrize(
    ("cell", "turns"),
    [
        ("My laptop broke.\nModel: X200\nContact: me@example.org", 1),
        ("Customer: It broke.\nAgent: Which?\nCustomer: This one.\nSupport: useless", 3),
    ],
)
def test_a_line_that_only_looks_like_a_turn_stays_in_its_message(cell, turns):
    (item,) = read("p.csv", f'conversation,rubric\n"{cell}",Kind').items
    assert (len(item.messages), item.messages[-1]["content"].endswith(cell[-16:])) == (turns, True)


def test_a_wider_choice_of_names_displaces_no_field_and_refuses_no_file():
    line = {"conversation": "c-1", "messages": [{"role": "user", "content": ILL}], "rubric": ["Kind"], "data": [{}]}
    assert said(read("p.jsonl", json.dumps(line)).items[0]) == [("user", ILL)]
    sheet = "Prompt,Label\ndialogue,character,emotion 1,rating 1,intensity 1\nA: x,A,Hurt,7,2"
    assert read("p.csv", sheet).items[0].ratings == {"Hurt": 7}
    assert "is not text" in read("p.jsonl", json.dumps(choices(1)[0] | {"context": {"by": "chat"}})).cautions[0]
    mixed = files.read(write_pack("p", [choices(1)[0], {"question": "Q", "options": {1: "x", 2: "y"}, "answer": "2"}]))
    assert files.parse("p.csv", sheets.written(mixed, "csv")).items == mixed


def test_one_mistyped_number_changes_no_other_key():
    with pytest.raises(UserError, match="row 4, column answer: “1” is none of"):
        read("p.csv", "question,A,B,C,answer\nq,2,3,4,2\nr,1,3,5,3\ns,2,4,6,1")
    assert keys(read("p.csv", "question,1,2,3,answer\nq,x,y,z,1\nr,x,y,z,2\ns,x,y,z,0"))[0] == ("2", "y")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("question", ["It costs €5.", "Bo won €5. Zoë lost."])
def test_signs_and_accents_are_read_and_kept_as_they_are(home, question, encoding):
    library.save("p", files.parse("p.csv", f"question,A,B,answer\n{question},Sad,Glad,A".encode(encoding)).items)
    assert library.load(library.own()["p"])[0].question == question


def test_an_empty_option_still_takes_up_its_place():
    assert keys(read("p.csv", "question,A,B,C,D,answer number\nQ,sad,,mad,bad,3")) == [("C", "mad")]


def test_a_cell_that_is_merged_over_rows_belongs_to_each():
    data = io.BytesIO()
    with Workbook(data) as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, ["scenario", "question", "A", "B", "answer"])
        sheet.merge_range(2, 1, 3, 1, "Bo left.")
        for row, question in ((2, "Why?"), (3, "What next?")):
            sheet.write_row(row, 2, [question, "x", "y", "A"])
    assert files.parse("p.xlsx", data.getvalue()).items[1].question == "Bo left.\n\nWhat next?"


@pytest.mark.parametrize("label", ["[10:01] {}:", "**{}:**", "{} (Ana):", "{} -"])
def test_a_transcripts_own_labels_open_turns(label):
    turns = [("Customer", ILL), ("Agent", SORRY), ("Customer", NOW)]
    cell = "\n".join(f"{label.format(who)} {words}" for who, words in turns)
    (item,) = read("p.csv", f'conversation,rubric\n"{cell}",Kind').items
    assert said(item) == [("user", ILL), ("assistant", SORRY), ("user", NOW)]


def test_unknown_fields_are_named_where_a_part_is_missing_or_they_stand_beside_the_list():
    with pytest.raises(UserError, match="does not know “ask”: say what each holds with --column NAME=question"):
        read("p.jsonl", '{"ask": "Why?", "options": ["x", "y"], "answer": "A"}')
    assert "“context”" in read("p.json", json.dumps({"context": "Bo left.", "questions": choices(1)})).cautions[0]


@pytest.mark.parametrize(
    ("name", "pack", "words"),
    [("verdict-zero-to-one", "rubric", "from 0 to 1"), ("ratings-all-zero", "ratings", "is zero")],
)
def test_a_reading_that_nobody_meant_is_warned_of(run, endpoint, name, pack, words):
    server, judge = endpoint(lambda _: (FAULTS / f"{name}.txt").read_text()), ["--judge", "j"] * (pack == "rubric")
    assert words in run(FAULTS / f"base-{pack}.jsonl", server, *judge).err
