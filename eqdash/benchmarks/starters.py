"""The packs that ship with eqdash, so that every page works with no download."""

from eqdash.benchmarks.base import Benchmark
from eqdash.packs import library
from eqdash.tasks import TASKS


def _starter(name: str, kind: str, about: str, order: int) -> Benchmark:
    return Benchmark(
        name=f"starter-{name}",
        title=f"Starter {name}",
        about=f"{about}, set in customer service, sales, healthcare and education. "
        "Written for eqdash and model-labelled.",
        unit=TASKS[kind].unit,
        credit="eqdash (model-labelled)",
        kind=kind,
        build=lambda: library.load(library.starters()[f"starter-{name}"]),
        is_pack=True,
        order=order,
    )


BENCHMARKS = [
    _starter("dialogues", "ratings", "Dialogues in which a person's feelings have to be inferred", 10),
    _starter("awareness", "choice", "Questions on capability, mission, emotion and perspective", 11),
    _starter("conversations", "rubric", "Hard customer messages whose replies a judge model scores", 12),
]
