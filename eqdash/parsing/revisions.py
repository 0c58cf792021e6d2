"""Tells when a reply announces that the scores to come replace the ones before."""

import re

REVISED_HEADING = re.compile(
    r"^[^\w\n]{0,8}(?:revised|final|corrected|updated)(?: (?:pass )?(?:scores?|ratings?|answers?))? ?(?::|$)",
    re.I | re.M,
)

_SLIP = r"correction|actually,|wait[,.!]|I meant|on second thoughts?"
_REVISING = (
    rf"{_SLIP}|revis(?:ed?|ion|ing)|correct(?:ed|ing)|(?:me|to) correct|updated?|adjusted|amended"
    r"|reconsider\w{0,5}|final(?= (?:scores?|ratings?|answer|verdict|pass)| ?$)|second pass"
    r"|(?:up)?on (?:further )?reflection"
)
_REVISES = re.compile(rf"\b(?:{_REVISING})(?!\w)", re.I)
# A passing "updated" is no mark: the line must start with the word, or introduce the scores.
_STARTS_REVISING = re.compile(rf"\W{{0,8}}(?:(?:my|the) )?(?:{_REVISING})(?!\w)", re.I)
_INTRODUCES = re.compile(r"(?::|(?:scores|ratings|that)\.)\W{0,6}$", re.I)
_CALLED_OFF = re.compile(r"\b(?:if|no need|no revision|not revis\w{1,3}|before|alternatively)\b", re.I)
_CORRECTS = re.compile(rf"(?:^|[.!?] )[^\w\n]{{0,8}}(?:{_SLIP}|actually|oops|sorry,)", re.I)
# What stands between the announcing line and the first name: bullets, a code fence, a table's header.
_FILLER = re.compile(r"[\W\d]*|json|text|scores?:?|ratings?:?", re.I)
# "(revised upwards)" after a score is about that score, not the next.
_REMARK = re.compile(r"\A(?: ?\([^()\n]*\)| - [^\n]*\n)")
_MAX_LINE = 300


def marks_revision(lead: str) -> bool:
    """Whether the text between two scores announces the second as a revision."""
    if REVISED_HEADING.search(lead):
        return True
    line = _last_line(lead)
    announces = _STARTS_REVISING.match(line) or (_REVISES.search(line) and _INTRODUCES.search(line))
    return bool(announces) and not _CALLED_OFF.search(line.rpartition(". ")[2])


def marks_correction(lead: str) -> bool:
    """Whether the text before a score owns up to a slip, as "Actually," and "Correction:" do."""
    return _CORRECTS.search(_last_line(lead)) is not None


def _last_line(lead: str) -> str:
    lines = reversed(_REMARK.sub("", lead)[-_MAX_LINE:].split("\n"))
    return next((line for line in lines if not _FILLER.fullmatch(line)), "")
