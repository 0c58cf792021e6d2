"""Times each reader on ordinary and awkward replies: `python -m bench.readers`.

Growth is the time at 1 MB over the time at 100 KB: about 10 is linear, and 100 is quadratic.
"""

import time
from collections.abc import Callable

from eqdash.parsing.choice import read_choice
from eqdash.parsing.ratings import read_ratings
from eqdash.parsing.text import is_refusal, split_reasoning
from eqdash.parsing.verdict import read_verdict

SIZES = (10_000, 100_000, 1_000_000)
EMOTIONS = ["Tense", "Glad", "Sore", "Bold"]
OPTIONS = dict(zip("ABCD", EMOTIONS, strict=True))
CRITERIA = [*EMOTIONS, *(f"Criterion {number}" for number in range(1, 27))]

READERS: dict[str, Callable[[str], object]] = {
    "split_reasoning": split_reasoning,
    "is_refusal": is_refusal,
    "read_choice": lambda reply: read_choice(reply, OPTIONS),
    "read_ratings": lambda reply: read_ratings(reply, EMOTIONS),
    "read_verdict": lambda reply: read_verdict(reply, CRITERIA),
}
# Each is repeated to fill the reply.
TEXTS = {
    "prose": "She waits by the door for 2 hours, tense but polite, and says little.\n",
    "ratings": "Revised scores:\nTense: 7\nGlad: 0\nSore: 4\nBold: 10\n\n",
    "choices": "The answer is B. Option A would be unkind.\n",
    "names": "Tense ",
    "spaces": " ",
    "newlines": "\n",
    "digits": "9",
    "asterisks": "*",
    "brackets": "[{(",
    "tags": "<think>",
    "table": "| Tense | 7 |\n",
    "accents": "\u0301\u0316",
}


def seconds(reader: Callable[[str], object], text: str, size: int) -> float:
    reply = "Tense: " + text * (size // len(text)) + "."
    start = time.process_time()
    reader(reply)
    return time.process_time() - start


def main() -> None:
    print(f"{'reader':<16}{'text':<10}{'10 KB':>11}{'100 KB':>11}{'1 MB':>11}{'growth':>8}")
    for name, reader in READERS.items():
        reader("B")  # Compiles the patterns for these names.
        for kind, text in TEXTS.items():
            times = [seconds(reader, text, size) for size in SIZES]
            cells = "".join(f"{1000 * taken:8.1f} ms" for taken in times)
            print(f"{name:<16}{kind:<10}{cells}{times[-1] / max(times[-2], 1e-6):8.1f}")


if __name__ == "__main__":
    main()
