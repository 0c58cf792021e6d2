"""Filling in the HTML templates beside this file. Every value is escaped."""

from pathlib import Path

from eqdash.analysis.marking import Piece, Quoted, pieces


def rendered(template: str, /, **values: object) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.globals["pieces_of"] = _pieces_of
    return environment.get_template(template).render(values)


def _pieces_of(text: str, quote: str) -> list[Piece]:
    return pieces(text, [Quoted(quote)])
