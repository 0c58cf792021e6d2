"""Every page at every width, and Back from every link."""

import pytest
from playwright.sync_api import expect

from eqdash.packs import files, library
from tests.browser.layout import FAULTS, IS_DRAWN, has_no_faults
from tests.helpers import choices, until, write_pack

# Words of each view's headline, by theme. Colours change no size, so each view is measured in one.
VIEWS = {
    "dark": {
        "": "leads EQ-Bench 4",
        "?view=vendors": "has the top model",
        "?view=price": "scores highest",
        "leaderboard?benchmark=starter-awareness": "Starter awareness with",
        "compare": "is ahead of",
        "decide": "Side by side",
        "emotions?measure=direction": "over-read",
        "judges?benchmark=mentalalign": "can't be trusted",
        "emotions?benchmark=gone&shortlist=nobody": "This link's benchmark “gone” is not here",
    },
    "light": {
        "emotions?view=worst": "largest error",
        "judges": "follow their Arena Elo",
        "items": "items on Starter dialogues",
        "probe": "Recorded on",
        "runs": "You have no runs yet",
        "choose": "1. The models",
        "scenarios": "Starter conversations has 40",
    },
}
# A chart whose labels push its margins out is drawn twice.
FITS_AND_TAKES_THE_THEME = """[...document.querySelectorAll('.js-plotly-plot')].every(chart =>
    [...'lrtb'].every(side => chart._fullLayout._size[side] == chart._fullLayout.margin[side]) &&
    getComputedStyle(chart.querySelector('.ytick text')).fill == getComputedStyle(chart).color)"""


@pytest.mark.parametrize("theme", VIEWS)
def test_each_page_opens_cold_in_an_empty_home_and_can_be_read_at_every_width(serve, tab, theme):
    url = serve()
    page = (visitor := tab("about:blank")).page
    page.emulate_media(color_scheme=theme)
    for view, words in VIEWS[theme].items():
        page.set_viewport_size({"width": 1280, "height": 900})
        page.goto(f"{url}/{view}")
        visitor.sees(words)
        until(lambda: page.evaluate(IS_DRAWN))
        assert page.evaluate(FITS_AND_TAKES_THE_THEME), view
        expect(page.locator("[role=dialog], [data-testid=stException], .eq-notice.eq-bad")).to_have_count(0)
        has_no_faults(page, (1920, 820, 390))
    # The measure itself must see a fault.
    page.set_viewport_size({"width": 390, "height": 900})
    page.add_style_tag(content=".eq-note { margin-top: -4rem !important; min-width: 900px }")
    assert {"overlaps", "cut"} <= set(" ".join(page.evaluate(FAULTS)).split())


DOT, CELL = ".scatterlayer .point", ".scatterlayer .textpoint:nth-of-type(3)"
TODAYS = "shortlist=claude-opus-5&shortlist=openai%2Fgpt-5.5"
# Where from, what is clicked, and words of the page that it opens.
LINKS = [
    [
        ("emotions?measure=direction&group=eight", CELL, "one download away"),
        ("emotions?benchmark=starter-dialogues&view=worst", DOT, "the widest miss on it first"),
        ("?benchmark=starter-awareness&view=dimensions", CELL, "All of these items"),
        ("?vendor=OpenAI", DOT, "you can read each one"),
        ("?benchmark=judgemark-v2", DOT, "scores for the writers"),
        (f"?{TODAYS}", "Compare the shortlist", "Where they part"),
        (f"compare?{TODAYS}", "Read their conversations side by side", "you can read each one"),
    ],
    [
        ("items?benchmark=p&show=all&item=q1", "Send to the probe", "Scenario to send"),
        ("?benchmark=unrun", "Run a model on it", "Start a run"),
        ("scenarios?benchmark=p", "Run it", "Start a run"),
        ("scenarios?view=review&benchmark=p", "Run it", "Start a run"),
        ("runs?benchmark=p", "Leaderboard", "m scores"),
        ("runs?benchmark=p", "Compare", "One model can't be tested"),
        ("runs?benchmark=p", "Items", "m failed"),
    ],
]


@pytest.mark.parametrize("links", LINKS, ids=["from charts", "from buttons"])
def test_back_returns_in_one_step_to_the_view_that_was_left(serve, tab, run, endpoint, links):
    run(write_pack("p", choices(3)), endpoint())
    library.save("unrun", files.read(write_pack("unrun", choices(2))))
    url = serve()
    visitor = tab(url)
    for place, (view, link, words) in enumerate(links):
        if not place or view != links[place - 1][0]:
            visitor.page.goto(f"{url}/{view}")
        visitor.follow_and_return(link, words)


def test_back_returns_from_a_judges_verdicts(mirror, serve, tab, run, endpoint):
    run("judgemark-v1", endpoint(lambda _: "Overall Impression: 6\nTrite: 3"), "--limit", 4)
    tab(f"{serve()}/judges?judge=m").follow_and_return("Read its verdicts", "gave a readable verdict")


def test_changing_the_model_is_one_step_of_history(serve, tab):
    visitor = tab(f"{serve()}/items?benchmark=starter-awareness&show=all")
    visitor.sees("All of these items")
    visitor.page.locator(".st-key-Next button:visible").click()
    expect(visitor.page.get_by_role("combobox", name="Item (2 of")).to_be_visible()
    before, headline = visitor.page.url, visitor.headline.inner_text()
    visitor.pick("Model", "SmolLM2-135M" if "135M" not in headline else "SmolLM2-360M")
    expect(visitor.headline).not_to_have_text(headline)
    visitor.page.go_back()
    expect(visitor.headline).to_have_text(headline)
    assert visitor.page.url == before
