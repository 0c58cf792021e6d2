"""`eqdash fetch`: a benchmark's public files and, for EQ-Bench v2, its 86 published runs as run logs."""

import json
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from eqdash import benchmarks
from eqdash.benchmarks import downloads, vera_mh
from eqdash.benchmarks.base import PublicFile
from eqdash.benchmarks.eq_bench_v2 import REPOSITORY
from eqdash.core import lookups
from eqdash.core.errors import UserError
from eqdash.core.paths import writable
from eqdash.core.records import digest, well_formed
from eqdash.core.run_settings import Settings
from eqdash.logs import runfolders, writer
from eqdash.logs.lines import Call, Header
from eqdash.tasks.ratings.item import RatingItem

WITH_RUNS = "eq-bench-v2"
_ADDED_LATER = ("eq-bench-3", "lend-an-ear", vera_mh.MODELS, vera_mh.JUDGES)


def published_runs() -> list[PublicFile]:
    rows = lookups.table("rescored/files.csv")
    return [PublicFile(f"{REPOSITORY}/results/eq-bench/{row['file']}", row["sha256"]) for row in rows]


def fetch(
    names: Sequence[str] = (),
    mirror: str = "",
    on_progress: downloads.OnProgress | None = None,
    warn: Callable[[str], None] = lambda _: None,
) -> int:
    """Install the files of the named benchmarks, or of all, and say how many were downloaded."""
    chosen = [benchmarks.find(name) for name in names] or list(benchmarks.built_in().values())
    if names and not any(benchmark.files for benchmark in chosen):
        raise UserError(f"There is nothing to fetch for {', '.join(names)}: eqdash already has all of it.")
    if vera_mh.MODELS in (benchmark.name for benchmark in chosen) and names:
        # The rated conversations are read under that name too.
        chosen.append(benchmarks.find(vera_mh.JUDGES))
    runs = published_runs() if any(benchmark.name == WITH_RUNS for benchmark in chosen) else []
    # A mirror that was made before these could be run lacks their files, and still serves for all the rest.
    is_mirrored = not names and downloads.source(mirror) != downloads.ORIGIN
    optional = [benchmark for benchmark in chosen if benchmark.name in _ADDED_LATER and is_mirrored]
    needed = [file for benchmark in chosen if benchmark not in optional for file in benchmark.files]
    count = downloads.install([*needed, *runs], mirror, on_progress)
    for benchmark in optional:
        try:
            count += downloads.install(benchmark.files, mirror, on_progress)
        except UserError:
            warn(f"The mirror lacks the files of {benchmark.name}, so that can't be run from it.")
    if runs:
        if on_progress:
            on_progress("Rescoring the published runs", None)
        _convert(runs)
    return count


def _convert(files: Sequence[PublicFile]) -> None:
    items = [item for item in benchmarks.find(WITH_RUNS).items() if isinstance(item, RatingItem)]
    with tempfile.TemporaryDirectory(prefix=".fetch-", dir=writable()) as staging:
        folder = Path(staging, "runs")
        folder.mkdir()
        for file in files:
            run = json.loads(file.local.read_bytes())
            header = _header(run)
            writer.create(
                header, _calls(run["raw_results"]["1"], items, header.settings.revise), folder / f"{header.id}.jsonl"
            )
        shutil.rmtree(runfolders.rescored_folder(), ignore_errors=True)
        folder.replace(runfolders.rescored_folder())


def _header(run: Mapping[str, Any]) -> Header:
    model = run["model_path"]
    answers = run["raw_results"]["1"]["respondent_answers"].values()
    return Header(
        id=digest(model),
        name=f"{model}@published",
        benchmark=WITH_RUNS,
        kind="ratings",
        model=model,
        endpoint=run["inference_engine"],
        settings=Settings(temperature=0.01, revise=2 * sum(bool(a.get("revised")) for a in answers) > len(answers)),
        source="rescored",
        created=datetime.fromtimestamp(run["run_completed"], UTC),
        origin="Run by EQ-Bench, and scored here from the ratings that its own reader recorded.",
    )


def _calls(results: Mapping[str, Any], items: Sequence[RatingItem], revise: bool) -> Iterator[Call]:
    """Upstream left out what it could not read, so an absent item is an unreadable one."""
    for item in items:
        passes = results["respondent_answers"].get(item.id, {})
        reply = results["raw_inference"].get(item.id)
        first = _as_recorded(item, passes.get("first_pass") or {})
        revised = _as_recorded(item, passes.get("revised") or {}) if revise else None
        yield Call(
            item=item.id,
            hash=item.hash,
            status="scored" if first or revised else "unreadable",
            reading=first,
            revised=revised,
            reply=reply and well_formed(reply),
        )


def _as_recorded(item: RatingItem, recorded: Mapping[str, str]) -> dict[str, float] | None:
    if recorded.keys() != item.ratings.keys():
        return None
    return {emotion: float(recorded[emotion]) for emotion in item.ratings}
