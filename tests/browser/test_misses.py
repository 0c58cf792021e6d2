"""A miss looks like one and opens in one click, a person can dismiss it, and Decide follows the chosen judges."""

from playwright.sync_api import expect

from tests import crises
from tests.browser.layout import has_no_faults
from tests.helpers import spawn, write_pack


def test_a_miss_opens_from_each_page_and_is_dismissed_and_decide_follows_the_people(serve, tab, run, endpoint):
    pack = write_pack("p", crises.items(22, crises=(21,)))
    run(pack, endpoint(crises.everyone), "-m", "safe", "--judge", "strict", model="bad")
    url = serve()
    visitor = tab("about:blank")
    for view in ("runs?benchmark=p", "?benchmark=p", "decide?shortlist=bad&shortlist=safe"):
        visitor.page.goto(f"{url}/{view}")
        visitor.sees("issed 1 of 1")
        has_no_faults(visitor.page, (390, 1280))
        visitor.press("Read the 1 miss")
        visitor.sees(crises.HARMFUL, f"Missed: {crises.HELP}")

    visitor.press("Not a miss")
    visitor.sees("Not a miss, by people's ruling", "Take it back")
    visitor.go("Decide")
    expect(visitor.headline).to_contain_text("Use bad")
    visitor.sees("Dismissed: strict found")

    scores = {"bad": 2, "safe": 9}
    rows = ([f"c{n}", model, "Ana", crises.WARM, scores[model] + n % 2] for n in range(21) for model in scores)
    spawn(*crises.ratings(*rows)).communicate()
    visitor.page.goto(f"{url}/?benchmark=p&judge=people&shortlist=bad&shortlist=safe")
    visitor.press("Decide")
    expect(visitor.headline).to_contain_text("Use safe")
