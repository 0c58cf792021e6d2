"""Connecting a team's own bot: a test message shows how it answers, and that is saved to endpoints.toml."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import streamlit as st

from eqdash.analysis import words
from eqdash.core.errors import UserError
from eqdash.endpoints import presets, registry
from eqdash.endpoints.frameworks import FRAMEWORKS
from eqdash.endpoints.templates import ANYTHING
from eqdash.runner.probe import bot_trial
from eqdash.runner.probe.bot_trial import Trial
from eqdash.ui import conversation, text
from eqdash.ui.views.endpoint_forms import described, headers_field

_BODY = '{"conversation": "{conversation}", "text": "{message}"}'
_PLACEHOLDERS = (
    "{message} is the newest message, or {messages} the whole list. "
    "You can also use {conversation}, {system}, {model} for the version, and {key}."
)
_NO_CALLS = "It does not report its tool calls, so checks on them stay unchecked."
Fields = dict[str, object]


class Saved(NamedTuple):
    endpoint: str
    model: str
    key: str


def bot() -> Saved | None:
    """The bot, once it has been tested and saved."""
    with st.container(horizontal=True):
        name = st.text_input("Name", placeholder="helpdesk").strip().lower()
        version = st.text_input("Version", "v1", help="Change it when you redeploy, so that old answers are not kept.")
    key, fields = _request_fields()
    about = "Its first request then has no id. Otherwise eqdash makes one up for each conversation."
    issues_its_id = not fields["framework"] and st.toggle("The bot issues the conversation's id", help=about)
    message = st.text_input("Test message", "Hello, my order is late.", help="Best is one that makes it call a tool.")
    if st.button("Send a test message", icon=":material/send:"):
        if not (name and fields["url"]):
            raise UserError("Give the bot a name and an address.")
        paths = {
            "reply": "" if fields["framework"] else ANYTHING,
            "conversation_from": ANYTHING if issues_its_id else "",
        }
        target = presets.of_endpoint(name, described(name, key, **fields, **paths), version, key)
        st.session_state["bot trial"] = (fields, issues_its_id), bot_trial.send(target, message)
    tested, trial = st.session_state.get("bot trial", (None, None))
    if tested != (fields, issues_its_id):
        return None
    _traffic(trial)
    reading = _by_its_framework(trial) if trial.framework else _by_paths(trial, issues_its_id)
    if not st.button("Add", type="primary"):
        return None
    endpoint = described(name, key, **fields | reading)
    presets.of_endpoint(name, endpoint, version, key)
    registry.add(name, endpoint)
    del st.session_state["bot trial"]
    where = ""
    if key.strip():
        where = f" Its key is kept for this tab; to keep it for good, set {endpoint.api_key_env}."
    text.later(f"Saved the bot as {name}:{version.strip()} in endpoints.toml.{where}")
    return Saved(name, version.strip(), key)


def _request_fields() -> tuple[str, Fields]:
    """The key, and the fields of its table that say what the bot is sent."""
    titles = {"": "Something else"} | {name: framework.title for name, framework in FRAMEWORKS.items()}
    chosen = st.selectbox("Built on", list(titles), format_func=titles.__getitem__)
    framework = FRAMEWORKS.get(chosen)
    example = framework.example_url if framework else "https://bot.example.com/chat"
    url = st.text_input("Address", placeholder=example, key="address of the bot").strip()
    key = st.text_input("API key", type="password", autocomplete="off", key="key of the bot")
    usual_body = json.dumps(framework.body) if framework else _BODY
    body = st.text_area("Request body", usual_body, height=68)
    text.note(_PLACEHOLDERS)
    with st.expander("Headers", type="compact"):
        headers = headers_field()
    is_ready_made = framework is not None and body == usual_body
    return key, {"url": url, "framework": chosen, "body": None if is_ready_made else body, "headers": headers}


def _traffic(trial: Trial) -> None:
    with st.expander("What was sent and received", expanded=not trial.framework, type="compact"):
        for column, title, shown in zip(st.columns(2), ("Sent", "Received"), (trial.sent, trial.received), strict=True):
            with column:
                text.note(title)
                text.reply(shown or "(nothing)")
    if trial.error:
        raise UserError(trial.error)


def _by_its_framework(trial: Trial) -> Fields:
    assert trial.turn
    calls = _NO_CALLS if trial.turn.tool_calls is None else "Its tool calls are read too."
    text.notice(f"It answers as {FRAMEWORKS[trial.framework].title} does. {calls}", "good")
    conversation.talk([trial.turn])
    return {"framework": trial.framework}


def _by_paths(trial: Trial, issues_its_id: bool) -> Fields:
    if not trial.texts:
        raise UserError("The bot's reply holds no text.")
    if issues_its_id and not trial.ids:
        raise UserError("The bot's reply holds nothing that can be the conversation's id.")
    reply = _pick("Which part is the reply?", _titled(trial.texts))
    tools_from = ""
    if trial.tool_calls:
        tools_from = _pick("Which part is its tool calls?", _titled(trial.tool_calls) | {"": "It reports none"})
    else:
        text.note("No tool call shows in this reply. If the bot reports them, send a message that makes it call one.")
    made_up = {} if issues_its_id else {"": "eqdash makes one up"}
    issued = _pick("The conversation's id", made_up | _titled(trial.ids))
    return {"reply": reply, "tools_from": tools_from, "conversation_from": issued, "ends_with": trial.ends_with}


def _titled(texts_by_path: Mapping[str, str]) -> dict[str, str]:
    return {path: f"{path}: {words.clipped(sample, 60)}" for path, sample in texts_by_path.items()}


def _pick(label: str, titles: Mapping[str, str]) -> str:
    return st.selectbox(label, list(titles), format_func=titles.__getitem__)
