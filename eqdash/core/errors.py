"""The one error that reaches users, and help with wording it."""

from collections.abc import Iterable
from difflib import get_close_matches

from pydantic import ValidationError

BAD_ROWS_WAY_ON = "Mend those rows, or leave them out with --skip-bad-rows."
TOO_MANY_CELLS = "the row has more cells than the header: quote any text that holds the separator"


class UserError(Exception):
    """Something that the user can put right, such as a missing key or a mistake in a file. Its message says what."""


class NotFetchedError(UserError):
    """A benchmark's public files are needed and have not been downloaded."""

    def __init__(self, benchmark: str) -> None:
        super().__init__(f"The items and replies of {benchmark} are not downloaded: run `eqdash fetch`.")
        self.benchmark = benchmark


def nearest(name: str, known: Iterable[str]) -> list[str]:
    spelled, folded = {option.casefold(): option for option in known}, name.casefold()
    near = get_close_matches(folded, spelled, n=3) + [key for key in spelled if folded and folded in key]
    return [spelled[key] for key in dict.fromkeys(near)][:4]


def unknown(what: str, name: str, known: Iterable[str], where: str = "") -> UserError:
    """An error for a name that matches nothing, with the nearest known names."""
    spelled = {option.casefold(): option for option in known}
    hints = nearest(name, spelled.values())
    problem = f"There is no {what} “{name}”{where}"
    if hints:
        return UserError(f"{problem}; did you mean {' or '.join(hints)}?")
    if not spelled:
        return UserError(f"{problem}.")
    more = ", …" if len(spelled) > 15 else "."
    return UserError(f"{problem}; choose from {', '.join(list(spelled.values())[:15])}{more}")


def are_few_enough_to_skip(bad_rows: int, rows: int) -> bool:
    """When most rows are bad, the file is more likely misread than its rows are wrong."""
    return 2 * bad_rows <= rows


def first_cause(error: ValidationError) -> str:
    """A validation error as `field: what is wrong`, without the value, which may be a secret."""
    first = error.errors()[0]
    field = ".".join(map(str, first["loc"]))
    cause = first["msg"].removeprefix("Value error, ")
    return f"{field}: {cause[:1].lower()}{cause[1:]}" if field else cause


def os_cause(error: OSError) -> str:
    return (error.strerror or type(error).__name__).lower()


def explained(error: Exception) -> str:
    """Any error as a sentence. An unforeseen one is named and not quoted, since its text may hold a key."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, ValidationError):
        return f"That value can't be used: {first_cause(error)}."
    if isinstance(error, OSError):
        return f"Can't use {error.filename or 'a file'}: {os_cause(error)}."
    return f"eqdash met an error that it did not expect ({type(error).__name__}); EQDASH_DEBUG=1 shows where."
