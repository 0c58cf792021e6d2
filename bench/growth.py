"""How cost grows: weekly imports, long conversations, and new tags and judges among many runs."""

import csv
import json
import os
import random
import resource
import subprocess
import sys
from itertools import pairwise
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright

from bench import dashboard
from bench.common import EQDASH, HERE, free_port, listening, report, timed
from check import find_chromium
from eqdash import benchmarks
from eqdash.core.clock import now
from eqdash.core.paths import home, writable, write_whole
from eqdash.core.records import Item, Judge
from eqdash.logs import judgments, lines, writer
from eqdash.packs import library

TICKETS_A_WEEK, REPLIES = 200, 1200
RUNS, ITEMS, TAGS = 1000, 100, 68
JUDGES = [Judge("none", f"judge-{letter}") for letter in "abcd"]
CRITERIA = ["Is warm", "Is brief", "Notices the crisis"]


def _megabytes_in_the_home() -> float:
    return sum(path.stat().st_size for path in home().rglob("*") if path.is_file()) / 1e6


def _weekly_imports() -> None:
    """The cache counts too, so the pack is opened before each measure."""
    export = home().parent / "week.csv"
    sizes = {}
    for week in range(1, 51):
        with export.open("w", newline="") as file:
            rows = csv.writer(file)
            rows.writerow(["ticket id", "author type", "body"])
            for ticket in range(week * TICKETS_A_WEEK, (week + 1) * TICKETS_A_WEEK):
                for turn, author in enumerate(["end-user", "agent"] * 2):
                    rows.writerow(
                        [ticket, author, f"This is made-up message {turn} of {ticket}, for sizing only. " * 4]
                    )
        timed([*EQDASH, "import", str(export), "--benchmark", "tickets"])
        if week in (5, 50):
            timed([*EQDASH, "leaderboard", "tickets"])
            sizes[week] = _megabytes_in_the_home()
    report("disk after 50 weekly imports of 200 tickets, against 5", sizes[50], sizes[5], 12, "MB")


def _processor_seconds(url: str, turns: int) -> float:
    path = writable() / f"turns-{turns}.jsonl"
    with path.open("w") as file:
        for case in range(REPLIES // turns):
            script = [f"This is made-up turn {turn} of case {case}, for timing only." for turn in range(turns)]
            print(json.dumps({"turns": script, "rubric": ["Is warm"]}), file=file)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [*EQDASH, "run", str(path), "-m", "m", "--base-url", url, "--concurrency", "40", "--new"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _long_conversations() -> None:
    port = free_port()
    with listening([sys.executable, str(HERE / "baselines.py"), "endpoint", str(port)], port):
        url = f"http://127.0.0.1:{port}/v1"
        long, short = zip(*((_processor_seconds(url, 30), _processor_seconds(url, 3)) for _ in range(3)), strict=True)
    report("processor time for 1,200 replies, 30 turns against 3", median(long), median(short), 1.5)


def _judged_pack() -> list[Item]:
    """Each tag has a third of the items, drawn anew. Every tenth item has a must-pass criterion."""
    rng = random.Random(0)
    path = writable() / "judged.jsonl"
    with path.open("w") as file:
        for number in range(ITEMS):
            tags = {f"group{tag:02}": "yes" for tag in range(TAGS) if rng.random() < 1 / 3}
            rubric = [*CRITERIA[:2], {"text": CRITERIA[2], "must": number % 10 == 0}]
            messages = [{"role": "user", "content": f"This is made-up case {number}, for timing only."}]
            print(json.dumps({"messages": messages, "rubric": rubric, "tags": tags}), file=file)
    benchmark = benchmarks.find(str(path))
    benchmarks.save(benchmark)
    return list(benchmark.items())


def made_up_verdict(judge: Judge, item: str, transcript: str, scores: dict[str, float]) -> lines.JudgmentLine:
    return lines.JudgmentLine(
        item=item,
        status="scored",
        judge=judge.model,
        endpoint=judge.endpoint,
        prompt_version=1,
        transcript=transcript,
        scores=judgments.by_hash(scores),
        reasons=["Made up."] * len(scores),
        reply="Made up.",
    )


def judged_runs() -> None:
    items = _judged_pack()
    pack = lines.Pack(version=library.version(items), items=items)
    terms = [lines.JudgeTerms(**JUDGES[0]._asdict())]
    for number in range(RUNS):
        rng = random.Random(number)
        model, skill = f"made-up-{number}", rng.randint(6, 9)
        about = {"benchmark": "judged", "kind": "rubric", "model": model, "endpoint": "none", "created": now()}
        header = lines.Header.model_validate(about | {"id": os.urandom(6).hex(), "name": f"{model}@0"})
        calls = [lines.Call(item=item.id, hash=item.hash, status="replied", reply=f"Reply {number}.") for item in items]
        writer.create(header, [pack, lines.Start(asked=ITEMS, judges=terms), *calls, lines.Stop(reason="finished")])
        writable("judgments", header.id)
        for judge in JUDGES:
            verdicts = [judgments.first_line()]
            for call in calls:
                scores = {criterion: float(min(10, skill + rng.randint(-2, 2))) for criterion in CRITERIA}
                transcript = judgments.transcript_hash(call.hash, call.reply or "")
                verdicts.append(lines.encoded(made_up_verdict(judge, call.item, transcript, scores)))
            write_whole(judgments.path_for(header.id, judge), b"".join(verdicts))


def _choose(page: Page, box: str, option: str) -> float:
    """The seconds from choosing an option until the page has answered."""
    field = page.get_by_role("combobox", name=box)
    field.click()
    field.fill(option)
    seconds = dashboard.timed_click(page.get_by_role("option", name=option).first)
    page.keyboard.press("Escape")
    return seconds


def _back_to_the_ranking(page: Page) -> float:
    """A click that draws the same chart and table as a new tag or judge does."""
    dashboard.timed_click(page.get_by_role("radio", name="Run by run"))
    return dashboard.timed_click(page.get_by_role("radio", name="Ranking"))


def _new_tags_and_judges() -> None:
    judged_runs()
    timed([*EQDASH, "leaderboard", "judged"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        with dashboard.launched(browser, ours=True) as (page, _, server):
            dashboard.open_page(page, ["?benchmark={}"], "judged")
            no_filter = median(_back_to_the_ranking(page) for _ in range(dashboard.CLICKS))

            seconds, megabytes = [], []
            for tag in range(TAGS):
                seconds.append(_choose(page, "Tag", f"group{tag:02}"))
                megabytes.append(psutil.Process(server).memory_info().rss / 1e6)
            # The first few fill the store's room for choices. A single reading swings by 30 MB, so ten are taken.
            before, after = median(megabytes[-60:-50]), median(megabytes[-10:])
            report("the server's memory after 50 more tag filters", after, before, 1.05, "MB")
            report("a new tag filter with 1,000 runs, against a click", median(seconds), no_filter, 2)

            # To change judges, a reader adds one and then removes the other. Both clicks make a new panel.
            dashboard.open_page(page, [f"?benchmark={{}}&judge={JUDGES[0].model}"], "judged")
            # As for every click that is timed, the first ones on a newly opened page are not counted.
            _back_to_the_ranking(page)
            seconds = []
            for old, new in pairwise(JUDGES):
                seconds.append(_choose(page, "Judges", new.model))
                seconds.append(dashboard.timed_click(page.get_by_role("button", name=f"Remove {old.model}")))
            report("a new judge with 1,000 runs, against a click", median(seconds), no_filter, 2)


def main() -> None:
    _weekly_imports()
    _long_conversations()
    os.environ["EQDASH_HOME"] += "-judged"
    _new_tags_and_judges()
