"""Back, links, touch, and buttons that stand near a table."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.layout import has_no_faults
from tests.helpers import spawn, until, write_pack
from tests.talking import everyone, scripted

PHONE = {"has_touch": True, "is_mobile": True, "viewport": {"width": 390, "height": 800}}


def test_back_undoes_the_first_choice_of_a_benchmark_and_of_a_shortlist(serve, tab):
    visitor = tab(serve())
    expect(visitor.headline).to_contain_text("EQ-Bench 4")
    visitor.settle()
    visitor.pick("Benchmark", "EQ-Bench 3")
    expect(visitor.headline).to_contain_text("EQ-Bench 3")
    visitor.page.go_back()
    expect(visitor.headline).to_contain_text("EQ-Bench 4")

    visitor.settle()
    visitor.pick("Shortlist", "claude-opus-4-8")
    visitor.wait_for_address("shortlist=claude-opus-4-8")
    visitor.page.go_back()
    expect(visitor.page.get_by_placeholder("Add models to follow")).to_be_visible()
    visitor.settle()
    assert "shortlist" not in visitor.page.url

    # A click in the menu also drops the parameters, and must not drop the shortlist.
    visitor.page.go_forward()
    visitor.settle()
    visitor.go("Leaderboard")
    visitor.wait_for_address("shortlist=claude-opus-4-8")


def test_a_link_to_items_names_its_benchmark_and_model_and_back_undoes_the_first_model(serve, tab):
    visitor = tab(f"{serve()}/items")
    expect(visitor.headline).to_be_visible()
    visitor.wait_for_address("benchmark=starter-dialogues&model=")
    first = visitor.headline.inner_text()
    visitor.page.get_by_role("combobox", name="Model").click()
    visitor.page.get_by_role("option").nth(1).click()
    expect(visitor.headline).not_to_have_text(first)
    visitor.page.go_back()
    expect(visitor.headline).to_have_text(first)


def test_a_link_to_items_opens_the_same_after_the_public_data_is_downloaded(serve, tab, mirror):
    address = serve()
    visitor = tab(f"{address}/items")
    visitor.wait_for_address("benchmark=.*&model=")
    expect(visitor.headline).to_be_visible()
    visitor.settle()
    link, headline = visitor.page.url, visitor.headline.inner_text()

    downloader = tab(f"{address}/runs")
    downloader.press("Download the public data")
    downloader.lacks("Download the public data")
    tab(f"{address}/items").wait_for_address("benchmark=(?!starter)")
    expect(tab(link).headline).to_have_text(headline)


def test_the_lower_edge_of_a_button_above_a_table_is_the_buttons(serve, tab):
    visitor = tab(serve())
    visitor.tick_row(0)
    visitor.tick_row(1)
    box = visitor.button("Compare the shortlist").bounding_box()
    for share in (0.1, 0.5, 0.9):
        spot = [box["x"] + box["width"] * share, box["y"] + box["height"] - 3]
        on_top = visitor.page.evaluate("([x, y]) => document.elementFromPoint(x, y).closest('button')?.innerText", spot)
        assert "Compare the shortlist" in on_top
    visitor.page.mouse.click(*spot)
    expect(visitor.page).to_have_title("Compare")
    visitor.wait_for_address("shortlist=.*shortlist=")


def swipe(visitor, x, y, across, down):
    session = visitor.page.context.new_cdp_session(visitor.page)
    session.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
    for step in range(1, 11):
        finger = {"x": x + across * step / 10, "y": y + down * step / 10}
        session.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [finger]})
        visitor.page.wait_for_timeout(20)
    # A finger that rests before it lifts flings nothing.
    visitor.page.wait_for_timeout(200)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize(
    ("address", "clickable"), [("/emotions?benchmark=eq-bench-v2", ".textpoint"), ("/?benchmark=eq-bench-v2", ".point")]
)
def test_on_a_phone_a_swipe_scrolls_a_chart_the_names_stay_and_a_tap_opens_the_items(serve, tab, address, clickable):
    visitor = tab(serve() + address, **PHONE)
    chart = visitor.page.locator("[class*=st-key-chart-]").first
    name = chart.locator(".ytick text").nth(2)
    # Plotly replaces its labels once the chart knows its width.
    expect(name).to_be_attached()
    visitor.settle()
    name.evaluate("label => label.scrollIntoView({block: 'center'})")
    visitor.settle()
    top = chart.bounding_box()["y"]
    swipe(visitor, 330, name.bounding_box()["y"], 0, -60)
    until(lambda: chart.bounding_box()["y"] < top - 20)

    swipe(visitor, 350, name.bounding_box()["y"], -200, 0)
    until(lambda: chart.evaluate("box => box.scrollLeft") > 100)
    visitor.settle()
    label = name.bounding_box()
    assert 100 < label["x"] + label["width"] < 250

    points = [point.bounding_box() for point in chart.locator(f".scatterlayer {clickable}").all()]
    in_its_row = [box for box in points if abs(box["y"] + box["height"] / 2 - label["y"] - label["height"] / 2) < 8]
    point = min((box for box in in_its_row if box["x"] > label["x"] + label["width"] + 15), key=lambda box: box["x"])
    visitor.page.touchscreen.tap(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2)
    expect(visitor.page).to_have_title("Items")


def test_after_a_restart_the_first_click_on_the_sign_in_box_counts(serve, tab):
    url = serve(EQDASH_PASSWORD="open sesame")
    visitor = tab(url)
    visitor.page.get_by_label("Password").fill("open sesame")
    visitor.page.keyboard.press("Enter")
    visitor.sees("Sign out")
    serve.stop()
    expect(visitor.page.get_by_text("Connection error")).to_be_visible()
    serve(port=int(url.rpartition(":")[2]), EQDASH_PASSWORD="open sesame")
    box = visitor.page.locator(".eq-sign-in")
    expect(box).to_be_visible()
    for field, keys in (("input", "open sesame"), ("button", "")):
        place = box.locator(field).bounding_box()
        visitor.page.mouse.click(place["x"] + 20, place["y"] + 10)
        visitor.page.keyboard.type(keys)
    expect(box).to_be_hidden()


def test_the_boards_say_what_they_know_and_what_they_do_not(serve, tab):
    url = serve()
    visitor = tab(f"{url}/?benchmark=eq-bench-4&view=correlation")
    visitor.sees("emotional skill follows general strength only in part", "Arena rating (general strength)")
    has_no_faults(visitor.page, (390, 1280))
    for address, words in (
        ("/judges?benchmark=judgemark-v4&against=arena_elo", "skill as a judge follows general strength"),
        ("/judges?benchmark=judgemark-v4", "we can't tell whether it favours its own writing"),
        ("/judges?benchmark=mentalalign", "o4-mini agrees most with MentalAlign's experts"),
        ("/?benchmark=eq-bench-4&open=1", "does not know whether the weights are open"),
    ):
        visitor.page.goto(url + address)
        visitor.sees(words)


def test_criteria_that_each_belong_to_one_item_ask_for_no_more_ratings(serve, tab, run, endpoint):
    cases = [case | {"rubric": [f"Mentions case {case['id']}"]} for case in scripted(12, turns=1)]
    run(write_pack("p", cases), endpoint(everyone), "--judge", "judge")
    rows = [f"s{number},Ana,{number % 11}" for number in range(12)]
    Path("rated.csv").write_text("\n".join(["item,rater,criterion 1", *rows]))
    spawn("import", "rated.csv", "-b", "p").communicate()
    visitor = tab(f"{serve()}/judges?benchmark=p")
    visitor.sees("On all criteria together", "The table has 12 such")
    visitor.lacks("19 more")


def test_a_filter_that_is_cleared_while_its_popover_is_closed_stays_cleared(serve, tab):
    visitor = tab(serve())
    visitor.press("Filter")
    visitor.type("Name contains", "no such model")
    visitor.headline.click(position={"x": 2, "y": 2})
    visitor.press("Clear the filter")
    visitor.flip("Price")
    visitor.sees("among models with a list price")
    assert "name=" not in visitor.page.url
