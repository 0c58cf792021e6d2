"""The probe's rounds: replies as they stream in, recorded ones, and the tab's history."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

import streamlit as st

from eqdash import tasks
from eqdash.analysis import item_detail, leaderboard, words
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import Item, Message
from eqdash.endpoints import local
from eqdash.runner import forecast, judge_record, probe
from eqdash.runner.probe.rounds import Round, Turn, replayed, saved
from eqdash.store import home
from eqdash.store.results import Results
from eqdash.ui import access, conversation, kinds, picks, shell, text
from eqdash.ui import item as draw
from eqdash.ui.connect import Connection
from eqdash.ui.views import custom_scenario, probe_round
from eqdash.ui.views.probe_round import Showing
from eqdash.workflows import annotating

RECORDED = 3


def _rounds() -> list[Round]:
    rounds: list[Round] = st.session_state.setdefault("rounds", [])
    return rounds


def latest(scenario: Item | str | None) -> list[Round]:
    """The last round on this scenario, with its follow-ups."""
    last_rounds: list[Round] = []
    following = False
    for played in _rounds():
        if not played.follow_up:
            following = scenario is not None and _is_on(played, scenario)
            if following:
                last_rounds = []
        if following:
            last_rounds.append(played)
    return last_rounds


def going_on_elsewhere(shown: list[Round]) -> None:
    """Rounds on other scenarios that are still calling models, with the way to stop them."""
    others = [sent for sent in _rounds() if not sent.done and not any(sent is own for own in shown)]
    if not others:
        return

    def stop() -> None:
        for sent in others:
            sent.stop()

    @st.fragment(run_every=1)
    def watching() -> None:
        going = [sent for sent in others if not sent.done]
        if not going:
            return
        replies = words.count(sum(len(turn.replies) for sent in going for turn in sent.turns), "message")
        with st.container(horizontal=True, vertical_alignment="center"):
            text.notice(f"Still going, with {replies} so far: “{words.clipped(going[-1].question, 70)}”")
            st.button("Stop that", icon=":material/stop:", on_click=stop)

    watching()


def _is_on(sent: Round, scenario: Item | str) -> bool:
    if sent.scenario is None:
        return sent.question == probe.question(scenario)
    return sent.scenario == scenario


def save(sent: Round, scenario: Item | str) -> None:
    sent.scenario = scenario
    _rounds().append(sent)


def scenario(item: Item, reveal: bool, options: bool) -> None:
    draw.scenario(item, reveal, options=options)
    if reveal:
        kinds.of(item).reference(item)
    text.note(draw.label_note(item))


def about_judge(judges: Mapping[str, Connection], models: Mapping[str, Connection], for_must_pass: bool) -> None:
    for judge in judges.values():
        text.notice(judge_record.on_crises(judge.name) if for_must_pass else "")
        text.note(judge_record.of(judge.name))
        for model in models.values():
            text.notice(forecast.kinship(judge.name, model.name), "warning")


def about_real_text(
    results: Results | None, item: Item | None, models: Mapping[str, Connection], judge: tuple[str, probe.Reach] | None
) -> None:
    if not (results and item and masking.is_real(item)):
        return
    destinations = []
    for reach in (*(model.target for model in models.values()), *(judge[1:] if judge else ())):
        # One that can't be reached is sent nothing.
        with suppress(UserError):
            destinations.append(reach().whereabouts)
    text.notice(masking.caution([item], destinations), "warning")


def replies(rounds: list[Round], showing: Showing, models: Mapping[str, Connection]) -> None:
    first, waiting = rounds[0], not all(played.done for played in rounds)
    text.headline(probe_round.headline(first))

    @st.fragment(run_every=0.25 if waiting else None)
    def streaming() -> None:
        if waiting and all(played.done for played in rounds):
            st.rerun()
        for place, played in enumerate(rounds):
            probe_round.cards(played, probe_round.names_in(first), showing, f"now {place}")

    streaming()
    if waiting:
        return
    if first.blind:
        _voting(rounds)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not first.person and any(turn.model in models and not turn.error for turn in rounds[-1].turns):
            with st.container():
                question = st.chat_input("Ask a follow-up")
                if question:
                    _rounds().append(
                        probe.follow_up(rounds[-1], question, {n: model.target for n, model in models.items()})
                    )
                    st.rerun()
        if first.blind:
            st.button(
                "Reveal the names", icon=":material/visibility:", type="primary", on_click=_reveal, args=(rounds,)
            )
        if not access.read_only():
            custom_scenario.save_as_a_case(rounds)
        text.note(f"Played by {first.person}, so the words and feelings are model-labelled." if first.person else "")


def _voting(rounds: list[Round]) -> None:
    """Each press is one vote from the room."""
    turns, names = rounds[0].turns, probe_round.names_in(rounds[0])
    for column, turn in zip(st.columns(len(turns)), turns, strict=True):
        label = f"Vote for {names[turn.model]}"
        column.button(label, icon=":material/thumb_up:", on_click=_vote, args=(rounds[0], turn), width="stretch")


def _vote(shown: Round, turn: Turn) -> None:
    turn.votes += 1
    # A replayed round's votes are of another day.
    if turn.origin or access.read_only():
        return
    try:
        models = sorted(turn.model for turn in shown.turns)
        annotating.vote_in_the_probe(shown.question, models, turn.model)
    except UserError as error:
        text.later(str(error), "warning")


def _kept_votes() -> None:
    """Show the saved votes, but not during a blind round, when a vote would move its model's count and reveal it."""
    if any(played.blind for played in _rounds()) or not (votes := home.probe_votes()):
        return
    won = Counter(vote.winner for vote in votes)
    shown = Counter(model for vote in votes for model in vote.models)
    tally = (f"{model} won {won[model]:,} of {count:,}" for model, count in shown.most_common())
    text.note(f"All blind votes kept here: {'; '.join(tally)}.")


def _reveal(rounds: list[Round]) -> None:
    for played in rounds:
        played.blind = False


def recorded(results: Results, item: Item, showing: Showing) -> None:
    """Stored replies to the same scenario, from the shortlist first."""
    rows = {
        row.label: row for row in (*leaderboard.shortlisted(results, picks.names())[0], *leaderboard.summaries(results))
    }
    shown = Round(item=item, question="", graded=True, played=probe.is_played(item))
    for row in rows.values():
        detail = None
        if row.path and len(shown.turns) < RECORDED:
            detail = item_detail.of(results, row, item.id)
        if detail and detail.transcript and (row.is_of_a_help_desk or not shown.played):
            # It is a real conversation, and the probe asks only its opening.
            continue
        if detail and detail.reply and detail.item.hash == item.hash and detail.status != "error":
            turn = probe.recorded(row.short, row.date, detail.reply, detail.status, detail.answer, detail.score)
            turn.is_shown_whole = detail.is_shown_whole
            replies = list(detail.replies) or [Message("assistant", detail.spoken_reply)]
            shown.turns.append(turn.model_copy(update={"text": "", "replies": replies}) if shown.played else turn)
    if not shown.turns:
        if shown.played:
            conversation.opening(item)
        return
    if shown.played:
        probe_round.cards(shown, {}, showing, "recorded")
        text.note(conversation.MODEL_LABELLED if tasks.task_for(item).has_a_person(item) else "")
        return
    judged = [turn for turn in shown.turns if turn.status != "unjudged"]
    grades = [draw.grade(item, turn.status or "", turn.score, answer=turn.answer)[1] for turn in judged]
    what = "met every criterion of" if tasks.task_for(item).judging else "passed"
    passed = f"In recorded runs, {grades.count('good')} of {words.count(len(grades), 'model')} {what} this scenario."
    text.headline(passed if grades else "These recorded replies have not been judged yet.")
    for place, turn in enumerate(shown.turns):
        with st.container(border=True, gap="xsmall"):
            probe_round.card(shown, turn, turn.model, showing, f"recorded {place}")


def how_to_go_live() -> None:
    if access.read_only():
        text.notice(access.BROWSE_ONLY)
    elif local.installed():
        text.notice(
            "To go live, pick a local: model above, which needs no key, or press Connect and paste a vendor's key."
        )
    else:
        text.notice(
            f"To go live, press Connect and paste a vendor's key. For models that need no key, run {local.INSTALL}."
        )


def history(showing: Showing) -> None:
    rounds, names = _rounds(), dict[str, str]()
    with st.expander("History", icon=":material/history:", key="history", on_change="rerun") as box, shell.reporting():
        if not box.open:
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            st.download_button(
                "Save the history",
                lambda: saved(rounds),
                "eqdash-probe.json",
                "application/json",
                on_click="ignore",
                disabled=not rounds,
            )
            is_going = not all(sent.done for sent in rounds)
            st.button("Clear it", on_click=rounds.clear, disabled=not rounds or is_going)
            upload = st.file_uploader("Replay a saved history, with no network", ["json"], max_upload_size=20)
        if upload and st.session_state.get("replayed") != upload.file_id:
            rounds += replayed(upload.getvalue())
            st.session_state["replayed"] = upload.file_id
            st.rerun()
        _kept_votes()
        text.note("" if rounds else "Nothing has been sent from this tab yet.")
        for place, played in enumerate(rounds):
            if not played.follow_up:
                names = probe_round.names_in(played)
            if place < len(rounds) - 40:
                continue
            if not played.follow_up:
                st.divider()
                if played.item:
                    draw.scenario(played.item, showing.reveal, options=played.graded)
                else:
                    (text.plain(played.question))
            probe_round.cards(played, names, showing, f"history {place}")
