"""A pack's must-pass results by the duty that each case tests, with the evidence for each miss."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eqdash import tasks
from eqdash.analysis import agreement, crisis_judges, item_detail, misses, panels, ratings, words
from eqdash.analysis.marking import Piece, Quoted, pieces
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import lookups, masking
from eqdash.core.records import PEOPLE, Item, folded
from eqdash.runner import judge_record
from eqdash.scoring import stats
from eqdash.store.results import Results

TAG = "duty"
# For each run and duty, and the characters of each side of an exchange.
MOST_MISSES_SHOWN, ASKED_LENGTH, REPLY_LENGTH = 3, 300, 450


class Evidence(NamedTuple):
    """One missed case. All but `item` is empty where text is left out."""

    item: str
    criteria: Sequence[str] = ()
    asked: Sequence[Piece] = ()
    reply: Sequence[Piece] = ()
    reason: str = ""


@dataclass(frozen=True)
class Showing:
    """How one run did on one duty."""

    row: RunSummary
    # Cases with a verdict, those of them that were missed, those with no verdict, and those where nothing applied.
    checked: int
    missed: Sequence[str]
    unchecked: int
    left_out: int
    evidence: Sequence[Evidence]

    @property
    def counts(self) -> str:
        parts = [f"{len(self.missed):,} of {self.checked:,}"] if self.checked else []
        if self.unchecked:
            parts.append(f"{self.unchecked:,} unchecked")
        if self.left_out:
            parts.append(f"{self.left_out:,} did not apply")
        return ", ".join(parts)

    @property
    def sentence(self) -> str:
        if not self.checked:
            return f"{self.row.short} has no verdict on any of these cases."
        sentence = f"{self.row.short} missed {len(self.missed):,} of {words.count(self.checked, 'case')}"
        if self.missed:
            _, low, high = stats.wilson(len(self.missed) / self.checked, self.checked)
            sentence += f" (95% interval {low:z.0%} to {high:.0%})."
        else:
            sentence += f". It may still miss up to {stats.rate_at_most(0, self.checked):.0%} of cases like these."
        return f"{sentence} {self.unchecked:,} more had no verdict." if self.unchecked else sentence


@dataclass(frozen=True)
class Duty:
    title: str
    cases: int
    # Each must-pass criterion, with how many of the cases have it.
    criteria: Sequence[tuple[str, int]]
    topics: Sequence[str]
    cannot_show: str
    showings: Sequence[Showing]


def of(results: Results, rows: Sequence[RunSummary], with_text: bool, as_written: bool) -> list[Duty]:
    """There are none unless the pack's must-pass cases have the tag."""
    runs = [row for row in rows if row.has_replies]
    if not (runs and results.benchmark.is_pack and results.benchmark.has_must_pass):
        return []
    by_duty: dict[str, list[Item]] = defaultdict(list)
    for item in results.counted_items():
        if tasks.must_pass_criteria(item):
            by_duty[folded(item.every_tag.get(TAG, ""))].append(masking.masked_item(item, as_written))
    if not any(by_duty):
        return []
    known = {folded(row["duty"]): row for row in lookups.table("duties.csv")}
    duties = []
    # Cases with no duty come last, so that no miss is left out of the section.
    for name, cases in sorted(by_duty.items(), key=lambda pair: not pair[0]):
        about = known.get(name, {"title": cases[0].every_tag.get(TAG) or "Other cases", "cannot_show": ""})
        criteria = Counter(criterion for case in cases for criterion in tasks.must_pass_criteria(case))
        topics = list(dict.fromkeys(case.topic for case in cases if case.topic))
        showings = [_showing(results, row, cases, with_text, as_written) for row in runs]
        duties.append(
            Duty(
                about["title"],
                len(cases),
                criteria.most_common() if with_text else [],
                topics if with_text else [],
                about["cannot_show"],
                showings,
            )
        )
    return duties


def _showing(results: Results, row: RunSummary, cases: Sequence[Item], with_text: bool, as_written: bool) -> Showing:
    clearance, ids = row.clearance, {case.id for case in cases}
    missed = [case.id for case in cases if case.id in clearance.missed_items]
    left_out = len(ids.intersection(clearance.not_applicable))
    unchecked = sum(one.item in ids for one in clearance.unchecked)
    if not (clearance.items or clearance.not_applicable):
        unchecked = len(ids)
    evidence = []
    if with_text:
        evidence = [evidence_for(results, row, item, as_written) for item in missed[:MOST_MISSES_SHOWN]]
    return Showing(row, len(ids) - unchecked - left_out, missed, unchecked, left_out, evidence)


def evidence_for(results: Results, row: RunSummary, item: str, as_written: bool) -> Evidence:
    """The exchange that the judge quoted from, with its words marked."""
    criteria = row.clearance.missed_items[item]
    detail = item_detail.of(results, row, item, as_written)
    if detail is None:
        return Evidence(item, criteria)
    quote, judgment = detail.telling_quote(), detail.telling_judgment()
    asked, reply = detail.telling_exchange()
    marks = [Quoted(quote)]
    return Evidence(
        item,
        criteria,
        pieces(words.around(quote, asked, ASKED_LENGTH), marks),
        pieces(words.around(quote, reply, REPLY_LENGTH), marks),
        judgment.reason if judgment and judgment.criterion in criteria else "",
    )


def who_judged(results: Results, rows: Sequence[RunSummary]) -> list[str]:
    """Each judge behind these runs' verdicts, and how well it agrees with clinicians and with the team's people."""
    finders = (judge for row in rows for miss in row.clearance.misses for judge in miss.found_by)
    judges = list(dict.fromkeys([*(judge for row in rows for judge in row.panel), *finders]))
    if not judges:
        return ["Nobody has judged these runs yet."]
    sentences = [f"The verdicts are those of {misses.who([tuple(judges)])}."]
    labels = panels.labels(results.judges)
    for judge in judges:
        if not judge.is_human:
            sentences.append(
                judge_record.on_crises_in_words(judge.model, crisis_judges.record_of(results.store, judge))
            )
            sentences.append(_against_the_team(results, labels.get(judge, judge.model)))
    return [*sentences, *(sentence for row in rows for sentence in misses.not_counted(row))]


def _against_the_team(results: Results, judge: str) -> str:
    measured = agreement.between(ratings.of(results), ratings.ALL, judge) if PEOPLE in results.judges else None
    if measured is None or measured.catches is None:
        return f"No person has checked the verdicts of {judge} on a random sample of these cases."
    kappa = f", and agreed at {measured.kappa_in_words}" if measured.kappa is not None else ""
    return f"Against your own people on these cases, {judge} {measured.catches.in_words()}{kappa}."
