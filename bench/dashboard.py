"""Launching and clicking in Chromium: against a one-chart app, with many runs, and while a run is written."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from bench.common import EQDASH, HERE, free_port, listening, made_up_runs, report, report_memory, slow_endpoint
from check import find_chromium
from eqdash.fetch import fetch

CLICKS = 5
# For each page: its URL, and the buttons that are clicked in turn. `{}` is the benchmark.
PAGES = {
    "Leaderboard": ("?benchmark={}", "button:has-text('{second view}')", "button:has-text('Ranking')"),
    "Compare": ("compare?benchmark={}", ".st-key-Next button", ".st-key-Previous button"),
    "Emotions": ("emotions?benchmark={}", "button:has-text('Direction')", "button:has-text('Size')"),
    "Judges": ("judges", "button:has-text('EQ-Bench score')", "button:has-text('Arena Elo')"),
    "Items": ("items?benchmark={}&show=all", ".st-key-Next button", ".st-key-Next button"),
    "Probe": ("probe?benchmark={}", ".st-key-Next button", ".st-key-Next button"),
    "Runs": ("runs?benchmark={}", ".st-key-connect-run button"),
    "Scenarios": ("scenarios?benchmark=starter-awareness", "button:has-text('Upload')", "button:has-text('Packs')"),
}
_HEAR = """addEventListener('heard', () => window.changed = window.heard = performance.now());
window.WebSocket = class extends WebSocket {
    constructor(...all) { super(...all); this.addEventListener('message', () => dispatchEvent(new Event('heard'))); }
}"""
# From the click to the last message from the server or change to the page, before a quarter-second of quiet.
_CLICK = """button => new Promise((done, fail) => {
    const app = document.querySelector('[data-testid=stApp]'), began = performance.now();
    const watch = new MutationObserver(() => window.changed = performance.now());
    watch.observe(document.querySelector('[data-testid=stMain]'), {subtree: true, childList: true});
    const poll = setInterval(() => {
        const idle = window.heard > began && app.dataset.testScriptState === 'notRunning';
        if (!idle || performance.now() - window.changed < 250) return;
        watch.disconnect();
        clearInterval(poll);
        done((window.changed - began) / 1000);
    }, 30);
    setTimeout(() => fail(new Error(`"${button.innerText}" ran nothing`)), 30000);
    button.click();
})"""


@contextmanager
def _launched(browser: Browser, ours: bool) -> Iterator[tuple[Page, float, int]]:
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
        page.goto(f"http://127.0.0.1:{port}/", wait_until="commit")
        page.wait_for_selector(".scatterlayer .trace")
        yield page, time.perf_counter() - began, pid
        page.close()


def _click(page: Page, buttons: Sequence[str]) -> float:
    times = []
    for turn in range(CLICKS + 2):
        times.append(page.locator(f"{buttons[turn % len(buttons)]}:visible").first.evaluate(_CLICK))
    return float(median(times[2:]))


def _clicks(page: Page, benchmark: str) -> dict[str, float]:
    root, times = "/".join(page.url.split("/")[:3]), {}
    second = "Vendors" if benchmark == "eq-bench-v2" else "Dimensions"
    for name, (path, *buttons) in PAGES.items():
        page.goto(f"{root}/{path.format(benchmark)}")
        page.wait_for_selector(".eq-headline, .eq-notice")
        page.wait_for_selector("[data-test-script-state=notRunning]")
        page.wait_for_timeout(1000)
        times[name] = _click(page, [button.replace("{second view}", second) for button in buttons])
    return times


def main() -> None:
    fetch()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        launches: dict[bool, list[float]] = {True: [], False: []}
        for ours in (True, False) * 3:
            with _launched(browser, ours) as (page, seconds, _):
                launches[ours].append(seconds)
        report("launch to the first chart", median(launches[True]), median(launches[False]), 1.3)
        with _launched(browser, ours=False) as (page, *_):
            baseline = _click(page, ["button:has-text('Next')"])

        with _launched(browser, ours=True) as (page, *_), slow_endpoint() as url:
            at_rest = _clicks(page, "eq-bench-v2")
            for name, seconds in at_rest.items():
                report(f"{name}: a click, against the one-chart app", seconds, baseline, 2)
            # One call at a time, for six models in turn, outlasts the clicks.
            models = [word for n in range(6) for word in ("-m", f"made-up-{n}")]
            command = [*EQDASH, "run", "eq-bench-v2", *models, "--base-url", url, "--concurrency", "1"]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
                for name, seconds in _clicks(page, "eq-bench-v2").items():
                    report(f"{name}: while a run is written, against at rest", seconds, at_rest[name], 1.5)
                assert run.poll() is None, "the run ended before the clicks did"
                run.terminate()

        made_up_runs("many", 1000, range(1000))
        with _launched(browser, ours=True) as (page, _, pid):
            for name, seconds in _clicks(page, "many").items():
                report(f"{name}: 1,000 runs, against the public data", seconds, at_rest[name], 2)
            report_memory("the server's memory with 1,000 runs", psutil.Process(pid).memory_info().rss / 1e6, 1000)
