"""A promptfoo test's `llm-rubric` assertions as criteria, and their results as grades."""

from collections.abc import Sequence
from typing import Any

from eqdash.core.records import folded
from eqdash.importers.base import Grade
from eqdash.importers.tools.promptfoo_prompts import PLACEHOLDER, Row, as_text
from eqdash.packs.shared_rubric import Criteria

# How each type is worded as a criterion. promptfoo has already turned the second's score round.
_RUBRICS = {"llm-rubric": "{}", "not-llm-rubric": "This is not so: {}"}


def of(row: Row) -> list[dict[str, Any]]:
    """A test's assertions, with those of any `assert-set` in its place."""
    given = (row.get("testCase") or {}).get("assert") or []
    return [
        inner
        for assertion in given
        for inner in (assertion["assert"] if assertion["type"] == "assert-set" else [assertion])
    ]


def _is_a_criterion(assertion: dict[str, Any]) -> bool:
    return assertion.get("type") in _RUBRICS and assertion.get("weight") != 0


def graded(row: Row) -> list[dict[str, Any]]:
    """The results of a row's rubric assertions. Those in a set also stand here on their own."""
    every = (row.get("gradingResult") or {}).get("componentResults") or []
    return [result for result in every if _is_a_criterion(result.get("assertion") or {})]


def _criterion(row: Row, assertion: dict[str, Any], rendered: object = None) -> str:
    """A failed call has no rendered assertions, so there a plain `{{name}}` is filled in here."""
    given = row.get("vars") or {}
    text = as_text(rendered or assertion.get("value") or "")
    if rendered:
        filled = text
    else:
        filled = PLACEHOLDER.sub(lambda match: as_text(given.get(match[1].strip(), match[0])), text)
    return _RUBRICS[assertion["type"]].format(filled.strip())


def _graded_criterion(row: Row, result: dict[str, Any]) -> str:
    return _criterion(row, result["assertion"], (result.get("metadata") or {}).get("renderedAssertionValue"))


def grades(row: Row) -> dict[str, Grade]:
    """The grades on a row. Empty if the grader failed on any criterion, which promptfoo scores as 0."""
    results = graded(row)
    if any((result.get("metadata") or {}).get("graderError") or not 0 <= result["score"] <= 1 for result in results):
        return {}
    return {
        _graded_criterion(row, result): Grade(round(10 * result["score"], 9), str(result.get("reason") or ""))
        for result in results
    }


def other_types(row: Row) -> set[str]:
    return {assertion["type"] for assertion in of(row)} - _RUBRICS.keys()


def criteria(rows: Sequence[Row]) -> Criteria:
    """Those of the one test that these rows are of, as they were graded if any row was."""
    row = max(rows, key=lambda row: len(graded(row)))
    listed = [(_graded_criterion(row, result), result["assertion"]) for result in graded(row)]
    listed = listed or [(_criterion(row, assertion), assertion) for assertion in of(row) if _is_a_criterion(assertion)]
    return list(
        {folded(text): {"text": text, "weight": assertion.get("weight", 1)} for text, assertion in listed}.values()
    )
