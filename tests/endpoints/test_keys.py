from pathlib import Path

import pytest

from eqdash.endpoints import presets, prices
from tests.helpers import choices, right, write_pack
from tests.loopback import error

KEY = "sk-own-key-123456"


@pytest.fixture
def pack():
    return write_pack("p", choices(3))


def test_openais_settings_reach_no_other_endpoint(run, endpoint, pack, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "MARKER")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer MARKER\nX-Team: MARKER\nx-other : MARKER")
    server = endpoint()
    assert run(pack, server).code == 0
    assert len(server.asked) == 3
    assert "MARKER" not in str(server.asked)


def test_a_key_that_the_endpoint_echoes_is_in_no_file_or_message(run, endpoint, pack, home, monkeypatch):
    monkeypatch.setenv("MY_KEY", f" {KEY}\n")
    server = endpoint(
        lambda asked: error(400, f"Bad: {KEY}") if "customer 1" in asked.prompt else f"{right(asked)}\n{KEY}"
    )
    ran = run(pack, server, "--api-key-env", "MY_KEY")
    assert server.asked[0].headers["authorization"] == f"Bearer {KEY}"
    assert "Bad: [key]" in ran.err
    assert KEY not in ran.out + ran.err + "".join(path.read_text() for path in home.rglob("*") if path.is_file())


def test_a_missing_key_names_its_variable(cli, pack):
    assert "ANTHROPIC_API_KEY" in cli("run", pack, "--model", "anthropic:claude-opus-5").sentence


@pytest.mark.parametrize("variable", ["ODD_KEY", KEY])
def test_a_malformed_key_or_one_given_for_its_variable_is_not_repeated(run, endpoint, pack, monkeypatch, variable):
    monkeypatch.setenv("ODD_KEY", f"{KEY}é")
    assert KEY not in run(pack, endpoint(), "--api-key-env", variable).sentence


def test_a_url_with_a_password_is_refused_without_repeating_it(cli, pack):
    assert KEY not in cli("run", pack, "-m", "m", "--base-url", f"http://me:{KEY}@127.0.0.1:9/v1").sentence


def test_a_users_endpoint_takes_its_key_from_dot_env_and_splits_at_the_first_colon(cli, endpoint, pack, home):
    server = endpoint()
    home.mkdir()
    (home / "endpoints.toml").write_text(f'[ours]\nbase_url = "{server.url}"\napi_key_env = "OURS"')
    Path(".env").write_text(f"OURS={KEY}\n")
    assert cli("run", pack, "--model", "ours:llama3:8b").code == 0
    assert (server.asked[0].model, server.asked[0].headers["authorization"]) == ("llama3:8b", f"Bearer {KEY}")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[ours\n", "line 1"),
        ("[ours]\nurl = 'x'", "base_url"),
        ("[ours]\nbase_url = 'x'\napi_key = 'k'", "did you mean api_key_env"),
        ("format = 3", "upgrade"),
        ("x = 1", "[my-name]"),
    ],
)
def test_a_mistake_in_endpoints_toml_is_named(cli, pack, home, text, words):
    home.mkdir()
    (home / "endpoints.toml").write_text(text)
    said = cli("run", pack, "--model", "ours:m").sentence
    assert "endpoints.toml" in said
    assert words in said


def test_an_unknown_endpoint_gets_a_suggestion(cli, pack):
    assert "did you mean openai" in cli("run", pack, "--model", "opnai:gpt-4o").sentence


def test_azure_takes_its_address_from_the_environment(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://ours.example/")
    assert presets.target("azure:d", key=KEY).base_url == "https://ours.example/openai/v1"


def test_a_price_is_known_only_for_that_very_model():
    assert prices.listed("openai", "gpt-4o") == (2.5, 10)
    assert prices.listed("deepseek", "deepseek-v4-pro-successor") is None


def test_one_named_key_is_not_sent_to_two_endpoints(cli, endpoint, pack, home, monkeypatch):
    one, two = endpoint(), endpoint()
    home.mkdir()
    (home / "endpoints.toml").write_text(f'[one]\nbase_url = "{one.url}"\n[two]\nbase_url = "{two.url}"')
    monkeypatch.setenv("WORK", KEY)
    assert "several endpoints" in cli("run", pack, "-m", "one:a", "-m", "two:b", "--api-key-env", "WORK").sentence
