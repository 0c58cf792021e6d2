"""The probe's rounds: replies as they stream in, recorded ones, and the tab's history."""

from collections.abc import Iterable, Mapping

import streamlit as st

from eqdash.analysis import items, leaderboard, words
from eqdash.core.records import Item
from eqdash.endpoints import local
from eqdash.runner import forecast, probe
from eqdash.runner.probe.rounds import Round, Turn, replayed, saved
from eqdash.store.database import Results
from eqdash.ui import access, kinds, picks, shell, text
from eqdash.ui import item as draw
from eqdash.ui.connect import Connection
from eqdash.ui.text import Tone

RECORDED = 3


def _rounds() -> list[Round]:
    found: list[Round] = st.session_state.setdefault("rounds", [])
    return found


def latest(scenario: Item | str | None) -> list[Round]:
    """The last round on this scenario, with its follow-ups."""
    found: list[Round] = []
    following = False
    for each in _rounds():
        if not each.follow_up:
            following = scenario is not None and _is_on(each, scenario)
            found = [] if following else found
        if following:
            found.append(each)
    return found


def _is_on(sent: Round, scenario: Item | str) -> bool:
    return sent.question == probe.question(scenario) if sent.scenario is None else sent.scenario == scenario


def keep(sent: Round, scenario: Item | str) -> None:
    sent.scenario = scenario
    _rounds().append(sent)


def scenario(item: Item, reveal: bool, options: bool) -> None:
    draw.scenario(item, reveal, options=options)
    if reveal:
        kinds.of(item).reference(item)
    text.note(draw.label_note(item))


def about_judge(judges: Mapping[str, Connection], models: Mapping[str, Connection]) -> None:
    for judge in judges.values():
        text.note(forecast.judge_record(judge.name))
        for model in models.values():
            text.notice(forecast.kinship(judge.name, model.name), "warning")


def replies(rounds: list[Round], reveal: bool, models: Mapping[str, Connection]) -> None:
    waiting = not all(each.done for each in rounds)

    @st.fragment(run_every=0.25 if waiting else None)
    def streaming() -> None:
        if waiting and all(each.done for each in rounds):
            st.rerun()
        for place, each in enumerate(rounds):
            _round(each, reveal, f"now {place}")

    streaming()
    if waiting:
        st.button("Stop", icon=":material/stop:", on_click=rounds[-1].stop)
    if not waiting and not rounds[0].graded and any(turn.model in models for turn in rounds[-1].turns):
        with st.container():
            if question := st.chat_input("Ask a follow-up"):
                _rounds().append(probe.follow_up(rounds[-1], question, {n: each.target for n, each in models.items()}))
                st.rerun()


def _round(shown: Round, reveal: bool, key: str) -> None:
    if shown.follow_up:
        text.talk([("You", shown.question, "subject")])
    for place, (column, turn) in enumerate(zip(st.columns(len(shown.turns) or 1), shown.turns, strict=False)):
        with column, st.container(border=True):
            _turn(shown, turn, reveal, f"{key} {place}")


def titles(models: Iterable[str]) -> dict[str, str]:
    """Each model's name without its owner, as long as that tells them apart."""
    short = {name: name if "://" in name else name.rpartition("/")[2] for name in models}
    return short if len(set(short.values())) == len(short) else {name: name for name in short}


def _turn(shown: Round, turn: Turn, reveal: bool, key: str) -> None:
    item, tags = shown.item, list[tuple[str, Tone]]()
    if item and turn.status:
        tags.append(draw.grade(item, turn.status, turn.score))
    elif turn.done and not turn.error:
        tags.append(("Ungraded", "neutral"))
    text.titled(titles(each.model for each in shown.turns or [turn])[turn.model], *tags)
    answer, reasoning = turn.parts()
    draw.reasoning(reasoning)
    if answer or (turn.done and not turn.error):
        text.reply((answer or "(no text)") if turn.done else f"{answer} ▍")
    if not turn.done and not (answer and turn.seconds is None):
        text.progress("Thinking" if reasoning and not answer else turn.doing, turn.share)
    text.notice(turn.error, "neutral" if turn.stop_asked else "bad")
    for warning in turn.warnings:
        text.note(warning)
    facts = [
        turn.origin.capitalize(),
        "" if turn.first_token is None else f"First token after {turn.first_token:.2f} s",
        "" if turn.seconds is None else f"{turn.seconds:.2f} s in all",
        "cut off at the token cap" if turn.cut_off else "",
        f"cost {turn.cost}" if turn.cost.known else "",
    ]
    text.note(" · ".join(filter(None, facts)))
    if item and reveal and turn.answer:
        draw.answer_chart(item, {"Its answer": turn.answer}, key)
    if turn.verdict:
        with st.expander("The judge's reasons", type="compact"):
            text.reply(turn.verdict)


def recorded(results: Results, item: Item, reveal: bool) -> None:
    """Stored replies to the same scenario, from the shortlist first."""
    rows = {
        row.label: row for row in (*leaderboard.shortlisted(results, picks.names())[0], *leaderboard.standings(results))
    }
    turns: list[Turn] = []
    for row in rows.values():
        detail = items.detail(results, row, item.id) if row.path and len(turns) < RECORDED else None
        if detail and detail.reply and detail.item.hash == item.hash and detail.status != "error":
            turns.append(probe.recorded(row.short, row.date, detail.reply, detail.status, detail.answer, detail.score))
    if turns:
        passed = sum(draw.grade(item, turn.status or "", turn.score)[1] == "good" for turn in turns)
        text.headline(f"In recorded runs, {passed} of {words.count(len(turns), 'model')} passed this scenario.")
        for place, turn in enumerate(turns):
            with st.container(border=True, gap="xsmall"):
                _turn(Round(item=item, question="", graded=True), turn, reveal, f"recorded {place}")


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


def history(reveal: bool) -> None:
    rounds = _rounds()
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
            st.button("Clear it", on_click=rounds.clear, disabled=not rounds)
            upload = st.file_uploader("Replay a saved history, with no network", ["json"], max_upload_size=20)
        if upload and st.session_state.get("replayed") != upload.file_id:
            rounds += replayed(upload.getvalue())
            st.session_state["replayed"] = upload.file_id
            st.rerun()
        text.note("" if rounds else "Nothing has been sent from this tab yet.")
        for place, each in list(enumerate(rounds))[-40:]:
            if not each.follow_up:
                st.divider()
                draw.scenario(each.item, reveal, options=each.graded) if each.item else text.plain(each.question)
            _round(each, reveal, f"history {place}")
