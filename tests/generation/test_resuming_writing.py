import signal
import threading

from eqdash.packs import editing, library
from eqdash.runner import calls
from eqdash.runner.watcher import Watcher
from eqdash.workflows import writing as workflow
from tests import writing
from tests.helpers import spawn, until
from tests.writing import step, steps, writer_at


def test_a_spent_budget_loses_no_reply_and_a_persons_review_stands(generate, endpoint):
    server = endpoint(writing.writer())
    terms = "--count", 24, "--concurrency", 1
    for calls_so_far in (2, 4):
        assert generate(server, *terms, "--price", "0,1000", "--budget", 0.025).code == 3
        assert len(server.asked) == calls_so_far
    first = library.items_of("shop")[0]
    editing.accept("shop", first)
    assert "about 3 calls" in generate(server).err
    assert steps(server) == {"rules": 1, "cases": 3, "checks": 3}
    assert len(library.items_of("shop")) == 24
    assert library.items_of("shop")[0].reviewed
    assert "nothing left to ask" in generate(server).err


def test_a_killed_command_loses_no_reply(generate, endpoint):
    writer, released = writing.writer(), threading.Event()
    server = endpoint(lambda asked: (step(asked) != "checks" or released.wait(60)) and writer(asked))
    process = spawn("generate", "shop", "-m", "w", "--base-url", server.url, "--from", "policy.md", "--count", 16)
    until(lambda: steps(server)["checks"] == 2)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    released.set()
    assert generate(server).code == 0
    assert (steps(server)["cases"], len(library.items_of("shop"))) == (2, 16)


def test_a_stop_waits_for_a_reply_that_is_being_paid_for(generate, endpoint, monkeypatch):
    monkeypatch.setattr(calls, "GRACE", 0.001)
    writer, watcher, polls = writing.writer(), Watcher(), []
    watcher.progress = lambda doing, share: polls.append(doing)

    def answer(asked):
        if step(asked) == "cases" and not watcher.interrupts:
            watcher.interrupt()
            until(lambda: sum("Stopping" in doing for doing in polls) > 2)
        return writer(asked)

    server = endpoint(answer)
    generate(server, "--draft-only")
    plan = workflow.from_documents("shop", [], "", workflow.checked_wishes(3, 0, []), writer_at(server))
    assert workflow.execute(plan, watcher).cause == "Stopped."
    assert workflow.execute(plan, Watcher()).cause == ""
    assert steps(server) == {"rules": 1, "cases": 1, "checks": 1}
