"""The public benchmarks, run against endpoints whose right score is known from elsewhere."""

import csv
import json
import random
import re
from collections import Counter
from statistics import fmean, stdev

import numpy as np
import pytest
from scipy import stats

from eqdash import benchmarks, tasks
from eqdash.core.run_settings import Settings
from tests.helpers import ROOT


def public_json(mirror, name):
    return json.loads(next(mirror.rglob(name)).read_bytes())


def own_row(table, *arguments):
    return [row for row in table(*arguments) if row["source"] == "measured"]


@pytest.mark.parametrize(
    ("model", "flags", "score"),
    [
        ("gpt-4-0125-preview", [], 83.88),
        ("gpt-4-1106-preview", ["--revise"], 86.05),
        ("mistral-medium", ["--revise"], 82.58),
    ],
)
def test_replaying_a_published_run_earns_its_score(mirror, run, endpoint, table, model, flags, score):
    replies = public_json(mirror, f"{model}_eqbench_v2_results.json")["raw_results"]["1"]["raw_inference"]
    questions = public_json(mirror, "eq_bench_v2_questions_171.json")

    def start(prompt):
        return prompt.partition("0-10")[0]

    by_prompt = {start(question["prompt"]): replies[number] for number, question in questions.items()}
    server = endpoint(lambda asked: by_prompt[start(asked.prompt)])
    assert run("eq-bench-v2", server, *flags, model=model).code == 0
    (row,) = own_row(table, "leaderboard", "eq-bench-v2")
    assert (row["score"], row["answered"]) == (pytest.approx(score, abs=0.01), 171)
    assert all(("ritique" in asked.prompt.partition("[End dialogue]")[2]) == bool(flags) for asked in server.asked)


def test_always_the_first_option_on_awarellm(mirror, run, endpoint, table):
    server = endpoint(lambda asked: "(1)" if "(1)" in asked.prompt else "A")
    run("awarellm", server, "--limit", 4)
    assert [row["answered"] for row in own_row(table, "leaderboard", "awarellm", "--by", "dimension")] == [1] * 4
    assert run("awarellm", server, "--concurrency", 16).code == 0
    assert len(server.asked) == 2666
    assert not any("\b" in asked.prompt for asked in server.asked)
    found = {
        row["dimension"]: round(row["score"], 2)
        for row in own_row(table, "leaderboard", "awarellm", "--by", "dimension")
    }
    assert found == {"capability": 50.00, "mission": 33.33, "emotion": 29.00, "perspective": 33.22}
    assert own_row(table, "leaderboard", "awarellm")[0]["score"] == pytest.approx(fmean(found.values()), abs=0.01)
    # One perspective question has its right answer in the same place in all three of its rows.
    (steady,) = table("consistency", "awarellm")
    assert (steady["consistency"], steady["questions"], steady["favoured_position"]) == (0, 299 + 322 + 297, 1)
    assert sum(row["n"] for row in table("emotions", "awarellm", "-m", "m")) == 200


def figure_rows(name):
    with (ROOT / "data/figures" / name).open() as file:
        return list(csv.DictReader(file))


def judgemark_by_scipy(stories):
    """The formula as published, written again with scipy."""
    means = {writer: fmean(scores) for writer, scores in stories.items()}
    writers = {row["writer"]: row for row in figure_rows("judgemark_v1_writers.csv")}
    ranked = sorted(means, key=means.get, reverse=True)
    samples = [
        list(zip(*[(means[w], float(writers[w][column])) for w in group if writers[w][column]], strict=True))
        for group in (ranked, ranked[:8])
        for column in ("arena_elo", "eq_bench")
    ]
    pearsons = [stats.pearsonr(*sample)[0] for sample in samples]
    f = stats.f_oneway(*(scores[:18] for scores in stories.values()))[0]
    parts = [
        fmean(pearsons),
        fmean(stats.kendalltau(*sample)[0] for sample in samples),
        stdev(means.values()) / 15,
        f / 28,
    ]
    panel = [w for w in list(writers)[:7] if w != "mistral-medium"]
    given = figure_rows("judgemark_v1_scores.csv")
    x = {w: fmean(float(row["score"]) for row in given if row["writer"] == w and row["judge"] in panel) for w in means}
    others = [w for w in means if w != "mistral-medium"]
    curve = np.polyfit([x[w] for w in others], [means[w] for w in others], 2)
    residual = {w: means[w] - np.polyval(curve, x[w]) for w in means}
    return {
        "judgemark": 25 * sum(np.clip(parts, 0, 1)),
        "arena_corr": pearsons[0],
        "eqb_corr": pearsons[1],
        "std_dev": stdev(means.values()),
        "self_bias": residual["mistral-medium"],
        "family_bias": fmean(residual[w] for w in others if writers[w]["family"] == "Mistral"),
    }


def test_a_judge_whose_scores_we_control_gets_the_figures_computed_apart(mirror, run, endpoint, table):
    written, prompts = (
        public_json(mirror, "judgemark_test_set.json"),
        public_json(mirror, "creative_writing_prompts.json"),
    )
    rng, verdicts, stories = random.Random(1), {}, {}
    for place, (writer, own) in enumerate(written.items()):
        for number, story in own.items():
            worth = min(10, max(0, round(rng.gauss(8 - place / 4, 1.5))))
            stories.setdefault(writer, []).append(10 * worth)
            scores = {
                criterion.split(":")[0]: 10 - worth if "lower" in group["prefix_text"] else worth
                for group in prompts[number]["judging_criteria"]
                for criterion in group["criteria"]
            }
            scores |= {"Gripping": 0, "Appropriate Length": 0, "Coherent": "N/A"}
            verdicts[story] = "Analysis: 3 scenes.\n\n" + "\n".join(
                f"{name}: {score}" for name, score in scores.items()
            )
    server = endpoint(lambda asked: verdicts[re.search(r"<story>\n(.*)\n</story>", asked.prompt, re.DOTALL)[1]])
    run("judgemark-v1", server, "--limit", 20, model="mistral-medium")
    assert own_row(table, "judges", "judgemark-v1")[0]["judgemark"] is None
    assert run("judgemark-v1", server, model="mistral-medium").code == 0
    assert not any("<SEED>" in asked.prompt for asked in server.asked)
    (row,), wanted = own_row(table, "judges", "judgemark-v1"), judgemark_by_scipy(stories)
    assert {name: row[name] for name in wanted} == pytest.approx(wanted)
    read = table("items", "judgemark-v1", "--model", "mistral-medium")
    assert (len(read), read[0]["reply"][:9]) == (360, "Analysis:")


def test_emobench_needs_both_the_emotion_and_its_cause(mirror, run, endpoint, table):
    rows = [
        row
        for row in map(json.loads, next(mirror.rglob("EU.jsonl")).read_bytes().splitlines())
        if row["language"] == "en"
    ]

    def answer(asked):
        row = next(
            r
            for r in rows
            if r["scenario"] in asked.prompt
            and f"does {r['subject']} feel" in asked.prompt
            and all(c in asked.prompt for c in r["cause_choices"])
        )
        cause = row["cause_choices"].index(row["cause_label"]) - (int(row["qid"]) % 4 == 0)
        return f"**Answer 1:** {row['emotion_label']}\n**Answer 2:** {'ABCDEF'[cause % len(row['cause_choices'])]}"

    assert run("emobench-eu", endpoint(answer)).code == 0
    (row,) = table("leaderboard", "emobench-eu")
    assert (row["score"], row["answered"]) == (75, 200)
    assert len(table("leaderboard", "emobench-eu", "--by", "dimension")) == 4


def test_emobench_application_has_200_english_items_in_four_categories(mirror, cli):
    cli("fetch", "emobench-ea")
    items = benchmarks.find("emobench-ea").items()
    assert sorted(Counter(item.dimension for item in items).values()) == [50] * 4
    assert all(
        text in tasks.task_for(item).messages(item, Settings())[0]["content"]
        for item in items
        for text in item.options.values()
    )
