"""What people have said of one run: their ratings of its transcripts, and their votes between it and others."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from eqdash import tasks
from eqdash.core import limits, ratings
from eqdash.core.clock import now
from eqdash.core.errors import UserError
from eqdash.core.paths import writable, write_whole
from eqdash.core.records import PEOPLE, Item, Judge, Judgment, folded
from eqdash.logs import judgments, linefile, lines
from eqdash.logs.judgments import JudgeCall, criterion_hash
from eqdash.logs.lines import ByAPerson, ImportTakenBack, Rating, Vote


class PeopleLog:
    def __init__(self) -> None:
        # By transcript, the newest line of each rater on each criterion's hash. Hand-picked ratings are kept apart
        # from those of the random sample.
        self._drawn: dict[str, dict[tuple[str, str], Rating]] = {}
        self._picked: dict[str, dict[tuple[str, str], Rating]] = {}
        # By the hash of the pair, and rater.
        self._votes: dict[str, dict[str, Vote]] = {}
        # By item, the transcripts that have been rated.
        self.transcripts: dict[str, set[str]] = {}
        # Every rating that counts or once did, and the imports that were taken back, with the rater.
        self._ratings: list[Rating] = []
        self._taken_back: set[tuple[str, str]] = set()

    def note(self, line: ByAPerson) -> None:
        if isinstance(line, Vote):
            votes = self._votes.setdefault(line.pair, {})
            if line.rater not in votes or votes[line.rater].at <= line.at:
                votes[line.rater] = line
        elif isinstance(line, ImportTakenBack):
            self._take_back(line)
        elif (line.import_id, line.rater) not in self._taken_back:
            self._note_rating(line)

    def _note_rating(self, rating: Rating) -> None:
        self._ratings.append(rating)
        self.transcripts.setdefault(rating.item, set()).add(rating.transcript)
        by_transcript = self._picked if rating.picked else self._drawn
        newest = by_transcript.setdefault(rating.transcript, {})
        for criterion in rating.scores:
            key = rating.rater, criterion
            if key not in newest or newest[key].at <= rating.at:
                newest[key] = rating

    def _take_back(self, line: ImportTakenBack) -> None:
        self._taken_back.add((line.import_id, line.rater))
        earlier_ratings = self._ratings
        self._ratings, self._drawn, self._picked, self.transcripts = [], {}, {}, {}
        for rating in earlier_ratings:
            self.note(rating)

    def imported(self) -> list[Rating]:
        return [rating for rating in self._ratings if rating.import_id]

    def raters(self) -> list[Judge]:
        """Each person who has rated part of the random sample, and `PEOPLE` if there are any."""
        names = set()
        for newest in self._drawn.values():
            for (rater, criterion), rating in newest.items():
                if rating.speaks_of(criterion):
                    names.add(rater)
        return _with_people(names)

    def votes(self) -> list[Vote]:
        return [vote for pair in self._votes for vote in self.votes_on(pair)]

    def voters(self) -> list[Judge]:
        return _with_people({vote.rater for vote in self.votes()})

    def votes_on(self, pair: str) -> list[Vote]:
        return [vote for vote in self._votes.get(pair, {}).values() if vote.better]

    def judgments(self, transcript: str, item: Item, only: str = "") -> list[Judgment]:
        """On the item's criteria as they are worded today, or on `only` one. The hand-picked ones come first."""
        if transcript not in self._drawn and transcript not in self._picked:
            return []
        judging = tasks.judging_for(item)
        texts = {criterion_hash(text): text for text in ([only] if only else judging.wordings(item))}
        given = []
        for by_transcript in (self._picked, self._drawn):
            for (rater, criterion), rating in by_transcript.get(transcript, {}).items():
                score = rating.scores[criterion]
                if criterion not in texts or not rating.speaks_of(criterion):
                    continue
                # That it did not apply is no answer, once its condition has changed or gone.
                if score is not None or rating.not_applicable[criterion] == _condition_hash(item, texts[criterion]):
                    person = Judge.person(rater)
                    given.append(Judgment(person, texts[criterion], score, rating.reason, rating.at, rating.picked))
        return given

    def last_words(self, transcript: str, item: Item, criterion: str) -> dict[str, Rating]:
        """By rater, their last word on a criterion as a hand-picked rating, even if that only takes one back."""
        wanted = criterion_hash(criterion)
        words = {
            rater: rating.model_copy(update={"scores": {wanted: None}, "not_applicable": {}})
            for (rater, rated_criterion), rating in self._picked.get(transcript, {}).items()
            if rated_criterion == wanted
        }
        for judgment in ratings.newest_of_each_rater(self.judgments(transcript, item, criterion)):
            words[judgment.rater.model] = Rating(
                rater=judgment.rater.model,
                item="",
                at=judgment.at or now(),
                transcript=transcript,
                scores={wanted: judgment.score},
                not_applicable=left_out(item, {criterion: judgment.score}),
                reason=judgment.reason,
                picked=True,
            )
        return words

    def verdict(self, judge: Judge, transcript: str, item: Item) -> JudgeCall | None:
        """A person's ratings, or the median of all people's, once every criterion has one."""
        scores = ratings.sampled_scores(self.judgments(transcript, item), judge)
        wordings = tasks.judging_for(item).wordings(item)
        if len(scores) < len(wordings):
            return None
        return JudgeCall("scored", {criterion_hash(wordings[text]): scores[text] for text in wordings}, Path(), 0)


def _condition_hash(item: Item, criterion: str) -> str:
    return criterion_hash(tasks.judging_for(item).conditions(item).get(criterion, ""))


def left_out(item: Item, scores: Mapping[str, float | None]) -> dict[str, str]:
    """A rating's `not_applicable`, for scores by criterion."""
    return {criterion_hash(text): _condition_hash(item, text) for text, score in scores.items() if score is None}


def _with_people(names: set[str]) -> list[Judge]:
    return [PEOPLE, *(Judge.person(name) for name in sorted(names))] if names else []


def checked_name(user_input: str, known_raters: Iterable[Judge]) -> str:
    """A rater's name, spelt as it already is among the known ones."""
    name = " ".join(user_input.split())
    if not 1 <= len(name) <= limits.RATER_NAME or not name.isprintable():
        raise UserError(f"A rater's name has 1 to {limits.RATER_NAME} characters.")
    if folded(name) == PEOPLE.model:
        raise UserError(f"“{PEOPLE.model}” means all raters together: give a name of your own.")
    return next((rater.model for rater in known_raters if folded(rater.model) == folded(name)), name)


def save(run_id: str, labels: Sequence[ByAPerson]) -> None:
    """Each person has a file and a lock of their own, so they can rate at once, and while the run is going."""
    for rater in dict.fromkeys(line.rater for line in labels):
        path = judgments.path_for(run_id, Judge.person(rater))
        with FileLock(writable("locks") / f"{run_id}-{path.stem}.lock"):
            if not path.exists():
                writable("judgments", run_id)
                write_whole(path, judgments.first_line())
            with linefile.Appender(path) as file:
                file.append(b"".join(lines.encoded(line) for line in labels if line.rater == rater))
