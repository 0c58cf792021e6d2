"""Finding a quote in a team's documents."""

import re
import unicodedata

# A word or two can be found in any document, and shows nothing.
_FEWEST_LETTERS_IN_A_QUOTE = 10
_END_OF_A_SENTENCE = re.compile(r"[.!?][\"”’')*]*(?=\s|$)|[。！？]|\n|$")
# How far a quote is widened on each side to reach the ends of its sentence.
_MOST_ADDED = 300


class Searchable:
    """Documents by their letters and digits alone, as a model leaves out Markdown and a PDF's broken lines."""

    def __init__(self, text: str) -> None:
        self._text = text
        pieces = list(map(_letters, text))
        self._letters = "".join(pieces)
        # For each of the letters, its place in the text.
        self._places = [place for place, piece in enumerate(pieces) for _ in piece]

    def own_words(self, quote: str) -> str:
        """The documents' own sentence that has the quote. Empty if none does."""
        wanted = "".join(map(_letters, quote))
        start = self._letters.find(wanted)
        if start < 0 or len(wanted) < _FEWEST_LETTERS_IN_A_QUOTE:
            return ""
        first, end = self._places[start], self._places[start + len(wanted) - 1] + 1
        # A part may say the opposite of its sentence, as without a "never".
        earliest = max(first - _MOST_ADDED, 0)
        ends_before = [match.end() for match in _END_OF_A_SENTENCE.finditer(self._text, earliest, first) if match[0]]
        end_after = _END_OF_A_SENTENCE.search(self._text, end, end + _MOST_ADDED)
        assert end_after
        sentence = " ".join(self._text[max(ends_before, default=earliest) : end_after.end()].split())
        return re.sub(r"^[-*•#>]+ ", "", sentence)


def _letters(character: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold()))
