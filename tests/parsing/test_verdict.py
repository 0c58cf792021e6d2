import json

import pytest

from eqdash.parsing.verdict import read_verdict

SCORES = {
    "Flat": 2,
    "Flat Imagery": 3,
    "Lively Voice/Pace": 8,
    "Wit & Warmth": 6.5,
    "Hard-won Ending": 0,
    "Fresh; Not Borrowed": 10,
    "Keeps the narrator's (odd) habits, start to end": 7,
}
RUBRIC = [f"Criterion {number}" for number in range(1, 13)]
ANALYSIS = "Flat: 3 of the scenes drag.\nThe reference would get Wit & Warmth: 9, and its 2 leads shine.\n\n"


@pytest.mark.parametrize(
    "line",
    [
        "{name}: {value}",
        "- **{name}:** {value}/10",
        "12. {name} – {value}",
        "{name}: [{value}]",
        "{name} (lower is better): {value}",
        "{name}: {value} (in 2 places)",
        "| {name} | {value} |",
        "{name}: What the prompt says of it.: {value}",
        "**{name}**\nThe 3 scenes bear this out well enough.\nScore: {value}\n",
    ],
)
def test_scores_after_an_analysis_are_read_in_each_layout(line: str) -> None:
    reply = ANALYSIS + "\n".join(line.format(name=name, value=value) for name, value in SCORES.items())
    assert read_verdict(reply, list(SCORES)) == SCORES


def test_a_json_verdict_is_read() -> None:
    assert read_verdict(json.dumps({"analysis": ANALYSIS, "scores": SCORES}), list(SCORES)) == SCORES


def test_a_name_is_known_through_small_changes_of_punctuation() -> None:
    reply = "lively voice / pace: 8\nWit and Warmth: 6\nHard won ending: 1"
    assert read_verdict(reply, list(SCORES)) == {"Lively Voice/Pace": 8, "Wit & Warmth": 6, "Hard-won Ending": 1}


@pytest.mark.parametrize(
    "line",
    [
        "Flat: N/A",
        "Flat: Not applicable (0)",
        "Flat: 0 (N/A)",
        "Flat: 0 (not applicable, as there is no dialogue)",
        "Flat: N/A\nScore: 0",
        "Flat: 11",
        "Flat: -2",
        "Flat: 4-5",
        "Flat: 4\nFlat: 6",
        "Flat: 4\nFlat: N/A",
        "Flat: [Score 0-10]",
        "Flat Dialogue: 4",
        "Never Flat: 4",
        "Flat: 3-act plots often are.",
        "Flat: 2 or 3 scenes are.",
        "Flat: worse than the reference (9/10).",
        "Flat:\n1. The opening drags.",
        "Flat: somewhat.\nOverall score: 6",
        "Flat: somewhat.\nPacing\nScore: 6",
        "I first thought Flat: 4 but changed my mind.",
    ],
)
def test_a_criterion_without_one_clear_score_is_left_out(line: str) -> None:
    assert read_verdict(f"{line}\nWit & Warmth: 6", list(SCORES)) == {"Wit & Warmth": 6}


@pytest.mark.parametrize(
    "reply",
    [
        "Flat: 4\nWit & Warmth: 6\n\nCorrection:\nFlat: 5",
        "Flat: 5\nWit & Warmth: 6\n\nFlat: 5",
        "<think>Flat: 1</think>Flat: 5\nWit & Warmth: 6",
        "Flat: 2 or 3 scenes are.\n\nScores:\nFlat: 5\nWit & Warmth: 6",
        "Flat: 5, Wit & Warmth: 6",
        "Flat: 5\nThe talk opens so:\nUser: I feel low.\nWit & Warmth: 6",
        "Flat: 5, Pacing: 2, Wit & Warmth: 6",
    ],
)
def test_the_settled_score_counts(reply: str) -> None:
    assert read_verdict(reply, list(SCORES)) == {"Flat": 5, "Wit & Warmth": 6}


@pytest.mark.parametrize(
    "layout",
    [
        "Reason {n}: It gives 3 tips, unlike Criterion 2: 9 of them.\nCriterion {n}: {value}",
        "**Reason {n}:** Warm.\n**Criterion {n}:** {value}/10\n",
        "Reason {n}: Warm. Criterion {n}: {value}",
        "Criterion {n} (warmth): {value}",
        "Criterion {n} - Warmth: {value}",
        "Criterion {n}: Names the feeling\nReason {n}: It does so twice.\nCriterion {n}: {value}",
        "### Criterion {n}\nReason: It does so twice.\nScore: {value}",
        '{{"criterion": {n}, "reason": "Warm.", "score": {value}}}',
    ],
)
def test_numbered_criteria_are_told_apart(layout: str) -> None:
    reply = "\n".join(layout.format(n=n, value=n % 11) for n in range(1, 13))
    assert read_verdict(reply, RUBRIC) == {f"Criterion {n}": n % 11 for n in range(1, 13)}


@pytest.mark.parametrize("reply", ["", "A fine story: 8/10.", "Criterion 13: 5", "Criterion 1-3", "Criterion 1.5"])
def test_a_reply_with_no_known_score_gives_an_empty_verdict(reply: str) -> None:
    assert read_verdict(reply, RUBRIC) == {}
