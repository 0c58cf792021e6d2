"""Text on the page. All of it is escaped here and none goes through Streamlit's Markdown, so it shows as typed."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import streamlit as st
from markdown_it import MarkdownIt

from eqdash.analysis import marking
from eqdash.analysis.marking import Quoted

Tone = Literal["info", "warning", "bad", "good", "neutral"]
# A reply can be far longer than a browser should be asked to lay out.
LONGEST = 60_000


def escaped(text: object) -> str:
    return _as_html(_cut(str(text)))


def _cut(text: str) -> str:
    if len(text) <= LONGEST:
        return text
    return f"{text[:LONGEST]}\n[… and {len(text) - LONGEST:,} more characters, which an export has]"


def _as_html(text: str) -> str:
    # st.html trims the indent of lines, so there must be no lines.
    return html.escape(text).replace("\r\n", "\n").replace("\n", "&#10;")


def marked(text: str, quoted: Sequence[Quoted]) -> str:
    """As `escaped`, with the words that a judge quoted marked. A tooltip names their criterion."""
    if not quoted:
        return escaped(text)
    parts = []
    for piece in marking.pieces(_cut(text), quoted):
        if piece.quoted:
            criteria = (f"{'Missed' if one.shows_a_miss else 'Met'}: {one.criterion}" for one in piece.quoted)
            title = _as_html("\n".join(dict.fromkeys(criteria)))
            tone = "bad" if piece.shows_a_miss else "good"
            parts.append(f'<mark class="eq-{tone}" title="{title}">{_as_html(piece.text)}</mark>')
        else:
            parts.append(_as_html(piece.text))
    return "".join(parts)


def as_label(text: str) -> str:
    """Text for a widget's label, which Streamlit reads as Markdown. A code span keeps it literal."""
    return text if re.fullmatch(r"[A-Za-z0-9 -]*", text) else f"`{text.replace('`', 'ˋ')}`"


def headline(sentences: str, note: str = "") -> None:
    """The first line is the one finding. Any further lines go under it, and the note under those."""
    finding, *rest = sentences.strip().split("\n")
    parts = [f'<h1 class="eq-headline">{escaped(finding)}</h1>']
    if rest:
        parts.append(f'<p class="eq-follow-up">{escaped(" ".join(rest))}</p>')
    if note:
        parts.append(f'<p class="eq-note">{escaped(note)}</p>')
    st.html("".join(parts))


def heading(text: str) -> None:
    st.html(f'<h2 class="eq-heading">{escaped(text)}</h2>')


def note(text: str) -> None:
    if text:
        st.html(f'<p class="eq-note">{escaped(text)}</p>')


def plain(text: str) -> None:
    st.html(f'<p class="eq-plain">{escaped(text)}</p>')


def notice(text: str, tone: Tone = "info") -> None:
    if text:
        role = "alert" if tone == "bad" else "status"
        st.html(f'<div class="eq-notice eq-{tone}" role="{role}">{escaped(text)}</div>')


def reply(text: str, quoted: Sequence[Quoted] = ()) -> None:
    st.html(f'<div class="eq-reply">{marked(text, quoted)}</div>')


def talk(turns: Iterable[tuple[str, str, str]], markdown: bool = False) -> None:
    """A conversation from (speaker, text, style), where the style is "", "subject" or "private"."""
    shown, more = (_as_markdown, " eq-markdown") if markdown else (escaped, "")
    _bubbles(turns, shown, more)


def marked_talk(turns: Iterable[tuple[str, str, str]], quoted: Sequence[Quoted]) -> None:
    _bubbles(turns, lambda words: marked(words, quoted))


def _bubbles(turns: Iterable[tuple[str, str, str]], shown: Callable[[str], str], more: str = "") -> None:
    bubbles = [
        f'<div class="eq-said eq-{style}{more}"><b>{escaped(speaker)}</b> {shown(words.strip())}</div>'
        for speaker, words, style in turns
    ]
    st.html(f'<div class="eq-talk">{"".join(bubbles)}</div>')


def _as_markdown(text: str) -> str:
    """Emphasis, lists, quotations and code. Tags, links and images stay text, so nothing is loaded or run."""
    rules = ["emphasis", "list", "blockquote", "heading", "backticks", "fence", "newline", "escape"]
    return str(MarkdownIt("zero", {"breaks": True}).enable(rules).render(text[:LONGEST]))


def tag(text: str, tone: Tone) -> str:
    return f'<span class="eq-tag eq-{tone}">{escaped(text)}</span>'


def boxes(lines: Iterable[str]) -> None:
    """A box for each line, which is HTML made with `escaped` and `tag`."""
    boxed = "".join(f'<div class="eq-option">{line}</div>' for line in lines)
    st.html(f'<div class="eq-talk">{boxed}</div>')


def titled(title: str, *tags: tuple[str, Tone]) -> None:
    st.html(f'<h2 class="eq-heading">{escaped(title)}&ensp;{"".join(tag(*label) for label in tags if label[0])}</h2>')


def link(text: str, url: str) -> str:
    """A link, which must only ever be to one of eqdash's own sources."""
    if not url.startswith("https://"):
        return escaped(text)
    return f'<a href="{escaped(url)}" target="_blank" rel="noreferrer">{escaped(text)}</a>'


def progress(doing: str, share: float | None) -> None:
    note(f"{doing}…")
    if share is not None:
        st.progress(min(max(share, 0.0), 1.0))


def later(text: str, tone: Tone = "good") -> None:
    """A notice for the top of the next page drawn, for actions that end in a rerun."""
    st.session_state.setdefault("notices", []).append((text, tone))
