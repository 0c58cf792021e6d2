"""What happens to a real process: signals, a full disk, a lost connection, a second writer."""

import resource
import signal
import subprocess
import sys
import threading
import tracemalloc

import pytest

from tests.helpers import calls, choices, number, right, run_files, spawn, spawn_cold, until, write_pack
from tests.loopback import Raw

COUNT, FIRST, AT_ONCE = 40, 15, 4


@pytest.fixture
def stalled(endpoint, home):
    """A run that has 15 answers on disk and four calls open, until the gate is set."""
    gate, tickets = threading.Event(), iter(range(10_000))
    server = endpoint(lambda asked: (next(tickets) < FIRST or gate.wait(120), right(asked))[1])
    pack = write_pack("p", choices(COUNT))
    process = spawn("run", pack, "-m", "m", "--base-url", server.url, "--concurrency", AT_ONCE)
    until(lambda: len(server.asked) == FIRST + AT_ONCE)
    yield pack, server, process, gate
    gate.set()
    process.kill()
    process.communicate()


def test_after_kill_9_the_same_command_repeats_only_the_calls_in_flight(stalled, run, table, home):
    pack, server, process, gate = stalled
    process.kill()
    process.wait()
    with run_files(home)[0].open("ab") as file:
        file.write(b'{"type":"call","item":"q1","rep')
    assert table("leaderboard", "p")[0]["answered"] == FIRST
    gate.set()
    assert run(pack, server).code == 0
    assert len(server.asked) == COUNT + AT_ONCE
    assert table("leaderboard", "p")[0]["answered"] == COUNT


def test_ctrl_c_waits_for_the_paid_calls_and_shows_no_traceback(stalled, home):
    _, server, process, gate = stalled
    process.send_signal(signal.SIGINT)
    threading.Timer(1, gate.set).start()
    _, err = process.communicate()
    assert process.returncode == 130
    assert "Traceback" not in err
    assert "resume" in err
    assert len(calls(run_files(home)[0])) == len(server.asked) == FIRST + AT_ONCE


def test_a_second_writer_is_told_so_and_a_reader_is_not_held_up(stalled, run, table):
    pack, server, *_ = stalled
    assert "already running" in run(pack, server).sentence
    assert "no answer from other" in run(pack, server, "-m", "other", "--price", "1,1", "--budget", 0).err
    assert table("leaderboard", "p")[0]["answered"] == FIRST


def test_a_full_disk_loses_no_recorded_answer(endpoint, run, table, home):
    pack, server = (write_pack("p", choices(COUNT)), endpoint(lambda asked: right(asked) + "\n\n" + "Kind. " * 300))

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    process = spawn_cold("run", pack, "-m", "m", "--base-url", server.url, preexec_fn=small_disk)
    _, err = process.communicate()
    assert process.returncode == 1
    assert "Traceback" not in err
    assert "free some disk space" in err
    kept = len(calls(run_files(home)[0]))
    assert 0 < kept < COUNT
    server.asked.clear()
    assert run(pack, server).code == 0
    assert len(server.asked) == COUNT - kept
    assert table("leaderboard", "p")[0]["score"] == 100


def test_a_lost_connection_stops_the_run_and_it_resumes(endpoint, run, table):
    pack = write_pack("p", choices(100))
    server = endpoint(lambda asked: right(asked) if len(server.asked) <= 10 else Raw(body=None))
    assert run(pack, server, "--concurrency", 1).code == 1
    assert len({number(asked) for asked in server.asked}) < 100
    server.answer, server.asked = right, []
    assert run(pack, server).code == 0
    assert len(server.asked) == 90


def test_memory_does_not_grow_with_the_replies_already_written(endpoint, run, home):
    pack, server = (
        write_pack("p", choices(101)),
        endpoint(lambda asked: f"<think>{'x' * 300_000}</think>{right(asked)}"),
    )
    run(pack, server, "--limit", 100)
    tracemalloc.start()
    assert run(pack, server).code == 0
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < run_files(home)[0].stat().st_size / 4


def test_a_run_imports_neither_duckdb_nor_pandas_and_help_imports_even_less(endpoint):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "eqdash", *map(str, arguments)]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    heavy = {"duckdb", "pandas", "streamlit"}
    assert not heavy & imported("run", write_pack("p", choices(2)), "-m", "m", "--base-url", endpoint().url)
    assert not (heavy | {"pydantic", "openai", "numpy"}) & imported("--help")
