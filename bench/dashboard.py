"""Launching and clicking in Chromium: against a one-chart app, with many runs, and while a run is written."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median
from typing import Any

import psutil
from playwright.sync_api import Browser, Locator, Page, sync_playwright

from bench.common import EQDASH, HERE, free_port, listening, made_up_runs, report, report_memory, slow_endpoint
from check import find_chromium
from eqdash.importers.published_runs import fetch
from eqdash.logs import runfolders

LAUNCHES, UNCOUNTED, CLICKS = 7, 2, 11
PUBLIC = "eq-bench-v2"
# A tab, and the buttons that are clicked in it in turn.
Clicks = tuple[Page, Sequence[str]]
# For each page: its URL, and the buttons that are clicked in turn. `{}` is the benchmark.
PAGES = {
    "Leaderboard": ("leaderboard?benchmark={}", "button:has-text('{second view}')", "button:has-text('Ranking')"),
    "Compare": ("compare?benchmark={}", ".st-key-Next button", ".st-key-Previous button"),
    "Emotions": ("emotions?benchmark={}", "button:has-text('Direction')", "button:has-text('Size')"),
    "Judges": ("judges", "button:has-text('EQ-Bench score')", "button:has-text('Arena Elo')"),
    "Items": ("items?benchmark={}&show=all", ".st-key-Next button", ".st-key-Next button"),
    "Probe": ("probe?benchmark={}", ".st-key-Next button", ".st-key-Next button"),
    "Runs": ("runs?benchmark={}", ".st-key-connect-run button"),
    "Scenarios": ("scenarios?benchmark=starter-awareness", "button:has-text('Add cases')", "button:has-text('Packs')"),
}
_HEAR = """window.WebSocket = class extends WebSocket {
    constructor(...all) {
        super(...all);
        this.addEventListener('message', () => window.changed = window.heard = performance.now());
    }
    send(data) { window.onSend?.(); super.send(data); }
}"""
# A button that names a key is worked by that key. From the click to
#  the last message from the server or change to the page. The click is over after a
# quarter-second of quiet, or when the page, having answered it, asks for fresh figures of its own accord.
_CLICK = """button => new Promise((done, fail) => {
    const app = document.querySelector('[data-testid=stApp]'), began = performance.now();
    const watch = new MutationObserver(() => window.changed = performance.now());
    watch.observe(document.querySelector('[data-testid=stMain]'), {subtree: true, childList: true});
    let asked = Infinity;
    const endAfter = quiet => {
        const answered = window.heard > asked && app.dataset.testScriptState === 'notRunning';
        if (!answered || performance.now() - window.changed < quiet) return;
        watch.disconnect();
        clearInterval(poll);
        done((window.changed - began) / 1000);
    };
    const poll = setInterval(endAfter, 30, 250);
    window.onSend = () => { endAfter(50); asked = Math.min(asked, performance.now()); };
    setTimeout(() => fail(new Error(`"${button.innerText}" ran nothing`)), 30000);
    const key = button.querySelector('code')?.innerText;
    key ? document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true})) : button.click();
})"""


@contextmanager
def launched(browser: Browser, ours: bool) -> Iterator[tuple[Page, float, int]]:
    """A page on a newly started server, the seconds to its first chart, and the server's process id."""
    port, page = free_port(), browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(180_000)
    page.add_init_script(_HEAR)
    # The baseline gets the same speed settings as eqdash.
    settings = ["--server.address=127.0.0.1", "--server.headless=true", "--server.fileWatcherType=none"]
    settings += ["--runner.postScriptGC=false", "--browser.gatherUsageStats=false", f"--server.port={port}"]
    theirs = [sys.executable, "-m", "streamlit", "run", str(HERE / "baselines.py"), *settings]
    began = time.perf_counter()
    with listening([*EQDASH, "serve", "--port", str(port)] if ours else theirs, port) as pid:
        page.goto(f"http://127.0.0.1:{port}/?benchmark=eq-bench-4", wait_until="commit")
        page.wait_for_selector(".scatterlayer .trace")
        yield page, time.perf_counter() - began, pid
        page.close()


def open_page(page: Page, url_and_buttons: Sequence[str], benchmark: str) -> Clicks:
    path, *buttons = url_and_buttons
    page.goto(f"{'/'.join(page.url.split('/')[:3])}/{path.format(benchmark)}")
    page.wait_for_selector(".eq-headline, .eq-notice")
    page.wait_for_selector("[data-test-script-state=notRunning]")
    page.wait_for_timeout(1500)
    second = "Vendors" if benchmark == PUBLIC else "Dimensions"
    return page, [button.replace("{second view}", second) for button in buttons]


def timed_click(button: Locator) -> float:
    return float(button.evaluate(_CLICK))


def in_turn(*tabs: Clicks) -> list[float]:
    """Each tab's median click. They take turns, so that a busy moment on the machine slows all alike."""
    times = [
        [timed_click(page.locator(f"{buttons[turn % len(buttons)]}:visible").first) for page, buttons in tabs]
        for turn in range(UNCOUNTED + CLICKS)
    ]
    return [float(median(column)) for column in zip(*times[UNCOUNTED:], strict=True)]


def _launches(browser: Browser) -> None:
    times: dict[bool, list[float]] = {True: [], False: []}
    for ours in (True, False) * LAUNCHES:
        with launched(browser, ours) as (_, seconds, _):
            times[ours].append(seconds)
    report("launch to the first chart", median(times[True]), median(times[False]), None)


def _against_one_chart(browser: Browser, page: Page) -> None:
    with launched(browser, ours=False) as (theirs, *_):
        for name in PAGES:
            ours, baseline = in_turn(open_page(page, PAGES[name], PUBLIC), (theirs, ["button:has-text('Next')"]))
            report(f"{name}: a click, against the one-chart app", ours, baseline, None)


def _while_writing(page: Page) -> None:
    """Each page is clicked at rest, and then while a run is written to the benchmark that it shows."""
    with slow_endpoint() as url:
        # The Runs page has a run to list both times.
        command = [*EQDASH, "run", PUBLIC, "-m", "made-up", "--base-url", url, "--concurrency", "1"]
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        subprocess.run([*command, "--limit", "1"], check=True, **quiet)
        for name in PAGES:
            (at_rest,) = in_turn(open_page(page, PAGES[name], PUBLIC))
            for path in runfolders.own_files():
                path.unlink()
            with subprocess.Popen(command, **quiet) as run:
                while not runfolders.own_files():
                    time.sleep(0.1)
                (writing,) = in_turn(open_page(page, PAGES[name], PUBLIC))
                assert run.poll() is None, "the run ended before the clicks did"
                run.terminate()
            report(f"{name}: while a run is written, against at rest", writing, at_rest, 1.5)


def _with_many_runs(browser: Browser, page: Page) -> None:
    os.environ["EQDASH_HOME"] += "-many"
    fetch()
    made_up_runs("many", 1000, range(1000))
    with launched(browser, ours=True) as (crowded, _, pid):
        for name in PAGES:
            many, public = in_turn(open_page(crowded, PAGES[name], "many"), open_page(page, PAGES[name], PUBLIC))
            report(f"{name}: 1,000 runs, against the public data", many, public, 2)
        report_memory("the server's memory with 1,000 runs", psutil.Process(pid).memory_info().rss / 1e6, 1000)


def main() -> None:
    fetch()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        _launches(browser)
        with launched(browser, ours=True) as (page, *_):
            _against_one_chart(browser, page)
            _while_writing(page)
            _with_many_runs(browser, page)
