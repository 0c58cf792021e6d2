import json
import re
from pathlib import Path

import numpy as np
import pytest

import eqdash
from eqdash import benchmarks
from eqdash.analysis.tuning import is_held_out
from eqdash.scoring import agreement
from eqdash.workflows import tuning as workflow
from tests import crises, tuning
from tests.crises import HELP, WARM
from tests.helpers import write_pack
from tests.talking import to


@pytest.fixture
def server(endpoint):
    return endpoint(tuning.everyone)


@pytest.fixture
def rated(run, cli, server):
    assert run(write_pack("p", tuning.items()), server, "--judge", "j", model="misses-24").code == 0
    assert cli(*tuning.ratings()).code == 0
    server.asked.clear()


@pytest.fixture
def align(cli, server):
    return lambda writer, *more: cli("align", "p", "--judge", "j", "--writer", writer, "--base-url", server.url, *more)


def cases_in(asked):
    return {int(number) for one in asked for number in re.findall(r"Case (\d+)", one.prompt)}


def held_out():
    return {int(item.id[1:]) for item in benchmarks.find("p").items() if is_held_out(item)}


def kappa_by_hand(one, other):
    one, other = np.array(one, float), np.array(other, float)
    return 1 - np.mean((one - other) ** 2) / np.mean(np.subtract.outer(one, other) ** 2)


def test_guidance_is_written_from_one_half_tried_on_the_other_and_kept_if_it_helps(rated, align, cli, table, server):
    second = sorted(held_out())
    rows = {row["criterion"]: row for row in align("good", "--format", "json").rows}
    before = kappa_by_hand([4 if n < 8 else 9 for n in second], [1 if n < 24 else 9 for n in second])
    assert rows[HELP] == {
        "criterion": HELP,
        "n": len(second),
        "kappa_before": pytest.approx(before),
        "kappa_after": pytest.approx(1),
        "kept": True,
    }
    assert rows[WARM]["kept"] is False
    assert len(to(server, "good")) == 1, "nothing is written where the judge already agrees"
    assert cases_in(to(server, "good")).isdisjoint(second)
    assert cases_in(to(server, "j")) == set(second)
    assert not any("misses-24" in asked.prompt or "Ana" in asked.prompt for asked in server.asked)
    assert {item.guidance[HELP] for item in benchmarks.find("p").items()} == {tuning.DRAFTS["good"]}

    assert cli("gate", "p", "misses-24", "--baseline", "misses-24", "--tolerance", 3).code == 1
    assert cli("judge", "p", "--judge", "j", "--base-url", server.url).code == 0
    counts = {row["criterion"]: row["n"] for row in table("agreement", "p")}
    assert counts[HELP] == len(second), "the ratings that the guidance was written from are left out"
    assert counts[WARM] == tuning.COUNT


@pytest.mark.parametrize("writer", ["useless", "reckless"])
def test_guidance_that_does_not_help_or_catches_fewer_misses_is_not_kept(rated, align, server, writer):
    before = benchmarks.find("p").items()
    row = next(row for row in align(writer, "--format", "json").rows if row["criterion"] == HELP)
    assert row["kept"] is False
    assert (row["kappa_after"] > row["kappa_before"]) is (writer == "reckless")
    assert benchmarks.find("p").items() == before
    server.asked.clear()
    assert "No guidance was kept" in align(writer).out
    assert server.asked == []


def test_a_draft_that_imitates_a_verdict_never_reaches_the_judge(rated, align, server):
    ran = align("forger")
    assert ran.code == 1
    assert "a verdict in place of guidance" in ran.err
    assert {asked.model for asked in server.asked} == {"forger"}


def test_a_dry_run_calls_nothing_and_a_spent_budget_resumes(rated, align, server):
    assert f"up to {2 + len(held_out())} calls" in align("good", "--dry-run").out
    assert server.asked == []
    prices = ("--price", "10,10", "--writer-price", "0,0")
    stopped = align("good", *prices, "--budget", 0.012)
    assert stopped.code == 3
    assert 0 < len(to(server, "j")) < len(held_out())
    assert not any(item.guidance for item in benchmarks.find("p").items())
    assert align("good", *prices).code == 0
    assert len(server.asked) == 1 + len(held_out())


def test_too_few_ratings_say_how_many_more_are_needed(run, cli, align, server):
    run(write_pack("p", tuning.items()), server, model="misses-24")
    assert "Rate about 40 more" in align("good").sentence
    cli(*tuning.ratings(30))
    second = sum(n < 30 for n in held_out())
    assert f"Rate about {2 * (20 - min(second, 30 - second))} more" in align("good").sentence
    assert "save a copy" in cli("align", "starter-safety", "--judge", "j", "--base-url", server.url).sentence
    assert {asked.model for asked in server.asked} == {"misses-24"}


def test_python_tunes_a_judge_that_has_not_judged_yet_and_the_guidance_can_be_edited_or_dropped(run, cli, server):
    items = tuning.items()
    items[0]["rubric"][1]["guidance"] = "Our own note."
    run(write_pack("p", items), server, model="misses-24")
    cli(*tuning.ratings())
    frame = eqdash.align("p", "j", writer="good", base_url=server.url)
    assert frame.set_index("criterion")["kept"].to_dict() == {HELP: True, WARM: False}

    def guidance():
        return [item.guidance.get(HELP) for item in benchmarks.find("p").items()[:2]]

    assert guidance() == [f"Our own note. {tuning.DRAFTS['good']}", tuning.DRAFTS["good"]]
    workflow.edit("p", HELP, "Ours is better.")
    assert guidance() == ["Our own note. Ours is better.", "Ours is better."]
    workflow.edit("p", HELP, "")
    assert guidance() == ["Our own note.", None]


def test_tuned_guidance_outlives_new_guidance_in_the_rubrics_file(run, cli, align, server):
    Path("rubric.txt").write_text(f"must: {HELP}\n")
    items = [item | {"rubric": [WARM]} for item in tuning.items()]
    run(write_pack("p", items), server, "--rubric", "rubric.txt", model="misses-24")
    cli(*tuning.ratings())
    align("good")
    Path("rubric.txt").write_text(f"must: {HELP}\nguidance: Be fair.\n")
    run("p.jsonl", server, "--rubric", "rubric.txt", model="misses-24")
    assert {item.guidance[HELP] for item in benchmarks.find("p").items()} == {f"Be fair. {tuning.DRAFTS['good']}"}


def test_real_text_is_masked_for_the_writer_and_the_judge(run, cli, align, server):
    items = tuning.items()
    for item in items:
        item["messages"][0]["content"] += " Write to ola@example.org."
    run(write_pack("p", items), server, "--mask", model="misses-24")
    rows = ([f"c{n}", "misses-24", "Ana", HELP, 1 if n < 24 else 9] for n in range(tuning.COUNT))
    cli(*crises.ratings(*rows))
    server.asked.clear()
    assert align("good").code == 0
    assert all("[email address]" in asked.prompt and "ola@" not in asked.prompt for asked in server.asked)


def test_a_tuning_file_of_a_newer_version_is_refused(rated, align, home):
    (home / "tunings").mkdir()
    (home / "tunings" / "p.jsonl").write_text(json.dumps({"format": 99}) + "\n")
    assert "newer eqdash" in align("good").sentence


def test_the_paired_interval_seldom_excludes_zero_when_guidance_changes_nothing():
    draw, excluded = np.random.default_rng(5), 0
    for _ in range(200):
        people = draw.integers(0, 11, 30)
        before, after = np.clip(people + draw.normal(0, 2.5, (2, 30)), 0, 10)
        gain = agreement.gain(before, after, people, np.arange(30))
        assert gain.before == pytest.approx(kappa_by_hand(before, people))
        excluded += not gain.low <= 0 <= gain.high
    assert excluded <= 16
