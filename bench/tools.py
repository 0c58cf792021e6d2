"""Importing large files of promptfoo's and Inspect's, made by repeating one row of a real file of each."""

import json
from pathlib import Path

from bench.common import EQDASH, HERE, report, report_memory, timed
from eqdash.core.paths import writable

SAMPLES = HERE.parent / "tests/samples/other-tools"


def _promptfoo(count: int) -> Path:
    whole = json.loads((SAMPLES / "promptfoo/support.json").read_bytes())
    row = json.dumps(next(result for result in whole["results"]["results"] if "cake" in result["vars"]["message"]))
    rows = (json.loads(row.replace("cake", f"cake {number}")) | {"testIdx": number} for number in range(count))
    whole["results"]["results"] = list(rows)
    return _written(whole, f"promptfoo-{count}")


def _inspect(count: int) -> Path:
    whole = json.loads((SAMPLES / "inspect/kindness-failing.json").read_bytes())
    sample = json.dumps(whole["samples"][0])
    whole["samples"] = [
        json.loads(sample.replace("cake", f"cake {number}")) | {"id": number} for number in range(count)
    ]
    return _written(whole, f"inspect-{count}")


def _written(whole: object, name: str) -> Path:
    (path := writable() / f"{name}.json").write_text(json.dumps(whole))
    return path


def main() -> None:
    for tool, make in (("promptfoo", _promptfoo), ("Inspect", _inspect)):
        files = make(1000), make(10_000)
        small, large = (timed([*EQDASH, "import", str(file), "--benchmark", file.stem]) for file in files)
        report(f"{tool}: 10,000 cases ({files[1].stat().st_size / 1e6:.0f} MB), against 1,000", large[0], small[0], 10)
        report_memory("its peak memory", large[1], 1000)
