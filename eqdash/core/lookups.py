"""The shipped tables that name things: which model a spelling means, and which emotion a word does."""

import csv
import re
from functools import cache, lru_cache
from typing import NamedTuple

from eqdash.core.paths import DATA

THE_EIGHT = ("surprise", "confusion", "anger", "forgiveness", "offense", "empathy", "confidence", "dismissiveness")


class Model(NamedTuple):
    id: str
    vendor: str | None = None
    open_weights: bool | None = None


class Emotion(NamedTuple):
    emotion: str
    family: str


@cache
def table(path: str) -> list[dict[str, str]]:
    with (DATA / path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def _models() -> dict[tuple[str, str], Model]:
    """Known models by file and spelling. Under the file "", they are listed by spelling alone."""
    opens = {"true": True, "false": False}
    models = {
        row["canonical_id"]: Model(row["canonical_id"], row["vendor"] or None, opens.get(row["open_weights"]))
        for row in table("models.csv")
    }
    spelled = {("", name): model for name, model in models.items()}
    for row in table("aliases.csv"):
        name, model = row["published_name"].casefold(), models[row["canonical_id"]]
        spelled[row["file"], name] = model
        spelled.setdefault(("", name), model)
    return spelled


@cache
def model(name: str, file: str = "", endpoint: str = "") -> Model:
    """The model that a name means. An unlisted one is itself, with a vendor if its name or endpoint tells."""
    known, spelled = _models(), name.strip().casefold()
    bare = spelled.rpartition("/")[2]
    listed = known.get((file, spelled)) or known.get(("", spelled)) or known.get(("", bare))
    if listed:
        return listed
    for row in table("vendors.csv"):
        if re.match(row["names"], bare) or (endpoint and endpoint == row["endpoint"]):
            return Model(spelled, row["vendor"])
    return Model(spelled)


def is_listed(model: Model) -> bool:
    return ("", model.id) in _models()


def suggested_spec(name: str) -> str:
    """A best guess at `ENDPOINT:MODEL` for a published name, for the user to check."""
    known = model(name)
    endpoint = next((row["endpoint"] for row in table("vendors.csv") if row["vendor"] == known.vendor), "")
    if endpoint and not known.open_weights:
        return f"{endpoint}:{name.rpartition('/')[2]}"
    return f"openrouter:{name.lower()}"


@cache
def _emotions() -> dict[str, Emotion]:
    return {row["word"]: Emotion(row["emotion"], row["family"]) for row in table("emotions.csv")}


@lru_cache(maxsize=4096)
def emotion(word: str) -> Emotion:
    word = word.strip().lower()
    return _emotions().get(word) or Emotion(word, "mixed" if " & " in word else "other")
