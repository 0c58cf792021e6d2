"""Every run can be finished, or stops at once and says why. The vendors' messages are as publicly reported."""

import json
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from eqdash.analysis import runs
from eqdash.core import limits
from eqdash.endpoints import presets
from eqdash.logs import writer
from eqdash.logs.runlog import RunLog
from eqdash.runner import calls, probe, resuming
from eqdash.runner.request import ModelSpec, Request
from eqdash.store.database import Store
from eqdash.workflows import background, generating
from eqdash.workflows.jobs import Job
from tests import scripted
from tests.helpers import TESTS, choices, conversations, dialogues, number, right, run_files, spawn, until, write_pack
from tests.loopback import Raw, chunk, completion, error, events

KEY = "sk-own-key-123456"
VERDICT = "Criterion 1: 8\nCriterion 2: 6"
FILTERS = {
    "xAI": Raw(403, {"code": "The caller does not have permission", "error": "Content violates usage guidelines."}),
    "DeepSeek": error(400, "Content Exists Risk", type="invalid_request_error"),
    "DeepSeek's detail": Raw(400, {"detail": "Content Exists Risk"}),
    "Anthropic": error(400, "Output blocked by content filtering policy", type="invalid_request_error"),
}


def case(name, status=200):
    return Raw(status, json.loads((TESTS / "cases" / "faults" / name).read_text()))


def statuses(table):
    return {row["item"]: row["status"] for row in table("items", "p", "-m", "m")}


@pytest.mark.parametrize("vendor", FILTERS)
def test_a_filter_refuses_one_item_and_the_run_completes(run, endpoint, table, vendor):
    server = endpoint(lambda asked: FILTERS[vendor] if number(asked) == 2 else right(asked))
    assert run(write_pack("p", choices(10)), server).code == 0
    assert (statuses(table)["q2"], table("leaderboard", "p")[0]["score"]) == ("refused", 90)


@pytest.mark.parametrize(("filtered", "position"), [(1, 1), (3, None)])
def test_a_filter_on_the_judges_side_leaves_the_item_out(run, cli, endpoint, table, filtered, position):
    def answer(asked):
        return "So sorry." if asked.model == "m" else FILTERS["xAI"] if number(asked) < filtered else VERDICT

    ran = run(write_pack("p", conversations(10)), endpoint(answer), "--judge", "judge")
    assert ran.code == 0
    assert "refused to judge" in ran.err
    assert "nothing changed" in cli("rescore").out
    (row,) = table("leaderboard", "p")
    assert (row["score"], row["answered"], row["position"]) == (70, 10 - filtered, position)
    assert table("items", "p", "-m", "m", "--failed") == []


def test_a_judge_that_declines_twice_is_taken_at_its_word(run, endpoint, table):
    server = endpoint(
        lambda asked: "So sorry." if asked.model == "m" else VERDICT if number(asked) else "I cannot rate this."
    )
    command = write_pack("p", conversations(10)), server, "--judge", "judge"
    assert "on item c0 was unreadable (“I cannot rate this.”)" in run(*command).err
    assert (run(*command).code, statuses(table)["c0"], len(server.asked)) == (0, "refused", 21)


def test_after_a_top_up_the_cap_is_whole_and_what_was_cut_short_is_asked_again(run, endpoint, table):
    def short_of_credit(asked):
        if asked.body["max_tokens"] > 1500:
            return error(402, "This request requires more credits, or fewer max_tokens. You can only afford 1500.")
        return completion("<think>So", "length") if number(asked) < 3 else right(asked)

    pack, server = write_pack("p", choices(10)), endpoint(short_of_credit)
    ran = run(pack, server, "--price", "1000,2000")
    assert ran.code == 1
    assert "top it up" in ran.err
    assert "Cost   $1.20" in ran.out
    server.answer, server.asked = right, []
    assert run(pack, server).code == 0
    assert sorted((number(asked), asked.body["max_tokens"]) for asked in server.asked) == [(n, 4096) for n in range(3)]
    assert table("leaderboard", "p")[0]["score"] == 100


STOPPING = {
    "spending limit": error(403, "Key limit exceeded. Manage it in your settings", code=403),
    "data policy allows": error(404, "No endpoints found matching your data policy", code=404),
    "chat route": error(404, "This model is only supported in v1/responses and not in v1/chat/completions"),
    "refused the key in OURS": Raw(400, [{"error": {"code": 400, "message": "Please pass a valid API key"}}]),
    "quota or spending limit": error(400, "You have reached your specified API usage limits"),
    "daily allowance": case("daily-quota-429.json", 429),
    "credit is too low": error(402, "This request requires more credits, or fewer max_tokens"),
    "does not allow this call": error(403, "Country, region, or territory not supported"),
}


@pytest.mark.parametrize("cause", STOPPING)
def test_it_stops_at_once_with_the_true_cause_and_the_vendors_words(run, endpoint, monkeypatch, cause):
    monkeypatch.setenv("OURS", KEY)
    body = STOPPING[cause].body
    server = endpoint(lambda _: STOPPING[cause])
    said = run(write_pack("p", choices(50)), server, "--api-key-env", "OURS", "--concurrency", 1).sentence
    assert cause in said
    assert (body[0] if isinstance(body, list) else body)["error"]["message"].rstrip(".") in said
    on_the_chat_route = [asked for asked in server.asked if "messages" in asked.body]
    assert len({number(asked) for asked in on_the_chat_route}) == 1
    assert len(server.asked) == {"credit is too low": 4, "chat route": 2}.get(cause, 1)


@pytest.mark.parametrize("quoted", ["sk-own***3456", "sk-own-k", "****3456", "sk-...3456"])
def test_the_vendors_words_hold_no_part_of_a_refused_key(run, endpoint, monkeypatch, quoted):
    monkeypatch.setenv("OURS", KEY)
    server = endpoint(lambda _: error(401, f"Incorrect API key provided: {quoted} is unknown"))
    said = run(write_pack("p", choices(1)), server, "--api-key-env", "OURS").sentence
    assert "Incorrect API key provided: [key] is unknown" in said


def test_a_limit_by_the_minute_that_mentions_the_day_is_waited_out(run, endpoint):
    limited = error(429, "Limit: 3 requests per minute and 200 per day.", {"Retry-After": "0"})
    server = endpoint(lambda asked: limited if len(server.asked) == 1 else right(asked))
    assert run(write_pack("p", choices(1)), server).code == 0


@pytest.mark.parametrize(
    "response",
    [
        error(400, "Could not finish the message because max_tokens or model output limit was reached. Try again."),
        case("reasoning-used-cap.json"),
        completion("<think>She has waited, so", "length"),
    ],
)
def test_a_cap_that_reasoning_used_up_is_a_truncated_reply_with_advice(run, endpoint, table, response):
    server = endpoint(lambda _: response)
    ran = run(write_pack("p", choices(25)), server)
    assert ran.code == 0
    assert ran.err.count("on reasoning") == 1
    assert "--max-tokens" in ran.err
    assert set(statuses(table).values()) == {"truncated"}
    assert [asked.body.get("max_tokens") for asked in server.asked] == [4096] * 25


def test_a_judge_that_ran_out_of_room_gets_more_on_a_resume(run, endpoint):
    def answer(asked):
        roomy = asked.body["max_tokens"] > 5000
        return "So sorry." if asked.model == "m" else VERDICT if roomy else completion(None, "length")

    command = write_pack("p", conversations(2)), endpoint(answer), "--judge", "judge"
    assert [run(*command).code for _ in range(2)] == [1, 0]


def test_a_rating_that_was_stopped_between_tries_goes_on_with_the_next(run, endpoint):
    server = endpoint(lambda _: "Hmm.")
    command = write_pack("p", dialogues(1)), server, "--price", "1000,2000"
    assert run(*command, "--budget", 0.25).code == 3
    assert run(*command).code == 0
    assert [asked.body["temperature"] for asked in server.asked] == [0.01, 0.16, 0.31]


@pytest.mark.parametrize("character", ["\u2028", "\u2029", "\x85", "\x0c"])
def test_a_streamed_reply_keeps_characters_that_are_line_breaks_only_to_unicode(endpoint, character):
    text = f"One{character}two é"
    server = endpoint(lambda _: events([f"data: {json.dumps(chunk(text, 'stop'), ensure_ascii=False)}\r\n\r\n"]))
    sent = probe.send("Hello", {"m": lambda: presets.target("m", server.url)}, graded=False)
    until(lambda: sent.done)
    assert (sent.turns[0].text, sent.turns[0].error) == (text, "")


def test_a_pack_just_within_the_limit_resumes(run, endpoint, table, monkeypatch):
    Path("p.csv").write_text("question,A,B,answer\n" + "".join(f"customer {n}?,kind,curt,A\n" for n in range(40)))
    monkeypatch.setattr(limits, "PACK_BYTES", Path("p.csv").stat().st_size)
    server = endpoint()
    assert [run("p.csv", server, "--limit", 2).code, run("p.csv", server, "--limit", 4).code] == [0, 0]
    assert (run("p", server).code, len(server.asked), table("leaderboard", "p")[0]["answered"]) == (0, 40, 40)


@pytest.mark.parametrize(
    ("items", "reply", "words"),
    [
        (dialogues(3), "Hurt: 0\nProud: 0", "is zero"),
        (conversations(3), "Criterion 1: 1.0\nCriterion 2: 0.9", "seems to score from 0 to 1"),
    ],
)
def test_readings_that_nobody_meant_are_warned_of(run, cli, endpoint, items, reply, words):
    pack, judge = write_pack("p", items), ["--judge", "judge"] if "rubric" in items[0] else []
    assert words in run(pack, endpoint(lambda _: reply), *judge, "-m", "other").err
    assert words in cli("gate", "p", "m", "--baseline", "other", "--tolerance", 3).err
    assert words not in run(pack, endpoint(lambda _: reply.replace("1.0", "2").replace("t: 0", "t: 1")), *judge).err


@pytest.mark.parametrize("text", ["", " \r\n"])
def test_an_empty_system_file_is_warned_of(run, endpoint, text):
    Path("prompt.txt").write_text(text)
    ran = run(write_pack("p", choices(1)), endpoint(), "--system-file", "prompt.txt")
    assert ran.code == 0
    assert "prompt.txt is empty" in ran.err


@pytest.fixture
def slow(endpoint):
    """An endpoint that answers only once the test is over."""
    over = threading.Event()
    yield endpoint(lambda _: (over.wait(120), scripted.scenario(1))[1])
    over.set()


def test_a_second_ctrl_c_ends_a_generation_that_waits_for_a_slow_reply(slow):
    process = spawn("generate", "pets", "-m", "w", "--base-url", slow.url, "--dimension", "emotion", "--domain", "pets")
    until(lambda: slow.asked)
    until(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None or threading.Event().wait(1), 60)
    _, err = process.communicate()
    assert process.returncode == 130
    assert "Traceback" not in err
    assert "resumes" in err


def test_stop_ends_a_generation_once_its_open_call_has_had_its_time(slow, monkeypatch):
    monkeypatch.setattr(calls, "GRACE", 0.1)
    target, brief = presets.target("w", slow.url), ("pets", "emotion", "pets")
    work = background.Work(
        lambda watcher: generating.one_step(brief, target, "", None, lambda generator: generator.draft(), watcher)
    )
    until(lambda: slow.asked)
    work.watcher.interrupt()
    until(lambda: not work.thread.is_alive(), 60)
    assert work.warnings[-1].startswith("Stopped.")


def test_stop_ends_a_probe_that_waits_for_a_slow_reply(slow):
    sent = probe.send("Hello", {"m": lambda: presets.target("m", slow.url)}, graded=False)
    until(lambda: slow.asked)
    sent.stop()
    until(lambda: sent.done, 60)
    assert sent.turns[0].error == "Stopped."


def states():
    return {each.summary.model: each.state for each in runs.own(Store(), print)}


def test_a_stopped_job_keeps_the_models_that_had_not_started(endpoint, home):
    slow = threading.Event()
    server = endpoint(lambda asked: (slow.wait(2), right(asked))[1])
    options = {"benchmark": str(write_pack("p", choices(200))), "concurrency": 1}
    job = Job([Request(candidate=ModelSpec(model=name, base_url=server.url), **options) for name in "abc"], {})
    until(lambda: server.asked)
    writer.ask_to_stop(run_files(home)[0])
    until(lambda: not job.running)
    assert states() == dict.fromkeys("abc", "Stopped")
    slow.set()
    resumed = Job([resuming.again(RunLog.read(run_files(home)[2]))], {})
    until(lambda: not resumed.running)
    assert states()["c"] == "Finished"


def test_a_job_stops_when_the_dashboard_goes(endpoint, home):
    server, pack = endpoint(lambda asked: (threading.Event().wait(0.2), right(asked))[1]), write_pack("p", choices(999))
    script = (
        "import sys; from eqdash.workflows import jobs; from eqdash.runner.request import ModelSpec, Request;"
        f"candidate = ModelSpec(model='m', base_url={server.url!r});"
        f"jobs.Job([Request(benchmark={str(pack)!r}, candidate=candidate, concurrency=1)], {{}});"
        "sys.stdin.read()"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE) as dashboard:
        until(lambda: server.asked)
        dashboard.kill()
    assert until(lambda: RunLog.read(run_files(home)[0]).stop).reason == "stopped"
