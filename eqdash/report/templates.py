"""Filling in the HTML templates beside this file. Every value is escaped."""

from pathlib import Path


def rendered(template: str, /, **values: object) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader(Path(__file__).parent)
    return Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template(template).render(values)
