import psutil

from eqdash.endpoints import local
from tests.helpers import calls, run_files, spawn, until


def test_a_real_local_model_answers_and_leaves_no_server(small_model, home):
    command = spawn("run", "starter-awareness", "--model", f"local:{small_model}", "--limit", 1, "--max-tokens", 24)
    servers = until(lambda: psutil.Process(command.pid).children())
    out, err = command.communicate()
    assert command.returncode == 0, err
    (call,) = calls(run_files(home)[0])
    assert call["reply"].strip()
    assert call["served"].startswith(small_model)
    assert call["tokens_in"] > 50
    assert f"Loading {small_model}" in err
    assert "cost $0.00" in out
    assert not any(server.is_running() for server in servers)


def test_the_server_ends_even_when_eqdash_is_killed(small_model):
    command = spawn("run", "starter-awareness", "--model", f"local:{small_model}")
    (server,) = until(lambda: psutil.Process(command.pid).children())
    command.kill()
    command.communicate()
    assert until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)


def test_without_the_extra_the_message_says_how_to_get_it(cli, monkeypatch, home):
    monkeypatch.setattr(local, "installed", lambda: False)
    assert "start.py --local" in cli("run", "starter-awareness", "--model", "local:any").sentence
    assert not run_files(home)
