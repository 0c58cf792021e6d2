"""Opening the Overview, against the Leaderboard, with 1,000 runs and a year of 1,000 conversations a week."""

import csv
import random
import time
from datetime import date, timedelta
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from bench import growth
from bench.common import EQDASH, free_port, listening, report, timed
from check import find_chromium
from eqdash.core.paths import home, writable, write_whole
from eqdash.logs import judgments, lines, runfolders, writer
from eqdash.logs.runlog import RunLog

WEEKS, CONVERSATIONS_A_WEEK, OPENINGS, RESTARTS = 52, 1000, 9, 3
LEADERBOARDS = {"the 1,000 runs": "leaderboard?benchmark=judged", "EQ-Bench 4": "leaderboard?benchmark=eq-bench-4"}


def _a_year_of_conversations() -> None:
    """All of them are judged, which is the most that the Overview may have to count."""
    export, rubric = home().parent / "year.csv", home().parent / "rubric.txt"
    rubric.write_text("\n".join([*growth.CRITERIA[:2], f"must: {growth.CRITERIA[2]}"]))
    with export.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["ticket id", "created at", "author type", "body"])
        for ticket in range(WEEKS * CONVERSATIONS_A_WEEK):
            day = date(2025, 1, 6) + timedelta(days=7 * ticket // CONVERSATIONS_A_WEEK)
            for minute, author in enumerate(["end-user", "agent"]):
                rows.writerow([ticket, f"{day} 09:0{minute}", author, f"This is made-up ticket {ticket}, for timing."])
    timed([*EQDASH, "import", str(export), "--benchmark", "tickets", "--rubric", str(rubric)])
    (path,) = runfolders.own_headers("tickets")
    log, judge, rng = RunLog.read(path), growth.JUDGES[0], random.Random(0)
    verdicts = [judgments.first_line()]
    for entry in log.entries.values():
        scores = {
            text: 2.0 if rng.random() < rate else 9.0
            for text, rate in zip(growth.CRITERIA, (0.1, 0.1, 0.005), strict=True)
        }
        verdicts.append(lines.encoded(growth.made_up_verdict(judge, entry.item, entry.transcript, scores)))
    writable("judgments", log.header.id)
    write_whole(judgments.path_for(log.header.id, judge), b"".join(verdicts))
    with writer.Writer(path) as run:
        run.append(lines.Start(asked=len(log.entries), judges=[lines.JudgeTerms(**judge._asdict())]))
        run.append(lines.Stop(reason="finished"))


def _seconds_to_open(page: Page, port: int, path: str) -> float:
    """From the address to the page's last chart."""
    began = time.perf_counter()
    page.goto(f"http://127.0.0.1:{port}/{path}", wait_until="commit")
    page.wait_for_selector(".st-key-do-next" if path == "overview" else ".eq-headline")
    page.wait_for_selector("[data-test-script-state=notRunning]")
    charts = 2 if path == "overview" else 1
    page.wait_for_function(
        "count => document.querySelectorAll('.scatterlayer:has(.trace)').length >= count", arg=charts
    )
    return time.perf_counter() - began


def _on_a_new_server(browser: Browser, paths: list[str]) -> list[float]:
    port, page = free_port(), browser.new_page(viewport={"width": 1280, "height": 900})
    page.set_default_timeout(300_000)
    with listening([*EQDASH, "serve", "--port", str(port)], port):
        seconds = [_seconds_to_open(page, port, path) for path in paths]
        page.close()
    return seconds


def measure() -> None:
    paths = ["overview", *LEADERBOARDS.values()]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        seconds = _on_a_new_server(browser, paths * (OPENINGS + 1))[len(paths) :]
        overview, *leaderboards = (median(seconds[place :: len(paths)]) for place in range(len(paths)))
        for name, baseline in zip(LEADERBOARDS, leaderboards, strict=True):
            report(f"opening it, against the Leaderboard of {name}", overview, baseline, 1.5)
        first = [[_on_a_new_server(browser, [path])[0] for path in paths[:2]] for _ in range(RESTARTS)]
        overview, baseline = (median(column) for column in zip(*first, strict=True))
        report("the first page after a restart, against the 1,000 runs", overview, baseline, 1.5)


def main() -> None:
    growth.judged_runs()
    _a_year_of_conversations()
    for pack in ("judged", "tickets"):
        timed([*EQDASH, "leaderboard", pack])
    measure()
