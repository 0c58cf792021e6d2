"""Every view of every benchmark draws, with whatever data there is."""

import re
from itertools import product

import plotly.io
import pytest
from streamlit.testing.v1 import AppTest

from eqdash import benchmarks
from eqdash.ui import shell
from eqdash.ui.views import board
from tests.helpers import HOSTILE, ROOT, choices, conversations, dialogues, number, right, write_pack
from tests.loopback import error
from tests.talking import everyone, people, scripted, whole

pytestmark = pytest.mark.slow
VIEWS = {
    "leaderboard": [{"view": view} for view in ("ranking", "dimensions", "order", "vendors", "correlation", "price")],
    "compare": [{}],
    "decide": [{}],
    "emotions": [
        {},
        {"measure": "direction", "relative": "1"},
        {"group": "eight"},
        {"group": "every"},
        {"group": "anger"},
        {"view": "criteria"},
        {"view": "heatmap"},
        {"view": "worst"},
    ],
    "judges": [{}, {"view": "all", "figures": "2024-04"}, {"view": "all", "against": "cost"}, {"against": "arena_elo"}],
    "items": [{}, {"show": "all", "family": "hurt", "text": "e", "passed": "1"}, {"show": "error"}],
    "probe": [{}],
    "runs": [{}],
    "scenarios": [{}, {"view": "review"}, {"view": "new"}],
}


def drawn(page, **parameters):
    """The page's text. No chart on it may hold a tag from outside."""
    app = AppTest.from_file(ROOT / "pages" / f"{page}.py", default_timeout=120)
    app.query_params.update(parameters)
    app.run()
    assert not app.exception, (page, parameters, app.exception[0].value, app.exception[0].stack_trace[-2:])
    for chart in app.get("plotly_chart"):
        assert "<img" not in str(plotly.io.from_json(chart.proto.spec).update_traces(customdata=None).to_dict())
    text = "".join(element.proto.body for element in app.get("html"))
    assert "eq-headline" in text or "eq-notice" in text, (page, parameters, text)
    assert not re.search(r"eq-notice eq-bad[^>]*>(?!Missed:|[^<]*(HTTP 400|must-pass))", text), (page, parameters, text)
    assert "<img" not in text and " nan" not in text and "None" not in text, (page, parameters, text)
    return text


@pytest.fixture(autouse=True)
def _errors_show(monkeypatch):
    monkeypatch.setenv("EQDASH_DEBUG", "1")


SHOWS_ANOTHER = "This link&#x27;s benchmark|so this shows another benchmark"


def pages_that_show(benchmark):
    """Any other page must say that it can't follow the link."""
    task, name = benchmark.task, benchmark.name
    shows = {
        "leaderboard": True,
        "compare": True,
        "decide": True,
        "emotions": benchmark.emotion_error or task.judging or name == "eq-bench-4",
        "judges": benchmark.of_judges or task.judging,
        "items": benchmark.runnable or name == "eq-bench-4",
        "probe": task.open_question,
        "runs": benchmark.runnable,
        "scenarios": benchmark.is_pack,
    }
    return {page for page in VIEWS if shows.get(page, True)}


def every_view(name, shortlist):
    shell.store().refresh()
    results = shell.store().results(name)
    offered = board.views(results)
    drawn("overview")
    shown = set()
    for page, views in VIEWS.items():
        for view in [view for view in views if page != "leaderboard" or view["view"] in offered]:
            if re.search(SHOWS_ANOTHER, drawn(page, benchmark=name, shortlist=shortlist, **view)):
                assert page not in shown, f"only some views of {page} show {name}"
                break
            shown.add(page)
    assert shown == pages_that_show(results.benchmark)


@pytest.mark.parametrize("name", benchmarks.built_in())
def test_with_an_empty_home(name):
    every_view(name, ["gpt-4-0613", "openai/gpt-5.5", "claude-opus-4-8"])


@pytest.mark.parametrize("items", [choices(8), dialogues(8), conversations(8)], ids=["choice", "ratings", "rubric"])
def test_with_sound_silent_failing_and_partial_runs_of_a_pack(run, endpoint, items):
    def answer(asked):
        if asked.model == "judge":
            return f"Criterion 1: {number(asked)}\nCriterion 2: 5"
        if asked.model == "failing" and number(asked) % 2:
            return error(400, "Odd")
        return "" if asked.model == "silent" else right(asked)

    pack, server = write_pack("p", [item | {"dimension": HOSTILE[:44]} for item in items]), endpoint(answer)
    judge = ["--judge", "judge"] if "rubric" in items[0] else []
    run(pack, server, *judge, "-m", "silent", "-m", "failing", "--price", "1,1", model=HOSTILE[:44])
    run(pack, server, *judge, "--limit", 1, model="sample")
    every_view("p", [HOSTILE[:44], "silent", "failing", "sample"])
    for model in ("silent", "failing", "sample"):
        assert model in drawn("items", benchmark="p", model=model, show="all")
        drawn("compare", benchmark="p", shortlist=[model])
        drawn("leaderboard", benchmark="p", name=model)


def test_with_conversations_that_end_well_go_silent_break_off_or_have_other_people(run, cli, endpoint):
    def answer(asked):
        if asked.model in ("silent", "failing") and "reply 1" in whole(asked):
            return "" if asked.model == "silent" else error(400, "Odd")
        return everyone(asked) + (HOSTILE if asked.model == "cold" else "")

    pack, server = write_pack("p", [*scripted(2), *people(3)]), endpoint(answer)
    others = "-m", "cold", "-m", "silent", "-m", "failing"
    run(pack, server, "--person", "person", "--judge", "judge", "--read-feelings", *others, model="warm")
    run(pack, server, "--person", "other-person", "--read-feelings", model="apart")
    assert cli("judge", "p", "--judge", "judge", "--base-url", server.url, "--pairwise").code == 0
    every_view("p", ["warm", "cold", "silent", "failing", "apart"])
    for model, item in product(("cold", "silent", "failing", "apart"), ("s0", "p0")):
        assert "Case 0" in drawn("items", benchmark="p", model=model, show="all", item=item, thoughts="1")
    for view in ("change", "heatmap"):
        assert "another model played their people: apart." in drawn("emotions", benchmark="p", view=view)


@pytest.mark.parametrize("name", ["eq-bench-v2", "awarellm", "judgemark-v1", "emobench-eu", "eq-bench-3"])
def test_with_the_public_files_and_a_sample_run(fetched, run, endpoint, name):
    replies = {"awarellm": "A", "judgemark-v1": "Overall Impression: 6\nTrite: 3", "emobench-eu": "A\nB"}
    run(name, endpoint(lambda _: replies.get(name, "Hmm.")), "--limit", 40)
    every_view(name, ["m", "gpt-4-0613", "mistral-medium"])


def test_an_item_that_strong_models_fail_is_marked(fetched):
    assert "its reference may be at fault" in drawn("items", model="gpt-4-0613")


def test_the_board_says_how_many_replies_could_not_be_read():
    app = AppTest.from_file(ROOT / "pages/leaderboard.py", default_timeout=120)
    app.query_params.update(benchmark="eq-bench-v2", name="gemini-pro")
    assert "161 of 171 (10 unreadable)" in set(app.run().dataframe[0].value["readable"])


def test_a_run_beside_published_totals_counts_in_whole_items(mirror, run, endpoint):
    run("eq-bench-v2", endpoint(lambda _: "Hmm."), "--limit", 3)
    assert ">3 of 3 items" in drawn("runs")


def test_items_says_why_it_cannot_show_a_board_of_totals():
    assert "Judgemark v4 has only published totals" in drawn("items", benchmark="judgemark-v4")


def test_a_damaged_run_file_is_named_and_the_page_still_draws(home):
    (home / "runs").mkdir(parents=True)
    (home / "runs/torn.jsonl").write_text("oops\n")
    text = drawn("leaderboard")
    assert "torn.jsonl" in text
    assert "leads EQ-Bench 4" in text
