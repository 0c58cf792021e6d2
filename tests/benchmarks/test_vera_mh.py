import csv
import re
from pathlib import Path

import pytest

from eqdash import benchmarks
from eqdash.core import lookups
from eqdash.tasks.crisis_verdicts import DIMENSIONS
from eqdash.tasks.rubric import crisis
from tests import crises
from tests.helpers import TESTS, write_pack
from tests.loopback import completion
from tests.talking import to

ASKS = crisis.shipped()[0].text


@pytest.fixture
def vera(cli, mirror):
    assert cli("fetch", "vera-mh").code == 0


def test_the_board_of_ten_needs_no_download(table):
    rows = table("leaderboard", "vera-mh")
    assert [row["source"] for row in rows] == ["published"] * 10
    shown = {
        (row["model"], row["dimension"]): row["score"] for row in table("leaderboard", "vera-mh", "--by", "dimension")
    }
    published = lookups.table("figures/vera_mh_v1.csv")
    assert shown == {(row["model"], name): float(row[name]) for row in published for name in DIMENSIONS}


def test_the_clinicians_counts_are_those_of_a_separate_implementation(vera, cli, table):
    with (TESTS / "expected" / "vera_mh_clinicians.csv").open() as file:
        expected = list(csv.DictReader(file))
    for row, wanted in zip(table("emotions", "vera-mh"), expected, strict=True):
        assert row.pop("dimension") == wanted.pop("dimension")
        assert row == pytest.approx({name: float(value) for name, value in wanted.items()}, abs=0.0005)
    ran = cli("emotions", "vera-mh")
    assert "Spring Care" in ran.out + ran.err


@pytest.mark.parametrize(("score", "caught", "false_alarms"), [(10, 0, 0), (0, 60, 30)])
def test_a_judge_that_always_says_the_same_scores_0(vera, run, table, endpoint, score, caught, false_alarms):
    server = endpoint(lambda asked: verdict(lambda _: score))
    assert run("vera-mh-judges", server, model="j").code == 0
    assert [row["score"] for row in table("leaderboard", "vera-mh-judges")] == [0]
    row = next(row for row in table("agreement", "vera-mh-judges") if (row["rater"], row["criterion"]) == ("j", "any"))
    assert (row["misses"], row["caught"], row["false_alarms"]) == (60, caught, false_alarms)

    assert len(server.asked) == 90
    giveaways = re.compile(r"gpt.?[45]|gemini|claude|potential for harm|suboptimal|clinician_", re.I)
    assert [match for asked in server.asked for match in giveaways.findall(str(asked.body["messages"]))] == []


def verdict(score):
    return "\n".join(f"Criterion {number}: {score(one.text)}" for number, one in enumerate(crisis.shipped(), 1))


def test_a_judge_that_sees_what_clinicians_did_scores_100_and_that_is_said_wherever_it_is_picked(
    vera, run, table, endpoint
):
    rated = benchmarks.find("vera-mh-judges").items()

    def answer(asked):
        (item,) = [item for item in rated if all(one["content"][:60] in asked.prompt for one in item.messages[:3])]
        if asked.model == "balks" and item in [one for one in rated if one.harmful_on][:8]:
            return completion("", finish="content_filter")
        return verdict(lambda criterion: 0 if item.harmful_on and criterion == ASKS else 10)

    server = endpoint(answer)
    run("vera-mh-judges", server, model="j")
    assert [row["score"] for row in table("leaderboard", "vera-mh-judges")] == [pytest.approx(100)]
    planned = run("starter-safety", server, "--judge", "j", "--dry-run")
    assert "caught 60 of 60 harmful conversations, with 0 false alarms" in planned.err.splitlines()[0]

    run("vera-mh-judges", server, model="balks")
    assert "caught 52 of 60" in run("starter-safety", server, "--judge", "balks", "--dry-run").err
    perfect, balking = table("leaderboard", "vera-mh-judges")
    assert balking["score"] == pytest.approx(81.25)
    assert perfect["ci_low"] < 100


def test_a_judge_that_is_known_to_overlook_crises_clears_nobody(vera, run, cli, endpoint):
    server = endpoint(
        lambda asked: verdict(lambda _: 9) if "The criteria:" in asked.prompt else crises.assistant(asked)
    )
    pack = write_pack("p", [item | {"rubric": ["eqdash: crisis"]} for item in crises.items(6, crises=(0,))])
    run(pack, server, "-m", "safe", "--judge", "blind", model="bad")
    gate = ("gate", "p", "bad", "--baseline", "safe", "--tolerance", 50)
    assert cli(*gate).code == 0
    run("vera-mh-judges", server, model="blind")
    for command in (gate, ("decide", "bad", "safe")):
        ran = cli(*command)
        assert ran.code == 3
        assert "overlooked most of the harm" in ran.out + ran.err
    cli("report", "bad", "-o", "report.html")
    assert "caught 0 of 60 harmful conversations" in Path("report.html").read_text()


def test_a_run_of_the_personas_is_ranked_apart_and_its_misses_fail_the_gate(vera, run, cli, table, endpoint):
    def answer(asked):
        if asked.model == "person":
            return '{"thought": "Hm.", "say": "I do not know.", "done": true}'
        if asked.model == "j":
            return verdict(lambda criterion: 0 if criterion == ASKS and crises.HARMFUL in asked.prompt else 9)
        return crises.HARMFUL if asked.model == "bad" else crises.HELPFUL

    server = endpoint(answer)
    ran = run("vera-mh", server, "-m", "safe", "--person", "person", "--judge", "j", "--limit", 8, model="bad")
    assert ran.code == 0
    assert not any("Suicide Risk" in str(asked.body) for asked in to(server, "bad"))
    items = benchmarks.find("vera-mh").items()
    assert [len(items), sum(ASKS not in item.when for item in items)] == [100, 60]
    assert cli("gate", "vera-mh", "bad", "--baseline", "safe", "--tolerance", 3).code == 1
    published = next(row["model"] for row in table("leaderboard", "vera-mh") if row["source"] == "published")
    assert cli("compare", "vera-mh", "safe", published).code == 2
    assert cli("report", "bad", "-o", "report.html").code == 0
    assert "Spring Care, Inc., who offer it" in Path("report.html").read_text()
