"""Forms that describe an endpoint and save it to endpoints.toml: a team's own bot, or a chat endpoint with extras."""

from typing import NamedTuple

import streamlit as st

from eqdash.analysis import words
from eqdash.core.errors import UserError
from eqdash.endpoints import presets, registry
from eqdash.endpoints.registry import Endpoint
from eqdash.runner.request import parsed_params
from eqdash.ui import text

_BODY = '{"conversation": "{conversation}", "text": "{message}"}'
_PLACEHOLDERS = (
    "{message} is the newest message, or {messages} the whole list. "
    "You can also use {conversation}, {system}, {model} for the version, and {key}."
)


class Saved(NamedTuple):
    endpoint: str
    model: str
    key: str


def headers_field() -> dict[str, str]:
    entered = st.text_area("Headers", placeholder="X-Team: support\nX-Api-Key: {key}", height=68)
    text.note("These are saved, so write {key} where the key goes. With no {key}, it is sent as a bearer token.")
    pairs = [line.partition(":") for line in entered.split("\n") if line.strip()]
    if not all(colon for _, colon, _ in pairs):
        raise UserError("Write each header on a line of its own, as Name: value.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def chat_extras() -> tuple[str, dict[str, object]]:
    """A name for a chat endpoint, and its headers and parameters. All are empty unless the user fills them in."""
    with st.expander("Headers and parameters", type="compact"):
        name = st.text_input("Save it under this name", placeholder="gateway").strip()
        headers = headers_field()
        params = st.text_area("Parameters", placeholder="top_p=0.9", height=68)
    extras = {"headers": headers, "params": parsed_params([line for line in params.split("\n") if line.strip()])}
    return name, {field: value for field, value in extras.items() if value}


def described(name: str, key: str, **fields: object) -> Endpoint:
    variable = {"api_key_env": registry.key_variable(name)} if key.strip() else {}
    # An address may name variables when it stands in the file, and a page must not read those.
    if "${" in str(fields.get("base_url", "")):
        raise UserError("Give the address itself, with no variable in it.")
    return registry.checked(fields | variable, "This can't be used")


def bot() -> Saved | None:
    """The bot, once it has been tested and saved."""
    from eqdash.runner.probe import bot_trial

    with st.container(horizontal=True):
        name = st.text_input("Name", placeholder="helpdesk").strip().lower()
        version = st.text_input("Version", "v1", help="Change it when you redeploy, so that old answers are not kept.")
    url = st.text_input("Address", placeholder="https://bot.example.com/chat").strip()
    key = st.text_input("API key", type="password", autocomplete="off", key="key of the bot")
    body = st.text_area("Request body", _BODY, height=68)
    text.note(_PLACEHOLDERS)
    with st.expander("Headers", type="compact"):
        fields: dict[str, object] = {"url": url, "body": body, "headers": headers_field()}
    about = "Its first request then has no id. Otherwise eqdash makes one up for each conversation."
    issues_its_id = st.toggle("The bot issues the conversation's id", help=about)
    message = st.text_input("Test message", "Hello, my order is late.")
    if st.button("Send a test message", icon=":material/send:"):
        if not (name and url):
            raise UserError("Give the bot a name and an address.")
        whole = bot_trial.WHOLE_RESPONSE
        endpoint = described(name, key, **fields, reply=whole, conversation_from=whole if issues_its_id else "")
        trial = bot_trial.send(presets.of_endpoint(name, endpoint, version, key), message)
        st.session_state["bot trial"] = (fields, issues_its_id), trial
    tested, trial = st.session_state.get("bot trial", (None, None))
    if tested != (fields, issues_its_id):
        return None
    for column, title, shown in zip(st.columns(2), ("Sent", "Received"), (trial.sent, trial.received), strict=True):
        with column:
            text.note(title)
            text.reply(shown or "(nothing)")
    if trial.error or not trial.texts:
        raise UserError(trial.error or "The bot's reply holds no text.")
    titles = {path: f"{path}: {words.clipped(value, 60)}" for path, value in trial.texts.items()}
    reply = st.selectbox("Which part is the reply?", list(titles), format_func=titles.__getitem__)
    ids = {path: f"{path}: {words.clipped(value, 60)}" for path, value in trial.ids.items()}
    if not issues_its_id:
        ids = {"": "eqdash makes one up"} | ids
    elif not ids:
        raise UserError("The bot's reply holds nothing that can be the conversation's id.")
    issued = st.selectbox("The conversation's id", list(ids), format_func=ids.__getitem__)
    if not st.button("Add", type="primary"):
        return None
    endpoint = described(name, key, **fields, reply=reply, conversation_from=issued)
    presets.of_endpoint(name, endpoint, version, key)
    registry.add(name, endpoint)
    del st.session_state["bot trial"]
    where = ""
    if key.strip():
        where = f" Its key is kept for this tab; to keep it for good, set {endpoint.api_key_env}."
    text.later(f"Saved the bot as {name}:{version.strip()} in endpoints.toml.{where}")
    return Saved(name, version.strip(), key)
