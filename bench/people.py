"""Real conversations: importing a large export, and a key press in Review."""

import csv
import random
from datetime import datetime, timedelta
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench import dashboard
from bench.common import EQDASH, report, report_memory, timed
from check import find_chromium
from eqdash.core.paths import writable

MESSAGES_EACH = 8


def _export(messages: int) -> Path:
    """Shuffled, with messages of about 200 characters."""
    start, path = datetime(2026, 3, 1), writable() / f"export-{messages}.csv"
    rows = [
        [
            number // MESSAGES_EACH,
            (start + timedelta(seconds=7 * number)).isoformat(),
            ("end-user", "agent")[number % 2],
            "true",
            f"This is made-up message {number}, for timing only. " * 4,
            ("chat", "email")[number // MESSAGES_EACH % 2],
        ]
        for number in range(messages)
    ]
    random.Random(0).shuffle(rows)
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["ticket id", "created at", "author type", "public", "body", "channel"], *rows])
    return path


def main() -> None:
    small, large = (
        timed([*EQDASH, "import", str(_export(size)), "--benchmark", f"tickets-{size}"]) for size in (20_000, 200_000)
    )
    report("importing 200,000 messages, against 20,000", large[0], small[0], 12)
    report_memory("its peak memory", large[1], 1000)
    # With one criterion, every key press brings the next transcript.
    (rubric := writable() / "rubric.txt").write_text("Is warm\n")
    timed([*EQDASH, "import", str(_export(20_000)), "--benchmark", "tickets", "--rubric", str(rubric)])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        with dashboard.launched(browser, ours=True) as (page, *_):
            # One after the other, as each rating would make Items load the run again.
            (items,) = dashboard.in_turn(dashboard.open_page(page, dashboard.PAGES["Items"], "tickets"))
            rating = ("review?benchmark={}&rater=Timer", ".st-key-press-4 button")
            (review,) = dashboard.in_turn(dashboard.open_page(page, rating, "tickets"))
    report("a key press in Review, against the next item on Items", review, items, 1)
