"""Why a run's score here is not the one that promptfoo or Inspect gave it, item by item."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from eqdash import tasks
from eqdash.core.plurals import count
from eqdash.importers.base import ImportedReply
from eqdash.importers.tools.evaluations import Column, Evaluation, Trial


def own_score(column: Column) -> float | None:
    """The tool's mean, out of 100."""
    scores = [trial.score for trial in column.trials if trial.score is not None]
    return 100 * fmean(scores) if scores else None


def reasons(evaluation: Evaluation, column: Column, replies: Sequence[ImportedReply | None]) -> list[str]:
    """`replies` has one for each trial, or None where that was left out."""
    counts = Counter(_reason(evaluation.tool, *pair) for pair in zip(column.trials, replies, strict=True))
    unit = "play" if column.repeats > 1 else evaluation.unit
    return [f"on {count(number, unit)} {reason}" for reason, number in counts.items() if reason]


def _reason(tool: str, trial: Trial, imported: ImportedReply | None) -> str:
    if imported is None:
        return "" if trial.score is None else f"{tool} counts what eqdash leaves out"
    if trial.failed:
        if trial.score is None:
            return ""
        return f"{tool} counts a failed call as {100 * trial.score:g}"
    task = tasks.task_for(imported.item)
    status, score = _scored_here(imported)
    if score is None or trial.score is None:
        counting, other = (tool, "eqdash") if score is None else ("eqdash", tool)
        if score == trial.score:
            return ""
        return f"{counting} counts a reply that {other} has no score for"
    if abs(score - 100 * trial.score) < 1e-4:
        return ""
    if task.judging:
        if status:
            return "eqdash gives an empty or filtered reply 0"
        return trial.scored_otherwise or f"{tool} weighs the criteria otherwise"
    if status != "scored":
        return f"eqdash finds no sound answer in a reply that {tool} accepted"
    if not task.right_or_wrong:
        return f"eqdash uses the benchmark's formula, and {tool} its own checks"
    if score:
        return f"eqdash reads the right answer in a reply that {tool} did not accept"
    return f"{tool} accepted a reply whose answer is wrong by eqdash's key"


def _scored_here(imported: ImportedReply) -> tuple[str, float | None]:
    """A reply's status, which is empty if that is for a judge to say, and its score out of 100 if it has one."""
    task = tasks.task_for(imported.item)
    parse_result = task.settle(imported.item, imported.reply or "", imported.finish)
    if parse_result:
        reading = parse_result.revised or parse_result.reading
        status = str(parse_result.status)
        score = task.score(imported.item, reading) if reading else task.unread_score
    else:
        grades = {criterion: grade.score for criterion, grade in imported.grades_on_every_criterion().items()}
        status, score = "", task.score(imported.item, grades) if grades else None
    return status, None if score is None else score * task.scale


def unscored(replies: Sequence[ImportedReply | None]) -> list[str]:
    """Sentences on the items that were kept, and have no score yet."""
    kept = list(filter(None, replies))
    failed = sum(reply.failed for reply in kept)
    ungraded = [reply for reply in kept if not reply.failed and _scored_here(reply) == ("", None)]
    sentences = []
    if failed:
        sentences = [f"{count(failed, 'call')} failed there, and a failed call is no wrong answer."]
    other_criteria = sum(bool(reply.grades) for reply in ungraded)
    if other_criteria:
        sentences.append(
            f"On {count(other_criteria, 'item')} the grader did not score all of the pack's criteria, so its grades "
            "are left out; to keep the file's own criteria, give a new name as the benchmark."
        )
    if len(kept) > (waiting := len(ungraded) - other_criteria) > 0:
        sentences.append(f"On {count(waiting, 'item')} the grader gave no verdict; `eqdash judge` can score the run.")
    return sentences
