"""Widgets whose value lives in the URL, so that every view opens cold.

Streamlit's own binding drops a stale value in silence, and holds labels where these hold names.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, NoReturn
from urllib.parse import urlencode

import streamlit as st

from eqdash.analysis import words
from eqdash.ui import closed_widgets, text

_ADD_TO_THE_ADDRESS = """{
  const address = new URL(location.href), present = new Set(address.searchParams.keys());
  for (const [name, value] of new URLSearchParams("QUERY")) {
    if (!present.has(name)) address.searchParams.append(name, value);
  }
  history.replaceState(history.state, "", address);
}"""
# As the browser's own Back and Forward do, this changes the address and then tells the page.
_GO_TO = """history.pushState({}, "", "ADDRESS"); dispatchEvent(new PopStateEvent("popstate"));"""
MOST_REMEMBERED = 200
# The value of an option that only heads those under it. Choosing it changes nothing.
HEADING = "/heading"
_in_a_popover = ContextVar("in a popover", default=False)
Options = Mapping[str, str] | Sequence[str]
Value = str | list[str] | None


class Place(NamedTuple):
    page: str
    parameters: dict[str, list[str]]


def _here() -> Place:
    return Place(st.session_state.get("page", ""), {name: st.query_params.get_all(name) for name in st.query_params})


def _listed(value: Value) -> list[str]:
    return [value] if isinstance(value, str) else value or []


def put(name: str, value: Value) -> None:
    put_all({name: value})


def put_all(changes: Mapping[str, Value]) -> None:
    """One write is one step of the browser's history, so all that a click changes goes in together."""
    wanted = {name: _listed(value) for name, value in changes.items()}
    if "item" in wanted:
        # The choice of a repeat belongs to one item.
        wanted.setdefault("repeat", [])
    present = _here().parameters
    for name in wanted:
        _carried().pop(name, None)
    if any(present.get(name, []) != values for name, values in wanted.items()):
        st.query_params.from_dict({name: value for name, value in (_carried() | present | wanted).items() if value})


def _carried() -> dict[str, list[str]]:
    carried: dict[str, list[str]] = st.session_state.setdefault("carried", {})
    return carried


def carry(name: str, values: list[str]) -> None:
    """Note what this page shows and its URL lacks: a choice from an earlier page, or a default that may change.

    Streamlit makes a step of history of every write to the URL, and Back would then stay on this page.
    """
    if values and name not in st.query_params:
        _carried()[name] = values


@contextmanager
def carrying() -> Iterator[None]:
    """Around a page: once it is drawn, add what it carried to the address, in place."""
    _carried().clear()
    shown: list[Place] = st.session_state.setdefault("views shown", [])
    has_moved = _here() != st.session_state.get("drawn at")
    st.session_state["is a return"] = has_moved and bool(_here().parameters) and _here() in shown
    yield
    here = st.session_state["drawn at"] = _here()
    in_full = Place(here.page, _carried() | here.parameters)
    if in_full not in shown:
        shown[:] = [*shown[-MOST_REMEMBERED:], in_full]
    if carried := _carried():
        _run(_numbered(_ADD_TO_THE_ADDRESS.replace("QUERY", urlencode(carried, doseq=True))))


def is_a_return() -> bool:
    """Whether the reader has come back to an address that was shown before. What it leaves out was not chosen then."""
    return bool(st.session_state.get("is a return"))


def _numbered(script: str) -> str:
    """The browser runs a script only if it differs from the one that stood in its place."""
    count = st.session_state["scripts"] = st.session_state.get("scripts", 0) + 1
    return f"<script>/* {count} */{script}</script>"


def _run(script: str) -> None:
    st.html(script, unsafe_allow_javascript=True)


def clear(*names: str) -> None:
    put_all(dict.fromkeys(names))


def stale(name: str, value: str) -> None:
    """Drop a value. Later in a visit it only follows from another choice, and needs no word."""
    if "seen" not in st.session_state:
        text.later(f"This link's {name} “{words.clipped(value, 60)}” is not here, so the default is shown.", "warning")
    put(name, None)


def value_of(name: str, options: Options, default: str | None = None) -> str:
    value = st.query_params.get(name)
    if value is not None and (value not in options or value == HEADING):
        stale(name, value)
    elif value is not None:
        return value
    return default if default is not None and default in options else next(iter(options))


@contextmanager
def popover(label: str, icon: str) -> Iterator[None]:
    """One that holds widgets of this module. Back, or a button, may change their values while it is closed."""
    token = _in_a_popover.set(True)
    try:
        with st.popover(label, icon=icon):
            yield
    finally:
        _in_a_popover.reset(token)


def _bound(
    name: str, value: object, encode: Callable[[Any], Any], clears: Sequence[str] = (), key: str = ""
) -> dict[str, Any]:
    """`key` tells apart two widgets that set one parameter."""
    key = key or f"url {name}"

    def changed(chosen: object) -> None:
        if chosen != HEADING:
            put_all({**dict.fromkeys(clears), name: encode(chosen)})

    if _in_a_popover.get():
        return closed_widgets.holding(key, value, changed)
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: changed(st.session_state[key])}


def _titles(options: Options) -> Callable[[str], str]:
    return (lambda value: options.get(value, value)) if isinstance(options, Mapping) else str


def select(
    label: str,
    name: str,
    options: Options,
    default: str | None = None,
    clears: Sequence[str] = (),
    always_named: bool = False,
    **more: Any,
) -> str:
    """`always_named` puts even the default in the address, for one that depends on what is in the home."""
    value = value_of(name, options, default)
    if always_named:
        carry(name, [value])
    st.selectbox(label, list(options), format_func=_titles(options), **_bound(name, value, str, clears), **more)
    return value


def switch(label: str, name: str, options: Mapping[str, str], clears: Sequence[str] = (), **more: Any) -> str:
    """A few fixed choices side by side. Their titles are Markdown, so they must be eqdash's own words."""
    value = value_of(name, options)
    bound = _bound(name, value, str, clears, more.pop("key", ""))
    st.segmented_control(label, list(options), format_func=_titles(options), required=True, **bound, **more)
    return value


def several(
    label: str, name: str, options: Options, default: Sequence[str] = (), clears: Sequence[str] = (), **more: Any
) -> list[str]:
    given = list(dict.fromkeys(st.query_params.get_all(name)))
    gone = [value for value in given if value not in options]
    if gone:
        stale(name, gone[0])
        put(name, given := [value for value in given if value in options])
    values = (given or list(default))[: more.get("max_selections")]
    st.multiselect(
        label,
        list(options),
        format_func=_titles(options),
        select_all=False,
        **_bound(name, values, list, clears),
        **more,
    )
    return values


def toggle(label: str, name: str, **more: Any) -> bool:
    value = value_of(name, ["0", "1"]) == "1"
    st.toggle(label, **_bound(name, value, lambda on: "1" if on else None), **more)
    return value


def text_input(label: str, name: str, clears: Sequence[str] = (), **more: Any) -> str:
    value = st.query_params.get(name, "")
    st.text_input(label, **_bound(name, value, lambda entered: entered or None, clears), **more)
    return value


def number(label: str, name: str, default: float, **more: Any) -> float:
    """A number of 0 or more from the URL. It is a whole number if `default` is."""
    given, kind = st.query_params.get(name), type(default)
    pattern = r"[0-9]{1,11}(\.[0-9]{1,9})?" if kind is float else r"[0-9]{1,11}"
    if given is not None and not re.fullmatch(pattern, given):
        stale(name, given)
        given = None
    value = default if given is None else kind(given)
    st.number_input(
        label,
        kind(0),
        kind(10**11),
        **_bound(name, value, lambda given: f"{given:.9f}".rstrip("0").rstrip(".")),
        **more,
    )
    return value


def open_in_its_place(page: str) -> None:
    """Open a page with no step of history, so that Back does not come here again."""
    _run(_numbered(_GO_TO.replace("pushState", "replaceState").replace("ADDRESS", f"./{page}")))


def go(page: str, **parameters: Value) -> NoReturn:
    """Open a page, as one step of history.

    `st.switch_page` makes two, the first with the new parameters on the old page, and Back would land on that.
    """
    target = Place(page, {name: _listed(value) for name, value in parameters.items() if value})
    if target != _here():
        address = f"./{page}?{urlencode(target.parameters, doseq=True)}"
        st.session_state["leaving"] = _here(), _numbered(_GO_TO.replace("ADDRESS", address.removesuffix("?")))
    st.rerun()


def leave_if_asked() -> bool:
    """After `go`, and until the browser has moved on: tell it to, and say that there is no page to draw."""
    place, script = st.session_state.get("leaving", (None, ""))
    if place != _here():
        if st.session_state.pop("leaving", None):
            # A button led here, so this is no return, even to an address that was shown before.
            st.session_state["drawn at"] = _here()
        return False
    _run(script)
    return True
