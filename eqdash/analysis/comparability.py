"""Whether two runs' scores compare. The leaderboard, Compare, the gate and head to head all ask here."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from eqdash.analysis import panels, settings, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.records import HELP_DESK, Judge, Panel
from eqdash.scoring.summary import UnrankedReason

_UNCHECKED = "it is found only in its maker's own post, and not on the public board."
_MAKERS = {"rescored": "EQ-Bench", "imported": "another tool"}
# A run with one of these is unranked only because the board is on other terms. Two such runs may still compare.
SET_APART = (UnrankedReason.OTHER_JUDGE, UnrankedReason.OTHER_PERSON, UnrankedReason.WHOLE_CONVERSATIONS)


class Terms(NamedTuple):
    """What two runs must share for their scores to compare."""

    panel: Panel
    # Who played the simulated people.
    person: Judge | None
    # A help desk's conversations are judged whole, while a candidate gives only a first reply to each.
    has_whole_conversations: bool


def terms_of(panel: Panel, person: Judge | None, endpoint: str) -> Terms:
    return Terms(panel, person, endpoint == HELP_DESK)


def same_run(a: RunSummary, b: RunSummary) -> bool:
    """Whether two rows are one run, or two copies of it that have come equally far."""
    if a is b:
        return True
    return bool(a.run_id) and (a.run_id, a.done, a.unranked_reason) == (b.run_id, b.done, b.unranked_reason)


def obstacle(a: RunSummary, b: RunSummary) -> str:
    """Why two runs' item scores can't be tested against each other. Empty if they can."""
    for row in (a, b):
        if row.stopped_by_race:
            cause = "a race stopped it by its scores, which no ordinary test allows for"
            return f"{row.label} must be finished first: {cause}"
    if a.panel != b.panel:
        first, second = panels.in_words([a.panel, b.panel])
        return f"they were scored by different judges, {first} and {second}"
    return other_conversations(a, b)


def other_conversations(a: RunSummary, b: RunSummary) -> str:
    """Why two runs did not hold the same conversations. Empty if they did."""
    if a.is_of_a_help_desk != b.is_of_a_help_desk:
        real, other = (a, b) if a.is_of_a_help_desk else (b, a)
        return f"{real.short} is judged on whole real conversations, and {other.short} only on its first reply to each"
    if a.settings.person != b.settings.person:
        first, second = _players([a.settings.person, b.settings.person])
        return f"their people were played by different models, {first} and {second}"
    return ""


def _players(people: Sequence[Judge | None]) -> list[str]:
    return panels.in_words([(person,) if person else () for person in people])


def set_apart(
    sound_runs: Sequence[Terms], board_panel: Panel, has_people: bool
) -> dict[int, tuple[UnrankedReason, str]]:
    """The runs that don't compare with the ranked ones, by place, with the reason. Give sound runs, oldest first.

    The ranked ones are under the board's panel, and met the commonest player of people or, in a tie, the newest.
    """
    reasons: dict[int, tuple[UnrankedReason, str]] = {}

    def still_ranked() -> dict[int, Terms]:
        return {place: terms for place, terms in enumerate(sound_runs) if place not in reasons}

    judges = panels.labels(judge for panel in (board_panel, *(terms.panel for terms in sound_runs)) for judge in panel)
    for place, terms in still_ranked().items():
        if board_panel and terms.panel != board_panel:
            names = " + ".join(judges[judge] for judge in terms.panel) or "nobody"
            reasons[place] = UnrankedReason.OTHER_JUDGE, f"scored by another judge, {names}"

    people = Counter(terms.person for terms in reversed(still_ranked().values()))
    if has_people and len(people) > 1:
        ((usual, _),) = people.most_common(1)
        players = dict(zip(people, _players(list(people)), strict=True))
        for place, terms in still_ranked().items():
            if terms.person != usual:
                why = f"its people were played by another model, {players[terms.person]}"
                reasons[place] = UnrankedReason.OTHER_PERSON, why

    if not all(terms.has_whole_conversations for terms in still_ranked().values()):
        for place, terms in still_ranked().items():
            if terms.has_whole_conversations:
                why = "whole conversations, where the others are first replies"
                reasons[place] = UnrankedReason.WHOLE_CONVERSATIONS, why
    return reasons


def warnings(a: RunSummary, b: RunSummary) -> list[str]:
    """What, besides the model, differs between two runs that may still be compared."""
    sentences = [f"{row.short} is not ranked ({row.caveat})." for row in (a, b) if row.caveat]
    sentences += [f"{row.short}'s total is vendor-reported: {_UNCHECKED}" for row in (a, b) if row.is_vendors_own]
    sentences += [f"{row.short}: {warning}" for row in (a, b) for warning in row.warnings.splitlines()]
    if not (a.has_scores and b.has_scores):
        return sentences
    unlike_settings = settings.unlike([a.settings, b.settings])
    differences = [f"{title} ({one} against {other})" for title, (one, other) in unlike_settings.items()]
    if a.origin != b.origin:
        one, other = (_MAKERS.get(row.source, "eqdash") for row in (a, b))
        differences.append(f"who asked and read them ({one} against {other})")
    elif a.prompt_version != b.prompt_version:
        differences.append(f"prompt version ({a.prompt_version} against {b.prompt_version})")
    if a.adapted != b.adapted:
        one, other = (row.adapted or "the settings asked for" for row in (a, b))
        differences.append(f"what their endpoints took ({one} against {other})")
    if differences:
        sentences.append(f"The runs of {a.short} and {b.short} differ in {words.listing(differences, 9)}.")
    return sentences
