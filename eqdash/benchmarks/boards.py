"""Boards whose published figures eqdash shows, and which it can't run."""

from eqdash.benchmarks.base import Benchmark

BENCHMARKS = [
    Benchmark(
        name="eq-bench-4",
        title="EQ-Bench 4",
        about="Each model holds about 120 conversations with simulated people, and three judge models "
        "compare the results. Elo compares only within this board.",
        unit="Elo",
        nearest="starter-people",
        order=1,
    ),
    *(
        Benchmark(
            name=f"judgemark-{version}",
            title=f"Judgemark {version}",
            about=f"How well a model judges creative writing: {measure}. Each version has its own formula.",
            unit="Judgemark",
            of_judges=True,
            nearest="judgemark-v1",
            is_older_research=version != "v4",
            order=order,
        )
        for order, version, measure in [
            (20, "v4", "how clearly its scores separate the writers"),
            (21, "v2.1", "its stability, its agreement with people and, above all, how it separates writers"),
            (22, "v2", "its stability, its agreement with people and how it separates writers"),
        ]
    ),
]
