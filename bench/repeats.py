"""What repeats cost: a run of them against as many items, and a click on Items."""

import random

from playwright.sync_api import sync_playwright

from bench import commands, dashboard
from bench.common import EQDASH, pack, report, slow_endpoint
from bench.made_up_repeats import Habits, crisis_pack, write_run
from check import find_chromium

_NEXT = ".st-key-Next button"


def _running() -> None:
    with slow_endpoint() as url:
        options = ["-m", "m", "--base-url", url, "--concurrency", "64", "--new"]
        repeated = [*EQDASH, "run", str(pack("few", 100)), *options, "--repeats", "10"]
        once = [*EQDASH, "run", str(pack("many", 1000)), *options]
        report("run: 100 items with 10 repeats, against 1,000 items", *commands.in_turn(repeated, once, 5)[:2], 1.15)


def _clicking() -> None:
    for name, repeats in (("repeated", 50), ("once", 1)):
        write_run(name, crisis_pack(name, 100), "made-up", repeats, Habits(misses=0.2), random.Random(0))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        with dashboard.launched(browser, ours=True) as (one, *_), dashboard.launched(browser, ours=True) as (other, *_):
            tabs = [
                dashboard.open_page(page, ["items?benchmark={}&show=all", _NEXT], name)
                for page, name in ((one, "repeated"), (other, "once"))
            ]
            repeated, once = dashboard.in_turn(*tabs)
    report("Items: the next item with 50 repeats, against none", repeated, once, 1.5)


def main() -> None:
    _running()
    _clicking()
