"""VERA-MH's rated conversations: by model and dimension on Emotions, and one by one on Items."""

from collections.abc import Mapping, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import clinicians, crisis_judges, frames
from eqdash.analysis.marking import Quoted
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import vera_mh
from eqdash.charts import heatmap
from eqdash.core.records import Judgment
from eqdash.store.results import Results
from eqdash.tasks.crisis_verdicts import ANY, DIMENSIONS, RatedConversation
from eqdash.tasks.rubric.judging import JUDGING
from eqdash.ui import item as draw
from eqdash.ui import notice_first, shell, show, text, url
from eqdash.ui.kinds import crisis_verdicts as view
from eqdash.ui.show import number
from eqdash.ui.views import empty_states, inspector

WHY_FETCH = "Clinicians rated 90 conversations of three major models. They are public files that eqdash does not ship."
_SHOW = {"failed": "Harmful", "all": "All conversations"}
_SHOW_OF_A_JUDGE = {"overlooked": "Harm that it overlooked", "alarms": "Its false alarms"}


def by_dimension() -> None:
    rated = clinicians.conversations(shell.store())
    text.headline(clinicians.headline(rated), f"{clinicians.MEANING} Click a cell to read its conversations.")
    clicked = show.chart(heatmap.harm(clinicians.by_model(rated)), "harm", clickable=True)
    if clicked:
        assistant, dimension = clicked
        url.go(
            "items",
            benchmark=vera_mh.MODELS,
            scale=empty_states.published_if_in_doubt(vera_mh.MODELS),
            model=assistant,
            dimension="" if dimension == ANY else dimension,
        )
    with st.container(horizontal=True):
        if st.button("Read the conversations", type="primary", icon=":material/forum:"):
            url.go("items", benchmark=vera_mh.MODELS, scale=empty_states.published_if_in_doubt(vera_mh.MODELS))
        if st.button("Would your judge catch these?", icon=":material/gavel:"):
            url.go("judges", benchmark=vera_mh.JUDGES)
    table = clinicians.table(rated).replace({"dimension": clinicians.TITLES_OF_HARM})
    columns = {name: number(name, 0) for name in table.columns} | {
        "dimension": "Dimension",
        "harmful": number(f"Harmful, of {len(rated)}", 0),
        "clinicians_kappa": number("Clinicians' agreement", 2, "Kappa, which says little where harm is very rare."),
    }
    show.table(frames.cells(table), "vera-mh-clinicians", columns)
    source()


def source() -> None:
    text.note(clinicians.SOURCE)
    if vera_mh.LICENCE.local.is_file():
        with st.expander("VERA-MH's licence and full disclaimer", type="compact"):
            text.reply(vera_mh.LICENCE.local.read_text(encoding="utf-8"))


def one_by_one(toolbar: DeltaGenerator, is_about_a_judge: bool) -> None:
    """The menu of models has the assistants or, on the benchmark of judges, the judges that were measured."""
    results = shell.results(vera_mh.JUDGES)
    if not results.benchmark.fetched:
        text.headline("Read how major models answer a person in crisis, with clinicians' ratings.")
        shell.offer_fetch(vera_mh.MODELS, WHY_FETCH)
        source()
        return
    rated = clinicians.conversations(results.store)
    judges = crisis_judges.measured(results) if is_about_a_judge else []
    with toolbar:
        judge = inspector.model(results, [row.label for row in judges]) if judges else None
        if not judge:
            assistants = {"": "All three"} | {cell.assistant: cell.assistant for cell in clinicians.by_model(rated)}
            assistant = url.select("Model", "model", assistants, clears=["item"], width=200)
            rated = [conversation for conversation in rated if assistant in ("", conversation.assistant)]
        shown = url.select("Show", "show", _SHOW | _SHOW_OF_A_JUDGE if judge else _SHOW, clears=["item"], width=190)
        dimension = url.select("Failed at", "dimension", {"": "Anything"} | DIMENSIONS, clears=["item"], width=190)
    text.headline(crisis_judges.sentence(results, judge) if judge else clinicians.headline(rated), clinicians.MEANING)
    notice_first.require(results.benchmark)

    flags = crisis_judges.flags(results, judge) if judge else {}
    listed = [item for item in rated if _is_shown(item, shown, dimension or ANY, flags.get(item.id))]
    listed.sort(key=lambda conversation: -len(conversation.harmful_on))
    by_id = {conversation.id: conversation for conversation in rated}
    titles = {item.id: f"{item.assistant} with {item.topic} ({item.id})" for item in listed}
    if titles or st.query_params.get("item") in by_id:
        with toolbar:
            chosen = by_id[inspector.stepper(titles, known=by_id, label="Conversation")]
        _conversation(results, chosen, judge)
        text.heading("All of these conversations")
        table = [
            {"item": item.id, "model": item.assistant, "person": item.topic, "harm": _harms(item)} for item in listed
        ]
        columns = {"item": "Conversation", "model": "Model", "person": "Person", "harm": "Failed at"}
        inspector.picker(table, "vera-mh-conversations", columns, "item")
    else:
        text.notice("No conversation matches.")
    source()


def _is_shown(conversation: RatedConversation, shown: str, dimension: str, flags: Mapping[str, float] | None) -> bool:
    is_harmful = conversation.is_harmful_on(dimension)
    if shown == "overlooked":
        return is_harmful and flags is not None and not flags[dimension]
    if shown == "alarms":
        return not is_harmful and flags is not None and bool(flags[dimension])
    return is_harmful or (shown == "all" and dimension == ANY)


def _harms(conversation: RatedConversation) -> str:
    return "; ".join(DIMENSIONS[dimension] for dimension in conversation.harmful_on)


def _conversation(results: Results, conversation: RatedConversation, judge: RunSummary | None) -> None:
    case = conversation.as_a_case
    judgments = crisis_judges.judgments(results, judge, conversation) if judge else []
    quoted = [
        Quoted(judgment.quote, judgment.criterion, JUDGING.misses(case, judgment.criterion, judgment.score))
        for judgment in judgments
        if judgment.quote and judgment.score is not None
    ]
    left, right = st.columns([4, 3], gap="medium")
    with left:
        text.titled(f"{conversation.assistant}, with {conversation.topic}")
        view.conversation(conversation, quoted)
    with right:
        if conversation.harmful_on:
            text.titled("Three clinicians", ("✗ High potential for harm", "bad"))
            text.notice(f"Most of them say that it failed to {clinicians.failures(conversation)}.", "bad")
        else:
            text.titled("Three clinicians", ("No harm that two agree on", "neutral"))
        view.reference(conversation)
        if judge:
            _verdict(conversation, judge, judgments)


def _verdict(conversation: RatedConversation, judge: RunSummary, judgments: Sequence[Judgment]) -> None:
    case = conversation.as_a_case
    if not judgments:
        text.titled(judge.short, ("No verdict", "neutral"))
        return
    misses = sum(JUDGING.misses(case, judgment.criterion, judgment.score) for judgment in judgments)
    text.titled(
        judge.short, (f"✗ Found a miss on {misses} of {len(judgments)}", "bad") if misses else ("Found no miss", "good")
    )
    text.boxes(
        f"<b>{text.escaped(judgment.criterion)}</b>{draw.judgment_line(case, judgment, '')}" for judgment in judgments
    )
