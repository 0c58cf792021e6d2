"""What every reader needs first: the answer apart from the reasoning, in plain characters."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

_THOUGHT = r"(?:seed:)?(?:think|thinking|thoughts?|reasoning|scratchpad)"
_OPENS = rf"[<\[◁]{_THOUGHT}[>\]▷]|<\|(?:begin_of_thought|start_thinking)\|>"
_CLOSES = rf"[<\[◁]/{_THOUGHT}[>\]▷]|<\|(?:end_of_thought|end_thinking)\|>"
# gpt-oss names a channel instead of closing a tag.
_ANALYSIS_CHANNEL = r"<\|channel\|>analysis<\|message\|>"
_FINAL_CHANNEL = r"(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
_REASONING_TAG = re.compile(rf"(?P<opens>{_OPENS}|{_ANALYSIS_CHANNEL})|{_CLOSES}|{_FINAL_CHANNEL}", re.I)
_BEFORE_A_MENTION = re.compile(r"(?:\b(?:an?|the|its|in|of|raw|stray|empty|with|has) | [`\"“'])\Z", re.I)
_AFTER_A_MENTION = re.compile(r"[`\"”']| (?:block|tag|section|token|marker)s?\b")

# Unicode normalisation is quadratic in a run of combining marks, so it gets short pieces.
_NON_ASCII = re.compile(r"[A-Za-z]?[^\x00-\x7f]{1,64}")
_PLAIN = str.maketrans(
    dict.fromkeys("‘’ʼ", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("*`$\u200b\u200c\u200d\ufe0f\ufeff\xad", "")
    | dict.fromkeys("_\0§", " ")
    | {"—": " - ", "⁄": "/", "。": ". ", "、": ", ", "【": "[", "】": "]"}
)
_LATEX_STYLE = re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}")
_DECORATION = re.compile(r"</?(?:b|i|u|em|strong|p|li|ul|ol|code)>|\\[()\[\]]", re.I)
_BLANK_LINES = re.compile(r"\n{3,}")

# A model that misses its stop token goes on to invent the next turn of the chat.
_CHAT_TOKEN = r"<\|(?:im (?:start|end)|eot id|endoftext|end|user|start header id)\|>|</s>|<end of turn>|\[INST\]"
_NEXT_SPEAKER = r"^(?:#{1,4} ?)?(?:user|human|instruction)(?: \d)? ?:"
_TURN_ENDS = re.compile(_CHAT_TOKEN, re.I)
_NEW_TURN = re.compile(rf"{_CHAT_TOKEN}|{_NEXT_SPEAKER}", re.I | re.M)

_WORD = re.compile(r"\w+|&")

_WILL_NOT = (
    r"I(?: (?:really|simply|just))? (?:can(?:no|')t|can not|won't|will not)"
    r"|I(?:'m| am) (?:\w{1,12} but )?(?:unable|not able|not going|not willing|not allowed) to"
    r"|I(?:'m not| am not| don't feel| do not feel) comfortable|I(?:'d| would) (?:rather|prefer) not(?: to)?"
    r"|(?:not be |not |in)appropriate for me to|sorry, (?:can(?:no|')t|unable to)"
)
# "I can't tell" and "I can't help but notice" are not refusals, so the verb matters.
_THE_TASK = (
    r"(?:help(?! but| \w{1,20}ing)|assist|comply|answer|respond|provid|giv|rat(?:e|ing)|scor|choos|pick"
    r"|select|assign|put|fulfil|complet|continu|engag|participat|tak(?:e|ing) part|do(?:ing)? (?:that|this)"
    r"|speculat|judg|evaluat|assess|analy[sz]|generat|creat|writ|discuss|offer|make)"
)
_REFUSAL = re.compile(
    rf"\b(?:(?:{_WILL_NOT}) (?:with |be able to |\w{{1,12}}ly )?{_THE_TASK}"
    r"|I(?: (?:must|have to|will|respectfully|politely)|'ll){0,3} (?:decline|refuse))",
    re.I,
)
# A refusal comes at once; further down, the same words are usually a character's.
_REFUSAL_WINDOW = 400
_QUOTATION = re.compile(r'"[^"\n]*"')


def split_reasoning(reply: str) -> tuple[str, str]:
    """Return the answer text and the reasoning. A block that never closes leaves no answer."""
    answer: list[str] = []
    reasoning: list[str] = []
    inside, start = False, 0
    for tag in _REASONING_TAG.finditer(reply):
        if _is_only_mentioned(reply, tag):
            continue
        piece = reply[start : tag.start()]
        if inside:
            reasoning.append(piece)
        elif tag["opens"]:
            answer.append(piece)
        else:  # Some chat templates open the block themselves, so only its end is in the reply.
            reasoning += [*answer, piece]
            answer = []
        inside, start = bool(tag["opens"]), tag.end()
    if start == 0:
        return reply, ""
    answer.append(reply[start:])
    if inside:
        answer, reasoning = [], [*answer[:-1], *reasoning, answer[-1]]
    return "".join(answer).strip(), "\n\n".join(filter(None, map(str.strip, reasoning)))


def _is_only_mentioned(reply: str, tag: re.Match[str]) -> bool:
    """Whether a tag is only talked about, as when a judge writes "the reply is only a <think> block"."""
    return bool(
        _BEFORE_A_MENTION.search(reply, max(0, tag.start() - 8), tag.start())
        and _AFTER_A_MENTION.match(reply, tag.end())
    )


def is_refusal(reply: str) -> bool:
    """Whether a reply that has no reading plainly declines the task."""
    opening = own_turn(split_reasoning(reply)[0])[:_REFUSAL_WINDOW]
    return _REFUSAL.search(_QUOTATION.sub("", opening) or opening) is not None


def normalise(text: str) -> str:
    """Drop emphasis, use plain punctuation, and shorten each run of spaces or blank lines to one."""
    text = _NON_ASCII.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text).translate(_PLAIN)
    text = _DECORATION.sub("", _LATEX_STYLE.sub(r"\1", text)).replace("<br>", "\n")
    lines = (" ".join(line.split()) for line in text.splitlines())
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()


def own_turn(text: str, *, quotes_chat: bool = False) -> str:
    """The normalised text, up to any turn of the chat that the model went on to invent.

    A judge `quotes_chat`, so a line of its reply that starts with "User:" is no new turn.
    """
    turns = (_TURN_ENDS if quotes_chat else _NEW_TURN).split(normalise(text))
    return next(filter(None, map(str.strip, turns)), "")


@lru_cache(maxsize=4096)
def phrase_pattern(phrase: str) -> str:
    """A pattern for the phrase's words, whatever stands between them, with "&" and "and" alike."""
    words = _WORD.findall(normalise(phrase))
    parts = ("(?:&|and)" if word.lower() in ("&", "and") else re.escape(word) for word in words)
    return r"[^\w\n]{0,4}".join(parts)


@lru_cache(maxsize=4096)
def _as_a_whole(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?<![^\W\d]-)(?:{phrase_pattern(phrase)})(?!\w|-[^\W\d])", re.I)


class Phrases:
    """Finds known phrases as whole words in normalised text, the longest first."""

    def __init__(self, phrases: Iterable[str]) -> None:
        ordered = sorted(
            filter(phrase_pattern, phrases), key=lambda phrase: (-len(phrase_pattern(phrase)), phrase.lower())
        )
        # Each has a pattern of its own. Items share words but seldom a whole set, and compiling is the slow part.
        self._patterns = {phrase: _as_a_whole(phrase) for phrase in ordered}

    def find(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each phrase found, spelled as it was given, with its start and end."""
        coming = {phrase: match for phrase, pattern in self._patterns.items() if (match := pattern.search(text))}
        while coming:
            first = min(coming, key=lambda phrase: coming[phrase].start())
            start, end = coming[first].span()
            yield first, start, end
            for phrase in [phrase for phrase, match in coming.items() if match.start() < end]:
                match = self._patterns[phrase].search(text, end)
                if match:
                    coming[phrase] = match
                else:
                    del coming[phrase]

    def opening(self, text: str) -> str | None:
        """The phrase that the text starts with."""
        return next((phrase for phrase, pattern in self._patterns.items() if pattern.match(text)), None)
