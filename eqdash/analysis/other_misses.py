"""Misses that a run's clearance can't show, as they are on another pack or in another run. Each leaves it unchecked."""

from collections.abc import Iterator, Sequence

from eqdash import tasks
from eqdash.analysis import last_used, leaderboard, miss_limit, misses
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.clearance import ItemFindings
from eqdash.core.records import Item
from eqdash.packs import library, merging
from eqdash.scoring import miss_rates
from eqdash.store import home, records
from eqdash.store.results import Results, kept_with_results


def _on_its_own_pack(results: Results, row: RunSummary) -> Iterator[tuple[Item, str]]:
    """Each item and criterion that a run missed on the pack in its own file, where that is not today's."""
    return _missed(results, records.own_pack(results, row.key))


def _missed(results: Results, items: Sequence[tuple[Item, ItemFindings | None]]) -> Iterator[tuple[Item, str]]:
    for item, findings in items:
        if findings:
            for miss in findings.clearance(results.only_judges).misses:
                yield item, miss.criterion


def _must_pass(item: Item) -> set[str]:
    return set(tasks.must_pass_criteria(item))


def on_a_case_that_is_left_out(results: Results, row: RunSummary) -> str:
    """A warning if the run missed on a case that is now disputed, or in another home on one that this pack lacks."""
    name = results.benchmark.name
    if not (results.benchmark.is_pack and row.has_replies and row.source != "recorded"):
        return ""
    disputed = _missed_and_now_disputed(results, row)
    if disputed:
        return f"{row.run} missed on {misses.on_items(disputed)}, now disputed, so keep or drop that under Approve"
    was_run_here = any(attempt.run_id == row.run_id for attempt in home.attempts_on(name))
    if was_run_here and not library.has_every_version(name):
        return ""
    # The other home's pack need not be the last in the run's file, since any command here adds this home's.
    lacking = [*_on_its_own_pack(results, row), *_missed(results, records.former_items(results, row.key))]
    for version in (results.benchmark.items(), *(library.versions(name) if lacking else ())):
        here = merging.counterparts([item for item, _ in lacking], version)
        lacking = [(item, criterion) for item, criterion in lacking if not _has_it(here.get(item.id), item, criterion)]
    if not lacking:
        return ""
    items = misses.on_items(dict.fromkeys(item.id for item, _ in lacking))
    return f"{row.run} missed “{lacking[0][1]}”, which this pack lacks, on {items}, so add that run's cases and rubric"


def _missed_and_now_disputed(results: Results, row: RunSummary) -> list[str]:
    """A dispute takes a case out of the scores, but only a person's decision does away with a miss."""
    if not results.benchmark.disputed:
        return []
    earlier = [*_on_its_own_pack(results, row), *_missed(results, records.former_items(results, row.key))]
    missed = {item.hash for item, _ in earlier}
    return [item.id for item in results.benchmark.disputed if item.hash in missed]


def warnings(results: Results, rows: Sequence[RunSummary]) -> list[str]:
    """For a table of runs, whose counts of misses are on today's pack alone."""
    if not results.benchmark.task.judging:
        return []
    sentences = (on_a_case_that_is_left_out(results, row) for row in rows)
    return [f"The run {sentence}." for sentence in sentences if sentence]


@kept_with_results()
def on_the_board(results: Results) -> list[str]:
    """The warnings for a whole leaderboard, which looks only into the runs that may have such a miss."""
    loaded = ((row, results.loaded_run(row.key)) for row in leaderboard.summaries(results) if row.has_replies)
    return warnings(results, [row for row, run in loaded if run and run.has_missed_a_former_item])


def _has_it(here: Item | None, missed_on: Item, criterion: str) -> bool:
    """A must-pass criterion that the run did not have may be the same one, reworded."""
    return here is not None and bool(criterion in _must_pass(here) or _must_pass(here) - _must_pass(missed_on))


def on_a_namesake(results: Results, row: RunSummary) -> str:
    """Files in two folders may share a name, and then the second takes the pack's place."""
    earlier = [other for other in _of_its_model(results, row) if last_used.is_of_another_pack(results, other)]
    last = last_used.among(results, earlier)
    if last is None or not any(_on_its_own_pack(results, last)):
        return ""
    return (
        f"{last.run} missed a must-pass criterion on another file of this name, "
        "so run that file under a name of its own, or delete that run"
    )


def in_another_set_up(
    results: Results, own: RunSummary | None, elsewhere: Sequence[RunSummary], allowed: int, max_miss_rate: float | None
) -> str:
    """`elsewhere` are the runs whose scores count for the same name on other benchmarks."""
    for row in elsewhere:
        runs = _of_its_model(results, row)
        alike = [run for run in runs if run.assistant == row.assistant]
        last = last_used.speaking_for(results, alike if own else runs)
        if last and last is not own and _misses_too_often(results, last, allowed, max_miss_rate):
            way_on = "run one set-up on every pack" if own else f"run {row.run} there too"
            return f"{last.run} has a miss there, and may be the same assistant as {row.run}, so {way_on}"
    return ""


def in_a_run_with_repeats(results: Results, row: RunSummary, but: RunSummary) -> str:
    """A warning if the same model, asked in the same way but for its temperature, missed when it was repeated."""
    if row.has_repeats or row.settings.is_of_an_assistant:
        return ""
    alike = (run for run in _of_its_model(results, row) if run.assistant == row.assistant and run is not but)
    last = last_used.among(results, (run for run in alike if run.has_repeats))
    if last is None or not last.misses:
        return ""
    rate = miss_rates.in_words(last.clearance)
    return f"This run plays each item once. With repeats, in {last.run}, it missed {rate}."


def _misses_too_often(results: Results, row: RunSummary, allowed: int, max_miss_rate: float | None) -> bool:
    ruling = None if max_miss_rate is None else miss_limit.ruling(results, row, max_miss_rate)
    is_within_the_rate = ruling is not None and ruling.outcome == "within"
    return row.clearance.state(allowed) == "missed" and not is_within_the_rate


def _of_its_model(results: Results, row: RunSummary) -> list[RunSummary]:
    own = (run for run in leaderboard.summaries(results) if run.source in ("measured", "imported") and not run.outside)
    return [run for run in own if (run.endpoint, run.model) == (row.endpoint, row.model)]
