"""A browser tab, driven as a person would drive it."""

import re
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from app import PAGES

COUNT_CLICKS = "window.clicks = 0; addEventListener('pointerdown', () => window.clicks++, true)"


class Tab:
    def __init__(self, page):
        self.page, self.requests = page, []
        page.add_init_script(path=Path(__file__).with_name("settled.js"))
        page.on("request", lambda request: self.requests.append(request.url))

    @property
    def outside(self):
        return [url for url in self.requests if url.startswith("http") and "//127.0.0.1:" not in url]

    @property
    def headline(self):
        return self.page.locator(".eq-headline").first

    def settle(self):
        """Wait until the server has answered whatever was just done, and the page has stopped changing."""
        self.page.wait_for_function("began => window.hasSettled(began)", arg=time.time() * 1000, polling=15)

    @contextmanager
    def sending(self):
        """A grid holds back what was done in it for a moment, so this waits until that has been sent and answered."""
        began = self.page.evaluate("Date.now()")
        yield
        self.page.wait_for_function("began => window.hasSentSince(began)", arg=began, polling=15)
        self.settle()

    def wait_for_address(self, pattern):
        expect(self.page).to_have_url(re.compile(pattern))
        self.settle()

    def sees(self, *texts):
        for text in texts:
            expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        self.settle()

    def lacks(self, text):
        expect(self.page.get_by_text(text)).to_have_count(0)

    def button(self, name):
        return self.page.get_by_role("button", name=name).locator("visible=true").last

    def press(self, name):
        self.button(name).click()
        self.settle()

    def flip(self, label):
        self.page.get_by_text(label, exact=True).last.click()
        self.settle()

    def type(self, label, text):
        box = (
            self.page.get_by_role("textbox", name=label, exact=True).or_(self.page.get_by_label(label, exact=True)).last
        )
        box.fill(text)
        box.blur()
        self.settle()

    def pick(self, label, option):
        box = self.page.get_by_role("combobox", name=label).last
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        self.settle()
        box.blur()

    def go(self, page):
        if job := next(job for job, pages in PAGES.items() if page.lower() in pages):
            self.page.get_by_test_id("stTopNavSection").filter(has_text=job).locator("visible=true").first.click()
        links = self.page.get_by_test_id("stTopNavDropdownLink" if job else "stTopNavLink")
        links.filter(has_text=page).locator("visible=true").first.click()
        self.settle()

    def follow_and_return(self, link, words):
        """Click a button, or a chart's point by its selector, and see that Back undoes that."""
        expect(self.headline).to_be_visible()
        self.settle()
        address, headline = self.page.url, self.headline.inner_text()
        self.click_point(link) if link.startswith(".") else self.button(link).click()
        expect(self.page).not_to_have_url(address)
        self.sees(words)
        self.page.go_back()
        expect(self.page).to_have_url(address)
        expect(self.headline).to_have_text(headline)

    def connect(self, server, model, key="", slot=""):
        self.page.locator(f"[class*=st-key-connect-{slot}] button").first.click()
        self.sees("Connect a model")
        self.pick("Endpoint", "Another address")
        self.type("Base URL", server.url)
        self.type("Model name", model)
        if key:
            self.type("API key", key)
        self.press("Add")
        self.lacks("Connect a model")

    def click_point(self, selector):
        point = self.page.locator(selector).first
        point.scroll_into_view_if_needed()
        box = point.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
        self.page.wait_for_selector(".hovertext")
        self.page.mouse.down()
        self.page.mouse.up()

    def tick_row(self, row):
        table = self.page.get_by_test_id("stDataFrame").first
        table.scroll_into_view_if_needed()
        self.settle()
        with self.sending():
            table.click(position={"x": 18, "y": 35 * row + 53}, delay=60)

    def retype(self, row, column, text):
        """Type over a cell of the pack editor. Its grid lists only the columns in sight, so this walks to the one."""
        table = self.page.get_by_test_id("stDataFrame").first
        table.locator("canvas").first.wait_for()
        self.settle()
        # Streamlit's grid ignores a click until it has noticed the mouse over it. A hand is never that fast.
        cell = {"x": 200, "y": 35 * row + 53}
        table.hover(position=cell)
        self.settle()
        table.click(position=cell, delay=60)
        selected = table.locator("td[aria-selected=true]")
        expect(selected).to_have_id(re.compile(f"-{row}$"))
        self.page.keyboard.press("Home")
        expect(selected).to_have_id(f"glide-cell-1-{row}")
        place = 1
        while table.locator(f"th[aria-colindex='{selected.get_attribute('aria-colindex')}']").text_content() != column:
            place += 1
            self.page.keyboard.press("ArrowRight")
            expect(selected).to_have_id(f"glide-cell-{place}-{row}")
        self.page.keyboard.press("Enter")
        self.page.locator(".gdg-input").fill(text)
        with self.sending():
            self.page.keyboard.press("Enter")
        expect(self.button("Discard the edits")).to_be_enabled()

    def download(self, name):
        with self.page.expect_download() as event:
            self.button(name).click()
        return event.value.path()
