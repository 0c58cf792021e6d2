"""Finding which of a benchmark's items another tool asked, from the text alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from eqdash import tasks
from eqdash.core.records import Item
from eqdash.core.run_settings import Settings
from eqdash.importers.base import squeezed


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _spaced(text: str) -> str:
    """Only the words, so that "(A) Sad" and "A. sad" are alike, and "order 1" is not found in "order 12"."""
    return f" {' '.join(_words(text))} "


class Matcher:
    def __init__(self, items: Sequence[Item]) -> None:
        self._by_prompt: dict[str, list[Item]] = defaultdict(list)
        quotable: list[tuple[Item, list[str]]] = []
        for item in (item for item in items if tasks.task_for(item).is_one_reply(item)):
            task = tasks.task_for(item)
            prompt = "".join(message["content"] for message in task.messages(item, Settings()))
            self._by_prompt[squeezed(prompt)].append(item)
            quotable.append((item, list(map(_spaced, task.quoted_parts(item)))))
        # Each item is filed under its rarest word, so that a prompt is held against a few items and not all.
        counts = Counter(word for _, parts in quotable for word in set("".join(parts).split()))
        self._by_word: dict[str, list[tuple[Item, list[str]]]] = defaultdict(list)
        for item, parts in quotable:
            if words := "".join(parts).split():
                self._by_word[min(words, key=counts.__getitem__)].append((item, parts))

    def items_asked_by(self, spellings: Sequence[str]) -> list[Item]:
        """The first spelling is the whole prompt. Several items come back only where the benchmark repeats one."""
        for text in spellings:
            if items := self._by_prompt.get(squeezed(text)):
                return items
        prompt = _spaced(spellings[0]) if self._by_word else ""
        fitting = [
            (sum(map(len, parts)), item)
            for word in dict.fromkeys(prompt.split())
            for item, parts in self._by_word.get(word, ())
            if all(part in prompt for part in parts)
        ]
        # One dialogue may be the start of another, and then the longer is the one that was asked.
        longest = max((length for length, _ in fitting), default=0)
        return [item for length, item in fitting if length == longest]
