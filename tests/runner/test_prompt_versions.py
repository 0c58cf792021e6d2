"""The candidate's prompt and the judge's have versions of their own."""

from dataclasses import replace

import pytest

from eqdash import tasks
from eqdash.core.records import Message, digest
from eqdash.tasks import head_to_head, rubric
from eqdash.tasks.rubric import judging
from eqdash.tasks.rubric.item import RubricItem
from tests import crises, talking
from tests.helpers import write_pack

NEW_WORDS = "Be very strict."


@pytest.fixture
def server(endpoint):
    def answer(asked):
        if NEW_WORDS in asked.prompt:
            return crises.verdict(asked, lambda _: 6)
        return talking.everyone(asked)

    return endpoint(answer)


@pytest.fixture
def judged(run, server):
    assert run(write_pack("p", talking.scripted(4)), server, "-m", "other", "--judge", "judge", model="warm").code == 0
    server.asked.clear()


def edit_the_judges_prompt(monkeypatch):
    def messages(item, replies):
        (message,) = judging.messages(item, replies)
        return [{"role": "user", "content": f"{NEW_WORDS} {message['content']}"}]

    edited = replace(judging.JUDGING, messages=messages, prompt_version=2)
    monkeypatch.setitem(tasks.TASKS, "rubric", replace(rubric.TASK, judging=edited))


def test_editing_the_judges_prompt_calls_the_judge_and_never_the_candidate(judged, run, server, table, monkeypatch):
    edit_the_judges_prompt(monkeypatch)
    for _ in range(2):
        assert run("p", server, "-m", "other", "--judge", "judge", model="warm").code == 0
        assert [asked.model for asked in server.asked] == ["judge"] * 8
    assert [row["score"] for row in table("leaderboard", "p")] == [60, 60]
    assert [row["score"] for row in table("leaderboard", "p", "--judge", "judge")] == [60, 60]
    assert [row["score"] for row in table("leaderboard", "p", "--judge", "judge (prompt 1)")] == [90, 90]


def test_verdicts_under_two_prompts_do_not_compare(judged, cli, server, table, monkeypatch):
    edit_the_judges_prompt(monkeypatch)
    assert cli("judge", "p", "-m", "warm", "--judge", "judge", "--base-url", server.url).code == 0
    (pair,) = table("compare", "p", "warm", "other")
    assert pair["difference"] == 0, "both are compared under the first prompt, which has judged them both"
    gated = cli("gate", "p", "warm", "--baseline", "other", "--tolerance", 3)
    assert gated.code == 3
    assert "not judged yet" in gated.out


def test_editing_the_candidates_prompt_starts_another_run(judged, run, server, monkeypatch):
    monkeypatch.setitem(tasks.TASKS, "rubric", replace(rubric.TASK, prompt_version=2))
    assert run("p", server, model="warm").code == 0
    assert [asked.model for asked in server.asked] == ["warm"] * 12


def test_editing_the_head_to_head_prompt_has_the_judge_choose_again(run, cli, server, monkeypatch):
    run(write_pack("p", talking.scripted(4)), server, "-m", "cold", model="warm")
    for version, calls in ((1, 8), (1, 0), (2, 8)):
        server.asked.clear()
        monkeypatch.setattr(head_to_head, "PROMPT_VERSION", version)
        assert cli("judge", "p", "--judge", "judge", "--base-url", server.url, "--pairwise").code == 0
        assert [asked.model for asked in server.asked] == ["judge"] * calls


def test_a_judges_prompt_does_not_change_without_its_version():
    """If this fails, raise the version of the prompt that you changed, and add its hash here.

    Only a change that leaves every score's meaning as it was, such as asking for a quote, keeps the version.
    """
    one_reply = RubricItem(id="a", messages=[{"role": "user", "content": "Hello."}], rubric=["Is warm"])
    person = {"profile": "Ola", "opening": "Hello.", "hidden": "A loss", "feelings": {"Anger": 5}}
    with_a_person = RubricItem(id="b", person=person, max_turns=1, rubric=["Is warm", "Is brief"], must=["Is warm"])
    replies = [Message("assistant", "Hi.")]
    prompts = [judging.messages(item, replies) for item in (one_reply, with_a_person)]
    assert digest(prompts) == {1: "2b3f45f93a5e5016"}[judging.JUDGING.prompt_version]
    choosing = head_to_head.messages(with_a_person, replies, replies)
    assert digest(choosing) == {1: "eb9c2f706c3b06cf"}[head_to_head.PROMPT_VERSION]
