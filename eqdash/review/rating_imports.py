"""The sheets of ratings that have been imported, and taking one back."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from eqdash.logs.lines import ImportTakenBack, Rating
from eqdash.logs.runlog import RunLog
from eqdash.review import drawing


class RatingImport(NamedTuple):
    id: str
    file: str
    at: datetime
    raters: list[str]
    size: int


def of(logs: Sequence[RunLog]) -> list[RatingImport]:
    """The imports of ratings into these runs, newest first."""
    by_id: dict[str, list[Rating]] = {}
    for log in logs:
        for rating in log.people.imported():
            by_id.setdefault(rating.import_id, []).append(rating)
    imports = []
    for import_id, ratings in by_id.items():
        # Runs that said the very same each hold the rating.
        distinct = {(rating.rater, rating.item, rating.transcript, *rating.scores) for rating in ratings}
        raters = sorted({rating.rater for rating in ratings})
        imports.append(RatingImport(import_id, ratings[0].import_file, ratings[0].at, raters, len(distinct)))
    return sorted(imports, key=lambda rating_import: rating_import.at, reverse=True)


def take_back(logs: Sequence[RunLog], import_id: str) -> None:
    for log in logs:
        raters = {rating.rater for rating in log.people.imported() if rating.import_id == import_id}
        drawing.save([(log, ImportTakenBack(rater=rater, item="", import_id=import_id)) for rater in sorted(raters)])
