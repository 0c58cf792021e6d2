"""Spending never passes a budget by more than one call, going by the endpoint's own bill."""

import functools
import json
import random
import re
import threading
import time

import pytest

from eqdash.analysis import runs
from eqdash.store.database import Store
from tests import scripted
from tests.helpers import TESTS, choices, conversations, dialogues, right, write_pack
from tests.loopback import Raw, completion, error

VERDICT = "Criterion 1: 8\nCriterion 2: 6"


class Till:
    """An endpoint that keeps its own bill. `tokens` gives a reply's length, and `spoil` may lose the reply."""

    def __init__(self, prices, tokens, text=None, delay=lambda asked: 0, spoil=lambda reply: reply):
        self.prices, self.tokens, self.delay, self.spoil = prices, tokens, delay, spoil
        self.text = text or (lambda asked: VERDICT if asked.model == "judge" else "So sorry.")
        self.bills, self._lock = [], threading.Lock()
        self.open = self.most_open = 0

    def __call__(self, asked):
        with self._lock:
            usage = len(asked.prompt) // 3 + 5, min(self.tokens(asked), asked.body["max_tokens"])
            price_in, price_out = self.prices[asked.model]
            reply, delay = self.spoil(completion(self.text(asked), usage=usage)), self.delay(asked)
            if reply.status == 200:
                self.bills.append((usage[0] * price_in + usage[1] * price_out) / 1e6)
            self.open += 1
            self.most_open = max(self.most_open, self.open)
        time.sleep(delay)
        with self._lock:
            self.open -= 1
        return reply

    def check(self, budget):
        assert self.bills
        assert sum(self.bills) <= budget + max(self.bills) + 1e-9


def no_content(reply):
    return Raw(200, {"choices": [], "usage": reply.body["usage"]})


def cost_of(table, benchmark="p"):
    return table("sql", f"SELECT cost, judge_cost, calls FROM runs WHERE benchmark = '{benchmark}'")[0]


def test_a_quick_cheap_candidate_does_not_let_a_slow_dear_judge_through(run, endpoint):
    first_verdict = functools.cache(lambda: time.monotonic() + 2)

    def delay(asked):
        return max(0, first_verdict() - time.monotonic()) if asked.model == "judge" else 0

    till = Till({"m": (0.01, 0.01), "judge": (10, 30)}, lambda _: 300, delay=delay)
    prices = "--price", "0.01,0.01", "--judge", "judge", "--judge-price", "10,30"
    ran = run(write_pack("p", conversations(200)), endpoint(till), *prices, "--budget", 0.1, "--concurrency", 64)
    assert ran.code == 3
    assert 0.1 - max(till.bills) < sum(till.bills) <= 0.1


def test_a_short_first_reply_does_not_let_long_ones_through(run, endpoint):
    rng = random.Random(0)
    till = Till({"m": (1, 10)}, lambda _: rng.randint(200, 3000) if till.bills else 50, right, lambda _: 0.02)
    ran = run(write_pack("p", choices(200)), endpoint(till), "--price", "1,10", "--budget", 0.3, "--concurrency", 64)
    assert ran.code == 3
    till.check(0.3)
    assert sum(till.bills) > 0.29


def test_a_gateways_fee_and_the_vendors_charge_both_count(run, endpoint, table):
    body = json.loads((TESTS / "cases/faults/own-key-cost.json").read_text())
    server = endpoint(lambda _: Raw(200, body))
    assert run(write_pack("p", choices(8)), server, "--price", "10,40", "--budget", 0.15, "--concurrency", 1).code == 3
    assert (len(server.asked), cost_of(table)["cost"]) == (2, pytest.approx(2 * 0.0525))


@pytest.mark.parametrize("price", ["0.01,0.1", "1,1", "0,0"])
def test_a_vendor_that_charges_more_than_the_price_given_is_held_to_the_budget(run, endpoint, price):
    def charging(reply):
        usage = reply.body["usage"]
        usage["cost"] = (usage["prompt_tokens"] + usage["completion_tokens"] * 10) / 1e6
        return reply

    till = Till({"m": (1, 10)}, lambda _: 3000 if till.bills else 5, right, lambda _: 0.02, charging)
    run(write_pack("p", choices(99)), endpoint(till), "--price", price, "--budget", 0.2, "--concurrency", 64)
    till.check(0.2)


def test_reasoning_that_is_billed_apart_from_the_cap_is_held_to_the_budget(run, endpoint, table):
    def answer(asked):
        usage = {"prompt_tokens": 50, "completion_tokens": 5, "total_tokens": 3000 if len(server.asked) > 1 else 70}
        return Raw(200, completion("A").body | {"usage": usage})

    server = endpoint(answer)
    flags = "--price", "1,10", "--budget", 0.1, "--max-tokens", 100, "--concurrency", 64
    assert run(write_pack("p", choices(99)), server, *flags).code == 3
    assert cost_of(table)["cost"] < 0.1 + 0.03


def test_billed_replies_with_no_content_count_and_are_part_of_the_cost(run, endpoint, table):
    till = Till({"m": (1, 10)}, lambda _: 1000, right, spoil=lambda r: r if len(till.bills) % 4 == 3 else no_content(r))
    ran = run(write_pack("p", choices(50)), endpoint(till), "--price", "1,10", "--budget", 0.2, "--concurrency", 1)
    assert ran.code == 3
    till.check(0.2)
    assert cost_of(table) == {"cost": pytest.approx(sum(till.bills)), "judge_cost": None, "calls": len(till.bills) // 4}


def test_a_call_whose_bill_never_came_counts_at_its_worst(run, endpoint):
    till = Till({"m": (1, 10)}, lambda _: 4000, right, spoil=lambda r: r if len(till.bills) % 2 else Raw(body=None))
    ran = run(write_pack("p", choices(50)), endpoint(till), "--price", "1,10", "--budget", 0.3, "--concurrency", 1)
    till.check(0.3)
    assert "Cost   at least $" in ran.out
    assert "may have been billed" in ran.err


def test_a_roomy_budget_leaves_the_calls_running_at_once(run, endpoint):
    together = threading.Barrier(8, timeout=60)
    server = endpoint(lambda asked: (len(server.asked) == 1 or together.wait(), right(asked))[1])
    assert run(write_pack("p", choices(17)), server, "--price", "1,10", "--budget", 5).code == 0


def test_a_budget_that_is_just_enough_finishes_the_run(run, endpoint):
    assert run(write_pack("p", choices(12)), endpoint(), "--price", "1000,2000", "--budget", 12 * 0.12).code == 0


@pytest.mark.parametrize("price", ["1,1", "0,1"])
def test_a_budget_of_nothing_makes_no_call(run, endpoint, price):
    server = endpoint()
    assert (run(write_pack("p", choices(3)), server, "--price", price, "--budget", 0).code, server.asked) == (3, [])


def test_a_resumed_run_keeps_its_prices_and_its_cost(run, endpoint, table):
    till = Till({"m": (1, 2), "judge": (3, 4)}, lambda _: 100)
    command = write_pack("p", conversations(6)), endpoint(till), "--judge", "judge"
    run(*command, "--limit", 2, "--price", "1,2", "--judge-price", "3,4")
    assert run(*command, "--limit", 4, "--budget", 1).code == 0
    assert "Cost   $" in run(*command).out
    found = cost_of(table)
    assert found["cost"] + found["judge_cost"] == pytest.approx(sum(till.bills))


def test_a_resumed_generation_keeps_its_price(cli, endpoint):
    brief = "generate", "pets", "-m", "w", "--dimension", "emotion", "--domain", "pets", "--drafts", 2, "--count", 3
    server = endpoint(scripted.writer())
    cli(*brief, "--base-url", server.url, "--draft-only", "--price", "1000,2000")
    assert f"(cost ${0.12 * 12:.2f})" in cli(*brief, "--base-url", server.url, "--budget", 5).out


def test_with_an_unpriced_judge_every_total_says_at_least(run, endpoint):
    till = Till({"m": (100, 200), "n": (100, 200), "judge": (3, 4)}, lambda _: 100)
    ran = run(write_pack("p", conversations(6)), endpoint(till), "-m", "n", "--judge", "judge", "--price", "100,200")
    assert re.findall(r"(at least |about |cost )\$", ran.err + ran.out) == ["at least "] * 5
    assert [each.summary.spent[:10] for each in runs.own(Store(), print)] == ["at least $"] * 2


def test_judging_imported_replies_keeps_to_a_budget(cli, endpoint, tmp_path):
    (tmp_path / "r.csv").write_text("model,item,reply\n" + "".join(f"far,c{n},Sorry.\n" for n in range(30)))
    till = Till({"judge": (10, 30)}, lambda _: 300)
    judge = "--judge", "judge", "--judge-base-url", endpoint(till).url, "--judge-price", "10,30"
    assert cli("import", "r.csv", "-b", write_pack("p", conversations(30)), *judge, "--budget", 0.05).code == 3
    till.check(0.05)


FAULTS = [
    no_content,
    lambda reply: Raw(200, {"error": {"message": "Provider failed", "code": 502}, "usage": reply.body["usage"]}),
    lambda reply: Raw(200, json.dumps(reply.body)[:30]),
    lambda reply: Raw(body=None),
    lambda reply: error(500, "Oops"),
    lambda reply: error(429, "Slow down", {"Retry-After": "0"}),
    lambda reply: Raw(200, completion("Hmm.").body | {"usage": reply.body["usage"]}),
]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("work", ["run", "judge", "generate"])
def test_whatever_the_prices_lengths_delays_faults_and_concurrency(cli, endpoint, work, seed):
    rng = random.Random(f"{work} {seed}")
    prices = {name: (10 ** rng.uniform(-1, 1.5), 10 ** rng.uniform(-1, 2)) for name in ("m", "judge")}
    prices["other"] = prices["m"]
    longest, slowest, fault_rate = rng.choice([300, 3000, 9000]), rng.uniform(0, 0.02), rng.choice([0, 0.1, 0.3])
    # The till draws under its lock, so the nth call always gets the same length, delay and fault.
    till = Till(
        prices,
        tokens=lambda _: rng.randint(1, longest),
        text={"run": right, "judge": None, "generate": scripted.writer()}[work],
        delay=lambda _: rng.uniform(0, slowest),
        spoil=lambda reply: rng.choice(FAULTS)(reply) if rng.random() < fault_rate else reply,
    )
    price_in, price_out = prices["judge" if work == "judge" else "m"]
    budget = rng.uniform(4, 25) * (price_in * 60 + price_out * min(longest, 4096) / 2) / 1e6
    money = "--price", "{},{}".format(*prices["m"]), "--budget", budget, "--base-url", endpoint(till).url, "-m", "m"
    at_once = "--concurrency", rng.choice([1, 4, 16, 64])
    if work == "generate":
        ran = cli(
            "generate", "pets", "--dimension", "emotion", "--domain", "pets", "--drafts", 4, "--count", 30, *money
        )
    elif work == "run":
        ran = cli("run", write_pack("p", rng.choice([choices, dialogues])(40)), *money, "-m", "other", *at_once)
    else:
        judge = "--judge", "judge", "--judge-price", "{},{}".format(*prices["judge"])
        ran = cli("run", write_pack("p", conversations(70)), *money, *judge, *at_once)
    assert ran.code == 3, ran.err
    till.check(budget)
