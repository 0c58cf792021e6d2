"""The user's own runs, across benchmarks: how far each has come, and what it cost."""

from collections.abc import Callable
from pathlib import Path

from eqdash.analysis import leaderboard, words
from eqdash.analysis.frames import Row
from eqdash.logs import runlog, writer
from eqdash.store.database import Store


def own(store: Store, warn: Callable[[str], None]) -> list[Row]:
    """Board rows with `state`, `progress` and `result` in words; live ones first, then the newest."""
    folder, found = str(runlog.own_folder()), []
    names = [name for name, files in store.run_files().items() if any(f.path.startswith(folder) for f in files)]
    for results in store.every(names, warn):
        for row in leaderboard.rows(results):
            if row["path"] and row["path"].startswith(folder):
                live = not row["ending"] and writer.is_live(Path(row["path"]))
                done = min(row["done"], row["asked"])
                found.append(
                    row
                    | {
                        "live": live,
                        "left": row["asked"] - done,
                        "state": _state(row, live, done),
                        "share": done / row["asked"],
                        "progress": f"{done:,} of {row['asked']:,}",
                        "result": words.with_interval(row, results.benchmark),
                    }
                )
    return sorted(found, key=lambda row: (row["state"] == "Running", row["live"], row["created"]), reverse=True)


def headline(found: list[Row]) -> str:
    if live := sum(row["live"] for row in found):
        return f"{words.count(live, 'run')} in progress, of {len(found):,} here. Closing this tab stops none."
    if found:
        return f"You have {words.count(len(found), 'run')}, {sum(not row['left'] for row in found):,} of them finished."
    return "You have no runs yet. Start one to put any model beside the published ones."


def _state(row: Row, live: bool, done: int) -> str:
    if live:
        return "Waiting its turn" if row["waiting"] else "Running"
    if done == row["asked"]:
        return "Finished" if row["complete"] else "Sample finished"
    if row["source"] == "imported":
        return "Partial"
    if row["waiting"] and not done:
        return "Not started"
    endings = {"stopped": "Stopped", "budget": "Stopped at its budget", "failed": "Failed", "finished": "Errors left"}
    return endings.get(row["ending"], "Interrupted")
