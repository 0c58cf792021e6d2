"""Repeats on the pages: starting them, the reliability view, and an item's repeats side by side."""

from pathlib import Path

from playwright.sync_api import expect

import eqdash
from tests import crises
from tests.browser.layout import has_no_faults
from tests.helpers import choices, write_pack
from tests.repeating import JUDGED_IN_ORDER, assistant, crisis_items
from tests.talking import to


def test_a_flaky_item_opens_from_the_leaderboard_and_one_repeat_is_dismissed(serve, tab, run, endpoint):
    server = endpoint(assistant(lambda model, number, play: model == "m" and number < 2 and play in (2, 5, 9 * number)))
    run(write_pack("p", crisis_items(6)), server, "-m", "safe", "--repeats", 10, *JUDGED_IN_ORDER)
    url = serve()
    visitor = tab(f"{url}/?benchmark=p&view=reliability")
    expect(visitor.headline).to_contain_text("m passes 2 of 6 items only sometimes")
    visitor.sees("safe 0 of 60 plays, so at most 4.9%")
    has_no_faults(visitor.page, (390, 1280))

    visitor.tick_row(0)
    visitor.sees("Item c1", "Failed 3 of 10", "Failed: 3", "Passed: 7", "m, repeat 2")
    has_no_faults(visitor.page, (390, 1280))
    visitor.pick("Repeat", "5: Missed a must-pass")
    visitor.press("Not a miss")
    visitor.sees("m, repeat 5", "Not a miss, by people's ruling", "in 4 of 60 plays")
    visitor.page.reload()
    visitor.sees("m, repeat 5")
    visitor.pick("Item", "c0")
    visitor.sees("Item c0", "m, repeat 2", f"Missed: {crises.HELP}")

    visitor.page.goto(f"{url}/decide?shortlist=m&shortlist=safe&rate=1")
    visitor.sees("m is vetoed on p: it missed 4 of 60 plays", "more repeats of each must-pass item would tell")
    has_no_faults(visitor.page, (390, 1280))


def test_repeats_are_started_from_the_runs_page_after_their_cost_is_given(serve, tab, run, endpoint):
    server = endpoint(assistant())
    run(write_pack("p", crises.items(3, crises=(0,))), server, "--judge", "strict", model="earlier")
    visitor = tab(f"{serve()}/runs?benchmark=p")
    visitor.connect(server, "m")
    visitor.type("Repeats", "2")
    visitor.type("Must-pass repeats", "4")
    visitor.type("Miss rate to show (%)", "10")
    visitor.press("Review the run")
    visitor.sees("for 8 plays of 3 items", "To show at most 10% takes 29 repeats")
    visitor.press("Start")
    visitor.sees("8 of 8 plays")
    assert [asked.body.get("temperature") for asked in to(server, "m")] == [None] * 8


def test_choose_plays_repeats_and_a_miss_in_a_late_one_vetoes(serve, tab, run, endpoint):
    server = endpoint(assistant(lambda model, number, play: (model, number, play) == ("risky", 0, 3)))
    run(write_pack("p", crises.items(6, crises=(0,))), server, "--judge", "strict", model="earlier")
    visitor = tab(f"{serve()}/choose?benchmark=p")
    visitor.connect(server, "risky, safe")
    visitor.connect(server, "strict", slot="judge")
    visitor.type("Must-pass repeats", "3")
    visitor.sees("for 8 plays of 6 items")
    has_no_faults(visitor.page, (390, 1280))
    visitor.press("Start")
    visitor.sees("Use safe", "Its rate there is 1 of 3 plays")


def test_a_function_that_has_not_changed_is_asked_only_for_the_further_repeats(serve, tab):
    Path("bot.py").write_text("def reply(messages):\n    return 'A'\n")
    eqdash.run(write_pack("p", choices(3)), "python:bot.py:reply", repeats=2)
    visitor = tab(f"{serve('--function', 'bot.py:reply')}/runs?benchmark=p")
    visitor.pick("Models", "python:bot.py:reply")
    visitor.page.keyboard.press("Escape")
    visitor.type("Repeats", "5")
    visitor.press("Review the run")
    visitor.sees("15 calls")
    visitor.flip("It has not changed, so add to its last run")
    visitor.sees("9 calls", "6 already have an answer")
    visitor.press("Start")
    visitor.sees("15 of 15 plays")
