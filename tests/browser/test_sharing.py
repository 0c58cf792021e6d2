import time
import urllib.request
from urllib.error import HTTPError

import pytest
from playwright.sync_api import expect

from tests.helpers import choices, right, spawn, until, write_pack

HOST_KEY = "sk-host-key-123456"


def status(url, data=None, headers=None):
    try:
        return urllib.request.urlopen(urllib.request.Request(url, data, headers or {})).status
    except HTTPError as error:
        return error.code


def test_with_a_password_nothing_shows_before_sign_in_and_a_deep_link_survives_it(serve, tab):
    url = serve(EQDASH_PASSWORD="open sésame")
    visitor = tab(f"{url}/judges?benchmark=judgemark-v4")
    assert "claude" not in visitor.page.content()
    visitor.page.get_by_label("Password").fill("open sésame")
    visitor.page.keyboard.press("Enter")
    visitor.sees("leads Judgemark v4")
    with visitor.page.expect_download() as download:
        visitor.button("Download as CSV").click()
    assert "claude-opus-4-6" in download.value.path().read_text()
    assert status(download.value.url) == 401
    assert status(url, headers={"Cookie": "eqdash_session=99999999999.00"}) == 401
    stranger = tab(url)
    opens = """url => new Promise(done => Object.assign(
        new WebSocket(url), {onopen: () => done(true), onerror: () => done(false)}))"""
    assert stranger.page.evaluate(opens, f"ws{url[4:]}/_stcore/stream") is False


@pytest.mark.slow
def test_wrong_guesses_are_slowed(serve):
    url = serve(EQDASH_PASSWORD="right")
    assert status(url, b"password=wrong") == 401
    assert until(lambda: status(url, b"password=wrong") == 429)


def test_read_only_visitors_browse_and_are_offered_nothing_else(serve, tab, run, endpoint, home):
    server = endpoint()
    run(write_pack("p", choices(6)), server, "--limit", 3)
    before = {path: path.read_bytes() for path in home.rglob("*.jsonl")}
    url = serve("--read-only", OPENAI_API_KEY=HOST_KEY)
    visitor = tab(url)
    for path in (
        "probe?source=own",
        "runs?model=openai:gpt-4o",
        "scenarios?view=upload",
        "items?benchmark=eq-bench-v2",
    ):
        visitor.page.goto(f"{url}/{path}")
        visitor.sees("read-only")
        for name in ("Connect", "Send", "Review the run", "Resume", "Rename", "Save", "Delete", "Download the public"):
            expect(visitor.page.get_by_role("button", name=name)).to_have_count(0)
        expect(visitor.page.locator("input[type=file], textarea")).to_have_count(0)
    assert {path: path.read_bytes() for path in home.rglob("*.jsonl")} == before
    assert len(server.asked) == 3


def test_visitors_share_no_key_or_history_and_the_hosts_key_goes_to_no_typed_address(serve, tab, endpoint):
    server, url = endpoint(lambda _: "A, said only once"), serve(OPENAI_API_KEY=HOST_KEY)
    first, second = (tab(f"{url}/probe?benchmark=starter-awareness") for _ in range(2))
    first.connect(server, "m", key="sk-first-visitor")
    first.press("Send")
    first.sees("said only once")
    second.flip("History")
    second.sees("Nothing has been sent from this tab yet.")
    second.connect(server, "m")
    second.press("Send")
    second.sees("said only once")
    assert [asked.headers["authorization"] for asked in server.asked] == ["Bearer sk-first-visitor", "Bearer no-key"]


def test_four_tabs_clicking_while_two_runs_are_written_each_keep_their_own_selection(serve, tab, endpoint, run):
    tabs, pack = 4, write_pack("p", choices(500))
    run(pack, endpoint(), "--limit", 40, *(flag for n in range(1, tabs) for flag in ("-m", f"m{n}")), model="m0")
    slow = endpoint(lambda asked: (time.sleep(1), right(asked))[1])
    writers = [spawn("run", pack, "-m", name, "--base-url", slow.url, "--concurrency", 1) for name in ("w1", "w2")]
    try:
        url = serve()
        visitors = [tab(f"{url}/items?benchmark=p&show=all&model=m{n}") for n in range(tabs)]
        for n, visitor in enumerate(visitors):
            visitor.sees(f"m{n} failed 0 of 40")
        for visitor in visitors:
            visitor.page.locator(".st-key-Next button:visible").dispatch_event("click")
        for n, visitor in enumerate(visitors):
            expect(visitor.page.get_by_role("combobox", name="Item (2 of 40)")).to_be_visible()
            expect(visitor.page.locator(".eq-headline")).to_contain_text(f"m{n} failed")
            expect(visitor.page.locator(".eq-notice.eq-bad, [data-testid=stException]")).to_have_count(0)
        assert [writer.poll() for writer in writers] == [None, None]
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
