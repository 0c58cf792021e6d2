"""Looking after what the home keeps: stopping, renaming, exporting and deleting runs, and changing packs under them."""

from pathlib import Path

from eqdash.analysis import leaderboard
from eqdash.analysis.run_summary import RunSummary
from eqdash.logs import edited_openings, labels, writer
from eqdash.store.results import Results


def stop_run(row: RunSummary) -> None:
    writer.ask_to_stop(Path(row.path))


def rename_run(results: Results, row: RunSummary, name: str) -> None:
    leaderboard.check_new_name(results, row, name)
    writer.rename(Path(row.path), name)


def delete_run(row: RunSummary) -> None:
    """Delete a run, with its judgments and all that the cache has of it."""
    writer.delete(Path(row.path))


def run_file(results: Results, row: RunSummary) -> bytes:
    """A copy that holds its judgments and today's labels, to hand on."""
    pack = results.benchmark.items() if results.benchmark.is_pack else None
    return labels.shareable(Path(row.path), pack)


def delete_pack(name: str) -> None:
    labels.delete_pack(name)


def follow_edited_openings(pack: str, edited_by_hand: bool = False) -> int:
    """Keep a pack's imported conversations with their openings, and say how many had changed."""
    return edited_openings.follow(pack, edited_by_hand)
