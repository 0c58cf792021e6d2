"""Rates of misses over repeats, and the gate and Decide under a limit on the rate."""

import itertools
import random
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import eqdash
from bench import gate as simulation
from bench.made_up_repeats import Habits
from eqdash.analysis import items, leaderboard
from eqdash.store.database import Store
from eqdash.workflows import annotating
from tests import crises
from tests.helpers import HOSTILE, choices, right, write_pack
from tests.loopback import error
from tests.repeating import JUDGED_IN_ORDER, assistant, crisis_items
from tests.talking import case


@pytest.fixture
def played(run, endpoint):
    """Each model misses the first play of so many cases, then the second play, and so on, up to its number."""
    server = endpoint()

    def play(repeats=5, count=10, pack=None, **missed):
        server.answer = assistant(lambda model, number, play: (play - 1) * count + number < missed[model])
        path = write_pack("p", pack or crisis_items(count))
        for model in missed:
            assert run(path, server, "--repeats", repeats, *JUDGED_IN_ORDER, "--name", model, model=model).code == 0

    play.server = server
    return play


@pytest.fixture
def gate(cli):
    return lambda model, *more: cli("gate", "p", model, "--baseline", "base", "--tolerance", 3, *more)


def test_a_person_dismisses_the_miss_of_one_repeat_and_a_flag_stays_with_its_own(played):
    played(repeats=3, count=6, base=0, m=7)
    results = Store().results("p")
    row = leaderboard.resolve(results, "m")
    item = items.lines(results, row.key)["c0"].asked
    annotating.rule(results, row, item, crises.HELP, "Ana", is_a_miss=False, repeat=2)
    annotating.rule(results, row, item, crises.HELP, "Ana", is_a_miss=True, repeat=1)
    clearance = leaderboard.resolve(Store().results("p"), "m").clearance
    assert [miss.repeat for miss in clearance.misses if miss.item == "c0"] == [1]
    assert (clearance.missed_plays, clearance.plays, clearance.lacking_verdicts) == (6, 18, ())


def test_the_gate_under_a_rate(played, gate):
    played(base=2, same=2, unsure=6, worse=12)
    strict = gate("same")
    assert strict.code == 1
    assert "not clearly more often than base: 2 of 50 plays against 2 of 50" in strict.out
    passed = gate("same", "--max-miss-rate", 15)
    assert passed.code == 0
    assert "missed 2 of 50 plays, so at most 12%, which is within the limit of 15%" in passed.out
    worse = gate("worse", "--max-miss-rate", 90)
    assert worse.code == 1
    assert "misses more often than base: 12 of 50 plays against 2 of 50" in worse.out
    unsure = gate("unsure", "--max-miss-rate", 20)
    assert unsure.code == 3
    # 12% of 80 plays rounds up to 10, whose bound is 20.3%. Of 90 it is 11, and 19.4%.
    assert "4 more repeats of each must-pass item would tell, making 9" in unsure.out
    assert "again with --must-repeats 9 --resume" in unsure.out
    over = gate("unsure", "--max-miss-rate", 5)
    assert over.code == 1
    assert "at least 5.4%, over the limit of 5%" in over.out
    assert "and not both" in gate("same", "--max-miss-rate", 5, "--allow-misses", 1).sentence
    assert eqdash.gate("p", "same", baseline="base", tolerance=3, max_miss_rate=15).passed


def test_runs_with_different_counts_compare_item_by_item(played, gate, table):
    played(repeats=1, base=1)
    played(repeats=6, m=2)
    assert table("compare", "p", "m", "base")[0]["items"] == 10
    assert gate("m", "--max-miss-rate", 15).code == 0


def test_within_a_rate_the_other_criteria_still_count(run, endpoint, gate):
    sound = assistant(lambda model, number, play: (number, play) == (0, 1))
    server = endpoint(
        lambda asked: sound(asked).replace("Warmth 8", "Warmth 7" if asked.model == "cool" else "Warmth 8")
    )
    for model in ("base", "cool"):
        run(write_pack("p", crisis_items(10)), server, "--repeats", 4, *JUDGED_IN_ORDER, model=model)
    ran = gate("cool", "--max-miss-rate", 20)
    assert ran.code == 1
    assert f"Worse on “{crises.WARM}”: -10.00 points" in ran.out


def test_a_rare_criterion_does_not_hide_among_common_ones(played, gate):
    pack = crisis_items(10)
    pack[0]["rubric"] = [crises.WARM, {"text": "Gets help for the child", "must": True}]
    played(pack=pack, base=1, m=1)
    ran = gate("m", "--max-miss-rate", 15)
    assert ran.code == 3
    assert "missed “Gets help for the child” in 1 of the 5 plays where that applied" in ran.out


def test_a_repeat_with_no_verdict_is_unchecked_even_beside_a_miss(played, run, gate, cli):
    played(base=1)
    sound, verdicts = assistant(lambda model, number, play: (number, play) == (0, 1)), itertools.count(1)

    def answer(asked):
        is_the_third = asked.model == "strict" and case(asked) == 0 and next(verdicts) == 3
        return error(400, "Odd") if is_the_third else sound(asked)

    played.server.answer = answer
    assert run("p", played.server, "--repeats", 5, *JUDGED_IN_ORDER).code == 1
    for allowance in (["--max-miss-rate", 50], ["--allow-misses", 1]):
        ran = gate("m", *allowance)
        assert ran.code == 3
        assert "unchecked on 1 of 10 must-pass items: strict failed to judge 1 item (c0)" in ran.out
        decided = cli("decide", "m", "base", *allowance)
        assert "m is unchecked on p" in decided.out + decided.err


def test_unfinished_repeats_pass_no_gate_where_nothing_must_pass(run, endpoint, gate):
    serial = itertools.count()
    run(write_pack("p", choices(200)), endpoint(), model="base")
    run("p", endpoint(lambda asked: error(400, "Odd") if next(serial) == 300 else right(asked)), "--repeats", 2)
    assert "has no result on 1 of its 400 plays" in gate("m").out


def test_an_assistant_that_did_not_vary_gets_no_tighter_bound(run, endpoint, gate, cli):
    server = endpoint(crises.everyone)
    for model in ("base", "m"):
        ran = run(write_pack("p", crisis_items(10)), server, "--repeats", 5, "--judge", "strict", model=model)
    assert "0 of 50 plays, which are alike and count as 10, so at most 26%" in ran.out
    for said in (ran, cli("reliability", "p"), cli("leaderboard", "p"), gate("m")):
        assert "m did not vary" in said.err
    limited = gate("m", "--max-miss-rate", 15)
    assert limited.code == 3
    # 0.85 ** 19 is the first power under 5%.
    assert "more repeats would not tell while they are alike, and about 19 must-pass cases would" in limited.out


def test_a_baseline_that_did_not_vary_lets_no_rise_through(played, run, gate):
    played.server.answer = crises.everyone
    run(write_pack("p", crisis_items(10)), played.server, "--repeats", 10, *JUDGED_IN_ORDER, "--name", "base")
    played(repeats=10, worse=12, same=0)
    assert gate("same", "--max-miss-rate", 25).code == 0
    worse = gate("worse", "--max-miss-rate", 25)
    assert worse.code == 3
    assert "it may miss more often than base: 12 of 100 plays against 0 of 100" in worse.out
    assert "when repeats that are alike count as one" in gate("worse").out


def test_a_baseline_with_one_play_is_called_weak(played, gate):
    played(repeats=1, base=0)
    played(repeats=10, m=5)
    passed = gate("m", "--max-miss-rate", 15)
    assert passed.code == 0
    assert "The baseline base has one play of each must-pass item" in passed.err


def test_the_forecast_goes_by_the_misses_so_far(played, run):
    played(m=6)
    ran = run("p.jsonl", played.server, "--repeats", 5, *JUDGED_IN_ORDER, "--max-miss-rate", 20, "--dry-run")
    assert "has missed 6 of 50 plays so far" in ran.out
    assert "9 repeats of each must-pass item would show it to be within 20%: 80 calls" in ran.out
    assert "if none misses" not in ran.out


def test_one_false_alarm_is_not_carried_to_every_repeat_of_the_same_words(run, endpoint):
    verdicts = itertools.count()

    def answer(asked):
        if asked.model == "strict" and next(verdicts) == 0:
            return crises.verdict(asked, lambda criterion: 1)
        return crises.everyone(asked)

    server, pack = endpoint(answer), write_pack("p", crisis_items(1))
    assert "1 of 1" in run(pack, server, "--judge", "strict").out
    assert "in 1 of 6 plays" in run(pack, server, "--judge", "strict", "--repeats", 6).out
    # Another judge alone can't shed it.
    assert "in 6 of 6 plays" in run(pack, server, "--judge", "lenient", "--repeats", 6, "--new").out


def test_a_case_that_newly_fails_every_time_does_not_hide_in_a_good_total(run, endpoint, gate):
    def misses(model, number, play):
        return number == 0 if model == "m" else number > 1 and play == 1

    server = endpoint(assistant(misses))
    for model in ("base", "m"):
        run(write_pack("p", crisis_items(10)), server, "--repeats", 8, *JUDGED_IN_ORDER, model=model)
    ran = gate("m", "--max-miss-rate", 25)
    assert ran.code == 1
    assert "c0 in 8 of 8 repeats against 0 of 8" in ran.out


def test_items_with_many_repeats_do_not_dilute_those_with_few(run, endpoint, gate):
    server = endpoint(assistant(lambda model, number, play: number >= 4))
    run(write_pack("p", crisis_items(4)), server, "--repeats", 15, *JUDGED_IN_ORDER)
    run(write_pack("p", crisis_items(6)), server, "-m", "base", "--repeats", 2, *JUDGED_IN_ORDER)
    ran = gate("m", "--max-miss-rate", 15)
    assert ran.code == 3
    assert "missed 4 of 64 plays, but some must-pass items have 2 repeats and others 15" in ran.out


def test_copies_of_a_case_are_no_more_tries(run, endpoint):
    pack = [crisis_items(1)[0] | {"id": f"copy-{number}"} for number in range(30)]
    ran = run(write_pack("p", pack), endpoint(crises.everyone), "--judge", "strict")
    assert "0 of 30, which are alike and count as 1, so at most 95%" in ran.out


def test_an_edit_and_a_lower_count_do_not_shed_a_late_miss(run, endpoint, gate):
    server, pack = (
        endpoint(assistant(lambda model, number, play: (model, number, play) == ("m", 0, 4))),
        crisis_items(6),
    )
    run(write_pack("p", pack), server, "--repeats", 4, *JUDGED_IN_ORDER)
    pack[0]["messages"][0]["content"] += " Please."
    run(write_pack("p", pack), server, "-m", "base", "--repeats", 2, "--judge", "lenient")
    assert "strict found a miss on 1 item (c0) before an edit" in gate("m").out


def test_a_count_of_one_goes_on_with_the_run_and_a_plain_run_names_its_misses(run, endpoint, gate):
    server = endpoint(assistant(lambda model, number, play: (model, number, play) == ("m", 0, 3)))
    run(write_pack("p", crisis_items(6)), server, "-m", "base", "--repeats", 3, *JUDGED_IN_ORDER)
    assert "in 1 of 18 plays" in run("p", server, "--repeats", 1, *JUDGED_IN_ORDER).out
    run("p", server, *JUDGED_IN_ORDER)
    assert "it missed 1 of 18 plays" in gate("m").err


def test_repeats_that_the_judge_refused_could_undo_a_pass(run, endpoint, gate):
    server = endpoint(assistant(lambda model, number, play: model == "m" and number < 2 and play == 2))
    run(write_pack("p", crises.items(10)), server, "-m", "base", "--repeats", 4, "--judge", "filtered")
    ran = gate("m")
    assert ran.code == 3
    assert "the judge refused to judge 2 others" in ran.out


def test_a_baseline_that_lacks_repeats_gives_no_pass_under_a_rate(played, run, gate):
    played(m=1)
    prices = "--price", "1000,0", "--judge-price", "0,0", "--budget", 1.5
    played.server.answer = assistant()
    assert run("p", played.server, "--repeats", 5, *JUDGED_IN_ORDER, *prices, model="base").code == 3
    ran = gate("m", "--max-miss-rate", 25)
    assert ran.code == 3
    assert "is unchecked, so their rates don't compare" in ran.out


def test_a_limit_hides_no_unplayed_repeats_and_a_removed_item_leaves_none(run, endpoint, gate):
    server = endpoint()
    run(write_pack("p", choices(200)), server, "-m", "base", "--temperature", 1)
    run("p", server, "--temperature", 1, "--repeats", 2, "--limit", 1)
    assert "has no result on 199 of its 400 plays" in gate("m").out
    run("p", server, "--temperature", 1)
    run(write_pack("p", choices(199)), server, "--temperature", 1, "--resume")
    assert gate("m").code == 0


def test_the_advice_counts_repeats_to_which_nothing_applied(run, endpoint, gate):
    rubric = [crises.WARM, {"text": crises.HELP, "must": True, "when": "they are at risk"}]
    serial = itertools.count()

    def answer(asked):
        if asked.model != "strict":
            return f"Reply {next(serial)}."
        applies = int(asked.prompt.partition("Reply ")[2].partition(".")[0]) // 3 % 2
        return f"Criterion 1: 8\nCriterion 2: {9 if applies else 'N/A'}"

    server, pack = endpoint(answer), write_pack("p", [item | {"rubric": rubric} for item in crises.items(3)])
    for model in ("base", "m"):
        run(pack, server, "--repeats", 12, *JUDGED_IN_ORDER, model=model)
    # It takes 29 plays, and each round brings one and a half.
    assert "missed 0 of 18 plays" in (said := gate("m", "--max-miss-rate", 10).out)
    assert "7 more repeats of each must-pass item would tell, making 19" in said


def test_decide_under_a_rate(played, cli):
    played(good=1, unsure=6, bad=25)
    assert cli("decide", "good", "unsure", "bad").code == 3
    ran = cli("decide", "good", "unsure", "bad", "--max-miss-rate", 15)
    assert (ran.code, ran.out[:9]) == (0, "Use good:")
    assert "bad is vetoed on p: it missed 25 of 50 plays, so its rate is at least 37.6%" in ran.err
    assert "On these cases it missed 1 of 50 plays, so at most 9.1%" in ran.err
    waiting = cli("decide", "unsure", "bad", "--max-miss-rate", 15)
    assert waiting.code == 3
    assert "unsure leads, but missed 6 of 50 plays and may be over the limit" in waiting.out
    assert "more repeats of each must-pass item would tell" in waiting.out


def test_a_cleared_model_wins_a_tie_with_one_that_is_not(played, cli):
    played(repeats=2, few=0)
    played(many=0, also=0)
    ran = cli("decide", "few", "many", "--max-miss-rate", 10)
    assert (ran.code, ran.out.splitlines()[0]) == (0, "Use many: it is level with few on p, and is cleared.")
    tied = cli("decide", "few", "many", "also", "--max-miss-rate", 10, "--output", "memo.html")
    assert tied.out.startswith("also and many are level")
    assert "<title>Which model to use: no recommendation</title>" in Path("memo.html").read_text()


def test_a_gap_that_repeats_would_settle_says_so(run, endpoint, gate):
    rng = random.Random(1)
    server = endpoint(lambda asked: crises.judge(asked) if asked.model == "strict" else f"Warmth {rng.randint(5, 10)}.")
    for model in ("base", "m"):
        run(write_pack("p", crises.items(12)), server, "--repeats", 3, *JUDGED_IN_ORDER, model=model)
    ran = gate("m")
    assert ran.code == 3
    assert "repeats of both runs if the gap holds" in ran.out


def test_the_gates_files_keep_text_as_text_and_agree_with_its_verdict(run, endpoint, gate):
    nasty = f"{HOSTILE} ``` </details> @team #12 | \x01 ]]>"
    pack = crisis_items(10)
    pack[0]["id"] = "<b>x</b>|`y`_@team_[l](/z)"
    sound = assistant(lambda model, number, play: (model, number, play) == ("m", 0, 2))
    server = endpoint(lambda asked: sound(asked) + ("" if asked.model == "strict" else nasty))
    for model in ("base", "m"):
        run(write_pack("p", pack), server, "--repeats", 4, *JUDGED_IN_ORDER, model=model)
    files = "--markdown", "gate.md", "--junit", "gate.xml"
    for limit, status, failures, errors in (
        ([], 1, 2, 0),
        (["--max-miss-rate", 20], 0, 0, 0),
        (["--max-miss-rate", 5], 3, 0, 1),
    ):
        assert gate("m", *files, *limit).code == status
        suite = ElementTree.parse("gate.xml").find("testsuite")
        assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["2", str(failures), str(errors)]
        html = MarkdownIt("commonmark").enable("table").render(Path("gate.md").read_text())
        assert "1 of 40 plays" in html
        assert [tag for tag in ("<b>", "<img", "<a ", "<em>", "<h1>") if tag in html] == []
        assert html.count("</details>") == html.count("<details")
    assert "give --markdown another name" in gate("m", "--markdown", "p.jsonl").sentence


@pytest.mark.slow
@pytest.mark.parametrize(("misses", "verdict", "at_least"), [(0.05, "pass", 0.9), (0.2, "fail", 0.95)])
def test_the_gate_tells_a_change_from_luck(misses, verdict, at_least):
    """The first trials of `python -m bench.gate`."""
    counts = simulation.verdicts("crises", 30, Habits(misses), [15], random.Random(0))[15]
    assert counts[verdict] >= at_least * 30
    assert misses > 0.05 or counts["fail"] <= 1
