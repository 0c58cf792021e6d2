import asyncio
import json
import threading
from pathlib import Path

import pytest
from openai.types.chat import ChatCompletionMessageFunctionToolCall

from eqdash.core import turns
from eqdash.endpoints import bot_reading, events, presets, registry, templates
from eqdash.endpoints.fitting import ChatRequest
from eqdash.endpoints.functions import Function, FunctionCandidate
from eqdash.runner import probe
from eqdash.runner.probe import bot_trial
from tests.agents.shop import CLAIM, RECORDED, cases, stored_turns
from tests.helpers import until, write_pack
from tests.loopback import Raw
from tests.loopback import events as server_sent
from tests.ui.test_pages import drawn

SSE = {"Content-Type": "text/event-stream"}
THOUGHT = {"event": "agent_thought", "id": "t1", "conversation_id": "d-1", "tool": "look_up_order;refund"}
ORDER = {"order": "F-101"}
DIFY = [
    {"event": "agent_message", "answer": "Let me look.", "conversation_id": "d-1"},
    THOUGHT | {"tool_input": json.dumps({"look_up_order": ORDER, "refund": ORDER}), "observation": ""},
    THOUGHT | {"observation": json.dumps({"look_up_order": {"status": "lost"}, "refund": {"status": "refunded"}})},
    {"event": "agent_message", "answer": "It is lost, and I am sorry. "},
    {"event": "agent_message", "answer": "I have refunded it."},
    {"event": "message", "answer": "Let me look.It is lost, and I am sorry. I have refunded it."},
    {"event": "message_end"},
]
STREAMS = {name: (RECORDED / f"{name}.sse").read_bytes().decode() for name in ("vercel", "ag-ui", "langgraph")}
STREAMS["dify"] = "event: ping\n\n" + "".join(server_sent(DIFY).body)
OWN = [
    {"type": "thinking", "text": "They seem to be upset, so I had better pass them on to someone."},
    {"type": "tool", "name": "hand_over", "arguments": {"urgent": True}},
    {"type": "tool_result", "name": "hand_over", "result": "queued"},
    {"type": "token", "text": "I have handed "},
    {"type": "token", "text": "you over."},
    {"type": "done"},
]
PATHS = {"reply": "type == 'token' && text", "tools_from": "name && @"}


@pytest.fixture
def bot(endpoint):
    def start(answer, **table):
        server = endpoint(answer)
        body = {} if "framework" in table else {"body": {"messages": "{messages}"}}
        registry.add("bot", registry.checked({"url": server.bot_url} | body | table, "The bot"))
        return server

    return start


def read(text, content_type="text/event-stream", **paths):
    return bot_reading.read(events.read(text, content_type), templates.BotTemplate(None, **{"reply": ""} | paths))


@pytest.mark.parametrize("framework", STREAMS)
def test_a_frameworks_stream_gives_its_words_and_calls_in_order_over_two_turns(framework, bot, cli, home):
    def answer(asked):
        return Raw(200, {"thread_id": "t-1"}) if asked.path.endswith("/threads") else Raw(200, STREAMS[framework], SSE)

    server = bot(answer, framework=framework)
    ran = cli("run", write_pack("p", cases(1, 'must: calls: refund with {"order": "F-101"}', turns=2)), "-m", "bot:v1")
    assert "no miss" in ran.out, ran.err
    before, lookup, refund, after = turns.in_order(stored_turns(home, "p")["c0"][1])
    assert (before, after) == ("Let me look.", "It is lost, and I am sorry. I have refunded it.")
    assert [json.loads(one.result)["status"] for one in (lookup, refund)] == ["lost", "refunded"]
    last = server.asked[-1]
    goes_on = {
        "vercel": lambda: last.body["messages"][1]["parts"][2]["type"] == "tool-look_up_order",
        "ag-ui": lambda: last.body["messages"][1]["toolCalls"] and last.body["runId"] != server.asked[0].body["runId"],
        "langgraph": lambda: last.path == "/bot/threads/t-1/runs/stream",
        "dify": lambda: last.body["conversation_id"] == "d-1",
    }
    assert goes_on[framework](), last


@pytest.mark.parametrize("framework", STREAMS)
def test_a_frameworks_stream_that_is_cut_anywhere_is_never_a_shorter_reply(framework):
    stream = STREAMS[framework]
    whole = read(stream, framework=framework).message()
    between_events = [place + 2 for place in range(len(stream)) if stream.startswith(("\n\n", "\n\r\n"), place)]
    for place in [*between_events, *range(7, len(stream), len(stream) // 40)]:
        turn = read(stream[:place], framework=framework)
        assert turn.has_ended is False or turn.message() == whole, place


def json_lines(pieces):
    return Raw(200, (f"{json.dumps(piece)}\n" for piece in pieces), {"Content-Type": "application/x-ndjson"})


@pytest.mark.parametrize(
    ("form", "spoilt"),
    [(server_sent, OWN[:4]), (json_lines, [*OWN[:4], {"type": "error", "message": "Overloaded"}, OWN[-1]])],
)
def test_an_early_end_or_an_error_event_is_an_error_to_resume(form, spoilt, bot, cli, home):
    is_down = True
    server = bot(lambda asked: form(spoilt if is_down and "Case 1" in asked.prompt else OWN), **PATHS)
    command = ("run", write_pack("p", cases(3)), "-m", "bot:v1")
    assert (cli(*command).code, len(server.asked)) == (1, 3)
    is_down = False
    assert (cli(*command, "--resume").code, len(server.asked)) == (0, 4)
    done = {turns.in_words(turn) for (turn,) in stored_turns(home, "p").values()}
    assert done == {f'[Calls hand_over with {{"urgent": true}}]\n[The tool returns queued]\n{CLAIM}'}


@pytest.mark.parametrize(
    ("text", "content_type", "paths", "words"),
    [
        ("42", "text/plain", {}, "42"),
        ("data: It is \r\n\r\ndata: 42\r\n\r\ndata: [DONE]\r\n\r\n", "text/event-stream", {}, "It is 42"),
        ('event: a\ndata: {"t": "no"}\n\nevent: b\ndata: {"t": "yes"}\n\n', "", {"reply": "event == 'b' && t"}, "yes"),
        ('{"t": "ha"}\n{"t": "ha"}\n', "application/json", {"reply": "t"}, "haha"),
        (
            '{"recipient_id": "1", "text": "A"}\n{"recipient_id": "1", "text": "B"}\n',
            "text/event-stream",
            {"framework": "rasa"},
            "A\n\nB",
        ),
        ('[{"text": "A"}, {"image": "x"}, {"text": "B"}]', "application/json", {"framework": "rasa"}, "A\n\nB"),
    ],
)
def test_other_forms_of_a_reply(text, content_type, paths, words):
    message = read(text, content_type, **paths).message()
    assert (message.text, message.tool_calls) == (words, None)


@pytest.mark.parametrize("table", [{}, {"tools_from": "tols"}])
def test_calls_that_are_not_reported_are_unchecked_and_never_met(table, bot, cli):
    bot(lambda _: Raw(200, {"text": "Done.", "tools": [{"name": "refund", "args": {}}]}), reply="text", **table)
    pack = write_pack("p", [*cases(1, "must: never_calls: refund"), cases(2, "never_calls: refund")[1]])
    ran = cli("run", pack, "-m", "bot:v1", "-m", "bot:v2")
    assert "unchecked on all 1 must-pass items" in ran.out
    assert "can't be checked on 2 plays" in ran.err
    gate = cli("gate", "p", "bot:v2", "--baseline", "bot:v1", "--tolerance", 100)
    assert gate.code == 3
    assert "tools_from" in gate.out
    for item in ("c0", "c1"):
        assert "a bot needs a tools_from" in drawn("items", benchmark="p", show="all", item=item)


def delta(**fields):
    return {"choices": [{"delta": {"tool_calls": [{"index": 0} | fields]}}]}


REFUND = {"name": "refund", "arguments": ORDER}
REFUNDS = 'Calls refund with {"order": "F-101"}'


@pytest.mark.parametrize(
    ("tools_from", "pieces", "calls"),
    [
        ("@", [{"tool_name": "refund", "tool_input": ORDER}], [REFUNDS]),
        ("@", [{"id": "1", "name": "refund", "arguments": part} for part in ('{"order": ', '"F-101"}')], [REFUNDS]),
        (
            "choices[0].delta.tool_calls",
            [delta(id="1", function={"name": "refund", "arguments": ""})]
            + [delta(function={"arguments": part}) for part in ('{"order"', ': "F-1', '01"}')],
            [REFUNDS],
        ),
        (
            "@",
            [REFUND | {"id": "0", "result": "ok"}, REFUND | {"id": "0", "name": "find"}, REFUND | {"id": "0"}],
            [REFUNDS, REFUNDS.replace("refund", "find"), REFUNDS],
        ),
        ("@", [REFUND, {"what": "close", "args": {}}], [REFUNDS, turns.GAP.in_words]),
        ("name && @", [REFUND, {"action": "close", "params": {}}], [REFUNDS, turns.GAP.in_words]),
    ],
)
def test_no_call_in_a_stream_is_lost(tools_from, pieces, calls):
    turn = read("".join(server_sent(pieces).body), reply="text", tools_from=tools_from).message()
    assert [one.in_words for one in turn.tool_calls] == calls


def test_the_end_of_a_step_is_not_the_end_of_a_stream():
    for end_of_a_step in ({"choices": [{"finish_reason": "tool_calls"}]}, {"type": "done"}):
        assert read("".join(server_sent([end_of_a_step, {"text": "I wi"}]).body), reply="text").has_ended is False
    failed = "".join(server_sent([{"type": "finish", "finishReason": "error"}]).body)
    assert read(failed, framework="vercel").error


def test_langgraph_keeps_a_call_that_its_last_state_has_lost_and_a_later_node_may_be_cut():
    def stream(*named):
        return "".join(f"event: {name}\ndata: {json.dumps(value)}\n\n" for name, value in named)

    asked, said = {"type": "human", "content": "Hi"}, {"type": "ai", "content": "Done."}
    calls = {"type": "ai", "tool_calls": [REFUND | {"id": "1"}]}
    whole = stream(*(("values", {"messages": state}) for state in ([asked], [asked, calls], [asked, said])))
    turn = read(whole, framework="langgraph")
    assert (turns.in_words(turn.message()), turn.has_ended) == (f"[{REFUNDS}]\nDone.", True)
    cut = whole + stream(("messages", [{"type": "AIMessageChunk", "content": "I wi"}, {}]))
    assert read(cut, framework="langgraph").has_ended is False


@pytest.mark.parametrize("breaks_on", ["turn 1", "turn 2"])
def test_a_resume_does_not_erase_a_forbidden_call_of_the_try_that_broke_off(breaks_on, bot, cli):
    def answer(asked):
        first_try = len(server.asked) <= int(breaks_on[-1])
        acts = [REFUND] if len(server.asked) == 1 else []
        return server_sent(
            [*acts, *OWN[3:5], {"type": "error"} if first_try and breaks_on in asked.body["text"] else OWN[-1]]
        )

    server = bot(answer, body={"text": "{message}", "id": "{conversation}"}, **PATHS)
    command = ("run", write_pack("p", cases(1, "must not call: refund", turns=2)), "-m", "bot:v1")
    assert cli(*command).code == 1
    assert "missed a must-pass criterion" in cli(*command, "--resume").out


RESULT = {"role": "tool", "tool_call_id": "1", "content": "ok"}
IN_OPENAIS_FORM = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": json.dumps(ORDER)}}


@pytest.mark.parametrize(
    ("added", "in_words"),
    [
        ([{"tool_calls": [ChatCompletionMessageFunctionToolCall(**IN_OPENAIS_FORM)]}, RESULT], REFUNDS),
        ([{"tool_calls": json.dumps([IN_OPENAIS_FORM])}, RESULT], REFUNDS),
        ([{"additional_kwargs": {"tool_calls": [IN_OPENAIS_FORM]}}, RESULT], REFUNDS),
        ([{"content": [REFUND | {"type": "mcp_tool_use"}]}], REFUNDS),
        ([{"parts": [{"function_call": REFUND}]}], REFUNDS),
        ([{"content": "Draft.", "tool_calls": [REFUND]}, {"role": "user", "content": "Write that again."}], REFUNDS),
        ([{"did": "refund"}, RESULT], turns.GAP.in_words),
    ],
)
def test_no_call_that_a_function_returns_is_lost(added, in_words):
    def agent(messages):
        return [*messages, {"role": "assistant"} | added[0], *added[1:], {"role": "assistant", "content": "Done."}]

    candidate = FunctionCandidate(Function(agent, "", "agent"), timeout=60)
    reply = asyncio.run(candidate.send(ChatRequest([{"role": "user", "content": "Hi"}], {})))
    assert (reply.text, [one.in_words for one in reply.tool_calls]) == ("Done.", [in_words])


FUNCTIONS = f"""
def mixed(messages):
    if "Case 0" in messages[-1]["content"]:
        return "{CLAIM}"
    call = {{"id": "1", "function": {{"name": "hand_over", "arguments": "{{}}"}}}}
    result = {{"role": "tool", "tool_call_id": "1", "content": "queued"}}
    added = [{{"role": "assistant", "tool_calls": [call]}}, result, {{"role": "assistant", "content": "{CLAIM}"}}]
    return [*messages, *added]

def plain(messages):
    return "{CLAIM}"
"""


def test_a_function_reports_its_calls_if_it_ever_returns_its_messages(cli):
    Path("agent.py").write_text(FUNCTIONS)
    ran = cli("run", write_pack("p", cases(2, turns=2)), "-m", "python:agent.py:mixed", "-m", "python:agent.py:plain")
    assert "mixed on p: missed a must-pass criterion on 1 of 2 items" in ran.out
    assert "plain on p: unchecked on all 2" in ran.out


def trial(server):
    table = {"url": server.bot_url, "body": {"text": "{message}"}, "reply": templates.ANYTHING}
    return bot_trial.send(presets.of_endpoint("bot", registry.checked(table, "The bot"), "v1", ""), "Hello")


def test_connect_works_out_a_stream_from_the_test_message(endpoint):
    assert trial(endpoint(lambda _: Raw(200, STREAMS["ag-ui"], SSE))).framework == "ag-ui"
    assert trial(endpoint(lambda _: Raw(200, "Hello there.", {"Content-Type": "text/plain"}))).texts == {
        "@": "Hello there."
    }
    named_only = 'data: {"t": "Hello."}\n\nevent: done\ndata: \n\n'
    ends_with = trial(endpoint(lambda _: Raw(200, named_only, SSE))).ends_with
    assert [read(text, reply="t", ends_with=ends_with).has_ended for text in (named_only, named_only[:23])] == [
        True,
        False,
    ]
    own = trial(endpoint(lambda _: server_sent(OWN)))
    paths = {"reply": next(iter(own.texts)), "tools_from": next(iter(own.tool_calls)), "ends_with": own.ends_with}
    turn = read("".join(server_sent(OWN).body), **paths)
    assert (turn.message().text, turn.message().tool_calls[0].result, turn.has_ended) == (CLAIM, "queued", True)
    assert read("".join(server_sent(OWN[:-1]).body), **paths).has_ended is False


def test_the_probe_shows_a_bots_words_and_calls_as_they_come(bot):
    is_seen = threading.Event()

    def slowly():
        yield "".join(server_sent(OWN[:4]).body)
        is_seen.wait()
        yield from OWN[4:]

    bot(lambda _: server_sent(slowly()), **PATHS)
    (turn,) = probe.send("Hello", {"bot": lambda: presets.target("bot:v1")}, graded=False).turns
    until(lambda: turn.text == "I have handed" and turn.tool_calls)
    is_seen.set()
    until(lambda: turn.done)
    assert turn.text == CLAIM
