"""Two commands that start together, and would each make the same run."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.importers import importing
from eqdash.importers.base import Options
from eqdash.logs import writer
from eqdash.runner import batch
from eqdash.runner.request import ModelSpec, Request
from eqdash.runner.watcher import Watcher
from tests import desk
from tests.helpers import choices, run_files, write_pack


def meet_before(monkeypatch, module, function):
    """Whoever is about to call it waits a moment for the other, who arrives only if nothing holds it back."""
    barrier, call = threading.Barrier(2), getattr(module, function)

    def after_a_wait(*arguments):
        with suppress(threading.BrokenBarrierError):
            barrier.wait(1)
        return call(*arguments)

    monkeypatch.setattr(module, function, after_a_wait)


def test_two_identical_runs_pay_once(endpoint, home, monkeypatch):
    # By then the run has a file, with no pack in it yet.
    meet_before(monkeypatch, benchmarks, "save")
    server, pack = endpoint(), write_pack("p", choices(10))
    request = Request(benchmark=str(pack), candidate=ModelSpec(model="m", base_url=server.url))

    def execute(plans):
        with suppress(UserError):
            batch.execute(plans, Watcher())

    with ThreadPoolExecutor() as pool:
        list(pool.map(execute, [batch.prepare([request], {}) for _ in range(2)]))
    assert (len(run_files(home)), len(server.asked)) == (1, 10)


def test_two_first_imports_under_one_name_keep_all_their_conversations(table, monkeypatch):
    meet_before(monkeypatch, writer, "create")
    rows = desk.rows(8)
    exports = [desk.write("first.csv", rows[:24]), desk.write("second.csv", rows[24:])]

    def bring(export):
        importing.import_files(importing.from_paths([export]), "", "tickets", Options())

    with ThreadPoolExecutor() as pool:
        list(pool.map(bring, exports))
    assert table("sql", "SELECT count(DISTINCT item) AS n FROM transcripts WHERE benchmark = 'tickets'") == [{"n": 8}]
    assert len(table("leaderboard", "tickets")) == 1
