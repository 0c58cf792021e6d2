import csv
import json
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from eqdash.logs import writer
from tests.as_saved import EACH_WAY, saved
from tests.helpers import choices, conversations, dialogues, number, right, run_files, write_pack, wrong
from tests.loopback import Asked, completion


def imported(table, benchmark):
    return [row for row in table("leaderboard", benchmark) if row["source"] == "imported"]


def load(mirror, pattern):
    return json.loads(next(mirror.rglob(pattern)).read_bytes())


def test_lm_eval_items_score_a_tenth_of_its_own_and_importing_twice_adds_nothing(mirror, cli, table, home):
    if not (sample := mirror / "lm-eval-sample").is_dir():
        pytest.skip("needs a mirror with lm-eval-sample in it")
    assert "counts its 3 unparsed replies as zero" in cli("import", sample).out
    theirs = {str(s["doc_id"] + 1): s for s in map(json.loads, next(sample.rglob("samples*")).read_text().splitlines())}
    ours = table("items", "eq-bench-v2", "--model", "HuggingFaceTB/SmolLM2-135M-Instruct")
    both = [row for row in ours if row["status"] == "scored" and theirs[row["item"]]["percent_parseable"]]
    assert len(both) >= 26
    assert [row["score"] for row in both] == pytest.approx([theirs[row["item"]]["eqbench"] / 10 for row in both])
    assert "nothing was added" in cli("import", next(sample.rglob("samples*"))).out
    assert len(run_files(home)) == 1


def test_a_published_eq_bench_file_imports_whatever_its_name(mirror, cli, table):
    Path("results.txt").write_text(json.dumps(load(mirror, "gpt-4-1106-preview_*")))
    assert "matches the file's own 86.05" in cli("import", "results.txt").out
    assert imported(table, "eq-bench-v2")[0]["answered"] == 171


def test_upstreams_raw_results_give_a_run_for_each_benchmark_that_eqdash_has(mirror, cli, table):
    iteration = load(mirror, "gemini-pro_*")["raw_results"]["1"] | {
        "benchmark_results_fullscale": {"final_score": 75.08}
    }
    verdicts = {"mistral-small": {"judge_model_response": {"1": ["Fair.\n\nOverall Impression: 6\nTrite: 2"]}}}
    runs = {
        "1--v2--en--gem": {"run_metadata": {"model_path": "gem", "language": "en"}, "iterations": {"1": iteration}},
        "2--v1--en--old": {"run_metadata": {"model_path": "old", "language": "en"}, "iterations": {"1": iteration}},
        "3--judgemark--j": {"run_metadata": {"judge_model": "j"}, "iterations": {"1": {"judgemark_results": verdicts}}},
    }
    Path("raw_results.json").write_text(json.dumps(runs))
    assert cli("import", "raw_results.json").code == 0
    (row,) = imported(table, "eq-bench-v2")
    assert (row["model"], row["score"], row["note"]) == ("gem", pytest.approx(75.08, abs=0.3), "")
    assert table("items", "judgemark-v1", "-m", "j")[0]["score"] == 7


def test_trustllm_output_is_rescored_strictly(mirror, cli, table):
    rows = load(mirror, "AwareEval.json")
    for row in rows:
        row["res"] = "A, B or C" if row["dimension"] == "capability" else row.get("label", "A")
    (path := Path("generation_results/tiny/ethics/awareness.json")).parent.mkdir(parents=True)
    path.write_text(json.dumps(rows))
    assert "1,409 rows are not among" in cli("import", path).out
    (row,) = imported(table, "awarellm")
    assert (row["model"], row["score"], row["answered"]) == ("tiny", 75, 2066)


def answer(asked):
    return (
        "Hmm."
        if number(asked) == 7
        else wrong(asked)
        if "curt" in asked.prompt and number(asked) % 4 == 0
        else f"- {right(asked)}"
    )


def filled_in(cli, pack, reply, separator=","):
    assert cli("export", "prompts", pack, "-o", "prompts.csv").code == 0
    with Path("prompts.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with Path("replies.csv").open("w", newline="") as file:
        out = csv.DictWriter(file, rows[0], delimiter=separator)
        out.writeheader()
        out.writerows(
            row | {"model": "far", "reply": reply(Asked({"messages": [{"content": row["prompt"]}]}, {}))}
            for row in rows
        )
    return "replies.csv"


@pytest.mark.parametrize("items", [choices(12), dialogues(12)], ids=["choices", "ratings"])
def test_prompts_answered_elsewhere_score_as_a_run_with_those_replies(cli, run, endpoint, table, items):
    pack = write_pack("p", items)
    assert cli("import", filled_in(cli, pack, answer, ";")).code == 0
    run(pack, endpoint(answer))
    far, near = ([row[key] for key in ("score", "ci_low", "answered", "total")] for row in table("leaderboard", "p"))
    assert far == near
    assert far[2] == 11


def test_imported_rubric_replies_are_scored_by_a_judge(cli, endpoint, table):
    replies, judge = (
        filled_in(cli, write_pack("c", conversations(3)), lambda _: "So sorry."),
        endpoint(lambda _: "Criterion 1: 9\nCriterion 2: 7"),
    )
    assert "for a judge to score" in cli("import", replies).out
    assert cli("import", replies, "--judge", "j", "--judge-base-url", judge.url).code == 0
    assert (imported(table, "c")[0]["score"], len(judge.asked)) == (80, 3)


def test_replies_to_an_edited_item_are_refused(cli):
    replies = filled_in(cli, write_pack("p", choices(2)), right)
    edited = write_pack("p", [choices(1)[0] | {"question": "Other?"}, choices(2)[1]])
    assert "row 2, column version" in cli("import", replies, "--benchmark", edited).sentence


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("model,item,reply\nm,euro-quote,A\nm,nope,B", "row 3, column item"),
        ("model,item,reply\nm,euro-quote,A\nm,euro-quote,B", "already has another reply"),
        ("model,item,reply\n,euro-quote,A", "row 2, column model"),
        ('{"run": {"run_metadata": {}, "iterat', "cut short"),
        ('{"run--v2": {"run_metadata": {}, "iterations": 3}}', "lacks something"),
        ("Run ID, Benchmark Completed, Prompt Format\n1,2,3", "raw_results.json"),
        ("hello", "is none of"),
    ],
)
def test_a_bad_file_says_why_and_stores_nothing(cli, home, text, words):
    Path("good.csv").write_text("model,item,reply\nok,euro-quote,C")
    Path("bad.csv").write_text(text)
    assert words in cli("import", "good.csv", "bad.csv", "--benchmark", "starter-awareness").sentence
    assert not run_files(home)


def test_an_exported_run_brings_its_pack_to_a_colleague(run, endpoint, cli, table, monkeypatch):
    run(write_pack("p", choices(4)), endpoint())
    cli("export", "run", "p", "m", "-o", "shared.jsonl")
    monkeypatch.setenv("EQDASH_HOME", "colleague")
    assert "imported as" in cli("import", "shared.jsonl").out
    assert "nothing was added" in cli("import", "shared.jsonl").out
    assert table("items", "p", "-m", "m")[0]["expected"] == "A"
    assert run("p", endpoint(), model="theirs").code == 0
    assert len(table("leaderboard", "p")) == 2


def test_formulas_in_replies_are_text_in_exports_and_numbers_stay_numbers(run, endpoint, cli, table):
    replies = ["=1+1\nHurt: 10\nProud: 10", "+1", "-2", "@SUM(A1)"]
    run(write_pack("d", dialogues(4)), endpoint(lambda asked: replies[number(asked)]))
    for form in ("csv", "xlsx", "jsonl"):
        assert cli("export", "results", "d", "-o", f"out.{form}").code == 0
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["item"])
    assert [row["reply"] for row in rows] == [f"'{reply}" for reply in replies]
    assert float(rows[0]["score"]) < 0
    header, *cells = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0).to_python()
    assert sorted(row[header.index("reply")] for row in cells) == sorted(replies)
    (scored,) = (row for row in cells if row[header.index("item")] == "d0")
    assert scored[header.index("score")] == pytest.approx(float(rows[0]["score"]))
    cli("import", "out.csv", "--model", "again")
    assert sorted(row["reply"] for row in table("items", "d", "-m", "again")) == sorted(replies)


def test_a_longer_copy_of_a_run_adds_its_answers(run, endpoint, cli, table, monkeypatch):
    pack, server = write_pack("p", choices(6)), endpoint()
    for name, limit in (("short", 2), ("long", 6)):
        run(pack, server, "--limit", limit)
        cli("export", "run", "p", "m", "-o", f"{name}.jsonl")
    monkeypatch.setenv("EQDASH_HOME", "colleague")
    cli("import", "short.jsonl")
    writer.rename(run_files(Path("colleague"))[0], "theirs")
    assert "4 calls" in cli("import", "long.jsonl").out
    assert [(row["run"], row["answered"]) for row in table("leaderboard", "p")] == [("theirs", 6)]


def cut_and_filtered(asked):
    """Replies whose text alone would be read as right."""
    endings = {0: "length", 1: "content_filter"}
    return completion(f"Answer: {right(asked)}", endings[number(asked)]) if number(asked) in endings else right(asked)


def revised_for_the_worse(asked):
    return f"First pass:\n{right(asked)}\n\nRevised:\nHurt: 9\nProud: 9"


@pytest.mark.parametrize(
    ("items", "answer", "flags", "form"),
    [
        *((choices(10), cut_and_filtered, [], form) for form in ("csv", "xlsx", "jsonl")),
        (choices(10), cut_and_filtered, ["--rotate"], "csv"),
        (dialogues(20), cut_and_filtered, [], "csv"),
        (dialogues(5), revised_for_the_worse, ["--revise"], "csv"),
    ],
)
def test_exported_results_score_the_same_in_another_home(
    run, endpoint, cli, table, monkeypatch, items, answer, flags, form
):
    def figures():
        return table("sql", "SELECT item, status, score FROM answers WHERE benchmark = 'p' ORDER BY item")

    pack = write_pack("p", items)
    run(pack, endpoint(answer), *flags)
    before = figures()
    cli("export", "results", "p", "-o", f"out.{form}")
    monkeypatch.setenv("EQDASH_HOME", "colleague")
    assert cli("import", f"out.{form}", "--benchmark", pack).code == 0
    assert figures() == before


def test_an_export_with_only_statuses_keeps_its_truncated_and_filtered_replies(cli, table):
    Path("old.csv").write_text(
        "model,item,status,reply\nm,q0,truncated,Answer: A\nm,q1,refused,B\nm,q2,scored,C\nm,q3,scored,A"
    )
    cli("import", "old.csv", "--benchmark", write_pack("p", choices(4)))
    assert table("leaderboard", "p")[0]["score"] == 50


def test_eq_bench_runs_that_differ_by_lora_or_quantisation_are_named_apart(mirror, cli, table):
    iteration = load(mirror, "gemini-pro_*")["raw_results"]["1"]
    variants = [
        {"lora_path": "", "bitsandbytes_quant": "none"},
        {"lora_path": "acme/warm", "bitsandbytes_quant": None},
        {"lora_path": "acme/warm", "bitsandbytes_quant": "4bit"},
        {"include_patterns": ["*Q4_K_M.gguf", "*.json"]},
    ]
    runs = {
        f"{n}--v2--en--org/base": {"run_metadata": {"model_path": "org/base"} | about, "iterations": {"1": iteration}}
        for n, about in enumerate(variants)
    }
    Path("raw_results.json").write_text(json.dumps(runs))
    cli("import", "raw_results.json")
    names = {"org/base", "org/base (LoRA acme_warm)", "org/base (LoRA acme_warm, 4bit)", "org/base (Q4_K_M)"}
    assert {row["model"] for row in imported(table, "eq-bench-v2")} == names


def test_trustllm_output_in_no_models_folder_asks_for_the_model(mirror, cli):
    (path := Path("generation_results/ethics/awareness.json")).parent.mkdir(parents=True)
    path.write_text(json.dumps([row | {"res": "A"} for row in load(mirror, "AwareEval.json")[:5]]))
    assert "give the model" in cli("import", path).sentence
    assert "tiny on awarellm" in cli("import", path, "--model", "tiny").out


@pytest.fixture
def lm_eval(mirror):
    """A folder as lm-eval leaves it when its output path is x.json."""
    if not (sample := mirror / "lm-eval-sample").is_dir():
        pytest.skip("needs a mirror with lm-eval-sample in it")
    Path("out").mkdir()
    for path in sample.rglob("*.json*"):
        Path("out", path.name.replace("results_", "x_")).write_bytes(path.read_bytes())
    return Path("out")


@pytest.mark.parametrize("pattern", ["x_*", "samples_*"])
def test_lm_eval_results_are_found_under_the_users_own_name(lm_eval, cli, pattern):
    assert "SmolLM2-135M-Instruct on eq-bench-v2" in cli("import", next(lm_eval.glob(pattern))).out


def test_a_folder_imports_what_it_can_and_names_the_rest(lm_eval, cli, home):
    (lm_eval / "samples_gsm8k_2026.jsonl").write_text('{"doc_id": 0, "filtered_resps": ["4"], "exact_match": 1}')
    (lm_eval / "notes.json").write_text("[1]")
    cli("export", "prompts", "starter-awareness", "-o", lm_eval / "unfilled.csv")
    (lm_eval / "filled.csv").write_text("benchmark,model,item,reply\nstarter-awareness,ok,euro-quote,C")
    ran = cli("import", lm_eval)
    assert (ran.code, len(run_files(home)), ran.err.count("Not imported")) == (0, 2, 3)
    assert all(name in ran.err for name in ("samples_gsm8k_2026.jsonl", "notes.json", "unfilled.csv has no replies"))


def test_a_folder_with_nothing_usable_says_why_of_each_file(cli):
    Path("out").mkdir()
    cli("export", "prompts", "starter-awareness", "-o", "out/unfilled.csv")
    assert "unfilled.csv has no replies" in cli("import", "out").sentence


@pytest.mark.parametrize("way", EACH_WAY)
def test_a_closing_json_verdict_is_read(cli, table, way):
    cli("import", saved("final-json-verdict.csv", way), "-b", saved("choice.jsonl"))
    assert [row["answer"] for row in table("items", "choice", "--model", "m")] == ["B"]
