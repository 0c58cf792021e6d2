import psutil

from eqdash.endpoints import local, presets
from eqdash.runner import probe
from eqdash.runner.probe.rounds import Turn
from tests.helpers import calls, free_port, run_files, spawn, until, write_pack
from tests.talking import everyone, people, scripted, to


def test_a_real_local_model_holds_conversations_and_leaves_no_server(small_model, home, endpoint, table):
    server, pack = endpoint(everyone), write_pack("p", [*scripted(1), *people(1, max_turns=2)])
    home.mkdir(exist_ok=True)
    (home / "endpoints.toml").write_text(f'[ours]\nbase_url = "{server.url}"\n')
    helpers = "--person", "ours:person", "--judge", "ours:judge", "--person-price", "0,0", "--judge-price", "0,0"
    command = spawn("run", pack, "--model", f"local:{small_model}", "--max-tokens", 12, *helpers)
    servers = until(lambda: psutil.Process(command.pid).children())
    out, err = command.communicate()
    assert command.returncode == 0, err
    assert f"Loading {small_model}" in err
    assert "cost $0.00" in out
    assert not any(process.is_running() for process in servers)

    own = [call for call in calls(run_files(home)[0]) if call.get("served", "").startswith(small_model)]
    for item, turns in (("s0", 3), ("p0", 2)):
        heard = [call["tokens_in"] for call in own if call["item"] == item]
        assert (len(heard), sorted(set(heard))) == (turns, heard)
    judged = "".join(asked.prompt for asked in to(server, "judge"))
    assert all(call["reply"].strip() and call["reply"].strip() in judged for call in own)
    assert table("leaderboard", "p")[0]["score"] == 90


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


def test_a_reply_streams_through_a_real_server_and_past_the_proxy(small_model, monkeypatch):
    monkeypatch.setattr(local, "MAX_TOKENS", 24)
    target, seen = presets.target(f"local:{small_model}"), set()
    try:
        local.kept_running(target, lambda *_: None)
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
        setattr_ = Turn.__setattr__
        monkeypatch.setattr(Turn, "__setattr__", lambda t, name, value: (seen.add(t.text), setattr_(t, name, value))[1])
        sent = probe.send("Tell me a long story about a cat.", {"small": lambda: target}, graded=False)
        until(lambda: sent.done, 300)
    finally:
        local.stop_kept()
    (turn,) = sent.turns
    assert (turn.error, turn.cut_off, turn.first_token < turn.seconds) == ("", True, True)
    assert len(seen) > 5
    assert all(turn.text.startswith(part) for part in seen)
