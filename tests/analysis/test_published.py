"""The shipped figures, with no download."""

import csv
import statistics
from itertools import pairwise
from pathlib import Path

import pytest

from eqdash.analysis import compare, items, leaderboard
from eqdash.core import lookups
from eqdash.core.paths import DATA
from eqdash.report import full
from eqdash.store.database import Store
from tests.helpers import ROOT, dialogues, expected, write_pack


def test_every_figure_file_is_loaded_with_a_source_and_every_name_is_linked():
    store = Store()
    credited = set(store.query("SELECT file FROM figures.sources WHERE credit NOT NULL AND date NOT NULL")["file"])
    for path in (ROOT / "data/figures").glob("*.csv"):
        assert len(store.query(f'FROM figures."{path.stem}"')) == len(list(csv.DictReader(path.open())))
        assert path.name in credited | {"sources.csv"}
    assert store.query("FROM figures.published WHERE vendor IS NULL")["model"].tolist() == ["openrouter/horizon-alpha"]


def test_judgemark_has_symbls_nine_rows_and_recomputes_24_of_26(table):
    rows = table("judges", "judgemark-v1")
    for symbl in csv.DictReader((ROOT / "data/figures/judgemark_v1_symbl.csv").open()):
        (row,) = (row for row in rows if row["judge"].endswith(symbl["judge"]))
        assert row["judgemark"] == float(symbl["judgemark"])
        assert row["source"] == ("vendor-reported" if "nebula" in row["judge"] else "published")
    gaps = [abs(row["judgemark"] - row["recomputed"]) for row in rows if row["source"] == "published"]
    assert (len(gaps), sum(gap <= 0.01 for gap in gaps)) == (26, 24)
    assert len(table("judges", "judgemark-v1", "--april-2024")) == 9


@pytest.mark.parametrize("want", expected("pairs"), ids=lambda want: want["b"])
def test_gaps_intervals_and_p_match_the_expected(table, want):
    (row,) = table("compare", "eq-bench-v2", want["a"], want["b"])
    for column in ("items", "difference", "ci_low", "ci_high"):
        assert row[column] == pytest.approx(float(want[column]), abs=6e-5)
    assert row["p"] == row["p_holm"] == pytest.approx(float(want["p"]), rel=1e-3)


def test_only_one_of_the_85_neighbouring_pairs_differs_and_the_leaders_rank_is_a_range():
    results = Store().results("eq-bench-v2")
    runs = [row for row in leaderboard.summaries(results) if row.key]
    assert sum(compare.measured(results, a, b).gap.p < 0.05 for a, b in pairwise(runs)) == 1
    assert runs[0].rank_low == 1 < runs[0].rank_high
    assert sum(row.score < 38.89 and "does not beat" in row.note for row in runs) == 7


def test_a_gap_that_holm_takes_away_says_why(cli):
    said = cli("compare", "eq-bench-v2", "gpt-4-0314", "mistral-medium", "gpt-4-0613", "gpt-4-0125-preview").out
    assert "does not survive the correction for testing 6 pairs" in said
    assert "could detect a gap of about" in said


@pytest.mark.parametrize(("model", "code"), [("gpt-3.5-turbo-0613", 1), ("gpt-4-0314", 0), ("mistral-medium", 3)])
def test_the_gate(cli, model, code):
    ran = cli("gate", "eq-bench-v2", model, "--baseline", "gpt-4-1106-preview", "--tolerance", 3)
    assert ran.code == code
    assert ran.out.startswith({0: "Pass", 1: "Fail", 3: "Inconclusive"}[code])
    assert "Items that got worse" in ran.out


def test_the_baselines_agree_with_the_quoted_ones(table):
    def baselines(*arguments):
        return [row for row in table("leaderboard", *arguments, "--baselines") if row["source"] == "baseline"]

    assert [row["score"] for row in baselines("eq-bench-v2")] == [
        pytest.approx(38.89, abs=0.005),
        pytest.approx(53, abs=0.5),
    ]
    found = {(row["model"], row["dimension"]): row["score"] for row in baselines("awarellm", "--by", "dimension")}
    assert [round(found["the longest option", name]) for name in ("capability", "mission", "perspective")] == [
        26,
        43,
        85,
    ]
    assert found["the first option", "emotion"] == 29


def test_the_correlations_agree_with_the_quoted_ones(table):
    found = {(row["version"], row["against"]): (round(row["r"], 2), row["n"]) for row in table("correlation")}
    assert [found[key] for key in (("v1", "mmlu"), ("v2", "mmlu"), ("v2", "arena_elo"))] == [
        (0.97, 16),
        (0.83, 44),
        (0.72, 74),
    ]


def test_todays_models_get_an_unpaired_verdict_and_hear_where_the_boards_disagree(cli):
    ran = cli("compare", "eq-bench-4", "claude-fable-5", "claude-opus-4-8", "gpt-5.5")
    assert "claude-fable-5 is ahead (unpaired)" in ran.out
    assert "The boards disagree. On EQ-Bench 3, claude-fable-5 and claude-opus-4-8 are too close" in ran.out
    assert "is cheaper" in ran.out
    assert "favour themselves" in ran.err


@pytest.mark.parametrize(
    ("names", "words"),
    [(["gpt-4-0613", "GPT-4-0613"], "same run"), (["gpt-4-0613", "claude-2.1"], "only a published total")],
)
def test_what_cannot_be_tested_says_why(table, names, words):
    (row,) = table("compare", "eq-bench-v2", *names)
    assert words in row["verdict"]
    assert row["p"] is None
    assert row["difference"] is not None


def test_one_model_still_shows_its_score(cli):
    assert "84.8 (82.4 to 87.2)" in cli("compare", "eq-bench-v2", "gpt-4-0613").sentence


def test_runs_under_different_settings_carry_a_warning_that_names_it(cli):
    assert "revision pass (on against off)" in cli("compare", "eq-bench-v2", "gpt-4-0613", "gpt-4-0125-preview").err


def test_todays_boards_are_held_against_todays_arena(cli, table):
    def by_model(file, column):
        with (DATA / "figures" / file).open() as rows:
            return {lookups.model(row["model"], file).id: float(row[column]) for row in csv.DictReader(rows)}

    ratings, scores = by_model("arena.csv", "arena_elo"), by_model("eq_bench_4.csv", "elo")
    # The board's own figures, for gemini-4-argon-high and claude-opus-5.5-high.
    assert (ratings["gemini-4-argon"], ratings["claude-opus-5-5"]) == (1525, 1508)
    both = sorted(ratings.keys() & scores.keys())
    rows = {row["version"]: row for row in table("correlation")}
    assert rows["eq-bench-4"]["n"] == len(both) >= 24
    expected = statistics.correlation([ratings[model] for model in both], [scores[model] for model in both])
    assert rows["eq-bench-4"]["r"] == pytest.approx(expected, abs=1e-4)
    assert {"eq-bench-3", "judgemark-v4"} <= rows.keys()
    assert "follows general strength only in part.\nclaude-opus-5 and" in cli("correlation").out


def test_the_reports_worst_items_are_the_first_on_items_with_the_pass_that_counts(cli, table, fetched):
    results = Store().results("eq-bench-v2")
    for row in [row for row in leaderboard.summaries(results) if row.has_replies][:12]:
        assert items.worst(results, row, 2)["item"].tolist() == items.table(results, row)["item"].tolist()[:2]


def test_a_revised_reading_stands_above_the_revised_reply(run, endpoint, cli):
    reply = f"First pass:\nHurt: 8\nProud: 10\n\nCritique: {'Too high. ' * 120}\n\nRevised:\nHurt: 7\nProud: 10"
    run(write_pack("d", dialogues(1)), endpoint(lambda _: reply), "--revise")
    report = full.html(Store(), ["m"], ["d"])
    assert "from its revised pass:</b> Hurt 7/10" in report
    assert "…Revised:\nHurt: 7" in report


def test_an_exported_store_is_marked_for_duckdb_1(cli):
    cli("export", "store", "-o", "all.duckdb")
    # The file's storage version stands after its checksum and "DUCK". DuckDB 1.0 reads 64.
    assert Path("all.duckdb").read_bytes()[8:20] == b"DUCK" + (64).to_bytes(8, "little")
