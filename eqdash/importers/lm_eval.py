"""lm-evaluation-harness's `eq_bench` task: a samples file, and the results file that names the model."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import PurePath
from statistics import fmean
from typing import Any

from eqdash.core.errors import UserError
from eqdash.core.run_settings import Settings
from eqdash.importers.base import File, Hints, ImportedReply, ImportedRun, squeezed
from eqdash.tasks.ratings.item import RatingItem


def recognises(file: File) -> bool:
    first = next(iter(file.records), {})
    return {"doc_id", "filtered_resps"} <= first.keys() or {"results", "n-samples"} <= first.keys()


def runs(file: File, hints: Hints) -> Iterator[ImportedRun]:
    if "doc_id" not in file.records[0]:
        stamp = file.path.stem.rpartition("_")[2]
        names = [name for name in file.beside if name.startswith(f"samples_eq_bench_{stamp}")]
        if "eq_bench" not in file.records[0]["results"]:
            raise UserError(f"{file.path} holds lm-eval results of tasks other than eq_bench.")
        if not names:
            raise UserError(f"{file.path} holds totals and no replies: run lm-eval with --log_samples.")
        file = File(file.path.with_name(names[0]), file.beside[names[0]](), file.beside)
    if "eqbench" not in file.records[0]:
        raise UserError(f"{file.path} holds lm-eval samples of a task other than eq_bench.")
    benchmark, results = hints.open("eq-bench-v2"), _results(file)
    model = hints.model or results.get("model_name")
    if not model:
        raise UserError(f"{file.path} does not name its model: bring its results file too, or give the model.")
    items = [(squeezed(item.dialogue), item) for item in benchmark.items() if isinstance(item, RatingItem)]
    replies = []
    for number, sample in enumerate(file.records, 1):
        # Some dialogues are the start of others, so the longest that fits is the one.
        prompt = squeezed(sample["doc"]["prompt"])
        fitting = [item for text, item in items if text in prompt and squeezed("".join(item.ratings)) in prompt]
        item = max(fitting, key=lambda item: len(item.dialogue), default=None)
        if item is None:
            raise UserError(f"{file.path}, line {number}: this dialogue is not one of EQ-Bench v2's.")
        replies.append(
            ImportedReply(item, sample["resps"][0][0], sample["eqbench"] / 10 if sample["percent_parseable"] else None)
        )
    asked = results.get("configs", {}).get("eq_bench", {}).get("generation_kwargs", {})
    unread = sum(reply.score is None for reply in replies)
    yield ImportedRun(
        benchmark=benchmark,
        model=model,
        origin="Asked by lm-evaluation-harness, with one try an item and a stop at the first blank line.",
        replies=replies,
        settings=Settings(temperature=asked.get("temperature"), max_tokens=asked.get("max_gen_toks")),
        created=datetime.fromtimestamp(results["date"], UTC) if "date" in results else None,
        score=fmean(sample["eqbench"] for sample in file.records),
        has_item_scores=True,
        rules=[f"lm-eval counts its {unread} unparsed replies as zero, and eqdash leaves unreadable ones out"]
        if unread
        else [],
    )


def _results(samples: File) -> dict[str, Any]:
    """The results share the samples' date. They are named results_<date>, or after an --output_path that is a file."""
    ending = f"_{samples.path.stem.rpartition('_')[2]}.json"
    result_files = (
        File(PurePath(name), read()).records for name, read in samples.beside.items() if name.endswith(ending)
    )
    return next((records[0] for records in result_files if records and "results" in records[0]), {})
