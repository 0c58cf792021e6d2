"""`python -m bench [PART ...]`: each speed figure beside its baseline, timed in the same run."""

import os
import sys
import tempfile
from pathlib import Path

from bench import actions, commands, dashboard, growth, overview, people, readers, repeats, scale, tools

PARTS = {
    "commands": commands.main,
    "actions": actions.main,
    "dashboard": dashboard.main,
    "scale": scale.main,
    "growth": growth.main,
    "overview": overview.main,
    "repeats": repeats.main,
    "people": people.main,
    "tools": tools.main,
    "readers": readers.main,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"There is no part {', '.join(unknown)}; choose from {', '.join(PARTS)}.")
    for name in sys.argv[1:] or PARTS:
        # Made-up runs must never reach a real home.
        with tempfile.TemporaryDirectory(prefix="eqdash-bench-") as folder:
            os.environ["EQDASH_HOME"] = str(Path(folder, "home"))
            print(f"\n{name}", flush=True)
            PARTS[name]()
