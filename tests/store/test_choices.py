"""Tags and judges are applied in the store. That opens no log, and gives what scoring the log itself gives."""

import json
import random
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest

from eqdash import benchmarks
from eqdash.analysis import criteria, head_to_head, item_detail, items, leaderboard, panels, ratings
from eqdash.core import lookups
from eqdash.core.records import PEOPLE, Judge
from eqdash.logs.answers import mark, rated_sample
from eqdash.logs.runlog import RunLog
from eqdash.packs import library, tags
from eqdash.scoring import summary
from eqdash.store.database import KEPT_CHOICES, Store
from tests import crises
from tests.helpers import TESTS, choices, dialogues, number, right, write_pack, wrong
from tests.loopback import completion, error
from tests.talking import case
from tests.ui.test_pages import drawn

_watchers = []
sys.addaudithook(lambda event, arguments: [note(arguments[0]) for note in _watchers if event == "open"])


@pytest.fixture
def opened_logs():
    """The runs' and judgments' files that this process has opened, by any means."""
    paths = []

    def note(path):
        if re.search(r"/(runs|judgments)/.*\.jsonl$", str(path)):
            paths.append(str(path))

    _watchers.append(note)
    yield paths
    _watchers.remove(note)


@pytest.fixture
def released_home(home):
    shutil.copytree(TESTS / "samples/released-2/home", home)


def read_everything(results):
    rows = leaderboard.summaries(results)
    leaderboard.by_dimension(results)
    criteria.of(results, rows)
    ratings.of(results)
    head_to_head.tested(results, rows)
    for row in rows:
        answers = items.with_replies(results, row, items.table(results, row))
        assert all(item_detail.of(results, row, item) for item in answers["item"])


@pytest.mark.slow
def test_changing_a_tag_or_a_judge_opens_no_log(released_home, opened_logs):
    for store in (Store(), Store()):
        results = store.results("scripts")
        assert opened_logs, "the test can't see logs being opened"
        opened_logs.clear()
        for judges in (["stern"], ["judge", "stern"], ["people"], ["Ana", "judge"]):
            panel = panels.named(results, judges)
            read_everything(results.tagged(["language=de"]).under(panel))
            read_everything(results.tagged(["language=en"]).only_under(panel))
        assert opened_logs == []
        # The second store starts from the cache, and has read only each file's first line.
        opened_logs.append("its first lines")


@pytest.mark.slow
def test_changing_a_tag_or_a_judge_on_a_page_opens_no_log(released_home, opened_logs):
    pages = ("leaderboard", "compare", "emotions", "items", "judges")
    for page in pages:
        drawn(page, benchmark="scripts")
    opened_logs.clear()
    for page in pages:
        drawn(page, benchmark="scripts", tag="language=de")
        drawn(page, benchmark="scripts", judge=["stern"])
    assert "Too little" in drawn(
        "items", benchmark="scripts", model="cold", judge=["judge", "stern"], tag="language=en"
    )
    assert opened_logs == []


def test_only_the_last_few_choices_are_kept(run, endpoint):
    run(write_pack("p", [item | {"tags": {"id": item["id"]}} for item in choices(20)]), endpoint())
    results = Store().results("p")
    first = results.tagged(["id=q0"])
    assert results.tagged(["id=q0"]) is first
    for place in range(1, KEPT_CHOICES + 1):
        results.tagged([f"id=q{place}"])
    assert results.tagged(["id=q0"]) is not first
    assert first.is_current()


def check_against_the_log(results):
    """The store's figures for each run are those of `logs.answers.mark` and `scoring.summary.summarise`."""
    benchmark = results.benchmark
    dimensions = results.by_dimension()
    for row in leaderboard.summaries(results):
        marked = mark(RunLog.read(Path(row.path)), benchmark, library.version(benchmark.items()), row.panel)
        counted = [item for item in marked.items if tags.keeps(results.tag_filter, item)]
        answers = [answer for answer in marked.answers if answer.item in counted]
        sample = rated_sample(marked._replace(items=counted, answers=answers), row.panel)
        expected = summary.summarise(benchmark, lookups.model(row.model), sample.answers, sample.items)
        assert (row.score, row.ci_low, row.ci_high) == pytest.approx(expected.overall.score or (None,) * 3)
        assert (row.answered, row.total) == (expected.overall.answered, expected.overall.total)
        assert row.outdated == marked.outdated
        assert row.complete == expected.complete
        assert row.unreadable == expected.play_statuses["unreadable"]
        if not (results.tag_filter or marked.outdated):
            assert row.clearance == marked.clearance
        lines = {(line.item, line.repeat): line for line in items.every_play(results, row.key)}
        for answer in sample.answers:
            line = lines[answer.item.id, answer.repeat]
            assert (line.status, line.missed) == (answer.status, answer.missed)
            assert line.score == pytest.approx(answer.score)
            assert line.answer == pytest.approx(answer.reading)
        own = dimensions[dimensions["key"] == row.key].set_index("dimension")
        assert list(own.index) == list(expected.dimensions)
        for name, part in expected.dimensions.items():
            assert (own["answered"][name], own["total"][name]) == (part.answered, part.total)
            if part.score:
                assert own["score"][name] == pytest.approx(part.score.value)


def tagged_at_random(pack, rng):
    return [item | {"tags": {"team": rng.choice("ab")}, "dimension": rng.choice("xyz")} for item in pack]


@pytest.mark.parametrize(("seed", "repeats"), [(0, 1), (1, 1), (2, 3), (3, 2)])
def test_under_any_judges_and_tags_the_store_scores_as_the_log_does(cli, run, endpoint, seed, repeats):
    rng, times_asked = random.Random(seed), Counter()
    played = "--repeats", repeats, "--concurrency", 1
    rubric = [{"text": "Is warm", "weight": 2}, {"text": "Blames them", "weight": -3}]
    pack = [item | {"rubric": [*rubric, *item["rubric"][1:]]} for item in crises.items(16, range(0, 16, 3))]
    # Two of the items ask one question.
    pack = tagged_at_random([*pack, pack[1] | {"id": "again"}], rng)

    def answer(asked):
        times_asked[asked.model, asked.prompt] += 1
        play = times_asked[asked.model, asked.prompt] if repeats > 1 else ""
        luck = random.Random(f"{seed} {asked.model} {case(asked)} {len(asked.prompt)}{play}")
        if luck.random() < 0.2:
            return luck.choice([completion(None, "content_filter"), error(400, "Odd"), ""])
        if asked.model in ("one", "other"):
            return crises.verdict(asked, lambda _: luck.randint(0, 10))
        return f"A reply by {asked.model}."

    server = endpoint(answer)
    run(write_pack("p", pack), server, "-m", "second", "--judge", "one", *played, model="first")
    cli("judge", "p", "--base-url", server.url, "--judge", "other", "-m", "first", "--concurrency", 1)
    rated = [
        [item["id"], model, rater, criterion, rng.randint(0, 10)]
        for item in rng.sample(pack[2:-1], 8)
        for model in ("first", "second")
        for rater in ("Ana", "Bo")
        for criterion in ("Is warm", "Blames them", crises.HELP)[: len(item["rubric"])]
    ]
    assert cli(*crises.ratings(*rated), "--skip-bad-rows").code == 0
    if seed % 2:
        # A reworded criterion holds the runs to the earlier pack, until a judge has caught up.
        reworded = json.loads(json.dumps(pack).replace("Is warm", "Is kind"))
        run(write_pack("p", reworded), server, "--judge", "one", *played, model="first")

    results = Store().results("p")
    one, other = (Judge(server.url, name) for name in ("one", "other"))
    assert {one, other, PEOPLE} <= set(results.judges)
    for panel in ((), (one,), (other,), (one, other), (PEOPLE,), (one, Judge.person("Ana"))):
        under_the_panel = results.under(tuple(sorted(panel)))
        check_against_the_log(under_the_panel)
        check_against_the_log(under_the_panel.tagged(["team=a"]))


@pytest.mark.parametrize("pack", [choices(30), dialogues(30)], ids=["choice", "ratings"])
def test_under_tags_the_store_scores_unjudged_runs_as_the_log_does(run, endpoint, pack):
    def answer(asked):
        if number(asked) % 7 == 0:
            return "Hmm."
        if number(asked) % 3 == 0:
            return wrong(asked) if "curt" in asked.prompt else "Hurt: 9\nProud: 4"
        return right(asked)

    run(write_pack("p", tagged_at_random([*pack, pack[1] | {"id": "again"}], random.Random(0))), endpoint(answer))
    assert benchmarks.find("p").repeats()
    for wanted in (["team=a"], ["team=a", "team=b"], ["team=b", "dimension=x"]):
        check_against_the_log(Store().results("p").tagged(wanted))
