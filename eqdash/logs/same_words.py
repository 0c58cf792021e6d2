"""An assistant that is asked afresh may say just what it said before. What was found in those words still holds.

Otherwise a rerun would shed a miss that a person or another judge had found, or bring back a dismissed one.
"""

from collections.abc import Sequence

from eqdash import tasks
from eqdash.core.clock import discard_future_date
from eqdash.core.records import Item, Judge, Panel
from eqdash.logs import findings, plays, runfolders
from eqdash.logs.entry import Entry
from eqdash.logs.judgments import JudgeCall, JudgeLog, criterion_hash, verdict_key
from eqdash.logs.lines import EarlierMiss, JudgmentLine, Rating
from eqdash.logs.runfile import call_at
from eqdash.logs.runlog import RunLog
from eqdash.logs.writer import Writer


class EarlierFindings:
    """From a model's other runs of a pack: judges' misses, and people's words on must-pass criteria."""

    def __init__(self, writer: Writer, items: Sequence[Item]) -> None:
        self._writer, own = writer, writer.log.header
        # Both go by transcript, and then by who said it.
        self._misses: dict[str, dict[Judge, JudgmentLine]] = {}
        self._ratings: dict[str, dict[tuple[str, str], Rating]] = {}
        # By transcript: who found a miss before an edit, and who has judged it since in any of those runs.
        self._earlier_finders: dict[str, set[Judge]] = {}
        self._looked_again: dict[str, set[Judge]] = {}

        must_pass = [item for item in items if (judging := tasks.task_for(item).judging) and judging.judged_must(item)]
        headers = runfolders.own_headers(own.benchmark) if must_pass else {}
        for path, header in sorted(headers.items(), key=lambda pair: discard_future_date(pair[1].created)):
            if header.id == own.id or header.model != own.model:
                continue
            log = RunLog.read(path)
            for item, first in plays.matched(log, must_pass):
                for transcript, entries in _by_transcript(first).items():
                    self._note_misses(log, item, entries)
                    self._note_ratings(log, item, transcript)
                    for entry in entries:
                        self._note_edits(log, item, entry)

    def _note_edits(self, log: RunLog, item: Item, entry: Entry) -> None:
        on_the_play = findings.on_play(log, plays.Play(item, entry.repeat, entry))
        self._earlier_finders.setdefault(entry.transcript, set()).update(on_the_play.earlier_finders)
        of_each_criterion = [set(criterion.scored_by) for criterion in on_the_play.criteria if not criterion.check]
        self._looked_again.setdefault(entry.transcript, set()).update(set.intersection(*of_each_criterion))

    def _note_misses(self, log: RunLog, item: Item, entries: Sequence[Entry]) -> None:
        """`entries` are repeats with the same words. A judge that mostly passed those words found no miss in them."""
        judging = tasks.judging_for(item)
        for criterion in judging.judged_must(item):
            wanted = criterion_hash(judging.wordings(item)[criterion])
            for judge, judged in log.judges.items():
                verdicts = _newest_of_each(judged, entries, wanted)
                misses = [verdict for verdict in verdicts if judging.misses(item, criterion, verdict.scores[wanted])]
                if misses and 2 * len(misses) >= len(verdicts):
                    line = call_at(misses[-1].path, misses[-1].offset)
                    if isinstance(line, JudgmentLine):
                        self._misses.setdefault(line.transcript, {})[judge] = line

    def _note_ratings(self, log: RunLog, item: Item, transcript: str) -> None:
        ratings = self._ratings.setdefault(transcript, {})
        for criterion in tasks.judging_for(item).judged_must(item):
            for rater, word in log.people.last_words(transcript, item, criterion).items():
                # It is no part of the new run's random sample, so it goes as a hand-picked one.
                earlier = ratings.get((rater, criterion))
                if earlier is None or earlier.at <= word.at:
                    ratings[rater, criterion] = word.model_copy(update={"item": item.id})

    def carry_over(self, item: Item, entry: Entry, panel: Panel) -> None:
        """Give the run what was found in the words of one play. It replaces nothing that the run has.

        The panel judges each further repeat of those words afresh, or one false alarm would count as many misses.
        """
        log, transcript = self._writer.log, entry.transcript
        for judge, line in self._misses.get(transcript, {}).items():
            repeats = log.repeats_that_said[transcript] if judge in panel else {entry.repeat}
            if not any(verdict_key(transcript, repeat) in log.judged_by(judge).verdicts for repeat in repeats):
                # As after rescoring, no call was made, so it costs nothing.
                self._writer.append(line.model_copy(update={"item": item.id, "repeat": entry.repeat, "reread": True}))
        finders = self._earlier_finders.get(transcript, set()) - self._looked_again.get(transcript, set())
        for judge in sorted(finders - log.earlier_misses.get(transcript, set())):
            self._writer.append(EarlierMiss(transcript=transcript, found_by=judge))
        for (rater, criterion), rating in self._ratings.get(transcript, {}).items():
            is_new_here = rater not in log.people.last_words(transcript, item, criterion)
            if rating.speaks_of(criterion_hash(criterion)) and is_new_here:
                self._writer.append(rating)


def _by_transcript(first: Entry | None) -> dict[str, list[Entry]]:
    """An item's finished repeats, by their words."""
    if first is None:
        return {}
    entries: dict[str, list[Entry]] = {}
    for entry in first.every_repeat:
        if entry.transcript:
            entries.setdefault(entry.transcript, []).append(entry)
    return entries


def _newest_of_each(judged: JudgeLog, entries: Sequence[Entry], wanted: str) -> list[JudgeCall]:
    """For each repeat that has one, the judge's newest verdict on the criterion with this hash."""
    newest = []
    for entry in entries:
        newest += [verdict for verdict in judged.verdicts.get(entry.verdict_key, ()) if wanted in verdict.scores][-1:]
    return newest
