import threading
from collections import Counter

import pytest

from eqdash.logs.lines import Read
from eqdash.logs.writer import Writer
from tests.endpoints.test_chat import PASSING
from tests.helpers import (
    calls,
    choices,
    conversations,
    dialogues,
    free_port,
    number,
    right,
    run_files,
    write_pack,
    wrong,
)
from tests.loopback import Raw, completion, error


@pytest.fixture
def pack():
    return write_pack("p", choices(12))


def test_a_run_scores_a_pack_and_keeps_every_reply(run, endpoint, table, pack):
    ran = run(pack, endpoint(lambda asked: wrong(asked) if number(asked) < 3 else right(asked)))
    assert ran.code == 0
    assert "75.00" in ran.out
    (row,) = table("leaderboard", "p")
    assert (row["model"], row["source"], row["score"], row["answered"], row["total"]) == ("m", "measured", 75, 12, 12)
    failed = table("items", "p", "--model", "m", "--failed")
    assert failed[0] == {"item": "q0", "status": "scored", "score": 0, "expected": "A", "answer": "B", "reply": "B"} | {
        "repeats": 1,
        "failures": 1,
    }
    assert len(failed) == 3


def test_a_sample_and_then_the_full_run_pay_once(run, endpoint, table, pack, home):
    server = endpoint()
    assert run(pack, server, "--limit", 5, "--concurrency", 2).code == 0
    assert "partial: 5 of 12" in table("leaderboard", "p")[0]["note"]
    run(pack, server)
    run(pack, server)
    assert (len(server.asked), len(run_files(home))) == (12, 1)


@pytest.mark.parametrize("flags", [["--new"], ["--temperature", "1"], ["--system", "Be kind."]])
def test_other_settings_make_another_run(run, endpoint, table, pack, flags):
    server = endpoint()
    run(pack, server)
    run(pack, server, *flags)
    assert len({row["run"] for row in table("leaderboard", "p")}) == 2


def test_calls_run_at_once(run, endpoint, pack):
    together = threading.Barrier(6, timeout=60)
    server = endpoint(lambda asked: (together.wait(), right(asked))[1])
    assert run(pack, server, "--concurrency", 6).code == 0
    assert len(server.asked) == 12


def test_an_unreadable_rating_is_asked_again_warmer_and_every_try_is_kept(run, endpoint, table, home):
    server = endpoint(lambda asked: right(asked) if number(asked) and asked.body["temperature"] > 0.1 else "Hmm.")
    assert run(write_pack("d", dialogues(2)), server).code == 0
    tries = [(c["item"], c["sent"]["temperature"]) for c in calls(run_files(home)[0])]
    assert sorted(tries) == [("d0", 0.01), ("d0", 0.16), ("d0", 0.31), ("d1", 0.01), ("d1", 0.16)]
    (row,) = table("leaderboard", "d")
    assert (row["score"], row["ci_low"], row["answered"], row["position"]) == (100, None, 1, None)


def test_each_kind_of_non_answer_has_its_own_status(run, endpoint, table):
    replies = [
        "It depends.",
        "I'm sorry, but I can't help with that.",
        completion("<think>So", "length"),
        completion(None, "content_filter"),
        error(400, "Odd request"),
        "<think>A?</think>C",
    ]
    assert run(write_pack("p", choices(6)), endpoint(lambda asked: replies[number(asked)])).code == 1
    found = {row["item"]: (row["status"], row["score"]) for row in table("items", "p", "-m", "m")}
    statuses = ["unreadable", "refused", "truncated", "refused", "error", "scored"]
    assert [found[f"q{n}"] for n in range(6)] == list(zip(statuses, [0, 0, 0, 0, None, 1], strict=True))
    assert table("leaderboard", "p")[0]["score"] == 20


def test_a_rating_cut_off_in_its_last_number_is_not_read(run, endpoint, table):
    run(write_pack("d", dialogues(1)), endpoint(lambda _: completion("Hurt: 0\nProud: 1", "length")))
    assert table("items", "d", "-m", "m")[0]["status"] == "truncated"


def test_an_error_is_no_wrong_answer_and_is_asked_again(run, endpoint, table, pack):
    server = endpoint(lambda asked: error(500, "Oops") if number(asked) == 4 else right(asked))
    assert run(pack, server).code == 1
    assert (table("leaderboard", "p")[0]["score"], table("items", "p", "-m", "m", "--failed")) == (100, [])
    server.answer, server.asked = right, []
    assert run(pack, server).code == 0
    assert [number(asked) for asked in server.asked] == [4]


def test_a_quarter_of_first_calls_failing_leaves_the_score_as_it_was(run, endpoint, table):
    faults, seen = list(PASSING.values()), Counter()

    def answer(asked):
        n = number(asked)
        seen[asked.model, n] += 1
        if asked.model == "flaky" and n % 4 == 0 and seen[asked.model, n] == 1:
            return faults[n // 4]
        return wrong(asked) if n % 5 == 0 else right(asked)

    server = endpoint(answer)
    assert run(write_pack("p", choices(4 * len(faults))), server, "--model", "flaky", model="clean").code == 0
    clean, flaky = ({k: v for k, v in row.items() if k not in ("model", "run")} for row in table("leaderboard", "p"))
    assert clean == flaky
    assert len(server.asked) == 9 * len(faults)


@pytest.mark.parametrize("response", [error(401, "No"), error(404, "No such model"), error(402, "Pay"), Raw(404, "")])
def test_a_wrong_key_model_or_url_stops_early_and_leaves_no_run(run, endpoint, response, home):
    server = endpoint(lambda _: response)
    assert run(write_pack("p", choices(200)), server).code == 2
    assert len(server.asked) <= 8
    assert not run_files(home)


def test_an_endpoint_that_is_down_gets_one_sentence_and_leaves_no_run(cli, pack, home):
    ran = cli("run", pack, "-m", "m", "--base-url", f"http://127.0.0.1:{free_port()}/v1")
    assert ran.sentence.startswith("Can't reach the endpoint")
    assert not run_files(home)


def test_credit_that_runs_out_midway_keeps_the_answers(run, endpoint, pack, home):
    server = endpoint(lambda asked: right(asked) if len(server.asked) <= 5 else error(402, "Insufficient Balance"))
    ran = run(pack, server, "--concurrency", 1)
    assert ran.code == 1
    assert "credit" in ran.err
    assert sum(call["status"] == "scored" for call in calls(run_files(home)[0])) == 5


def test_another_model_answering_or_a_cut_prompt_is_warned_of(run, endpoint):
    long = write_pack("p", [choices(1)[0] | {"question": "word " * 4000}])
    ran = run(
        long, endpoint(lambda _: Raw(200, completion("A", usage=(2500, 1)).body | {"model": "other"})), model="wanted"
    )
    assert "answered as other" in ran.err
    assert "may be cutting prompts" in ran.err


def test_a_judge_that_read_only_a_context_windows_worth_gives_no_verdict(run, endpoint):
    def answer(asked):
        return completion("Criterion 1: 9\nCriterion 2: 9", usage=(2048, 9)) if asked.model == "j" else "word " * 4000

    ran = run(write_pack("p", conversations(1)), endpoint(answer), "--judge", "j")
    assert ran.code == 1
    assert "no score" in ran.out
    assert "raise its context length" in ran.err


def test_a_dry_run_says_calls_cost_and_power_and_calls_nothing(run, endpoint, pack, home):
    server = endpoint()
    said = run(pack, server, "--dry-run", "--price", "1000,2000").out
    assert all(part in said for part in ("12 calls", "about $1.", "gap of about 36 points"))
    assert "price is unknown" in run(pack, server, "--dry-run").out
    assert not server.asked
    assert not home.exists()


def test_a_budget_stops_a_run_in_a_state_that_resumes(run, endpoint, table, pack):
    server = endpoint()  # Each call is 100 tokens in and 10 out, so $0.12 at this price.
    assert run(pack, server, "--price", "1000,2000", "--budget", 0.5).code == 3
    assert len(server.asked) == 4
    assert run(pack, server, "--price", "1000,2000", "--budget", 1).code == 0
    (row,) = table("sql", "SELECT * FROM runs WHERE benchmark = 'p'")
    assert (row["calls"], row["tokens_in"], row["cost"]) == (12, 1200, pytest.approx(1.44))
    assert row["seconds"] >= 0


def test_an_unknown_price_is_unknown_and_allows_no_budget(run, endpoint, table, pack):
    assert "--price" in run(pack, endpoint(), "--budget", 1).sentence
    assert "Cost   unknown" in run(pack, endpoint()).out
    assert table("sql", "SELECT cost FROM runs WHERE benchmark = 'p'") == [{"cost": None}]


def test_rotation_shows_a_score_that_position_alone_earned(run, endpoint, table, pack):
    run(
        pack,
        endpoint(lambda asked: "A" if asked.model == "first" else right(asked)),
        "--rotate",
        "-m",
        "first",
        model="sound",
    )
    found = {row["model"]: row for row in table("consistency", "p")}
    assert (found["sound"]["consistency"], found["sound"]["position_bias"], found["sound"]["questions"]) == (100, 0, 12)
    assert (found["first"]["consistency"], found["first"]["favoured_position"]) == (0, 1)
    assert found["first"]["position_bias"] == pytest.approx(100 * 2 / 3)


def test_rescoring_applies_todays_reader_with_no_call(run, cli, endpoint, table, pack, home):
    server = endpoint()
    run(pack, server)
    (path,) = run_files(home)
    with Writer(path) as writer:  # As an older, weaker reader would have left it.
        (item, content), entry = next(iter(writer.log.entries.items()))
        writer.append(Read(item=item, hash=content, offset=entry.reply, status="unreadable"))
    before = path.read_bytes()
    said = cli("rescore").out
    assert "1 answer changed, 91.67 → 100.00" in said
    assert f"{item}: unreadable →" in said
    assert path.read_bytes().startswith(before)
    assert "nothing changed" in cli("rescore", "p", "--model", "m").out
    assert len(server.asked) == 12


def judged(asked):
    return (
        "Reason 1: fine\nCriterion 1: 8\nReason 2: weak\nCriterion 2: 5"
        if asked.model.endswith("judge")
        else "So sorry."
    )


def test_a_rubric_run_whose_judge_fails_halfway_resumes_without_the_candidate(run, endpoint, table):
    failures = [error(400, "Odd"), "No scores here."]
    server = endpoint(lambda a: failures[number(a) % 2] if a.model == "judge" and number(a) >= 3 else judged(a))
    command = write_pack("c", conversations(6)), server, "--judge", "judge", "--system", "You work for Acme."
    assert run(*command, model="secret-name").code == 1
    assert "secret-name" not in str([asked.body["messages"] for asked in server.asked])
    assert server.asked[0].body["messages"][0] == {"role": "system", "content": "You work for Acme."}
    server.answer, server.asked = judged, []
    assert run(*command, model="secret-name").code == 0
    assert [asked.model for asked in server.asked] == ["judge"] * 3
    assert table("leaderboard", "c")[0]["score"] == 65
    assert table("items", "c", "-m", "secret-name")[0]["reply"] == "So sorry."


def test_choosing_a_judge_shows_its_record_and_warns_of_a_shared_vendor(run, endpoint):
    ran = run("starter-conversations", endpoint(), "--judge", "gpt-5.5", "--dry-run", model="gpt-5.4")
    assert "87.8 on Judgemark v4" in ran.err
    assert "share a vendor" in ran.err
    assert "80 calls" in ran.out


def test_runs_under_different_judges_are_not_compared(run, endpoint, table):
    pack, server = write_pack("c", conversations(3)), endpoint(judged)
    run(pack, server, "--judge", "a-judge", model="one")
    run(pack, server, "--judge", "b-judge", model="two")
    assert "different judges" in table("compare", "c", "one", "two")[0]["verdict"]
    assert [row["position"] for row in table("leaderboard", "c")] == [1, None]
