"""People's ratings from a spreadsheet: a row for each rating, or a column for each criterion."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from eqdash.core import lookups, naming, scales
from eqdash.core.errors import UserError
from eqdash.core.naming import Named
from eqdash.core.records import folded, well_formed
from eqdash.core.scales import Scale
from eqdash.core.tables import Table, column_key
from eqdash.importers.base import File, Hints, Imported, items_by_id
from eqdash.importers.desk import columns as desk_columns
from eqdash.importers.faults import Faults
from eqdash.logs import drawing, names, people
from eqdash.logs.drawing import Drawn
from eqdash.logs.runlog import RunLog
from eqdash.tasks.layout import quoted

_NAMES = {
    "item": "item, item id, ticket id, ticket, conversation id, id",
    "model": "run, model",
    "code": "code",
    "rater": "rater, rated by, reviewer, annotator, your name",
    "criterion": "criterion, criteria",
    "score": "score, rating",
    "reason": "reason, comment, comments, note, notes",
    "scale": "scale",
    "benchmark": "benchmark",
    "conversation": "conversation, reply, transcript",
}
_KEYS = {role: [column_key(name) for name in names.split(", ")] for role, names in _NAMES.items()}
# A column with one of these names is never taken for a criterion.
RESERVED = {key for keys in _KEYS.values() for key in keys}
_NOT_RATED = ("", "-", "–", "n/a", "na")


class _Given(NamedTuple):
    row: int
    column: str
    drawn: Drawn
    rater: str
    criterion: str
    rating: float
    reason: str


def code_of(transcript: str) -> str:
    """What a blind sheet calls a transcript. The letter keeps a spreadsheet from taking it for a number."""
    return f"t{transcript}"


def table_in(file: File, hints: Hints) -> Table | None:
    """None if the file is no table of ratings. One with replies is of those, unless it is plainly for rating them."""

    def is_header(keys: set[str]) -> bool:
        has = {role for role, names in _KEYS.items() if not keys.isdisjoint(names)}
        has_a_rater = "rater" in has or bool(hints.options.scale or hints.options.rater)
        is_for_rating = has_a_rater and (hints.options.scale or hints.options.rater or {"criterion", "score"} <= has)
        if desk_columns.is_header(keys) or not (is_for_rating or keys.isdisjoint(("reply", "response"))):
            return False
        return bool(has & {"item", "code"}) and (has_a_rater or {"criterion", "score"} <= has) and len(keys - {""}) > 1

    return file.table(is_header)


def checked(file: str, table: Table, hints: Hints) -> Callable[[], Imported]:
    """What it takes to store the ratings, once all of them are known to be sound."""
    return _Reader(file, table, hints).checked()


class _Reader:
    def __init__(self, file: str, table: Table, hints: Hints) -> None:
        self._file, self._table, self._hints, self._faults = file, table, hints, Faults(file)
        self._key = cache(column_key)
        keys = list(map(column_key, table.header))
        self._places = {
            role: next(keys.index(name) for name in names if name in keys)
            for role, names in _KEYS.items()
            if not set(names).isdisjoint(keys)
        }
        self._benchmark = hints.open(self._benchmark_name())
        self._logs = drawing.every_run(self._benchmark)
        if not self._logs:
            raise UserError(f"{self._benchmark.name} has no replies yet for these ratings to be of.")
        self._run_names = {names.on_the_board(log): log for log in self._logs}
        items = self._benchmark.items()
        self._items = {typed: item.id for typed, item in items_by_id(items).items()}
        self._by_item: dict[str, list[Drawn]] = {}
        self._by_code: dict[str, list[Drawn]] = {}
        for drawn in drawing.transcripts(self._logs, items):
            self._by_item.setdefault(drawn.item.id, []).append(drawn)
            self._by_code.setdefault(code_of(drawn.hash), []).append(drawn)
        worded = {self._key(text) for each in self._by_item.values() for text in each[0].criteria}
        if "criterion" not in self._places and not worded.isdisjoint(keys):
            # Beside columns for the criteria, a "rating" is something else, such as the customer's own.
            self._places.pop("score", None)
        self._runs_meant = cache(self._find_runs)
        self._spellings: dict[str, str] = {}
        self._unread: dict[str, None] = {}

    def _cell(self, cells: Sequence[str], role: str) -> str:
        place = self._places.get(role, len(cells))
        return well_formed(cells[place].strip()) if place < len(cells) else ""

    def _filled(self, role: str) -> list[str]:
        return list(filter(None, dict.fromkeys(self._cell(cells, role) for cells in self._table.rows.values())))

    def _wrong(self, row: int, role: str, cause: str, kind: str = "") -> None:
        self._faults.add(row, self._table.header[self._places[role]] if role in self._places else "", cause, kind)

    def _benchmark_name(self) -> str:
        named = self._filled("benchmark")
        if not self._hints.benchmark and (len(named) != 1 or named[0] not in self._hints.known):
            raise UserError(f"{self._file} holds ratings, and does not name one pack that is here: give the benchmark.")
        return self._hints.benchmark or named[0]

    def checked(self) -> Callable[[], Imported]:
        raters = self._filled("rater")
        # Someone who fills a sheet in writes their name once.
        only_rater = self._hints.options.rater or (raters[0] if len(raters) == 1 else "")
        given = [each for row, cells in self._table.rows.items() for each in self._on_row(row, cells, only_rater)]
        if not given:
            self._faults.check()
            unread = f" These columns name no criterion of {self._benchmark.name}: {', '.join(self._unread)}."
            raise UserError(f"{self._file} has no ratings filled in.{unread if self._unread else ''}")
        scores = self._out_of_ten(given)
        self._faults.check()
        return partial(self._store, scores)

    def _on_row(self, row: int, cells: Sequence[str], only_rater: str) -> Iterator[_Given]:
        if any(map(str.strip, cells[len(self._table.header) :])):
            self._faults.add(row, "", "the row has more cells than the header: quote any text that holds the separator")
            return
        is_long = "score" in self._places
        places = (
            [self._places["score"]] if is_long else [n for n in range(len(cells)) if n not in self._places.values()]
        )
        filled = [place for place in places if place < len(cells) and cells[place].strip().lower() not in _NOT_RATED]
        drawn = self._transcript(row, cells) if filled else None
        for place in filled if drawn else ():
            assert drawn
            column, typed = self._table.header[place], cells[place].strip()
            name = self._cell(cells, "criterion") if is_long else column
            if not (criterion := self._criterion(drawn, name)):
                if is_long:
                    self._wrong(row, "criterion", f"item {drawn.item.id} has no criterion {quoted(name)}", "criterion")
                else:
                    self._unread[quoted(column)] = None
            elif (rating := scales.number(typed)) is None:
                self._faults.add(row, column, f"the rating {quoted(typed)} is not a number", "number")
            elif rater := self._rater(row, self._cell(cells, "rater") or only_rater):
                yield _Given(row, column, drawn, rater, criterion, rating, self._cell(cells, "reason"))

    def _criterion(self, drawn: Drawn, name: str) -> str:
        """By its words, in any case and punctuation, or by its number. An item's only criterion needs no name."""
        key, criteria = self._key(name), drawn.criteria
        if by_words := [text for text in criteria if text == name] or [t for t in criteria if self._key(t) == key]:
            return by_words[0]
        if not name and len(criteria) == 1:
            return criteria[0]
        numbered = re.fullmatch(r"(?:criterion)?([1-9][0-9]?)", key)
        return criteria[int(numbered[1]) - 1] if numbered and int(numbered[1]) <= len(criteria) else ""

    def _rater(self, row: int, typed: str) -> str:
        if (key := folded(typed)) not in self._spellings:
            try:
                self._spellings[key] = people.checked_name(typed, [log.people for log in self._logs])
            except UserError as error:
                cause = str(error) if typed else "This does not say who rated it: fill that in, or give the rater"
                self._wrong(row, "rater", f"{cause[0].lower()}{cause[1:].rstrip('.')}")
        return self._spellings.get(key, "")

    def _transcript(self, row: int, cells: Sequence[str]) -> Drawn | None:
        typed, code = self._cell(cells, "item"), self._cell(cells, "code").lower()
        # pandas writes a column of whole numbers as 1.0 when it has an empty cell.
        item = self._items.get(typed) or self._items.get(typed.casefold()) or self._items.get(typed.removesuffix(".0"))
        if code and ("model" not in self._places or code in self._by_code):
            # Two items can have one transcript, and then either serves.
            if found := self._by_code.get(code):
                return next((each for each in found if each.item.id == item), found[0])
            self._wrong(row, "code", f"no transcript has the code {quoted(code)}: its run or item has changed", "code")
            return None
        if item is None:
            self._wrong(row, "item", f"{self._benchmark.name} has no item {quoted(typed)}", "item")
            return None
        model = self._cell(cells, "model") or self._hints.model
        if len(logs := self._runs_meant(model)) != 1:
            known = ", ".join(name for name, log in self._run_names.items() if log in logs or not logs)
            problem = f"{quoted(model)} is {'several runs' if logs else 'no run'}" if model else "this names no model"
            self._wrong(row, "model", f"{problem}: name one of {known}")
            return None
        for drawn in self._by_item.get(item, ()):
            if any(side.log is logs[0] for side in drawn.sides):
                return drawn
        self._wrong(row, "item", f"{logs[0].header.title} has no reply to item {item}", "no reply")
        return None

    def _find_runs(self, typed: str) -> list[RunLog]:
        if not typed:
            return drawing.to_draw_from(self._logs)
        if by_name := [log for name, log in self._run_names.items() if name.casefold() == typed.casefold()]:
            return by_name
        models = {
            log: Named(log.header.endpoint, log.header.model, lookups.model(log.header.model).id) for log in self._logs
        }
        meant = naming.meant(typed, models.values())
        return [log for log, model in models.items() if model in meant]

    def _scale(self, given: Sequence[_Given]) -> Scale:
        """The one that the user gave, else the sheet's own, else the judges' if the ratings can be on no other."""
        if self._hints.options.scale:
            return scales.parsed(self._hints.options.scale)
        if len(stated := {scales.parsed(each) for each in self._filled("scale")}) > 1:
            raise UserError(f"{self._file} gives several scales: import one at a time.")
        if not stated and max(each.rating for each in given) <= 7:
            self._faults.check()
            raise UserError(
                f"{self._file} does not say its scale, and no rating is above {max(each.rating for each in given):g}: "
                "give the scale, such as 1-5 or 0-10. Nothing was imported."
            )
        return stated.pop() if stated else scales.ZERO_TO_TEN

    def _out_of_ten(self, given: Sequence[_Given]) -> list[tuple[_Given, float]]:
        scale, found = self._scale(given), dict[tuple[str, str, str, str], _Given]()
        for each in given:
            earlier = found.setdefault((each.drawn.item.id, each.drawn.hash, each.rater, each.criterion), each)
            if not scale.holds(each.rating):
                self._faults.add(
                    each.row, each.column, f"the rating {each.rating:g} is off the scale of {scale}", "scale"
                )
            elif earlier.rating != each.rating:
                cause = f"{each.rater} gave the same transcript another rating on row {earlier.row}"
                self._faults.add(each.row, each.column, cause, "twice")
        return [(each, scale.out_of_ten(each.rating)) for each in found.values()]

    def _store(self, scores: Sequence[tuple[_Given, float]]) -> Imported:
        picked = self._hints.options.picked

        def is_new(given: _Given, score: float) -> bool:
            kept = given.drawn.rated_by(given.rater, or_picked=picked).get(given.criterion)
            return kept is None or (
                kept.picked == picked and (kept.score, kept.reason) != (score, given.reason or kept.reason)
            )

        new = [each for each in scores if is_new(*each)]
        drawing.keep(
            [
                line
                for each, score in new
                for line in each.drawn.lines(each.rater, {each.criterion: score}, each.reason, picked)
            ]
        )
        raters = ", ".join(dict.fromkeys(each.rater for each, _ in new))
        here = f", and {len(scores) - len(new):,} were already here" if len(new) < len(scores) else ""
        outcome = f"{len(new):,} by {raters} imported{here}" if new else "already here, so nothing was added"
        unread = (
            f" These columns name no criterion, and are left out: {', '.join(self._unread)}." if self._unread else ""
        )
        return Imported(self._logs[0].path, f"Ratings of {self._benchmark.name}: {outcome}.{unread}")
