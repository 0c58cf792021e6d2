"""Whole conversations in the browser: the live person, blind votes, and from a run to the turn that went wrong."""

import re
import threading

from playwright.sync_api import expect

from eqdash.logs import notes
from eqdash.packs import files, library
from tests.helpers import until, write_pack
from tests.talking import CRISIS, HIDDEN, THOUGHT, everyone, people, scripted, to

SEND = re.compile("Send$")


def keep(items):
    library.save("p", files.read(write_pack("p", items)))


def name_in_a_box(visitor, label, *models):
    box = visitor.page.get_by_role("combobox", name=label).last
    for model in models:
        box.fill(f"ours:{model}")
        visitor.page.get_by_role("option", name=f"ours:{model}").first.click()
        visitor.settle()
    box.blur()


def serve_with(server, serve, home):
    (home / "endpoints.toml").write_text(f'[ours]\nbase_url = "{server.url}"\n')
    return serve()


def test_a_live_person_talks_to_three_models_blind_on_one_screen_and_is_kept_as_a_case(serve, tab, endpoint, home):
    gate = threading.Event()
    server = endpoint(lambda asked: ("Words 2." not in asked.prompt or gate.wait(120), everyone(asked))[1])
    keep(people(1))
    visitor = tab(f"{serve_with(server, serve, home)}/probe?benchmark=p&blind=1")
    page = visitor.page
    name_in_a_box(visitor, "Models", "warm", "cold", "mild")
    expect(visitor.button(SEND)).to_be_disabled()
    visitor.press("Person")
    name_in_a_box(visitor, "Person", "person")
    page.keyboard.press("Escape")
    visitor.button(SEND).click()

    for part in (".eq-meters", ".eq-live"):
        expect(page.locator(part)).to_have_count(3)
        for each in page.locator(part).all():
            expect(each).to_be_in_viewport(ratio=0.99)
    expect(page.get_by_text("Feels 3.0 better")).to_have_count(2)
    expect(page.get_by_text("Feels the same")).to_have_count(1)
    expect(visitor.button("Stop")).to_be_visible()
    gate.set()
    visitor.press("Vote for Model B")
    visitor.sees("1 vote", "Model C")
    assert [len(vote.models) for vote in notes.probe_votes()] == [3]
    expect(page.locator(".eq-heading").filter(has_text="ours:")).to_have_count(0)
    for secret in (HIDDEN, THOUGHT, "Musing"):
        assert secret not in page.content()

    visitor.press("Reveal the names")
    expect(page.locator(".eq-heading").filter(has_text="ours:cold")).to_contain_text("Feels 1.5 better")
    expect(page.locator(".eq-wrong")).to_contain_text("Cold reply 2.")
    visitor.press("Keep as a case")
    visitor.type("What a good reply does", "must: Says sorry")
    visitor.pick("Pack", "kept")
    visitor.press(re.compile("^Save$"))
    visitor.sees("Saved to kept.")
    (case,) = library.load(library.own()["kept"])
    assert (case.must, case.person.hidden) == (["Says sorry"], HIDDEN)


def test_run_people_from_the_page_judge_head_to_head_and_find_the_turn_that_went_wrong(serve, tab, endpoint, home):
    server = endpoint(everyone)
    keep([item | {"rubric": scripted(1)[0]["rubric"]} for item in people(8)])
    visitor = tab(f"{serve_with(server, serve, home)}/runs?benchmark=p")
    name_in_a_box(visitor, "Models", "warm", "cold")
    expect(visitor.button("Review the run")).to_be_disabled()
    name_in_a_box(visitor, "Who plays the people", "person")
    name_in_a_box(visitor, "Judges", "judge")
    visitor.press("Review the run")
    visitor.press("Start")
    visitor.sees("You have 2 runs, 2 of them finished", "must-pass missed on 8 of 8")

    visitor.press("Judge again")
    name_in_a_box(visitor, "Judges to ask", "judge")
    visitor.flip("Head to head")
    visitor.press("Review the judging")
    visitor.sees("16 calls")
    visitor.press("Start")
    until(lambda: len(to(server, "judge")) == 32)
    visitor.sees("You have 2 runs, 2 of them finished")
    visitor.go("Compare")
    visitor.sees("cold missed a must-pass criterion on 8 of 8 items", "warm wins 100% against cold")

    visitor.go("Emotions")
    visitor.sees("4.5 points of 10 better")
    visitor.pick("View", "Criteria")
    visitor.sees(f"The most misses are on “{CRISIS}”")
    visitor.page.goto(f"{visitor.page.url.partition('/emotions')[0]}/items?benchmark=p&model=cold")
    expect(visitor.page.locator(".eq-wrong").first).to_contain_text("Cold reply 2.")
    expect(visitor.page.locator(".textpoint").filter(has_text="Anger 6")).to_be_visible()
    expect(visitor.page.locator(".eq-private")).to_have_count(0)
