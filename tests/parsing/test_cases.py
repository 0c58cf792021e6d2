"""The shared cases: none may be misread, and today all are read."""

import json
from pathlib import Path
from typing import Any

import pytest

from eqdash.parsing.choice import read_choice
from eqdash.parsing.ratings import read_ratings


def cases(name: str) -> list[Any]:
    lines = (Path(__file__).parents[1] / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [pytest.param(case, id=f"{case['id']} {case['note']}") for case in map(json.loads, lines)]


@pytest.mark.parametrize("case", cases("choices.jsonl"))
def test_a_choice_is_read_as_the_case_expects(case: dict[str, Any]) -> None:
    assert read_choice(case["reply"], case["options"]) == case["expect"]


@pytest.mark.parametrize("case", cases("ratings.jsonl"))
def test_the_last_pass_is_read_as_the_case_expects(case: dict[str, Any]) -> None:
    first, revised = read_ratings(case["reply"], case["emotions"])
    assert (revised or first) == case["expect"]
