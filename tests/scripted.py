"""A model that writes scenarios, and answers all but one of them the same in every order."""

import itertools
import random
import re

from tests.helpers import right

WORDS = [a + b for a in ("par", "tic", "lom", "ven", "dus", "gor") for b in ("cel", "ket", "bar", "ing", "ula", "sen")]


def scenario(n):
    story = " ".join(random.Random(n).sample(WORDS, 9))
    options = "A. kind and rather wordy way\nB) curt way\nC. cold way"
    return f"**Question {n}:** {'Fickle: ' * (n == 2)}{story}?\n{options}\nAnswer: A"


def writer(written=0):
    numbers = itertools.count(written)

    def answer(asked):
        if wanted := re.match(r"Write (\d+) different", asked.prompt):
            fresh = [scenario(next(numbers)) for _ in range(int(wanted[1]))]
            return "\n\n".join(["Here you are.", *fresh, fresh[0].replace("?", " too?"), "Question: No options?"])
        return "A" if "Fickle" in asked.prompt else right(asked)

    return answer
