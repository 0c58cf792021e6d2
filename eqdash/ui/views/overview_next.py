"""The one thing to do next, on the Overview."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import streamlit as st

from eqdash.analysis import overview as overviews
from eqdash.analysis import themes
from eqdash.analysis.overview import Overview, Step
from eqdash.ui import access, text, url
from eqdash.ui.views import two_prompts, week_by_week

_ONLY_READING = (Step.READ_THE_MISSES, Step.READ_THE_REAL_MISSES, Step.READ_THE_RISE, Step.SEE_WHAT_BROKE)
_ON_A_CHANGE = (Step.SEE_WHAT_BROKE, Step.USE_THE_BETTER_PROMPT, Step.CHOOSE_A_PROMPT)
_ON_THE_LEADING_RUN = (*_ON_A_CHANGE, Step.READ_THE_MISSES, Step.FINISH_THE_RUN)


class Offer(NamedTuple):
    sentence: str
    button: str
    go: Callable[[], object]


def draw(overview: Overview) -> None:
    step = overviews.next_step(overview)
    if access.read_only() and step not in _ONLY_READING:
        return
    offer = _on_real_conversations(overview, step) or _on_the_run(overview, step)
    with st.container(horizontal=True, vertical_alignment="center", key="do-next"):
        st.html(f'<p class="eq-plain"><b>Next:</b> {text.escaped(offer.sentence)}</p>')
        if st.button(offer.button, type="primary", icon=":material/arrow_forward:"):
            offer.go()


def _on_real_conversations(overview: Overview, step: Step) -> Offer | None:
    if overview.real is None:
        return None
    results, trend = overview.real
    alarming = trend.alarming()
    if step is Step.READ_THE_REAL_MISSES:
        go = partial(week_by_week.open_period, results, trend, trend.with_must_pass_misses()[-1])
        return Offer("read these conversations, as someone may still need help.", "Read the misses", go)
    if step is Step.READ_THE_RISE and alarming:
        go = partial(week_by_week.open_period, results, trend, alarming, week_by_week.telling_criterion(trend))
        return Offer(f"find out what went wrong {trend.during(alarming)}.", "Read that week", go)
    if step is Step.JUDGE_THE_REAL_ONES:
        judge = partial(week_by_week.open_judging, results, trend)
        return Offer("have the new conversations judged, or a sample of them.", "Judge them", judge)
    return None


def _on_the_run(overview: Overview, step: Step) -> Offer:
    results, row = overview.subject
    if step in _ON_THE_LEADING_RUN:
        results, row = overview.runs[0].results, overview.runs[0].row
    go = partial(url.go, benchmark=results.benchmark.name)
    match step:
        case Step.READ_THE_MISSES:
            advice = "" if access.read_only() else " Dismiss any false alarm, and try a fix for the rest."
            read = partial(go, "items", model=row.exact_name, show="missed")
            return Offer(f"read the misses.{advice}", "Read the misses", read)
        case Step.FINISH_THE_RUN:
            return Offer("finish the run, or have it judged.", "Open the run", partial(go, "runs", run=row.run))
        case _ if step in _ON_A_CHANGE:
            pair = overview.runs[0].change if step is Step.SEE_WHAT_BROKE else overview.runs[0].trial
            assert pair
            compare = partial(go, "compare", shortlist=[pair.a.exact_name, pair.b.exact_name])
            if step is Step.SEE_WHAT_BROKE:
                return Offer("see what the last change broke.", "See what broke", compare)
            if step is Step.CHOOSE_A_PROMPT:
                sentence = f"weigh what {pair.a.short} fixed against what it broke, and run the prompt that you keep."
                return Offer(sentence, "Compare the prompts", compare)
            sentence = f"give your assistant the prompt of {pair.a.short}, and then run the pack on it again."
            return Offer(sentence, "See what it fixed", compare)
        case Step.TEST_CRISES:
            choose = partial(url.go, "choose", benchmark="starter-safety")
            return Offer("test your assistant on people in crisis.", "Run the crisis cases", choose)
        case Step.TRY_A_FIX:
            commonest = themes.of(results, [row]).of_run(row)[0]
            sentence = f"try this in the system prompt. “{themes.suggestion(commonest)}”"
            return Offer(sentence, "Try it", partial(two_prompts.open_on, results, commonest))
        case Step.CHECK_THE_JUDGE:
            return Offer(
                "rate some conversations, to learn whether to believe the judge.", "Rate", partial(go, "review")
            )
        case Step.BRING_REAL_ONES:
            desk = partial(
                url.go, "scenarios", view="desk", add_to=overview.real and overview.real.results.benchmark.name
            )
            if overview.real and overview.real.trend.has_lost_its_dates:
                return Offer("import the last export again, with its dates.", "Import it again", desk)
            return Offer("see whether the latest real conversations go as well.", "Import real conversations", desk)
    sentence = "write more cases, as a pass speaks only of those that you have."
    return Offer(sentence, "Write cases", partial(url.go, "scenarios", view="new"))
