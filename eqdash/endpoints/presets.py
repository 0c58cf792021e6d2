"""From `ENDPOINT:MODEL`, or a URL and a name, to an address and the key that belongs to it."""

import ipaddress
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from urllib.parse import quote, urlsplit

from dotenv import dotenv_values
from pydantic import JsonValue

from eqdash.core import tables
from eqdash.core.errors import UserError, unknown
from eqdash.core.paths import home
from eqdash.core.records import Judge, digest, well_formed
from eqdash.core.run_settings import BOT_FINGERPRINT, FUNCTION_FINGERPRINT
from eqdash.endpoints import functions, templates
from eqdash.endpoints.functions import Function
from eqdash.endpoints.registry import LOCAL as LOCAL
from eqdash.endpoints.registry import PYTHON as PYTHON
from eqdash.endpoints.registry import Endpoint, endpoints, vendors
from eqdash.endpoints.templates import BotTemplate

# A shorter key is a placeholder, and masking it would garble ordinary words.
SHORTEST_KEY = 8
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SECRET_HEADER = re.compile("auth|key|token|secret|cookie", re.IGNORECASE)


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
    # The headers, with their placeholders still in them.
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    # Other fields of each request.
    params: dict[str, JsonValue] = field(default_factory=dict)
    bot: BotTemplate | None = None
    function: Function | None = None
    # "chat" or "responses", if the endpoint's table says which.
    api: str = ""

    @property
    def local(self) -> bool:
        return self.endpoint == LOCAL

    @property
    def vendor(self) -> str:
        """The vendor's id in genai-prices, if this is a vendor's endpoint by its name, its prices or its host."""
        host = urlsplit(self.base_url).hostname
        for name, preset in vendors().items():
            if (
                name == self.endpoint
                or preset.prices == self.prices
                or (host and host == urlsplit(preset.base_url).hostname)
            ):
                return preset.prices
        return ""

    @property
    def may_be_redeployed(self) -> bool:
        """Whether it is a chat model that the team serves itself, so that its name may come to mean another."""
        if self.local:
            return Path(self.model).expanduser().is_dir()
        return self.is_chat and not self.vendor

    @property
    def is_chat(self) -> bool:
        """Only a chat endpoint takes a temperature and a token cap."""
        return not (self.bot or self.function)

    @property
    def takes_tools(self) -> bool:
        """Whether eqdash offers it the pack's tools and mocks their results. Other agents have tools of their own."""
        return self.function.takes_tools if self.function else self.is_chat

    @property
    def on_this_machine(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        # Many servers print 0.0.0.0 as their address when they start.
        return is_loopback(host) or host == "0.0.0.0"

    @property
    def whereabouts(self) -> str:
        """The model and its host, in words. The rest of an address may hold a secret."""
        if self.function:
            return f"the function {self.model}"
        if self.local:
            return f"{self.model} on this machine"
        return f"{self.model} at {urlsplit(self.base_url).netloc.rpartition('@')[2]}"

    @property
    def fingerprints(self) -> dict[str, str]:
        """Hashes of what shapes the request and can't be stored. A key is left out, so a new one keeps the run."""
        shaping = {name: value for name, value in self.headers.items() if not _SECRET_HEADER.search(name)}
        by_header = {f"header {name.lower()}": digest(value) for name, value in shaping.items()}
        if self.bot:
            # A bot that a test script starts has another port each time.
            address = urlsplit(self.base_url)
            by_header["address"] = digest([address.hostname, address.path, address.query])
            by_header[BOT_FINGERPRINT] = digest(
                [self.bot.body, self.bot.reply, *filter(None, [self.bot.tools_from, self.bot.framework])]
            )
        return by_header | ({FUNCTION_FINGERPRINT: self.function.source} if self.function else {})

    @property
    def as_judge(self) -> Judge:
        setup = sorted((self.fingerprints | self.params).items())
        return Judge(self.endpoint, self.model, digest(setup) if setup else "")

    def masked(self, text: str) -> str:
        typed_in = [value.rpartition(" ")[2] for name, value in self.headers.items() if _SECRET_HEADER.search(name)]
        for secret in (self.key, *typed_in):
            # A server may echo a key as it stood in the URL, or escaped for JSON.
            for spelling in (secret, quote(secret, safe=""), secret.replace("/", "\\/")):
                if len(secret) >= SHORTEST_KEY:
                    text = text.replace(spelling, "[key]")
        return text

    def quoted(self, detail: str) -> str:
        """What the endpoint said, fit to show and to store."""
        return " ".join(well_formed(self.masked(detail))[:300].split()).rstrip(".")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def variable(name: str) -> str:
    """A setting from the environment, else from `.env` in this folder, else from `.env` in the home."""
    value = os.environ.get(name) or _in_file(Path(".env"), name) or _in_file(home() / ".env", name)
    return (value or "").strip()


def _in_file(path: Path, name: str) -> str | None:
    if not path.is_file():
        return None
    return dotenv_values(stream=StringIO(tables.read_text(path), newline=None)).get(name)


def endpoint_of(model: str, base_url: str = "") -> str:
    """The endpoint that a name is at. A URL is for bare models, so a function or a bot beside them keeps its own."""
    prefix = model.partition(":")[0].strip().lower() if ":" in model else ""
    if not base_url:
        return prefix
    is_bot = prefix and prefix in (known := endpoints()) and known[prefix].url
    return prefix if prefix == PYTHON or is_bot else checked_url(base_url)


def target(model: str, base_url: str = "", api_key_env: str = "", key: str = "", run_code: bool = False) -> Target:
    """Resolve a model. With a URL, a key comes only from `key` or the named variable, never from a preset."""
    name = endpoint_of(model, base_url)
    if "://" in name:
        return _at(name, Endpoint(base_url=name), model, api_key_env, key)
    if ":" not in model:
        listed = endpoints().get(model.strip().lower())
        if listed and listed.url:
            raise UserError(f"Give the bot a version of your choice, as in {model}:v1.")
        raise UserError(f"Write the model as ENDPOINT:MODEL, such as openai:{model or 'gpt-4o'}, or give a base URL.")
    model, known = model.partition(":")[2], endpoints()
    if name == PYTHON and name not in known:
        if not run_code and model.strip() not in functions.offered():
            raise UserError(
                "No page may run code of its own choosing. To call this function from the pages, "
                "name it when you start the dashboard: eqdash serve --function FILE.py:FUNCTION."
            )
        return Target(name, model.strip(), "", function=functions.load(model.strip()))
    if name not in known:
        raise unknown("endpoint", name, known)
    # The variable that goes with a URL is not for a bot beside it.
    return _at(name, known[name], model, "" if base_url else api_key_env, key)


def of_endpoint(name: str, endpoint: Endpoint, model: str, key: str) -> Target:
    """A target at an endpoint that has not been saved yet."""
    return _at(name, endpoint, model, "", key)


def _at(name: str, endpoint: Endpoint, model: str, api_key_env: str, typed_key: str) -> Target:
    if not model.strip():
        raise UserError("The model's name is empty." + (f" Give a version, as in {name}:v1." if endpoint.url else ""))
    if endpoint.url:
        url = _checked_bot_url(endpoint.url)
    else:
        url = "" if name == LOCAL else checked_url(_expanded(name, endpoint.base_url))
    optional = endpoint.key_optional and not api_key_env
    key, source = _key(name, typed_key, api_key_env or endpoint.api_key_env, optional)
    if not key and "key" in templates.placeholders_in([endpoint.url, endpoint.body, *endpoint.headers.values()]):
        raise UserError(
            f"The endpoint {name} uses {{key}}, and has none: name its variable in api_key_env, and set it."
        )
    return Target(
        name,
        model.strip(),
        url,
        key,
        source,
        endpoint.prices,
        endpoint.headers,
        endpoint.params,
        endpoint.bot,
        api=endpoint.api,
    )


def _checked_bot_url(url: str) -> str:
    """A bot's address is not stored with its runs, so it may have a query."""
    checked_url(url.partition("?")[0])
    return url.strip()


def readings(model: str, base_url: str = "") -> list[tuple[str, str]]:
    """Each endpoint and model that a name may mean, whether or not it can be reached."""
    endpoint, colon, name = (part.strip() for part in model.partition(":"))
    if not colon:
        return [("", model.strip())]
    with suppress(UserError):
        if "://" in endpoint_of(model, base_url):
            return [("", model.strip())]
        if endpoint.lower() not in (*endpoints(), PYTHON):
            # Either the endpoint is misspelt, or the colon is the model's own and its URL is missing.
            return [(endpoint.lower(), name), ("", model.strip())]
    return [(endpoint.lower(), name)]


def spec(endpoint: str, model: str) -> tuple[str, str]:
    """The `model` and `base_url` arguments of `target` that reach a run's model again."""
    return (model, endpoint) if "://" in endpoint else (f"{endpoint}:{model}", "")


def _key(endpoint: str, typed_key: str, name: str, optional: bool) -> tuple[str, str]:
    key, source = typed_key.strip(), "the key that you typed"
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
        filled = variable(match[1])
        if not filled:
            raise UserError(f"There is no address for {endpoint}: set {match[1]}.")
        return filled.rstrip("/")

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
