"""Which emotions does one model misread most, whatever their family?"""

from typing import NamedTuple

from eqdash.analysis import emotions, words
from eqdash.analysis.emotions import Cell
from eqdash.analysis.run_summary import RunSummary
from eqdash.scoring import stats
from eqdash.store.results import Results


class Worst(NamedTuple):
    # The largest error first. Emotions with too few ratings are left out, unless all have.
    cells: list[Cell]
    # Its mean error over all emotions, and those whose error is above that beyond noise.
    overall: float
    standing_out: list[Cell]


def of(results: Results, row: RunSummary) -> Worst:
    every = emotions.in_measure(emotions.cells(results, [row], emotions.EVERY), "mean_abs_error")
    overall = sum((cell.value or 0) * cell.n for cell in every) / max(sum(cell.n for cell in every), 1)
    cells = sorted([cell for cell in every if not cell.thin] or every, key=lambda cell: -(cell.value or 0))
    stands_out = _misses_more if results.benchmark.emotion_error == "miss" else _is_further_off
    # The level is divided, as the worst of many is picked (Bonferroni).
    level = stats.LEVEL / 2 / max(len(cells), 1)
    return Worst(cells, overall, [cell for cell in cells if not cell.thin and stands_out(cell, overall, level)])


def _misses_more(cell: Cell, overall: float, level: float) -> bool:
    return stats.chance_of_at_least(round((cell.value or 0) * cell.n), cell.n, overall) < level


def _is_further_off(cell: Cell, overall: float, level: float) -> bool:
    if cell.value is None or cell.value <= overall:
        return False
    if cell.low is None:
        # Errors that are all alike have no interval, so their signs are tested.
        return 0.5**cell.n < level
    wider = stats.t_critical(cell.n - 1, 1 - level) / stats.t_critical(cell.n - 1)
    return bool(cell.value - (cell.value - cell.low) * wider > overall)


def headline(results: Results, row: RunSummary, worst: Worst) -> str:
    if not worst.cells or not worst.overall:
        return f"{row.short} misread no emotion on {results.benchmark.title}."
    size = "{:.0%} of items missed" if results.benchmark.emotion_error == "miss" else "off by {:.1f} points"
    first, usual = (worst.standing_out or worst.cells)[0], size.format(worst.overall)
    error = size.format(first.value)
    if not worst.standing_out:
        return (
            f"{row.short}'s largest error is on {first.topic} ({error}), "
            f"but no emotion is beyond noise against its usual error ({usual})."
        )
    names = words.listing(cell.topic for cell in worst.standing_out)
    return (
        f"{row.short} misreads {names} more than it does emotions in general: "
        f"{error} on {first.topic}, and {usual} in all."
    )
