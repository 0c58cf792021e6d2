"""From a sheet to its ratings. It has a row for each, a column for each criterion, or a column for each rater."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import PurePath
from typing import NamedTuple
from uuid import uuid4

from eqdash import tasks
from eqdash.core import lookups, naming, scales
from eqdash.core.errors import TOO_MANY_CELLS, UserError
from eqdash.core.naming import Named
from eqdash.core.records import Item, folded, well_formed
from eqdash.core.scales import Scale
from eqdash.core.tables import Table, column_key
from eqdash.importers.base import Hints, Imported, item_named, items_by_id
from eqdash.importers.faults import Faults
from eqdash.importers.ratings import cells as rating_cells
from eqdash.importers.ratings import columns
from eqdash.logs import names
from eqdash.logs.runlog import RunLog
from eqdash.review import drawing
from eqdash.review.drawing import Drawn
from eqdash.tasks.layout import quoted
from eqdash.tasks.rubric.item import RubricItem

_A_SECOND_SCORE = re.compile(r"(?:second)?(?:score|rating)(?:\d+|[a-z])?")
_SAY_WHICH_ARE_RATERS = "Give each rater's column with --column NAME=score, or leave the others out with NAME=skip."


class _RatingColumn(NamedTuple):
    """A column of ratings. What it does not say of them, their rows do."""

    place: int
    criterion: str = ""
    rater: str = ""


class _Given(NamedTuple):
    row: int
    column: str
    drawn: Drawn
    rater: str
    criterion: str
    # Empty where the rater says that the criterion does not apply.
    typed: str
    reason: str


def code_of(transcript: str) -> str:
    """What a blind sheet calls a transcript. The letter keeps a spreadsheet from taking it for a number."""
    return f"t{transcript}"


def numbered_criteria(item: Item) -> dict[int, str]:
    if isinstance(item, RubricItem):
        return item.numbered
    judging = tasks.task_for(item).judging
    return dict(enumerate(judging.criteria(item) if judging else (), 1))


def checked(file: str, table: Table, hints: Hints) -> Callable[[], Imported]:
    """What it takes to store the ratings, once all of them are known to be sound."""
    return _Reader(file, table, hints).checked()


class _Reader:
    def __init__(self, file: str, table: Table, hints: Hints) -> None:
        self._file, self._table, self._hints = file, table, hints
        self._faults = Faults(file, len(table.rows), hints.options.skip_bad_rows)
        self._key = cache(column_key)
        self._roles = columns.roles_of(file, table, hints.options.columns)
        self._places = {role: self._roles.index(role) for role in self._roles if role}
        if "item" not in self._places and "code" not in self._places:
            raise UserError(f"{file} does not say which item each rating is of. {columns.way_on(table, 'item')}")
        self._benchmark = hints.open(self._benchmark_name())
        self._logs = drawing.every_run(self._benchmark)
        if not self._logs:
            raise UserError(f"{self._benchmark.name} has no replies yet for these ratings to be of.")
        self._run_names = {names.on_the_board(log): log for log in self._logs}
        items = self._benchmark.items()
        self._items = items_by_id(items)
        self._by_item: dict[str, list[Drawn]] = {}
        self._by_code: dict[str, list[Drawn]] = {}
        for drawn in drawing.transcripts(self._logs, items):
            self._by_item.setdefault(drawn.item.id, []).append(drawn)
            self._by_code.setdefault(code_of(drawn.hash), []).append(drawn)
        self._has_conditions = any(drawn[0].conditions for drawn in self._by_item.values())
        self._runs_meant = cache(self._find_runs)
        self._spellings: dict[str, str] = {}
        self._unread: dict[str, None] = {}
        self._rating_columns = self._find_rating_columns()

    def _find_rating_columns(self) -> list[_RatingColumn]:
        header, roles = self._table.header, self._roles
        scores = [place for place, role in enumerate(roles) if role == "score"]
        others = [place for place, role in enumerate(roles) if not role]
        if len(scores) > 1:
            return [_RatingColumn(place, rater=header[place]) for place in scores]
        if "criterion" in roles and not scores:
            raters = [] if "rater" in roles else [place for place in others if self._holds_ratings(place)]
            if not raters or (len(raters) == 1 and self._hints.options.rater):
                raise UserError(f"{self._file} has no column for the rating. {columns.way_on(self._table, 'score')}")
            if len({self._holds_only_flags(place) for place in raters}) > 1:
                named = ", ".join(header[place] for place in raters)
                raise UserError(f"{self._file} may not have a rater in each of {named}. {_SAY_WHICH_ARE_RATERS}")
            self._unread |= {quoted(header[place]): None for place in others if place not in raters and header[place]}
            return [_RatingColumn(place, rater=header[place]) for place in raters]

        numbered = [
            _RatingColumn(place, role)
            for place, role in enumerate(roles)
            if role.startswith("criterion") and role != "criterion"
        ]
        worded = {self._key(text) for drawn in self._by_item.values() for text in drawn[0].criteria}
        has_criteria = numbered or any(self._key(header[place]) in worded for place in others)
        # Beside columns for the criteria, a "rating" is something else, such as the customer's own.
        if scores and ("criterion" in roles or not has_criteria):
            second_scores = [header[place] for place in others if _A_SECOND_SCORE.fullmatch(self._key(header[place]))]
            if second_scores:
                name = second_scores[0]
                raise UserError(
                    f"{self._file} has more ratings in “{name}”: give each rating a row of its own, "
                    f'or leave those out with --column "{name}=skip".'
                )
            return [_RatingColumn(scores[0])]
        return [*numbered, *(_RatingColumn(place, header[place] or "?") for place in (*others, *scores))]

    def _holds_ratings(self, place: int) -> bool:
        """Most of what it holds could be one, which is not so of a comment or a date."""
        words = self._stated_scale() or scales.ZERO_TO_TEN
        filled = self._typed_in_column(place)
        ratings = [cell for cell in filled if _number(cell, words) is not None or _is_yes_or_no(cell)]
        return bool(self._table.header[place]) and 2 * len(ratings) >= len(filled) > 0

    def _holds_only_flags(self, place: int) -> bool:
        return all(map(_is_yes_or_no, self._typed_in_column(place)))

    def _typed_in_column(self, place: int) -> list[str]:
        return [cell for cells in self._table.rows.values() if (cell := self._typed(cells, place))]

    def _typed(self, cells: Sequence[str], place: int) -> str:
        cell = cells[place].strip() if place < len(cells) else ""
        is_no_rating = cell.lower() in (*rating_cells.NOT_RATED, *rating_cells.NOT_APPLICABLE)
        return "" if is_no_rating else rating_cells.bare(cell)

    def _leaves_a_criterion_out(self, cells: Sequence[str], place: int) -> bool:
        cell = cells[place].strip() if place < len(cells) else ""
        return self._has_conditions and rating_cells.bare(cell).lower() in rating_cells.NOT_APPLICABLE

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
        only_rater = raters[0] if len(raters) == 1 else self._hints.options.rater
        given: list[_Given] = []
        for row, cells in self._table.rows.items():
            given += self._on_row(row, cells, only_rater)
        if not given:
            self._faults.check()
            unread = f" These columns name no criterion of {self._benchmark.name}: {', '.join(self._unread)}."
            way_on = ' Use “Say what its columns hold” on the Review page, or --column "NAME=criterion 1".'
            raise UserError(f"{self._file} has no ratings filled in.{unread + way_on if self._unread else ''}")
        scores = self._out_of_ten(given)
        self._faults.check()
        scores = [(rating, score) for rating, score in scores if rating.row not in self._faults.rows]
        for rating, score in scores:
            self._hints.ratings[rating.drawn.hash, rating.rater, rating.criterion] = score, self._file
        return partial(self._store, scores)

    def _on_row(self, row: int, cells: Sequence[str], only_rater: str) -> Iterator[_Given]:
        if any(map(str.strip, cells[len(self._table.header) :])):
            self._faults.add(row, "", TOO_MANY_CELLS)
            return
        left_out = [column for column in self._rating_columns if self._leaves_a_criterion_out(cells, column.place)]
        filled = [column for column in self._rating_columns if column in left_out or self._typed(cells, column.place)]
        drawn = self._transcript(row, cells) if filled else None
        if drawn is None:
            return
        for column in filled:
            title = self._table.header[column.place]
            name = column.criterion or self._cell(cells, "criterion")
            criterion = self._criterion(drawn, name)
            if column in left_out and criterion not in drawn.conditions:
                continue
            if not criterion and column.criterion:
                self._unread[quoted(title)] = None
            elif not criterion and "criterion" in self._places:
                self._wrong(row, "criterion", f"item {drawn.item.id} has no criterion {quoted(name)}", "criterion")
            elif not criterion:
                way_on = f'say which with --column "{title}=criterion 1", or on the Review page'
                self._faults.add(row, title, f"nothing says which of the item's criteria this rates: {way_on}")
            elif rater := self._rater(row, column.rater or self._cell(cells, "rater") or only_rater):
                cell = "" if column in left_out else self._typed(cells, column.place)
                yield _Given(row, title, drawn, rater, criterion, cell, self._cell(cells, "reason"))

    def _criterion(self, drawn: Drawn, name: str) -> str:
        """The criterion that a cell names, by its words or its number. An item's only criterion needs no name."""
        key, criteria = self._key(name), drawn.criteria
        by_words = [text for text in criteria if text == name] or [t for t in criteria if self._key(t) == key]
        if by_words:
            return by_words[0]
        if not name and len(criteria) == 1:
            return criteria[0]
        numbered = re.fullmatch(r"(?:criterion)?([1-9][0-9]?)", key)
        return numbered_criteria(drawn.item).get(int(numbered[1]), "") if numbered else ""

    def _rater(self, row: int, cell: str) -> str:
        key = folded(cell)
        if key not in self._spellings:
            try:
                self._spellings[key] = drawing.rater_name(cell, self._logs)
            except UserError as error:
                if cell:
                    cause = str(error)
                else:
                    cause = "This does not say who rated it: fill that in, or give the rater"
                self._wrong(row, "rater", f"{cause[0].lower()}{cause[1:].rstrip('.')}")
        return self._spellings.get(key, "")

    def _transcript(self, row: int, cells: Sequence[str]) -> Drawn | None:
        item_name, code = self._cell(cells, "item"), self._cell(cells, "code").lower()
        named = item_named(self._items, item_name)
        item = named.id if named else None
        if code and ("model" not in self._places or code in self._by_code):
            # Two items can have one transcript, and then either serves.
            if with_the_code := self._by_code.get(code):
                return next((drawn for drawn in with_the_code if drawn.item.id == item), with_the_code[0])
            self._wrong(row, "code", f"no transcript has the code {quoted(code)}: its run or item has changed", "code")
            return None
        if item is None:
            self._wrong(row, "item", f"{self._benchmark.name} has no item {quoted(item_name)}", "item")
            return None
        model = self._cell(cells, "model") or self._hints.model
        logs = self._runs_meant(model)
        if len(logs) != 1:
            known = ", ".join(name for name, log in self._run_names.items() if log in logs or not logs)
            if not model:
                problem = "this names no model"
            elif logs:
                problem = f"{quoted(model)} is several runs"
            else:
                problem = f"{quoted(model)} is no run"
            self._wrong(row, "model", f"{problem}: name one of {known}")
            return None
        for drawn in self._by_item.get(item, ()):
            if any(side.log is logs[0] for side in drawn.sides):
                return drawn
        self._wrong(row, "item", f"{logs[0].header.title} has no reply to item {item}", "no reply")
        return None

    def _find_runs(self, model_name: str) -> list[RunLog]:
        if not model_name:
            return drawing.to_draw_from(self._logs)
        by_name = [log for name, log in self._run_names.items() if name.casefold() == model_name.casefold()]
        if by_name:
            return by_name
        models = {
            log: Named(log.header.endpoint, log.header.model, lookups.model(log.header.model).id) for log in self._logs
        }
        meant = naming.meant(model_name, models.values())
        return [log for log, model in models.items() if model in meant]

    def _stated_scale(self) -> Scale | None:
        """The scale that the user gave, or else the one that the sheet states."""
        if self._hints.options.scale:
            return scales.parsed(self._hints.options.scale)
        stated = {scales.parsed(cell) for cell in self._filled("scale")}
        if len(stated) > 1:
            raise UserError(f"{self._file} gives several scales: import one at a time.")
        return stated.pop() if stated else None

    def _scale(self, given: Sequence[_Given]) -> Scale:
        """The scale of the ratings. If none is stated, it is the judges' scale, provided that no other one fits."""
        if stated := self._stated_scale():
            return stated
        numbers = [number for rating in given if (number := rating_cells.number(rating.typed)) is not None]
        if numbers and max(numbers) <= 7:
            self._faults.check()
            raise UserError(
                f"{self._file} does not say its scale, and no rating is above {max(numbers):g}: "
                "give the scale, such as 1-5 or 0-10. Nothing was imported."
            )
        return scales.ZERO_TO_TEN

    def _score(self, rating: _Given, scale: Scale) -> float | None:
        """A rating as a score out of 10. Yes and no are the two ends of any scale."""
        number = _number(rating.typed, scale)
        if number is not None and scale.holds(number):
            return scale.out_of_ten(number)
        if number is not None:
            self._faults.add(rating.row, rating.column, f"the rating {number:g} is off the scale of {scale}", "scale")
        elif _is_yes_or_no(rating.typed):
            return 10.0 if rating_cells.YES_AND_NO[rating.typed.lower()] else 0.0
        else:
            way_on = "for a scale in words, give them all as the scale, from the worst, as in Poor,Fair,Good"
            cause = f"the rating {quoted(rating.typed)} is not a number: {way_on}"
            self._faults.add(rating.row, rating.column, cause, "number")
        return None

    def _out_of_ten(self, given: Sequence[_Given]) -> list[tuple[_Given, float | None]]:
        scale = self._scale(given)
        scores: dict[tuple[str, str, str, str], tuple[_Given, float | None]] = {}
        for rating in given:
            score = self._score(rating, scale) if rating.typed else None
            if rating.typed and score is None:
                continue
            key = rating.drawn.hash, rating.rater, rating.criterion
            earlier, earlier_score = scores.setdefault((rating.drawn.item.id, *key), (rating, score))
            other_score, other_file = self._hints.ratings.get(key, (score, ""))
            if earlier_score != score:
                cause = f"{rating.rater} gave the same transcript another rating on row {earlier.row}"
                self._faults.add(rating.row, rating.column, cause, "twice")
            elif other_score != score:
                cause = f"{other_file} has another rating of this by {rating.rater}: import each rater's by itself"
                self._faults.add(rating.row, rating.column, cause, "two files")
        return list(scores.values())

    def _store(self, scores: Sequence[tuple[_Given, float | None]]) -> Imported:
        picked = self._hints.options.picked
        source = {"import_id": uuid4().hex[:12], "import_file": well_formed(PurePath(self._file).name)}
        lines, raters, added, replaced = [], dict[str, None](), 0, 0
        for rating, score in scores:
            kept = rating.drawn.rated_by(rating.rater, or_picked=picked).get(rating.criterion)
            if kept and (
                kept.is_hand_picked != picked or (kept.score, kept.reason) == (score, rating.reason or kept.reason)
            ):
                continue
            raters[rating.rater] = None
            added += 1
            replaced += kept is not None and kept.score != score
            for log, line in rating.drawn.lines(rating.rater, {rating.criterion: score}, rating.reason, picked):
                lines.append((log, line.model_copy(update=source)))
        drawing.save(lines)

        here = f", and {len(scores) - added:,} were already here" if added < len(scores) else ""
        if added:
            outcome = f"{added:,} by {', '.join(raters)} imported{here}"
        else:
            outcome = "already here, so nothing was added"
        sentences = [f"Ratings of {self._benchmark.name}: {outcome}."]
        if replaced:
            sentences.append(
                f"{replaced:,} took the place of earlier ones under the same name. If that is a mistake, take the "
                "import back under Spreadsheet on the Review page."
            )
        if self._unread:
            sentences.append(f"These columns name no criterion, and are left out: {', '.join(self._unread)}.")
        if self._faults.rows:
            sentences += [f"Rows left out, for their mistakes: {len(self._faults.rows):,}.", *self._faults.lines()]
        return Imported(self._logs[0].path, " ".join(sentences))


def _number(cell: str, scale: Scale) -> float | None:
    return scale.place_of(cell) or rating_cells.number(cell)


def _is_yes_or_no(cell: str) -> bool:
    return cell.lower() in rating_cells.YES_AND_NO
