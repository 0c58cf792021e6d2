"""A message that a desk exports as HTML, as the text that its reader saw."""

import html
import re
from collections.abc import Iterable

from inscriptis import get_text
from inscriptis.model.config import ParserConfig

# A customer may mention a tag, such as <p>. Only markup also closes one, or breaks its lines with one.
_MARKUP = re.compile(
    r"</(?:html|body|p|div|span|a|b|i|u|em|strong|font|li|[ou]l|h[1-6]|blockquote|pre|code|td|table)>"
    r"|<br ?/?>|<img [^<>]{0,2000}src=",
    re.IGNORECASE,
)
# A parser would take "my mood is <low" for the start of a tag, and drop the words after it.
_NO_TAG = re.compile(r"<(?!!|/?[A-Za-z][\w:-]*(?:\s[^<>]*)?/?>)")
# A link may be all that an agent gave of a crisis line.
_WITH_LINKS = ParserConfig(display_links=True)
# What one reading of a message has and another lacks: tags, the address of a link, and the marks of a list.
_LAYOUT = re.compile(r"</?[A-Za-z][^<>]*>|\]\(\S{0,2000}\)|^(?:(?:[-*+o]|\d{1,4}\.) ){1,9}", re.MULTILINE)


def has_markup(bodies: Iterable[str]) -> bool:
    return any(map(_MARKUP.search, bodies))


def as_text(body: str, is_among_html: bool) -> str:
    """Among bodies of HTML, even one with no tag spells its ampersands as HTML does."""
    if not _MARKUP.search(body):
        if is_among_html:
            return re.sub(r"&#?\w{2,8};", lambda entity: html.unescape(entity[0]), body)
        return body
    lines = (" ".join(line.split()) for line in get_text(_NO_TAG.sub("&lt;", body), _WITH_LINKS).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def without_layout(text: str) -> str:
    """What is the same of a message whether it was kept as HTML, as its text, or as text with links and lists."""
    words = html.unescape(_LAYOUT.sub("", text))
    return re.sub(r"[\s\[\]()]", "", words) or text.strip()
