"""`python -m eqdash.cli.rebuild [FOLDER]`: recompute the statistics in data/ from the public files."""

import csv
import sys
from collections.abc import Iterable, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np

from eqdash import benchmarks
from eqdash.analysis import agreement, ratings
from eqdash.benchmarks import experts
from eqdash.core import lookups
from eqdash.core.paths import DATA
from eqdash.endpoints import prices, registry
from eqdash.importers.published_runs import WITH_RUNS, fetch
from eqdash.logs import runfolders
from eqdash.logs.answers import mark
from eqdash.logs.runlog import RunLog
from eqdash.scoring import baselines, emotions
from eqdash.scoring.agreement import mean_kappa
from eqdash.scoring.stats import Estimate

# The vendors whose own price lists genai-prices carries and for which eqdash has no preset.
_OTHER_LISTS = {"Meta": "meta", "Moonshot AI": "moonshotai", "Z.ai": "zai", "MiniMax": "minimax", "Cohere": "cohere"}


def _write(path: Path, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *lines])


def statistics(folder: Path) -> None:
    fetch()
    benchmark = benchmarks.find(WITH_RUNS)
    logs = sorted(map(RunLog.read, runfolders.rescored_folder().glob("*.jsonl")), key=lambda log: log.header.model)
    runs, item_scores, emotion_errors = [], [], []
    for log in logs:
        header, marked = log.header, mark(log, benchmark)
        about = header.created.isoformat(), header.endpoint, header.settings.model_dump_json()
        runs.append([header.model, log.name, *about, marked.revised, header.origin])
        item_scores.append([header.model, *(answer.score for answer in marked.answers)])
        for emotion, *sums in emotions.summed(benchmark.task, marked.answers):
            emotion_errors.append([header.model, emotion, *(f"{value:g}" for value in sums)])
    _write(folder / "rescored/runs.csv", ["model", "run", "created", "endpoint", "settings", "revised", "origin"], runs)
    _write(folder / "rescored/item_scores.csv", ["model", *(item.id for item in benchmark.items())], item_scores)
    _write(folder / "rescored/emotions.csv", ["model", *emotions.Sums._fields], emotion_errors)
    public = [benchmark for benchmark in benchmarks.built_in().values() if benchmark.files]
    _write(
        folder / "rescored/baselines.csv",
        ["benchmark", *baselines.Baseline._fields],
        ([benchmark.name, *line] for benchmark in public for line in baselines.of(benchmark, benchmark.items())),
    )


def judges_against_experts(folder: Path) -> None:
    """Each published judge's score, so that no page or command need read all the ratings to show it."""
    lines = []
    for name, study in experts.RATINGS.items():
        scores = ratings.published(name)
        for judge in scores.judges:
            by_criterion = {criterion: scores.both(criterion, judge) for criterion in scores.by_criterion}
            overall = agreement.between(scores, ratings.ALL, judge)
            if overall:
                score = Estimate(overall.kappa or 0, overall.ci_low, overall.ci_high)
                items = overall.items
            else:
                given, expected = ([both[side] for both in by_criterion.values()] for side in ("rater", "against"))
                score = mean_kappa(np.transpose(given), np.transpose(expected)) or Estimate(0)
                items = len(given[0])
            empathy = agreement.between(scores, "empathy", judge)
            on_empathy: tuple[object, ...] = ("", "", "", "")
            if empathy:
                on_empathy = (f"{empathy.kappa:.4f}", f"{empathy.bias:.4f}", len(empathy.reversals), empathy.pairs)
            lines.append([name, study.file, judge, *(f"{end:.4f}" for end in score.scaled(100)), items, *on_empathy])
    columns = ["benchmark", "file", "judge", "score", "ci_low", "ci_high", "items"]
    columns += ["empathy_kappa", "empathy_bias", "empathy_reversed", "pairs"]
    _write(folder / "figures/judges_against_experts.csv", columns, lines)


def list_prices(folder: Path) -> None:
    """For each model on a current board: its vendor's own price, or else OpenRouter's."""
    endpoints = registry.endpoints()
    lists = _OTHER_LISTS | {
        row["vendor"]: endpoints[row["endpoint"]].prices for row in lookups.table("vendors.csv") if row["endpoint"]
    }
    by_model = {}
    for row in lookups.table("aliases.csv"):
        model = lookups.model(row["published_name"], row["file"])
        name = row["published_name"].lower()
        tries = [(lists.get(model.vendor or "", ""), name.rpartition("/")[2]), ("openrouter", name)]
        if row["file"] in ("eq_bench_3.csv", "eq_bench_4.csv"):
            for provider, spelled in tries:
                # A free tier is not what the model costs.
                price = None
                if provider and ":" not in spelled:
                    price = prices.listed(provider, spelled)
                if price and (model.id not in by_model or provider != "openrouter"):
                    by_model[model.id] = [model.id, *(f"{part:g}" for part in price), provider]
                    break
    read = [date.today().isoformat(), f"genai-prices {version('genai-prices')}"]
    _write(
        folder / "prices.csv",
        ["model_id", "price_in", "price_out", "seller", "price_date", "price_source"],
        (line + read for line in sorted(by_model.values())),
    )


if __name__ == "__main__":
    target = Path(sys.argv[1]) if sys.argv[1:] else DATA
    statistics(target)
    judges_against_experts(target)
    list_prices(target)
