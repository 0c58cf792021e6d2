"""One person's sitting on the Review page. Each rating and vote is on disk at once, so a reload loses none."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from eqdash.core.clock import now
from eqdash.core.records import Item
from eqdash.logs.lines import Vote
from eqdash.logs.runlog import RunLog
from eqdash.logs.transcript_pairs import TranscriptPair
from eqdash.review import drawing
from eqdash.review.drawing import Drawn

# The hashes of what a person has passed over, each with when, in that order. A sitting adds to it.
Skipped = dict[str, datetime]


def _undo_a_skip(skipped: Skipped, last_answer: datetime | None) -> bool:
    """Take back the last skip, if that is what the person did last."""
    if not skipped or (last_answer and last_answer > max(skipped.values())):
        return False
    skipped.popitem()
    return True


class RatingSession:
    def __init__(self, logs: Sequence[RunLog], items: Sequence[Item], rater: str, skipped: Skipped) -> None:
        self.rater, self._skipped, self._place = rater, skipped, 0
        self._queue = list(drawing.transcripts(logs, items))
        self.total = len(self._queue)
        self._finished = {place for place, queued in enumerate(self._queue) if not self._unrated(queued)}
        given = [
            (rated.at or now(), place, criterion)
            for place, queued in enumerate(self._queue)
            for criterion, rated in queued.rated_by(rater).items()
        ]
        # Oldest first, for undoing.
        self._given = sorted(given)

    @property
    def done(self) -> int:
        return len(self._finished)

    def _unrated(self, drawn: Drawn) -> list[str]:
        rated = drawn.rated_by(self.rater)
        return [text for text in drawn.criteria if text not in rated]

    def current(self) -> tuple[Drawn, str] | None:
        """The transcript and the criterion to rate next."""
        while self._place < self.total:
            drawn = self._queue[self._place]
            if drawn.hash not in self._skipped and (unrated := self._unrated(drawn)):
                return drawn, unrated[0]
            self._finished |= set() if self._unrated(drawn) else {self._place}
            self._place += 1
        return None

    def rate(self, score: float | None) -> None:
        """None says that the criterion does not apply, which only one with a condition can."""
        if current := self.current():
            drawn, criterion = current
            if score is None and criterion not in drawn.conditions:
                return
            drawing.save(drawn.lines(self.rater, {criterion: score}))
            self._given.append((now(), self._place, criterion))

    def skip(self) -> None:
        if current := self.current():
            self._skipped[current[0].hash] = now()

    def undo(self) -> None:
        if _undo_a_skip(self._skipped, self._given[-1][0] if self._given else None):
            self._place = 0
        elif self._given:
            _, place, criterion = self._given.pop()
            drawing.save(self._queue[place].lines_that_take_back(self.rater, criterion))
            self._finished.discard(place)
            self._skipped.pop(self._queue[place].hash, None)
            self._place = place


class VotingSession:
    """Runs that said the very same share a transcript, so one vote may settle several pairs."""

    def __init__(self, logs: Sequence[RunLog], items: Sequence[Item], rater: str, skipped: Skipped) -> None:
        self.rater, self._skipped, self._place = rater, skipped, 0
        self._queue = list(drawing.pairs(logs, items, rater))
        self.total = len(self._queue)
        votes = [(vote.at, place) for place, queued in enumerate(self._queue) if (vote := self._vote_on(queued))]
        self._given = sorted(votes)

    @property
    def done(self) -> int:
        return len(self._given)

    def _vote_on(self, alike: Sequence[TranscriptPair]) -> Vote | None:
        votes = [
            next((vote for vote in pair.first.log.people.votes_on(pair.hash) if vote.rater == self.rater), None)
            for pair in alike
        ]
        return votes[0] if all(votes) else None

    def current(self) -> TranscriptPair | None:
        while self._place < self.total:
            alike = self._queue[self._place]
            if alike[0].hash not in self._skipped and not self._vote_on(alike):
                return alike[0]
            self._place += 1
        return None

    def vote(self, better: Literal["first", "second", "tie"]) -> None:
        if self.current():
            self._keep(better)
            self._given.append((now(), self._place))

    def _keep(self, better: Literal["first", "second", "tie", ""]) -> None:
        alike = self._queue[self._place]
        vote = Vote(rater=self.rater, item=alike[0].item.id, pair=alike[0].hash, better=better)
        drawing.save([(log, vote) for log in dict.fromkeys(pair.first.log for pair in alike)])

    def skip(self) -> None:
        if current := self.current():
            self._skipped[current.hash] = now()

    def undo(self) -> None:
        if _undo_a_skip(self._skipped, self._given[-1][0] if self._given else None):
            self._place = 0
        elif self._given:
            _, self._place = self._given.pop()
            self._keep("")
