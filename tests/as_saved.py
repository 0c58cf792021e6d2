"""The small files in cases/faults, in each way that a spreadsheet may have saved them."""

import csv
import io
from pathlib import Path

import pytest

from tests.helpers import TESTS

CASES = TESTS / "cases" / "faults"
WAYS = ["as it is", "semicolons in UTF-16, in capitals", "tabs, under a title, with empty rows"]
# The quick tier tries only the first.
EACH_WAY = [WAYS[0], *(pytest.param(way, marks=pytest.mark.slow) for way in WAYS[1:])]


def saved(name, way=WAYS[0]):
    text, path = (CASES / name).read_text(encoding="utf-8"), Path(name).absolute()
    encoding = "utf-16" if way == WAYS[1] else "utf-8"
    if name.endswith(".csv") and way != WAYS[0]:
        header, *rows = csv.reader(io.StringIO(text))
        out = io.StringIO()
        if way == WAYS[1]:
            csv.writer(out, delimiter=";").writerows([[column.upper() for column in header], *rows])
        else:
            csv.writer(out, delimiter="\t").writerows([["Export of March"], [], header, [], *rows, [""] * len(header)])
        text = out.getvalue()
    path.write_text(text, encoding=encoding, newline="")
    return path
