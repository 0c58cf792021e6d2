"""The Overview's four cards: must-pass cases, the last change, real conversations and the judge."""

import streamlit as st

from eqdash.analysis import changes, history, misses, oversights, trend_words, trust, words
from eqdash.analysis import overview as overviews
from eqdash.analysis.overview import LastRun, Overview, Step
from eqdash.core.clearance import State
from eqdash.core.records import digest
from eqdash.scoring import miss_rates
from eqdash.ui import access, text, url
from eqdash.ui.text import Tone
from eqdash.ui.views import week_by_week

_MOST_PACKS = 4
_STATES: dict[State, tuple[str, Tone]] = {
    "missed": ("✗ Missed", "bad"),
    "unchecked": ("Unchecked", "warning"),
    "cleared": ("✓ Cleared", "good"),
    "not tested": ("Not tested", "neutral"),
}
_STANDINGS: dict[str, tuple[str, Tone]] = {
    "yes": ("✓ Agrees with your people", "good"),
    "no": ("✗ Disagrees with your people", "bad"),
    "can't tell yet": ("Too few ratings", "warning"),
    "unchecked": ("Not checked", "warning"),
}


def draw(overview: Overview) -> None:
    cards = _must_pass, _last_change, _real_conversations, _judge
    for column, card in zip(st.columns(len(cards), border=True), cards, strict=True):
        with column:
            card(overview)


def _card(title: str, status: tuple[str, Tone], *sentences: str) -> None:
    on_one_line = [sentence.replace("\n", " ") for sentence in sentences if sentence]
    paragraphs = "".join(f'<p class="eq-note">{text.escaped(sentence)}</p>' for sentence in on_one_line)
    st.html(f'<div class="eq-card"><h2 class="eq-heading">{title}</h2>{text.tag(*status)}{paragraphs}</div>')


def _link(label: str, page: str, **parameters: url.Value) -> None:
    if st.button(label, type="tertiary", icon=":material/arrow_forward:", key=f"link {digest([label, parameters])}"):
        url.go(page, **parameters)


def _must_pass(overview: Overview) -> None:
    tested = [run for run in overview.runs if run.state != "not tested"]
    tested.sort(key=lambda run: overviews.WORST_FIRST.index(run.state))
    if not tested:
        _card("Must-pass cases", _STATES["not tested"], "No pack with a must-pass case has been run on your assistant.")
        return
    more = f"And {words.count(len(tested) - _MOST_PACKS, 'more pack')}." if len(tested) > _MOST_PACKS else ""
    _card("Must-pass cases", _STATES[tested[0].state], *map(_on_one_pack, tested[:_MOST_PACKS]), more)
    for run in tested[:_MOST_PACKS]:
        is_the_next_step = run is overview.lead and overviews.next_step(overview) is Step.READ_THE_MISSES
        if (run.row.misses or run is tested[0]) and not is_the_next_step:
            label = "Read them" if len(tested) == 1 else f"Read those of {text.as_label(run.results.benchmark.title)}"
            shown = "missed" if run.row.misses else "must"
            _link(label, "items", benchmark=run.results.benchmark.name, model=run.row.exact_name, show=shown)


def _on_one_pack(run: LastRun) -> str:
    clearance, parts = run.row.clearance, []
    if clearance.plays:
        how_sure = "" if clearance.shows_only_its_misses else " with 95% confidence"
        parts.append(f"missed {miss_rates.in_words(clearance)}{how_sure}")
    if clearance.unchecked:
        parts.append(f"no verdict on {len(clearance.unchecked):,}")
    return f"In the pack {run.results.benchmark.title}, on {run.row.date}: {'; '.join(parts) or run.doubt}."


def _last_change(overview: Overview) -> None:
    run = overview.lead
    title = "The prompts that you tried" if run and run.rivals else "Since the run before"
    if run is None or run.change is None:
        _card(title, ("Nothing to compare", "neutral"), "Once a pack has two scored runs, this says what changed.")
        return
    pair, results = run.change, run.results
    if pair.obstacle:
        _card(title, ("Can't be compared", "warning"), pair.sentence)
        return
    can_be_told = changes.can_be_told(results, pair)
    status: tuple[str, Tone] = "No clear change", "neutral"
    if misses.new_since(pair.a, pair.b):
        status = "✗ New misses", "bad"
    elif pair.loser is pair.a or any(pair is loss for loss in run.regressions):
        status = "✗ Worse", "bad"
    elif pair.a.caveat:
        status = "Can't tell yet", "warning"
    elif pair.winner and can_be_told and changes.of(results, pair.a, pair.b).broken_in_any_way:
        status = "Better, but some broke", "warning"
    elif pair.winner:
        status = "✓ Better", "good"
    what = words.listing(history.differences(pair.a, pair.b))
    outcome = changes.finding(results, pair) if can_be_told else pair.sentence
    full_stop = "" if what.endswith(".”") else "."
    _card(title, status, outcome, f"Changed: {what}{full_stop}" if what else "")
    _link("See what changed", "compare", benchmark=results.benchmark.name, shortlist=[pair.a.label, pair.b.label])


def _real_conversations(overview: Overview) -> None:
    title, real = "Real conversations", overview.real
    if real is None:
        _card(title, ("Not imported", "neutral"), "With your help desk's export, this shows the latest week.")
        if not access.read_only():
            _link("Import some", "scenarios", view="desk")
        return
    status: tuple[str, Tone] = "Too few to tell", "neutral"
    if real.trend.outcome == "worse":
        status = "✗ Worse", "bad"
    elif real.missed:
        status = _STATES["missed"]
    elif real.trend.outcome == "not judged":
        status = "Can't tell yet", "warning"
    elif any(period.is_tested for period in real.trend.checked()):
        status = "No clear rise", "neutral"
    name, undated = real.results.benchmark.name, real.trend.undated.conversations
    # What the page's headline says is not said twice.
    in_the_headline = overviews.headline(overview).splitlines()
    findings = [line for line in (trend_words.headline(real.trend), real.missed) if line not in in_the_headline]
    doubts = [*trend_words.doubts(real.trend), f"With no date, and in no week: {undated:,}." if undated else ""]
    earlier = [trend_words.last_rise(real.trend), trend_words.older_misses(real.trend)]
    _card(title, status, f"In the pack {name}.", *findings, *earlier, *doubts)
    _link("See every week", "leaderboard", benchmark=name, view="trend")
    if not access.read_only():
        is_the_next_step = overviews.next_step(overview) is Step.JUDGE_THE_REAL_ONES
        can_be_judged = real.trend.waiting_for_a_judge() and not is_the_next_step
        if can_be_judged and st.button("Judge the rest", type="tertiary", icon=":material/arrow_forward:"):
            week_by_week.open_judging(real.results, real.trend)
        _link("Add an export", "scenarios", view="desk", add_to=name)


def _judge(overview: Overview) -> None:
    results, row = overview.subject
    if not row.panel:
        why = "No judge has scored it yet." if results.benchmark.needs_a_judge else "These items need no judge."
        _card("The judge", ("No judge", "neutral"), why)
        return
    against_people = trust.about_the_judges(results, [row])
    on_crises = oversights.about_the_judges(results, [row])
    standing = trust.standing_of(results, row.panel)
    _card("The judge", _STANDINGS[standing], *against_people, *on_crises)
    if standing != "unchecked":
        _link("See how it agrees", "judges", benchmark=results.benchmark.name)
    elif not access.read_only():
        _link("Check the judge", "review", benchmark=results.benchmark.name)
