"""Bringing in a help desk's export: any column can take any role, and any speaker either side."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePath

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import leaderboard, words
from eqdash.core import masking, times
from eqdash.core.errors import UserError
from eqdash.core.tables import Grid, Table, column_key
from eqdash.importers.base import File, Options
from eqdash.importers.desk import columns, guessing, nesting, reading, shapes, storing
from eqdash.importers.desk.conversation import Export
from eqdash.packs import origins, shared_rubric
from eqdash.ui import conversation, shell, show, text, url

MOST_SPEAKERS = 12
_MOST_PACKS_OFFERED = 3
_SIDES = {
    "user": "The customer",
    "assistant": "The agent",
    columns.SKIP: "Leave it out",
    columns.NOTE: "A private note",
}
_DATES = {"day": "Day first", "month": "Month first"}


@dataclass
class Upload:
    id: str
    name: str
    grids: list[Grid]
    # The last reading, with the choices that it was made under, since a large file takes seconds.
    last: dict[str, Export] = field(default_factory=dict)
    unnested: dict[str, Table] = field(default_factory=dict)


def view(toolbar: DeltaGenerator) -> None:
    text.headline(
        "Bring your help desk's real conversations, as it exports them.",
        "They become a pack and a run, for a judge or people to rate. Nothing is sent to a model until you say so.",
    )
    file = st.file_uploader("Your export", ["csv", "tsv", "txt", "xlsx", "json", "jsonl"], on_change=_forget)
    if file and getattr(st.session_state.get("export"), "id", "") != file.file_id:
        st.session_state["export"] = Upload(file.file_id, file.name, _grids(File(PurePath(file.name), file.getvalue())))
    # Streamlit forgets a file when the visitor looks at another page, and eqdash does not.
    upload = st.session_state.get("export")
    if upload is None:
        return
    if not file:
        show.earlier_upload(upload.name, "imported", _forget)
    left, right = st.columns(2, gap="medium")
    with left, shell.reporting():
        table, key = _table(upload)
        roles = _roles(table, key)
        speakers, unknown = _speakers(table, roles, key)
        day_first = _day_first(table, roles, key)
        skips = st.toggle(
            "Leave out conversations that have a bad row", key=f"desk skip {key}", persist_state="session"
        )
        options = Options(speakers=speakers, day_first=day_first, skip_bad_rows=skips)
        with right, shell.reporting():
            may_be_several = shapes.may_name_conversations(table, roles)
            if may_be_several and not st.toggle(
                "The file is one conversation", key=f"desk one {key}", persist_state="session"
            ):
                raise UserError("Say which column holds the conversation's id, or that the file is one conversation.")
            if unknown and not columns.lacking(roles) and not skips:
                raise UserError(
                    f"Say who {words.listing(unknown)} {'is' if len(unknown) == 1 else 'are'}, under “Who is who”."
                )
            was_day_first = origins.was_day_first(_pack_name(upload))
            choices = repr((key, roles, options, was_day_first))
            if choices not in upload.last:
                upload.last = {choices: reading.read(upload.name, table, roles, options, was_day_first)}
            _save(upload, upload.last[choices])
            _preview(upload.last[choices])


def _forget() -> None:
    st.session_state.pop("export", None)


def _grids(file: File) -> list[Grid]:
    grids = shapes.grids(file, {})
    if not grids:
        raise UserError(f"{file.path} holds no table of messages.")
    return grids


def _table(upload: Upload) -> tuple[Table, str]:
    """The chosen sheet under the chosen header, and a key for the choices that are made about it."""
    by_name = {grid.name: grid for grid in upload.grids}
    grid = shapes.likely_grid(upload.grids, {})
    with show.toolbar():
        if len(by_name) > 1:
            place = upload.grids.index(grid)
            grid = by_name[
                st.selectbox("Sheet", by_name, place, key=f"desk sheet {upload.id}", persist_state="session")
            ]
        top = shapes.header_row(grid, {})
        if 0 not in grid.rows:
            key = f"desk top {upload.id} {grid.name}"
            top = st.number_input("Header row", 1, max(grid.rows), max(top, 1), key=key, persist_state="session")
        table = shapes.table_under(upload.name, grid, top)
        key = f"{upload.id} {grid.name} {top}"
        if not table.header:
            raise UserError("That row names no columns.")
        nested = _nested_field(table, key)
    if not nested:
        return table, key
    key = f"{key} {nested}"
    if key not in upload.unnested:
        upload.unnested = {key: nesting.unnested(table, nested)}
    return upload.unnested[key], key


def _nested_field(table: Table, key: str) -> str:
    titles = {"": "No field: each row is one"} | {name: name for name in nesting.lists_in(table)}
    if len(titles) == 1:
        return ""
    likely = list(titles).index(shapes.likely_list(table))
    label = "The messages are listed under"
    return st.selectbox(
        label, titles, likely, format_func=titles.__getitem__, key=f"desk nested {key}", persist_state="session"
    )


def _menu(about: str, label: str, titles: dict[str, str], default: str | None, key: str) -> str | None:
    """`about` is HTML."""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.html(f'<p class="eq-note">{about}</p>')
        return st.selectbox(
            label,
            titles,
            None if default is None else list(titles).index(default),
            format_func=titles.__getitem__,
            key=key,
            persist_state="session",
            placeholder="Say who this is",
            label_visibility="collapsed",
            width=235,
        )


def _roles(table: Table, key: str) -> list[str]:
    roles_chosen = []
    for place, (name, role) in enumerate(zip(table.header, guessing.guessed(table), strict=True)):
        example = words.clipped(next(columns.cells(table, place), ""), 50)
        about = f"<b>{text.escaped(name or f'Column {place + 1}')}:</b> {text.escaped(example)}"
        roles_chosen.append(
            _menu(about, f"Column {place + 1}", columns.ROLES, role, f"desk role {key} {place}") or columns.SKIP
        )
    return roles_chosen


def _speakers(table: Table, roles: list[str], key: str) -> tuple[dict[str, str], list[str]]:
    """Each speaker's side, and those who have none yet."""
    if "speaker" not in roles or {"requester", "customer", "agent"} & set(roles):
        return {}, []
    spellings, counts = dict[str, str](), Counter[str]()
    for word, count in Counter(columns.cells(table, roles.index("speaker"))).items():
        spellings.setdefault(column_key(word), word)
        counts[column_key(word)] += count
    text.heading("Who is who")
    known, chosen = columns.sides(table, roles.index("speaker")), {}
    for number, (word, count) in enumerate(counts.most_common(MOST_SPEAKERS), 1):
        about = f"<b>{text.escaped(words.clipped(spellings[word], 40))}</b> in {words.count(count, 'row')}"
        chosen[word] = _menu(about, f"Speaker {number}", _SIDES, known[word], f"desk side {key} {word}")
    rest = [word for word, _ in counts.most_common()[MOST_SPEAKERS:] if known[word] is None]
    if rest:
        side = _menu(f"The {len(rest):,} others", "Other speakers", _SIDES, None, f"desk others {key}")
        chosen |= dict.fromkeys(rest, side)
    unknown = [f"“{words.clipped(spellings[word], 40)}”" for word, side in chosen.items() if not side]
    return {word: side for word, side in chosen.items() if side}, unknown


def _day_first(table: Table, roles: list[str], key: str) -> bool | None:
    dated_by = next((role for role in ("date", "time") if role in roles), None)
    if dated_by is None or times.is_day_first(columns.cells(table, roles.index(dated_by))) is not None:
        return None
    label = "Dates such as 03/04/2026 have the"
    chosen = st.segmented_control(
        label, _DATES, format_func=_DATES.__getitem__, key=f"desk dates {key}", persist_state="session"
    )
    return None if chosen is None else chosen == "day"


def _name_key(upload: Upload) -> str:
    return f"desk name {upload.id}"


def _usual_name(upload: Upload) -> str:
    """A button elsewhere may have named the pack that this export adds to."""
    return st.query_params.get("add_to") or PurePath(upload.name).stem


def _pack_name(upload: Upload) -> str:
    """What the field for it holds. The export is read before that field is drawn."""
    name: str = st.session_state.get(_name_key(upload), _usual_name(upload))
    return name.strip()


def _save(upload: Upload, export: Export) -> None:
    without_a_reply = f", and {len(export.unanswered):,} in which no customer got a reply" if export.unanswered else ""
    to_import = f"{words.count(len(export.conversations), 'conversation')} to import{without_a_reply}."
    text.notice(" ".join([to_import, *export.notes]), "good")
    with show.toolbar():
        st.text_input("Name of the pack", _usual_name(upload), key=_name_key(upload), persist_state="session")
        name = _pack_name(upload)
        model = st.text_input(
            "Who answered", placeholder=storing.USUAL_MODEL, key="desk model", persist_state="session"
        )
    label, adds = "Criteria, one on each line", storing.is_of_a_desk(name)
    if not adds:
        _offer_earlier_packs(_name_key(upload))
    criteria_text = st.text_area(
        label,
        "" if adds or export.has_an_outside_check else "\n".join(storing.USUAL_CRITERIA),
        key=f"desk rubric {upload.id} {adds}",
        persist_state="session",
        placeholder="Leave this empty to keep the pack's own.",
        help="Start a line with “must:” if it must pass.",
    )
    text.note(f"Whatever goes to a model or a colleague is masked. {masking.WHAT_IT_MISSES}")
    if not st.button("Add to the pack" if adds else "Import", type="primary"):
        return
    with shell.reporting():
        rubric = None
        if criteria_text.strip():
            rubric = shared_rubric.criteria_in("The list of criteria", criteria_text)
        imported = storing.store(export, name, model.strip(), Options(rubric=rubric))
        _forget()
        text.later(imported.message)
        shell.store().refresh()
        rows = leaderboard.summaries(shell.store().results(name))
        st.session_state["judging"] = name, next(row for row in rows if row.path == str(imported.path))
        url.go("runs", benchmark=name)


def _offer_earlier_packs(name_key: str) -> None:
    """Each week's export has a name of its own, and only those in one pack make a trend."""
    with st.container(horizontal=True):
        for pack in storing.packs()[:_MOST_PACKS_OFFERED]:
            label = f"Add them to {text.as_label(pack)} instead"
            st.button(label, icon=":material/add:", on_click=st.session_state.update, args=({name_key: pack},))


def _preview(export: Export) -> None:
    conversations = [*export.conversations, *export.unanswered]
    with show.toolbar():
        text.heading("As it was read")
        place = st.number_input(f"Conversation, of {len(conversations):,}", 1, len(conversations), width=170)
    chosen = conversations[place - 1]
    text.note(" · ".join([chosen.id, *(f"{name}: {value}" for name, value in chosen.tags.items())]))
    conversation.talk(chosen.messages)
