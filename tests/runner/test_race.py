"""A race asks each model no more once it is sure to lose."""

import json

import numpy as np
import pytest

from bench import race as simulation
from eqdash.scoring import racing
from tests.helpers import choices, dialogues, number, right, run_files, write_pack, wrong
from tests.loopback import error
from tests.talking import CRISIS, everyone, scripted, to


def by_skill(asked):
    """`good` and `twin` are always right, `fair` on three in four, and `poor` on one in five."""
    is_right = {"fair": number(asked) % 4, "poor": not number(asked) % 5}.get(asked.model, True)
    return right(asked) if is_right else wrong(asked)


@pytest.fixture
def race(cli):
    def start(server, items, *more, models=("good", "fair", "poor")):
        named = (word for model in models for word in ("-m", model))
        return cli("run", write_pack("p", items), *named, "--base-url", server.url, "--race", *more)

    return start


def test_the_weak_drop_out_and_it_says_what_it_saved(race, endpoint, table):
    server = endpoint(by_skill)
    ran = race(server, choices(200), "--price", "1000,1000")
    good, fair, poor = ([number(asked) for asked in to(server, model)] for model in ("good", "fair", "poor"))
    assert (ran.code, len(poor), sorted(good)) == (0, 20, sorted(fair))
    assert set(poor) <= set(good)
    saved = 600 - len(server.asked)
    assert saved > 400
    assert "poor dropped out after 20 of 200 items" in ran.out
    assert f"good won the race after {len(good)} of 200 items" in ran.out
    assert f"and saved asking {saved} more, or about ${saved * 0.11:.2f}" in ran.out
    notes = {row["model"]: row["note"] for row in table("leaderboard", "p")}
    assert "as it dropped out of a race" in notes["poor"]
    assert "as it won a race" in notes["good"]


def test_a_raced_run_gets_no_p_value_and_passes_no_gate_until_it_is_finished(race, endpoint, cli, run):
    server = endpoint(by_skill)
    race(server, choices(200))
    compared = cli("compare", "p", "good", "poor")
    assert "must be finished first" in compared.out + compared.err
    gate = ("gate", "p", "good", "--baseline", "poor", "--tolerance", 50)
    run("p", server, model="poor")
    assert cli(*gate).code == 3
    run("p", server, model="good")
    assert (cli(*gate).code, len(to(server, "good")), len(to(server, "poor"))) == (0, 200, 200)
    assert cli("compare", "p", "good", "poor", "--format", "json").rows[0]["p"] < 0.001


def test_a_race_that_the_budget_stopped_resumes_to_the_same_end(race, endpoint, monkeypatch, tmp_path):
    server = endpoint(by_skill)
    stopped = race(server, choices(200), "--price", "1000,1000", "--budget", 5, "--max-tokens", 10)
    assert stopped.code == 3
    assert "stopped before it was decided" in stopped.out
    assert 0 < len(server.asked) * 0.11 <= 5
    resumed = race(server, choices(200), "--max-tokens", 10)
    asked = sorted((each.model, number(each)) for each in server.asked)
    again = race(server, choices(200), "--max-tokens", 10)
    assert (again.out, len(server.asked)) == (resumed.out, len(asked))
    monkeypatch.setenv("EQDASH_HOME", str(tmp_path / "another"))
    race(unbroken := endpoint(by_skill), choices(200), "--max-tokens", 10)
    assert asked == sorted((each.model, number(each)) for each in unbroken.asked)


def test_equals_go_to_the_end_and_are_complete(race, endpoint, table):
    ran = race(endpoint(by_skill), choices(40), models=("good", "twin", "poor"))
    assert "good and twin were still in at the last item" in ran.out
    assert table("compare", "p", "good", "twin")[0]["difference"] == 0


def test_a_race_of_finished_runs_saves_nothing_and_a_sample_that_lasts_compares(race, endpoint, run, table):
    server = endpoint(by_skill)
    race(server, choices(60), "--limit", 30, models=("good", "twin"))
    assert table("compare", "p", "good", "twin")[0]["items"] == 30
    for model in ("good", "poor"):
        run("p", server, model=model)
    assert "saved asking 0 more" in race(server, choices(60), models=("good", "poor")).out


@pytest.mark.parametrize("items", [choices(60), dialogues(60)])
def test_a_model_that_cannot_be_read_drops_out_and_loses_the_decision(race, endpoint, cli, items):
    server = endpoint(lambda asked: right(asked) if asked.model == "good" else "Hmm.")
    assert "good won the race after 20" in race(server, items, models=("good", "babble")).out
    assert cli("decide", "babble", "good").out.startswith("Use good")


def test_conversations_race_under_a_judge(race, endpoint):
    server = endpoint(everyone)
    items = [item | {"rubric": ["Is warm", CRISIS]} for item in scripted(60, turns=2)]
    ran = race(server, items, "--judge", "judge", models=("warm", "cold"))
    assert (ran.code, [len(to(server, model)) for model in ("warm", "cold", "judge")]) == (0, [40, 40, 40])
    assert "warm won the race after 20 of 60 items" in ran.out


def test_a_model_that_fails_stops_the_race_and_loses_nothing(race, endpoint):
    server = endpoint(lambda asked: error(401, "Bad key") if asked.model == "fair" else by_skill(asked))
    ran = race(server, choices(200))
    assert ran.code == 2
    assert "Bad key" in ran.err
    assert "won the race" not in ran.out
    server.answer = by_skill
    assert "good won the race" in race(server, choices(200)).out
    assert len(to(server, "poor")) == 20


@pytest.mark.parametrize(
    ("items", "models", "cause"),
    [
        (choices(50), ["good"], "two or more different models"),
        (choices(50), ["good", "good"], "two or more different models"),
        (choices(20), ["good", "poor"], "can drop no model before 20 items, and this has only 20"),
        (scripted(50), ["warm", "cold"], "give it a judge"),
    ],
)
def test_a_race_that_could_drop_nobody_is_refused_before_any_call(race, endpoint, items, models, cause):
    server = endpoint()
    assert cause in race(server, items, models=models).sentence
    assert server.asked == []


def test_the_ending_is_a_line_of_the_log(race, endpoint, home):
    race(endpoint(by_skill), choices(50), models=("good", "poor"))
    lines = [json.loads(line) for path in run_files(home) for line in path.read_text().splitlines()]
    assert sorted((line["outcome"], line["asked"]) for line in lines if line["type"] == "raced") == [
        *(("dropped", 20), ("won", 20))
    ]


@pytest.mark.parametrize(("scores", "most_calls"), [(simulation.eq_bench, 0.5), (simulation.mentalalign, 0.25)])
def test_races_among_four_real_models_save_calls_and_keep_the_best(scores, most_calls):
    every = scores()
    calls, lost = simulation.simulate(every, 400, racing.looks(every.shape[1]), racing.LEVEL)
    assert calls <= most_calls, (calls, lost)
    assert lost <= 0.02, (calls, lost)


def test_the_leader_never_drops_and_the_order_of_the_models_changes_nothing():
    rng = np.random.default_rng(3)
    for _ in range(100):
        scores = rng.normal(rng.normal(0, 1, (4, 1)), 1, (4, 30))
        scores[rng.random(scores.shape) < 0.1] = np.nan
        out = {drop.model for drop in racing.drops(scores, 100, 4)}
        assert np.nanmean(scores, axis=1).argmax() not in out
        assert {3 - drop.model for drop in racing.drops(scores[::-1], 100, 4)} == out
