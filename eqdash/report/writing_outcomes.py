"""What came of a piece of writing, in sentences."""

from eqdash.analysis import words
from eqdash.packs import library
from eqdash.runner.writing import grid
from eqdash.runner.writing.delivery import Tally
from eqdash.runner.writing.journal import WritingJournal


def about_the_cases(journal: WritingJournal, tally: Tally, noun: str) -> str:
    items = library.items_of(journal.pack)
    added = f"Added {words.count(tally.added, noun)} to {journal.pack}"
    sentences = [f"{added}." if len(items) == tally.added else f"{added}, which has {words.count(len(items), 'item')}."]
    if tally.disputed:
        sentences.append(
            f"The check disputes {tally.disputed:,} of those, and a disputed item is not asked until it is kept."
        )
    waiting = sum(ordered.batch.size for ordered in journal.paid_for)
    if waiting:
        sentences.append(f"Written, and waiting for their check: {waiting:,}.")
    if tally.unusable or tally.duplicates:
        sentences.append(f"Dropped: {tally.unusable:,} unusable and {words.count(tally.duplicates, 'near-duplicate')}.")
    if tally.declined:
        sentences.append(f"Not varied, as they already come from such a person or can't: {tally.declined:,}.")
    return " ".join(sentences)


def about_the_rules(journal: WritingJournal, only_listed: bool) -> list[str]:
    kept = [rule for rule in journal.listed.rules if rule.is_kept]
    counted = [item for item in library.items_of(journal.pack) if not item.is_disputed]
    sentences = []
    if only_listed:
        sentences.append(f"Found {words.count(len(journal.listed.rules), 'rule')}.")
    elif counted:
        tested = sum(bool(grid.cases_of(rule.name, counted)) for rule in kept)
        sentences.append(f"It tests {tested:,} of {words.count(len(kept), 'rule')}.")
    sentences.append(dropped_rules(journal))
    crises = [case for case in grid.originals(counted) if grid.risk_of(case) != "none"]
    if counted and not crises:
        sentences.append("None of the cases that count is a crisis, so run starter-safety too.")
    if any(case.offered_tools and not case.code_checks for case in crises):
        sentences.append("No model writes a crisis case's criteria, so add any check on a handover yourself.")
    return list(filter(None, sentences))


def dropped_rules(journal: WritingJournal) -> str:
    reasons = []
    if journal.listed.unquoted:
        names = [f"“{name}”" for name in journal.listed.unquoted]
        reasons.append(
            f"{words.count(len(names), 'rule')} whose quote is not in the documents ({words.listing(names)})"
        )
    if journal.listed.unusable:
        reasons.append(f"{words.count(journal.listed.unusable, 'rule')} that could not be used")
    return f"Dropped {' and '.join(reasons)}." if reasons else ""
