"""Names, reasoning, parameters and prices, and several models at once."""

import threading
import time

import pytest

from tests.helpers import choices, right, run_files, write_pack, wrong
from tests.loopback import Raw, completion, error


@pytest.fixture
def pack():
    return write_pack("p", choices(40))


def test_each_setting_that_changes_the_request_makes_a_run_and_the_board_says_how_they_differ(
    run, cli, table, endpoint
):
    pack, server = write_pack("p", choices(2)), endpoint()
    flags = "--reasoning", "high", "--param", "top_p=0.9", "--param", "tier=flex", "--param", 'extra={"a": [1]}'
    for more in ([], flags, flags[:2] + flags[4:] + flags[2:4]):
        run(pack, server, *more)
    sent = {name: value for name, value in server.asked[-1].body.items() if name != "messages"}
    own = {"reasoning_effort": "high", "top_p": 0.9, "tier": "flex", "extra": {"a": [1]}}
    assert (len(server.asked), sent) == (4, {"model": "m", "temperature": 0, "max_tokens": 4096} | own)
    plain, set_up = table("leaderboard", "p")
    assert set_up["differs"] == 'reasoning “high”; top_p 0.9; tier "flex"; extra {"a": [1]}'
    assert plain["differs"].startswith("reasoning not set; top_p not set")
    assert "reasoning (not set against “high”)" in cli("compare", "p", plain["run"], set_up["run"]).err


def test_an_endpoints_headers_and_params_are_sent_and_shape_the_run(cli, endpoint, home, monkeypatch):
    pack, server = write_pack("p", choices(1)), endpoint()
    home.mkdir()
    for key, team in (("sk-first-key", "sales"), ("sk-second-key", "sales"), ("sk-second-key", "support")):
        monkeypatch.setenv("OURS", key)
        extras = f'headers = {{ api-key = "{{key}}", X-Team = "{team}" }}\nparams = {{ seed = 1, top_p = 1 }}'
        (home / "endpoints.toml").write_text(f'[ours]\nbase_url = "{server.url}"\napi_key_env = "OURS"\n{extras}')
        cli("run", pack, "-m", "ours:m", "--param", "seed=2", "--param", "max_completion_tokens=99")
    first, second = server.asked
    assert (first.headers["api-key"], first.headers["x-team"], second.headers["x-team"]) == (
        "sk-first-key",
        "sales",
        "support",
    )
    assert [first.body[name] for name in ("seed", "top_p", "max_tokens")] == [2, 1, 99]
    assert "sales" not in "".join(path.read_text() for path in run_files(home))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--param", 'model="x"'], "can't replace “model”"),
        (["--param", "Messages=[]"], "can't replace “Messages”"),
        (["--param", "top_p"], "KEY=JSON"),
        (["--param", "x={oops"], "not valid JSON"),
        (["--param", "temperature=hot"], "temperature"),
        (["--reasoning", "lots"], "none, minimal, low, medium, high, xhigh, max"),
        (["--reasoning", "low"], "does not take the “reasoning_effort” that you gave"),
        (["--name", "a", "--name", "b"], "one --name for each model"),
        (["--price", "other=1,2"], "names “other”"),
    ],
)
def test_a_bad_setting_gets_one_sentence(run, endpoint, pack, flags, words):
    server = endpoint(lambda _: error(400, "Unsupported parameter: 'reasoning_effort'"))
    assert words in run(pack, server, *flags).sentence


def test_a_name_means_the_run_that_it_was_last_given_to(run, cli, table, endpoint, pack, home):
    server = endpoint()
    gate = "gate", "p", "ours", "--baseline", "base", "--tolerance", 10
    run(pack, server, model="base")
    assert "Run    ours\n" in run(pack, server, "--name", "ours").out
    assert cli(*gate).code == 0
    assert cli("run", pack, "-m", "openai:m", "--name", "ours").code == 2
    assert cli(*gate).code == 3
    run(pack, endpoint(wrong), "--name", "ours")
    assert cli(*gate).code == 1
    assert sorted(row["run"][:2] for row in table("leaderboard", "p")) == ["ba", "m@", "ou"]


def test_reasoning_tokens_are_stored_and_shown(run, table, endpoint):
    usage = {"prompt_tokens": 9, "completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 45}}
    server = endpoint(lambda _: Raw(200, completion("A").body | {"usage": usage}))
    assert "90 reasoning tokens" in run(write_pack("p", choices(2)), server).out
    assert table("sql", "SELECT reasoning_tokens FROM runs WHERE benchmark = 'p'") == [{"reasoning_tokens": 90}]


@pytest.mark.parametrize("prices", [["1,1", "2,2"], ["n=2,2", "m=1,1"], ["n=2,2", "1,1"]])
def test_each_model_may_have_its_own_price(run, table, endpoint, prices):
    run(write_pack("p", choices(1)), endpoint(), "-m", "n", *(word for price in prices for word in ("--price", price)))
    found = table("sql", "SELECT cost * 1e6 AS cost FROM runs WHERE benchmark = 'p' ORDER BY model")
    assert [row["cost"] for row in found] == pytest.approx([110, 220])


def test_models_at_several_endpoints_are_asked_at_once(cli, endpoint, home):
    together = threading.Barrier(3 * 2, timeout=60)
    servers = {name: endpoint(lambda asked: (together.wait(), right(asked))[1]) for name in "xyz"}
    home.mkdir()
    (home / "endpoints.toml").write_text(
        "".join(f'[{name}]\nbase_url = "{each.url}"\n' for name, each in servers.items())
    )
    assert cli("run", write_pack("p", choices(4)), "-m", "x:m", "-m", "y:m", "-m", "z:m", "--concurrency", 2).code == 0


def test_models_at_one_endpoint_share_its_limit_and_take_turns_at_the_budget(run, endpoint, pack):
    open_calls, most = [], []

    def answer(asked):
        open_calls.append(asked)
        most.append(len(open_calls))
        time.sleep(0.005)
        open_calls.pop()
        return right(asked)

    assert run(pack, endpoint(answer), "-m", "n", "-m", "o", "--concurrency", 3).code == 0
    assert max(most) <= 3
    server = endpoint()
    assert run(pack, server, "-m", "n", "--price", "1000,2000", "--budget", 30 * 0.12).code == 3
    assert len(server.asked) == 30
    assert 8 <= sum(asked.model == "m" for asked in server.asked) <= 22
