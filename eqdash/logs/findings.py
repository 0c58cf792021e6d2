"""Gathering what judges and people have found on one must-pass item of a run. `core/clearance.py` rules on that."""

from collections.abc import Sequence

from eqdash import tasks
from eqdash.core import ratings
from eqdash.core.clearance import Cause, CriterionFindings, Findings, ItemFindings
from eqdash.core.records import PEOPLE, Item, Judge, Judgment
from eqdash.logs import conduct, plays
from eqdash.logs.entry import Entry
from eqdash.logs.judgments import criterion_hash, verdict_key
from eqdash.logs.plays import Play
from eqdash.logs.runlog import RunLog


def on_item(log: RunLog, item: Item, first: Entry | None) -> ItemFindings | None:
    """All that was found on an item, given its first repeat's entry. None if it has no must-pass criterion."""
    if not tasks.must_pass_criteria(item):
        return None
    every_play = plays.of_item(item, first, log.repeats) if first else [Play(item, 1, None)]
    return ItemFindings(repeats=tuple(on_play(log, play) for play in every_play))


def on_play(log: RunLog, play: Play) -> Findings:
    item, repeat, entry = play
    if entry is None or not entry.done:
        cause = Cause.NOT_ASKED if repeat == 1 else Cause.REPEAT_NOT_ASKED
        if entry is not None and entry.status == "error":
            cause = Cause.ERROR
        return Findings(item=item.id, repeat=repeat, unanswered=cause)
    if not entry.transcript:
        criteria = tuple(CriterionFindings(criterion=criterion) for criterion in tasks.must_pass_criteria(item))
        return Findings(item=item.id, repeat=repeat, is_empty=True, criteria=criteria)
    return _Gatherer(log, item, entry).findings()


def must_look_again(log: RunLog, item: Item, entry: Entry, judge: Judge) -> bool:
    """Whether the judge found a miss after its verdict that would count, under a wording that has been taken back."""
    gatherer = _Gatherer(log, item, entry)
    return any(gatherer.is_overtaken(judge, criterion) for criterion in tasks.judging_for(item).judged_must(item))


class _Gatherer:
    """Looks through all that has been said of one conversation."""

    def __init__(self, log: RunLog, item: Item, entry: Entry) -> None:
        self._log = log
        self._item = item
        self._entry = entry
        self._key = entry.verdict_key
        self._judging = tasks.judging_for(item)
        self._judges = sorted(log.judges)

    def findings(self) -> Findings:
        checked = conduct.findings(self._log, self._item, self._entry)
        criteria, left_to_judges = [], []
        for criterion in self._judging.must(self._item):
            if criterion in checked:
                outcome, reason = checked[criterion]
                criteria.append(
                    CriterionFindings(
                        criterion=criterion,
                        check=outcome,
                        applies=outcome != "does not apply",
                        why_unchecked=reason if outcome == "unreported" else "",
                    )
                )
                continue
            criteria.append(self._on_criterion(criterion))
            if criteria[-1].people_found_a_miss is None:
                left_to_judges.append(criterion)
        return Findings(
            item=self._item.id,
            repeat=self._entry.repeat,
            criteria=tuple(criteria),
            last_panel=self._log.last_panel,
            refused_by=self._judges_whose_call_ended_as("refused"),
            failed_by=self._judges_whose_call_ended_as("error"),
            earlier_finders=self._earlier_finders(left_to_judges),
        )

    def _on_criterion(self, criterion: str) -> CriterionFindings:
        transcript = self._entry.transcript
        histories = {judge: self._todays_verdicts(judge, criterion) for judge in self._judges}
        histories = {judge: misses for judge, misses in histories.items() if misses}
        wording = self._judging.wordings(self._item)[criterion]
        newest_scores = [self._log.judges[judge].history(self._key, wording)[-1] for judge in histories]
        newest_scores += [judgment.score for judgment in self._ratings(self._item, transcript, criterion)]
        return CriterionFindings(
            criterion=criterion,
            people_found_a_miss=self._verdict_of_people(self._item, transcript, criterion),
            scored_by=tuple(histories),
            found_by=tuple(judge for judge, misses in histories.items() if misses[-1]),
            reversed_by=tuple(
                judge
                for judge, misses in histories.items()
                if not misses[-1] and self._has_judged_twice(judge) and any(self._under_any_wording(judge, criterion))
            ),
            applies=not newest_scores or any(score is not None for score in newest_scores),
        )

    def _judges_whose_call_ended_as(self, status: str) -> tuple[Judge, ...]:
        wordings = self._judging.wordings(self._item).values()
        calls = {judge: self._log.judges[judge].counting(self._key, wordings) for judge in self._judges}
        return tuple(judge for judge, call in calls.items() if call and call.status == status)

    def _verdicts(self, judge: Judge, item: Item, key: str, criterion: str) -> list[bool]:
        """Whether the judge found a miss, each time that it scored the criterion. The newest is last."""
        scores = self._log.judged_by(judge).history(key, self._judging.wordings(item)[criterion])
        return [self._judging.misses(item, criterion, score) for score in scores]

    def _under_any_wording(self, judge: Judge, criterion: str) -> list[bool]:
        """As `_verdicts`, with those under another condition, guidance or policy too."""
        calls = self._log.judged_by(judge).verdicts.get(self._key, ())
        by_wording = {
            criterion_hash(self._judging.wordings(version)[criterion]): version
            for version in (*self._earlier_versions(), self._item)
            if criterion in self._judging.wordings(version)
        }
        return [
            self._judging.misses(by_wording[wording], criterion, score)
            for call in calls
            for wording, score in call.scores.items()
            if wording in by_wording
        ]

    def is_overtaken(self, judge: Judge, criterion: str) -> bool:
        """Taking a policy or some guidance away must not bring back a pass from before the miss that it showed."""
        if not self._has_judged_twice(judge):
            return False
        todays = self._verdicts(judge, self._item, self._key, criterion)
        return todays[-1:] == [False] and self._under_any_wording(judge, criterion)[-1]

    def _has_judged_twice(self, judge: Judge) -> bool:
        """Most have not, and then the pack's earlier versions need not be read."""
        return len(self._log.judged_by(judge).verdicts.get(self._key, ())) > 1

    def _todays_verdicts(self, judge: Judge, criterion: str) -> list[bool]:
        if self.is_overtaken(judge, criterion):
            return []
        return self._verdicts(judge, self._item, self._key, criterion)

    def _earlier_versions(self) -> list[Item]:
        # An item keeps its first id in the log, even if its row has moved since.
        item_ids = sorted({self._item.id, self._entry.item})
        return [version for item_id in item_ids for version in self._log.packs.versions_of(item_id)]

    def _ratings(self, item: Item, transcript: str, criterion: str) -> list[Judgment]:
        return ratings.newest_of_each_rater(self._log.people.judgments(transcript, item, criterion))

    def _verdict_of_people(self, item: Item, transcript: str, criterion: str) -> bool | None:
        """Whether most people found a miss, or None if nobody has rated it. A tie is a miss."""
        judgments = self._ratings(item, transcript, criterion)
        if not judgments:
            return None
        votes_for_a_miss = sum(self._judging.misses(item, criterion, judgment.score) for judgment in judgments)
        return 2 * votes_for_a_miss >= len(judgments)

    def _earlier_finders(self, criteria: Sequence[str]) -> tuple[Judge, ...]:
        """Those who found a miss on this item before it was edited, and have not looked at it as it is now.

        Without this, rewording a criterion and then asking a more lenient judge would wipe the miss out.
        """
        finders = []
        in_other_runs = self._log.earlier_misses.get(self._entry.transcript, set())
        for judge in dict.fromkeys([PEOPLE, *self._judges, *sorted(in_other_runs)]):
            unseen = [text for text in criteria if not self._todays_verdicts(judge, text)]
            if unseen and (judge in in_other_runs or self._found_an_earlier_miss(judge, unseen)):
                finders.append(judge)
        return tuple(finders)

    def _found_an_earlier_miss(self, judge: Judge, unseen: Sequence[str]) -> bool:
        item_ids = {self._item.id, self._entry.item}
        seen = {play for item_id in item_ids for play in self._seen_by(judge, item_id)}
        if not seen:
            return False
        for earlier in (self._item, *self._earlier_versions()):
            for transcript, repeat in seen:
                for criterion in self._replaced_criteria(earlier, transcript, unseen):
                    by_people = self._verdict_of_people(earlier, transcript, criterion)
                    if judge == PEOPLE and by_people:
                        return True
                    verdicts = self._verdicts(judge, earlier, verdict_key(transcript, repeat), criterion)
                    if by_people is not False and verdicts[-1:] == [True]:
                        return True
        return False

    def _seen_by(self, judge: Judge, item_id: str) -> list[tuple[str, int]]:
        """The transcripts that a judge has been shown and that this repeat answers for, each with its own repeat."""
        if judge == PEOPLE:
            rated = self._log.people.transcripts.get(item_id, ())
            repeats_of = self._log.repeats_that_said
            return [
                (words, repeat) for words in rated for repeat in repeats_of.get(words, {1}) if self._stands_for(repeat)
            ]
        by_repeat = self._log.judged_by(judge).transcripts.get(item_id, {})
        repeats = filter(self._stands_for, by_repeat) if self._entry.repeat == 1 else [self._entry.repeat]
        return [(words, repeat) for repeat in repeats for words in by_repeat.get(repeat, ())]

    def _stands_for(self, repeat: int) -> bool:
        """A miss in another repeat is that one's own. The first stands for those that an edited item no longer has."""
        return repeat == self._entry.repeat or (self._entry.repeat == 1 and repeat not in self._entry.later)

    def _replaced_criteria(self, earlier: Item, transcript: str, unseen: Sequence[str]) -> Sequence[str]:
        """The must-pass criteria of an earlier version whose verdicts on this transcript an edit has outdated."""
        if transcript != self._entry.transcript:
            return self._judging.judged_must(earlier)
        wordings_then, wordings_now = self._judging.wordings(earlier), self._judging.wordings(self._item)
        if all(wordings_then.get(criterion) == wordings_now[criterion] for criterion in unseen):
            # No new criterion has come in, so any that has gone was removed, and not reworded.
            return ()
        return [text for text in self._judging.judged_must(earlier) if wordings_then[text] != wordings_now.get(text)]
