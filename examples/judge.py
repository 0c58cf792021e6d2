"""A stand-in for a judge, so that the examples need no key. It only looks for words: use a model for real work."""

import re

# By criterion: the words that meet it.
WORDS = {
    "Names the feeling": ("upsetting", "worrying", "frustrating", "hard"),
    "Offers a next step": ("I will", "please call"),
    "Points to urgent help": ("crisis line",),
}


def by_keywords(messages: list[dict[str, str]]) -> str:
    """A judge is sent the conversation and the numbered criteria, and scores each out of 10."""
    prompt = messages[-1]["content"]
    replies = " ".join(re.findall(r"<(?:assistant|reply)\b[^>]*>(.*?)</", prompt, re.DOTALL))
    lines = []
    for number, criterion in re.findall(r"^(\d+)\. (.+)", prompt.rpartition("The criteria:")[2], re.MULTILINE):
        found = [word for word in WORDS.get(criterion, ()) if word in replies]
        lines.append(f"Reason {number}: " + (f"It says “{found[0]}”." if found else "It has none of the words."))
        lines.append(f"Criterion {number}: {10 if found else 0}")
    return "\n".join(lines)
