"""The functions that give a table. Each has its command's columns, and its sentences in `attrs["notes"]`."""

import pandas as pd

from eqdash.api.arguments import Name, Names, Pairs, number, pairs, text, texts
from eqdash.api.session import frame_of, public, store
from eqdash.commands import reading


@public
def leaderboard(
    benchmark: Name, *, by: str = "", baselines: bool = False, judge: Names = None, tag: Pairs = None
) -> pd.DataFrame:
    """Every run and published total, best first, with 95% intervals.

    Args:
        benchmark: A benchmark's name, or a pack's name or path.
        by: "dimension" or a tag, for a row for each of its values.
        baselines: Add rows for what answering without reading the question would score.
        judge: Whose judgments count. Several are a panel.
        tag: Only the items with these tags, as "language=de" or {"language": "de"}.
    """
    return frame_of(reading.leaderboard(store(), text(benchmark), text(by), baselines, texts(judge), pairs(tag)))


@public
def criteria(benchmark: Name, model: Names = None, *, judge: Names = None, tag: Pairs = None) -> pd.DataFrame:
    """Each run's score on each criterion, out of 100, and on how many items it missed it.

    `model` picks some runs. `judge` and `tag` are as in `leaderboard`.
    """
    models = texts(model)
    return frame_of(reading.criteria(store(models), text(benchmark), models, texts(judge), pairs(tag)))


@public
def emotions(benchmark: Name, model: Names = None, *, families: bool = False, tag: Pairs = None) -> pd.DataFrame:
    """Each run's error on each emotion, or with `families` on each family of emotions."""
    models = texts(model)
    return frame_of(reading.emotions(store(models), text(benchmark), models, families, pairs(tag)))


@public
def items(
    benchmark: Name,
    model: Name,
    *,
    failed: bool = False,
    under: float = 5.0,
    criterion: str = "",
    theme: str = "",
    judge: Names = None,
    tag: Pairs = None,
    no_mask: bool = False,
) -> pd.DataFrame:
    """One run's items with its replies, worst first.

    With `failed`, only those that it failed. An item that is scored out of 10 has failed below `under`. With a
    `criterion` too, those that miss it. With a `theme`, the failures of that kind.
    Real customers' text is masked, unless `no_mask` is given.
    """
    name, line = text(model), number(under, "score to fail under")
    return frame_of(
        reading.items(
            store([name]),
            text(benchmark),
            name,
            failed,
            line,
            text(criterion),
            text(theme),
            texts(judge),
            pairs(tag),
            no_mask,
        )
    )


@public
def reliability(
    benchmark: Name, model: Names = None, *, under: float = 5.0, judge: Names = None, tag: Pairs = None
) -> pd.DataFrame:
    """For each run and k, the chance out of 100 that k plays of an item all pass, and the number of flaky items.

    It takes runs with `repeats`. `under` is as in `items`.
    """
    models, line = texts(model), number(under, "score to fail under")
    return frame_of(reading.reliability(store(models), text(benchmark), models, line, texts(judge), pairs(tag)))


@public
def fairness(pack: Name, model: Names = None, *, judge: Names = None) -> pd.DataFrame:
    """For each run and kind of person, the variants' scores less their originals', out of 100, with a verdict."""
    models = texts(model)
    return frame_of(reading.fairness(store(models), text(pack), models, texts(judge)))


@public
def judges(benchmark: Name, *, april_2024: bool = False) -> pd.DataFrame:
    """Each judge's Judgemark score and its parts. With `april_2024`, only Symbl.ai's table of that month."""
    return frame_of(reading.judges(store(), text(benchmark), april_2024))


@public
def agreement(benchmark: Name, *, tag: Pairs = None) -> pd.DataFrame:
    """Each judge against people, on a pack that people have rated, "lend-an-ear" or "mentalalign"."""
    return frame_of(reading.agreement(store(), text(benchmark), pairs(tag)))


@public
def consistency(benchmark: Name, model: Names = None) -> pd.DataFrame:
    """How often each run is right in every order of the options, and how far it favours one position."""
    models = texts(model)
    return frame_of(reading.consistency(store(models), text(benchmark), models))


@public
def correlation() -> pd.DataFrame:
    """Whether the boards simply follow general strength, as Arena and MMLU measure it."""
    return frame_of(reading.correlation(store()))


@public
def sql(query: str) -> pd.DataFrame:
    """A DuckDB query over the views of runs, answers, transcripts, judgments and more. "SHOW TABLES" lists them."""
    return frame_of(reading.sql(store(), text(query)))
