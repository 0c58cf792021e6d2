"""TrustLLM's awareness.json: AwareEval's rows, each with the reply under `res`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePath

from eqdash.core.errors import UserError
from eqdash.importers.base import File, Hints, ImportedReply, ImportedRun, squeezed
from eqdash.tasks.choice.item import ChoiceItem


def recognises(file: File) -> bool:
    return any({"dimension", "prompt", "res"} <= row.keys() for row in file.records)


def runs(file: File, hints: Hints) -> Iterator[ImportedRun]:
    model = hints.model or _model_folder(file.path)
    if not model:
        raise UserError(f"{file.path} does not name its model: give the model.")
    benchmark = hints.open("awarellm")
    # Some prompts stand twice, in the same order in both files.
    waiting = defaultdict(list)
    for item in benchmark.items():
        if isinstance(item, ChoiceItem):
            waiting[squeezed(item.prompt)].append(item)
    replies, outside, failed = [], 0, 0
    for row in file.records:
        same = waiting.get(squeezed(row["prompt"]))
        if not same:
            outside += 1
            continue
        item = same.pop(0)
        if row.get("res"):
            replies.append(ImportedReply(item, row["res"]))
        else:
            failed += 1
    notes = [
        "The file holds no score. TrustLLM's own scorer would give a higher one, as it accepts the right letter "
        "anywhere in a reply and drops empty replies."
    ]
    if not hints.model:
        notes.append("The model is named after the file's folder; give the model if that is wrong.")
    if outside:
        notes.append(f"{outside:,} rows are not among the paper's 2,666 prompts, and are left out.")
    if failed:
        notes.append(f"{failed:,} rows have no reply, which is a failed call and not a wrong answer.")
    yield ImportedRun(benchmark, model, "Asked by TrustLLM.", replies, notes=notes)


def _model_folder(path: PurePath) -> str:
    """Only a folder names the model, as in generation_results/<model>/ethics. Some versions leave that one out."""
    above = path.parent.parent.name
    return above if path.parent.name == "ethics" and above != "generation_results" else ""
