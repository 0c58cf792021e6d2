"""How runs were asked, in words, where that differs between them."""

import json
from collections.abc import Sequence
from itertools import takewhile

from eqdash.analysis import words
from eqdash.core.run_settings import Settings

_TITLES = {
    "temperature": "temperature",
    "max_tokens": "token cap",
    "system": "system prompt",
    "revise": "revision pass",
    "rotate": "rotation of options",
    "reasoning": "reasoning",
}


def unlike(every: Sequence[Settings]) -> dict[str, list[str]]:
    """By title, each run's value of the settings that are not the same in all. An unknown value is no difference."""
    described = list(map(_described, every))
    unknown = {title for title in _TITLES.values() if any(title not in description for description in described)}
    # Only a function has a source file, and that it is no chat endpoint goes without saying.
    unknown |= {"source file"} if any("source file" not in description for description in described) else set()
    titles = [
        title
        for title in dict.fromkeys(title for description in described for title in description)
        if title not in unknown
    ]
    values = {title: [description.get(title, "not set") for description in described] for title in titles}
    return {title: _shortened(of_each_run) for title, of_each_run in values.items() if len(set(of_each_run)) > 1}


def _described(settings: Settings) -> dict[str, str]:
    values = {title: getattr(settings, name) for name, title in _TITLES.items()}
    described = {title: _in_words(value) for title, value in values.items() if value is not None}
    if settings.own_temperature:
        described = {"temperature": "the model's own"} | described
    if settings.person:
        described |= {"person model": settings.person.model}
    described |= {name: json.dumps(value, ensure_ascii=False) for name, value in settings.params.items()}
    return described | {name: f"#{fingerprint[:6]}" for name, fingerprint in settings.fingerprints.items()}


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, str):
        return f"“{value}”" if value else "not set"
    return str(value)


def _shortened(values: list[str]) -> list[str]:
    """Long texts that start alike are shown from near where they part."""
    alike = sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*values, strict=False)))
    start = max(0, alike - 12) if max(map(len, values)) > 60 else 0
    return [words.clipped(f"“…{value[start:]}" if start else value, 62) for value in values]
