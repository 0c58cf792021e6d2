"""Judging apart from asking: who is called after each kind of change, and what a panel comes to."""

import random
import re
import shutil
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from eqdash.logs import writer
from eqdash.logs.runlog import RunLog
from tests import released
from tests.helpers import TESTS, conversations, number, run_files, spawn, until, write_pack
from tests.loopback import completion, error

SCORES = {"kind": (9, 8), "stern": (7, 2)}


def answer(asked):
    if asked.model not in SCORES:
        return f"Sorry about {number(asked)}."
    scores = SCORES[asked.model][: asked.prompt.count("<score>")]
    return "".join(f"Reason {n}: {asked.model} on {n}.\nCriterion {n}: {score}\n" for n, score in enumerate(scores, 1))


@pytest.fixture
def server(endpoint):
    return endpoint(answer)


@pytest.fixture
def called(server):
    """Who has been called since this was last asked."""

    def since():
        counts = Counter(asked.model for asked in server.asked)
        server.asked.clear()
        return counts

    return since


@pytest.fixture
def judge(cli, server):
    def judged(pack, *judges, more=()):
        return cli(
            "judge", pack, *(word for name in judges for word in ("--judge", name)), "--base-url", server.url, *more
        )

    return judged


def scores(table, *more, pack="c"):
    return [row["score"] for row in table("leaderboard", pack, *more)]


def test_each_change_calls_exactly_those_that_it_concerns(run, judge, table, server, called):
    items = conversations(6)
    ran = run(write_pack("c", items), server)
    assert ran.code == 0
    assert called() == {"m": 6}
    assert "not judged yet" in ran.out
    assert table("leaderboard", "c")[0]["note"] == "not ranked (not judged yet)"
    assert {(row["status"], row["reply"][:5]) for row in table("items", "c", "-m", "m")} == {("unjudged", "Sorry")}
    assert (judge("c", "kind", "stern").code, called(), scores(table)) == (0, {"kind": 6, "stern": 6}, [65])
    assert (judge("c", "stern", "kind").code, called()) == (0, {})

    items[0]["rubric"] = ["Names the loss in the customer's words", "Offers a fix"]
    assert (judge(write_pack("c", items), "kind", "stern").code, called()) == (0, {"kind": 1, "stern": 1})
    assert table("leaderboard", "c")[0]["position"] == 1

    items[1]["dimension"], items[2]["rubric"], items[3]["rubric"] = (
        "a label",
        ["Offers a fix", "Names the loss"],
        ["Offers a fix"],
    )
    panel = "--judge", "kind", "--judge", "stern"
    assert (run(write_pack("c", items[::-1]), server, *panel).code, called()) == (0, {})

    items[4]["messages"] = [{"role": "user", "content": "My order 44 broke."}]
    assert (run(write_pack("c", items), server, *panel).code, called()) == (0, {"m": 1, "kind": 1, "stern": 1})

    assert (run(write_pack("renamed", items), server, *panel).code, called()) == (0, {})
    assert scores(table, pack="renamed") == scores(table) == [pytest.approx(62.5)]


def test_a_panel_scores_the_mean_and_judge_picks_whose_judgments_count(run, cli, table, server):
    run(write_pack("c", conversations(6)), server, "-m", "base", "--judge", "kind", "--judge", "stern")
    assert [scores(table, *more)[0] for more in ([], ["--judge", "kind"], ["--judge", "STERN"])] == [65, 85, 45]
    assert "Judged by kind + stern." in cli("leaderboard", "c").err
    assert table("items", "c", "-m", "m", "--judge", "stern")[0]["answer"] == {"Names the loss": 7, "Offers a fix": 2}
    assert len(table("items", "c", "-m", "m", "--judge", "stern", "--failed")) == 6
    assert table("compare", "c", "m", "base", "--judge", "kind")[0]["items"] == 6
    assert cli("gate", "c", "m", "--baseline", "base", "--tolerance", 0, "--judge", "kind").code == 0
    query = (
        "SELECT rater, score, reason FROM judgments WHERE model = 'm' AND item = 'c0' AND criterion = 'Offers a fix'"
    )
    assert sorted(map(tuple, map(dict.values, table("sql", query)))) == [
        ("kind", 8, "kind on 2."),
        ("stern", 2, "stern on 2."),
    ]


def test_a_board_ranks_under_the_judge_that_covers_the_most_runs_and_else_the_newest(run, judge, cli, table, server):
    run(write_pack("c", conversations(6)), server, "-m", "n", "-m", "o", "--judge", "kind")
    judge("c", "stern", more=["-m", "m"])
    assert scores(table) == [85] * 3
    assert [row["note"] for row in table("leaderboard", "c", "--judge", "stern")][1:] == [
        "not ranked (not judged yet)"
    ] * 2
    assert cli("gate", "c", "n", "--baseline", "m", "--tolerance", 3, "--judge", "stern").code == 3
    judge("c", "stern")
    assert scores(table) == [45] * 3


def test_two_runs_are_compared_under_the_judge_that_they_share(run, table, server):
    pack = write_pack("c", conversations(6))
    run(pack, server, "-m", "n", "-m", "o", "--judge", "kind")
    run(pack, server, "-m", "p", "--judge", "stern")
    assert table("compare", "c", "m", "p")[0]["verdict"] == "too close to call"


def test_an_item_counts_once_all_of_its_panel_have_judged_it(run, judge, table, server, called):
    server.answer = lambda asked: error(400, "Odd") if asked.model == "stern" and not number(asked) else answer(asked)
    assert run(write_pack("c", conversations(6)), server, "--judge", "stern", "--judge", "kind").code == 1
    assert (table("leaderboard", "c")[0]["answered"], called()["kind"]) == (5, 6)
    server.answer = answer
    assert (judge("c", "kind", "stern").code, called()) == (0, {"stern": 1})


def test_judging_says_what_it_takes_keeps_to_a_budget_and_never_asks_for_a_missing_reply(run, judge, server, called):
    run(write_pack("c", conversations(9)), server, "--limit", 6)
    called()
    assert "6 calls" in judge("c", "kind", more=["--dry-run"]).out
    assert called() == {}
    assert (judge("c", "kind", more=["--price", "1000,2000", "--budget", 0.5]).code, called()) == (3, {"kind": 4})
    assert (judge("c", "kind", more=["--budget", 5]).code, called()) == (0, {"kind": 2})


def test_an_exported_run_carries_its_judgments_and_a_deleted_one_takes_them_along(
    run, judge, cli, table, server, home, monkeypatch
):
    run(write_pack("c", conversations(6)), server, "--judge", "kind", "--judge-price", "1000,2000")
    cli("export", "run", "c", "m", "-o", "one.jsonl")
    judge("c", "stern")
    cli("export", "run", "c", "m", "-o", "two.jsonl")
    assert RunLog.read(Path("two.jsonl")).spent.known == pytest.approx(0.72)
    writer.delete(run_files(home)[0])
    assert not list(home.glob("judgments/*"))
    monkeypatch.setenv("EQDASH_HOME", "colleague")
    assert (cli("import", "one.jsonl").code, scores(table)) == (0, [85])
    assert "6 calls" in cli("import", "two.jsonl").out
    assert (scores(table), scores(table, "--judge", "kind")) == ([45], [85])


def test_rescoring_reads_a_stored_verdict_again(run, cli, table, server, home):
    run(write_pack("c", conversations(2)), server, "--judge", "kind")
    path = next(home.glob("judgments/*/*"))
    path.write_text(path.read_text().replace('"status":"scored"', '"status":"error"', 1))
    assert "1 answer changed" in cli("rescore").out
    assert table("leaderboard", "c")[0]["answered"] == 2
    assert "nothing changed" in cli("rescore").out


def test_judgments_of_a_newer_format_are_refused_clearly(run, cli, server, home):
    run(write_pack("c", conversations(2)), server, "--judge", "kind")
    path = next(home.glob("judgments/*/*"))
    path.write_text(path.read_text().replace('"format": 2', '"format": 3'))
    assert "upgrade eqdash" in cli("leaderboard", "c").err


def test_a_run_of_format_1_takes_another_judge_and_a_reworded_criterion(cli, table, endpoint, home):
    shutil.copytree(TESTS / "samples/released/home", home)
    server = endpoint(released.models())
    (home / "endpoints.toml").write_text(f'[ours]\nbase_url = "{server.url}"\n')
    assert cli("judge", "conversations", "--judge", "ours:strict", "-m", "poor").code == 0
    assert Counter(asked.model for asked in server.asked) == {"strict": 5}
    items = conversations(6)
    items[1]["rubric"][0] = "Names it"
    assert cli("run", write_pack("conversations", items), "-m", "ours:poor", "--judge", "ours:judge").code == 0
    assert [asked.model for asked in server.asked[5:]] == ["judge"]
    assert table("items", "conversations", "-m", "poor", "--judge", "judge")[1]["reply"].startswith("Poor is sorry")


def test_kill_9_at_random_moments_loses_no_reply_and_no_judgment(endpoint, table, home):
    rng, at_once = random.Random(0), 4
    server = endpoint(lambda asked: (time.sleep(0.01), answer(asked))[1])
    common = "--base-url", server.url, "--concurrency", at_once
    commands = [
        ("run", write_pack("c", conversations(60)), "-m", "m", "--judge", "kind", *common),
        ("judge", "c", "--judge", "kind", "--judge", "stern", *common),
    ]
    for command in commands:
        for _ in range(3):
            moment, process = len(server.asked) + rng.randint(1, 15), spawn(*command)
            until(lambda moment=moment: len(server.asked) >= moment)
            process.kill()
            process.communicate()
        finished = spawn(*command)
        assert (finished.communicate() and finished.returncode) == 0
    # Only calls that were open at a kill are made again.
    assert len(server.asked) <= 3 * 60 + 6 * at_once
    log = RunLog.read(run_files(home)[0])
    assert [log.sums.replies, *(each.sums.replies for each in log.judges.values())] == [60] * 3
    assert (scores(table), log.damaged) == ([65], {})


def two_judges(asked):
    """The stern judge finds the candidate poor, and the flaky one gives no scores on its first item."""
    if asked.model in ("base", "old", "new"):
        return f"{asked.model} is sorry."
    is_new = "new is sorry" in asked.prompt
    if asked.model == "flaky" and is_new and number(asked) == 0:
        return "Hmm."
    score = 1 if is_new and asked.model != "kind" else 9
    return f"Criterion 1: {score}\nCriterion 2: {score}"


@pytest.mark.parametrize(("judges", "code"), [(["stern"], 1), (["kind", "flaky"], 3)])
def test_the_gate_goes_by_the_judges_that_the_candidate_was_last_given(cli, endpoint, judges, code):
    command = (
        "run",
        write_pack("c", conversations(8)),
        "--base-url",
        endpoint(two_judges).url,
        "-m",
        "base",
        "-m",
        "new",
    )
    cli(*command, "-m", "old", "--judge", "kind")
    ran = cli(*command, "--resume", *(word for name in judges for word in ("--judge", name)))
    assert ("1 item has no verdict for new" in ran.err) == ("flaky" in judges)
    gate = ("gate", "c", "new", "--baseline", "base", "--tolerance", 3)
    gated = cli(*gate)
    assert gated.code == code
    assert f"Judged by {' + '.join(sorted(judges))}." in gated.err
    assert cli(*gate, "--judge", "kind").code == 0


def test_the_gate_says_to_judge_a_baseline_that_is_not_judged(cli, run, server):
    pack = write_pack("c", conversations(3))
    run(pack, server, model="base")
    run(pack, server, "--judge", "kind")
    gated = cli("gate", "c", "m", "--baseline", "base", "--tolerance", 3)
    assert gated.code == 3
    assert "use `eqdash judge`" in gated.out


def test_a_refusal_stands_only_for_the_criteria_that_were_refused(run, endpoint, table):
    server = endpoint(lambda asked: completion(None, "content_filter") if "Taboo" in asked.prompt else answer(asked))
    for criterion, calls, score in (("Taboo", 4, None), ("Taboo", 0, None), ("Warm", 2, 90), ("Taboo", 0, None)):
        server.asked.clear()
        run(write_pack("c", [item | {"rubric": [criterion]} for item in conversations(2)]), server, "--judge", "kind")
        assert (len(server.asked), scores(table)) == (calls, [score]), criterion


def test_an_edited_judge_is_another_judge(cli, run, server, table, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    run(write_pack("c", conversations(2)), server)
    for score in (9, 1):
        Path("judge.py").write_text(f'def verdict(_): return "Criterion 1: {score}\\nCriterion 2: {score}"')
        assert cli("judge", "c", "--judge", "python:judge.py:verdict").code == 0
        assert scores(table) == [score * 10]
    said = cli("leaderboard", "c", "--judge", "judge.py:verdict").sentence
    assert sorted(scores(table, "--judge", label)[0] for label in re.findall("“(.+?)”", said)) == [10, 90]
