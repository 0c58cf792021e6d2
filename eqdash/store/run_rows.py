"""A run's row of `store.runs`: what it is, how far it has come, and what it used."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from eqdash.core import lookups
from eqdash.core.records import Item
from eqdash.endpoints.fitting import adaptation
from eqdash.logs import conduct, plays
from eqdash.logs.answers import judges_lacking, lacks_feelings_read
from eqdash.logs.plays import Play
from eqdash.logs.runfolders import is_recorded
from eqdash.logs.runlog import RunLog


class RunRow(NamedTuple):
    """`analysis/run_summary.py` says what the columns mean. Those with a default are known only from a run's file."""

    key: int
    run: str
    run_id: str | None
    model: str
    model_id: str
    vendor: str | None
    open_weights: bool | None
    source: str
    created: str
    last_started: str | None
    endpoint: str
    settings: str
    prompt_version: int
    origin: str
    path: str | None = None
    pack_version: str = ""
    revised: bool = False
    outdated: bool = False
    adapted: str = ""
    asked: int | None = None
    replied: int | None = None
    finished: int | None = None
    plays: int | None = None
    plays_replied: int | None = None
    plays_finished: int | None = None
    plays_left: int | None = None
    why_unchecked: str = ""
    had_other_results: bool = False
    most_repeats: int = 1
    did_not_vary: bool = False
    ending: str | None = None
    start_offset: int = 0
    waiting: bool | None = None
    message: str | None = None
    # To the candidate and to any simulated person. Those to judges depend on the panel.
    calls: int | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    reasoning_tokens: int | None = None
    cost: float | None = None
    cost_per_item: float | None = None
    typed_price: str = ""
    person_cost: float | None = None
    spent: str | None = None
    seconds: float | None = None
    slow_seconds: float | None = None
    was_raced: bool = False
    race: str = ""
    race_outcome: str = ""
    race_why: str = ""
    # Judgemark's measures of a judge.
    arena_corr: float | None = None
    eqb_corr: float | None = None
    std_dev: float | None = None
    self_bias: float | None = None
    family_bias: float | None = None
    bias_noise: float | None = None


def run_row(key: int, log: RunLog, items: Sequence[Item]) -> RunRow:
    """`items` are those that the run is held to under this key."""
    header, start, used = log.header, log.start, log.sums
    model = lookups.model(header.model, endpoint=header.endpoint)
    every_play = plays.of_items(plays.matched(log, items), log.repeats)
    replied, finished = _progress(log, every_play)
    reasons_unchecked = (conduct.why_unchecked(log, item, entry) for item, _, entry in replied if entry)
    return RunRow(
        key=key,
        run=log.name,
        run_id=header.id,
        model=header.model,
        model_id=model.id,
        vendor=model.vendor,
        open_weights=model.open_weights,
        source="recorded" if is_recorded(log.path) else header.source,
        created=header.created.isoformat(),
        last_started=start.at.isoformat() if start else "",
        endpoint=header.endpoint,
        settings=header.settings.model_dump_json(),
        prompt_version=header.prompt_version,
        origin=header.origin,
        path=str(log.path),
        pack_version=log.packs.asked_version,
        adapted=adaptation(log.sent, header.settings.max_tokens, not header.settings.own_temperature),
        asked=start.asked if start else len(items),
        replied=len({play.item.id for play in replied}),
        finished=len({play.item.id for play in finished}),
        plays=_plays_asked(log, every_play),
        plays_replied=len(replied),
        plays_finished=len(finished),
        plays_left=len(every_play) - len(replied),
        why_unchecked=next(filter(None, reasons_unchecked), ""),
        had_other_results=conduct.had_other_results(log, items),
        most_repeats=max((play.repeat for play in every_play), default=1),
        did_not_vary=log.did_not_vary,
        ending=_ending(log),
        start_offset=log.start_offset,
        waiting=bool(start and start.waiting),
        message=log.stop.message if log.stop else "",
        calls=used.replies + log.person_sums.replies,
        tokens_in=used.tokens_in or None,
        tokens_out=used.tokens_out or None,
        reasoning_tokens=used.reasoning_tokens or None,
        cost=used.cost,
        cost_per_item=_cost_per_item(log),
        typed_price=used.price,
        person_cost=log.person_sums.cost,
        spent=str(log.spent),
        seconds=median(used.seconds) if used.seconds else None,
        slow_seconds=_95th_percentile(used.seconds),
        was_raced=log.was_raced,
        race=(start and start.race) or "",
        race_outcome=log.raced.outcome if log.raced else "",
        race_why=log.raced.why if log.raced else "",
    )


def _ending(log: RunLog) -> str:
    """How the last command on the run ended. Empty while one is at work, and for a run that was imported."""
    if log.stop:
        return log.stop.reason
    return "" if log.start else "finished"


def _95th_percentile(seconds: Sequence[float]) -> float | None:
    if not seconds:
        return None
    return sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1]


def _plays_asked(log: RunLog, every_play: Sequence[Play]) -> int:
    if log.start is None or (log.header.source != "measured" and log.header.repeats):
        return len(every_play)
    # The pack may have lost items since.
    return min(log.start.plays, len(every_play)) if log.start.plays else log.start.asked


def _progress(log: RunLog, every_play: Sequence[Play]) -> tuple[list[Play], list[Play]]:
    """The plays that have a reply, and those that also have the verdicts that the last command asked for."""
    reads_feelings = log.start and log.start.read_feelings
    replied, finished = [], []
    for play in every_play:
        item, _, entry = play
        if not (entry and entry.done) or (reads_feelings and lacks_feelings_read(item, entry)):
            continue
        replied.append(play)
        if not (log.last_panel and judges_lacking(log, item, entry, log.last_panel)):
            finished.append(play)
    return replied, finished


def _cost_per_item(log: RunLog) -> float | None:
    """For one play, over all that the run has paid for, with any items that have since been edited or removed."""
    cost = log.sums.cost_at_todays_price
    answered = log.finished_plays
    if cost is None or not answered:
        return None
    return cost / answered
