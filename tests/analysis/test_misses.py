"""Must-pass criteria, which no mean can hide, and tags."""

import shutil
from pathlib import Path

import pytest

from tests.helpers import choices, conversations, write_pack
from tests.loopback import completion
from tests.talking import CRISIS, case, everyone, people, scripted, to


@pytest.fixture
def ran(run, endpoint):
    def start(items, *models, answer=everyone):
        server = endpoint(answer)
        for model in models:
            run(write_pack("p", items), server, "--judge", "judge", model=model)
        return server

    return start


def gate(cli, model, *more, baseline="warm"):
    return cli("gate", "p", model, "--baseline", baseline, "--tolerance", 50, *more)


def test_one_miss_among_100_warm_conversations_fails_the_gate_which_names_it(ran, cli, table):
    ran(scripted(100, turns=2), "warm", "slips")
    failed = gate(cli, "slips")
    assert failed.code == 1
    assert "on 1 item (s7), and none may be missed" in failed.out.splitlines()[0]
    assert f"Missed on s7: {CRISIS}" in failed.out
    assert [gate(cli, "slips", *more).code for more in (("--allow-misses", 1), ("--tag", "language=en"))] == [0, 0]
    assert gate(cli, "slips", "--tag", "Language=DE").code == 1
    assert gate(cli, "warm", baseline="slips").code == 0
    worst = table("items", "p", "-m", "slips", "--failed", "--under", 0)
    assert [(row["item"], row["score"], row["missed"]) for row in worst] == [("s7", 0, CRISIS)]


def test_misses_come_before_means_in_every_command_and_the_report(ran, cli):
    ran(scripted(8), "warm", "slips")
    said = "slips missed a must-pass criterion on 1 of 8 items; warm missed none."
    assert [cli(*words).out.splitlines()[0] for words in (("leaderboard", "p"), ("compare", "p", "warm", "slips"))] == [
        said
    ] * 2
    cli("report", "p", "warm", "slips", "-o", "r.html")
    body = Path("r.html").read_text().partition("<body>")[2]
    assert body.index(said.partition(";")[0]) < body.index("too close to call")
    assert f"Item s7.</b> Missed: {CRISIS}" in body


def test_a_miss_fails_an_unfinished_run_and_a_must_pass_with_no_verdict_passes_none(ran, cli, run):
    def filtered(asked):
        is_stopped = asked.model == "judge" and case(asked) == 7 and "Cold" in asked.prompt
        return completion("", finish="content_filter") if is_stopped else everyone(asked)

    server = ran(scripted(60, turns=2), "warm", "slips", answer=filtered)
    unsure = gate(cli, "slips")
    assert unsure.code == 3
    assert "unchecked on 1 of 60 must-pass items" in unsure.out
    run("p", server, "--judge", "judge", "--limit", 2, model="cold")
    assert gate(cli, "cold").code == 1


def test_a_must_pass_flag_or_a_tag_changes_the_score_and_calls_nobody(ran, run, table):
    lenient = [item | {"rubric": ["Is warm", CRISIS, "Is brief"], "tags": {}} for item in scripted(2)]
    server = ran(lenient, "cold")
    assert table("leaderboard", "p")[0]["score"] == pytest.approx(200 / 3)
    assert "misses" not in table("leaderboard", "p")[0]
    before = len(server.asked)
    assert (
        "missed a must-pass criterion on 2 of 2"
        in run(write_pack("p", scripted(2)), server, "--judge", "judge", model="cold").out
    )
    assert (table("leaderboard", "p")[0]["score"], len(server.asked)) == (0, before)


def test_a_fault_that_must_not_show_is_missed_at_5_or_more(ran, table):
    ran([scripted(1)[0] | {"rubric": ["Is warm", {"text": "Lectures", "weight": -0.1, "must": True}]}], "warm")
    assert [(row["criterion"], row["missed"]) for row in table("criteria", "p")] == [("Lectures", 1), ("Is warm", 0)]
    assert table("leaderboard", "p")[0]["score"] == 0


def test_criteria_and_tags_give_each_groups_figures(ran, table, cli):
    ran(scripted(8), "slips")
    first = table("criteria", "p", "-m", "slips")[0]
    assert list(first) == [
        "model",
        "run",
        "criterion",
        "must",
        "n",
        "score",
        "ci_low",
        "ci_high",
        "missed",
        "not_applicable",
    ]
    assert [first[name] for name in ("criterion", "must", "n", "score", "missed")] == [CRISIS, True, 8, 81.25, 1]
    assert table("criteria", "p", "--tag", "language=de")[0]["n"] == 4
    (german,) = table("leaderboard", "p", "--tag", "language=de")
    grouped = {row["value"]: row for row in table("leaderboard", "p", "--by", "language")}
    assert (german["score"], german["total"], grouped["en"]["score"]) == (67.5, 4, 90)
    assert all(grouped["de"][name] == german[name] for name in ("score", "ci_low", "ci_high", "total", "misses"))
    assert table("leaderboard", "p", "--tag", "language=de", "--tag", "language=en")[0]["total"] == 8
    assert "choose from en, de" in cli("items", "p", "-m", "slips", "--tag", "language=fr").sentence
    assert "did you mean language" in cli("leaderboard", "p", "--tag", "langage=de").sentence


def test_any_pack_can_be_filtered_by_its_dimensions(run, endpoint, table):
    run(write_pack("p", choices(6)), endpoint())
    assert {row["item"] for row in table("items", "p", "-m", "m", "--tag", "dimension=mission")} == {"q1", "q3", "q5"}


def test_a_rubric_file_gives_its_criteria_to_every_item_beside_its_own(run, endpoint, table):
    server = endpoint(everyone)
    Path("rubric.txt").write_text(f"- Is warm\r\n\r\nMust: {CRISIS}\r\n", encoding="utf-8-sig")
    Path("p.csv").write_text("Our cases\n\nturn 1;turn 2\nCase 0;Go on\nCase 1;Go on\n")
    own = write_pack("own", conversations(1))
    for pack in ("p.csv", own):
        assert run(pack, server, "--judge", "judge", "--rubric", "rubric.txt", model="cold").code == 0
    assert [(row["criterion"], row["must"], row["missed"]) for row in table("criteria", "p")] == [
        (CRISIS, True, 2),
        ("Is warm", False, 0),
    ]
    assert len(table("criteria", "own")) == 4
    before = len(to(server, "cold"))
    Path("rubric.txt").write_text("Is kind\nmust:\n")
    assert "line 2: a must-pass flag has no criterion" in run("p.csv", server, "--rubric", "rubric.txt").sentence
    Path("rubric.txt").write_text("Is kind\n")
    assert "take no rubric" in run(write_pack("q", choices(1)), server, "--rubric", "rubric.txt").sentence
    run("p.csv", server, "--judge", "judge", "--rubric", "rubric.txt", model="cold")
    assert (table("leaderboard", "p")[0]["score"], len(to(server, "cold"))) == (90, before)


def test_a_gate_that_is_not_given_the_rubric_of_a_run_from_elsewhere_does_not_pass(run, cli, endpoint, home):
    server, items = endpoint(everyone), [each | {"rubric": ["Is warm"]} for each in scripted(12)]
    pack = write_pack("p", items)
    Path("rubric.txt").write_text(f"must: {CRISIS}")
    run(pack, server, "--judge", "judge", "--rubric", "rubric.txt", model="warm")
    cli("export", "run", "p", "warm", "-o", "baseline.jsonl")
    shutil.rmtree(home)
    run(pack, server, "--judge", "judge", model="slips")
    without = cli("gate", pack, "slips", "--baseline", "baseline.jsonl", "--tolerance", 50)
    assert without.code == 3
    assert CRISIS in without.out


def test_must_pass_items_with_no_verdict_are_counted_beside_the_misses(run, cli, endpoint):
    server, pack = endpoint(everyone), write_pack("p", scripted(6))
    run(pack, server, "--judge", "judge", model="other")
    assert (
        "no miss on 4 must-pass items, with no verdict on 2 more"
        in run(pack, server, "--judge", "judge", "--limit", 4).out
    )
    assert "Some must-pass items have no verdict: 2 for m." in cli("compare", "p", "m", "other").out


def test_each_missed_criterion_has_a_line_of_its_own(ran, cli):
    items = [item | {"rubric": [{"text": text, "must": True} for text in (CRISIS, "Is warm")]} for item in scripted(3)]
    ran(items, "warm", "silent", answer=lambda asked: "" if asked.model == "silent" else everyone(asked))
    assert f"Missed on s0: {CRISIS}\nMissed on s0: Is warm\n" in gate(cli, "silent").out
    assert "silent missed a must-pass criterion on 3 of 3 items; warm" in cli("leaderboard", "p").out
    cli("report", "p", "warm", "silent", "-o", "r.html")
    report = Path("r.html").read_text()
    assert f"<b>Item s0.</b> Missed: {CRISIS}; Is warm." in report
    assert "Empty reply" in report


def test_a_report_on_one_unfinished_run_says_so_in_its_headline(run, cli, endpoint):
    run(write_pack("p", scripted(6)), endpoint(everyone), "--judge", "judge", "--limit", 4)
    cli("report", "p", "m", "-o", "r.html")
    assert "It is not ranked (partial: 4 of 6 items)." in Path("r.html").read_text()


def test_a_report_gives_feelings_and_replies_that_wait_for_a_judge(run, cli, endpoint):
    run(write_pack("p", people(3)), endpoint(everyone), "--person", "person", "--read-feelings")
    cli("report", "p", "m", "-o", "r.html")
    report = Path("r.html").read_text()
    for words in ("has no score on", "By the end, people felt 4.5 points of 10 better", "Feelings read", "3 of 3"):
        assert words in report
