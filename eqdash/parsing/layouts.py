"""Rewrites JSON, XML and tables as `name: score` lines, so that one scanner reads them all."""

import re
from itertools import groupby

from eqdash.parsing.text import Phrases

# Patterns instead of a JSON parser: models leave JSON unfinished, misquoted and wrapped in prose.
_FLAT_OBJECT = re.compile(r"\{[^{}]*\}")
_NAME_FIELD = re.compile(r"""["'](?:emotion|criterion|name|label)["'] ?: ?(?:"([^"]*)"|'([^']*)'|(\d+))""", re.I)
_SCORE_FIELD = re.compile(r"""["'](?:score|rating|intensity|value)["'] ?: ?([^\n]{1,24}?)(?:, ?["']|,?\n| ?\})""", re.I)
_KEY = re.compile(r"""(?:^|[{,] ?)(?:"([^"\n]{1,200})"|'([^'\n]{1,200})') ?:""", re.M)
_ESCAPE = re.compile(r"\\u(00[a-f][0-9a-f])", re.I)
_ELEMENT = re.compile(r"<([\w -]{1,80})>([^<>]{1,24})</\1>")
# Some servers drop line breaks: "Hurt: 7Smug: 0".
_RUN_TOGETHER = re.compile(r"(: \d{1,2})(?=[A-Z][a-z])")

_SCORE_COLUMN = re.compile(r"score|rating|intensity|first|initial|revised|final", re.I)
_RULE = re.compile(r"[-:| +]+")
_MAX_COLUMNS = 64


def as_lines(text: str, names: Phrases) -> str:
    """The normalised text, with each structured score on a line of its own."""
    text = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    text = _ELEMENT.sub(r"\n\1: \2\n", _FLAT_OBJECT.sub(_record, text))
    text = _KEY.sub(lambda key: f"\n{key[1] or key[2]}:", text)
    text = _RUN_TOGETHER.sub(r"\1\n", text)
    lines: list[str] = []
    for is_table, group in groupby(text.split("\n"), key=lambda line: "|" in line):
        block = list(group)
        lines += _table(block, names) if is_table else block
    return "\n".join(line.strip() for line in lines)


def _record(record: re.Match[str]) -> str:
    """Read {"emotion": "Hurt", "score": 7}, or the inner half of "Hurt": {"score": 7}."""
    scores = _SCORE_FIELD.findall(record[0])
    if len(scores) != 1:
        return record[0]
    name = _NAME_FIELD.search(record[0])
    if name is None:
        return f"{scores[0]}\n"
    return f"\n{name[1] or name[2] or f'Criterion {name[3]}'}: {scores[0]}\n"


def _table(lines: list[str], names: Phrases) -> list[str]:
    rows = [_cells(line) for line in lines if not _RULE.fullmatch(line)]
    if not rows:
        return []
    across = [cell for cell in rows[0] if names.opening(cell)]
    if len(across) > 1 and len(rows) > 1 and not any(map(names.opening, rows[1])):
        return _names_across(rows, names)
    if any(":" in cell for cell in across):  # Not a table: "Hurt: 7 | Smug: 0".
        return lines
    return _names_down(rows, names) or lines


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in line.strip().removeprefix("|").split("|")[:_MAX_COLUMNS]]


def _names_across(rows: list[list[str]], names: Phrases) -> list[str]:
    header = [names.opening(cell) for cell in rows[0]]
    pairs = (pair for row in rows[1:] for pair in zip(header, row, strict=False))
    return [f"{name}: {cell}" if name else cell for name, cell in pairs]


def _names_down(rows: list[list[str]], names: Phrases) -> list[str]:
    """One block of lines for each column of scores, under that column's heading."""
    header = [] if any(map(names.opening, rows[0])) else rows[0]
    wanted = {index for index, cell in enumerate(header) if index and _SCORE_COLUMN.search(cell)}
    columns: dict[int, list[str]] = {}
    for row in rows:
        at = next((index for index, cell in enumerate(row) if names.opening(cell)), len(row))
        for index in range(at + 1, len(row)):
            if index in wanted or not wanted:
                heading = header[index : index + 1]
                columns.setdefault(index, heading).append(f"{row[at]}: {row[index]}")
    return [line for index in sorted(columns) for line in columns[index]]
