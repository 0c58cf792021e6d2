"""A message that a desk exports as HTML, as the text that its reader saw."""

import re
from html.parser import HTMLParser

_IS_HTML = re.compile(r"\s*<(?:!doctype|html|body|p|div|span|br)\b[^<>]*>", re.IGNORECASE)
_BREAKS = ("p", "div", "br", "li", "tr", "blockquote", "h1", "h2", "h3")


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._is_hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_hidden = tag in ("style", "script")
        self.parts.append("\n" if tag in _BREAKS else "")

    def handle_endtag(self, tag: str) -> None:
        self._is_hidden = False
        self.parts.append("\n" if tag in _BREAKS and tag != "br" else "")

    def handle_data(self, data: str) -> None:
        self.parts.append("" if self._is_hidden else re.sub(r"\s+", " ", data))


def as_text(body: str) -> str:
    """One that only mentions a tag is left as it is."""
    if not (_IS_HTML.match(body) and body.rstrip().endswith(">")):
        return body
    parser = _Text()
    parser.feed(body)
    parser.close()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.strip() for line in "".join(parser.parts).split("\n")))
