"""From the fields of one line or row to an item, or to the mistakes that keep it from being one."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from eqdash.core import limits
from eqdash.core.errors import UserError
from eqdash.core.records import ChoiceItem, Item, Message, RatingItem, RubricItem, folded, well_formed

SHOWN_MISTAKES = 200
_KINDS = {"choice": {"question", "options"}, "ratings": {"dialogue", "ratings"}, "rubric": {"messages", "rubric"}}
_NOTES = ("dimension", "setting", "topic", "labelled_by", "dispute")


class Mistake(NamedTuple):
    row: int
    column: str
    cause: str


class PackError(UserError):
    """Every mistake in a pack, a line each."""

    def __init__(self, file: str, mistakes: list[Mistake], sheet: bool) -> None:
        self.mistakes = mistakes
        row, column = ("row", "column ") if sheet else ("line", "")
        lines = [
            f"{file}, {row} {m.row}{f', {column}{m.column}' if m.column else ''}: {m.cause}."
            for m in mistakes[:SHOWN_MISTAKES]
        ]
        if len(mistakes) > SHOWN_MISTAKES:
            lines.append(f"{file} has {len(mistakes) - SHOWN_MISTAKES:,} more mistakes.")
        super().__init__("\n".join(lines))


def _quoted(value: object) -> str:
    text = well_formed(str(value))
    return f"“{text[:40]}{'…' if len(text) > 40 else ''}”"


class Entry:
    """One line or row. `columns` says where a field stood in a spreadsheet, when not under its own name."""

    def __init__(self, row: int, fields: Mapping[str, Any], columns: Mapping[str, str] | None = None) -> None:
        self.row, self.fields, self.columns = row, fields, columns
        self.mistakes: list[Mistake] = []

    def wrong(self, field: str, cause: str) -> None:
        self.mistakes.append(Mistake(self.row, (self.columns or {}).get(field, field), cause))

    def text(self, field: str, value: object, needed: bool = True) -> str:
        if isinstance(value, dict | list | bool):
            self.wrong(field, "this must be text")
            return ""
        text = "" if value is None else unicodedata.normalize("NFC", well_formed(str(value))).strip()
        if needed and not text:
            self.wrong(field, "this is missing or empty")
        return text

    def field(self, name: str, needed: bool = True) -> str:
        return self.text(name, self.fields.get(name), needed)

    @property
    def kinds(self) -> list[str]:
        """The kinds of item that its fields belong to."""
        return [kind for kind, fields in _KINDS.items() if fields & self.fields.keys()]

    def item(self, position: int) -> Item | None:
        if len(kinds := self.kinds) != 1:
            self.wrong("", "an item has a question and options, a dialogue and ratings, or messages and a rubric")
            return None
        common: dict[str, Any] = {name: self.field(name, needed=False) for name in _NOTES}
        common["id"] = self.field("id", needed=False) or str(position)
        common["reviewed"] = str(self.fields.get("reviewed")).strip().lower() in ("true", "yes", "1")
        item = {"choice": self._choice, "ratings": self._ratings, "rubric": self._rubric}[kinds[0]](common)
        if (size := len(str(item.shown())) + len(str(common))) > limits.ITEM_CHARACTERS:
            self.wrong("", f"the item has {size:,} characters, over the limit of {limits.ITEM_CHARACTERS:,}")
        return None if self.mistakes else item

    def _choice(self, common: dict[str, Any]) -> Item:
        question, given = self.field("question"), self.fields.get("options")
        if isinstance(given, list):
            given = {chr(ord("A") + index): text for index, text in enumerate(given)}
        options: dict[str, str] = {}
        if not isinstance(given, dict) or not 2 <= len(given) <= 26:
            self.wrong("options", "a question needs 2 to 26 options")
            given = {}
        seen = set()
        for name, value in given.items():
            label, text = name.strip(), self.text(f"option {name}", value)
            if not re.fullmatch(r"[A-Za-z]|\d\d?", label) or label.upper() in map(str.upper, options):
                self.wrong("options", f"the label {_quoted(label)} must be a letter or number, used once")
            if text and folded(text) in seen:
                self.wrong(f"option {name}", f"{_quoted(text)} stands twice among the options")
            seen.add(folded(text))
            options[label] = text
        return ChoiceItem(question=question, options=options, answer=self._answer(options), **common)

    def _answer(self, options: dict[str, str]) -> str:
        answer = self.field("answer")
        if not answer or not options or (self.columns is None and answer in options):
            return answer
        typed = folded(answer)
        bare = typed.removeprefix("option ").strip("().:")
        matches = [
            label
            for label, text in options.items()
            if bare == label.casefold()
            or typed in (folded(text), folded(f"{label}. {text}"), folded(f"{label}) {text}"))
        ]
        if not matches:
            self.wrong("answer", f"{_quoted(answer)} is none of the labels {', '.join(options)}, nor an option")
        elif len(matches) > 1:
            choices = " or ".join(f"“option {label}”" for label in matches)
            self.wrong("answer", f"{_quoted(answer)} is one option's label and another's text: write {choices}")
        return "".join(matches[:1])

    def _ratings(self, common: dict[str, Any]) -> Item:
        dialogue, character, given = (self.field("dialogue"), self.field("character"), self.fields.get("ratings"))
        if not isinstance(given, dict) or not 1 <= len(given) <= 50:
            self.wrong("ratings", "a dialogue needs 1 to 50 emotions, each with a rating")
            given = {}
        ratings: dict[str, float] = {}
        for name, value in given.items():
            emotion, typed = self.text("ratings", name), str(value).strip()
            if folded(emotion) in map(folded, ratings):
                self.wrong(f"rating of {name}", f"{_quoted(emotion)} is rated twice")
            number = re.fullmatch(r"(\d{1,2}(?:[.,]\d+)?(?:E[+-]0\d)?)(?: ?/ ?10)?", typed)
            if not number or (rating := float(number[1].replace(",", "."))) > 10:
                self.wrong(f"rating of {name}", f"{_quoted(typed)} is not a rating from 0 to 10")
            else:
                ratings[emotion] = rating
        return RatingItem(dialogue=dialogue, character=character, ratings=ratings, **common)

    def _rubric(self, common: dict[str, Any]) -> Item:
        given, criteria = self.fields.get("messages"), self.fields.get("rubric")
        messages: list[Message] = []
        if isinstance(given, list) and given and all(isinstance(turn, dict) for turn in given):
            for turn in given:
                role = str(turn.get("role")).lower()
                if role not in ("system", "user", "assistant"):
                    self.wrong("messages", f"the role {_quoted(role)} is not system, user or assistant")
                messages.append({"role": role, "content": self.text("messages", turn.get("content"))})
            if messages[-1]["role"] != "user":
                self.wrong("messages", "the conversation must end with the user's message")
        else:
            self.wrong("messages", "a conversation needs at least one message, with a role and content")
        if not isinstance(criteria, list) or not 1 <= len(criteria) <= 50:
            self.wrong("rubric", "a rubric is a list of 1 to 50 criteria")
            criteria = []
        rubric = [self.text("rubric", criterion) for criterion in criteria]
        if len(set(map(folded, rubric))) < len(rubric):
            self.wrong("rubric", "a criterion stands twice")
        return RubricItem(messages=messages, rubric=rubric, **common)


def checked(file: str, entries: Iterable[Entry], sheet: bool = False) -> list[Item]:
    """A pack's items, or a `PackError` with all of its mistakes."""
    items: list[Item] = []
    mistakes: list[Mistake] = []
    rows: dict[str, int] = {}
    dimensions: dict[str, str] = {}
    for position, entry in enumerate(entries, 1):
        if position > limits.PACK_ITEMS:
            raise UserError(f"{file} is over the limit of {limits.PACK_ITEMS:,} items.")
        if not entry.mistakes and (item := entry.item(position)):
            if items and item.kind != items[0].kind:
                entry.wrong("", f"this is a {item.kind} item in a pack of {items[0].kind} items")
            # "Emotion" and "emotion" are one dimension, under its first spelling.
            dimension = dimensions.setdefault(folded(item.dimension), item.dimension)
            items.append(item if dimension == item.dimension else item.changed(dimension=dimension))
        name = entry.field("id", needed=False) or str(position)
        if rows.setdefault(name, entry.row) != entry.row:
            entry.wrong("id", f"the id {_quoted(name)} is already used on {'row' if sheet else 'line'} {rows[name]}")
        mistakes += entry.mistakes
    if mistakes:
        raise PackError(file, mistakes, sheet)
    if not items:
        raise UserError(f"{file} holds no items.")
    return items
