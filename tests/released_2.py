"""The commands that made `samples/released-2/home` at commit e236b58, and the scripted models that answered them.

People's votes and the notes were then given through the functions that the pages of that commit called.
"""

import re

from tests import scripted, talking

PERSON = "--person ours:person --read-feelings"
FINISHED = [
    "run scripts -m ours:warm -m ours:cold --judge ours:judge --judge ours:stern --price 1,2 --judge-price 3,4",
    f"run people -m ours:warm -m ours:cold --judge ours:judge {PERSON} --price 1,2 --person-price 1,1",
    "judge scripts -m warm -m cold --judge ours:judge --pairwise",
    "judge tickets --judge ours:judge",
    "run tickets -m ours:warm --judge ours:judge",
]
GENERATE = "generate pets -m ours:writer --dimension emotion --domain pets --drafts 2 --count 3 --price 1000,2000"
# Each was stopped by these flags, and has this many calls left.
UNFINISHED = [
    ("run scripts -m ours:late --judge ours:judge", "--limit 4", 2 * 3 + 2),
    (GENERATE, "--budget 0.7", 3 * 3 - 2),
]
PACKS = ("scripts", "people", "tickets")
FIGURES = [
    *(f"leaderboard {name}" for name in PACKS),
    *(f"leaderboard scripts --judge {judge}" for judge in ("judge", "stern", "people", "Ana")),
    "leaderboard scripts --tag language=de",
    "leaderboard scripts --by language",
    *(f"criteria {name}" for name in PACKS),
    "items scripts -m cold",
    "items people -m cold",
    "items tickets -m help-desk --no-mask",
    "compare scripts warm cold",
    "compare scripts warm cold --pairwise",
    "compare scripts warm cold --pairwise --judge people",
    "agreement scripts",
    "emotions people",
]
VIEWS = [
    *("leaderboard", "dimensions", "runs", "answers", "replies", "judgments"),
    *("transcripts", "feelings", "notes", "votes", "emotions"),
]


def rows_of(view):
    return f"FROM {view} WHERE benchmark IN {(*PACKS, 'the probe')} ORDER BY ALL"


def models(scenarios_written=0):
    writer = scripted.writer(scenarios_written)

    def answer(asked):
        if asked.model == "writer":
            return writer(asked)
        if asked.model == "stern":
            return re.sub(r": 9$", ": 7", talking.judge(asked).replace("Because", "Too little"), flags=re.MULTILINE)
        if asked.model == "cold" and "Case 5, turn 2" in asked.prompt:
            return ""
        return talking.everyone(asked)

    return answer
