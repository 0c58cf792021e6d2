"""From `ENDPOINT:MODEL`, or a URL and a name, to an address and the key that belongs to it."""

import ipaddress
import os
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from dotenv import dotenv_values
from pydantic import ValidationError

from eqdash.core.errors import UserError, first_cause, unknown
from eqdash.core.paths import DATA, home
from eqdash.core.records import Record

FORMAT = 1
LOCAL = "local"
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Endpoint(Record):
    base_url: str
    api_key_env: str = ""
    key_optional: bool = False
    # The endpoint's id in the genai-prices list.
    prices: str = ""


@dataclass(frozen=True)
class Target:
    """A model and where to reach it. `endpoint` is the preset's name, else the URL."""

    endpoint: str
    model: str
    base_url: str
    key: str = field(default="", repr=False)
    # Where the key came from, or should come from, in words that fit a message.
    key_source: str = ""
    prices: str = ""

    @property
    def local(self) -> bool:
        return self.endpoint == LOCAL

    @property
    def on_this_machine(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        # Many servers print 0.0.0.0 as their address when they start.
        return is_loopback(host) or host == "0.0.0.0"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def endpoints() -> dict[str, Endpoint]:
    """The presets, and the user's own from endpoints.toml in the home."""
    own = home() / "endpoints.toml"
    listed = _read(DATA / "endpoints.toml") | (_read(own) if own.is_file() else {})
    return listed | {LOCAL: Endpoint(base_url="")}


def _read(path: Path) -> dict[str, Endpoint]:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"Can't read {path}: {error}.") from error
    if tables.pop("format", FORMAT) != FORMAT:
        raise UserError(f"{path} has a format other than {FORMAT}: upgrade eqdash to read it.")
    found = {}
    for name, table in tables.items():
        if not isinstance(table, dict) or not re.fullmatch(r"[\w.-]+", name) or name.lower() == LOCAL:
            raise UserError(f"{path} has a mistake at “{name}”: start each endpoint with a line like [my-name].")
        if extra := sorted(table.keys() - Endpoint.model_fields.keys()):
            raise unknown("setting", extra[0], Endpoint.model_fields, f" under [{name}] in {path}")
        try:
            found[name.lower()] = Endpoint.model_validate(table)
        except ValidationError as error:
            raise UserError(f"{path} has a mistake in [{name}]: {first_cause(error)}.") from error
    return found


def variable(name: str) -> str:
    """A setting from the environment, else from `.env` in this folder, else from `.env` in the home."""
    found = os.environ.get(name) or dotenv_values(".env").get(name) or dotenv_values(home() / ".env").get(name)
    return (found or "").strip()


def target(model: str, base_url: str = "", api_key_env: str = "", key: str = "") -> Target:
    """Resolve a model. With a URL, a key comes only from `key` or the named variable, never from a preset."""
    if base_url:
        url = checked_url(base_url)
        name, endpoint = url, Endpoint(base_url=url)
    else:
        name, colon, rest = model.partition(":")
        if not colon:
            raise UserError(
                f"Write the model as ENDPOINT:MODEL, such as openai:{model or 'gpt-4o'}, or give a base URL."
            )
        name, model = name.strip().lower(), rest
        if name not in (known := endpoints()):
            raise unknown("endpoint", name, known)
        endpoint = known[name]
        url = "" if name == LOCAL else checked_url(_expanded(name, endpoint.base_url))
    if not model.strip():
        raise UserError("The model's name is empty.")
    key, source = _key(name, key, api_key_env or endpoint.api_key_env, endpoint.key_optional and not api_key_env)
    return Target(name, model.strip(), url, key, source, endpoint.prices)


def readings(model: str, base_url: str = "") -> list[tuple[str, str]]:
    """Each endpoint and model that a name may mean, whether or not it can be reached."""
    endpoint, colon, name = (part.strip() for part in model.partition(":"))
    if base_url or not colon:
        return [("", model.strip())]
    with suppress(UserError):
        if endpoint.lower() not in endpoints():
            # Either the endpoint is misspelt, or the colon is the model's own and its URL is missing.
            return [(endpoint.lower(), name), ("", model.strip())]
    return [(endpoint.lower(), name)]


def spec(endpoint: str, model: str) -> tuple[str, str]:
    """The `model` and `base_url` arguments of `target` that reach a run's model again."""
    return (model, endpoint) if "://" in endpoint else (f"{endpoint}:{model}", "")


def _key(endpoint: str, typed: str, name: str, optional: bool) -> tuple[str, str]:
    key, source = typed.strip(), "the key that you typed"
    if not key and name:
        if not _VARIABLE.fullmatch(name):
            raise UserError("Give the name of the variable that holds the key, such as MY_KEY, not the key.")
        key, source = variable(name), f"the key in {name}"
        if not key and not optional:
            raise UserError(f"There is no key for {endpoint}: set {name} in the environment or in .env.")
    if key and not re.fullmatch(r"[!-~]+", key):
        raise UserError(f"There is a space or a character that no key has in {source}: copy it again.")
    return key, source if key else ""


def _expanded(endpoint: str, url: str) -> str:
    def value(match: re.Match[str]) -> str:
        if not (found := variable(match[1])):
            raise UserError(f"There is no address for {endpoint}: set {match[1]}.")
        return found.rstrip("/")

    return re.sub(r"\$\{(\w+)\}", value, url)


def checked_url(url: str) -> str:
    url = url.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"[\x00-\x20]", url):
        raise UserError("The base URL must look like https://host/v1 or http://127.0.0.1:1234/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise UserError("The base URL is stored with the run, so it can't hold a password or a query.")
    return url
