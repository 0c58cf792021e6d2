import csv
import io
import json
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from eqdash import benchmarks
from eqdash.core import limits
from eqdash.core.errors import UserError
from eqdash.packs import columns, files, sheets
from tests.helpers import choices, write_pack

CHOICES = [
    ["id", "dimension", "question", "A", "B", "C", "answer"],
    ["søren", "emotion", "Søren paid £20; Zoë said “no”,\nand left. What now?", "None", "NA", "007", "C"],
    ["josé", "mission", 'José asks: "why?"', "Écouter", "Ignore", "", "A"],
]
RATINGS = [
    ["id", "dialogue", "character", "emotion 1", "rating 1", "emotion 2", "rating 2"],
    ["a", "Zoë: It cost £9.\nBjørn: Fine.", "Bjørn", "Wütend", "6.5", "Calm", "2"],
]


def items_in(name, data):
    return files.parse(name, data).items


def text(rows, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(rows)
    return out.getvalue()


def workbook(rows, far=False):
    data = io.BytesIO()
    with Workbook(data) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = book.add_worksheet()
        for number, row in enumerate(rows, 2):
            sheet.write_row(number, 1, [float(cell) if cell in ("6.5", "2") else cell for cell in row])
        if far:
            sheet.write("XFD1048576", "x")
    return data.getvalue()


def swapped(rows, changes):
    return [rows[0], *([*row[:-3], *(changes.get(cell, cell) for cell in row[-3:])] for row in rows[1:])]


WAYS = {
    "semicolons": lambda rows: text(rows, ";").encode(),
    "sep line": lambda rows: ("sep=;\r\n" + text(rows, ";")).encode(),
    "windows-1252": lambda rows: text(rows).encode("cp1252"),
    "byte-order mark": lambda rows: text(rows).encode("utf-8-sig"),
    "utf-16 with tabs": lambda rows: text(rows, "\t").encode("utf-16"),
    "title": lambda rows: text([["Our question set, 2026"], [], *rows]).encode(),
    "empty rows": lambda rows: text([rows[0], [], [""] * 7, *rows[1:], [" "]]).encode(),
    "header case": lambda rows: text([[f" {name.swapcase()} " for name in rows[0]], *rows[1:]]).encode(),
    "decimal commas": lambda rows: text(swapped(rows, {"6.5": "6,5"}), ";").encode(),
    "answer as text": lambda rows: text(swapped(rows, {"C": "007", "A": "éCOUTER"})).encode(),
    "xlsx": workbook,
}


@pytest.mark.parametrize("way", WAYS)
def test_a_pack_saved_any_way_gives_the_same_prompts_and_score(run, endpoint, table, way):
    for name, rows, reply in (("c", CHOICES, "C"), ("r", RATINGS, "Wütend: 6\nCalm: 2")):
        clean, other = (endpoint(lambda _, reply=reply: reply) for _ in range(2))
        Path(f"{name}-clean.csv").write_bytes(text(rows).encode())
        (path := Path(f"{name}-other.{'xlsx' if way == 'xlsx' else 'csv'}")).write_bytes(WAYS[way](rows))
        run(f"{name}-clean.csv", clean, "--concurrency", 1)
        run(path, other, "--concurrency", 1)
        assert [asked.prompt for asked in other.asked] == [asked.prompt for asked in clean.asked]
        assert "£" in "".join(asked.prompt for asked in other.asked)
        assert table("leaderboard", path.stem)[0]["score"] == table("leaderboard", f"{name}-clean")[0]["score"]


def test_options_stay_as_typed():
    assert items_in("p.xlsx", workbook(CHOICES))[0].options == {"A": "None", "B": "NA", "C": "007"}


@pytest.mark.parametrize(
    "sheet",
    ['dialogue,character,ratings\nA: x,A,"Hurt: 6,5; Calm: 2"', "dialogue,character,Hurt,Calm,Proud\nA: x,A,6.5,2,"],
)
def test_ratings_may_stand_in_one_cell_or_a_column_each(sheet):
    assert items_in("p.csv", sheet.encode())[0].ratings == {"Hurt": 6.5, "Calm": 2}


def test_every_mistake_is_named_with_its_line_before_any_call(run, endpoint, home):
    good, server = choices(6), endpoint()
    lines = [good[0], good[1] | {"answer": "Z"}, good[2] | {"id": "q0"}, good[3] | {"question": " "}, [1]]
    write_pack("p", lines)
    with Path("p.jsonl").open("a") as file:
        file.write(
            '\n{"question": "cut\n' + json.dumps({"dialogue": "A: x", "character": "A", "ratings": {"Hurt": 11}})
        )
    ran = run("p.jsonl", server)
    causes = [
        "2, answer: “Z”",
        "3, id",
        "4, question",
        "5: this is not valid",
        "7: this is not valid",
        "8: this is a ratings item in a pack of choice items",
    ]
    for line, cause in zip(ran.err.splitlines(), causes, strict=True):
        assert line.startswith(f"p.jsonl, line {cause}")
    assert (ran.code, server.asked, home.exists()) == (2, [], False)


@pytest.mark.parametrize(
    ("sheet", "words"),
    [
        ("Title\n\nquestion,A,B,Answer\nQ,x,y,z", "row 4, column Answer: “z” is none of"),
        ("question,A,B,answer\nQ,B,A,a", "row 2, column answer: “a” is one option's label and another's text"),
        ("question,A,B,answer\nQ,x,,A", "row 2, column B: a question needs 2"),
        ("question,A,B,answer\nWell, well,x,y,A", "row 2: the row has more cells"),
        ('question,A,B,answer\n"Q,x,y,A\nR,x,y,A', "row 2: a quotation mark"),
        ("question,A,A,answer\nQ,x,y,A", "two columns have this name"),
        ("question,A,B\nQ,x,y", "column answer: the header has no such column"),
        ("dialogue,character,emotion 1,rating 1\nA: x,A,Hurt,high", "row 2, column rating 1: “high” is not a rating"),
        (
            "conversation,criterion 1\nAssistant: b,Kind",
            "row 2, column conversation: the conversation has no message from the user",
        ),
        ("dialogue,character,Hurt,Priority\nA: x,A,3,1", "column Priority: if this is an emotion"),
        ('question\tA\tB\tanswer\n"Fine," she said.\tx\ty\tA', "row 2: a quotation mark"),
        ("question,Option A,Option B,Optoin C,answer\nQ,x,y,z,C", "column Optoin C: if this means “option C”"),
        ("question,A,B,Opton C,answer\nQ,x,y,z,A", "column Opton C: if this means “C”"),
        ("question,A,B,Corect answer\nQ,x,y,A", "column Corect answer: if this means “correct answer”"),
        ("conversation,criterion 1,criteron 2\nHi,Kind,Brief", "column criteron 2: if this means “criterion 2”"),
        ("dialogue,character,emotion 1,rating 1,emotoin 2,rating 2\nA: x,A,Hurt,1,Calm,2", "“emotion 2”[^\n]*$"),
        ("question,A,B,answer," + ",".join(f"x{n}" for n in range(500)), "limit of 500 columns"),
        ("name,age\nAna,3", "no header row"),
        ("question,A,B,answer\n", "holds no items"),
    ],
)
def test_a_wrong_or_ambiguous_sheet_names_the_row_column_and_cause(sheet, words):
    with pytest.raises(UserError, match=words):
        items_in("p.csv", sheet.encode())


def test_input_past_the_limits_is_refused(monkeypatch):
    with Path("big.csv").open("wb") as file:
        file.truncate(limits.PACK_BYTES + 1)
    with pytest.raises(UserError, match="limit of 100 MB"):
        files.read(Path("big.csv"))
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(limits.PACK_BYTES + 1))
    with pytest.raises(UserError, match="unpacked"):
        files.read(Path("bomb.xlsx"))
    with pytest.raises(UserError, match="far outside"):
        items_in("p.xlsx", workbook(CHOICES, far=True))
    with pytest.raises(UserError, match=r"line 1: .* limit of 100,000"):
        files.read(write_pack("p", [choices(1)[0] | {"question": "x" * 100_001}]))
    monkeypatch.setattr(limits, "PACK_ITEMS", 3)
    with pytest.raises(UserError, match="limit of 3 items"):
        files.read(write_pack("p", choices(5)))


@pytest.mark.parametrize("form", ["csv", "xlsx"])
@pytest.mark.parametrize("kind", columns.LAYOUTS)
def test_templates_and_downloaded_packs_read_back(kind, form):
    assert [item.kind for item in items_in(f"t.{form}", sheets.template(kind, form))] == [kind] * 3
    items = benchmarks.find(columns.LAYOUTS[kind].starter).items()
    assert items_in(f"t.{form}", sheets.written(items, form)) == items


def test_a_pack_cannot_take_a_built_in_benchmarks_name(run, endpoint):
    assert "built-in" in run(write_pack("awarellm", choices(2)), endpoint()).sentence


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["A", "B", "role", "content"]), inner),
    max_leaves=6,
)
FIELDS = st.sampled_from(
    ["id", "question", "options", "answer", "dialogue", "character", "ratings", "messages", "rubric"]
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.binary(max_size=60).map(b"question,A,B,answer\n".__add__)
    | st.dictionaries(FIELDS, VALUES, max_size=4).map(lambda d: json.dumps(d).encode())
)
def test_any_file_gives_items_or_a_sentence(data):
    try:
        assert items_in("p.txt", data)
    except UserError as error:
        assert str(error).startswith("p.txt")


def test_a_scenario_column_comes_before_the_question_and_a_row_number_is_no_option():
    (item,) = items_in("p.csv", b"Question,set one\nN,Scenario,Question,A,B,Answer\n1,Bo left.,Why?,x,y,B")
    assert (item.question, list(item.options)) == ("Bo left.\n\nWhy?", ["A", "B"])


def test_ids_may_start_at_zero():
    path = write_pack("p", [item | {"id": n} for n, item in enumerate(choices(3))])
    assert [item.id for item in files.read(path)] == ["0", "1", "2"]


def test_a_column_that_is_left_out_is_named_before_any_call(run, endpoint):
    header = "Case #,Ticket text,Customer message,Question,A,B,Answer,Option used,Notes,Unused"
    Path("p.csv").write_text(f"{header}\n7,Late again,I am done.,How do they feel?,Angry,Glad,A,2,Check,\n")
    server = endpoint(lambda _: "A")
    ran = run("p.csv", server)
    assert ran.err.startswith("These columns are left out: “Case #”, “Ticket text”, “Option used”. Name one “context”")
    assert "I am done.\n\nHow do they feel?" in server.asked[0].prompt


@pytest.mark.parametrize("kind", columns.LAYOUTS)
def test_a_template_has_no_column_that_is_left_out(kind):
    Path("t.csv").write_bytes(sheets.template(kind, "csv"))
    assert files.read_with_cautions(Path("t.csv")).cautions == []
