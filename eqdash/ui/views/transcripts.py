"""The Items page on EQ-Bench 4: a model's published conversations, worst first."""

from collections.abc import Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import leaderboard, published_conversations, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import eq_bench_4
from eqdash.benchmarks.eq_bench_4 import Conversation, Issue, Listed
from eqdash.charts import by_topic
from eqdash.core.errors import UserError
from eqdash.store.results import Results
from eqdash.ui import access, picks, shell, show, text, url
from eqdash.ui.show import number
from eqdash.ui.views import inspector

MARGIN = (
    "A margin is against the model's neighbours on the board, "
    "so it orders one model's conversations and does not compare two models."
)


def page(results: Results, toolbar: DeltaGenerator, shortlist: list[RunSummary], absent: list[str]) -> None:
    labels = list(dict.fromkeys(row.label for row in (*shortlist, *leaderboard.summaries(results))))
    with toolbar:
        row = inspector.model(results, labels)
    picks.lacking(results, absent, "conversations")
    download = not access.read_only()
    if not st.session_state.get("conversations wanted"):
        text.headline(f"{row.short} held {row.total} conversations on EQ-Bench 4, and you can read each one.")
        text.notice(eq_bench_4.WARNING, "warning")
        text.note(
            "They are Samuel J. Paech's. Those that you open are downloaded from the EQ-Bench site's repository, "
            "and stay in your eqdash home."
        )
        st.button(
            "Show the conversations",
            type="primary",
            on_click=st.session_state.update,
            args=({"conversations wanted": True},),
        )
        return
    try:
        every = eq_bench_4.listing(row.model, download)
    except UserError as error:
        text.notice(str(error), "bad")
        st.html(f'<p class="eq-note">They are also {text.link("on GitHub", eq_bench_4.link(row.model))}.</p>')
        st.button("Try again", icon=":material/refresh:")
        return
    others = [label for label in labels if label != row.label]
    with toolbar:
        beside = url.select(
            "Beside",
            "beside",
            {"": "No other model"} | dict(zip(others, others, strict=True)),
            others[0] if len(shortlist) > 1 else "",
            width=200,
        )
        topics = sorted({conversation.topic for conversation in every})
        topic = url.select(
            "Category",
            "dimension",
            {"": "All"} | {name: name.capitalize() for name in topics},
            clears=["item"],
            width=170,
        )
    listed = {conversation.scenario_id: conversation for conversation in every if topic in ("", conversation.topic)}
    text.headline(published_conversations.headline(row.short, every), f"{MARGIN} {eq_bench_4.WARNING}")
    if not listed:
        return
    with toolbar:
        titles = {
            name: f"{place}. {conversation.title or name}"
            for place, (name, conversation) in enumerate(listed.items(), 1)
        }
        chosen = listed[inspector.stepper(titles, label="Conversation")]
    sides = [row, leaderboard.resolve(results, beside)] if beside else [row]
    for column, side in zip(st.columns(len(sides), gap="medium"), sides, strict=True):
        with column, shell.reporting():
            # File numbers differ between models, so the same scenario is found by its id.
            own = {conversation.scenario_id: conversation for conversation in eq_bench_4.listing(side.model, download)}
            if chosen.scenario_id in own:
                _conversation(
                    side,
                    own[chosen.scenario_id],
                    eq_bench_4.conversation(side.model, own[chosen.scenario_id], download),
                )
            else:
                text.notice(f"{side.short} has no conversation on this scenario.")
    text.heading("All of these conversations")
    table = [conversation.model_dump() | {"topic": conversation.topic} for conversation in listed.values()]
    columns = {"title": "Conversation", "topic": "Category", "ability_score": number("Margin", 2, MARGIN)}
    inspector.picker(table, "conversations", columns, "scenario_id")


def _numbers(values: Mapping[str, object] | None) -> dict[str, float]:
    return {name: value for name, value in (values or {}).items() if isinstance(value, int | float)}


def _in_words(value: object) -> str:
    """A field of the published file, whose names are spelt with underscores."""
    if isinstance(value, Issue):
        return ": ".join(filter(None, [_in_words(value.label), value.description]))
    if isinstance(value, dict):
        return "; ".join(
            f"{words.dimension(name).lower()} {_in_words(part)}" for name, part in value.items() if part is not None
        )
    if isinstance(value, list):
        return ", ".join(map(_in_words, value))
    if isinstance(value, float):
        return f"{value:g}"
    return "" if value is None else str(value).replace("_", " ")


def _setting(listed: Listed, conversation: Conversation) -> None:
    """Show the person and their situation, without which a reader can't tell what the model missed."""
    person = conversation.doc or eq_bench_4.Person()
    facts = {
        "The model plays": listed.relationship or person.relationship,
        "The person": person.persona,
        "What they say is wrong": person.presenting_issue,
        "What lies under it": person.core_issue,
        "How they feel at the start, out of 10": _numbers(person.initial_state),
    }
    worded = {title: _in_words(fact) for title, fact in facts.items()}
    text.boxes(f"<b>{title}:</b> {text.escaped(fact)}" for title, fact in worded.items() if fact)


def _conversation(row: RunSummary, listed: Listed, conversation: Conversation) -> None:
    if conversation.ability_score is None:
        margin = "No margin"
    else:
        margin = f"Margin {conversation.ability_score:+.2f}".replace("-", "−")
    text.titled(f"{row.short}: {listed.title or listed.scenario_id}", (margin, "neutral"))
    _setting(listed, conversation)
    if margins := {
        words.dimension(f"ability_{name}"): value
        for name, value in (conversation.abilities or {}).items()
        if value is not None
    }:
        reach = max(5, *map(abs, margins.values())) + 0.8
        show.chart(
            by_topic.bars(margins, "Margin against its neighbours on the board", (-reach, reach)),
            f"margins {row.label}",
        )
    turns = [("Person", conversation.starter, "")] if conversation.starter else []
    for turn in conversation.turns:
        if turn.role == "user" and turn.thinking:
            turns.append(("Privately", turn.thinking, "private"))
        turns.append(
            ("Person", turn.content or "", "") if turn.role == "user" else ("Model", turn.content or "", "subject")
        )
    with st.container(height=520):
        text.talk(turns, markdown=True)
    traits = {words.dimension(f"trait_{name}"): value for name, value in _numbers(conversation.dims).items()}
    text.note(f"Its style here: {_in_words(traits)}." if traits else "")
    if conversation.judge_analysis:
        with st.expander("The judge's analysis", type="compact"):
            text.note(
                f"By {conversation.pointwise_judge_model or 'a judge model'}. "
                "It explains the style traits, not the margin."
            )
            text.reply(conversation.judge_analysis)
    st.html(f'<p class="eq-note">From {text.link("EQ-Bench 4", eq_bench_4.link(row.model))}, by Samuel J. Paech.</p>')
