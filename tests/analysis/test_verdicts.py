"""No false pass, and no false certainty."""

import json
import re
import shutil
from pathlib import Path

import pytest

from eqdash.analysis import leaderboard, ranking
from eqdash.logs import writer
from eqdash.store.database import Store
from tests.helpers import choices, conversations, dialogues, number, right, run_files, write_pack, wrong
from tests.loopback import completion, error


@pytest.fixture
def gate(cli):
    def gated(benchmark="c", model="m", baseline="base", tolerance=10):
        return cli("gate", benchmark, model, "--baseline", baseline, "--tolerance", tolerance)

    return gated


@pytest.fixture
def pack():
    return write_pack("c", choices(40))


@pytest.fixture
def server(endpoint):
    """Right, unless its system prompt says otherwise."""
    return endpoint(lambda asked: wrong(asked) if asked.body["messages"][0]["content"] == "bad" else right(asked))


@pytest.fixture
def good_run(run, gate, pack, server):
    run(pack, server, "-m", "base")
    assert gate().code == 0


def run_name(ran):
    return re.search(r"  Run +(\S+)", ran.out)[1]


def file_of(home, name):
    return next(path for path in run_files(home) if json.loads(path.read_bytes().split(b"\n")[0])["name"] == name)


def date_in_the_future(path):
    path.write_text(re.sub(r'"(created|at)":"20\d\d', r'"\1":"2099', path.read_text()))


def test_the_gate_judges_the_run_last_used_and_names_it(run, cli, gate, pack, server, home):
    run(pack, server, model="base")
    bad, good = (run_name(run(pack, server, "--system", prompt)) for prompt in ("bad", "good"))
    assert gate().out.startswith(f"Pass: {good} ")
    run(pack, server, "--system", "bad", "--resume")
    assert len(server.asked) == 3 * 40
    ran = gate()
    assert (ran.code, ran.out.startswith(f"Fail: {bad} ")) == (1, True)
    assert gate(model=good).code == 0
    assert bad in cli("export", "run", "c", "m", "-o", "baseline.jsonl").out
    (home / "attempts.jsonl").write_bytes((home / "attempts.jsonl").read_bytes()[:-50])
    assert gate().code == 3
    assert "attempts.jsonl is damaged" in gate().out


def test_no_pass_after_an_attempt_that_the_endpoint_refused(good_run, run, gate, endpoint, pack, server):
    assert run(pack, endpoint(lambda _: error(401, "Bad key"))).code == 2
    ran = gate()
    assert ran.code == 3
    assert "has no answers" in ran.out
    assert "Bad key" in ran.out
    run(pack, server, "--resume")
    assert gate().code == 0


def test_no_pass_after_an_attempt_that_had_no_key(good_run, cli, gate, pack):
    assert cli("run", pack, "-m", "openai:m").code == 2
    assert "OPENAI_API_KEY" in gate().out
    assert gate().code == 3


def test_no_pass_after_an_attempt_whose_url_was_missing(run, cli, gate, pack, server):
    run(pack, server, "-m", "base", model="llama3:8b")
    assert cli("run", pack, "-m", "llama3:8b", "--base-url", "").code == 2
    assert gate(model="llama3:8b").code == 3


def test_no_pass_after_an_import_that_failed(good_run, cli, gate):
    Path("empty.csv").write_text("item,reply\nq0,")
    assert cli("import", "empty.csv", "-m", "m", "-b", "c").code == 2
    assert gate().code == 3


def test_a_run_renamed_to_its_models_name_does_not_stand_in_for_later_ones(good_run, run, gate, pack, server, home):
    writer.rename(next(home.glob("runs/c-m-*")), "m")
    run(pack, server, "--system", "bad")
    assert gate().code == 1


def test_a_dry_run_is_no_attempt(good_run, cli, gate, pack):
    assert cli("run", pack, "-m", "openai:m", "--dry-run").code == 2
    assert gate().code == 0


def test_no_pass_for_a_model_whose_turn_never_came(good_run, run, gate, pack, server):
    assert run(pack, server, "-m", "m", "--system", "bad", "--price", "9,9", "--budget", 0.002, model="first").code == 3
    assert gate().code == 3
    assert "has no answers" in gate().out


@pytest.mark.parametrize("noted", [True, False], ids=["noted", "in a home from before attempts were noted"])
@pytest.mark.parametrize("damage", [b"", b"\x00garbage\n"])
def test_no_pass_when_the_last_runs_file_is_damaged(good_run, run, gate, pack, server, home, damage, noted):
    file_of(home, run_name(run(pack, server, "--system", "bad"))).write_bytes(damage)
    if not noted:
        (home / "attempts.jsonl").unlink(missing_ok=True)
    ran = gate()
    assert ran.code == 3
    assert "damaged" in ran.out


@pytest.mark.parametrize(("noted", "code"), [(True, 1), (False, 3)])
def test_no_pass_on_an_old_run_that_is_dated_in_the_future(good_run, run, gate, table, pack, server, home, noted, code):
    date_in_the_future(next(home.glob("runs/c-m-*")))
    run(pack, server, "--system", "bad")
    if not noted:
        (home / "attempts.jsonl").unlink(missing_ok=True)
    assert gate().code == code
    assert {row["score"] for row in table("items", "c", "-m", "m")} == {0}


def test_a_command_resumes_the_run_last_used_and_not_one_dated_in_the_future(good_run, run, gate, pack, server, home):
    date_in_the_future(next(home.glob("runs/c-m-*")))
    server.answer = wrong
    assert run_name(run(pack, server, "--new")) == run_name(run(pack, server, "--resume"))
    assert gate().code == 1


def test_deleting_the_last_run_takes_its_attempt_back(good_run, run, gate, pack, server, home):
    writer.delete(file_of(home, run_name(run(pack, server, "--system", "bad"))))
    assert gate().code == 0


def test_a_newer_run_that_was_copied_in_is_the_last(good_run, run, gate, pack, server, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("EQDASH_HOME", "colleague")
        run(pack, server, "--system", "bad")
    shutil.copy(run_files(Path("colleague"))[0], home / "runs")
    assert gate().code == 1


def test_an_exact_name_beats_any_other_spelling(run, gate, table, endpoint, pack):
    server = endpoint(lambda asked: wrong(asked) if asked.model.startswith("acme") else right(asked))
    run(pack, server, "-m", "Qwen/Qwen3-32B", "-m", "base", model="acme/Qwen3-32B")
    assert (gate(model="acme/Qwen3-32B").code, gate(model="Qwen/Qwen3-32B").code) == (1, 0)
    assert table("compare", "c", "acme/Qwen3-32B", "Qwen/Qwen3-32B")[0]["difference"] == -100


def test_a_failed_attempt_is_not_taken_for_another_spelling(run, gate, endpoint, pack):
    server = endpoint(lambda asked: error(404, "No such model") if asked.model.startswith("acme") else right(asked))
    run(pack, server, "-m", "Qwen/Qwen3-32B", "-m", "base", model="acme/Qwen3-32B")
    assert gate(model="acme/Qwen3-32B").code == 3


def test_one_model_at_two_endpoints_gets_two_names_as_the_board_has_them(cli, gate, table, endpoint, pack, home):
    home.mkdir()
    urls = {"x": endpoint().url, "y": endpoint(wrong).url}
    (home / "endpoints.toml").write_text("".join(f'[{name}]\nbase_url = "{url}"\n' for name, url in urls.items()))
    printed = re.findall(r"  Run +(\S+)", cli("run", pack, "-m", "x:m", "-m", "y:m", "-m", "Y:m").out)
    assert printed == [row["run"] for row in table("leaderboard", "c")]
    assert len(set(printed)) == 2
    assert gate(model="y:m", baseline="x:m").code == 1
    assert gate(model="x:m", baseline="y:m").code == 0


def scoring(**scores):
    """A candidate that says its name, and a judge that gives that name's score, or the nth of them for item n."""

    def answer(asked):
        if asked.model != "judge":
            return f"I am {asked.model}."
        score = scores[re.search(r"I am (\w+)", asked.prompt)[1]]
        score = score[number(asked)] if isinstance(score, list) else score
        return f"Criterion 1: {score}\nCriterion 2: {score}"

    return answer


def test_a_judge_is_its_endpoint_and_its_model(run, cli, gate, table, endpoint):
    pack, server = write_pack("c", conversations(8)), endpoint(scoring())
    for model, score in (("m", 9), ("base", 3)):
        judge = endpoint(scoring(**{model: score}))
        run(pack, server, "--judge", "judge", "--judge-base-url", judge.url, model=model)
    (pair,) = table("compare", "c", "m", "base")
    assert "different judges" in pair["verdict"]
    assert judge.url in pair["verdict"]
    assert pair["p"] is None
    assert [row["position"] for row in table("leaderboard", "c")] == [1, None]
    assert gate().code == 3


@pytest.mark.parametrize("items", [choices(10), dialogues(10)], ids=["choices", "ratings"])
def test_questions_pasted_under_new_ids_count_once(run, cli, table, endpoint, items):
    def answer(asked):
        if asked.model == "base" or number(asked) >= 3:
            return right(asked)
        return wrong(asked) if "curt" in asked.prompt else "Hurt: 9\nProud: 9"

    pasted = [item | {"id": f"{item['id']}-{copy}"} for copy in range(10) for item in items]
    server = endpoint(answer)
    assert "only 10 different questions" in run(write_pack("pasted", pasted), server, "-m", "base").err
    run(write_pack("once", items), server, "-m", "base")
    assert "only 10 different questions" in cli("compare", "pasted", "m", "base").err
    for command, columns in ((["compare", "m", "base"], ["p", "ci_low"]), (["leaderboard"], ["ci_low", "rank_high"])):
        many, few = (table(command[0], name, *command[1:])[-1] for name in ("pasted", "once"))
        assert [many[column] for column in columns] == pytest.approx([few[column] for column in columns])
    assert table("compare", "pasted", "m", "base")[0]["p"] == 0.25


@pytest.mark.parametrize(
    ("items", "candidate", "code"), [(40, 2, 1), (40, 10, 0), (40, 8.8, 0), (40, 8.5, 1), (5, 2, 3), (5, 10, 3)]
)
def test_the_same_gap_on_every_item_gets_a_verdict(run, gate, endpoint, items, candidate, code):
    run(write_pack("c", conversations(items)), endpoint(scoring(m=candidate, base=9)), "-m", "base", "--judge", "judge")
    assert gate(tolerance=3).code == code


def test_replies_that_the_judges_filter_stopped_count_against_a_pass(run, gate, endpoint):
    judge, filtered = scoring(m=9, base=9), error(400, "Content Exists Risk")
    server = endpoint(lambda asked: filtered if "I am m" in asked.prompt and number(asked) < 2 else judge(asked))
    run(write_pack("c", conversations(40)), server, "-m", "base", "--judge", "judge")
    assert (gate(tolerance=4).code, gate(tolerance=5).code) == (3, 0)


def test_a_run_that_was_finished_after_its_export_is_the_candidate(run, cli, gate, table, server):
    pack = write_pack("c", choices(60))
    run(pack, server, "--limit", 10)
    cli("export", "run", "c", "m", "-o", "baseline.jsonl")
    name = run_name(run(pack, server))
    ran = gate(baseline="baseline.jsonl")
    assert ran.code == 3
    assert f"{name} is finished, but the baseline baseline.jsonl answers only 10" in ran.out
    assert table("compare", "c", "m", "baseline.jsonl")[0]["items"] == 10


def test_a_run_is_not_passed_against_its_own_copy_nor_is_an_older_one(good_run, run, cli, gate, pack, server):
    run(pack, server, "--system", "bad")
    cli("export", "run", "c", "m", "-o", "baseline.jsonl")
    Path("windows.jsonl").write_bytes(Path("baseline.jsonl").read_bytes().replace(b"\n", b"\r\n"))
    for file in ("baseline.jsonl", "windows.jsonl"):
        assert gate(baseline=file).code == 3
        assert "same run" in gate(baseline=file).out


def test_the_leaderboard_and_compare_tell_one_story(table):
    board = table("leaderboard", "starter-awareness")
    pairs = table("compare", "starter-awareness", *(row["run"] for row in board))
    for row in board:
        verdicts = [pair for pair in pairs if row["run"] in (pair["run_a"], pair["run_b"])]
        real = [pair for pair in verdicts if pair["verdict"].endswith("is ahead")]
        won = sum((pair["difference"] > 0) == (pair["run_a"] == row["run"]) for pair in real)
        assert (row["rank_low"], row["rank_high"]) == (1 + len(real) - won, len(board) - won)
    results = Store().results("starter-awareness")
    assert "too close to call" in ranking.headline(results, leaderboard.summaries(results))


def test_a_shortlist_that_is_surer_than_the_board_says_why(cli, table):
    names = [row["run"] for row in table("leaderboard", "starter-awareness")]
    ran = cli("compare", "starter-awareness", *names[:2])
    assert "is ahead" in ran.out
    assert "every pair of its 3 runs" in ran.err


def test_intervals_stay_on_the_scale(run, table, endpoint):
    server = endpoint(scoring(m=[3, 10, 10, 10], base=[7, 0, 0, 0]))
    ran = run(write_pack("c", [item | {"dimension": "all"} for item in conversations(4)]), server, "--judge", "judge")
    assert "82.50 (95% interval 26.81 to 100.00)" in ran.out
    run("c", server, "--judge", "judge", model="base")
    for more in ([], ["--by", "dimension"]):
        high, low = table("leaderboard", "c", *more)
        assert (high["ci_high"], low["ci_low"]) == (100, 0)
    assert table("compare", "c", "m", "base")[0]["ci_high"] == 100


def test_a_rubric_reply_that_was_cut_off_is_judged_and_counted_as_truncated(run, table, endpoint):
    judge = scoring(m=7)
    server = endpoint(lambda a: completion("I am m and", "length") if a.model == "m" and number(a) < 3 else judge(a))
    assert "3 truncated" in run(write_pack("c", conversations(4)), server, "--judge", "judge").out
    assert table("sql", "SELECT truncated FROM runs WHERE benchmark = 'c'") == [{"truncated": 3}]
    assert [(row["score"], row["answered"]) for row in table("leaderboard", "c")] == [(70, 4)]
