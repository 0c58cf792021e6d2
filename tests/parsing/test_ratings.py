import pytest

from eqdash.parsing.ratings import read_ratings

EMOTIONS = ["Tense", "Glad", "Sore", "Bold"]
FIRST = {"Tense": 7, "Glad": 0, "Sore": 4, "Bold": 10}
REVISED = {"Tense": 8, "Glad": 1, "Sore": 3, "Bold": 9}
LINES = "Tense: 7\nGlad: 0\nSore: 4\nBold: 10"
NEW_LINES = "Tense: 8\nGlad: 1\nSore: 3\nBold: 9"


@pytest.mark.parametrize(
    "line",
    [
        "{name} = {value}",
        "{name} {value}",
        "{name}-{value}",
        "{name} ({value})",
        "{name} → {value}",
        "{name}: [{value}]",
        "{name}: <{value}>",
        "{name}: {value}.0",
        "{name}: {value} / 10",
        "{name} (0-10): {value}",
        "{name} score: {value}",
        "{name}: Score: {value}",
        "• {name}: {value} - he has waited 2 hours",
        "{name}: {value} - 2 of his lines show it",
        "> *{name}*: `{value}` because of the letter",
        "😟 {name}: {value}",
        "{name}: {value} He says as much.",
        "{name}: {value} out of 10, given his tone",
        "{name}: High ({value})",
        "{name}: He says as much. Score: {value}",
        "{name}: He says as much. {value}/10",
        "### {name}\nHe says as much in his last 2 lines.\n**Score:** {value}\n",
        "{name}\n{value}\n",
        "- emotion: {name}\n  score: {value}",
        "<{name}>{value}</{name}>",
        "<li><b>{name}</b>: {value}</li>",
        "| **{name}** | {value}/10 | 3 of his lines show it |",
        '{{"score": {value}, "emotion": "{name}"}},',
        '"{name}": {{"reason": "2 lines show it", "score": {value}}},',
        "'{name}': '{value}',",
        "{name},{value}",
        "Emotion: {name}, Score: {value}",
        "{name}:\n- {value}",
        "{name}: {value} moderate",
        "I would rate {name} at {value}.",
    ],
)
def test_a_line_is_read_in_each_layout(line: str) -> None:
    reply = "\n".join(line.format(name=name, value=value) for name, value in FIRST.items())
    assert read_ratings(reply, EMOTIONS) == (FIRST, None)


@pytest.mark.parametrize(
    "reply",
    [
        "Tense: 7Glad: 0Sore: 4Bold: 10",
        "Tense: 7 Glad: 0 Sore: 4 Bold: 10",
        "tense: 7 glad: 0 sore: 4 bold: 10",
        "Tense: 7 | Glad: 0 | Sore: 4 | Bold: 10",
        "1. Tense: 7, 2. Glad: 0, 3. Sore: 4, 4. Bold: 10",
        "Tense: seven\nGlad: zero\nSore: four\nBold: ten",
        "Tense: ７\nGlad: ０\nSore: ４\nBold: １０",
        "He would feel tense (7), glad (0), sore (4) and bold (10).",
        "| Tense | Glad | Sore | Bold |\n|--|--|--|--|\n| 7 | 0 | 4 | 10 |",
        "|Emotion|Rank|Score|\n|-|-|-|\n|Tense|2|7|\n|Glad|4|0|\n|Sore|3|4|\n|Bold|1|10|",
        '{"why": "Tense: 2 would be low", "scores": {"tense":7,"glad":0,"sore":4,"bold":10}}',
        f"Tense: he paces.\nGlad: not at all.\nSore: 2 remarks sting.\nBold: very.\n\n{LINES}",
        f"Tense: 0-10\nGlad: 0-10\nSore: 0-10\nBold: 0-10\n[End of answer]\n{LINES}",
        f"Final scores:\n{LINES}",
        f"{LINES}\n\nHis friend would be Tense: 2, I think.",
        f"{LINES}\n\nAt the end of this dialogue, Wren would feel...\n{NEW_LINES}",
        f"{LINES}\nUser: Revise them.\nRevised scores:\n{NEW_LINES}",
        f"{LINES}\n\nCritique:\nTense: 9 - this might fit too.",
        f"{LINES}\n\nHe is actually less sore than bold: 2 lines show it.",
    ],
)
def test_one_set_of_ratings_is_the_first_pass(reply: str) -> None:
    assert read_ratings(reply, EMOTIONS) == (FIRST, None)


@pytest.mark.parametrize(
    "value",
    [
        "-1",
        "−1",
        "11",
        "10.5",
        "4/5",
        "4 out of 5",
        "4%",
        "4–5",
        "4 - 5",
        "4 or 5",
        "4, maybe 5",
        "N/A",
        "high",
        "4 and 5",
        "4 or five",
        "4 5",
        "4... no, 5",
        "4 (actually 5)",
        "4 -> N/A",
        "1e1",
        "4, 5",
        "4½",
        "<5",
        "?",
        "4\nSore: 5",
        "4 (out of 5)",
        "4 on a scale of 1 to 5",
        "9" * 50,
    ],
)
def test_one_unclear_value_spoils_the_pass(value: str) -> None:
    assert read_ratings(f"Tense: 7\nGlad: 0\nSore: {value}\nBold: 10", EMOTIONS) == (None, None)


@pytest.mark.parametrize(
    "reply",
    [
        f"{LINES}\n\n{NEW_LINES}",
        f"Oren:\n{LINES}\n\nWren:\n{NEW_LINES}",
        f"{LINES}\n\nIf we reconsider it as a joke:\n{NEW_LINES}",
        f"{LINES}\n\nAfter her final line, Wren would feel:\n{NEW_LINES}",
        "1. Tense\n2. Glad\n3. Sore\n4. Bold\n5. Other",
        "Tense: 7\nNot glad: 0\nSore: 4\nBold: 10",
        "Tense: 7\nGlad: 0\nSore: 4\nOver-bold: 10",
        "Tense: 7\nGlad:\nSore: 4\nBold: 10",
        "Tense: 7\nGlad: 0\nSore: 4\nBold:",
        "Tense: 7\nGlad/Sore: 4\nBold: 10",
    ],
)
def test_ambiguous_or_incomplete_ratings_are_not_read(reply: str) -> None:
    assert read_ratings(reply, EMOTIONS) == (None, None)


@pytest.mark.parametrize(
    "rest",
    [
        f"**Revised scores:**\n\n{NEW_LINES}",
        f"Revised scores:\nHaving thought it through, I get these.\n{NEW_LINES}",
        f"Wait, I misread him. Let me correct that:\n{NEW_LINES}",
        f"On reflection, he is calmer.\n{NEW_LINES}",
        f"Here are my updated ratings:\n```\n{NEW_LINES}\n```",
        f"That's not right, so I will revise my scores:\n{NEW_LINES}",
        f"Final answer:\n{NEW_LINES}",
        f"[End of answer]\n\nCritique: Too low.\n\nRevised scores:\n{NEW_LINES}",
        f"Critique:\nTense: 9\nGlad: 9\nSore: 9\nBold: 9\n\nRevised scores:\n{NEW_LINES}",
        f"Revised scores:\n{NEW_LINES}\n\nFirst pass scores:\n{LINES}\nRevised scores:\n{LINES}",
        "Let me revise: Tense: 8, Glad: 1, Sore: 3, Bold: 9",
        "Actually, having read it again I would make it Tense: 8, Glad: 1, Sore: 3, Bold: 9.",
        "Revised Tense: 8\nRevised Glad: 1\nRevised Sore: 3\nRevised Bold: 9",
        "Revised scores:\nTense: 8 (revised)\nGlad: 1 - adjusted upwards\nSore: 3 (revised)\nBold: 9",
        f"Critique:\nAt the end of this dialogue, he is calmer.\n\nRevised scores:\n{NEW_LINES}",
        "Revised:\nTense: 7 (revised to 8)\nGlad: ~~0~~ 1\nSore: 4 → 2 → 3\nBold: 10 -> 9",
    ],
)
def test_a_marked_second_set_is_the_revised_pass(rest: str) -> None:
    assert read_ratings(f"{LINES}\n\n{rest}", EMOTIONS) == (FIRST, REVISED)


@pytest.mark.parametrize(
    "reply",
    [
        "|Emotion|First pass|Revised|\n|-|-|-|\n|Tense|7|8|\n|Glad|0|1|\n|Sore|4|3|\n|Bold|10|9|",
        "|Pass|Tense|Glad|Sore|Bold|\n|First|7|0|4|10|\n|Revised|8|1|3|9|",
        str({"first_pass": FIRST, "critique": "Too low.", "revised_scores": REVISED}),
    ],
)
def test_both_passes_are_read_from_one_table_or_object(reply: str) -> None:
    assert read_ratings(reply, EMOTIONS) == (FIRST, REVISED)


@pytest.mark.parametrize(
    "rest",
    [
        "Revised scores:",
        "Revised scores:\nTense: 8\nGlad: 1\nSo",
        "Revised scores:\nTense: 8",
        "Revised scores:\nTense: 8\nGlad: 1\nSour: 3\nBold: 9",
        "Revised scores:\nTense: 8\nGlad: 1\nSore: 3\nBold: 11",
        "Revised scores: the same, except for a little more tension.",
        "Wait, let me correct that:\nTense: 8\nGlad: 1\nSo",
    ],
)
def test_a_broken_revision_leaves_only_the_first_pass(rest: str) -> None:
    assert read_ratings(f"{LINES}\n\n{rest}", EMOTIONS) == (FIRST, None)


@pytest.mark.parametrize(
    ("rest", "changes"),
    [
        ("Revised scores: No changes.", {}),
        ("Revised scores:\nSame as above.", {}),
        ("Revised scores:\nTense: 8\nGlad: unchanged\nSore: same\nBold: no change", {"Tense": 8}),
        ("Revised scores:\nSore: 6\nThe others remain the same.", {"Sore": 6}),
        ("Correction: Sore: 6", {"Sore": 6}),
        ("Correction:\nSore: 6", {"Sore": 6}),
        ("Actually, Sore should be 6, not 4.", {"Sore": 6}),
    ],
)
def test_a_revision_that_keeps_the_rest_is_filled_from_the_first_pass(rest: str, changes: dict[str, int]) -> None:
    assert read_ratings(f"{LINES}\n\n{rest}", EMOTIONS) == (FIRST, FIRST | changes)


@pytest.mark.parametrize("first", ["Tense: 70\nGlad: 0", "Tense: <score>\nGlad: <score>"])
def test_a_revision_stands_without_a_readable_first_pass(first: str) -> None:
    reply = f"First pass scores:\n{first}\n\nRevised scores:\n{NEW_LINES}"
    assert read_ratings(reply, EMOTIONS) == (None, REVISED)


def test_keys_follow_the_spelling_and_order_asked_for() -> None:
    first, _ = read_ratings('{"on_edge": 2, "SELF PITY": 5.5}', ["Self-pity", "On edge"])
    assert list((first or {}).items()) == [("Self-pity", 5.5), ("On edge", 2)]
