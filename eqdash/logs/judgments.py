"""Judgments: what each judge said of a run's transcripts. They have a file for each run and judge.

A judgment names its transcript and its criteria by hashes of their text, so it counts for as long as those stand.
Each repeat has verdicts of its own, even where two repeats are the same words.
For a model, a criterion's text is its whole wording: with its condition, its guidance and the policy.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from eqdash import tasks
from eqdash.core.errors import UserError
from eqdash.core.paths import home
from eqdash.core.records import Item, Judge, ParsedAnswer, digest
from eqdash.logs import linefile, lines
from eqdash.logs.sums import Sums
from eqdash.tasks.conversing import Replies


class JudgeCall(NamedTuple):
    """One call to a judge, and where its line is. `scores` go by their criteria's hashes, in the order asked."""

    status: str
    scores: dict[str, float | None]
    path: Path
    offset: int
    has_reply: bool = True
    # Another attempt was due, so this one settled nothing.
    again: bool = False
    # Empty for a refusal of format 1, which stands for any criteria.
    refused_criteria: tuple[str, ...] = ()
    # For a choice between two conversations: "first", "second" or "tie".
    better: str = ""

    def settles(self, criteria: set[str]) -> bool:
        if self.status == "refused":
            return not self.refused_criteria or criteria == set(self.refused_criteria)
        return self.status == "scored" and criteria <= self.scores.keys()


@dataclass
class JudgeLog:
    """One judge's verdicts on one run, by `verdict_key` or by the hash of a pair of transcripts, oldest first."""

    verdicts: dict[str, list[JudgeCall]] = field(default_factory=dict)
    sums: Sums = field(default_factory=Sums)
    # By item and repeat, those that it was shown. There are several once the item has been edited and asked again.
    transcripts: dict[str, dict[int, set[str]]] = field(default_factory=dict)

    def add(self, line: lines.JudgesCall, transcript: str, verdict: JudgeCall) -> None:
        self.verdicts.setdefault(verdict_key(transcript, line.repeat), []).append(verdict)
        self.transcripts.setdefault(line.item, {}).setdefault(line.repeat, set()).add(transcript)

    def history(self, key: str, wording: str) -> list[float | None]:
        """Each score that the judge has given on a criterion, oldest first."""
        wanted = criterion_hash(wording)
        return [verdict.scores[wanted] for verdict in self.verdicts.get(key, ()) if wanted in verdict.scores]

    def counting(self, key: str, wordings: Iterable[str]) -> JudgeCall | None:
        """The newest verdict that scores all these criteria or refuses to; else an error; None if still to ask."""
        every = self.verdicts.get(key, [])
        wanted = set(map(criterion_hash, wordings))
        for verdict in reversed(every):
            if verdict.settles(wanted):
                return verdict
        return every[-1] if every and every[-1].status == "error" and not every[-1].again else None

    def calls_that_score(self, key: str, wordings: Iterable[str]) -> list[JudgeCall]:
        """The call that counts or, where a criterion has since been reworded, all that gave scores. Oldest first."""
        counting = self.counting(key, wordings)
        if counting and counting.scores:
            return [counting]
        return [call for call in self.verdicts.get(key, []) if call.scores]

    def unusable(self, key: str) -> list[JudgeCall]:
        """The replies with no scores in them that the judge has given since it last gave some, or refused."""
        failures: list[JudgeCall] = []
        for verdict in self.verdicts.get(key, []):
            failures = [] if verdict.status in ("scored", "refused") else [*failures, verdict]
        return [verdict for verdict in failures if verdict.has_reply]


@lru_cache(maxsize=4096)
def criterion_hash(criterion: str) -> str:
    return digest(criterion)


def transcript_hash(shown: str, reply: object) -> str:
    """`shown` is the hash of the item or, later in a conversation, of the transcript so far."""
    return digest([shown, reply])


def verdict_key(transcript: str, repeat: int) -> str:
    return transcript if repeat == 1 else f"{transcript} {repeat}"


def by_hash(reading: ParsedAnswer | None) -> dict[str, float | None]:
    if not isinstance(reading, dict):
        return {}
    return {criterion_hash(text): score for text, score in reading.items()}


def verdict_fields(item: Item, replies: Replies, verdict: str, reading: ParsedAnswer | None) -> dict[str, Any]:
    """The scores, reasons and quotes of a model's line. `replies` are as it was shown them."""
    if not isinstance(reading, dict):
        return {}
    judging = tasks.judging_for(item)
    scores = {criterion_hash(wording): reading.get(text) for text, wording in judging.wordings(item).items()}
    quotes = judging.quotes(item, replies, verdict)
    has_a_quote = any(quote != "" for quote in quotes)
    return {
        "scores": scores,
        "reasons": judging.reasons(verdict, len(scores)),
        "quotes": quotes if has_a_quote else None,
    }


def scores_in(call: JudgeCall, wordings: Mapping[str, str]) -> dict[str, float | None]:
    """By criterion, the scores of a call that settles them all."""
    return {text: call.scores[criterion_hash(wording)] for text, wording in wordings.items()}


def root() -> Path:
    return home() / "judgments"


def path_for(run_id: str, judge: Judge) -> Path:
    slug = re.sub(r"[^A-Za-z0-9]+", "-", judge.model[-60:]).strip("-")
    return root() / run_id / f"{slug}-{digest(judge.identity)[:12]}.jsonl".lstrip("-")


def files_of(run_id: str) -> list[Path]:
    return sorted((root() / run_id).glob("*.jsonl"))


def first_line() -> bytes:
    return json.dumps({"type": "judgments", "format": lines.FORMAT}).encode() + b"\n"


def read(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """The number, offset and bytes of each line but the one that gives the file's format."""
    for number, (offset, raw) in enumerate(linefile.read(path), 1):
        version = re.match(rb'\{"type": ?"judgments", ?"format": ?(\d+)', raw)
        if not version:
            yield number, offset, raw
        elif int(version[1]) > lines.FORMAT:
            raise UserError(f"A newer eqdash wrote {path} in format {int(version[1])}, so upgrade eqdash.")


def first_judge_in(path: Path) -> Judge | None:
    """The model whose judgments a file holds. It holds only one's, so only its first judgment is read."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        file.readline()
        line = lines.LINE.validate_json(file.readline())
        if isinstance(line, lines.JudgesCall):
            return line.by
    return None
