from pathlib import Path

import pytest

from tests.helpers import HOSTILE, choices, dialogues, number, right, write_pack, wrong
from tests.loopback import error


def gate(cli, benchmark, model, baseline, tolerance=3):
    return cli("gate", benchmark, model, "--baseline", baseline, "--tolerance", tolerance)


def test_perfect_and_identical_runs_give_no_false_certainty(run, endpoint, table, cli):
    for pack in (write_pack("c", choices(20)), write_pack("d", dialogues(20))):
        run(pack, endpoint(), "-m", "twin")
    (choice,), (rating,) = (table("compare", name, "m", "twin") for name in "cd")
    assert (choice["difference"], choice["p"], choice["verdict"]) == (0, 1, "too close to call")
    assert choice["ci_low"] < -5
    assert table("leaderboard", "c")[0]["ci_low"] < 90
    assert (rating["difference"], rating["ci_low"], rating["p"]) == (0, None, 1)
    assert gate(cli, "d", "m", "twin", 0).code == 0


@pytest.mark.parametrize(("skipped", "code"), [(2, 0), (3, 3), (7, 1)])
def test_a_candidate_cannot_pass_the_gate_by_skipping_items(run, endpoint, cli, skipped, code):
    server = endpoint(lambda asked: "Hmm." if asked.model == "m" and number(asked) < skipped else right(asked))
    run(write_pack("d", dialogues(40)), server, "-m", "base")
    assert gate(cli, "d", "m", "base").code == code


def test_a_partial_run_is_inconclusive_and_listed_last(run, endpoint, cli, table):
    pack = write_pack("c", choices(30))
    run(pack, endpoint(), "--limit", 10)
    run(pack, endpoint(wrong), model="base")
    assert gate(cli, "c", "m", "base").code == 3
    assert [row["model"] for row in table("leaderboard", "c")] == ["base", "m"]


def test_a_baseline_kept_as_a_file_gates_the_same_model_in_a_fresh_home(run, endpoint, cli, monkeypatch):
    pack = write_pack("c", choices(60))
    run(pack, endpoint())
    cli("export", "run", "c", "m", "-o", "baseline.jsonl")
    monkeypatch.setenv("EQDASH_HOME", "ci-home")
    assert "same run" in gate(cli, pack, "m", "baseline.jsonl").out
    run(pack, endpoint(lambda asked: wrong(asked) if number(asked) < 20 else right(asked)))
    ran = gate(cli, pack, "m", "baseline.jsonl")
    assert ran.code == 1
    assert "Items that got worse: 20" in ran.out


def test_runs_with_no_items_in_common_say_so(run, endpoint, table):
    server = endpoint(lambda asked: right(asked) if (number(asked) < 3) == (asked.model == "m") else "Hmm.")
    run(write_pack("d", dialogues(6)), server, "-m", "other")
    assert "no answered items in common" in table("compare", "d", "m", "other")[0]["verdict"]


def test_a_models_name_means_its_newest_complete_run(run, endpoint, table):
    pack = write_pack("c", choices(6))
    run(pack, endpoint(wrong))
    run(pack, endpoint())
    run(pack, endpoint(wrong), "--limit", 2)
    assert [row["score"] for row in table("items", "c", "--model", "M")] == [1] * 6


def test_the_report_has_the_commands_numbers_and_can_leave_out_the_text(run, endpoint, cli):
    server = endpoint(
        lambda asked: f"{wrong(asked)}\n\n{HOSTILE}" if asked.model == "m" and number(asked) < 9 else right(asked)
    )
    run(write_pack("c", choices(30)), server, "-m", "best", "--price", "1,2")
    sentence = cli("compare", "c", "m", "best").out.strip().splitlines()[-1]
    assert cli("report", "m", "best", "-o", "full.html").code == 0
    cli("report", "c", "m", "best", "--no-text", "-o", "bare.html")
    full, bare = (Path(name).read_text().partition("</head>")[2] for name in ("full.html", "bare.html"))
    assert sentence.startswith("best is ahead of m by 30.0 points")
    assert sentence in full
    assert sentence in bare
    assert "&lt;b&gt;tag" in full
    assert "<b>tag" not in full
    assert "customer" not in bare
    assert "tag" not in bare


def test_an_old_run_cannot_pass_the_gate_for_a_newer_one(run, endpoint, cli):
    pack = write_pack("c", choices(60))
    run(pack, endpoint(), "-m", "base")
    run(pack, endpoint(wrong), "--limit", 59)
    assert gate(cli, "c", "m", "base", 10).code == 3
    run(pack, endpoint(wrong), model="base")
    assert "same run" in gate(cli, "c", "base", "base").out


def test_relabelling_a_pack_makes_no_gap_between_runs_with_the_same_replies(run, endpoint, table):
    run(write_pack("c", choices(20)), endpoint(lambda _: "A"), model="old")
    run(write_pack("c", [item | {"answer": "A"} for item in choices(21)]), endpoint(lambda _: "A"), model="new")
    assert table("compare", "c", "new", "old")[0]["difference"] == 0


def test_a_setting_that_one_endpoint_refused_is_named_in_the_comparison(run, endpoint, cli):
    refusal = error(400, "temperature is not supported")
    server = endpoint(lambda asked: refusal if asked.model == "m" and "temperature" in asked.body else right(asked))
    assert "its own default temperature" in run(write_pack("c", choices(4)), server, "-m", "other").err
    assert "its own default temperature" in cli("compare", "c", "m", "other").err


def test_the_report_says_who_is_behind_whom_what_would_settle_it_and_which_items_are_in_doubt(run, endpoint, cli):
    missed = {"large": 1, "mid": 6, "tiny": 10}
    server = endpoint(lambda asked: wrong(asked) if number(asked) < missed[asked.model] else right(asked))
    run(write_pack("c", choices(30)), server, "-m", "mid", "-m", "tiny", model="large")
    cli("report", "large", "mid", "tiny", "-o", "report.html")
    report = Path("report.html").read_text().partition("</head>")[2]
    assert "large and mid are too close to call; tiny is behind large." in report
    assert "If the gap is real, about" in report
    large, _, tiny = report.split("is weakest")[1:]
    assert "its reference may be at fault" in large
    assert tiny.index("Item q0") < tiny.index("its reference may be at fault")
