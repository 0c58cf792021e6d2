"""The items behind a score, worst first."""

import streamlit as st

from eqdash import conversations
from eqdash.analysis import items, leaderboard, words
from eqdash.records import Settings
from eqdash.ui import item as draw
from eqdash.ui import picks, say, shell, url
from eqdash.ui.show import number
from eqdash.ui.views import board, inspector, transcripts

SHOW = {
    "failed": "Failures",
    "all": "All items",
    "unreadable": "Unreadable",
    "refused": "Refused",
    "truncated": "Cut off",
    "error": "Endpoint errors",
}

toolbar = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
with toolbar:
    default = "eq-bench-v2" if shell.store().benchmark("eq-bench-v2").fetched else "starter-dialogues"
    results = picks.benchmark(default, lambda each: each.kind or each.name == conversations.BENCHMARK, width=190)
benchmark = results.benchmark
shortlist, absent = leaderboard.shortlisted(results, picks.names())
if benchmark.name == conversations.BENCHMARK:
    transcripts.page(results, toolbar, shortlist, absent)
    shell.stop()

absent += [row["label"] for row in shortlist if not row["key"]]
shortlist = [row for row in shortlist if row["key"]]
runs = [row["label"] for row in (*shortlist, *leaderboard.rows(results)) if row["key"]]
if runs:
    with toolbar:
        row = inspector.model(results, list(dict.fromkeys(runs)))
picks.lacking(results, absent, "replies", "Read EQ-Bench 4's conversations")
if not runs:
    board.nothing_yet(results)
    shell.stop()
if not row["path"]:
    say.headline(f"{row['short']}'s replies on {benchmark.title} are one download away.", benchmark.about)
every, settings = items.table(results, row), Settings.model_validate_json(row["settings"])
families, emotions = items.topics(every)
others = [each for each in shortlist if each is not row]

with toolbar:
    status = url.select(
        "Show",
        "show",
        SHOW,
        None if benchmark.kind != "judging" and items.fails(results, every).any() else "all",
        clears=["item"],
        width=130,
    )
    with st.popover("Filter", icon=":material/filter_list:"):
        family = inspector.narrow("Emotion family", "family", families)
        emotion = inspector.narrow("Emotion", "emotion", emotions)
        dimension = inspector.narrow(
            "Writer" if benchmark.kind == "judging" else "Dimension",
            "dimension",
            sorted(set(every["dimension"]) - {""}),
        )
        text = url.text("Item or reply contains", "text", clears=["item"])
        line = items.FAIL_LINE
        if benchmark.kind in ("ratings", "rubric"):
            line = float(url.select("An item has failed under", "under", list(map(str, range(11))), "5"))
        passed = (
            url.toggle("Only items that the rest of the shortlist passed", "passed", disabled=not others) and others
        )

found = (
    every[items.fails(results, every, line)]
    if status == "failed"
    else every
    if status == "all"
    else every[every["status"] == status]
)
found = found[found["dimension"] == dimension] if dimension else found
found = items.about(results, found, family, emotion) if family or emotion else found
found = items.containing(row, found, text) if text else found
found = found[found["item"].isin(items.passed_by(results, others, line))] if passed else found

narrowed = [
    f"on {emotion or family}" if emotion or family else "",
    f"in {dimension}" if dimension else "",
    f"with “{text}”" if text else "",
    "that the rest of the shortlist passed" if passed else "",
]
order = "the widest miss on it first" if "miss" in found else "worst first"
listed = f"{SHOW[status]}{''.join(f' {part}' for part in narrowed if part)}: {len(found):,}, {order}."
remark = f"{row['note'][0].upper()}{row['note'][1:]}." if row["note"] else ""
if settings.revise:
    remark += f" For the whole run, its {'revised' if row['revised'] else 'first'} pass counts."
say.headline(
    items.headline(results, row, every, line),
    f"{listed} {row['source'].capitalize()}, {row['date']}. {remark}",
)
if found.empty:
    say.notice("No item matches.")
    if st.button("Show all items"):
        url.go("items", benchmark=benchmark.name, model=row["label"], show="all")
    shell.stop()

doubts = items.doubtful(results, line)
with toolbar:
    chosen = inspector.stepper(items.titles(found), known=set(every["item"]))
    if benchmark.kind != "judging" and st.button("Send to the probe", icon=":material/bolt:", type="primary"):
        url.go(
            "probe",
            benchmark=benchmark.name,
            item=chosen.partition("~")[0] if settings.rotate else chosen,
        )
detail = items.detail(results, row, chosen)
assert detail
say.notice(doubts.get(chosen, ""), "warning")
left, right = st.columns(2, gap="medium")
with left:
    say.titled(f"Item {chosen}", (detail.item.dimension, "neutral"))
    draw.scenario(detail.item, picked={"Its answer": detail.answer})
    say.note(draw.label_note(detail.item))
with right:
    say.titled(row["short"], draw.grade(detail.item, detail.status, detail.score, line))
    draw.answer_chart(detail.item, {"Its answer": detail.answer}, "answer")
    draw.reply(detail)
    draw.prompt(detail)

inspector.everyone(results, row, detail.item, line)
say.heading("All of these items")
table = found.assign(
    result=items.outcomes(results, found),
    doubt=found["item"].isin(doubts).map({True: "Strong models fail it too", False: ""}),
    text=[words.clipped(each, 160) for each in found["text"]],
)
columns = {
    "item": "Item",
    "result": "Result",
    "miss": number("Miss on the emotion"),
    "dimension": "Dimension",
    "doubt": "Note",
    "text": "Text",
}
inspector.picker(table, f"items-{benchmark.name}", columns, "item")
