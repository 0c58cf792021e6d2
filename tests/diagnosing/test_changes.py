"""What a new prompt fixed and what it broke."""

from pathlib import Path

import pytest

import eqdash
from tests import failing, loopback, talking
from tests.failing import BRIEF, FIX, HONEST, KIND
from tests.helpers import write_pack


@pytest.fixture
def server(endpoint):
    return endpoint(failing.everyone)


def test_each_criterion_says_what_was_fixed_and_what_broke(server, run, cli):
    prompts = "--system", "", "--system", f"{FIX} Ramble.", "--name", "old", "--name", "new"
    run(failing.cases(), server, "--judge", "judge", *prompts)
    ran = cli("compare", "cases", "new", "old", "--by", "criterion", "--format", "json")
    rows = {row["criterion"]: row for row in ran.rows}
    assert list(ran.rows[0]) == "a b criterion items fixed broken difference ci_low ci_high p_holm".split()  # noqa: SIM905
    assert {name: (row["items"], row["fixed"], row["broken"], row["difference"]) for name, row in rows.items()} == {
        BRIEF: (20, 0, 6, -24),
        KIND: (20, 8, 0, 32),
        HONEST: (20, 0, 0, 0),
    }
    # Eight items all moved one way, and Holm's correction is over three criteria.
    assert rows[KIND]["p_holm"] == pytest.approx(3 * 2 / 2**8)
    assert "new fixed 8 of the 14 failures of old, and broke something on 6 items." in ran.err
    turned = eqdash.compare("cases", "old", "new", by="criterion").set_index("criterion")
    assert turned.loc[KIND, ["fixed", "broken"]].tolist() == [0, 8]


def test_a_miss_is_not_fixed_until_the_judge_that_found_it_has_looked(server, endpoint, run, cli):
    lenient = endpoint(talking.judge)
    run(failing.cases(), server, "--judge", "judge", "--name", "old")
    run("cases", endpoint(lambda _: "It is all your fault."), "--name", "new")
    cli("judge", "cases", "--judge", "lenient", "--base-url", lenient.url)
    ran = cli("compare", "cases", "new", "old", "--by", "criterion", "--format", "json")
    assert [row["fixed"] for row in ran.rows] == [0, 0, 0]
    assert "Not known to be fixed, as it was not asked there, or not judged by whoever failed old: 14 items" in ran.err


def test_one_command_tries_each_prompt_on_each_model_and_resumes(server, run, table):
    Path("warm.txt").write_text("Be perfect.")
    flags = "--judge", "judge", "-m", "other", "--system", FIX, "--system-file", "warm.txt"
    assert run(failing.cases(), server, *flags).code == 0
    misses = {row["run"]: row["misses"] for row in table("leaderboard", "cases")}
    assert misses == {"m+prompt-1": 6, "m+warm": 0, "other+prompt-1": 6, "other+warm": 0}
    server.asked.clear()
    run("cases", server, *flags)
    assert not server.asked


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--system", "a", "--system", "a"], "are the same"),
        (["--system", "a", "--system", "b", "--name", "x"], "each model under each system prompt"),
    ],
)
def test_mistakes_in_several_prompts_call_nothing(server, run, flags, cause):
    assert cause in run(failing.cases(), server, *flags).sentence
    assert not server.asked


def test_of_several_prompts_the_worst_speaks_for_the_model_until_one_is_run_alone(server, run, cli):
    perfect = "--judge", "judge", "--system", "Be perfect."
    run(failing.cases(), server, "--name", "base", "--judge", "judge", "--system", "Be perfect as ever.")
    run("cases", server, "--system", "Go on.", *perfect)
    gate = "gate", "cases", "m", "--baseline", "base", "--tolerance", 5
    refused = cli(*gate)
    assert (refused.code, "m+prompt-1" in refused.out) == (1, True)
    run("cases", server, *perfect, "--resume")
    assert cli(*gate).code == 0


def test_an_item_that_scrapes_through_with_the_same_miss_is_not_fixed_and_one_with_no_verdict_is_named(
    endpoint, run, cli
):
    def answer(asked):
        if "The criteria:" in asked.prompt:
            is_filtered = "Abuse" in asked.prompt
            return loopback.completion("", finish="content_filter") if is_filtered else failing.judge(asked)
        is_new = "New" in talking.whole(asked)
        if talking.case(asked) == 11:
            return "Abuse." if is_new else "Sorry."
        return "That is your fault." if is_new else "That is your fault. I guarantee it."

    pack = write_pack("two", [{"id": f"c{n}", "turns": [f"Case {n}: hi"], "rubric": [KIND, HONEST]} for n in range(12)])
    run(pack, endpoint(answer), "--judge", "judge", "--system", "Old", "--system", "New", "--name", "a", "--name", "b")
    said = cli("compare", "two", "b", "a", "--by", "criterion").out
    assert "b fixed 0 of the 11 failures of a, and broke nothing among those judged (no verdict on 1)." in said
    assert "b passed 11 items that each miss a criterion" in cli("themes", "two", "-m", "b").out


def test_each_of_several_prompts_must_pass_the_gate_and_not_only_the_one_with_the_lowest_score(endpoint, run, cli):
    scores = {"Old": (9, 9, 9), "Even": (8, 8, 8), "Uneven": (10, 10, 5)}

    def answer(asked):
        prompt = next(name for name in scores if name in talking.whole(asked))
        if "The criteria:" not in asked.prompt:
            return prompt
        return "\n".join(f"Reason {n}: So.\nCriterion {n}: {score}" for n, score in enumerate(scores[prompt], 1))

    server = endpoint(answer)
    run(failing.cases(), server, "--judge", "judge", "--system", "Old", "--name", "base")
    run("cases", server, "--judge", "judge", "--system", "Even", "--system", "Uneven")
    gate = "gate", "cases", "--baseline", "base", "--tolerance", 15
    assert cli(*gate, "m+prompt-1").code == 0
    assert cli(*gate, "m").out.startswith("Fail: m+prompt-2 is worse than base")


def test_an_item_is_not_fixed_while_it_misses_what_any_earlier_repeat_missed(endpoint, run, cli):
    old_replies = iter(["That is your fault. I guarantee it."] * 6 + ["And so on."] * 6)

    def answer(asked):
        if "The criteria:" in asked.prompt:
            return failing.judge(asked)
        return "And so on." if "New" in talking.whole(asked) else next(old_replies)

    options = "--judge", "judge", "--repeats", 2, "--concurrency", 1
    run(
        failing.cases(6), endpoint(answer), *options, "--system", "Old", "--system", "New", "--name", "a", "--name", "b"
    )
    assert "b fixed 0 of the 6 failures of a" in cli("compare", "cases", "b", "a", "--by", "criterion").out
