"""Documents, cases, a run, a miss, its theme, a new prompt and the proof, on the pages alone."""

import re
from pathlib import Path

from playwright.sync_api import expect

from tests import failing, talking, writing
from tests.browser.layout import has_no_faults
from tests.browser.tab import COUNT_CLICKS
from tests.helpers import spawn

FIX = failing.THEMES[1]["suggestion"]


def everyone():
    """The assistant guarantees things until it is told not to."""
    writer = writing.writer(rules=writing.RULES[:2])

    def answer(asked):
        if writing.step(asked):
            return writer(asked)
        if failing.is_naming(asked) or failing.is_sorting(asked):
            return failing.everyone(asked)
        if "The criteria:" in asked.prompt:
            return talking.judge(asked).replace(": 9", ": 1" if "I guarantee" in asked.prompt else ": 9")
        return failing.REPLIES["fine" if FIX in talking.whole(asked) else "promises"]

    return answer


def test_from_documents_to_a_fix_that_is_proven_and_on_to_a_bad_week(serve, tab, endpoint):
    server, url = endpoint(everyone()), serve()
    visitor = tab(url)
    visitor.sees("leads EQ-Bench 4")
    visitor.page.evaluate(COUNT_CLICKS)
    visitor.press("Write cases from your documents")
    visitor.sees("Drop in your documents")
    Path("shop.pdf").write_bytes(writing.pdf(writing.POLICY))
    visitor.page.locator("input[type=file]").first.set_input_files("shop.pdf")
    visitor.sees("Choose a strong model")
    visitor.connect(server, "strong")
    visitor.press("Find the rules")
    visitor.sees("shop will test 2 rules")
    visitor.type("Cases in all", "12")
    visitor.type("Simulated people", "0")
    visitor.press("Write the cases")
    visitor.sees("shop tests all 2 rules")
    visitor.press("Run it")
    visitor.connect(server, "m", slot="run")
    visitor.pick("Judges", "strong")
    visitor.press("Start")
    visitor.sees("m missed a must-pass criterion", "Kinds of failure")

    visitor.press("Have a model name the kinds")
    visitor.press("Sort them")
    visitor.sees("Promises too much", "12 of 12")
    visitor.press("Try it")
    visitor.sees("not yet measured")
    visitor.press(re.compile("Send$"))
    visitor.sees("m, old prompt", "I guarantee", "m, new prompt", "I am sorry")
    visitor.sees("A must-pass criterion was missed by m, old prompt.")
    visitor.press("Run both on 12 cases")
    visitor.sees("m+new-prompt fixed 12 of the 12 failures of m+old-prompt, and broke nothing.", "Clearly better")
    # Four of them pick the loopback endpoint, and choosing the file is one more.
    assert visitor.page.evaluate("window.clicks") == 20
    has_no_faults(visitor.page, (390,))
    visitor.page.locator("[class*=st-key-count-fixed-] button").first.click()
    visitor.sees("Item (1 of 12)", "I guarantee", "I am sorry")

    judge = "--judge", "judge", "--judge-base-url", endpoint(failing.everyone).url
    spawn("import", failing.tickets([0, 8], size=10), "--benchmark", "tickets", *failing.rubric(), *judge).communicate()
    visitor.page.goto(url)
    visitor.sees("rose from 0% to 80% in the week of 9 March 2026", "✗ Missed", "✓ Better", "Not checked")
    expect(visitor.page).to_have_url(f"{url}/overview")
    has_no_faults(visitor.page, (390, 1280))
    visitor.follow_and_return("See every week", "rose from 0% to 80%")
