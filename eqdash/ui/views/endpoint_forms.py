"""Parts of the forms that describe an endpoint for endpoints.toml."""

import streamlit as st

from eqdash.core.errors import UserError
from eqdash.endpoints import registry
from eqdash.endpoints.registry import Endpoint
from eqdash.runner.request import parsed_params
from eqdash.ui import text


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
