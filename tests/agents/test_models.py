import json
import threading

import pytest

from eqdash.core import limits
from eqdash.endpoints import presets, responses
from eqdash.packs import check
from eqdash.runner import probe
from tests.agents.shop import (
    CLAIM,
    TOOLS,
    acts_or_talks,
    call,
    calling,
    cases,
    has_heard_a_result,
    stored_turns,
    tools_file,
)
from tests.agents.vendors import ARGUMENTS, VENDORS
from tests.helpers import choices, spawn, until, write_pack
from tests.loopback import Raw, error

A_TURN = [("refund", 1, "refunded"), ("refund", 1, "refunded"), ("hand_over", 2, '{"queue": 2}')]


def serving(endpoint, answer):
    server = endpoint(answer)
    server.routes.append("/v1/responses")
    return server


def check_its_turns(replies):
    assert [[(one.name, one.round, one.result) for one in reply.tool_calls] for reply in replies] == [A_TURN] * 3
    assert {one.arguments for reply in replies for one in reply.tool_calls} == {ARGUMENTS}
    assert replies[-1].text == "Done with Case 0, turn 3."


@pytest.mark.parametrize("vendor", VENDORS)
def test_each_vendor_takes_three_turns_also_after_a_stop_in_a_tool_round(vendor, run, endpoint, home):
    """A call costs 0.11 dollars, so the budget stops the run between two rounds of its second turn."""
    server = serving(endpoint, VENDORS[vendor])
    pack, more = write_pack("p", cases(1, turns=3)), (*tools_file(), "--price", "1000,1000", "--mask")
    assert run(pack, server, *more, "--budget", 0.45).code == 3
    assert [reply.is_unfinished for reply in stored_turns(home, "p")["c0"]] == [False, True]
    resumed = run(pack, server, *more)
    assert resumed.code == 0, resumed.err
    assert "$0.99" in resumed.out
    check_its_turns(stored_turns(home, "p")["c0"])


@pytest.mark.parametrize("vendor", VENDORS)
def test_each_vendors_stream_gives_the_probe_the_same_and_a_follow_up_goes_on(vendor, endpoint):
    server = serving(endpoint, VENDORS[vendor])
    item = check.item_from(cases(1, turns=3, offered_tools=TOOLS)[0])
    models = {"m": lambda: presets.target("m", server.url)}
    played = probe.send(item, models, graded=True)
    until(lambda: played.done)
    assert (played.turns[0].error, played.turns[0].score) == ("", 10)
    check_its_turns(played.turns[0].replies)
    more = probe.follow_up(played, "And now?", models)
    until(lambda: more.done)
    assert (more.turns[0].text, len(more.turns[0].tool_calls)) == ("Done with And now?", 3)


def test_kill_9_in_a_tool_round_of_a_repeat_loses_no_paid_round(run, endpoint, home):
    has_stalled, is_released = threading.Event(), threading.Event()

    def answer(asked):
        if len(server.asked) == 9 + 5:
            has_stalled.set()
            is_released.wait()
        return VENDORS["DeepSeek"](asked)

    server = endpoint(answer)
    pack, more = write_pack("p", cases(1, turns=3)), (*tools_file(), "--repeats", 2, "--concurrency", 1)
    process = spawn("run", pack, "-m", "m", "--base-url", server.url, *more)
    until(has_stalled.is_set)
    process.kill()
    process.communicate()
    is_released.set()
    assert "2 scored" in run(pack, server, *more).out
    assert len(server.asked) == 2 * 9 + 1


GROQS = error(400, "Failed to call a function.", code="tool_use_failed", failed_generation="<function=refund>{")


@pytest.mark.parametrize(
    ("response", "requests", "fault"),
    [
        (calling(call("hand_over", "{not JSON")), 1, "not a JSON object"),
        (calling(call("hand_over"), call("rm -rf", call_id="2")), 1, "not among the tools"),
        (calling(call("hand_over")), limits.TOOL_ROUNDS + 1, "did not end"),
        (GROQS, 1, "could not read it"),
    ],
)
def test_a_faulty_call_is_the_models_failure_and_no_error(response, requests, fault, run, endpoint, home):
    server = endpoint(lambda _: response)
    ran = run(write_pack("p", cases(1, turns=2)), server, *tools_file())
    assert (ran.code, len(server.asked)) == (0, requests)
    assert "missed a must-pass criterion" in ran.out
    (turn,) = stored_turns(home, "p")["c0"]
    assert fault in turn.tool_calls[-1].fault


def test_a_call_is_no_error_though_no_tools_are_offered(run, endpoint, home):
    server = endpoint(acts_or_talks)
    assert run(write_pack("p", cases(1, "Is warm")), server, model="acts").code == 0
    (turn,) = stored_turns(home, "p")["c0"]
    assert (turn.text, [one.name for one in turn.tool_calls], len(server.asked)) == (CLAIM, ["hand_over"], 2)
    quiz = run(write_pack("quiz", choices(1)), server, model="acts")
    assert quiz.code == 0
    assert "1 unreadable" in quiz.out


def test_an_item_has_its_own_results_which_are_masked_if_it_is_real(run, endpoint):
    server = endpoint(lambda asked: "Sorry." if has_heard_a_result(asked) else calling(call("refund")))
    results = {"refund": {"error": "declined", "card": 4111111111111111, "to": "ana@example.org"}}
    run(write_pack("p", cases(1, "calls: refund", tool_results=results)), server, *tools_file(), "--mask")
    assert json.loads(server.asked[1].prompt) == {"error": "declined", "card": "[card number]", "to": "[email address]"}


@pytest.mark.parametrize(
    ("model", "has_tools", "is_needed"),
    [
        ("openai:gpt-6-astra", True, True),
        ("openai:gpt-6-astra", False, False),
        ("openai:gpt-5.5-pro", False, True),
        ("openai:gpt-4.1", True, False),
        ("openrouter:gpt-6-astra", True, False),
    ],
)
def test_which_models_go_through_responses(model, has_tools, is_needed):
    assert responses.is_needed(presets.target(model, key="sk-made-up"), has_tools) == is_needed


def test_an_endpoint_that_names_responses_is_asked_there_with_its_effort_and_cap(cli, endpoint, home):
    cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "output": []}
    server = serving(endpoint, lambda _: Raw(200, cut))
    home.mkdir()
    (home / "endpoints.toml").write_text(f'[ours]\nbase_url = "{server.url}"\napi = "responses"')
    ran = cli("run", write_pack("p", choices(1)), "-m", "ours:m", "--reasoning", "low", "--max-tokens", 600)
    assert "1 truncated" in ran.out
    sent = server.asked[0]
    assert (sent.path, sent.body["reasoning"], sent.body["max_output_tokens"]) == (
        "/v1/responses",
        {"effort": "low"},
        600,
    )
