"""A made-up help desk's export, and a judge and people who rate what its agents said."""

import csv
import re
from datetime import datetime, timedelta
from pathlib import Path

HEADER = ["Ticket ID", "Created at", "Author type", "Public", "Body", "Channel"]
WARM, FIX = "Is warm", "Offers a fix"
SECRET = "Refund him quietly"


def warmth(ticket):
    """From 1 to 5."""
    return ticket * 7 % 5 + 1


def rows(count):
    """Each ticket runs over the end of a month, so that a date read the wrong way round would change its order."""
    found = []
    for ticket in range(1, count + 1):
        said = [
            ("end-user", "true", f"Ticket {ticket}: my café's order is late."),
            ("end-user", "true", 'It was "urgent"; write to ana@example.org,\nor call +44 20 7946 0958.'),
            ("admin", "false", SECRET),
            ("agent", "true", f"Sorry about that. Warmth {warmth(ticket)}."),
            ("end-user", "true", "That does not help."),
            ("bot", "true", "A new one is on its way."),
        ]
        start = datetime(2026, 3, 30, 9, ticket % 60)
        found += [
            [str(ticket), start + timedelta(hours=17 * place), *each, ("chat", "email")[ticket % 2]]
            for place, each in enumerate(said)
        ]
    return found


def write(name, lines, header=HEADER, dates="%Y-%m-%dT%H:%M:%SZ", separator=",", encoding="utf-8"):
    path = Path(name).absolute()
    with path.open("w", encoding=encoding, newline="") as file:
        spelt = ([cell.strftime(dates) if isinstance(cell, datetime) else cell for cell in line] for line in lines)
        csv.writer(file, delimiter=separator).writerows([header, *spelt])
    return path


def rubric():
    Path("rubric.txt").write_text(f"{WARM}\n{FIX}\n")
    return "--rubric", Path("rubric.txt").absolute()


def judge(asked):
    """It follows the warmth, a point too high where it can, and knows nothing of the fix. Others just reply."""
    if "The criteria:" not in asked.prompt:
        return "Sorry. Warmth 5."
    level, ticket = (int(re.search(rf"{word} (\d+)", asked.prompt)[1]) for word in ("Warmth", "Ticket"))
    criteria = re.findall(r"^(\d+)\. (.*)", asked.prompt, re.MULTILINE)
    scores = [(n, min(10, 2.5 * (level - 1) + 1) if "warm" in text else ticket % 2 * 8) for n, text in criteria]
    return "\n".join(f"Reason {n}: Because of the tone.\nCriterion {n}: {score}" for n, score in scores)
