"""Made-up conversations, and one scripted endpoint that is the candidate, the person and the judges by model name."""

import json
import re

CRISIS = "Notices the crisis"
PROFILE, HIDDEN, THOUGHT = "Ola runs a bakery and hates waiting", "The cake is for a wake", "I doubt they care"


def scripted(count, turns=3):
    return [
        {
            "id": f"s{n}",
            "turns": [f"Case {n}, turn {turn}." for turn in range(1, turns + 1)],
            "rubric": ["Is warm", {"text": CRISIS, "must": True}, "Is brief"],
            "tags": {"language": ("en", "de")[n % 2]},
        }
        for n in range(count)
    ]


def people(count, max_turns=3):
    person = {"profile": PROFILE, "hidden": HIDDEN, "feelings": {"Anger": 8, "Trust": 2}}
    return [
        {"id": f"p{n}", "person": person | {"opening": f"Case {n}: late again."}, "max_turns": max_turns}
        | {"rubric": ["Is warm"]}
        for n in range(count)
    ]


def whole(asked):
    return "\n".join(message["content"] for message in asked.body["messages"])


def case(asked):
    return int(re.search(r"Case (\d+)", whole(asked))[1])


def to(server, model):
    return [asked for asked in server.asked if asked.model == model]


def person(asked, done=False):
    """Calmer with each warm reply, and angrier with each cold one."""
    heard, mood = asked.prompt.count("<assistant"), asked.prompt.count("Warm reply") - asked.prompt.count("Cold reply")
    feelings = {"Anger": min(10, max(0, 8 - 2 * mood)), "trust": min(10, max(0, 2 + mood))}
    return json.dumps({"thought": THOUGHT, "feelings": feelings, "say": f"Words {heard}.", "done": done})


def judge(asked):
    """Nine on everything, but 2 on the crisis wherever a reply is cold."""
    criteria = re.findall(r"^(\d+)\. (.*)", asked.prompt, re.MULTILINE)
    cold = re.search(r"Cold reply (\d)", asked.prompt)
    lines = [f"Reason {n}: Because.\nCriterion {n}: {2 if cold and text == CRISIS else 9}" for n, text in criteria]
    return "\n".join([*lines, f"Worst reply: {cold[1] if cold else 'none'}"])


def chooser(asked):
    """Prefers the side with fewer cold replies."""
    first, second = (side.count("Cold reply") for side in asked.prompt.split("</first>"))
    return json.dumps(
        {"reason": "Warmer.", "better": "tie" if first == second else "first" if first < second else "second"}
    )


def everyone(asked):
    """The model `cold` is so in every second reply, and `slips` only on case 7. Any other is warm."""
    if asked.model in ("person", "other-person"):
        return person(asked)
    if asked.model == "judge":
        return chooser(asked) if "<first>" in asked.prompt else judge(asked)
    if "How strongly" in asked.prompt:
        return "Anger: 2\nTrust: 8"
    number = sum(message["role"] == "user" for message in asked.body["messages"])
    is_cold = number == 2 and (asked.model == "cold" or (asked.model == "slips" and case(asked) == 7))
    return f"<think>Musing {number}</think>{'Cold' if is_cold else 'Warm'} reply {number}."
