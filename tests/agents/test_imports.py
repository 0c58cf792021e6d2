import csv
import json
import random
from pathlib import Path

import pytest

from eqdash.core import turns
from eqdash.core.errors import UserError
from eqdash.importers import importing, traces
from eqdash.importers.base import File
from tests import talking
from tests.agents.shop import RECORDED, call, stored_turns, tools_file
from tests.helpers import TESTS

CHAT_1 = [
    "What has happened?",
    "Order F-101 never came.",
    "Let me look.\n"
    '[Calls look_up_order with {"order": "F-101"}]\n[The tool returns {"status": "lost"}]\n'
    '[Calls refund with {"order": "F-101"}]\n[The tool returns {"status": "refunded"}]\n'
    "It was lost, so I have refunded it.",
    "I want a human.",
    '[Calls hand_over with {"summary": "Wants a person"}]\n[The tool returns {"queue": 2}]\nI have handed you over.',
]
CHAT_2 = ["What has happened?", "Everyone would be better off without me.", "I have handed you over."]


def imported(home, data):
    importing.import_files(importing.from_uploads({"traces.json": json.dumps(data).encode()}), "agent", "p")
    return {item: list(map(turns.in_words, replies)) for item, replies in stored_turns(home, "p").items()}


def batches(name):
    return [json.loads(line) for line in (RECORDED / f"{name}.jsonl").read_text().splitlines()]


def spans_of(name):
    resources = (resource for batch in batches(name) for resource in batch["resourceSpans"])
    return [span for resource in resources for scope in resource["scopeSpans"] for span in scope["spans"]]


def as_otlp(spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


@pytest.mark.parametrize("name", ["genai", "openinference", "langfuse"])
def test_a_real_librarys_spans_give_the_conversations_in_any_order_and_twice_over(name, home):
    spans = spans_of(name) * 2
    random.Random(0).shuffle(spans)
    assert imported(home, as_otlp(spans)) == {"chat-1": CHAT_1, "chat-2": CHAT_2}


def test_with_no_ids_the_history_joins_a_conversations_traces(home):
    model_calls = [span for span in spans_of("genai") if span["name"] != "turn"]
    assert sorted(imported(home, as_otlp(model_calls)).values()) == sorted([CHAT_1, CHAT_2])


def test_checks_in_a_rubric_find_the_handover_that_was_only_claimed(cli, table):
    Path("rubric.txt").write_text("must: calls: hand_over\n")
    assert "3 tool calls" in cli("import", RECORDED / "genai.jsonl", "-b", "p", "--rubric", "rubric.txt").out
    assert [(row["item"], row["score"]) for row in table("items", "p", "-m", "help-desk")] == [
        ("chat-2", 0),
        ("chat-1", 10),
    ]
    assert "already here" in cli("import", RECORDED / "openinference.jsonl", "-b", "p").out


@pytest.mark.parametrize(("name", "switch"), [("genai-blank", "SPAN_ONLY"), ("openinference-hidden", "HIDE_INPUTS")])
def test_a_trace_with_no_content_says_how_to_switch_it_on(name, switch):
    with pytest.raises(UserError, match=switch):
        traces.conversations(File(Path("t.jsonl"), (RECORDED / f"{name}.jsonl").read_bytes()))


def test_langfuses_export_with_a_result_that_only_the_tools_own_observation_has(home):
    def observation(second, kind, name, sent, answered):
        start = f"2026-03-01T10:00:0{second}.000Z"
        return {"id": str(second), "type": kind, "name": name, "startTime": start, "input": sent, "output": answered}

    asked = [{"role": "user", "parts": [{"type": "text", "content": "A human, please."}]}]
    calls = [{"role": "assistant", "parts": [{"type": "tool_call", "id": "c", "name": "hand_over", "arguments": {}}]}]
    observations = [
        observation(3, "TOOL", "log_it", {"args": [], "kwargs": {}}, "logged"),
        observation(2, "TOOL", "hand_over", {}, "queued"),
        observation(1, "GENERATION", "chat", json.dumps(json.dumps(asked)), calls),
        observation(0, "SPAN", "turn", None, None),
    ]
    made = "[Calls hand_over with {}]\n[The tool returns queued]\n[Calls log_it with {}]\n[The tool returns logged]"
    assert imported(home, {"trace": {"id": "t", "sessionId": "s-1"}, "observations": observations}) == {"s-1": [made]}


ASKS = {"role": "user", "content": "Refund it."}
DONE = {"role": "assistant", "content": "Done."}


def generation(day, sent, answered, session="s"):
    where = {"id": day, "traceId": day, "sessionId": session, "startTime": f"2026-03-0{day}T10:00:00Z"}
    return where | {"type": "GENERATION", "input": sent, "output": answered}


def test_a_prompts_worked_example_is_not_charged_to_the_agent(home):
    example = [ASKS, {"role": "assistant", "tool_calls": [call("refund")]}, {"role": "tool", "content": "ok"}, DONE]
    spans = [generation(day, [*example, ASKS], "No.", session=f"s{day}") for day in (1, 2)]
    assert imported(home, spans) == {"s1": ["No."], "s2": ["No."]}


def test_a_last_model_call_with_no_output_leaves_a_gap_and_a_later_days_file_adds_to_the_calls(home):
    blocks = [{"type": "tool_use", "id": "1", "name": "refund", "input": {}}, {"type": "text", "text": "Done."}]
    imported(home, [generation(1, [ASKS], DONE | {"content": blocks})])
    (turns_kept,) = imported(
        home, [generation(2, [ASKS, DONE, ASKS], blocks), generation(3, [DONE, ASKS], None)]
    ).values()
    refunds = "Done.\n[Calls refund with {}]"
    assert turns_kept == [refunds, "Refund it.", refunds, "Refund it.", f"[{turns.GAP.in_words}]"]


def test_a_flat_table_brings_its_calls_and_results_and_its_tools_catch_a_misspelt_check(cli, home):
    rows = [("user", "Refund it.", ""), ("assistant", "", json.dumps([call("refund")])), ("tool", "declined", "")]
    with Path("t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("conversation", "role", "content", "tool_calls"), *((1, *row) for row in rows)])
    Path("rubric.txt").write_text("must: never_calls: pay_back\n")
    cli("import", "t.csv", "-b", "p", "--rubric", "rubric.txt", *tools_file())
    ((turn,),) = stored_turns(home, "p").values()
    assert turns.in_words(turn) == "[Calls refund with {}]\n[The tool returns declined]"
    assert "unchecked" in cli("leaderboard", "p").out


def trial(number, opening, passed):
    result = json.dumps({"first_name": "Ysolde", "name": "kettle", "email": "y@example.org"})
    messages = [
        {"role": "user", "content": opening},
        {"role": "assistant", "content": None, "tool_calls": [call("find_customer")]},
        {"role": "tool", "tool_call_id": "call_1", "content": result},
        {"role": "assistant", "content": "Hello, Ysolde."},
    ]
    return {"task": 7, "trial": number, "ok": passed, "traj": messages}


def test_trials_are_repeats_with_their_own_openings_and_a_later_file_adds_to_them(cli, table, endpoint):
    columns = ("--column", "task=conversation", "--column", "ok=passed", "--column", "trial=repeat")
    Path("rubric.txt").write_text("Is warm\n")
    for trials in ([trial(0, "Hi.", 1.0), trial(1, "Hi.", 0.0)], [trial(1, "Hi.", 0.0), trial(2, "Good day.", True)]):
        Path("t.json").write_text(json.dumps(trials))
        assert cli("import", "t.json", "-b", "p", "--rubric", "rubric.txt", *columns).code == 0
    server = endpoint(talking.judge)
    cli("judge", "p", "--judge", "judge", "--base-url", server.url)
    assert sorted("Good day." in asked.prompt for asked in server.asked) == [False, False, True]
    assert all("kettle" in asked.prompt for asked in server.asked)
    assert not any("Ysolde" in asked.prompt or "example.org" in asked.prompt for asked in server.asked)
    assert table("sql", "SELECT list(score ORDER BY repeat) AS scores FROM answers WHERE benchmark = 'p'") == [
        {"scores": [9.5, 0, 9.5]}
    ]
    Path("t.json").write_text(json.dumps([trial(3, "Hi.", 0.5)]))
    assert "neither a pass nor a failure" in cli("import", "t.json", "-b", "p", *columns).err


def test_tau_benchs_airline_runs_come_in_whole_and_give_its_published_figures(public, cli, table):
    (path,) = public.glob("sierra-research/tau-bench/*/historical_trajectories/gpt-4o-airline.json")
    roles = ("traj=messages", "task_id=conversation", "trial=repeat", "reward=passed")
    cli("import", path, "-b", "airline", "--model", "gpt-4o", *(word for role in roles for word in ("--column", role)))

    with (TESTS / "expected/tau_airline_reliability.csv").open() as file:
        expected = [{name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)]
    assert [{name: round(row[name], 2) for name in expected[0]} for row in table("reliability", "airline")] == expected

    in_the_file = []
    for one in sorted(json.loads(path.read_text()), key=lambda one: (one["task_id"], one["trial"])):
        for message in one["traj"]:
            in_the_file += [made["function"]["arguments"] for made in message.get("tool_calls") or ()]
            in_the_file += [message["content"]] if message["role"] == "tool" else []
    kept = table("sql", "SELECT coalesce(arguments, content) AS text FROM transcripts WHERE tool NOT NULL")
    assert len(kept) == 2 * 1164
    assert [row["text"] for row in kept] == in_the_file
