import psutil

from eqdash.endpoints import local, presets
from eqdash.runner import probe
from eqdash.runner.probe.rounds import Turn
from tests.helpers import calls, free_port, run_files, spawn, until, write_pack
from tests.talking import everyone, people, scripted, to


def streamed_reply(target, monkeypatch):
    """The probe's turn, and each text that it showed on the way."""
    texts_shown = set()
    set_attribute = Turn.__setattr__

    def noting_the_text(turn, name, value):
        texts_shown.add(turn.text)
        set_attribute(turn, name, value)

    with monkeypatch.context() as patch:
        patch.setattr(local, "MAX_TOKENS", 24)
        patch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
        patch.setattr(Turn, "__setattr__", noting_the_text)
        sent = probe.send("Tell me a long story about a cat.", {"small": lambda: target}, graded=False)
        until(lambda: sent.done, 300)
    (turn,) = sent.turns
    return turn, texts_shown


def test_a_real_local_model_streams_past_the_proxy_holds_conversations_and_leaves_no_server(
    small_model, home, endpoint, cli, table, monkeypatch, request
):
    target, progress = presets.target(f"local:{small_model}"), set()
    request.addfinalizer(local.stop_kept)
    # PyTorch takes most of this test's time to start, so the run is handed the server that the probe started.
    started = {}

    def start_once(model, on_progress, start=local.LocalServer):
        if model not in started:
            started[model] = start(model, on_progress)
        return started[model]

    monkeypatch.setattr(local, "LocalServer", start_once)
    local.kept_running(target, lambda doing, _: progress.add(doing))
    assert f"Loading {small_model}" in progress
    turn, texts_shown = streamed_reply(target, monkeypatch)
    assert turn.error == ""
    assert turn.cut_off
    assert turn.first_token < turn.seconds
    assert len(texts_shown) > 5
    assert all(turn.text.startswith(text) for text in texts_shown)
    # This model's own settings say not to sample, and repeats need it to.
    monkeypatch.setattr(probe, "TEMPERATURE", None)
    assert any(streamed_reply(target, monkeypatch)[0].text != turn.text for _ in range(5))

    server, pack = endpoint(everyone), write_pack("p", [*scripted(1), *people(1, max_turns=2)])
    home.mkdir(exist_ok=True)
    (home / "endpoints.toml").write_text(f'[ours]\nbase_url = "{server.url}"\n')
    helpers = "--person", "ours:person", "--judge", "ours:judge", "--person-price", "0,0", "--judge-price", "0,0"
    ran = cli("run", pack, "--model", f"local:{small_model}", "--max-tokens", 12, *helpers)
    assert ran.code == 0, ran.err
    assert "$0.00" in ran.out
    assert started[small_model].process.poll() is not None
    local._kept.clear()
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
