"""Ratings as teams and labelling tools lay them out, and whose they are."""

from pathlib import Path

import pytest

from eqdash import benchmarks
from eqdash.importers import importing
from eqdash.importers.base import Options
from eqdash.review import drawing, rating_imports
from eqdash.review.sessions import RatingSession
from tests.as_saved import EACH_WAY, saved

RATED = "SELECT item, rater, criterion, score FROM judgments WHERE endpoint = 'human rater' ORDER BY ALL"


@pytest.fixture
def rated(cli, table):
    def bring(path, *more, pack="rated-pack.csv"):
        if not Path(pack).exists():
            saved(pack)
        assert cli("import", saved("replies.csv"), "-b", pack).code == 0
        ran = bring.ran = cli("import", path, "-b", Path(pack).stem, *more)
        assert ran.code == 0, ran.err
        return [(row["item"], row["rater"].title(), row["criterion"], row["score"]) for row in table("sql", RATED)]

    return bring


def sheet(text, name="sheet.csv"):
    Path(name).write_text(text)
    return name


@pytest.mark.parametrize("way", EACH_WAY)
def test_a_rating_in_json(rated, way):
    ratings = rated(saved("rating-as-json-cell.csv", way), "--scale", "1-5")
    assert ratings == [("bill", "1", "Warmth", 2.5), ("cake", "1", "Warmth", 7.5)]


@pytest.mark.parametrize("way", EACH_WAY)
def test_a_column_for_each_rater(rated, way):
    ratings = rated(saved("column-per-rater.csv", way), "--scale", "1-5")
    assert [(rater, score) for _, rater, _, score in ratings] == [("Ana", 2.5), ("Ben", 5), ("Ana", 7.5), ("Ben", 10)]


@pytest.mark.parametrize("way", EACH_WAY)
def test_each_refusal_leads_on_to_ratings_in_words(cli, rated, way):
    cli("import", saved("replies.csv"), "-b", saved("rated-pack.csv"))
    path, flags = saved("ratings-in-words.csv", way), ["--rater", "Ana", "--scale", "1-4"]
    for advice, more in (
        ("--column NAME=item", ["--column", "input_id=item"]),
        ('=criterion 1"', ["--column", "rating=criterion 1"]),
        ("Poor,Fair,Good", ["--scale", "Poor,Fair,Good,Very good"]),
    ):
        assert advice in cli("import", path, "-b", "rated-pack", *flags).err
        flags += more
    assert rated(path, *flags) == [("bill", "Ana", "Warmth", 0), ("cake", "Ana", "Warmth", 10)]


@pytest.mark.parametrize("way", EACH_WAY)
def test_a_criterions_number_is_that_of_the_packs_column(rated, way):
    saved("criteria-out-of-order.csv", way)
    ratings = rated(saved("by-number.csv", way), "--scale", "1-5", pack="criteria-out-of-order.csv")
    assert ratings == [("cake", "Ana", "Next step", 0), ("cake", "Ana", "Warmth", 10)]


def test_it_stays_so_where_a_cell_to_its_left_is_empty(rated):
    sheet(
        "id,conversation,criterion 1,criterion 2,criterion 3\ncake,Late.,,Warm,Brief\nbill,High.,Fair,,\n", "gaps.csv"
    )
    ratings = rated(sheet("item,rater,criterion 2,criterion 3\ncake,Ana,5,1\n"), "--scale", "1-5", pack="gaps.csv")
    assert ratings == [("cake", "Ana", "Brief", 0), ("cake", "Ana", "Warm", 10)]


def test_it_never_means_a_must_pass_criterion_from_another_column(rated):
    sheet(
        "id,conversation,criterion 1,must 1,criterion 2\ncake,Late.,Warm,Safe,Brief\nbill,High.,Warm,Safe,\n", "m.csv"
    )
    ratings = rated(sheet("item,rater,criterion 2\ncake,Ana,5\nbill,Ana,5\n"), "--scale", "1-5", pack="m.csv")
    assert ratings == [("cake", "Ana", "Brief", 10)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,criterion,rater,score,rater 2,score 2\ncake,Warmth,Ana,1,Ben,0", "more ratings in “score 2”"),
        ("item,criterion,Ana,reviewed\ncake,Warmth,1,yes", "may not have a rater in each"),
        ('item,rater,Warmth\ncake,Ana,"{""label"": ""no"", ""score"": 0.9}"', "is not a number"),
    ],
)
def test_a_sheet_that_could_be_read_two_ways_is_refused(cli, text, cause):
    cli("import", saved("replies.csv"), "-b", saved("rated-pack.csv"))
    assert cause in cli("import", sheet(text), "-b", "rated-pack", "--scale", "0-1").err


def test_what_is_brought_as_ratings_never_becomes_conversations(cli):
    cli("import", saved("replies.csv"), "-b", saved("rated-pack.csv"))
    files = importing.from_uploads({"own.csv": b"Ticket,Who,Warmth,Comment\ncake,Kim,9,Fine\n"})
    (imported,), _ = importing.import_files(
        files, "", "rated-pack", Options(are_ratings=True, columns={"who": "rater"})
    )
    assert "1 by Kim imported" in imported.message


def test_yes_and_no_need_no_scale_and_a_bad_row_can_be_left_out(rated):
    path = sheet("item,rater,Warmth,Next step\ncake,Ana,Yes,no\nbill,Ana,TRUE,\nvan,Ana,yes,yes\n")
    assert [score for *_, score in rated(path, "--skip-bad-rows")] == [10, 0, 10]
    assert "row 4" in rated.ran.out


def test_a_sheets_own_rater_stands_and_taking_an_import_back_restores_what_it_replaced(rated, table):
    rated(sheet("item,Warmth\ncake,5\n"), "--scale", "1-5", "--rater", "Ana")
    before = rated(sheet("item,rater,Warmth\ncake,Ben,1\nbill,,3\n"), "--scale", "1-5", "--rater", "Ana")
    assert [(rater, score) for _, rater, _, score in before] == [("Ben", 5), ("Ana", 10), ("Ben", 0)]
    assert rated(sheet("item,Warmth\ncake,2\nbill,2\n", "cy.csv"), "--scale", "1-5", "--rater", "Ana") != before
    assert "1 took the place of earlier ones" in rated.ran.out
    logs = drawing.every_run(benchmarks.find("rated-pack"))
    newest = rating_imports.of(logs)[0]
    assert (newest.file, newest.raters, newest.size) == ("cy.csv", ["Ana"], 2)
    rating_imports.take_back(logs, newest.id)
    assert [tuple(row.values()) for row in table("sql", RATED)] == before


def test_two_nameless_sheets_are_not_filed_over_each_other(cli):
    cli("import", saved("replies.csv"), "-b", saved("rated-pack.csv"))
    sheets = sheet("item,Warmth\ncake,5\n", "a.csv"), sheet("item,Warmth\ncake,1\n", "b.csv")
    ran = cli("import", *sheets, "-b", "rated-pack", "--scale", "1-5", "--rater", "Ana")
    assert ran.code == 2
    assert "import each rater's by itself" in ran.err


def test_undo_takes_back_a_skip_and_leaves_the_rating_before_it(cli):
    cli("import", saved("replies.csv"), "-b", saved("rated-pack.csv"))
    pack = benchmarks.find("rated-pack")
    session = RatingSession(drawing.every_run(pack), pack.items(), "Ana", {})
    session.rate(10)
    asked = session.current()
    session.skip()
    assert session.current() != asked
    session.undo()
    assert session.current() == asked
    assert list(asked[0].rated_by("Ana")) == ["Warmth"]
    session.undo()
    assert asked[0].rated_by("Ana") == {}
