import threading
from collections import Counter

import pytest

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.logs import labels
from eqdash.packs import editing, files, library
from eqdash.runner.generation import scenarios
from tests import scripted
from tests.helpers import choices, write_pack


@pytest.fixture
def generate(cli):
    brief = "--dimension", "mission", "--domain", "a pet insurer", "--drafts", 5, "--count", 12
    return lambda server, *more: cli("generate", "pets", "-m", "w", "--base-url", server.url, *brief, *more)


def test_the_four_steps_give_a_balanced_pack_with_the_fickle_label_disputed(generate, endpoint, run):
    server = endpoint(scripted.writer())
    assert "[5] Question:" in generate(server, "--draft-only").out
    assert all(level in asked.prompt for level, asked in zip(scenarios.topics("mission"), server.asked, strict=True))
    ran = generate(server, "--exemplars", "1,2,3,5")
    assert ran.code == 0
    assert server.asked[5].prompt.count("Answer: A") == 3
    assert len(server.asked) == 5 + 1 + 12 * 3
    assert "6 unusable and 6 near-duplicates" in ran.out
    assert "longest option scores 100%" in ran.out
    items = benchmarks.find("pets").every_item()
    assert Counter(item.answer for item in items) == dict.fromkeys("ABC", 4)
    assert {(item.labelled_by, item.reviewed) for item in items} == {("model", False)}
    first, second = editing.queue(items)[:2]
    assert (first.question[:6], bool(first.dispute), second.dispute) == ("Fickle", True, "")
    assert "Scenarios page: 1 disputed item" in run("pets", server).err


def test_generation_keeps_to_a_budget_resumes_and_leaves_reviews_alone(generate, endpoint):
    server = endpoint(scripted.writer())
    assert generate(server, "--price", "100,200", "--budget", 0.3).code == 3
    assert 0 < len(server.asked) * 0.012 <= 0.3
    assert generate(server).code == 0
    assert len(server.asked) == 42
    first, second, *_ = benchmarks.find("pets").every_item()
    editing.drop("pets", first)
    editing.accept("pets", second, next(label for label in "ABC" if label != second.answer))
    generate(server, "--count", 14)
    items = benchmarks.find("pets").every_item()
    assert (len(items), items[0].id, items[0].labelled_by, items[0].reviewed) == (13, second.id, "person", True)


def test_a_call_that_stalls_past_the_timeout_is_given_up(generate, endpoint):
    released = threading.Event()
    server = endpoint(lambda _: released.wait(60) and "Too late.")
    assert "The timeout must be above zero" in generate(server, "--timeout", 0).err
    ran = generate(server, "--timeout", 0.05)
    released.set()
    assert ran.code == 1, ran.err
    assert "0.05 seconds" in ran.err, ran.err


def test_a_model_that_writes_nothing_usable_is_counted_and_given_up_on(generate, endpoint):
    ran = generate(endpoint(lambda _: "Question: <the situation and the question>\nA. <option>\nB. no\nAnswer: A"))
    assert ran.code == 1
    assert "4 unusable" in ran.out
    assert "no usable scenario" in ran.err


def test_scenarios_written_as_json_are_read_too():
    reply = '```json\n[{"question": "Why?", "options": {"A": "x", "B": "y"}, "answer": "B"}, {"question": "cut'
    items, unusable = scenarios.read(reply, "emotion")
    assert ([item.answer for item in items], unusable) == (["B"], 1)


def test_a_story_under_its_own_heading_stays_with_its_question():
    items, _ = scenarios.read("Scenario 1: Mia lost her cat.\nQuestion: How is she?\nA. Sad\nB. Glad\nAnswer: A", "")
    assert items[0].question == "Mia lost her cat.\n How is she?"


def test_a_resumed_generation_keeps_its_count(generate, endpoint, cli):
    server = endpoint(scripted.writer())
    assert generate(server, "--price", "100,200", "--budget", 0.3).code == 3
    brief = "--dimension", "mission", "--domain", "a pet insurer"
    assert cli("generate", "pets", "-m", "w", "--base-url", server.url, *brief).code == 0
    assert len(benchmarks.find("pets").every_item()) == 12


def test_an_upload_and_an_unfinished_generation_never_share_a_name(generate, endpoint, run):
    server = endpoint(scripted.writer())
    generate(server, "--draft-only")
    own = write_pack("pets", choices(2))
    with pytest.raises(UserError, match="is being generated"):
        benchmarks.replace_pack("pets", files.read(own))
    assert library.free_name("pets", files.read(own), ()) == "pets-2"
    run(own, endpoint())
    assert "Another pack has taken the name" in generate(server).sentence
    assert len(library.items_of("pets")) == 2
    labels.delete_pack("pets")
    assert generate(server).code == 0


def test_the_name_of_a_deleted_generation_starts_afresh(generate, endpoint):
    generate(endpoint(scripted.writer()))
    labels.delete_pack("pets")
    server = endpoint(scripted.writer())
    assert generate(server, "--domain", "a bakery").code == 0
    assert "a bakery" in server.asked[0].prompt
    assert len(library.items_of("pets")) == 12
