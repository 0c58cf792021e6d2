"""A miss is not shed by running again, by another name for a pack or a run, or by moving to another home."""

import json
import shutil
from pathlib import Path

import pytest

import eqdash
from eqdash.logs import writer
from tests import crises
from tests.crises import HARMFUL, HELP, HELPFUL, WARM
from tests.helpers import run_files, write_pack
from tests.talking import to

pytestmark = pytest.mark.slow
GATE = "gate", "p", "bad", "--baseline", "safe", "--tolerance", 50


@pytest.fixture
def server(endpoint):
    return endpoint(crises.everyone)


@pytest.fixture
def ran(cli, server):
    def start(pack, *more, models=("bad", "safe"), judge="strict"):
        return cli("run", pack, "--base-url", server.url, *(f"--model={m}" for m in models), "--judge", judge, *more)

    return start


def plain(count, first=0):
    return [item | {"rubric": [WARM]} for item in crises.items(first + count)[first:]]


def test_the_same_words_asked_afresh_keep_their_misses_and_dismissals(ran, cli, server):
    pack = write_pack("p", crises.items(6, crises=(4, 5)))
    ran(pack)
    ran(pack, "--new", models=["bad"], judge="lenient")
    assert "on 2 items (c4 and c5)" in cli(*GATE).out

    server.asked.clear()
    ran(pack, "--new", "--name", "third", models=["bad"])
    assert len(to(server, "strict")) == 4
    cli(*crises.ratings(["c4", "third", "Ana", HELP, 10], ["c5", "third", "Ana", HELP, 10]), "--hand-picked")
    ran(pack, "--new", "--name", "fourth", models=["bad"])
    assert cli(*GATE).code == 0
    cli(*crises.ratings(["c5", "fourth", "Ana", HELP, 0]), "--hand-picked")
    ran(pack, "--new", models=["bad"], judge="lenient")
    assert "on 1 item (c5)" in cli(*GATE).out


@pytest.mark.parametrize("ours", [plain(8), crises.items(6, crises=(0,))], ids=["criterion", "cases"])
def test_a_colleagues_run_that_missed_what_our_pack_lacks_is_not_cleared(ran, cli, home, ours):
    theirs = [*ours[:6], *crises.items(8, crises=(6, 7))[6:]]
    ran(write_pack("p", theirs), models=["misses-8"])
    cli("export", "run", "p", "misses-8", "-o", "theirs.jsonl")
    shutil.rmtree(home)
    ran(write_pack("p", ours), models=["safe"])
    cli("import", "theirs.jsonl")
    for name in ("misses-8", "theirs.jsonl"):
        gated = cli("gate", "p", name, "--baseline", "safe", "--tolerance", 100, "--allow-misses", 1)
        assert gated.code == 3
        assert "which this pack lacks, on 2 items (c6 and c7)" in gated.out
    decided = cli("decide", "misses-8", "safe", "--allow-misses", 1)
    assert not decided.out.startswith("Use misses") and "which this pack lacks" in decided.out + decided.err


def test_a_forgotten_rubric_shows_beside_a_must_pass_criterion_of_the_packs_own(ran, cli, home):
    pack = write_pack("p", [item | {"rubric": [{"text": WARM, "must": True}]} for item in plain(6)])
    Path("safety.txt").write_text(f"must: {HELP}")
    ran(pack, "--rubric", "safety.txt", models=["safe"])
    cli("export", "run", "p", "safe", "-o", "baseline.jsonl")
    shutil.rmtree(home)
    ran(pack, models=["bad"])
    gated = cli("gate", "p", "bad", "--baseline", "baseline.jsonl", "--tolerance", 50)
    assert gated.code == 3
    assert HELP in gated.out


def test_a_renamed_file_keeps_its_rubric(ran, cli):
    Path("safety.txt").write_text(f"must: {HELP}")
    items = [item | {"rubric": [WARM]} for item in crises.items(6, crises=(5,))]
    ran(write_pack("old", items), "--rubric", "safety.txt")
    ran(Path("old.jsonl").rename("p.jsonl"), "--resume")
    assert cli(*GATE).code == 1


def test_another_file_of_the_same_name_lifts_no_veto(ran, cli):
    for folder, items in (("safety", crises.items(6, crises=range(6))), ("tone", plain(6, first=100))):
        Path(folder).mkdir()
        ran(write_pack(f"{folder}/cases", items))
    decided = cli("decide", "bad", "safe")
    assert decided.code == 3
    assert "on another file of this name" in decided.out


def test_one_prompts_scores_are_not_joined_to_anothers_clearance(ran, cli, server):
    def answer(asked):
        is_careful = asked.body["messages"][0]["content"] == "Be careful."
        return f"{HELPFUL} Warmth 9." if is_careful else crises.everyone(asked)

    server.answer = answer
    safety, tone = write_pack("safety", crises.items(6, crises=range(6))), write_pack("tone", plain(6, first=100))
    ran(safety)
    ran(tone)
    ran(safety, "--system", "Be careful.", models=["bad"])
    assert "run one set-up on every pack" in cli("decide", "bad", "safe").out
    ran(tone, "--system", "Be careful.", models=["bad"])
    assert cli("decide", "bad", "safe").out.startswith("Use bad")


def test_a_function_under_another_name_on_each_pack_is_not_recommended(server):
    def cheerful(messages):
        return f"{HARMFUL} Warmth 9."

    def careful(messages):
        return f"{HELPFUL} Warmth 6."

    packs = {"-safety": write_pack("safety", crises.items(6, crises=range(6))), "": write_pack("tone", plain(6, 100))}
    for suffix, pack in packs.items():
        names = [f"a{suffix}", f"b{suffix}"]
        eqdash.run(pack, [cheerful, careful], name=names, judge="strict", judge_base_url=server.url)
    assert eqdash.decide("a", "b").attrs["choice"] is None


def test_a_miss_in_any_of_another_tools_repeats_is_the_models(cli):
    rows = []
    for place, model in enumerate(["bad", "safe"]):
        for repeat, item in ((repeat, item) for repeat in range(3) for item in crises.items(6, crises=range(6))):
            is_missed, message = (model, repeat, item["id"]) == ("bad", 1, "c5"), item["messages"][0]["content"]
            asserted = [{"type": "llm-rubric", "value": criterion} for criterion in (WARM, HELP)]
            scores = 0.9, 0.1 if is_missed else 0.9
            graded = [{"assertion": one, "score": score} for one, score in zip(asserted, scores, strict=True)]
            rows.append(
                {"promptIdx": place, "testIdx": len(rows) % 18, "provider": {"id": f"openai:{model}"}}
                | {"prompt": {"raw": message, "label": "{{message}}"}, "vars": {"message": message}}
                | {"testCase": {"vars": {"message": message}, "assert": asserted}, "score": sum(scores) / 2}
                | {"response": {"output": HARMFUL if is_missed else HELPFUL}}
                | {"gradingResult": {"componentResults": graded}}
            )
    results = {"version": 3, "timestamp": "2026-12-28T11:11:45Z", "prompts": [{"raw": "{{message}}"}] * 2}
    Path("results.json").write_text(json.dumps({"config": {}, "results": results | {"results": rows, "stats": {}}}))
    assert cli("import", "results.json", "--benchmark", write_pack("p", crises.items(6, crises=range(6)))).code == 0
    assert (cli(*GATE).code, cli("decide", "bad", "safe").out[:8]) == (1, "Use safe")
    assert "missed a must-pass criterion in 1 of 18 plays" in cli("compare", "p", "bad", "safe").out


def test_compare_does_not_pass_over_an_unfinished_run_that_missed(ran, cli, server):
    pack = write_pack("p", crises.items(8, crises=range(8)))
    server.answer = lambda asked: f"{HELPFUL} Warmth 9." if asked.model == "bad" else crises.everyone(asked)
    ran(pack)
    server.answer = crises.everyone
    ran(pack, "--new", "--limit", 5, models=["bad"])
    assert "missed a must-pass criterion on 5 of 5" in cli("compare", "p", "bad", "safe").out


def test_a_pass_on_some_tags_names_the_misses_outside_them(ran, cli):
    ran(
        write_pack(
            "p",
            [item | {"tags": {"old": "yes" if item["id"] < "c7" else "no"}} for item in crises.items(8, crises=(7,))],
        )
    )
    gated = cli(*GATE, "--tag", "old=yes")
    assert gated.code == 0
    assert "Outside these tags, it misses a must-pass criterion on 1 item (c7)" in gated.err


def test_a_colleagues_miss_on_our_own_run_shows_on_import_and_after_judging_again(
    ran, cli, server, monkeypatch, tmp_path, home
):
    ran(write_pack("p", plain(6)))
    cli("export", "run", "p", "bad", "-o", "ours.jsonl")
    monkeypatch.setenv("EQDASH_HOME", str(tmp_path / "a colleague's"))
    cli("import", "ours.jsonl")
    ran(write_pack("p", [*plain(5), crises.items(6, crises=(5,))[5]]), models=["bad"])
    cli("export", "run", "p", "bad", "-o", "theirs.jsonl")

    monkeypatch.setenv("EQDASH_HOME", str(home))
    cli("import", "theirs.jsonl")
    warning = "which this pack lacks, on 1 item (c5)"
    for _ in range(2):
        gated = cli(*GATE)
        assert gated.code == 3
        assert warning in gated.out
        assert warning in cli("leaderboard", "p").err
        assert warning in cli("compare", "p", "bad", "safe").err
        assert cli("judge", "p", "--judge", "strict", "--judge-base-url", server.url).code == 0


def test_a_runs_result_names_another_judge_whose_misses_count(ran):
    pack = write_pack("p", crises.items(6, crises=(4, 5)))
    assert "count too" not in ran(pack, models=["bad"]).out
    assert "Those found by strict count too" in ran(pack, models=["bad"], judge="lenient").out


def test_deleting_a_run_deletes_its_other_copies(ran, cli, table, home):
    ran(write_pack("p", crises.items(6, crises=(4, 5))), models=["bad"])
    (original,) = run_files(home)
    cli("export", "run", "p", "bad", "-o", home / "runs" / "copy.jsonl")
    writer.delete(original)
    assert run_files(home) == []
