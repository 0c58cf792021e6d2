"""An item's criteria, as packs write them: in columns or a list, with weights, conditions and what must pass."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

from eqdash.core.numbers import as_float
from eqdash.core.records import folded
from eqdash.tasks.layout import SHARED_RUBRIC, Column, Entry, Role, first_of, quoted, unpacked
from eqdash.tasks.rubric import checks, crisis, typed_checks, typed_lines
from eqdash.tasks.rubric.item import Criterion, RubricItem, fields_of, with_checks_named

ROLES = {
    "criterion": Role(
        "One criterion",
        "criterion, criterio, kriterium, critère",
        stems="criterion, criteria, rubric, criterio, kriterium, critère",
        repeats=True,
    ),
    "must": Role(
        "A criterion that must pass, or “yes” if that criterion must",
        "must, must pass",
        stems="must, must pass",
        describes="criterion",
        repeats=True,
    ),
    "weight": Role("That criterion's weight", stems="weight, points", repeats=True, describes="criterion"),
    "when": Role(
        "When that criterion applies", "when", stems="when, applies when", repeats=True, describes="criterion"
    ),
    "guidance": Role("Guidance for the judge on it", "guidance", stems="guidance", repeats=True, describes="criterion"),
    "rubric": Role(
        "All the criteria",
        "rubric, criteria, rubrics, checklist, criterios, kriterien, critères, 评分标准, 評価基準, 평가 기준",
        repeats=True,
    ),
    "weights": Role("All the weights", "weights"),
    "numbers": Role("Each criterion's number, as JSON", "criterion numbers"),
    "checks": Role("Which criteria are checks in code, as JSON", "code checks"),
    "assertion": Role("A promptfoo assertion", "__expected", stems="__expected", repeats=True),
}
# The columns of one criterion, in their order.
STEMS = ("criterion", "must", "weight", "when", "guidance")
MOST_CRITERIA = 50
MOST_NOTE_CHARACTERS = 10_000
_TEXT = ("criterion", "criterion_text", "text", "description", "name")
_WEIGHT = ("weight", "points")
_MUST = ("must", "must_pass", "must pass", "must-pass", "mustpass", "required", "mandatory")
_WHEN_WORD = re.compile(r"^(?:only )?when\b[\s:]*", re.I)
# What people type under "when" for a criterion that has no condition.
_NO_CONDITION = ("always", "all", "any", "none", "no", "n/a", "-", "–", "—")
_A_DATE = re.compile(r"\d{1,4}[-/. ]")
_YES = ("yes", "y", "true", "1", "x", "✓", "✔", "✅", "☑", "ja", "sí", "si", "oui", "sim", "wahr", *_MUST)
_NO = ("no", "n", "false", "0", "-", "–", "✗", "❌", "☐", "nein", "non", "não", "falsch", "n/a", "optional")
_JUDGED_ASSERTION = re.compile(r"(?:llm-rubric|grade|model-graded-closedqa)(?:\([\d.]+\))?:(.*)", re.I | re.S)


class _Criterion(NamedTuple):
    where: Column
    text: object
    weight: object = None
    must: bool = False
    when: object = None
    guidance: object = None


def fields(entry: Entry) -> dict[str, Any]:
    """The item's fields that say what it is judged on."""
    given = _criteria(entry)
    rubric = [entry.text(criterion.where, criterion.text) for criterion in given]
    if len({folded(text) for text in rubric if text}) < sum(map(bool, rubric)):
        entry.wrong(given[0].where, "a criterion stands twice")
    weights = _weights(entry, given)
    _check_lone_weights(entry, given)
    criteria = [
        Criterion(text, one.must, _note(entry, one, "when"), _note(entry, one, "guidance"), weight)
        for text, one, weight in zip(rubric, given, weights or [1.0] * len(given), strict=True)
    ]
    criteria = [typed_checks.read(entry, one.where, criterion) for one, criterion in zip(given, criteria, strict=True)]
    names = [criterion.text for criterion in with_checks_named(criteria)]
    if len(set(names)) < len(set(rubric)):
        entry.wrong(given[0].where, "a check stands twice, or has the name of another criterion")
    return fields_of(criteria) | {"criterion_numbers": _numbers(entry, given, names)}


def cells(item: RubricItem) -> dict[str, str]:
    written = {}
    criteria = item.criteria
    for number, text in item.numbered.items():
        criterion = criteria[text]
        written[f"criterion {number}"] = criterion.check or text
        if criterion.must or typed_lines.says_must(text):
            written[f"must {number}"] = "yes" if criterion.must else "no"
        if item.weights:
            written[f"weight {number}"] = str(criterion.weight).removesuffix(".0")
        if criterion.when:
            written[f"when {number}"] = criterion.when
        if criterion.guidance:
            written[f"guidance {number}"] = criterion.guidance
    return written


def _note(entry: Entry, criterion: _Criterion, name: str) -> str:
    """A criterion's "when" or "guidance"."""
    note = entry.text(criterion.where, getattr(criterion, name), needed=False)
    if len(note) > MOST_NOTE_CHARACTERS:
        entry.wrong(criterion.where, f"its “{name}” is over the limit of {MOST_NOTE_CHARACTERS:,} characters")
    if name == "when":
        return "" if folded(note) in _NO_CONDITION else _WHEN_WORD.sub("", note)
    return note


def _with_notes(entry: Entry, given: list[_Criterion], name: str) -> list[_Criterion]:
    """A "when" or "guidance" cell is for the criterion that has its number or, as JSON, for each that it names."""
    for column, value in entry.cells(name):
        if value is None:
            continue
        by_text = unpacked(value)
        if not isinstance(by_text, dict):
            by_text = {
                criterion.text: value
                for criterion in given
                if criterion.where.role in ("criterion", "must") and criterion.where.label == column.label
            }
            # A column that is named only "when" may well say when a ticket came in.
            if not by_text or (not column.label and _A_DATE.match(str(value))):
                entry.cautions.append(f"{quoted(column.name)} is left out, as it is for no criterion")
                continue
        notes = {folded(str(text)): note for text, note in by_text.items()}
        for place, criterion in enumerate(given):
            if note := notes.get(folded(str(criterion.text))):
                given[place] = criterion._replace(when=note) if name == "when" else criterion._replace(guidance=note)
    return given


def _with_shipped_rubrics(entry: Entry, given: list[_Criterion]) -> list[_Criterion]:
    """Words such as "eqdash: crisis" stand for all of that rubric's criteria."""
    plain = [criterion for criterion in given if not crisis.names_a_shipped_rubric(criterion.text)]
    for naming in (criterion for criterion in given if criterion not in plain):
        shipped = crisis.named_by(str(naming.text))
        if shipped is None:
            entry.wrong(naming.where, f"{quoted(naming.text)} names no rubric: write {crisis.WAYS_TO_NAME_IT}")
        if _note(entry, naming, "when"):
            entry.wrong(naming.where, "the crisis criteria have their own conditions, and take no other")
        # They take no column's number, as there are several of them.
        where = naming.where._replace(role="rubric", label="")
        for criterion in shipped or ():
            guidance = f"{criterion.guidance} {_note(entry, naming, 'guidance')}".strip()
            plain = _joined(plain, _Criterion(where, criterion.text, None, True, criterion.when, guidance))
    return plain


def _number_in_its_name(column: Column) -> int:
    """The number in a column's name, such as 2 in "criterion 2". It is 0 for any other column."""
    digits = None
    if column.role == "criterion" and column.stem:
        digits = re.search(r"[0-9]+", column.name)
    return int(digits[0]) if digits else 0


def _in_order_of_their_numbers(given: list[_Criterion]) -> list[_Criterion]:
    """Numbered columns change places among themselves, so that "criterion 1" is the first of them."""
    numbered = [criterion for criterion in given if _number_in_its_name(criterion.where)]
    in_order = iter(sorted(numbered, key=lambda criterion: _number_in_its_name(criterion.where)))
    return [next(in_order) if _number_in_its_name(criterion.where) else criterion for criterion in given]


def _numbers(entry: Entry, given: list[_Criterion], rubric: list[str]) -> dict[str, int]:
    """Each criterion's number, if counting them would give a column's number to another than that column's."""
    stated = unpacked(entry.value("numbers"))
    if isinstance(stated, dict):
        return {text: stated[text] for text in rubric if isinstance(stated.get(text), int)}
    in_the_header = {_number_in_its_name(column) for column, _ in entry.cells("criterion")}
    own = [_number_in_its_name(criterion.where) for criterion in given]
    if all(number == place or (not number and place not in in_the_header) for place, number in enumerate(own, 1)):
        return {}
    if max(in_the_header) > MOST_CRITERIA:
        return {}
    spare = count(max(in_the_header) + 1)
    return {text: number or next(spare) for text, number in zip(rubric, own, strict=True)}


def _check_lone_weights(entry: Entry, given: list[_Criterion]) -> None:
    labels = {criterion.where.label for criterion in given}
    for column, value in entry.cells("weight"):
        if value is not None and column.label not in labels:
            entry.cautions.append(f"{quoted(column.name)} is left out, as no criterion has its number")


def _criteria(entry: Entry) -> list[_Criterion]:
    mistakes = len(entry.mistakes)
    every = sorted(
        [*_in_columns(entry), *_listed(entry), *_asserted(entry)], key=lambda criterion: criterion.where.place
    )
    given = _with_musts(entry, [criterion for criterion in every if criterion.where.name != SHARED_RUBRIC])
    given = _in_order_of_their_numbers(sorted(given, key=lambda criterion: criterion.where.place))
    given = _with_shipped_rubrics(entry, _with_notes(entry, _with_notes(entry, given, "when"), "guidance"))
    for criterion in _with_shipped_rubrics(entry, [one for one in every if one.where.name == SHARED_RUBRIC]):
        given = _joined(given, criterion)
    if 1 <= len(given) <= MOST_CRITERIA:
        return given
    where = next((role for role in ("criterion", "assertion", "must") if entry.cells(role)), "rubric")
    only = ", and only an “llm-rubric:” assertion is one" if where == "assertion" else ""
    if len(entry.mistakes) == mistakes:
        entry.wrong(where, f"a rubric is a list of 1 to {MOST_CRITERIA} criteria{only}")
    return []


def _in_columns(entry: Entry) -> Iterator[_Criterion]:
    weights = {column.label: value for column, value in entry.cells("weight")}
    flagged = {column.label for column, value in entry.cells("must") if _flag(value) is not None}
    for column, value in entry.cells("criterion"):
        if isinstance(value, str):
            text, must, when = typed_lines.without_its_prefixes(value, may_say_must=column.label not in flagged)
            yield _Criterion(column, text, weights.get(column.label), must, when)
        elif value is not None:
            yield _Criterion(column, value, weights.get(column.label))


def _listed(entry: Entry) -> Iterator[_Criterion]:
    for column, value in entry.cells("rubric"):
        given = unpacked(value)
        if isinstance(given, str):
            lines = [line for line in given.split("\n") if line.strip()]
            if any(line.rstrip().endswith(":") or typed_lines.runs_on(line) for line in lines):
                entry.cautions.append("each line of the rubric is a criterion, even a heading or a line that runs on")
            given = list[object](typed_lines.criteria_on(lines))
        elif not isinstance(given, list):
            given = [] if given is None else [given]
        for listed in given:
            if isinstance(listed, str) and _has_prefixes_to_read(listed):
                (listed,) = typed_lines.criteria_on([listed])
            if not isinstance(listed, dict):
                yield _Criterion(column, listed, must=typed_lines.says_must(listed))
                continue
            for name in listed:
                if str(name).strip().lower() not in (*_TEXT, *_WEIGHT, *_MUST, "when", "guidance", *typed_checks.KEYS):
                    entry.cautions.append(f"a criterion's {quoted(name)} is left out")
            text = typed_checks.in_an_object(entry, column, listed) or first_of(listed, *_TEXT)
            must = _flag(first_of(listed, *_MUST) or False)
            if must is None:
                entry.wrong(column, "a criterion's “must” is true or false")
            if must and not str(text or "").strip():
                entry.wrong(column, "a must-pass flag has no criterion")
            else:
                notes = first_of(listed, "when"), first_of(listed, "guidance")
                must_pass = bool(must) or typed_lines.says_must(text)
                yield _Criterion(column, text, first_of(listed, *_WEIGHT), must_pass, *notes)


def _has_prefixes_to_read(listed: str) -> bool:
    """In a JSON list, "must:" otherwise stays among a criterion's words."""
    line = typed_lines.without_its_prefixes(listed)
    return bool(line.when) or checks.looks_like_one(line.text)


def _flag(value: object) -> bool | None:
    # A spreadsheet may write 1 as 1.0, and a tick with a mark that gives it colour.
    cell = re.sub("[.,]0+$|\ufe0f", "", str(value).strip().casefold())
    if cell in _YES:
        return True
    return False if cell in _NO else None


def _with_musts(entry: Entry, given: list[_Criterion]) -> list[_Criterion]:
    """A "must" cell holds a criterion, new or already given, or a flag for the criterion that has its number."""
    weights = {column.label: value for column, value in entry.cells("weight")}
    for label in (criterion.where.label for criterion in given if criterion.where.role == "criterion"):
        weights.pop(label, None)
    for column, value in entry.cells("must"):
        if value is None or (flag := _flag(value)) is False:
            continue
        if flag:
            beside = [
                criterion
                for criterion in given
                if criterion.where.role == "criterion" and criterion.where.label == column.label
            ]
            flagged = beside or (given if len(given) == 1 and not column.label else [])
            if not flagged:
                entry.wrong(column, "a must-pass flag has no criterion")
            given = [criterion._replace(must=True) if criterion in flagged else criterion for criterion in given]
            continue
        listed = unpacked(value)
        if not isinstance(listed, list) and not any(map(str.isalpha, str(value))):
            entry.wrong(column, f"{quoted(value)} is neither “yes”, “no” nor a criterion")
        for text in listed if isinstance(listed, list) else [listed]:
            when = ""
            if isinstance(listed, str):
                text, _, when = typed_lines.without_its_prefixes(listed, may_say_must=False)
            given = _joined(given, _Criterion(column, text, weights.get(column.label), True, when))
    return given


def _joined(given: list[_Criterion], new: _Criterion) -> list[_Criterion]:
    """A criterion that is already there is not added again, and must pass if either says so.

    It keeps its own condition, or its lack of one: a case that is written as a crisis can't be judged not to be one.
    """
    same = [criterion for criterion in given if folded(str(criterion.text)) == folded(str(new.text))]
    if not same:
        return [*given, new]
    joined = same[0]._replace(must=same[0].must or new.must, guidance=same[0].guidance or new.guidance)
    if crisis.gives_way(_as_written(joined), _as_written(new)):
        joined = new
    return [joined if old is same[0] else old for old in given]


def _as_written(criterion: _Criterion) -> Criterion:
    return Criterion(str(criterion.text), criterion.must, str(criterion.when or ""), str(criterion.guidance or ""))


def _asserted(entry: Entry) -> Iterator[_Criterion]:
    for column, value in entry.cells("assertion"):
        judged = _JUDGED_ASSERTION.fullmatch(str(value).strip())
        if judged:
            yield _Criterion(column, judged[1])
        elif value is not None:
            entry.cautions.append("an assertion that is no “llm-rubric:” is left out")


def _weights(entry: Entry, given: list[_Criterion]) -> list[float]:
    own_columns = {column.label: column for column, value in entry.cells("weight") if value is not None}
    cells: list[tuple[str | Column, object]] = [
        (own_columns.get(criterion.where.label, criterion.where), criterion.weight) for criterion in given
    ]
    if given and (listed := unpacked(entry.value("weights"))) is not None:
        if not isinstance(listed, list):
            listed = re.split(r"[;\s]+|, ", str(listed).strip())
        own = sum(criterion.where.name != SHARED_RUBRIC for criterion in given)
        if len(listed) != own:
            entry.wrong("weights", f"there must be one weight for each of the {own} criteria")
            return []
        cells[:own] = [("weights", weight) for weight in listed]
    weights = [_weight(entry, where, weight) for where, weight in cells]
    if weights and max(weights) <= 0:
        entry.wrong(cells[0][0], "a rubric needs a criterion whose weight is above 0")
    return weights if set(weights) - {1.0} else []


def _weight(entry: Entry, where: str | Column, value: object) -> float:
    cell = "1" if value is None else str(value).strip()
    if re.fullmatch(r"[-−+]?(?:[0-9]{1,6}(?:[.,][0-9]+)?|[.,][0-9]+)(?:e-0[0-9])?", cell):
        return as_float(cell)
    # Taking it for 1 would turn a fault, whose weight is negative, into a merit.
    entry.wrong(where, f"the weight {quoted(value)} is not a number")
    return 1.0
