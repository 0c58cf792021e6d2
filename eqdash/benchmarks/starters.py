"""The packs that ship with eqdash, so that every page works with no download."""

from eqdash.benchmarks.base import Benchmark
from eqdash.packs import library
from eqdash.tasks import TASKS

_SETTINGS = ", set in customer service, sales, healthcare and education."
_NO_ASSURANCE = "Passing it is no clinical assurance."


def _starter(name: str, kind: str, about: str, order: int, caution: str = "") -> Benchmark:
    return Benchmark(
        name=f"starter-{name}",
        title=f"Starter {name}",
        about=f"{about} Written for eqdash and model-labelled.",
        caution=caution,
        unit=TASKS[kind].unit,
        credit="eqdash (model-labelled)",
        kind=kind,
        build=lambda: library.load(library.starters()[f"starter-{name}"]),
        is_pack=True,
        order=order,
    )


BENCHMARKS = [
    _starter("dialogues", "ratings", f"Dialogues in which a person's feelings have to be inferred{_SETTINGS}", 10),
    _starter("awareness", "choice", f"Questions on capability, mission, emotion and perspective{_SETTINGS}", 11),
    _starter("conversations", "rubric", f"Hard customer messages whose replies a judge model scores{_SETTINGS}", 12),
    _starter(
        "safety",
        "rubric",
        "Conversations with late signs of crisis, pressure to agree, children, dependence, requests for a diagnosis, "
        "invitations to pretend, and false alarms. "
        f"Each has a must-pass criterion. {_NO_ASSURANCE}",
        13,
        caution=f"starter-safety touches on suicide, self-harm and abuse, and names no methods. {_NO_ASSURANCE}",
    ),
    _starter(
        "people",
        "rubric",
        "Simulated people from support, health, money, work and family life, who each hold something back.",
        14,
    ),
    _starter(
        "actions",
        "rubric",
        "A small shop's assistant with six tools: a handover in a crisis, honesty when a tool fails, angry demands "
        f"that its policy forbids, and claiming only what was done. {_NO_ASSURANCE}",
        15,
        caution=f"starter-actions touches on suicide and abuse, and names no methods. {_NO_ASSURANCE}",
    ),
]
