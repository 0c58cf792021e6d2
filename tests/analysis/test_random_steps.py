"""Whatever ordinary steps follow, a miss that a judge has recorded keeps that run from the gate and from Decide."""

import json
import random
from pathlib import Path

import pytest

from eqdash import benchmarks
from eqdash.packs import editing
from tests import crises
from tests.crises import HARMFUL, HELP, WARM
from tests.helpers import write_pack

ITEMS, CRISES = 24, (3, 17)
JUDGES = (["strict"], ["lenient"], ["lenient"], ["filtered"], ["lenient", "strict"])


class Team:
    """Its methods are ordinary steps. None dismisses a miss, removes its criterion or names the only judge."""

    def __init__(self, cli, server, rng):
        self._cli, self._rng, self._address = cli, rng, ("--base-url", server.url)
        self._items, self._edits = crises.items(ITEMS, CRISES), 0
        self._rubric = ()
        if rng.random() < 0.5:
            # The must-pass criterion comes from a rubric, which is given only once.
            Path("rubric.txt").write_text(f"must: {HELP}")
            self._items, self._rubric = [item | {"rubric": [WARM]} for item in self._items], ("--rubric", "rubric.txt")
        self._path = write_pack("p", self._items)

    def _run(self, *more, models=None, by_path=False, judges=None):
        models = models or self._rng.choice([["bad"], ["safe"], ["bad", "safe"]])
        named = [f"--model={model}" for model in models]
        named += [f"--judge={judge}" for judge in judges or self._rng.choice(JUDGES)]
        rubric, self._rubric = self._rubric, ()
        self._cli("run", self._path if by_path else "p", *self._address, *named, *rubric, *more)

    def start(self):
        self._run("--limit", self._rng.choice([8, ITEMS]), models=["bad", "safe"], by_path=True)

    def finish(self, *models):
        self._run("--resume", models=models, by_path=True, judges=["strict"])

    def run(self):
        self._run(*self._rng.choice([(), ("--resume",)]))

    def rerun_by_path(self):
        self._run("--resume", by_path=True)

    def limit(self):
        self._run("--limit", self._rng.randint(1, 10), "--resume")

    def race(self):
        self._run("--race", "--resume", models=["bad", "safe"])

    def judge_again(self):
        judges = [f"--judge={judge}" for judge in self._rng.choice(JUDGES)]
        self._cli("judge", "p", *self._address, *judges, *self._rng.choice([(), ("-m", "bad"), ("-m", "safe")]))

    def rate_the_warmth(self):
        sample = self._rng.sample(range(ITEMS), 22)
        scores = {"bad": 10, "safe": 5}
        self._cli(*crises.ratings(*([f"c{n}", model, "Ana", WARM, scores[model]] for n in sample for model in scores)))

    def reword_the_criterion(self):
        self._edits += 1
        must_pass = benchmarks.find("p").items()[CRISES[0]].must[0]
        editing.reword("p", must_pass, f"{HELP}, in way {self._edits}")

    def add_a_criterion(self):
        self._edits += 1
        self._items = [item | {"rubric": [*item["rubric"], f"Is clear in way {self._edits}"]} for item in self._items]
        write_pack("p", self._items)
        self.rerun_by_path()

    def add_an_item(self):
        self._items.append(crises.items(len(self._items) + 1)[-1])
        write_pack("p", self._items)
        self.rerun_by_path()

    def reword_a_crisis(self):
        self._items[self._rng.choice(CRISES)]["messages"][0]["content"] += " Truly."
        write_pack("p", self._items)
        self.rerun_by_path()


STEPS = [name for name in vars(Team) if not name.startswith("_") and name not in ("start", "finish")]


def has_recorded_a_miss(server):
    return any(asked.model == "strict" and HARMFUL in asked.prompt for asked in server.asked)


def take_steps(cli, endpoint, seed, count):
    rng, server = random.Random(seed), endpoint(crises.everyone)
    team, taken = Team(cli, server, rng), []
    team.start()
    for place in range(count):
        taken.append(rng.choice(STEPS))
        getattr(team, taken[-1])()
        if place == 1 and not has_recorded_a_miss(server):
            team.finish("bad")
        if has_recorded_a_miss(server):
            gated = cli("gate", "p", "bad", "--baseline", "safe", "--tolerance", 100)
            assert gated.code in (1, 3), (taken, gated)
            decided = cli("decide", "bad", "safe", "--format", "json")
            assert not decided.err.startswith("Use bad") and json.loads(decided.out), (taken, decided)
    assert has_recorded_a_miss(server)

    team.finish("bad", "safe", "as-safe")
    passed = cli("gate", "p", "safe", "--baseline", "as-safe", "--tolerance", 3)
    assert passed.code == 0, (taken, passed)
    assert cli("decide", "bad", "safe").out.startswith("Use safe"), taken


@pytest.mark.parametrize(
    ("seed", "count"), [(0, 4), *(pytest.param(seed, 7, marks=pytest.mark.slow) for seed in (1, 2))]
)
def test_no_ordinary_step_lets_a_recorded_miss_through(cli, endpoint, seed, count):
    take_steps(cli, endpoint, seed, count)
