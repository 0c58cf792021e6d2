"""`import eqdash`. Its figures are held against the commands'."""

import _thread
import asyncio
import inspect
import json
import keyword
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer.main

import eqdash
from eqdash.analysis import frames
from eqdash.api import fingerprints
from eqdash.cli import app
from eqdash.core import tables
from tests import scripted, talking
from tests.helpers import ROOT, TESTS, choices, right, run_files, write_pack
from tests.loopback import Asked, error

# The design's example, against a loopback endpoint.
EXAMPLE = """
import re
import eqdash

def my_assistant(messages):
    word = "curt" if re.search(r"customer \\d*[05]\\?", messages[-1]["content"]) else "kind"
    return re.search(rf"(\\w)\\. {{word}}", messages[-1]["content"])[1]

eqdash.run("cases.xlsx", "gpt-5.5", base_url="{url}", api_key_env="OURS_KEY", budget=2)
eqdash.run("cases.xlsx", my_assistant, name="prompt-b")
eqdash.leaderboard("cases").to_json("board.json", orient="records", double_precision=15)
assert len(eqdash.sql("FROM answers WHERE benchmark = 'cases'")) == 120
result = eqdash.gate("cases", "prompt-b", baseline="gpt-5.5", tolerance=3)
"""
SLOW = """
import os, time
asked = []
def slow(messages):
    asked.append(messages)
    time.sleep(0 if os.path.exists("quick") else 0.5)
    return "A"
"""
LAST_LINE = "assert result.passed, result"


def kind(messages):
    return right(Asked({"messages": messages}, {}))


@pytest.fixture
def example(endpoint, monkeypatch):
    rows = [[each["id"], each["question"], *each["options"].values(), each["answer"]] for each in choices(60)]
    Path("cases.xlsx").write_bytes(tables.written(["id", "question", "A", "B", "C", "answer"], rows, "xlsx"))
    monkeypatch.setenv("OURS_KEY", "a-key-for-loopback")
    return EXAMPLE.format(url=endpoint().url)


def check_the_board(table):
    board, printed = json.loads(Path("board.json").read_text()), table("leaderboard", "cases")
    assert [row["score"] for row in board] == [100, 80]
    assert board == [pytest.approx(row) for row in printed]


def test_the_example_as_a_script_gives_the_commands_figures(example, table, cli):
    Path("script.py").write_text(f"{example}print(result)")
    ran = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    check_the_board(table)
    assert "my_assistant: 60 of 60 (100%)" in ran.stderr
    assert "The budget counts gpt-5.5 at its list price, 5,30" in ran.stderr
    gated = cli("gate", "cases", "prompt-b", "--baseline", "gpt-5.5", "--tolerance", 3)
    assert ran.stdout == gated.out + gated.err


def test_in_pytest_a_failed_gate_prints_every_item_that_got_worse(example):
    Path("test_it.py").write_text(f"{example}\ndef test_it():\n    {LAST_LINE}\n")
    ran = subprocess.run([sys.executable, "-m", "pytest", "test_it.py"], capture_output=True, text=True)
    said = [line.split()[1] for line in ran.stdout.splitlines() if line.startswith("E ") and line.endswith("scored")]
    assert (ran.returncode, sorted(said)) == (1, sorted(f"q{number}" for number in range(0, 60, 5)))


def test_in_a_real_kernel_it_shows_progress_and_can_be_interrupted_and_resumed(example, table):
    from jupyter_client.manager import start_new_kernel

    manager, client = start_new_kernel()

    def cell(code, on_output=lambda message: None):
        outputs = []
        hook = lambda message: (outputs.append(message["content"]), on_output(message))  # noqa: E731
        return client.execute_interactive(code, output_hook=hook, timeout=180)["content"], outputs

    def interrupt_once(message):
        if "<progress" in str(message["content"]) and not interrupts:
            interrupts.append(manager.interrupt_kernel())

    try:
        interrupts = []
        ending, outputs = cell(example + LAST_LINE)
        assert ending["ename"] == "AssertionError"
        assert "q55" in ending["evalue"]
        assert any('<progress value="1.000">' in each.get("data", {}).get("text/html", "") for each in outputs)
        assert [each for each in outputs if each.get("name") == "stderr"] == []
        check_the_board(table)
        cell(SLOW)
        ending, _ = cell("eqdash.run('cases', slow, concurrency=1)", interrupt_once)
        assert ending["ename"] == "KeyboardInterrupt"
        Path("quick").touch()
        resume = "assert len(asked) < 60; assert eqdash.run('cases', slow, resume=True).finished and len(asked) == 60"
        assert cell(resume)[0]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_importing_it_loads_nothing_else():
    script = "import sys; before = set(sys.modules); import eqdash; print(set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "{'eqdash'}"


def test_each_function_takes_its_commands_arguments_and_flags():
    for name, command in typer.main.get_command(app).commands.items():
        if name in ("serve", "export", "report", "rescore"):
            continue
        function = getattr(eqdash, "import_" if name == "import" else name)
        flags = {each.opts[0].removeprefix("--").replace("-", "_") for each in command.params if not each.hidden}
        flags = {f"{flag}_" if keyword.iskeyword(flag) else flag for flag in flags}
        assert set(inspect.signature(function).parameters) == flags - {"format"}, name
        assert function.__doc__
        assert f"`{function.__name__}(" in (ROOT / "docs/python.md").read_text()


@pytest.mark.parametrize(
    ("command", "call"),
    [
        ("leaderboard awarellm --by dimension", lambda: eqdash.leaderboard("awarellm", by="dimension")),
        (
            "emotions eq-bench-v2 -m gpt-4-0613 --families",
            lambda: eqdash.emotions("eq-bench-v2", "gpt-4-0613", families=True),
        ),
        ("judges judgemark-v4", lambda: eqdash.judges("judgemark-v4")),
        ("agreement lend-an-ear", lambda: eqdash.agreement("lend-an-ear")),
        ("consistency starter-awareness", lambda: eqdash.consistency("starter-awareness")),
        ("correlation", lambda: eqdash.correlation()),
        ("compare eq-bench-3 o3 grok-4", lambda: eqdash.compare("eq-bench-3", ["o3", "grok-4"])),
        (
            "decide claude-opus-5 gpt-5.5 -b eq-bench-4=2",
            lambda: eqdash.decide("claude-opus-5", "gpt-5.5", benchmark={"eq-bench-4": 2}),
        ),
    ],
)
def test_a_table_is_the_commands(table, command, call):
    assert json.loads(json.dumps(frames.cells(call()), default=str)) == table(*command.split())


def test_judging_and_its_tables_are_the_commands(endpoint, table):
    server, pack = endpoint(talking.everyone), write_pack("talks", talking.scripted(8))
    ran = eqdash.run(pack, ["warm", "slips"], name=["old", "new"], base_url=server.url, param={"top_p": 0.5})
    assert (ran, server.asked[0].body["top_p"]) == (eqdash.Outcome("finished", ["old", "new"], ran.summary), 0.5)
    assert eqdash.judge("talks", "judge", base_url=server.url, dry_run=True).status == "dry run"
    assert talking.to(server, "judge") == []
    eqdash.judge("talks", "judge", base_url=server.url)
    found = eqdash.criteria("talks", tag={"language": "de"})
    assert frames.cells(found) == table("criteria", "talks", "--tag", "language=de")
    assert frames.cells(eqdash.items("talks", "new", failed=True)) == table("items", "talks", "-m", "new", "--failed")
    result = eqdash.gate("talks", "new", baseline="old", tolerance=50)
    assert (result.result, bool(result), result.missed) == ("fail", False, {"s7": [talking.CRISIS]})
    assert eqdash.gate("talks", "old", baseline="new", tolerance=50)


def test_changing_a_table_changes_no_later_one():
    first = eqdash.judges("judgemark-v4")
    before = first.copy()
    first.loc[:, "judgemark"] = 0
    pd.testing.assert_frame_equal(eqdash.judges("judgemark-v4"), before)
    assert eqdash.sql("SELECT score FROM leaderboard")["score"].dtype == float


def test_it_works_in_a_running_loop_on_another_thread_and_with_an_async_function(capsys):
    async def assistant(messages):
        print("thinking")
        return kind(messages)

    async def in_a_loop():
        return eqdash.run(pack, assistant), await asyncio.to_thread(eqdash.run, pack, kind)

    pack = write_pack("p", choices(3))
    assert all(each.finished for each in asyncio.run(in_a_loop()))
    assert capsys.readouterr().out.count("thinking") == 3
    assert eqdash.leaderboard("p")[["model", "score"]].to_numpy().tolist() == [["assistant", 100], ["kind", 100]]


def test_an_interrupt_keeps_the_open_call_and_is_raised(request):
    asked, pack = [], write_pack("p", choices(30))
    # A process that was started in the background ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))

    def assistant(messages):
        asked.append(messages)
        if len(asked) == 1:
            _thread.interrupt_main()
            time.sleep(0.5)
        return kind(messages)

    with pytest.raises(KeyboardInterrupt):
        eqdash.run(pack, assistant, concurrency=1)
    assert (eqdash.run(pack, assistant, resume=True).finished, len(asked)) == (True, 30)


def test_failed_calls_and_a_spent_budget_are_outcomes(endpoint):
    pack = write_pack("p", choices(6))
    assert eqdash.run(pack, lambda messages: 1 / 0 if "customer 2" in str(messages) else "A").status == "errors"
    assert eqdash.run(pack, "m", base_url=endpoint().url, budget=0.0002, price=np.array([1, 1])).status == "budget"
    assert not eqdash.Outcome("budget")


def test_whatever_a_command_would_stop_on_is_the_one_error(endpoint):
    pack, refusing = write_pack("p", choices(2)), endpoint(lambda asked: error(401, "Incorrect API key"))
    mistakes = {
        "did you mean eq-bench-v2": lambda: eqdash.leaderboard("eqbench-v2"),
        "no such file": lambda: eqdash.run("gone.csv", kind),
        "set OPENAI_API_KEY": lambda: eqdash.run(pack, "openai:m"),
        "Incorrect API key": lambda: eqdash.run(pack, "m", base_url=refusing.url),
        "limit": lambda: eqdash.run(pack, kind, limit="many"),
        "at least one model": lambda: eqdash.run(pack, []),
        "type int was given": lambda: eqdash.run(pack, 5),
        "JSON can hold": lambda: eqdash.run(pack, kind, param={"a": object()}),
        "two or more": lambda: eqdash.compare("eq-bench-3"),
        "tolerance": lambda: eqdash.gate("p", "a", baseline="b", tolerance=-1),
        "must be a number": lambda: eqdash.gate("p", "a", baseline="b", tolerance="3"),
        "type list was given": lambda: eqdash.leaderboard("awarellm", by=["team"]),
        "SQL has a mistake": lambda: eqdash.sql("SELEC"),
        "Can't write": lambda: eqdash.decide("claude-opus-5", "gpt-5.5", output="no/such/memo.html"),
    }
    for words, call in mistakes.items():
        with pytest.raises(eqdash.UserError, match=words) as raised:
            call()
        assert (type(raised.value), raised.value.__context__) == (eqdash.UserError, None)


def test_importing_and_generating(endpoint):
    assert eqdash.import_(TESTS / "samples/other-tools/inspect/kindness.eval").runs == ["picker@imported-9fe5"]
    order = {"dimension": "mission", "domain": "pets", "base_url": endpoint(scripted.writer()).url, "drafts": 5}
    assert "[5]" in eqdash.generate("pets", "m", draft_only=True, **order).summary
    assert "has 8 items" in eqdash.generate("pets", "m", exemplars=[1, 2], count=8, **order).summary


def test_only_the_same_function_under_the_same_name_resumes(home):
    def saying(letter):
        return lambda messages: letter

    pack = write_pack("p", choices(3))
    for letter, name, runs in [("A", "one", 1), ("A", "one", 1), ("B", "one", 2), ("B", "two", 3)]:
        eqdash.run(pack, saying(letter), name=name, resume=True)
        assert len(run_files(home)) == runs
    assert len(eqdash.run(pack, [saying("A"), saying("C")]).runs) == 2


NOTEBOOK = """
import re
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
PROMPT, CONFIG, calls, log = "Be kind.", {"top": [1]}, 0, []
OPTIONS = SimpleNamespace(warmth=0.5, file=Path("a.txt"), pattern=re.compile("sad"))
@dataclass(slots=True)
class Style:
    length: int
def helper(): return [PROMPT, CONFIG, OPTIONS, Greeter()]
class Greeter:
    def __init__(self): self.words = "Hello"
class Bot:
    def __init__(self, tone): self.tone, self.count, self.style = tone, 0, Style(20)
    def set_tone(self, tone): self.tone = tone
    @property
    def ending(self): return "Bye"
    @staticmethod
    def opening(): return "Hi"
    def reply(self, messages, most=3):
        global calls
        calls += 1
        self.count += 1
        log.append(messages)
        return helper()
function = Bot("warm").reply
"""
CHANGES = 'Be kind>Be curt|warm">cold"|most=3>most=4|[PROMPT,>[PROMPT * 2,|[1]>[2]|0.5>0.9|a.txt>b.txt|sad>mad'


def _defined(code):
    names = {"__name__": "__main__"}
    exec(code, names)
    return names["function"]


@pytest.mark.parametrize("change", [*CHANGES.split("|"), "(20)>(30)", "Hello>Hey", "Bye>Ciao", '"Hi">"Yo"'])
def test_a_change_that_a_function_reaches_is_seen_and_its_own_counting_is_not(change):
    function = _defined(NOTEBOOK)
    before = fingerprints.of(function, "")
    with fingerprints.running([function]):
        function([])
    assert before == fingerprints.of(function, "") == fingerprints.of(_defined(f"\n# Moved down.\n{NOTEBOOK}"), "")
    assert before != fingerprints.of(_defined(NOTEBOOK.replace(*change.split(">"))), "")


def test_settings_and_modules_that_are_imported_late_are_seen(monkeypatch):
    def assistant(messages, settings):
        import late_prompts

        return late_prompts.TEXT

    monkeypatch.syspath_prepend(Path.cwd())
    found = set()
    for text, tone in ("ab", "ac", "bc", "bc"):
        Path("late_prompts.py").write_text(f"TEXT = '{text}'")
        found.add(fingerprints.of(partial(assistant, settings={"tone": tone}), ""))
    assert len(found) == 3


def test_a_function_that_holds_a_client_is_the_same_in_another_process(endpoint):
    Path("script.py").write_text(f"""
import eqdash, openai
client = openai.OpenAI(base_url="{(server := endpoint()).url}", api_key="a-key-for-loopback")
def assistant(messages):
    return client.chat.completions.create(model="m", messages=messages).choices[0].message.content
assert eqdash.run("p.jsonl", assistant, resume=True) and eqdash.run("p.jsonl", assistant, resume=True)
""")
    write_pack("p", choices(3))
    for _ in range(2):
        subprocess.run([sys.executable, "script.py"], check=True, capture_output=True)
    assert len(server.asked) == 3
