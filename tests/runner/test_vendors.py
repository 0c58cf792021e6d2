"""Each vendor's own prices and settings, against a loopback endpoint that is given that vendor's price list."""

from datetime import UTC, datetime

import pytest

from eqdash.core.replies import Usage
from eqdash.endpoints import prices
from tests.helpers import calls, choices, right, run_files, write_pack
from tests.loopback import Raw, completion, error


@pytest.fixture
def at(cli, endpoint, home):
    """Run a model at a stand-in for a vendor."""

    def start(vendor, model, answer, *more, items=4):
        start.server = endpoint(answer)
        home.mkdir(exist_ok=True)
        (home / "endpoints.toml").write_text(f'[ours]\nbase_url = "{start.server.url}"\nprices = "{vendor}"')
        return cli("run", write_pack("p", choices(items)), "-m", f"ours:{model}", *more)

    return start


def billed(body=(), **usage):
    def answer(asked):
        counts = {"prompt_tokens": 10_000, "completion_tokens": 100} | usage
        return Raw(200, completion(right(asked)).body | dict(body) | {"usage": counts})

    return answer


def costs(home):
    return [call["cost"] for path in run_files(home) for call in calls(path)]


# gpt-5.5 lists at $5 for a million tokens in, $0.50 from the cache and $30 out.
PLAIN = (10_000 * 5 + 100 * 30) / 1e6


@pytest.mark.parametrize(
    ("answer", "more", "cost"),
    [
        (billed(), (), PLAIN),
        (billed(prompt_tokens_details={"cached_tokens": 9000}), (), (1000 * 5 + 9000 * 0.5 + 100 * 30) / 1e6),
        (billed(), ("--param", "service_tier=priority"), 2.5 * PLAIN),
        (billed({"service_tier": "flex"}), (), PLAIN / 2),
        (billed({"service_tier": "default"}), ("--param", "service_tier=priority"), PLAIN),
        (billed(cost_in_usd_ticks=123_000_000), (), 0.0123),
    ],
)
def test_each_call_is_priced_from_its_own_usage_and_tier(at, home, answer, more, cost):
    assert at("openai", "gpt-5.5", answer, *more).code == 0
    assert costs(home) == pytest.approx([cost] * 4)


def test_cache_writes_count_against_the_budget(at, home):
    """A write costs 1.25 times as much as plain input."""
    answer = billed(prompt_tokens_details={"cache_write_tokens": 10_000}, completion_tokens=0)
    a_call = 1.25 * prices.listed("openai", "gpt-5.6-sol").of(10_000, 0)
    at("openai", "gpt-5.6-sol", answer, "--budget", 10.5 * a_call, "--concurrency", 1, "--max-tokens", 10, items=30)
    assert costs(home) == pytest.approx([a_call] * len(at.server.asked))
    assert 9 <= len(at.server.asked) <= 11


def test_a_call_is_priced_by_its_hour():
    """DeepSeek charges double from 06:00 to 10:00 UTC."""
    price, usage = prices.listed("deepseek", "deepseek-v4-pro"), Usage(1000, 1000)
    busy, quiet = (prices.cost(price, [], usage, at=datetime(2026, 12, 28, hour, tzinfo=UTC)) for hour in (7, 15))
    assert busy == pytest.approx(2 * quiet)


def test_a_typed_price_counts_on_decide_beside_list_prices(run, endpoint, table):
    pack, server = write_pack("p", choices(6)), endpoint()
    run(pack, server, "-m", "claude-opus-5", model="gpt-5.5")
    run(pack, server, "--price", "1,10", model="ours")
    rows = table("decide", "gpt-5.5", "claude-opus-5", "ours", "-b", "p")
    # For 10,000 conversations of 1,500 tokens in and 500 out.
    assert {row["model"]: row["monthly_cost"] for row in rows} == pytest.approx(
        {"gpt-5.5": 225, "claude-opus-5": 200, "ours": 65}
    )


@pytest.mark.parametrize(
    ("vendor", "effort", "sent"),
    [
        ("openai", "minimal", {"reasoning_effort": "minimal"}),
        ("openai", "xhigh", {"reasoning_effort": "xhigh"}),
        ("anthropic", "none", {"thinking": {"type": "disabled"}}),
        ("deepseek", "none", {"thinking": {"type": "disabled"}}),
    ],
)
def test_each_vendor_is_sent_the_effort_as_it_takes_it(at, vendor, effort, sent):
    assert at(vendor, "m", right, "--reasoning", effort).code == 0
    body = at.server.asked[0].body
    assert {name: body[name] for name in ("reasoning_effort", "thinking") if name in body} == sent


@pytest.mark.parametrize(("vendor", "effort", "why"), [("anthropic", "high", "ignores"), ("deepseek", "medium", "for")])
def test_an_effort_that_would_be_ignored_makes_no_run(at, home, vendor, effort, why):
    assert why in at(vendor, "m", right, "--reasoning", effort).sentence
    assert (at.server.asked, run_files(home)) == ([], [])


def test_the_efforts_are_those_that_the_sdk_lists():
    from typing import get_args

    from openai.types.shared.reasoning_effort import ReasoningEffort

    from eqdash.endpoints.reasoning import EFFORTS

    assert set(EFFORTS) == set(get_args(get_args(ReasoningEffort)[0]))


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (error(400, "Model grok-4 does not support parameter reasoningEffort."), "reasoning_effort"),
        (error(400, '"llama3" does not support thinking'), "reasoning_effort"),
        (error(400, "This model is not supported in v1/chat/completions. Use v1/responses instead."), "chat"),
        (error(400, "The operation is not available for this deployment.", code="OperationNotSupported"), "chat"),
    ],
)
def test_a_refusal_that_no_retry_can_mend_stops_at_once_with_its_cause(run, endpoint, refusal, cause):
    server = endpoint(lambda _: refusal)
    stopped = run(write_pack("p", choices(40)), server, "--reasoning", "low", "--concurrency", 1)
    # A model that has no chat route is tried once through the Responses interface.
    assert len(server.asked) == (2 if cause == "chat" else 1)
    assert cause in stopped.sentence
    assert "resume" not in stopped.err


def test_a_history_that_opens_with_a_greeting_suits_a_strict_template(run, endpoint):
    def answer(asked):
        roles = [message["role"] for message in asked.body["messages"]]
        is_strict = asked.model == "strict" and roles[0] != "user"
        return error(400, "Conversation roles must alternate user/assistant/user/...") if is_strict else "Oh no."

    server = endpoint(answer)
    pack = write_pack("p", [{"conversation": "Assistant: Welcome!\nUser: It broke.", "rubric": ["Is warm"]}])
    ran = run(pack, server, model="strict")
    assert ran.code == 0
    assert "strict chat template" in ran.err
    assert [message["content"] for message in server.asked[-1].body["messages"]] == ["Hello.", "Welcome!", "It broke."]
    run(pack, server, model="lenient")
    assert [message["content"] for message in server.asked[-1].body["messages"]] == ["Welcome!", "It broke."]
