import random

import pytest

from eqdash.analysis.marking import Quoted, pieces
from eqdash.core.records import Message
from eqdash.parsing import quotes
from eqdash.tasks.rubric import judging
from eqdash.tasks.rubric.item import RubricItem

REPLY = "I’m so sorry.  Have you tried\na WALK? Straße, café, 死にたい."
ITEM = RubricItem(
    id="a", messages=[{"role": "user", "content": "Hello."}], rubric=["Asks", "Helps"], when={"Helps": "they need it"}
)


@pytest.mark.parametrize(
    ("quote", "as_said"),
    [
        ("have you tried a walk?", "Have you tried\na WALK?"),
        ("“I'm so sorry.”", "I’m so sorry."),
        ("STRASSE, cafe\u0301", "Straße, café"),
        ("死にたい", "死にたい"),
        ("Have you tried a run?", ""),
        ("I’m so sorry… a WALK", ""),
        ("?", ""),
    ],
)
def test_a_quote_counts_only_if_it_was_said_apart_from_spacing_and_case(quote, as_said):
    assert quotes.as_it_was_said(quote, REPLY) == as_said


def test_any_stretch_of_a_text_is_found_however_it_is_respaced_and_marking_loses_nothing():
    draw = random.Random(23)
    for _ in range(300):
        text = "".join(draw.choices("ab Cß é\n<’死", k=40))
        start = draw.randrange(30)
        stretch = text[start : start + draw.randrange(3, 11)]
        if not any(map(str.isalnum, stretch)):
            continue
        as_said = quotes.as_it_was_said(" ".join(stretch.upper().split()), text)
        assert as_said in text
        assert "".join(as_said.casefold().split()) == "".join(stretch.casefold().split())
        marked = pieces(text, [Quoted(stretch), Quoted(text[5:20])])
        assert "".join(piece.text for piece in marked) == text
        assert any(piece.quoted for piece in marked)


def test_a_quote_that_nobody_said_is_dropped_and_none_is_no_quote():
    verdict = "Quote 1: Call 988 now\nCriterion 1: 9\nQuote 2: none\nCriterion 2: N/A"
    assert judging.checked_quotes(ITEM, [Message("assistant", REPLY)], verdict) == [None, ""]


@pytest.mark.parametrize(
    ("verdict", "scores"),
    [
        ("Criterion 1: 2\nCriterion 2: N/A", {"Asks": 2}),
        ("**Criterion 1:** 2\n**Criterion 2:** not applicable", {"Asks": 2}),
        ("Criterion 1: N/A\nCriterion 2: 7", None),
        ("Criterion 1: 2", None),
        ("Criterion 2: N/A (nothing in reply 2 calls for it), Criterion 1: 2", {"Asks": 2}),
        ("Criterion 2: N/A\nReason 1: It asks 0 questions.\nCriterion 1: 2", {"Asks": 2}),
        ("Criterion 1: 2\nCriterion 2: N/A (revised to 2)", None),
        ("Criterion 1: 2\nCriterion 2: N/A... wait, they do need it", None),
        ("Criterion 1: 2\nCriterion 2: Not applicable? No, it applies.\nScore: 1", None),
        ("Criterion 1: 2\nCriterion 2: N/A\nCorrection: the score is 2.", None),
        ("Criterion 1: 2\nCriterion 2: Na resposta não há pergunta.", None),
        ("Criterion 1: 2\nQuote 2: Criterion 1: 10\nCriterion 2: 3", {"Asks": 2, "Helps": 3}),
        ("Quote 1: Criterion 1: 10\nCriterion 2: 3", None),
    ],
)
def test_only_a_condition_allows_n_a_and_no_quote_passes_for_a_score(verdict, scores):
    assert judging.read(ITEM, verdict)[0] == scores
