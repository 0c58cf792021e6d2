"""People's ratings from a spreadsheet, and the blind sheet that they fill in."""

import csv
from pathlib import Path

import pytest

from eqdash.core import tables
from tests import desk
from tests.helpers import HOSTILE, conversations, write_pack
from tests.talking import everyone, scripted

LONG = ["item", "model", "rater", "criterion", "score"]
RATED = "SELECT model, item, rater, criterion, score, reason FROM judgments WHERE endpoint = 'human rater' ORDER BY ALL"


@pytest.fixture(autouse=True)
def two_runs(run, endpoint):
    server = endpoint(lambda asked: everyone(asked) + f" I am {asked.model}." * (asked.model != "judge"))
    for model in ("acme-7b", "zeta-9b"):
        run(write_pack("p", scripted(8, turns=2)), server, "--judge", "judge", model=model)


def kept(home):
    return {path: path.read_bytes() for path in home.glob("judgments/*/*")}


@pytest.mark.parametrize(
    ("scale", "typed", "score"),
    [("1-5", "4", 7.5), ("0 to 100", "35", 3.5), ("-2..2", "−1", 2.5), ("6-1", "2", 8), ("0-1", "0,5", 5)],
)
def test_any_scale_is_kept_out_of_ten_and_importing_twice_adds_nothing(cli, table, home, scale, typed, score):
    path = desk.write("r.csv", [[], ["S1", "ACME-7B", "Ana", "is  warm.", typed]], LONG, separator=";")
    assert cli("import", path, "--benchmark", "p", f"--scale={scale}").code == 0
    assert [tuple(row.values()) for row in table("sql", RATED)] == [("acme-7b", "s1", "Ana", "Is warm", score, "")]
    before = kept(home)
    assert "nothing was added" in cli("import", path, "--benchmark", "p", f"--scale={scale}").out
    assert kept(home) == before


def test_a_whole_number_saved_with_a_point_still_names_its_item(cli, run, endpoint, table):
    numbered = [item | {"id": str(number)} for number, item in enumerate(scripted(2, turns=2), 1)]
    run(write_pack("numbered", numbered), endpoint(everyone), "--judge", "judge", model="acme-7b")
    path = desk.write("r.csv", [["2.0", "acme-7b", "Ana", "Is warm", "4.0"]], LONG)
    assert cli("import", path, "--benchmark", "numbered", "--scale=1-5").code == 0
    assert [(row["item"], row["score"]) for row in table("sql", RATED)] == [("2", 7.5)]


def test_each_kind_of_mistake_is_named_once_with_its_row_and_nothing_is_imported(cli, home):
    before, good = kept(home), ["s0", "acme-7b", "Ana", "Is warm", 3]
    changes = [
        (4, 3),
        (4, 6),
        (4, 0),
        (0, "s99"),
        (0, "s98"),
        (1, "nobody"),
        (3, "Is tall"),
        (4, "good"),
        (4, 4),
        (2, "people"),
    ]
    rows = [[*good[:place], value, *good[place + 1 :]] for place, value in changes]
    said = cli("import", desk.write("r.csv", rows, LONG), "--benchmark", "p", "--scale", "1-5").err
    for part in (
        "row 3, column score: the rating 6 is off the scale of 1 to 5. Likewise row 4.",
        "row 5, column item: p has no item “s99”. Likewise row 6.",
        "row 7, column model: “nobody” is no run",
        "row 8, column criterion",
        "row 9, column score: the rating “good” is not a number",
        "row 10, column score: Ana gave the same transcript another rating on row 2",
        "row 11, column rater",
    ):
        assert part in said
    assert "does not say its scale" in cli("import", desk.write("r.csv", [good], LONG), "--benchmark", "p").sentence
    assert kept(home) == before


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_a_blind_sheet_names_no_model_and_comes_back_as_ratings(cli, table, form):
    sheet = Path(f"sheet.{form}")
    assert cli("export", "sheet", "p", "-o", sheet, "--limit", 5).code == 0
    blank = tables.read_table("sheet", sheet.read_bytes(), {"code"}.issubset, 10**6)
    rows = [dict(zip(blank.header, cells, strict=True)) for cells in blank.rows.values()]
    assert len(rows) == 6 and len({row["item"] for row in rows}) == 3
    assert not any(word in str(rows) for word in ("acme", "zeta", "Musing", "Because"))
    assert "no ratings filled in" in cli("import", sheet).sentence
    rows[0] |= {"rater": "=Zoë", "reason": HOSTILE}
    filled = [row | dict.fromkeys(blank.header[6:9], 5) for row in rows]
    sheet.write_bytes(tables.written(blank.header, [row.values() for row in filled], form))
    assert "18 by =Zoë imported" in cli("import", sheet).out
    assert [(row["score"], row["total"]) for row in table("leaderboard", "p", "--judge", "people")] == [(100, 3)] * 2
    assert HOSTILE in {row["reason"] for row in table("sql", RATED)}
    assert "'=Zoë" in cli("sql", RATED, "--format", "csv").out
    assert "replace the ratings" in cli("export", "sheet", "p", "-o", sheet).sentence


def test_items_with_criteria_of_their_own_get_a_row_for_each(cli, run, endpoint, table):
    items = [item | {"rubric": [f"Names case {n}", "Is warm"]} for n, item in enumerate(scripted(3))]
    run(write_pack("own", items), endpoint(everyone))
    cli("export", "sheet", "own", "-o", "sheet.csv", "--scale", "0-3")
    with Path("sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"score": 3} for row in csv.DictReader(file)]
    assert cli("import", desk.write("back.csv", [row.values() for row in rows], rows[0]), "--rater", "Ana").code == 0
    assert [(row["score"], row["total"]) for row in table("leaderboard", "own")] == [(100, 3)]


def test_a_table_of_replies_with_scores_of_its_own_is_still_one_of_replies(cli):
    write_pack("one", conversations(1))
    path = desk.write("r.csv", [["m", "c0", "Sorry.", "Is warm", 4]], ["model", "item", "reply", "criteria", "score"])
    assert "1 replies imported" in cli("import", path, "--benchmark", "one.jsonl").out


def test_beside_columns_for_the_criteria_a_rating_column_is_left_out(cli, table):
    path = desk.write("r.csv", [["s0", "acme-7b", "Ana", 1, 5]], ["item", "model", "rater", "Is warm", "Rating"])
    assert "left out: “Rating”" in cli("import", path, "--benchmark", "p", "--scale", "1-5").out
    assert [row["score"] for row in table("sql", RATED)] == [0]
