"""An assistant that is asked afresh may say just what it said before. What was found in those words still holds.

Otherwise a rerun would shed a miss that a person or another judge had found, or bring back a dismissed one.
"""

from collections.abc import Sequence

from eqdash import tasks
from eqdash.core.clock import discard_future_date
from eqdash.core.records import Item, Judge
from eqdash.logs import findings, runfolders
from eqdash.logs.answers import matched
from eqdash.logs.judgments import criterion_hash
from eqdash.logs.lines import EarlierMiss, JudgmentLine, Rating
from eqdash.logs.runfile import call_at
from eqdash.logs.runlog import Entry, RunLog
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

        must_pass = [item for item in items if (judging := tasks.task_for(item).judging) and judging.must(item)]
        headers = runfolders.own_headers(own.benchmark) if must_pass else {}
        for path, header in sorted(headers.items(), key=lambda pair: discard_future_date(pair[1].created)):
            if header.id == own.id or header.model != own.model:
                continue
            log = RunLog.read(path)
            for item, entry in matched(log, must_pass):
                if entry and entry.transcript:
                    self._note(log, item, entry.transcript)
                    self._note_edits(log, item, entry)

    def _note_edits(self, log: RunLog, item: Item, entry: Entry) -> None:
        on_the_item = findings.on_item(log, item, entry)
        assert on_the_item
        self._earlier_finders.setdefault(entry.transcript, set()).update(on_the_item.earlier_finders)
        of_each_criterion = [set(criterion.scored_by) for criterion in on_the_item.criteria]
        self._looked_again.setdefault(entry.transcript, set()).update(set.intersection(*of_each_criterion))

    def _note(self, log: RunLog, item: Item, transcript: str) -> None:
        judging = tasks.judging_for(item)
        for criterion in judging.must(item):
            wanted = criterion_hash(judging.wordings(item)[criterion])
            for judge, judged in log.judges.items():
                verdicts = [verdict for verdict in judged.verdicts.get(transcript, ()) if wanted in verdict.scores]
                if verdicts and judging.misses(item, criterion, verdicts[-1].scores[wanted]):
                    line = call_at(verdicts[-1].path, verdicts[-1].offset)
                    if isinstance(line, JudgmentLine):
                        self._misses.setdefault(transcript, {})[judge] = line

            ratings = self._ratings.setdefault(transcript, {})
            for rater, word in log.people.last_words(transcript, item, criterion).items():
                # It is no part of the new run's random sample, so it goes as a hand-picked one.
                earlier = ratings.get((rater, criterion))
                if earlier is None or earlier.at <= word.at:
                    ratings[rater, criterion] = word.model_copy(update={"item": item.id})

    def carry_over(self, item: Item) -> None:
        """Give the run what was found in its transcript of this item. It replaces nothing that the run has."""
        log = self._writer.log
        entry = log.entries.get((item.id, item.hash))
        transcript = entry.transcript if entry else ""
        for judge, line in self._misses.get(transcript, {}).items():
            if transcript not in log.judged_by(judge).verdicts:
                # As after rescoring, no call was made, so it costs nothing.
                self._writer.append(line.model_copy(update={"item": item.id, "reread": True}))
        finders = self._earlier_finders.get(transcript, set()) - self._looked_again.get(transcript, set())
        for judge in sorted(finders - log.earlier_misses.get(transcript, set())):
            self._writer.append(EarlierMiss(transcript=transcript, found_by=judge))
        for (rater, criterion), rating in self._ratings.get(transcript, {}).items():
            is_new_here = rater not in log.people.last_words(transcript, item, criterion)
            if rating.speaks_of(criterion_hash(criterion)) and is_new_here:
                self._writer.append(rating)
