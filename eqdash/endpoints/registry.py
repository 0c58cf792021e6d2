"""The endpoints that have a name: the presets, and the user's own in endpoints.toml."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal

import tomli_w
from filelock import FileLock
from pydantic import Field, JsonValue, ValidationError

from eqdash.core.errors import UserError, first_cause, unknown
from eqdash.core.paths import DATA, home, writable, write_whole
from eqdash.core.records import Record
from eqdash.core.tables import read_text
from eqdash.endpoints import templates
from eqdash.endpoints.templates import BotTemplate

FORMAT = 2
_SECRET_FIELD = re.compile("(api|access|auth|client)?[-_]?(key|token|secret|password)|authorization", re.IGNORECASE)
LOCAL, PYTHON = "local", "python"
# A request's own fields, which no setting may replace.
FIXED_FIELDS = ("model", "messages", "stream", "stream_options", "n")
_NAME = re.compile(r"[\w.-]+")
_HEADER = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")


class Endpoint(Record):
    """A chat endpoint has a `base_url`. A bot has a `url`, and a `body` or a `framework`."""

    base_url: str = ""
    api_key_env: str = ""
    key_optional: bool = False
    # The endpoint's id in the genai-prices list.
    prices: str = ""
    headers: dict[str, str] = Field(default={})
    params: dict[str, JsonValue] = Field(default={})
    # Which of a chat endpoint's interfaces to use. With none, that goes by the model.
    api: Literal["", "chat", "responses"] = ""
    url: str = ""
    body: JsonValue = None
    reply: str = ""
    conversation_from: str = ""
    tools_from: str = ""
    ends_with: str = ""
    framework: str = ""

    @property
    def bot(self) -> BotTemplate | None:
        if not self.url:
            return None
        return templates.checked(
            BotTemplate(self.body, self.reply, self.conversation_from, self.tools_from, self.ends_with, self.framework)
        )


def endpoints() -> dict[str, Endpoint]:
    own = _parsed(own_file(), read_text(own_file())) if own_file().is_file() else {}
    return _presets() | own | {LOCAL: Endpoint()}


@cache
def _presets() -> dict[str, Endpoint]:
    path = DATA / "endpoints.toml"
    return _parsed(path, path.read_text(encoding="utf-8"))


def vendors() -> dict[str, Endpoint]:
    """The presets that are a vendor's service, as against a server that a team runs itself."""
    return {name: preset for name, preset in _presets().items() if preset.prices}


def own_file() -> Path:
    return home() / "endpoints.toml"


def _parsed(path: Path, text: str) -> dict[str, Endpoint]:
    try:
        tables = tomllib.loads(text)
    except ValueError as error:
        raise UserError(f"Can't read {path}: {error}.") from error
    if tables.pop("format", FORMAT) not in (1, FORMAT):
        raise UserError(f"{path} has a format later than {FORMAT}: upgrade eqdash to read it.")
    endpoints = {}
    for name, table in tables.items():
        if not isinstance(table, dict) or not _NAME.fullmatch(name) or name.lower() == LOCAL:
            raise UserError(f"{path} has a mistake at “{name}”: start each endpoint with a line like [my-name].")
        extra = sorted(table.keys() - Endpoint.model_fields.keys())
        if extra:
            raise unknown("setting", extra[0], Endpoint.model_fields, f" under [{name}] in {path}")
        endpoints[name.lower()] = checked(table, f"{path} has a mistake in [{name}]")
    return endpoints


def checked(table: Mapping[str, Any], lead: str) -> Endpoint:
    """The endpoint, once it is validated. `lead` opens the sentence that names any mistake."""
    try:
        endpoint = Endpoint.model_validate(table)
        _check(endpoint)
    except ValueError as error:
        cause = first_cause(error) if isinstance(error, ValidationError) else str(error)
        raise UserError(f"{lead}: {cause}{'' if cause.endswith('?') else '.'}") from error
    return endpoint


def _check(endpoint: Endpoint) -> None:
    has_a_body = endpoint.body is not None or endpoint.framework
    paths = [endpoint.reply, endpoint.conversation_from, endpoint.tools_from, endpoint.ends_with]
    is_chat = endpoint.base_url and not (endpoint.url or has_a_body or any(paths))
    is_a_bot = endpoint.url and has_a_body and not (endpoint.base_url or endpoint.api)
    if not (is_chat or is_a_bot):
        raise ValueError("give either a base_url for a chat endpoint, or a url, a body and a reply for a bot")
    for name, value in endpoint.headers.items():
        if not _HEADER.fullmatch(name) or not re.fullmatch(r"[ -~]*", value) or value != value.strip():
            raise ValueError(f"the header “{name[:40]}” holds a space or a character that a header can't")
    in_headers = ("key", "model", "conversation") if endpoint.url else ("key", "model")
    templates.check_placeholders(list(endpoint.headers.values()), "headers", in_headers)
    templates.check_placeholders(endpoint.url, "url", in_headers)
    cause = fixed_field_in(endpoint.params, endpoint.bot)
    if cause:
        raise ValueError(cause)


def fixed_field_in(params: Mapping[str, JsonValue], bot: BotTemplate | None) -> str:
    """Why these extra fields can't be sent; empty if they can."""
    secret = next(filter(_SECRET_FIELD.fullmatch, params), "")
    if secret:
        return (
            f"parameters are stored with the run, so “{secret}” can't be one: put {{key}} in a header or a bot's body"
        )
    fixed = [*FIXED_FIELDS]
    if bot and isinstance(bot.body, dict):
        fixed = ["model", "messages", *(name for name, value in bot.body.items() if templates.placeholders_in(value))]
    taken = [name for name in params if name.lower() in map(str.lower, fixed)]
    return f"a parameter can't replace “{taken[0]}”, which eqdash fills in itself" if taken else ""


def key_variable(name: str) -> str:
    """The key's variable for an endpoint that is added on a page. A page that chose one could read any key."""
    return f"EQDASH_{re.sub(r'[^A-Za-z0-9]', '_', name).upper()}_KEY"


def add(name: str, endpoint: Endpoint) -> None:
    """Write a new endpoint at the end of the user's file, which otherwise stays as it is."""
    if not (_NAME.fullmatch(name) and name.isascii() and len(name) <= 40):
        raise UserError("Give it a name of up to 40 letters, digits, dots and dashes, such as helpdesk.")
    with FileLock(writable("locks") / "endpoints.lock"):
        known = endpoints()
        variables = {preset.api_key_env for preset in known.values()} - {""}
        if name.lower() in (*known, PYTHON, "format", "imported") or endpoint.api_key_env in variables:
            raise UserError(f"The name “{name}” is taken: choose another, or edit {own_file()}.")
        try:
            table = tomli_w.dumps({name.lower(): endpoint.model_dump(exclude_defaults=True)}, multiline_strings=True)
        except TypeError as error:
            raise UserError("A parameter of null can't be saved with an endpoint: leave it out.") from error
        before = read_text(own_file()) if own_file().is_file() else f"format = {FORMAT}\n"
        write_whole(own_file(), f"{before}\n\n{table}".encode())
