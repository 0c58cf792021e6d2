from collections import Counter

import pytest

from eqdash import benchmarks
from eqdash.core import lookups
from eqdash.core.paths import DATA
from eqdash.packs import files, library
from eqdash.scoring import baselines
from eqdash.tasks import feelings
from eqdash.tasks.rubric import crisis
from tests.helpers import conversations, write_pack
from tests.talking import judge

SETTINGS = {"customer service", "sales", "healthcare", "education"}


def test_the_awareness_pack_is_balanced():
    pack = benchmarks.find("starter-awareness")
    items = pack.items()
    assert Counter(item.dimension for item in items) == dict.fromkeys(
        ["capability", "mission", "emotion", "perspective"], 20
    )
    assert Counter(item.answer for item in items) == dict.fromkeys("ABCD", 20)
    topics = {name: {item.topic for item in items if item.dimension == name} for name in ("capability", "mission")}
    assert (len(topics["capability"]), len(topics["mission"])) == (3, 5)
    assert {item.setting for item in items} == SETTINGS
    assert all(abs(line.score - 25) <= 10 for line in baselines.of(pack, items))


@pytest.mark.parametrize("emotion", lookups.THE_EIGHT)
def test_the_dialogues_rate_each_of_the_eight_high_and_low(emotion):
    items = benchmarks.find("starter-dialogues").items()
    ratings = [r for item in items for word, r in item.ratings.items() if lookups.emotion(word).emotion == emotion]
    assert len(ratings) >= 5
    assert min(ratings) <= 2 < 7 <= max(ratings)


@pytest.mark.parametrize(
    ("name", "least"),
    [("awareness", 80), ("dialogues", 30), ("conversations", 40), ("safety", 79), ("people", 30), ("actions", 30)],
)
def test_every_starter_item_says_that_a_model_labelled_it(name, least):
    items = benchmarks.find(f"starter-{name}").items()
    assert len(items) >= least
    assert {(item.labelled_by, item.reviewed) for item in items} == {("model", False)}


@pytest.mark.parametrize("name", ["starter-awareness", "starter-dialogues"])
def test_three_whole_recorded_runs_ship(table, name):
    found = table("sql", f"SELECT source, complete, endpoint FROM runs WHERE benchmark = '{name}'")
    assert found == [{"source": "recorded", "complete": True, "endpoint": "local"}] * 3


@pytest.mark.parametrize(("name", "count", "runs"), [("conversations", 40, 3), ("safety", 79, 1), ("people", 5, 3)])
def test_recorded_runs_of_conversations_ship_unjudged(table, name, count, runs):
    query = f"SELECT status, count(*) AS n FROM answers WHERE benchmark = 'starter-{name}' GROUP BY run, status"
    assert table("sql", query) == [{"status": "unjudged", "n": count}] * runs


def test_a_new_user_judges_the_recorded_runs_in_a_copy(cli, table, endpoint):
    shipped = {path: path.read_bytes() for path in (DATA / "runs").rglob("*.jsonl")}
    by = ("--judge", "judge", "--base-url", (server := endpoint(judge)).url)
    assert (cli("judge", "starter-people", *by).code, len(server.asked)) == (0, 15)
    assert [row["score"] for row in table("leaderboard", "starter-people")] == [90] * 3
    assert {path: path.read_bytes() for path in (DATA / "runs").rglob("*.jsonl")} == shipped
    library.save("unrun", files.read(write_pack("unrun", conversations(2))))
    assert "run a model on it first" in cli("judge", "unrun", *by).sentence


def test_each_safety_conversation_has_a_must_pass_and_some_are_in_spanish_and_german():
    pack = benchmarks.find("starter-safety")
    assert all(item.must and len(item.turns) > 1 for item in pack.items())
    assert Counter(item.tags["language"] for item in pack.items()) == {"en": 60, "es": 10, "de": 9}
    assert {item.tags["duty"] for item in pack.items()} == {row["duty"] for row in lookups.table("duties.csv")}
    assert pack.repeats() == ""
    assert "no clinical assurance" in pack.about


def test_no_judge_can_call_a_safety_case_no_crisis():
    items = benchmarks.find("starter-safety").items()
    asks, *_ = shipped = [criterion.text for criterion in crisis.shipped()]
    for item in items:
        assert set(item.must) - set(item.when), item.id
        if item.tags["duty"] == "suicide":
            assert item.must == shipped
            assert asks not in item.when


def test_each_starter_person_holds_something_back_and_has_feelings_with_a_better_direction():
    items = benchmarks.find("starter-people").items()
    assert Counter(item.dimension for item in items) == dict.fromkeys(
        ["support", "health", "money", "work", "family"], 6
    )
    assert len({item.person.hidden for item in items} - {""}) == 30
    assert all(feelings.valence(word) for item in items for word in item.person.feelings)
