"""A team's own assistant: an HTTP bot with its own JSON, or a Python function."""

import re
import sys
from pathlib import Path

import pytest

from eqdash.core.errors import UserError
from eqdash.endpoints import presets
from eqdash.runner import batch, probe
from eqdash.runner.request import ModelSpec, Request
from tests.helpers import choices, conversations, run_files, until, write_pack
from tests.loopback import Raw, error

KEY = "sk-bot-key-123456"
AWKWARD = 'My order 1 said "no" \\ back\\n {key} {message} {messages} é\u2028'.strip()
TABLE = """
api_key_env = "DESK_KEY"
headers = { Authorization = "Bearer {key}", X-Version = "{model}" }
body = { ticket = "{conversation}", text = "{message}", meta = { quiet = true, note = "v={model}" } }
reply = "data.text"
"""


def kindly(asked):
    return Raw(
        200, {"id": "issued-7", "data": {"text": re.search(r"(\w)\. kind|$", asked.body["text"])[1] or "Sorry."}}
    )


@pytest.fixture
def bot(endpoint, home, monkeypatch):
    def start(answer=kindly, table=TABLE):
        monkeypatch.setenv("DESK_KEY", KEY)
        server = endpoint(answer)
        home.mkdir(exist_ok=True)
        (home / "endpoints.toml").write_text(f'[desk]\nurl = "{server.bot_url}"{table}')
        return server

    return start


@pytest.fixture
def pack():
    return write_pack("p", choices(6))


def test_a_bot_gets_each_item_unchanged_under_a_new_id(cli, bot, home):
    server = bot()
    items = [*conversations(1), {"id": "odd", "messages": [{"role": "user", "content": AWKWARD}], "rubric": ["Kind"]}]
    assert cli("run", write_pack("c", items), "-m", "desk:v2").code == 0
    assert {asked.body["text"] for asked in server.asked} == {"My order 0 broke.", AWKWARD}
    assert len({asked.body["ticket"] for asked in server.asked}) == 2
    first = server.asked[0]
    assert first.body["meta"] == {"quiet": True, "note": "v=v2"}
    assert (first.headers["authorization"], first.headers["x-version"]) == (f"Bearer {KEY}", "v2")
    assert KEY not in "".join(path.read_text() for path in home.rglob("*.jsonl"))


def test_a_bot_runs_beside_a_bare_model_and_another_version_is_another_run(cli, table, bot, endpoint, pack, home):
    server = bot()
    assert cli("run", pack, "-m", "desk:v1", "-m", "bare", "--base-url", endpoint().url).code == 0
    assert table("compare", "p", "desk:v1", "bare")[0]["difference"] == 0
    for version in ("v1", "v2"):
        cli("run", pack, "-m", f"desk:{version}", "--resume")
    assert (len(server.asked), len(run_files(home))) == (12, 3)


def test_a_bot_that_takes_the_whole_list_gets_the_history_and_the_system_prompt(cli, bot):
    server = bot(
        lambda _: Raw(200, [{"t": "So"}, {"t": "sorry."}]),
        '\nbody = \'{"h": "{messages}", "x": null}\'\nreply = "[].t"',
    )
    turns = [{"role": role, "content": "Hi"} for role in ("user", "assistant", "user")]
    cli("run", write_pack("c", [{"messages": turns, "rubric": ["Kind"]}]), "-m", "desk:v1", "--system", "Be kind.")
    assert server.asked[0].body == {"h": [{"role": "system", "content": "Be kind."}, *turns], "x": None}
    assert "So sorry." in cli("items", "c", "-m", "v1").out


def test_a_bot_that_remembers_is_given_no_history_or_system_prompt(cli, bot, pack):
    server, turns = bot(), [{"role": role, "content": "Hi"} for role in ("user", "assistant", "user")]
    assert (
        "earlier turns"
        in cli("run", write_pack("c", [{"messages": turns, "rubric": ["Kind"]}]), "-m", "desk:v1").sentence
    )
    assert "system prompt" in cli("run", pack, "-m", "desk:v1", "--system", "Be kind.").sentence
    assert not server.asked


def test_a_bot_gets_the_same_retries_and_each_attempt_a_new_conversation(cli, bot):
    faults = [error(429, "Slow", {"Retry-After": "0"}), error(503, "Busy"), Raw(body=None)]
    server = bot(lambda asked: faults.pop() if faults else kindly(asked))
    assert cli("run", write_pack("p", choices(1)), "-m", "desk:v1").code == 0
    assert len({asked.body["ticket"] for asked in server.asked}) == 4


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (
            Raw(200, {"answer": "A", "debug": KEY}),
            'path “data.text” finds nothing; it sent {"answer": "A", "debug": "[key]"}',
        ),
        (Raw(200, {"data": {"text": {"a": 1}}}), "finds no text"),
        (Raw(200, f"<html>Sign in with {KEY}</html>"), "not JSON; it sent <html>Sign in with [key]</html>"),
        (error(401, f"Bad token {KEY}"), "refused the key in DESK_KEY (HTTP 401: Bad token [key])"),
        (Raw(404, "Nope"), "The bot desk was not found"),
    ],
)
def test_a_reply_that_cannot_be_used_gets_one_sentence_with_keys_masked(cli, bot, pack, home, response, words):
    server = bot(lambda _: response)
    said = cli("run", pack, "-m", "desk:v1", "--concurrency", 1).sentence
    assert words in said, said
    assert len(server.asked) == 1, said
    assert run_files(home) == [], said


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"{message}"', '"{mesage}"', "did you mean {message}?"),
        ('"{message}"', '"hello"', "needs {message} or {messages}"),
        ('"{message}"', '"all: {messages}"', "must be a whole value"),
        ('"data.text"', '"data..text"', "not a JMESPath"),
        ('reply = "data.text"', "", "a url, a body and a reply"),
        ("reply =", "replies =", "did you mean reply"),
        ('"{model}" }\nbody', '"{message}" }\nbody', "can't stand in its headers"),
        ("X-Version", '"X Version"', "a header can't"),
        ('api_key_env = "DESK_KEY"', "", "uses {key}, and has none"),
    ],
)
def test_a_mistake_in_a_bots_table_is_named(cli, bot, pack, old, new, words):
    bot(table=TABLE.replace(old, new))
    assert words in cli("run", pack, "-m", "desk:v1").sentence


def test_the_probe_keeps_the_id_that_a_bot_issues_for_a_follow_up(bot):
    server, models = bot(table=f'{TABLE}conversation_from = "id"'), {"desk": lambda: presets.target("desk:v1")}
    first = probe.send("Hello", models, graded=False)
    until(lambda: first.done)
    second = probe.follow_up(first, "And then?", models)
    until(lambda: second.done)
    assert [(asked.body.get("ticket"), asked.body["text"]) for asked in server.asked] == [
        (None, "Hello"),
        ("issued-7", "And then?"),
    ]
    assert second.turns[0].text == "Sorry."


FUNCTIONS = """
import asyncio, re, sys
from neighbour import PATTERN
print("loading")

def reply(messages):
    print("thinking")
    text = messages.pop()["content"]
    return re.search(PATTERN, text)[1]

async def later(messages):
    await asyncio.sleep(0)
    return moody(messages)

def moody(messages):
    number = re.search(r"customer (\\d)", messages[-1]["content"])[1]
    if number == "1": raise ValueError("no sk-bot-key-123456")
    if number == "2": sys.exit(3)
    return reply(messages)

def silent(messages):
    return None
"""


@pytest.fixture
def functions(monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.setenv("DESK_KEY", KEY)
    Path("ours").mkdir()
    Path("ours/bot.py").write_text(FUNCTIONS)
    Path("ours/neighbour.py").write_text(r'PATTERN = r"(\w)\. kind"')


def test_a_function_is_run_and_what_it_prints_stays_out_of_the_results(cli, functions, pack, home):
    ran = cli("run", pack, "-m", "python:ours/bot.py:reply")
    assert ran.code == 0
    assert "thinking" not in ran.out
    assert "100.00" in ran.out
    assert "thinking" in ran.err
    assert "thinking" not in cli("run", pack, "-m", "python:ours/bot.py:reply", "--resume").err
    Path("ours/bot.py").write_text(FUNCTIONS + "# Edited.")
    assert (cli("run", pack, "-m", "python:ours/bot.py:reply", "--resume").code, len(run_files(home))) == (0, 2)


@pytest.mark.parametrize("name", ["moody", "later"])
def test_what_a_function_raises_fails_only_that_item(cli, table, functions, pack, home, name):
    assert cli("run", pack, "-m", f"python:ours/bot.py:{name}", "--name", "ours").code == 1
    assert [row["item"] for row in table("items", "p", "-m", "ours") if row["status"] == "error"] == ["q1", "q2"]
    assert "raised ValueError: no [key]" in run_files(home)[0].read_text()


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("python:ours/bot.py:replay", "has no function “replay”; it has reply, later"),
        ("python:gone.py:reply", "There is no file gone.py"),
        ("python:no.such.module:reply", "ModuleNotFoundError"),
        ("python:reply", "python:FILE.py:FUNCTION"),
        ("python:ours/bot.py:silent", "must return text, or else the list of messages"),
    ],
)
def test_a_function_that_is_missing_or_returns_no_text_gets_one_sentence(cli, functions, pack, model, words):
    assert words in cli("run", pack, "-m", model).sentence


def test_only_a_command_can_name_a_function(functions, pack, capsys):
    with pytest.raises(UserError, match="No page may run code"):
        batch.prepare([Request(benchmark=str(pack), candidate=ModelSpec(model="python:ours/bot.py:reply"))], {})
    assert "loading" not in "".join(capsys.readouterr())


def test_no_text_for_one_item_fails_only_that_item_on_a_resume_too(cli, functions, pack):
    Path("ours/bot.py").write_text(FUNCTIONS.replace("sys.exit(3)", "return None"))
    assert [cli("run", pack, "-m", "python:ours/bot.py:moody", "--resume").code for _ in range(2)] == [1, 1]


def test_bots_go_by_their_own_names_and_another_address_is_another_run(cli, table, bot, pack, home):
    server = bot()
    assert "desk:v1" in cli("run", pack, "-m", "desk").sentence
    assert cli("run", pack, "-m", "desk:v1").out.startswith("desk:v1 on p")
    (home / "endpoints.toml").write_text(f'[desk]\nurl = "{server.bot_url}?flow=2"{TABLE}')
    cli("run", pack, "-m", "desk:v1")
    assert [row["differs"].split()[0] for row in table("leaderboard", "p")] == ["address", "address"]


def test_a_key_that_comes_back_as_it_stood_in_the_url_is_masked(cli, bot, pack, home, monkeypatch):
    server = bot(lambda asked: Raw(404, f"Cannot POST {asked.path}"))
    monkeypatch.setenv("DESK_KEY", "abcd+efgh/ijkl==")
    (home / "endpoints.toml").write_text(f'[desk]\nurl = "{server.bot_url}?key={{key}}"{TABLE}')
    assert "?key=[key]" in cli("run", pack, "-m", "desk:v1").sentence


def test_a_key_is_refused_as_a_parameter(cli, bot, pack):
    bot(table=f'{TABLE}params = {{ max_tokens = 5, api_key = "{KEY}" }}')
    said = cli("run", pack, "-m", "desk:v1").sentence
    assert "“api_key” can't be one" in said
    assert KEY not in said
