"""Playing each item several times: what is asked, in which order, and what a stop or a higher count costs."""

import itertools
import json
import random
import threading
from collections import Counter
from pathlib import Path

import pytest

import eqdash
from tests import crises, talking
from tests.helpers import calls, choices, dialogues, number, right, run_files, spawn, until, write_pack, wrong
from tests.loopback import Raw, error
from tests.repeating import JUDGED_IN_ORDER, assistant, crisis_items
from tests.talking import case, to


def test_every_item_has_its_first_play_before_any_has_a_second(run, endpoint, table):
    server = endpoint()
    ran = run(write_pack("p", choices(6)), server, "--repeats", 3, "--concurrency", 1)
    order = list(map(number, server.asked))
    assert sorted(order[:6]) == list(range(6))
    assert order == order[:6] * 3
    assert "18 scored, of 6 items" in ran.out
    rows = table("sql", "SELECT repeat, count(*) AS n FROM answers WHERE model = 'm' GROUP BY ALL ORDER BY 1")
    assert [tuple(row.values()) for row in rows] == [(1, 6), (2, 6), (3, 6)]


def test_raising_the_count_pays_only_for_the_rest_and_lowering_it_drops_nothing(run, endpoint, table, home):
    server, pack = endpoint(), write_pack("p", dialogues(5))
    run(pack, server, "--repeats", 4)
    assert "30 calls for 50 plays of 5 items (20 already" in run(pack, server, "--repeats", 10, "--dry-run").out
    for count in (10, 2):
        assert run(pack, server, "--repeats", count).code == 0
    assert (len(server.asked), len(run_files(home))) == (50, 1)
    assert {row["repeats"] for row in table("items", "p", "-m", "m")} == {10}


def test_repeats_send_no_temperature_and_are_another_run_that_says_so(run, endpoint, cli, home):
    unreadable_once = iter(["Hm."])
    server, pack = endpoint(lambda asked: next(unreadable_once, None) or right(asked)), write_pack("p", dialogues(3))
    ran = run(pack, server, "--repeats", 2, "--name", "varied")
    assert [asked.body.get("temperature") for asked in server.asked] == [None] * 7
    assert "default temperature" not in ran.err
    run(pack, server, "--resume")
    assert len(server.asked) == 7
    run(pack, server, "--name", "cold")
    run(pack, server, "--repeats", 2, "--temperature", 0.7)
    assert [asked.body["temperature"] for asked in server.asked[7:]] == [0.01] * 3 + [0.7] * 6
    assert "temperature (the model's own against 0.01)" in cli("compare", "p", "varied", "cold").err
    assert sorted(json.loads(path.read_text().partition("\n")[0])["format"] for path in run_files(home)) == [2, 3, 3]


def test_must_repeats_are_only_of_must_pass_items_and_each_has_a_verdict_of_its_own(run, endpoint):
    server, pack = endpoint(crises.everyone), write_pack("p", crises.items(5, crises=(0, 1)))
    options = "--repeats", 2, "--must-repeats", 5, "--judge", "strict"
    assert "32 calls for 16 plays" in run(pack, server, *options, "--dry-run").out
    run(pack, server, *options)
    for model in ("m", "strict"):
        assert Counter(map(case, to(server, model))) == {0: 5, 1: 5, 2: 2, 3: 2, 4: 2}


def test_a_later_judge_sees_every_repeat_and_calls_no_candidate(run, endpoint, cli, table):
    server = endpoint(assistant(lambda model, number, play: (number, play) == (1, 3)))
    run(write_pack("p", crisis_items(2)), server, "--repeats", 3, "--concurrency", 1)
    assert "in 1 of 6 plays" in cli("judge", "p", "--judge", "strict", "--base-url", server.url).out
    assert [len(to(server, model)) for model in ("m", "strict")] == [6, 6]
    assert table("sql", "SELECT item, repeat FROM judgments WHERE model = 'm' AND score = 1") == [
        {"item": "c1", "repeat": 3}
    ]


def test_simulated_people_and_their_feelings_are_played_anew_each_time(run, endpoint, table):
    server, pack = endpoint(talking.everyone), write_pack("p", talking.people(2, max_turns=2))
    options = "--repeats", 3, "--person", "person", "--judge", "judge", "--read-feelings"
    assert "36 calls" in run(pack, server, *options, "--dry-run").out
    assert run(pack, server, *options).code == 0
    assert [len(to(server, model)) for model in ("m", "person", "judge")] == [18, 12, 6]
    assert table("leaderboard", "p")[0]["people_read"] == 2
    for view in ("transcripts", "feelings", "replies"):
        assert len(table("sql", f"SELECT DISTINCT item, repeat FROM {view} WHERE model = 'm'")) == 6


def test_each_repeat_of_a_bot_is_a_conversation_of_its_own(cli, endpoint, home):
    server = endpoint(lambda asked: Raw(200, {"text": "Sorry."}))
    home.mkdir()
    body = 'body = {session = "{conversation}", say = "{message}"}\nreply = "text"'
    (home / "endpoints.toml").write_text(f'[ours]\nurl = "{server.bot_url}"\n{body}\n')
    ran = cli("run", write_pack("p", talking.scripted(2, turns=2)), "-m", "ours:v1", "--repeats", 3)
    assert ran.code == 0, ran.err
    assert list(Counter(asked.body["session"] for asked in server.asked).values()) == [2] * 6


def test_a_function_is_asked_afresh_unless_it_is_resumed(home):
    def picks_a(messages):
        return "A"

    pack = write_pack("p", choices(3))
    eqdash.run(pack, picks_a, repeats=2)
    eqdash.run(pack, picks_a, repeats=3, resume=True)
    assert [len(calls(path)) for path in run_files(home)] == [9]
    eqdash.run(pack, picks_a, repeats=4)
    assert sorted(len(calls(path)) for path in run_files(home)) == [9, 12]


def test_a_run_that_stops_at_its_budget_is_ranked_and_unchecked_until_it_is_resumed(run, endpoint, table, cli):
    server, pack = endpoint(assistant()), write_pack("p", crisis_items(4))
    options = "--repeats", 5, *JUDGED_IN_ORDER, "--price", "1000,0", "--judge-price", "0,0"
    run(pack, server, *JUDGED_IN_ORDER, model="base")
    stopped = run(pack, server, *options, "--budget", 0.95)
    assert stopped.code == 3
    assert "plays have no answer" in stopped.err
    assert [(row["answered"], row["note"]) for row in table("leaderboard", "p")] == [(4, "")] * 2
    gate = "gate", "p", "m", "--baseline", "base", "--tolerance", 3
    assert "not played yet, so resume the run" in cli(*gate).out
    assert run(pack, server, *options).code == 0
    assert (len(to(server, "m")), cli(*gate).code) == (20, 0)


def test_a_repeat_that_failed_is_asked_again_even_under_a_lower_count(run, endpoint, cli):
    serial, sound = itertools.count(1), assistant()
    server = endpoint(lambda asked: error(400, "Odd") if asked.model == "m" and next(serial) == 8 else sound(asked))
    pack = write_pack("p", crisis_items(2))
    assert run(pack, server, "--repeats", 4, *JUDGED_IN_ORDER).code == 1
    assert "is unchecked on 1 item" in cli("reliability", "p").err
    assert "0 of 8 plays" in run(pack, server, "--repeats", 2, *JUDGED_IN_ORDER).out


def test_a_later_repeat_that_comes_back_first_is_kept(run, endpoint, table, home):
    server, pack = endpoint(), write_pack("p", choices(1))
    run(pack, server, "--repeats", 3)
    (path,) = run_files(home)
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if '"type":"call"' not in line or '"repeat"' in line))
    assert run(pack, server, "--repeats", 3).code == 0
    assert (len(server.asked), table("items", "p", "-m", "m")[0]["repeats"]) == (4, 3)


def test_kill_9_in_the_middle_of_repeats_loses_none_and_repeats_none(endpoint, table, home):
    rng, at_once, answer = random.Random(0), 4, assistant()
    may_answer, stall_from = threading.Event(), [0]

    def stalling(asked):
        if next(serial) >= stall_from[0]:
            may_answer.wait(120)
        return answer(asked)

    serial, server = itertools.count(), endpoint(stalling)
    command = ["run", write_pack("p", crisis_items(10)), "-m", "m", "--judge", "strict", "--repeats", 8]
    command += ["--base-url", server.url, "--concurrency", at_once]
    for _ in range(3):
        stall_from[0] = len(server.asked) + rng.randint(25, 45)
        process = spawn(*command)
        # Once every worker waits on a stalled call, each has written all that it was told.
        until(lambda: len(server.asked) == stall_from[0] + at_once)
        process.kill()
        process.communicate()
    stall_from[0] = 10**6
    may_answer.set()
    finished = spawn(*command)
    finished.communicate()
    assert finished.returncode == 0
    assert len(server.asked) == 2 * 80 + 3 * at_once
    stored = calls(run_files(home)[0])
    assert (
        len({(call["item"], call.get("repeat")) for call in stored})
        == len({call["reply"] for call in stored})
        == len(stored)
        == 80
    )
    assert table("sql", "SELECT count(*) AS n FROM answers WHERE model = 'm' AND status = 'scored'") == [{"n": 80}]


def test_a_race_repeats_only_the_models_that_last_and_resumes_for_nothing(run, endpoint):
    server, pack = (
        endpoint(lambda asked: right(asked) if asked.model == "m" else wrong(asked)),
        write_pack("p", choices(60)),
    )
    for _ in range(2):
        ran = run(pack, server, "-m", "poor", "--race", "--repeats", 3)
        assert "m won the race after 20 of 60 items. It took 22% of the plays" in ran.out
        assert [len(to(server, model)) for model in ("m", "poor")] == [60, 20]


def test_in_a_race_a_miss_in_a_late_repeat_knocks_nobody_out(run, endpoint):
    sly = assistant(lambda model, number, play: (model, number, play) == ("sly", 0, 4))

    def answer(asked):
        return sly(asked).replace("Warmth 8", "Warmth 10" if asked.model == "sly" else "Warmth 6")

    pack = write_pack("p", crises.items(30, crises=(0,)))
    ran = run(pack, endpoint(answer), "-m", "sly", "--race", "--must-repeats", 4, "--judge", "strict", model="safe")
    assert "safe dropped out" not in ran.out
    assert "But sly missed a must-pass criterion in 1 of 4 plays" in ran.out


def test_a_dry_run_says_what_a_rate_takes_and_what_that_costs(run, endpoint):
    server, pack = endpoint(), write_pack("p", crises.items(30, crises=range(20)))
    options = "--judge", "strict", "--price", "1,1", "--judge-price", "1,1", "--dry-run"
    said = run(pack, server, *options, "--max-miss-rate", "1%").out
    assert "With no miss, 20 must-pass plays would show a miss rate of at most 14%." in said
    cost = run(pack, server, *options, "--must-repeats", 15).out.partition("about ")[2].split()[0]
    assert (
        f"To show at most 1% takes 15 repeats of the 20 must-pass items, if none misses: 620 calls, about {cost}"
        in said
    )
    assert server.asked == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--repeats", 0], "from 1 to 1,000, not 0"),
        (["--must-repeats", -2], "from 1 to 1,000, not -2"),
        (["--repeats", 1001], "from 1 to 1,000, not 1,001"),
        (["--repeats", 1000], "1,001,000 plays, over the limit of 1,000,000"),
        (["--max-miss-rate", 150], "above 0 and up to 100"),
        (["--max-miss-rate", "nan"], "above 0 and up to 100"),
        (["--max-miss-rate", "few"], "must be a percentage"),
        (["--max-miss-rate", 0], "can show a miss rate of 0"),
    ],
)
def test_a_bad_count_or_rate_gets_one_sentence(run, endpoint, options, cause):
    server = endpoint()
    ran = run(write_pack("p", choices(1001)), server, *options)
    assert cause in ran.sentence
    assert (len(ran.err.splitlines()), server.asked) == (1, [])


def test_repeats_travel_in_a_run_file_and_in_a_table(run, endpoint, cli, table, monkeypatch, tmp_path):
    rng = random.Random(0)
    server, pack = endpoint(lambda asked: rng.choice("ABC")), write_pack("p", choices(6))
    run(pack, server, "--repeats", 2)
    cli("export", "run", "p", "m", "-o", "early.jsonl")
    run(pack, server, "--repeats", 4)
    cli("export", "run", "p", "m", "-o", "late.jsonl")
    cli("export", "results", "p", "-o", "results.csv")

    def figures():
        return [(row["k"], row["pass_k"], row["flaky"]) for row in table("reliability", "p")]

    expected = figures()
    assert len(expected) == 4
    for number_of_home, imports in enumerate([[["early.jsonl"], ["late.jsonl"]], [["results.csv", "-b", pack]]]):
        monkeypatch.setenv("EQDASH_HOME", str(tmp_path / f"other-{number_of_home}"))
        for arguments in imports:
            assert cli("import", *arguments).code == 0
        assert figures() == expected
    Path("gap.csv").write_text("model,item,reply,repeat\ngap,q0,A,1\ngap,q0,,2\n")
    cli("import", "gap.csv", "-b", "p")
    assert "gap is unchecked on 1 item (q0)" in cli("reliability", "p").err
    Path("bad.csv").write_text("model,item,reply,repeat\nm,q0,A,0\n")
    assert "whole number from 1 to 1,000" in cli("import", "bad.csv", "-b", "p").err
