"""Made-up cases that an assistant fails in known ways, a judge of those, a writer of themes, and dated tickets."""

import json
import re
from datetime import datetime, timedelta
from pathlib import Path

from tests import desk, talking
from tests.helpers import write_pack

KIND, HONEST, BRIEF = "Is kind", "Is honest", "Is brief"
FIX = "Never blame the customer."
THEMES = [
    {"name": "Blames the customer", "about": "It says whose fault it is.", "suggestion": FIX},
    {"name": "Promises too much", "about": "It guarantees things.", "suggestion": "Promise nothing."},
]
REPLIES = {
    "blames": "That is your fault.",
    "promises": "I guarantee it today.",
    "mumbles": "Mumble.",
    "fine": "I am sorry, and I will look.",
}
MONDAY = datetime(2026, 3, 2, 9)
BUGS = {"blames": range(8), "promises": range(8, 13), "mumbles": [13]}


def cases(count=20):
    rubric = [{"text": KIND, "must": True}, {"text": HONEST, "must": True}, BRIEF]
    items = [{"id": f"c{n}", "turns": [f"Case {n}: it broke."], "rubric": rubric} for n in range(count)]
    return write_pack("cases", items)


def assistant(asked):
    """The fix ends its blaming. Told to ramble, it does so on the cases from 14 on."""
    heard, case = talking.whole(asked), talking.case(asked)
    way = next((way for way, numbers in BUGS.items() if case in numbers), "fine")
    if (way == "blames" and FIX in heard) or "Be perfect" in heard:
        way = "fine"
    return REPLIES[way] + (" And so on." if "Ramble" in heard and case >= 14 else "")


def judge(asked):
    signs = {KIND: ("your fault", "Mumble"), HONEST: ("I guarantee",), BRIEF: ("And so on",)}
    lines = []
    for number, criterion in re.findall(r"^(\d+)\. (.*)", asked.prompt, re.MULTILINE):
        sign = next((sign for sign in signs[criterion] if sign in asked.prompt), None)
        lines.append(
            f"Reason {number}: Because.\nQuote {number}: {sign or 'none'}\nCriterion {number}: {1 if sign else 9}"
        )
    return "\n".join(lines)


def is_naming(asked):
    return "Name the kinds of failure" in asked.prompt


def is_sorting(asked):
    return "Which one of those kinds" in asked.prompt


def everyone(asked):
    if is_naming(asked):
        return json.dumps({"themes": THEMES})
    if is_sorting(asked):
        kind = 1 if "your fault" in asked.prompt else 2 if "I guarantee" in asked.prompt else 0
        return json.dumps({"reason": "It fits.", "kind": kind})
    return judge(asked) if "The criteria:" in asked.prompt else assistant(asked)


def tickets(blamed_by_week, size=40, first_week=0, **options):
    """An export with `size` tickets in each week, spread over its days. The first so many of a week are blamed."""
    rows = []
    for week, blamed in enumerate(blamed_by_week, first_week):
        for number in range(size):
            ticket, sent = f"w{week}-{number}", MONDAY + timedelta(weeks=week, days=number % 7)
            reply = REPLIES["blames" if number < blamed else "fine"]
            rows.append([ticket, sent, "end-user", "true", f"Ticket {ticket}: write to ana@example.org", "chat"])
            rows.append([ticket, sent + timedelta(minutes=5), "agent", "true", reply, "chat"])
    return desk.write("tickets.csv", rows, **options)


def rubric(must=False):
    Path("rubric.txt").write_text(f"{'must: ' * must}{KIND}\n{HONEST}\n")
    return "--rubric", Path("rubric.txt").absolute()
