"""What people have said of one run: their ratings of its transcripts, and their votes between it and others."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from statistics import median
from typing import NamedTuple

from filelock import FileLock

from eqdash.core.errors import UserError
from eqdash.core.paths import writable, write_whole
from eqdash.core.records import HUMAN, PEOPLE, Judge, folded
from eqdash.logs import judgments, linefile, lines
from eqdash.logs.judgments import Verdict, criterion_hash
from eqdash.logs.lines import ByAPerson, ImportTakenBack, Rating, Vote

LONGEST_NAME = 60


class Rated(NamedTuple):
    """One person on one criterion of one transcript. It has no score if they took it back."""

    score: float | None
    at: datetime
    reason: str
    picked: bool


class PeopleLog:
    def __init__(self) -> None:
        # By transcript, rater and criterion's hash. Hand-picked ratings are kept apart from those of the random sample.
        self._drawn: dict[str, dict[str, dict[str, Rated]]] = {}
        self._picked: dict[str, dict[str, dict[str, Rated]]] = {}
        # By the hash of the pair, and rater.
        self._votes: dict[str, dict[str, Vote]] = {}
        # By item, those that have been rated.
        self.transcripts: dict[str, set[str]] = {}
        # Every rating that counts or once did, and the imports that were taken back, with the rater.
        self._ratings: list[Rating] = []
        self._taken_back: set[tuple[str, str]] = set()

    def note(self, line: ByAPerson) -> None:
        if isinstance(line, Vote):
            votes = self._votes.setdefault(line.pair, {})
            votes[line.rater] = max(line, votes.get(line.rater, line), key=lambda vote: vote.at)
            return
        if isinstance(line, ImportTakenBack):
            self._taken_back.add((line.import_id, line.rater))
            earlier, self._ratings = self._ratings, []
            self._drawn, self._picked, self.transcripts = {}, {}, {}
            for rating in earlier:
                self.note(rating)
            return
        if (line.import_id, line.rater) in self._taken_back:
            return
        self._ratings.append(line)
        self.transcripts.setdefault(line.item, set()).add(line.transcript)
        ratings = self._picked if line.picked else self._drawn
        own = ratings.setdefault(line.transcript, {}).setdefault(line.rater, {})
        for criterion, score in line.scores.items():
            if criterion not in own or own[criterion].at <= line.at:
                own[criterion] = Rated(score, line.at, line.reason, line.picked)

    def imported(self) -> list[Rating]:
        return [rating for rating in self._ratings if rating.import_id]

    def raters(self) -> list[Judge]:
        """Each person whose ratings count, and `PEOPLE` if there are any."""
        every = (rater for transcript in self._drawn for rater, _, rated in self._on(transcript) if not rated.picked)
        return _with_people(set(every))

    def voters(self) -> list[Judge]:
        return _with_people({vote.rater for pair in self._votes for vote in self.votes_on(pair)})

    def _on(self, transcript: str) -> Iterator[tuple[str, str, Rated]]:
        """Each rater, criterion's hash and rating. The hand-picked ones come first."""
        for ratings in (self._picked, self._drawn):
            for rater, own in ratings.get(transcript, {}).items():
                yield from ((rater, criterion, rated) for criterion, rated in own.items() if rated.score is not None)

    def ratings_of(self, transcript: str, criteria: Sequence[str]) -> dict[str, dict[str, Rated]]:
        """By rater, and by criterion as it is worded today.

        A hand-picked rating never takes a transcript out of the random sample, so a drawn one stands in its place.
        """
        found: dict[str, dict[str, Rated]] = {}
        is_rated = transcript in self._drawn or transcript in self._picked
        texts = {criterion_hash(text): text for text in criteria} if is_rated else {}
        for rater, criterion, rated in self._on(transcript):
            if criterion in texts:
                found.setdefault(rater, {})[texts[criterion]] = rated
        return found

    def newest_ratings(self, transcript: str, criterion: str) -> dict[str, Rated]:
        """Each person's last word on a criterion, hand-picked or not."""
        newest: dict[str, Rated] = {}
        for rater, rated_criterion, rated in self._on(transcript):
            if rated_criterion == criterion_hash(criterion) and (rater not in newest or newest[rater].at < rated.at):
                newest[rater] = rated
        return newest

    def last_words(self, transcript: str, criterion: str) -> dict[str, Rated]:
        """As `newest_ratings`, but also with those who took a hand-picked one back, and have no other."""
        wanted = criterion_hash(criterion)
        picked = {rater: own[wanted] for rater, own in self._picked.get(transcript, {}).items() if wanted in own}
        return picked | self.newest_ratings(transcript, criterion)

    def verdict(self, judge: Judge, transcript: str, criteria: Sequence[str]) -> Verdict | None:
        """A person's ratings, or the median of all people's, once every criterion has one."""
        given: dict[str, list[float]] = {criterion_hash(text): [] for text in criteria}
        for rater, criterion, rated in self._on(transcript):
            if criterion in given and not rated.picked and judge in (PEOPLE, Judge(HUMAN, rater)):
                given[criterion].append(rated.score or 0)
        if not all(given.values()):
            return None
        return Verdict("scored", {criterion: median(scores) for criterion, scores in given.items()}, Path(), 0)

    def votes_on(self, pair: str) -> list[Vote]:
        return [vote for vote in self._votes.get(pair, {}).values() if vote.better]


def _with_people(names: set[str]) -> list[Judge]:
    return [PEOPLE, *(Judge(HUMAN, name) for name in sorted(names))] if names else []


def checked_name(typed: str, logs: Sequence[PeopleLog]) -> str:
    """A rater's name, spelt as these runs already have it."""
    name = " ".join(typed.split())
    if not 1 <= len(name) <= LONGEST_NAME or not name.isprintable():
        raise UserError(f"A rater's name has 1 to {LONGEST_NAME} characters.")
    if folded(name) == PEOPLE.model:
        raise UserError(f"“{PEOPLE.model}” means all raters together: give a name of your own.")
    known = (judge.model for log in logs for judge in (*log.raters(), *log.voters()))
    return next((each for each in known if folded(each) == folded(name)), name)


def keep(run_id: str, said: Sequence[ByAPerson]) -> None:
    """Each person has a file and a lock of their own, so they can rate at once, and while the run is going."""
    for rater in dict.fromkeys(line.rater for line in said):
        path = judgments.path_for(run_id, Judge(HUMAN, rater))
        with FileLock(writable("locks") / f"{run_id}-{path.stem}.lock"):
            if not path.exists():
                writable("judgments", run_id)
                write_whole(path, judgments.first_line())
            with linefile.Appender(path) as file:
                file.append(b"".join(lines.encoded(line) for line in said if line.rater == rater))
