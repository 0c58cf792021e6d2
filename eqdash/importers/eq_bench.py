"""Upstream EQ-Bench: its raw_results.json, with EQ-Bench and Judgemark runs, and its published run files."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from eqdash.core.errors import UserError
from eqdash.core.run_settings import Settings
from eqdash.importers.base import File, Hints, ImportedReply, ImportedRun
from eqdash.tasks import ratings
from eqdash.tasks.ratings.item import RatingItem

_ORIGIN = "Asked by EQ-Bench's own program"
_GGUF_QUANTISATION = re.compile(r"(?<![A-Za-z0-9])(?:I?Q\d(?:_[A-Z0-9]{1,3})*|B?F16)(?![A-Za-z0-9])", re.IGNORECASE)


def recognises(file: File) -> bool:
    if file.text.startswith("Run ID, Benchmark Completed"):
        raise UserError(f"{file.path} holds totals and no replies: import the raw_results.json beside it.")
    content = file.json if isinstance(file.json, dict) else {}
    return {"index_string", "raw_results"} <= content.keys() or any(
        isinstance(run, dict) and {"run_metadata", "iterations"} <= run.keys() for run in content.values()
    )


def runs(file: File, hints: Hints) -> Iterator[ImportedRun]:
    imported = list(_published(file.json, hints) if "raw_results" in file.json else _raw(file.json, hints))
    if not imported:
        raise UserError(f"{file.path} holds no English EQ-Bench v2 run and no Judgemark run.")
    yield from imported


def _published(run: dict[str, Any], hints: Hints) -> Iterator[ImportedRun]:
    if run.get("eqbench_version", "v2") == "v2":
        for iteration in run["raw_results"].values():
            imported = _ratings(hints, run, iteration, finished=True)
            imported.score = run.get("benchmark_score") if len(run["raw_results"]) == 1 else None
            if run.get("run_completed"):
                imported.created = datetime.fromtimestamp(run["run_completed"], UTC)
            else:
                imported.created = None
            yield imported


def _raw(runs: dict[str, Any], hints: Hints) -> Iterator[ImportedRun]:
    for key, run in runs.items():
        # The metadata's `eq_bench_version` holds the benchmark's name, so the version comes from the key.
        parts, about = key.split("--"), run["run_metadata"]
        for iteration in run["iterations"].values():
            if "judgemark" in parts[1:2]:
                imported = _verdicts(hints, about["judge_model"], iteration["judgemark_results"])
                imported.score = run.get("judgemark_results", {}).get("extended_metrics", {}).get("aggregate_score")
                yield imported
            elif "v2" in parts[1:2] and about.get("language", "en") == "en":
                totals = iteration.get("benchmark_results_fullscale")
                imported = _ratings(hints, about, iteration, finished=bool(totals))
                imported.score = totals.get("final_score") if totals else None
                yield imported


def _ratings(hints: Hints, about: dict[str, Any], iteration: dict[str, Any], finished: bool) -> ImportedRun:
    """Upstream keeps no reply that it could not parse, so in a finished run an absent item was unreadable."""
    benchmark = hints.open("eq-bench-v2")
    answers = iteration.get("respondent_answers", {})
    revise = 2 * sum(bool(passes.get("revised")) for passes in answers.values()) > len(answers)
    replies = [
        ImportedReply(
            item, iteration["raw_inference"].get(item.id), _score(item, answers.get(item.id, {}).get("first_pass"))
        )
        for item in benchmark.items()
        if isinstance(item, RatingItem) and (finished or item.id in iteration["raw_inference"])
    ]
    return ImportedRun(
        benchmark=benchmark,
        model=_with_variant(hints.model or about["model_path"], about),
        origin=f"{_ORIGIN}, with up to three tries an item.",
        replies=replies,
        settings=Settings(temperature=0.01, revise=revise),
        has_item_scores=bool(answers),
    )


def _with_variant(model: str, about: dict[str, Any]) -> str:
    """A model's name with its adapter and quantisation, which make it another model."""
    lora, bits = (str(about.get(name) or "").strip() for name in ("lora_path", "bitsandbytes_quant"))
    # A GGUF quantisation shows only in which of the repository's files were downloaded.
    files = _GGUF_QUANTISATION.findall(str(about.get("include_patterns") or ""))
    parts = [f"LoRA {lora.strip('/')}" if lora.lower() not in ("", "none") else "", bits, *files]
    variant = ", ".join(dict.fromkeys(part for part in parts if part.lower() not in ("", "none")))
    # A slash would be taken for the end of the publisher's name.
    return f"{model} ({variant.replace('/', '_')})" if variant else model


def _score(item: RatingItem, recorded: dict[str, str] | None) -> float | None:
    if not recorded or recorded.keys() != item.ratings.keys():
        return None
    return ratings.score(item, {emotion: float(rating) for emotion, rating in recorded.items()})


def _verdicts(hints: Hints, judge: str, writers: dict[str, Any]) -> ImportedRun:
    benchmark, replies = hints.open("judgemark-v1"), []
    for item in benchmark.items():
        verdict = writers.get(item.dimension, {}).get("judge_model_response", {}).get(item.id.rpartition("/")[2])
        if verdict:
            replies.append(ImportedReply(item, verdict if isinstance(verdict, str) else "\n\n".join(verdict)))
    return ImportedRun(
        benchmark=benchmark,
        model=hints.model or judge,
        origin=f"{_ORIGIN}, with its own judging prompt.",
        replies=replies,
        settings=Settings(temperature=0.01),
        rules=["upstream's aggregate score has had several formulas, and eqdash uses the published board's"],
    )
