"""Choosing models to call. Typed keys and addresses live in one browser tab's session, and nowhere else."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import streamlit as st

from eqdash.analysis import runs
from eqdash.core.errors import UserError
from eqdash.endpoints import functions, local, presets, registry
from eqdash.endpoints.presets import Target
from eqdash.runner import probe
from eqdash.runner.request import key_among, key_name
from eqdash.ui import closed_widgets, shell, text
from eqdash.ui.views import endpoint_forms

MOST_OFFERED = 50
_OWN_URL, _OWN_BOT = "Another address", "Your own assistant"


@dataclass(frozen=True)
class Connection:
    """A model as `eqdash run` takes it. For a typed address the key can only be a typed one."""

    model: str
    base_url: str = ""
    key: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        return self.model if self.base_url else self.model.partition(":")[2].strip()

    def target(self) -> Target:
        return presets.target(self.model, self.base_url, key=self.key)


def _keys() -> dict[str, str]:
    """The keys typed in this tab, by endpoint (a preset's name or a URL) and by `key_name`."""
    keys: dict[str, str] = st.session_state.setdefault("keys", {})
    return keys


def _added() -> dict[str, tuple[str, str]]:
    added: dict[str, tuple[str, str]] = st.session_state.setdefault("added models", {})
    return added


def key_for(endpoint: str, model: str = "") -> str:
    """The key typed for this model, else the last for its endpoint, else one from Streamlit's secrets for a preset.

    The environment is tried later.
    """
    if key := key_among(_keys(), endpoint, model):
        return key
    preset = registry.endpoints().get(endpoint)
    with suppress(FileNotFoundError):
        if preset and preset.api_key_env and not presets.variable(preset.api_key_env):
            return str(st.secrets.get(preset.api_key_env, ""))
    return ""


def keys_of(connections: Iterable[Connection]) -> dict[str, str]:
    """The keys that go with these models, by `key_name`."""
    return {key_name(presets.endpoint_of(c.model, c.base_url), c.name): c.key for c in connections if c.key}


def connection(label: str) -> Connection:
    chosen = Connection(*_added().get(label, (label, "")))
    return replace(chosen, key=key_for(chosen.base_url or chosen.model.partition(":")[0].strip().lower(), chosen.name))


def _remembered(endpoint: str, model: str, typed_here: bool = False) -> str:
    """Make a model known to this tab, and give its name in the box. That shows any address not typed just now."""
    if "://" not in endpoint:
        return f"{endpoint}:{model}"
    labels = [model, f"{model} at {endpoint.partition('://')[2].partition('/')[0]}", f"{model} at {endpoint}"]
    # A bare name such as "openrouter:z" would be taken for that preset's model.
    is_plain = typed_here and model.partition(":")[0].lower() not in (*registry.endpoints(), presets.PYTHON)
    known = [label for label in labels if _added().get(label) == (model, endpoint)]
    free = [label for label in labels[0 if is_plain else 1 :] if label not in _added()]
    label = (known or free)[0]
    _added()[label] = (model, endpoint)
    return label


def _options() -> list[str]:
    """Candidates, judges and people that were called before are offered again. Their keys are not kept."""
    known = registry.endpoints().keys() - {presets.LOCAL}
    called = [model for model in runs.models_called(shell.store()) if model[0] in known or "://" in model[0]]
    labels = [_remembered(*model) for model in called[:MOST_OFFERED]]
    offered = [f"{presets.PYTHON}:{name}" for name in functions.offered()]
    return [*_added(), *offered, *labels, *(f"local:{name}" for name in local.SUGGESTED if local.installed())]


def can_call(endpoint: str, model: str) -> bool:
    """Whether a page may call a model that a run has called."""
    if endpoint == presets.PYTHON:
        return model in functions.offered()
    return "://" in endpoint or endpoint in registry.endpoints()


def offer(slot: str, called: Iterable[tuple[str, str]]) -> None:
    """Put models in a box, each as its endpoint and name, in place of any that are there."""
    st.session_state.setdefault("chosen models", {})[slot] = [_remembered(*call) for call in called]


def open_for_a_bot(slot: str) -> None:
    st.session_state.update({"connecting": slot, "last endpoint": (_OWN_BOT, "")})


def suggest(slot: str, endpoint: str, model: str) -> None:
    """Put a model in a box that is still empty."""
    chosen = st.session_state.setdefault("chosen models", {})
    chosen[slot] = chosen.get(slot) or [_remembered(endpoint, model)]


def models(label: str, slot: str, most: int, suggested: str = "") -> dict[str, Connection]:
    """A box of models, beside the way to connect more. The choice lasts for the tab."""
    chosen = _box(label, slot, most, suggested)
    if st.button("Connect", icon=":material/key:", key=f"connect-{slot}"):
        st.session_state["connecting"] = slot
    _dialog_if_open(slot)
    return chosen


@contextmanager
def in_a_popover(title: str, icon: str, slot: str) -> Iterator[dict[str, Connection]]:
    """The same for one model. The popover closes for the dialog, which would otherwise close with it."""
    key = f"popover {slot}"
    with st.popover(title, icon=icon, key=key, on_change="rerun"):
        chosen = _box(title, slot, 1, "")
        opening = {"connecting": slot, key: False}
        st.button(
            "Connect", icon=":material/key:", key=f"connect-{slot}", on_click=st.session_state.update, args=(opening,)
        )
        yield chosen
    _dialog_if_open(slot)


def _dialog_if_open(slot: str) -> None:
    # It is drawn for as long as it is open, so that work which ends behind it does not close it.
    if st.session_state.get("connecting") == slot:
        _dialog(slot)


def _box(label: str, slot: str, most: int, suggested: str) -> dict[str, Connection]:
    kept: dict[str, list[str]] = st.session_state.setdefault("chosen models", {})
    if suggested:
        kept[slot] = [suggested]
    chosen = kept.setdefault(slot, [])[-most:]
    st.multiselect(
        label,
        list(dict.fromkeys([*chosen, *_options()])),
        **closed_widgets.holding(f"models {slot}", chosen, lambda picked: kept.update({slot: picked})),
        accept_new_options=True,
        placeholder="Such as openai:gpt-5.5",
        select_all=False,
        wrap=True,
    )
    return {name: connection(name) for name in chosen}


def _close() -> None:
    st.session_state.pop("connecting", None)


@st.dialog("Connect a model", on_dismiss=_close)
def _dialog(slot: str) -> None:
    with shell.reporting():
        known = registry.endpoints()
        names = [_OWN_URL, _OWN_BOT, *known]
        last, last_url = st.session_state.get("last endpoint", (None, ""))
        name = st.selectbox("Endpoint", names, index=names.index(last) if last in names else 2)
        if name == _OWN_BOT:
            # It imports the HTTP client, which no other part of a page needs.
            from eqdash.ui.views import bot_form

            if saved := bot_form.bot():
                _choose(slot, *saved)
                st.rerun()
            return
        base_url = ""
        if name == _OWN_URL:
            base_url = st.text_input("Base URL", last_url, placeholder="https://host/v1").strip()
        hint = local.SUGGESTED[0] if name == presets.LOCAL else "One, or several with commas between them"
        typed_names = [
            name.strip() for name in st.text_input("Model name", placeholder=hint).split(",") if name.strip()
        ]
        if name == presets.LOCAL:
            typed_key = ""
        else:
            typed_key = st.text_input("API key", type="password", autocomplete="off", key=f"key {name}")
        text.note(_about_key(name, known))
        own_name, extras = endpoint_forms.chat_extras() if name == _OWN_URL else ("", {})
        with st.container(horizontal=True):
            add = st.button("Add", type="primary")
            test = st.button("Test")
            listing = st.button("List its models", type="tertiary")
        if not (add or test or listing):
            return
        if name == _OWN_URL and not base_url:
            raise UserError("Give the endpoint's base URL.")
        model = next(iter(typed_names), "any" if listing else "")
        endpoint = presets.checked_url(base_url) if base_url else name
        key = typed_key or key_for(endpoint, model)
        described = None
        if extras or own_name:
            described = endpoint_forms.described(own_name, key, base_url=endpoint, **extras)
        if described:
            target = presets.of_endpoint(own_name or endpoint, described, model, key)
        else:
            target = Connection(model if base_url else f"{name}:{model}", base_url, key).target()
        if listing:
            text.reply("\n".join(probe.listed_models(target)) or "It lists none, so type the name.")
        elif test:
            text.notice(probe.try_out(target), "good")
        else:
            st.session_state["last endpoint"] = name, base_url
            if described:
                registry.add(own_name, described)
            for model_name in typed_names:
                if described:
                    _choose(slot, own_name.lower(), model_name, key)
                else:
                    _choose(slot, endpoint, model_name, typed_key)
            st.rerun()


def _choose(slot: str, endpoint: str, model: str, key: str) -> None:
    # The model keeps this key, whatever is typed later for another at the same endpoint.
    key = key.strip() or key_among(_keys(), endpoint, model)
    if key:
        _keys().update({endpoint: key, key_name(endpoint, model): key})
    _close()
    label = _remembered(endpoint, model, typed_here=True)
    _added().setdefault(label, (label, ""))
    chosen = st.session_state["chosen models"]
    chosen[slot] = list(dict.fromkeys([*chosen[slot], label]))


def _about_key(name: str, known: dict[str, registry.Endpoint]) -> str:
    if name == presets.LOCAL:
        return "A Hugging Face model that runs on this machine, with no key." + (
            f" First run {local.INSTALL}." if not local.installed() else ""
        )
    variable = known[name].api_key_env if name in known else ""
    if variable and (presets.variable(variable) or key_for(name)):
        return "There is already a key for this endpoint, so you can leave the field empty."
    return "A typed key goes only to this endpoint, and is forgotten with this tab." + (
        f" Or set {variable}." if variable else ""
    )
