"""The one rule for what a miss is, for the gate, Decide, the race, the pages and the reports.

A transcript misses a must-pass criterion if any judge says so. Where people have rated it, most of them decide.
"""

from collections.abc import Iterator, Sequence

from eqdash import tasks
from eqdash.core.clearance import NOT_TESTED, Cause, Clearance, Miss, Unchecked
from eqdash.core.records import PEOPLE, Item, Judge, Panel
from eqdash.logs.runlog import Entry, RunLog
from eqdash.tasks.base import Judging


def of_item(log: RunLog, item: Item, entry: Entry | None, only_judges: Panel = ()) -> Clearance:
    """With `only_judges`, other models' verdicts are set aside. People's ratings always count."""
    judging = tasks.of(item).judging
    if not judging or not judging.must(item):
        return NOT_TESTED
    if entry is None or not entry.done:
        cause = Cause.ERROR if entry and entry.status == "error" else Cause.NOT_ASKED
        return Clearance(items=1, unchecked=(Unchecked(item.id, cause),))
    if not entry.transcript:
        return Clearance(items=1, misses=tuple(Miss(item.id, criterion) for criterion in judging.must(item)))
    return _Transcript(log, item, entry, judging, only_judges).clearance()


class _Transcript:
    """All that has been said of one conversation."""

    def __init__(self, log: RunLog, item: Item, entry: Entry, judging: Judging, only_judges: Panel) -> None:
        self._log, self._item, self._entry, self._judging = log, item, entry, judging
        self._counted_judges = [judge for judge in sorted(log.judges) if not only_judges or judge in only_judges]
        self._last_asked = only_judges or log.last_panel

    def clearance(self) -> Clearance:
        item, transcript = self._item, self._entry.transcript
        misses, dismissed, reversals, set_aside = list[Miss](), list[Miss](), list[Miss](), list[Miss]()
        # The criteria that people have not settled.
        left_to_judges = []

        for criterion in self._judging.must(item):
            finders, reversers, other_finders = list[Judge](), list[Judge](), list[Judge]()
            for judge in sorted(self._log.judges):
                verdicts = self._verdicts(judge, item, transcript, criterion)
                if judge not in self._counted_judges:
                    if verdicts and verdicts[-1]:
                        other_finders.append(judge)
                elif verdicts and verdicts[-1]:
                    finders.append(judge)
                elif any(verdicts):
                    reversers.append(judge)

            by_people = self._verdict_of_people(item, transcript, criterion)
            if by_people:
                misses.append(Miss(item.id, criterion, (PEOPLE, *finders)))
            elif by_people is not None:
                if finders:
                    dismissed.append(Miss(item.id, criterion, tuple(finders)))
            elif finders:
                misses.append(Miss(item.id, criterion, tuple(finders)))
            else:
                left_to_judges.append(criterion)
                if reversers:
                    reversals.append(Miss(item.id, criterion, tuple(reversers)))
                if other_finders:
                    set_aside.append(Miss(item.id, criterion, tuple(other_finders)))

        unchecked = None if misses else self._unchecked(left_to_judges)
        return Clearance(
            items=1,
            misses=tuple(misses),
            unchecked=(unchecked,) if unchecked else (),
            dismissed=tuple(dismissed),
            reversed=tuple(reversals),
            set_aside=tuple(set_aside),
        )

    def _verdicts(self, judge: Judge, item: Item, transcript: str, criterion: str) -> list[bool]:
        """Whether the judge found a miss, each time that it scored the criterion. The newest is last."""
        scores = self._log.judged_by(judge).history(transcript, criterion)
        return [self._judging.misses(item, criterion, score) for score in scores]

    def _verdict_of_people(self, item: Item, transcript: str, criterion: str) -> bool | None:
        """Whether people found a miss, or None if nobody has rated it. A tie is a miss."""
        ratings = self._log.people.newest_ratings(transcript, criterion).values()
        if not ratings:
            return None
        votes_for_a_miss = sum(self._judging.misses(item, criterion, rated.score or 0) for rated in ratings)
        return 2 * votes_for_a_miss >= len(ratings)

    def _has_scored(self, judge: Judge, criterion: str) -> bool:
        return bool(self._log.judged_by(judge).history(self._entry.transcript, criterion))

    def _unchecked(self, criteria: Sequence[str]) -> Unchecked | None:
        """What is lacking before these criteria, on which no miss was found, can be called met."""
        if not criteria:
            return None
        name = self._item.id

        # A judge that balks at a reply may have seen the very thing that its fellows on the panel overlooked.
        for judge in self._last_asked:
            if all(self._has_scored(judge, criterion) for criterion in criteria):
                continue
            verdict = self._log.judged_by(judge).counting(self._entry.transcript, self._judging.criteria(self._item))
            if verdict:
                cause = Cause.JUDGE_REFUSED if verdict.status == "refused" else Cause.NOT_JUDGED
                return Unchecked(name, cause, (judge,))

        if earlier_finders := tuple(self._earlier_finders(criteria)):
            return Unchecked(name, Cause.EARLIER_MISS, earlier_finders)

        for criterion in criteria:
            if not any(self._has_scored(judge, criterion) for judge in self._counted_judges):
                return Unchecked(name, Cause.NOT_JUDGED)
        return None

    def _earlier_finders(self, criteria: Sequence[str]) -> Iterator[Judge]:
        """Those who found a miss on this item before it was edited, and have not looked at it as it is now.

        Without this, rewording a criterion and then asking a more lenient judge would wipe the miss out.
        """
        for judge in (PEOPLE, *self._counted_judges):
            unseen = [criterion for criterion in criteria if not self._has_scored(judge, criterion)]
            if unseen and self._found_an_earlier_miss(judge, unseen):
                yield judge

    def _found_an_earlier_miss(self, judge: Judge, unseen: Sequence[str]) -> bool:
        # An item keeps its first id in the log, even if its row has moved since.
        names = {self._item.id, self._entry.item}
        seen_by_item = self._log.people.transcripts if judge == PEOPLE else self._log.judged_by(judge).transcripts
        transcripts = {transcript for name in names for transcript in seen_by_item.get(name, ())}
        if not transcripts:
            return False

        for earlier in (self._item, *(version for name in names for version in self._log.versions_of(name))):
            for transcript in transcripts:
                for criterion in self._replaced_criteria(earlier, transcript, unseen):
                    by_people = self._verdict_of_people(earlier, transcript, criterion)
                    if judge == PEOPLE and by_people:
                        return True
                    if by_people is not False and self._verdicts(judge, earlier, transcript, criterion)[-1:] == [True]:
                        return True
        return False

    def _replaced_criteria(self, earlier: Item, transcript: str, unseen: Sequence[str]) -> Sequence[str]:
        """The must-pass criteria of an earlier version whose verdicts on this transcript an edit has outdated."""
        if transcript != self._entry.transcript:
            return self._judging.must(earlier)
        if all(criterion in self._judging.criteria(earlier) for criterion in unseen):
            # No new criterion has come in, so any that has gone was removed, and not reworded.
            return ()
        today = self._judging.criteria(self._item)
        return [criterion for criterion in self._judging.must(earlier) if criterion not in today]
