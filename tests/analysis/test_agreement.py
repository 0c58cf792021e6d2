"""Judges against people: the published studies, and a team's own ratings."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from eqdash import benchmarks
from eqdash.benchmarks import experts
from eqdash.cli import rebuild
from eqdash.core import lookups
from eqdash.core.paths import DATA
from eqdash.scoring import agreement
from eqdash.tasks.behaviours import BEHAVIOURS
from tests import desk
from tests.helpers import TESTS, write_pack
from tests.talking import case, everyone, scripted


@pytest.mark.parametrize("name", ["lend-an-ear", "mentalalign"])
def test_the_published_agreement_is_reproduced(table, name):
    found = {(row["criterion"], row["rater"], row["against"]): row for row in table("agreement", name)}
    with (TESTS / "expected" / f"{name.replace('-', '_')}_agreement.csv").open() as file:
        expected = list(csv.DictReader(file))
    assert len(found) == {"lend-an-ear": len(expected), "mentalalign": 32}[name]
    for row in expected:
        own = found[row.pop("criterion"), row.pop("rater"), row.pop("against", "people")]
        assert {column: own[column] for column in row} == pytest.approx({k: float(v) for k, v in row.items()}, abs=6e-5)
        assert own["ci_low"] < own["kappa"] < own["ci_high"]


def test_the_shipped_scores_of_judges_are_those_of_the_ratings(tmp_path, table):
    rebuild.judges_against_experts(tmp_path)
    file = "figures/judges_against_experts.csv"
    assert (tmp_path / file).read_text() == (DATA / file).read_text()
    assert [round(row["score"], 1) for row in table("leaderboard", "lend-an-ear")] == [60.0, 55.5, 52.3]


def test_a_replay_of_geminis_ratings_scores_60_and_is_shown_when_it_is_picked(mirror, cli, run, endpoint, table):
    assert cli("fetch", "lend-an-ear").code == 0
    published = lookups.table(f"ratings/{experts.RATINGS['lend-an-ear'].file}")
    given = {row["item"]: row for row in published if row["rater"] == "gemini-2.5-pro"}
    items = benchmarks.find("lend-an-ear").items()

    def replay(asked):
        (item,) = (item for item in items if item.conversation in asked.prompt)
        return f"```json\n{json.dumps({name: int(given[item.id][name]) for name in BEHAVIOURS})}\n```"

    server = endpoint(replay)
    assert "replay on lend-an-ear: 60.03 (95% interval" in run("lend-an-ear", server, model="replay").out
    kappas = {
        name: [r["kappa"] for r in table("agreement", "lend-an-ear") if r["rater"] == name]
        for name in ("replay", "gemini-2.5-pro")
    }
    assert kappas["replay"] == pytest.approx(kappas["gemini-2.5-pro"])
    assert table("compare", "lend-an-ear", "replay", "gpt-4o")[0]["verdict"] == "too close to call (unpaired)"
    assert len(table("items", "lend-an-ear", "-m", "replay")) == 50
    said = run("starter-conversations", server, "--judge", "replay", "--judge", "gpt-4o", "--dry-run").err
    assert "the judge replay agrees at 60.0 out of 100 on Lend an Ear" in said
    assert "0.72 points of 5 too generous on MentalAlign, and put 5 of 36" in said


@pytest.mark.parametrize("seed", range(5))
def test_kappa_is_one_less_the_disagreement_within_pairs_over_that_of_all_pairings(seed):
    rng = np.random.default_rng(seed)
    one = rng.integers(0, 11, 40).astype(float)
    other = np.clip(one + rng.integers(-3, 5, 40), 0, 10)
    found = agreement.kappa(one, other, np.arange(40) // 2)
    assert found.value == pytest.approx(1 - ((one - other) ** 2).mean() / (np.subtract.outer(one, other) ** 2).mean())
    assert found == pytest.approx(agreement.kappa(3 * other + 1, 3 * one + 1, np.arange(40) // 2))
    # Rating each transcript again under another model's name is no more evidence.
    assert found == pytest.approx(agreement.kappa(np.tile(one, 3), np.tile(other, 3), np.tile(np.arange(40) // 2, 3)))


def ratings(name, rows, header=("item", "model", "rater", "criterion", "score")):
    return desk.write(name, rows, header)


@pytest.fixture
def tickets(cli, endpoint):
    cli("import", desk.write("t.csv", desk.rows(40)), "--benchmark", "tickets", *desk.rubric())
    server = endpoint(desk.judge)
    judging = "judge", "tickets", "--judge", "j", "--base-url", server.url
    assert cli(*judging).code == 0
    return judging


def rate(cli, count, raters=("Ana", "Bo"), warmth=desk.warmth):
    rows = [[n, rater, warmth(n), n // 2 % 2 * 4 + 1] for n in range(1, count + 1) for rater in raters]
    path = ratings("r.csv", rows, ["Item", "Rater", desk.WARM.upper(), "criterion 2"])
    return cli("import", path, "--benchmark", "tickets", "--scale", "1-5")


def test_a_judge_is_trusted_on_one_criterion_and_not_on_another(tickets, cli, table):
    assert "Nobody has checked" not in (said := cli("agreement", "tickets")).out and "nobody has rated" in said.out
    assert "160 by Ana, Bo imported" in rate(cli, 40).out
    found = {(row["criterion"], row["rater"], row["against"]): row for row in table("agreement", "tickets")}
    assert list(next(iter(found.values()))) == [
        "criterion",
        "rater",
        "against",
        "n",
        "kappa",
        "ci_low",
        "ci_high",
        "bias",
        "model_r",
        "pairs",
        "reversed",
        "misses",
        "caught",
        "false_alarms",
    ]
    assert [found[desk.WARM, "Ana", "Bo"]["kappa"], found[desk.WARM, "j", "people"]["bias"]] == pytest.approx([1, 0.8])
    assert found[desk.FIX, "j", "people"]["kappa"] == pytest.approx(0)
    said = cli("agreement", "tickets").out
    assert "On “Is warm”, j can be trusted" in said and "On “Offers a fix”, j can't be trusted" in said
    assert "harder test" in said


@pytest.mark.parametrize(
    ("count", "warmth", "why"),
    [
        (6, desk.warmth, "only 6 transcripts of 6 items; rate at least 14 more"),
        (30, lambda n: 4, "gave all 30 transcripts 7.5"),
    ],
)
def test_too_few_ratings_or_ratings_that_never_vary_give_no_kappa(tickets, cli, table, count, warmth, why):
    rate(cli, count, ["Ana"], warmth)
    assert [row["kappa"] for row in table("agreement", "tickets") if row["criterion"] == desk.WARM] == [None]
    said = cli("agreement", "tickets").out
    assert "On “Is warm”, we can't tell yet" in said and why in said


def test_rewording_a_criterion_keeps_the_ratings_of_the_others(tickets, cli, table):
    from eqdash.packs import editing

    rate(cli, 30, ["Ana"])
    assert editing.reword("tickets", desk.FIX, "Sends a new one") == 40
    for _ in ("before the judge is asked again", "and after"):
        assert [(row["criterion"], row["n"]) for row in table("agreement", "tickets")] == [(desk.WARM, 30)]
        assert cli(*tickets).code == 0


def test_people_rank_the_sample_that_they_rated_and_can_reverse_the_judge(run, cli, endpoint, table, tmp_path, home):
    server = endpoint(lambda asked: "" if asked.model == "mute" and case(asked) % 2 else everyone(asked))
    for model in ("warm", "cold", "mute"):
        run(write_pack("p", scripted(30, turns=2)), server, "--judge", "judge", model=model)
    assert "Nobody has checked the judge judge" in cli("compare", "p", "warm", "cold").err
    scores = {"warm": lambda n: n % 2 + 5, "cold": lambda n: 9 + n % 2, "mute": lambda n: 8}
    rows = [
        [f"s{n}", model, "Ana", criterion, score(n)]
        for n in range(12)
        for model, score in scores.items()
        for criterion in (1, 2, 3)
        # The same words from two models are one transcript, and an empty reply is none.
        if model != "mute"
    ]
    assert cli("import", ratings("r.csv", rows), "--benchmark", "p").code == 0

    def board(*judge):
        return [
            (row["model"], row["score"], row["total"], row["position"]) for row in table("leaderboard", "p", *judge)
        ]

    assert (
        board("--judge", "people")
        == board("--judge", "ana")
        == [("cold", 95, 12, 1), ("warm", 55, 12, 2), ("mute", 25, 12, 3)]
    )
    gate = "gate", "p", "cold", "--baseline", "warm", "--tolerance", 3, "--judge", "people"
    assert "is unchecked on 18 of 30 must-pass items" in cli(*gate).out
    assert board()[0] == ("warm", 90, 30, 1)
    (overall,) = (row for row in table("agreement", "p") if row["criterion"] == "all")
    assert (overall["n"], overall["pairs"], overall["reversed"]) == (30, 3, 2)
    said = cli("compare", "p", "warm", "cold").err
    assert (
        "People have checked the judge judge." in said and "disagree with the judge, and put cold ahead of warm" in said
    )
    cli("report", "p", "warm", "cold")
    assert "People have checked the judge" in Path("eqdash-report.html").read_text()

    query = "SELECT rater, count(*) AS n FROM judgments WHERE model = 'cold' GROUP BY ALL ORDER BY rater"
    assert (before := table("sql", query)) == [{"rater": "Ana", "n": 36}, {"rater": "judge", "n": 90}]
    cli("export", "run", "p", "cold", "-o", tmp_path / "cold.jsonl")
    shutil.rmtree(home)
    assert [cli("import", tmp_path / "cold.jsonl").code for _ in range(2)] == [0, 0]
    assert (table("sql", query), board("--judge", "people")) == (before, [("cold", 95, 12, 1)])


def test_hand_picked_ratings_are_kept_and_count_in_no_figure(tickets, cli, table):
    path = ratings("r.csv", [[n, "help-desk", "Ana", 1, n % 10] for n in range(1, 30)])
    assert cli("import", path, "--benchmark", "tickets", "--hand-picked").code == 0
    assert table("agreement", "tickets") == []
    assert "Nobody has rated tickets yet" in cli("leaderboard", "tickets", "--judge", "people").sentence
    assert table("sql", "SELECT count(*) AS n FROM judgments WHERE rater = 'Ana'") == [{"n": 29}]
    drawn = ratings(
        "drawn.csv", [[n, "Ana", 10 * (n % 2), 10 * (n % 2)] for n in range(1, 13)], ["item", "rater", "1", "2"]
    )
    assert [cli("import", *each, "--benchmark", "tickets").code for each in ([drawn], [path, "--hand-picked"])] == [
        0,
        0,
    ]
    assert [(row["score"], row["total"]) for row in table("leaderboard", "tickets", "--judge", "people")] == [(50, 12)]


@pytest.mark.parametrize("rated", [2, 10])
def test_empty_replies_weigh_the_same_however_many_of_the_others_are_rated(run, cli, endpoint, table, rated):
    server = endpoint(lambda asked: "" if asked.model == "mute" and case(asked) % 2 else f"From {asked.model}.")
    for model in ("full", "mute"):
        run(write_pack("p", [each | {"rubric": ["Is warm"]} for each in scripted(20, turns=2)]), server, model=model)
    rows = [[f"s{2 * n}", model, "Ana", "Is warm", 10] for n in range(rated) for model in ("full", "mute")]
    cli("import", ratings("r.csv", rows), "--benchmark", "p")
    assert [row["score"] for row in table("leaderboard", "p")] == [100, 50]
    gate = "gate", "p", "mute", "--baseline", "full", "--tolerance", 3
    assert (cli(*gate).code, cli(*gate, "--judge", "people").code) == (3, 3)
