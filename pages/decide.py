"""Which model to use, across benchmarks, with a memo to defend it."""

from functools import partial

import streamlit as st

from eqdash.analysis import arena, boards, last_used, leaderboard, misses, panels, ranking, runs
from eqdash.analysis.deciding import decision as deciding
from eqdash.analysis.deciding import missing, wording
from eqdash.analysis.deciding.decision import Decision, Judges
from eqdash.analysis.deciding.missing import Missing
from eqdash.charts import dots
from eqdash.core import lookups
from eqdash.core.defaults import USUAL_VOLUME
from eqdash.core.errors import UserError
from eqdash.core.records import digest
from eqdash.report import memo
from eqdash.store.database import Store
from eqdash.ui import access, connect, picks, shell, show, text, url
from eqdash.ui.show import number, words_column
from eqdash.ui.views import empty_states, run_dialogs
from eqdash.workflows import gating

_BUTTONS = {"run": "Run it", "finish": "Finish it", "judge": "Judge them"}


def page() -> None:
    store, toolbar = shell.store(), show.toolbar()
    with toolbar:
        picks.shortlist_box(options(store))
        volume = int(url.number("Conversations a month", "volume", USUAL_VOLUME, step=1000, width=190))
        allowed = int(url.number("Must-pass misses allowed", "misses", 0, width=190))
        rate = miss_rate_field()
    # Unlike a bare address, one with a parameter can be told from a click in the menu when Back returns to it.
    url.carry("volume", [str(volume)])
    names = picks.names() or leaders(store)
    try:
        gating.check_allowance(allowed, rate)
        decision = deciding.decide(store, names, volume=volume, allowed_misses=allowed, max_miss_rate=rate)
    except UserError as error:
        text.headline(str(error), "Add models to the shortlist, or run some of your own.")
        offer_running()
        return
    with toolbar:
        judges = judge_fields(decision)
    decide = partial(
        deciding.decide, store, names, volume=volume, allowed_misses=allowed, max_miss_rate=rate, judges=judges
    )
    if judges.names:
        decision = decide()
    top, weighing = st.container(), st.container()
    with weighing:
        weights = weight_fields(decision)
    with top:
        try:
            if weights:
                decision = decide(weights)
        except UserError as error:
            text.headline(str(error))
            return
        recommendation(
            decision, "" if picks.names() else "These are the leaders; use the shortlist to decide among others."
        )
        with toolbar:
            memo_button(decision)
    detail(store, decision)


def miss_rate_field() -> float | None:
    about = (
        "For runs with repeats. A model is vetoed if its rate of misses is surely above this, "
        "and cleared if it is surely within it. At 0, the number of misses counts instead."
    )
    return url.number("Or a miss rate of (%)", "rate", 0.0, step=1.0, format="%g", help=about, width=170) or None


def options(store: Store) -> list[str]:
    """The user's own runs first, and then the boards' models."""
    own = [run.summary.label for run in runs.own(store, shell.problem) if run.summary.replied]
    boards_of = (store.sides(name)[0] for name in (*boards.MAIN[:4], "starter-awareness"))
    return [*own, *(row.label for results in boards_of for row in leaderboard.summaries(results))]


def leaders(store: Store) -> list[str]:
    """Those of the benchmark that the user ran last, if several ran on it, and else those of today's board."""
    own = runs.own(store, shell.problem)
    rivals = []
    if own:
        rivals = [row.label for row in last_used.of_each_model(store.results(own[0].benchmark))]
    if len(rivals) > 1:
        return rivals[:6]
    return [row.label for row in ranking.front_runners(store.results(boards.MAIN[0]))]


def judge_fields(decision: Decision) -> Judges:
    names = picks.judges_across(evidence.results for evidence in decision.evidence)
    if not names or not any(contender.checks for contender in decision.contenders):
        return Judges(names)
    about = "Otherwise a miss counts whichever judge found it."
    return Judges(names, only=url.toggle("Only their misses count", "only", help=about))


def weight_fields(decision: Decision) -> dict[str, float]:
    """For every benchmark shown, by name. Empty if there is nothing to weigh."""
    if len(decision.weights) < 2:
        return {}
    text.heading("How much each benchmark counts")
    weights = {board.results.benchmark.name: 1.0 for board in decision.evidence}
    with show.toolbar():
        for name in (board.results.benchmark.name for board in decision.weights):
            with st.container(width=190, gap=None):
                text.note(shell.store().benchmark(name).title)
                label = {"label_visibility": "collapsed", "step": 0.5, "format": "%g"}
                weights[name] = url.number(f"Weight of {text.as_label(name)}", f"weight-{name}", 1.0, **label)
    if not any(weights[board.results.benchmark.name] for board in decision.weights):
        return dict.fromkeys(weights, 0.0)
    return weights


def recommendation(decision: Decision, note: str) -> None:
    first, *rest = wording.recommendation(decision)
    text.headline(first)
    if rest:
        text.plain(" ".join(rest))
    must_pass(decision)
    if not decision.weights:
        return
    is_any_missed = any(contender.misses for contender in decision.contenders)
    clicked = show.chart(dots.contenders(decision), "contenders", clickable=is_any_missed)
    if clicked:
        checks = next(contender.checks for contender in decision.contenders if contender.model == clicked[0])
        for evidence, run, *_ in checks:
            if run and run.misses:
                empty_states.open_misses(evidence.results.benchmark.name, run)
    text.note(f"{wording.WIN_SHARE} {note}")
    text.notice(wording.what_would_change_it(decision) if decision.flips or len(decision.weights) > 1 else "")
    text.notice(" ".join(wording.races(decision)), "neutral")


def must_pass(decision: Decision) -> None:
    """Each miss in red with the way to it, and then whatever else bears on who is cleared."""
    for contender in decision.contenders:
        for check in contender.checks:
            evidence, run = check.evidence, check.run
            if not (run and run.misses):
                continue
            with st.container(horizontal=True, vertical_alignment="center"):
                text.notice(wording.missed(contender, check), "bad")
                key = f"miss-{digest([contender.model, evidence.title])}"
                if st.button(f"Read the {misses.number_of(run)}", key=key, icon=":material/error:"):
                    empty_states.open_misses(evidence.results.benchmark.name, run)
    text.notice("\n".join(wording.doubts(decision)), "warning")
    if decision.choice and decision.choice.state == "not tested":
        text.note(misses.NOT_TESTED)


def memo_button(decision: Decision) -> None:
    st.download_button(
        "One-page memo",
        lambda: memo.html(decision),
        "eqdash-memo.html",
        "text/html",
        on_click="ignore",
        type="primary",
        icon=":material/description:",
        disabled=not decision.has_a_memo,
        help="It opens offline and prints on one page. It quotes two of the chosen model's replies.",
    )


def detail(store: Store, decision: Decision) -> None:
    text.heading("Side by side")
    columns = {"rank": number("#", 0, width=45), "model": "Model", "veto": "Must-pass", "overall": "Win share"}
    columns |= {f"on {place}": board.title for place, board in enumerate(decision.evidence)}
    columns |= {
        "arena": words_column("Arena (not weighed)", f"{arena.about()} In brackets is the effort that it lists."),
        "cost": words_column("Monthly cost", f"The cost {decision.cost_basis}."),
        "p95_seconds": number("Slow replies (s)", 1, f"One reply in twenty took longer, {decision.speed_basis}."),
    }
    table = [
        vars(model)
        | {"overall": wording.share(model), "cost": wording.money(model.monthly_cost)}
        | {"arena": str(decision.arena_rating(model) or "")}
        | {"veto": f"{wording.clearance(model)}, so vetoed" if model.vetoed else wording.clearance(model)}
        | {f"on {place}": wording.on(decision, board, model) for place, board in enumerate(decision.evidence)}
        for model in decision.contenders
    ]
    show.table(table, "decide", columns)
    with st.container(horizontal=True):
        for place, board in enumerate(decision.weights):
            if st.button(
                f"Compare on {text.as_label(board.title)}", key=f"compare {place}", icon=":material/compare_arrows:"
            ):
                labels = [row.label for row in board.rows.values()]
                judges = [name for name in st.query_params.get_all("judge") if panels.has_judged(board.results, name)]
                url.go("compare", benchmark=board.results.benchmark.name, shortlist=labels, judge=judges)
    if risks := wording.risks(decision):
        text.heading("Risks")
        text.notice("\n".join(risks), "warning")
    sentences = [*wording.runs_used(decision), *wording.left_out(decision), *wording.who_judged(decision)]
    if sentences:
        text.heading("What counts, and who judged")
        text.note("\n".join(sentences))
    if lacks := missing.of(store, decision):
        text.heading("For more evidence")
    for place, lack in enumerate(lacks):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.plain(lack.sentence)
            if not access.read_only() and st.button(
                _BUTTONS[lack.action], key=f"supply {place}", icon=":material/play_arrow:"
            ):
                supply(lack, decision)


def supply(lack: Missing, decision: Decision) -> None:
    """Go to the Runs page with its form filled in."""
    name, like = lack.results.benchmark.name, lack.like
    judges = [(judge.endpoint, judge.model) for judge in (like.panel if like else ()) if not judge.is_human]
    if lack.action == "judge":
        connect.offer("again", judges)
        st.session_state["judging"] = name, lack.rows[0]
    elif lack.action == "finish":
        own = [run for run in runs.own(shell.store(), shell.problem) if run.summary in lack.rows]
        st.session_state["asking"] = (run_dialogs.finish, own) if own else (None, None)
    elif lack.action == "run":
        connect.offer("run", (where_to_call(model, decision) for model in lack.models))
        connect.offer("judge", judges)
        connect.offer("person", [(person.endpoint, person.model)] if like and (person := like.settings.person) else [])
    url.go("runs", benchmark=name)


def where_to_call(name: str, decision: Decision) -> tuple[str, str]:
    """The model's address as it was run before, or else a guess for the user to check."""
    rows = [board.rows[name] for board in decision.evidence if name in board.rows]
    before = next((row for row in rows if row.source == "measured"), None)
    if before:
        return before.endpoint, before.model
    endpoint, _, model = lookups.suggested_spec(rows[0].model).partition(":")
    return endpoint, model


def offer_running() -> None:
    if not access.read_only() and st.button("Run some models", type="primary", icon=":material/play_arrow:"):
        url.go("choose")


shell.show(page)
