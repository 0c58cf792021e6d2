"""The commands that made `samples/released/home` at commit 05061a5, and the scripted models that answered them."""

import re

from tests import scripted
from tests.helpers import number, right, wrong
from tests.loopback import completion

FINISHED = [
    "run choices -m ours:good -m ours:poor --price 1,2",
    "run choices -m ours:poor --rotate",
    "run dialogues -m ours:good -m ours:poor --price 1,2",
    "run dialogues -m ours:good --revise --system Listen.",
    "run conversations -m ours:good -m ours:poor --judge ours:judge --price 1,2 --judge-price 3,4",
    "run conversations -m ours:good --judge ours:strict",
]
GENERATE = "generate pets -m ours:writer --dimension emotion --domain pets --drafts 2 --count 3 --price 1000,2000"
# Each was stopped by these flags or by a failing judge, and has this many calls left.
UNFINISHED = [
    ("run choices -m ours:late --price 1,2", "--limit 3", 5),
    ("run dialogues -m ours:mute --price 1000,2000 --concurrency 1", "--budget 0.5", 20),
    ("run conversations -m ours:late --judge ours:judge --concurrency 1", "--limit 4", 2 + 2 * 2),
    (GENERATE, "--budget 0.7", 1 + 3 * 3),
]
FIGURES = [
    *(
        f"leaderboard {name}{more}"
        for name in ("choices", "dialogues", "conversations")
        for more in ("", " --by dimension")
    ),
    *(f"items {name} -m poor" for name in ("dialogues", "conversations")),
    "items conversations -m far",
    "compare choices good far",
    "compare dialogues good poor",
    "compare conversations poor far",
    "consistency choices",
    "emotions dialogues",
]
VIEWS = ["runs", "answers", "replies"]


def models(scenarios_written=0):
    writer = scripted.writer(scenarios_written)

    def answer(asked):
        if asked.model == "writer":
            return writer(asked)
        n = number(asked)
        if asked.model in ("judge", "strict"):
            score = (9 if "Good" in asked.prompt else 5) - n % 3 - 2 * (asked.model == "strict")
            return f"Reason 1: Clear.\nCriterion 1: {score}\nReason 2: Thin.\nCriterion 2: {score - 1}"
        if "order" in asked.prompt:
            return "" if (asked.model, n) == ("poor", 0) else f"{asked.model.title()} is sorry about {n}."
        if asked.model == "mute" or (asked.model == "poor" and n == 1 and asked.body["temperature"] < 0.1):
            return "Hmm."
        if asked.model == "poor" and n == 2:
            return completion(None, "content_filter")
        if asked.model == "poor" and n % 2:
            return wrong(asked) if "curt" in asked.prompt else "Hurt: 9\nProud: 4"
        return (
            f"First pass:\nHurt: 5\nProud: 5\nRevised:\n{right(asked)}" if "Revised:" in asked.prompt else right(asked)
        )

    return answer


def without_the_judge(row):
    """Both releases copied the judge into the `runs` view's settings. The `judgments` view names it."""
    if "settings" not in row:
        return row
    return row | {"settings": re.sub(r',"judge":"[^"]*","judge_endpoint":"[^"]*"', "", row["settings"])}
