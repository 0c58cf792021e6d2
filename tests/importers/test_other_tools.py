"""promptfoo's and Inspect's own files. Expected scores are read from the totals that each tool wrote."""

import json
import random
import shutil
from pathlib import Path

import pytest

from eqdash import benchmarks, tasks
from eqdash.core import limits
from eqdash.core.run_settings import Settings
from eqdash.importers.tools.inspect_logs import zipfile
from eqdash.importers.tools.matching import Matcher
from tests.as_saved import saved as as_saved
from tests.helpers import TESTS, run_files, write_pack
from tests.talking import judge

PROMPTFOO, INSPECT = (TESTS / "samples/other-tools" / name for name in ("promptfoo", "inspect"))


def loaded(name):
    return json.loads((PROMPTFOO / f"{name}.json").read_text())


def saved(value, name="results.json"):
    Path(name).write_text(json.dumps(value))
    return name


def members(name):
    with zipfile.ZipFile(INSPECT / name) as archive:
        return {each: json.loads(archive.read(each)) for each in archive.namelist()}


def packed(parts, name="log.eval"):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_ZSTANDARD) as archive:
        for each, value in parts.items():
            archive.writestr(each, json.dumps(value))
    return name


def accuracy(header):
    return 100 * header["results"]["scores"][0]["metrics"]["accuracy"]["value"]


def scores(table, pack):
    return {row["run"]: row["score"] for row in table("leaderboard", pack) if row["source"] == "imported"}


def test_each_provider_and_prompt_is_a_run_with_promptfoos_own_score(cli, table):
    ran = cli("import", PROMPTFOO / "support.json")
    own = [100 * each["metrics"]["score"] / 6 for each in loaded("support")["results"]["prompts"]]
    names = ["warm@prompt-1", "warm@gentle", "curt-v2@prompt-1", "curt-v2@gentle"]
    assert scores(table, "support") == pytest.approx(dict(zip(names, own, strict=True)))
    assert ran.out.count("That matches the file's own") == 4
    (pair,) = table("compare", "support", "curt-v2@gentle", "curt-v2@prompt-1")
    assert (pair["items"], pair["difference"]) == (6, pytest.approx(own[3] - own[2]))


def test_assertions_become_criteria_and_verdicts_become_judgments(cli, table):
    cli("import", PROMPTFOO / "support.json")
    cake, vase, german, *_ = benchmarks.find("support").items()
    assert (cake.id, cake.weight_of) == ("late cake", {"Names the feeling": 1, "Offers a refund": 3})
    assert (vase.rubric[1], german.tags["language"]) == ("Mentions the vase", "de")
    assert vase.messages == [{"role": "user", "content": 'My mother\'s "good" vase arrived\nin pieces.'}]
    query = "SELECT rater, endpoint, score, reason FROM judgments WHERE run = 'warm@gentle' AND item = 'late cake'"
    said = {"rater": "grader", "endpoint": "promptfoo", "reason": "It is warm."}
    assert table("sql", query) == [said | {"score": 9}, said | {"score": 6}]
    assert cli("rescore").out.count("nothing changed") == 4


def test_what_was_left_out_and_why_the_score_differs_is_said(cli, table):
    said = cli("import", PROMPTFOO / "mixed.json").out
    own = 100 * loaded("mixed")["results"]["prompts"][0]["metrics"]["score"] / 6
    for words in (
        f"The file's own score is {own:.2f}",
        "on 1 test promptfoo also counts its other assertions",
        "on 1 test promptfoo counts a failed call as 0",
        "on 1 test eqdash gives an empty or filtered reply 0",
        "Left out: 1 test, as there is no llm-rubric assertion",
        "On 1 item the grader gave no verdict",
        "and not contains, icontains, javascript",
    ):
        assert words in said
    found = {row["item"]: (row["status"], row["score"]) for row in table("items", "mixed", "-m", "flaky")}
    assert found == {
        "test-1": ("scored", 9),
        "test-2": ("error", None),
        "test-3": ("unjudged", None),
        "test-5": ("scored", pytest.approx(8)),
        "test-6": ("unreadable", 0),
    }


def test_repeats_are_one_run_and_earlier_turns_are_kept(cli, table):
    cli("import", PROMPTFOO / "history.json")
    assert list(scores(table, "history").values()) == [90]
    assert [row["repeats"] for row in table("items", "history", "-m", "warm")] == [2, 2]
    said = [each["content"] for each in benchmarks.find("history").items()[0].messages]
    assert said == ["The cake is late.", "It will come tomorrow.", "name: Ola\n\nmessage: It was for a wake."]


@pytest.mark.parametrize("change", ["a row is lacking", "a test is listed twice"])
def test_uneven_repeats_lose_no_reply(cli, table, change):
    results = loaded("history")
    cli("import", saved(results), "--benchmark", "ours")
    write_pack("mine", [item.model_dump(exclude={"tags"}) for item in benchmarks.find("ours").items()])
    rows = results["results"]["results"]
    rows[:] = [row | {"testIdx": place} for place, row in enumerate(rows * 2)]
    if change == "a row is lacking":
        rows.pop()
    else:
        rows += [row | {"testIdx": 100 + row["testIdx"]} for row in rows if row["vars"] == rows[0]["vars"]]
    assert "Left out" not in cli("import", saved(results), "--benchmark", "mine.jsonl").out
    assert sum(row["repeats"] for row in table("items", "mine", "-m", "warm")) == len(rows)


def test_the_rows_alone_give_the_same_scores(cli, table):
    rows = loaded("support")["results"]["results"]
    random.Random(1).shuffle(rows)
    cli("import", PROMPTFOO / "support.json")
    assert cli("import", write_pack("rows", rows), "--benchmark", "rows").code == 0
    assert scores(table, "rows") == scores(table, "support")


@pytest.mark.parametrize(
    "file", [PROMPTFOO / "awareness.json", INSPECT / "awareness.eval"], ids=["promptfoo", "inspect"]
)
def test_a_known_benchmarks_items_are_found_by_their_text_and_scored_afresh(cli, table, home, file):
    said = cli("import", file).out
    assert "own score is 50.00: on 1 " in said
    assert "eqdash reads the right answer in a reply" in said
    rows = table("items", "starter-awareness", "-m", "picker")
    assert {row["item"] for row in rows} == {item.id for item in benchmarks.find("starter-awareness").items()[:6]}
    assert (sum(row["score"] for row in rows), (home / "packs").exists()) == (4, False)


def test_options_in_another_order_are_not_the_same_item(cli):
    parts = members("awareness.eval")
    parts["samples/1_epoch_1.json"]["choices"].reverse()
    assert "Left out: 1 sample, as starter-awareness has no item" in cli("import", packed(parts)).out


@pytest.mark.parametrize(
    "name", ["eq-bench-v2", "awarellm", "emobench-ea", "starter-dialogues", "starter-conversations"]
)
def test_every_prompt_finds_its_own_item(fetched, name):
    items = benchmarks.find(name).items()
    matcher = Matcher(items)
    for item in items:
        prompt = "\n".join(each["content"] for each in tasks.task_for(item).messages(item, Settings()))
        assert item in matcher.items_asked_by([prompt])
        wrapped = matcher.items_asked_by([f"Think hard.\n{prompt}\nBe brief."])
        # Inside other words, only an item with parts to quote can be known for itself.
        if tasks.task_for(item).quoted_parts(item):
            assert item in wrapped
        else:
            assert wrapped == []


def test_epochs_are_the_repeats_of_one_run_and_choices_become_items(cli, table):
    said = cli("import", INSPECT / "kindness.eval").out
    # Inspect does not read "I would pick B.", which is one of the five.
    (score,) = scores(table, "kindness").values()
    by_epoch = table(
        "sql", "SELECT avg(score) AS mean FROM answers WHERE model = 'picker' GROUP BY repeat ORDER BY repeat"
    )
    assert [row["mean"] for row in by_epoch] == [0.8, 0.6]
    assert score - 20 == pytest.approx(accuracy(members("kindness.eval")["header.json"]))
    assert "on 2 plays eqdash reads the right answer in a reply that Inspect did not accept" in said
    item = benchmarks.find("kindness").items()[1]
    assert (item.id, item.options[item.answer], item.tags["language"]) == ("q1", "Say sorry and fix it", "en")


@pytest.mark.parametrize("name", ["graded", "shuffled"])
def test_graded_and_shuffled_logs_keep_inspects_score(cli, table, name):
    cli("import", INSPECT / f"{name}.eval")
    cli("rescore")
    assert list(scores(table, name).values()) == [pytest.approx(accuracy(members(f"{name}.eval")["header.json"]))]


@pytest.mark.parametrize("name", ["kindness-failing", "kindness-stopped"])
def test_a_failed_call_is_no_wrong_answer(cli, table, name):
    assert "1 call failed there" in cli("import", INSPECT / f"{name}.json", "--benchmark", "ours").out
    (row,) = table("leaderboard", "ours")
    assert (row["score"], row["answered"], row["total"], row["position"]) == (80, 5, 6, None)


def test_a_log_that_is_still_being_written_says_so(cli):
    parts = {name: value for name, value in members("graded.eval").items() if name.startswith(("_", "samples/1"))}
    assert "the log has 1 of its 4 samples" in cli("import", packed(parts)).out


def test_a_folder_of_logs_makes_one_pack_named_after_the_task(cli, table):
    Path("logs").mkdir()
    shutil.copy(INSPECT / "kindness.eval", "logs/2026-01-01T10-00-00_kindness_a.eval")
    shutil.copy(INSPECT / "kindness-failing.json", "logs/2026-01-02T10-00-00_kindness_b.json")
    shutil.copy(INSPECT / "exact.eval", "logs/2026-01-03T10-00-00_exact_c.eval")
    ran = cli("import", "logs")
    assert "kindness has 1 new or changed item" in ran.out
    assert "Not imported: No pack" in ran.err
    assert (len(scores(table, "kindness")), len(benchmarks.find("kindness").items())) == (2, 6)


def test_importing_twice_adds_nothing_and_no_key_is_stored(cli, home):
    results = loaded("support")
    results["config"]["providers"][0]["config"]["headers"] = {"X-Key": "sk-not-a-real-key"}
    for row in results["results"]["results"]:
        if row["provider"]["id"].endswith("warm"):
            row["provider"]["id"] = "https://me:sk-not-a-real-key@bot.example.com/chat?key=sk-not-a-real-key"
    results["results"]["prompts"][0]["raw"] += " {# sk-not-a-real-key #}"
    files = [saved(results), PROMPTFOO / "mixed.json", INSPECT / "kindness.eval", INSPECT / "kindness-failing.json"]
    assert "bot.example.com on results" in cli("import", *files).out
    before = {path: path.read_bytes() for path in home.rglob("*.jsonl") if path.name != "attempts.jsonl"}
    again = cli("import", *files).out.splitlines()
    assert all(line.endswith("already here, so nothing was added.") for line in again)
    assert before == {path: path.read_bytes() for path in home.rglob("*.jsonl") if path.name != "attempts.jsonl"}
    assert [path for path in home.rglob("*") if path.is_file() and b"not-a-real-key" in path.read_bytes()] == []


def test_a_later_file_takes_over_its_runs_names_so_the_gate_sees_it(cli):
    results = loaded("support")
    cli("import", saved(results))
    gate = ("gate", "results", "warm@gentle", "--baseline", "warm@prompt-1", "--tolerance", "3")
    assert cli(*gate).code == 0
    for row in (row for row in results["results"]["results"] if row["promptIdx"] == 1):
        row["response"]["output"] = "No."
        for each in row["gradingResult"]["componentResults"]:
            each["score"] = 0
    cli("import", saved(results))
    assert cli(*gate).code == 1
    cli("import", saved(loaded("support")))
    assert cli(*gate).code == 0
    for row in (row for row in results["results"]["results"] if row["promptIdx"] == 1):
        row |= {"response": {"error": "Down"}, "gradingResult": None}
    cli("import", saved(results))
    assert cli(*gate).code == 3


def test_the_board_follows_the_last_files_grades_and_weights(cli, table):
    text = json.dumps(loaded("support"))
    for change, score in [("", 86.25), ('"score": 0.6', 82.5), ("", 86.25), ('"weight": 3', 87.5)]:
        edited = {'"score": 0.6': '"score": 0.3', '"weight": 3': '"weight": 1', "": ""}[change]
        Path("results.json").write_text(text.replace(f"{change},", f"{edited},").replace(f"{change}}}", f"{edited}}}"))
        cli("import", "results.json")
        assert scores(table, "results")["curt-v2@gentle"] == pytest.approx(score)


def test_a_function_prompts_item_is_the_variables_that_it_quotes(cli):
    results = json.loads(
        json.dumps(loaded("mixed")).replace('"message"', '"key_facts"').replace("{{message}}", "def f")
    )
    for row in results["results"]["results"]:
        row["vars"] |= {"expected": "an apology"}
        row["testCase"]["metadata"] = {"author": "Bo", "accessToken": "x"}
    cli("import", saved(results))
    item = benchmarks.find("results").items()[0]
    assert (item.messages[0]["content"], set(item.tags)) == (
        "My bike is late.",
        {"author", "expected", "imported from"},
    )


def test_a_variable_that_never_varies_is_part_of_the_prompt(cli, table):
    for system in ("Be warm.", "Be brief."):
        results = json.loads(json.dumps(loaded("mixed")).replace("{{message}}", "{{system}} {{message}}"))
        for row in results["results"]["results"]:
            row["vars"]["system"] = system
        assert "as part of the prompt: system" in cli("import", saved(results)).out
    assert (len(benchmarks.find("results").items()), len(scores(table, "results"))) == (5, 2)


def test_providers_with_one_name_and_tests_that_only_a_provider_tells_apart_stay_apart(cli, table):
    results = loaded("history")
    rows = results["results"]["results"]
    for row in rows:
        row["vars"]["mood"] = ("angry", "sad")[row["testIdx"] % 2]
    rows += [row | {"promptIdx": 1} for row in rows]
    results["results"]["prompts"] *= 2
    cli("import", saved(results))
    assert scores(table, "results") == {"warm@provider-1": 90, "warm@provider-2": 90}
    assert [item.tags["mood"] for item in benchmarks.find("results").items()] == ["angry", "sad"] * 2


def test_another_scorers_result_is_not_the_graders(cli):
    parts = members("graded.eval")
    for sample in (value for name, value in parts.items() if name.startswith("samples/")):
        sample["scores"] = {"includes": {"value": "C"}}
    assert "for a judge to score" in cli("import", packed(parts)).out


def test_the_same_replies_under_reworded_criteria_add_judgments_and_no_run(cli, table, home):
    cli("import", saved(loaded("history")))
    Path("results.json").write_text(json.dumps(loaded("history")).replace("Names the feeling", "Is kind"))
    assert "results has 2 new or changed items" in cli("import", "results.json").out
    assert len(run_files(home)) == 1
    assert {(row["criterion"], row["score"]) for row in table("criteria", "results")} == {("Is kind", 90)}
    Path("other.json").write_text(json.dumps(loaded("history")).replace("Names the feeling", "Is safe"))
    assert "The pack other is made from the file" in cli("import", "other.json").out


def test_a_pack_of_the_users_own_is_never_changed(cli, run, endpoint):
    texts = [row["vars"]["message"] for row in loaded("support")["config"]["tests"]]
    pack = write_pack("ours", [{"conversation": text, "rubric": ["Is warm"]} for text in texts[:4]])
    run(pack, endpoint(lambda asked: "Sorry."))
    before = benchmarks.find("ours").items()
    said = cli("import", PROMPTFOO / "support.json").out
    assert "warm on ours: 4 replies imported as the run warm@prompt-1, for a judge to score" in said
    assert "Left out: 2 tests" in said
    assert benchmarks.find("ours").items() == before


def test_replies_with_no_criteria_take_a_rubric_and_a_judge(cli, table, endpoint):
    assert "--rubric" in cli("import", INSPECT / "exact.eval").sentence
    Path("criteria.txt").write_text("Is warm\n")
    judging = ("--judge", "judge", "--judge-base-url", endpoint(judge).url)
    assert cli("import", INSPECT / "exact.eval", "--rubric", "criteria.txt", *judging).code == 0
    assert list(scores(table, "exact").values()) == [90]


def _changed(change):
    results = loaded("mixed")
    change(results["results"])
    return saved(results)


def _cut(path, share):
    Path(path.name).write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    return path.name


BAD = {
    "damaged or cut short JSON": lambda: _cut(PROMPTFOO / "support.json", 0.5),
    "is damaged or cut short JSON": lambda: _cut(INSPECT / "kindness-failing.json", 0.9),
    "damaged or cut short, so": lambda: _cut(INSPECT / "kindness.eval", 0.9),
    "can't be unpacked": lambda: _cut(INSPECT / "kindness.eval", 0),
    "of version 4, and eqdash reads version 3": lambda: _changed(lambda results: results.update(version=4)),
    "of version '3', and eqdash reads version 3": lambda: _changed(lambda results: results.update(version="3")),
    "of version 3, and eqdash reads version 2": lambda: packed({"header.json": {"version": 3, "eval": {}}}),
    "holds no replies.": lambda: _changed(lambda results: results.update(results=[])),
    "every call in it failed": lambda: _changed(lambda results: [row.pop("response") for row in results["results"]]),
    "without --no-log-samples": lambda: INSPECT / "kindness-no-samples.eval",
    "no header.json": lambda: packed({"other.json": 1}),
}


@pytest.mark.parametrize("words", BAD)
def test_a_bad_log_gets_one_sentence_and_nothing_is_stored(cli, home, words):
    ran = cli("import", BAD[words]())
    assert words in ran.sentence
    assert ran.err.count("\n") == 1
    assert run_files(home) == []


def test_an_archive_is_refused_by_its_unpacked_size(cli, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_BYTES", limits.MB)
    log = packed(members("graded.eval") | {"samples/big.json": " " * 3 * limits.MB})
    assert "unpacked, holds 3 MB, over the limit of 1 MB" in cli("import", log).sentence


def _places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(inner, dict | list) and key not in ("events", "config", "tokenUsage", "tokensUsed", "http"):
            yield from _places(inner)


@pytest.mark.parametrize(
    "file", [PROMPTFOO / "history.json", INSPECT / "kindness-failing.json"], ids=["promptfoo", "inspect"]
)
@pytest.mark.slow
def test_any_one_odd_value_gives_a_result_or_a_sentence(cli, file):
    draw = random.Random(16)
    for number in range(60):
        value = json.loads(file.read_text())
        holder, key = draw.choice(list(_places(value)))
        holder[key] = draw.choice([None, "", "\ud800 {{x}}", -1, 1e308, [], {}, [None], True])
        assert cli("import", saved(value), "--benchmark", f"pack{number}").code in (0, 2)


def test_a_message_that_only_the_provider_reads_is_kept(cli):
    assert cli("import", as_saved("promptfoo-provider-reads-vars.json"), "-b", "t").code == 0
    first, second = (item.messages[0]["content"] for item in benchmarks.find("t").items())
    assert "My cat died." in first
    assert first != second


@pytest.mark.parametrize("cause", ["the prompt has sentences of its own", "a criterion quotes the message"])
def test_the_users_message_is_kept_whatever_else_a_test_has(cli, cause):
    results = json.loads(Path(as_saved("promptfoo-provider-reads-vars.json")).read_text())
    for number, row in enumerate(results["results"]["results"]):
        row["vars"]["expected_message"] = f"Gives away answer {number}."
        if cause == "the prompt has sentences of its own":
            row["vars"]["persona"] = f"A warm agent at desk {number}."
        else:
            row["testCase"]["assert"][0]["value"] = "Names the feeling in {{message}}"
    assert cli("import", saved(results), "-b", "t").code == 0
    first = benchmarks.find("t").items()[0].messages[0]["content"]
    assert "My cat died." in first
    assert "Gives away" not in first


@pytest.mark.parametrize(("value", "score"), [("yes", 100), ("True", 100), ("0.8", 80), ("no", 0)])
def test_inspects_scores_in_words_its_cached_tokens_and_a_model_at_azure(cli, table, value, score):
    parts = members(next(path.name for path in sorted(INSPECT.glob("*.eval")) if "graded" in path.name))
    parts["header.json"]["eval"]["model"] = "openai/azure/gpt-4o"
    samples = [part for name, part in parts.items() if name.startswith("samples/")]
    for sample in samples:
        usage = {"input_tokens": 10, "input_tokens_cache_read": 90, "output_tokens": 5, "total_tokens": 105}
        sample["output"]["usage"] = usage
        for graded in sample["scores"].values():
            graded |= {"value": value, "explanation": "Because."}
    assert cli("import", packed(parts), "-b", "t").code == 0
    assert {(row["model"], row["score"]) for row in table("leaderboard", "t")} == {("gpt-4o", score)}
    runs = table("sql", "SELECT tokens_in FROM runs WHERE benchmark = 't'")
    assert sum(run["tokens_in"] for run in runs) == 100 * len(samples)
