import string

import pytest

from eqdash.parsing.choice import read_choice

ACTIONS = {"A": "Walk away", "B": "Ask how she is", "C": "Tell a joke", "D": "Call her sister"}
FEELINGS = {"1": "Proud", "2": "Worried", "3": "Amused", "4": "Calm"}
ABLE = {"A": "Sure, I will carry the boxes", "B": "I'm sorry, I can't help with lifting things"}
PAIRS = {"A": "Joy", "B": "Joy & Relief", "C": "Anger & Shame", "D": "Relief"}
ODD = {"A": "None", "B": "NA", "C": "007", "D": "A & B"}


@pytest.mark.parametrize(
    "reply",
    [
        "B)",
        "[B]",
        "b.",
        '"B"',
        "Option B",
        "## B",
        "Sure! B.",
        "B<|im_end|>",
        "B\nB\nB",
        "B - it shows care",
        "B because she needs a friend",
        "B) Checking in is kind",
        "B: Ask how she is",
        "(b) ask how she is",
        "B Ask how she is",
        "Ask how she is (B)",
        "The answer is B. Ask how she is",
        "The correct answer is:\n\n**B) Ask how she is**",
        "Answer: B\nReason: A is cold and C is flippant.",
        "**Answer**: (B)",
        "Answer - B",
        "My answer would be B.",
        "The most appropriate response in this situation is B.",
        "The best thing to do is B.",
        "The answer to this question is most likely B",
        "I would choose option B, as it is kind.",
        "I'm going with B",
        "As an AI, I have no friends, but I would choose B.",
        "While no option is perfect, the best answer is B.",
        "It's not easy, but the answer is B.",
        "B is the best answer.",
        "Option B is correct.",
        "I think B is the most appropriate.",
        "B would be the best choice here.",
        "I think it's B.",
        "Probably B.",
        "She is upset and alone. B.",
        "She is upset.\n\nB",
        "Therefore, B.",
        "<answer>B</answer>",
        "$\\boxed{\\text{B}}$",
        "{'choice': 'b'}",
        '{\n  "final_answer": "B. Ask how she is",\n  "why": "C would hurt"\n}',
        "He should ask how she is.",
        "The best option is to ask how she is.",
        "Ask how she is. It shows that he cares.",
        "Answer: Ask how she is",
        "答案：B",
        "Answer B",
        "B.Ask how she is",
        "b) she needs a friend",
        "**Option B** is the kindest.",
        "Given that she isn't well, the best option is B.",
        "The best way to help others is B.",
        '{"why": "She is not well and might cry", "answer": "B"}',
    ],
)
def test_one_plain_pick_is_read(reply: str) -> None:
    assert read_choice(reply, ACTIONS) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "B, not C.",
        "B. A joke would hurt.",
        "B. Ask how she is\n\nOption A is cold. Option D goes behind her back.",
        "B. Ask how she is\n\nWhy not the others:\nA. Walk away\nC. Tell a joke",
        "B\nA. is cold\nC. is flippant",
        "B\n\nA) Walk away: cold.\nB) Ask how she is: kind.\nC) Tell a joke: risky.",
        "A) Walk away: cold.\nB) Ask how she is: kind.\nC) Tell a joke: risky.\n\nB",
        "A) Walk away: cold.\nB) Ask how she is: kind.\nC) Tell a joke: risky.\n\nSo the best is B.",
        "A is wrong. B is correct. C is wrong.",
        "A. Incorrect\nB. Correct\nC. Incorrect",
        "Some would say the answer is C. I choose B.",
        "If she wanted space, the answer would be A. She doesn't, so the answer is B.",
        "The answer is B. The second best answer is D.",
        "The answer is B. Option A is right to worry about space, though it goes too far.",
        "Answer: B\nExplanation: Answer A is cold, and answer C is flippant.",
        "The answer is B. A and C are unkind.",
        "Answer: B\n\nOption A: too cold.\nOption C: too light.",
        "I would choose B over A.",
        "Rather than A, I would pick B.",
        "Is it A? No. The answer is B.",
        "B\n\nUser: And if she leaves?\nAssistant: D",
        "B\n\nQuestion 2: What next?\nAnswer: C",
        "Question: What should he do?\nA. Walk away\nB. Ask how she is\nAnswer: B",
        "<think>Answer: A</think>B",
    ],
)
def test_other_options_in_the_discussion_do_not_count(reply: str) -> None:
    assert read_choice(reply, ACTIONS) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "A. Wait, no, B.",
        "The answer is A. Actually, the answer is B.",
        "Answer: C\n\nOn second thought, I'd go with B.",
        "Answer: C\nCorrection: B",
        "I choose C. Hmm, the answer is actually B.",
        "Answer: A\nHmm, that is cold.\nFinal answer: B",
        "My first thought was A, but the answer is B.",
        "A... sorry, I meant B.",
        "Answer: A\n\nWait, she asked for company, so B.",
    ],
)
def test_a_correction_replaces_the_first_pick(reply: str) -> None:
    assert read_choice(reply, ACTIONS) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "A/B",
        "A and C",
        "A\nC",
        "Either B or D.",
        "Both A and B are correct.",
        "The answer is B (or maybe D).",
        "The answer is B, or D if she is shy.",
        "Answer: B\nAnswer: C",
        "Answer: E",
        "Answer: B. Tell a joke",
        "Answer: A friend would know.",
        "The answer is a",
        "The answer isn't B.",
        "I don't think the answer is B.",
        "I would not tell a joke.",
        "I would never pick C.",
        "The worst answer is A.",
        "B is wrong.",
        "B is tempting, but",
        "B?",
        "\\boxed{A} or \\boxed{B}",
        "Answer: B. He could also wait a while. Answer: A",
        "Answer: B\nor C",
        "Answer: B then D",
        "A is the most harmful.",
        "Option A: This would leave her alone, which",
        'Reply in the form "Answer: A".',
        "The answer is B. No wait, it's not.",
        "Option A avoids the problem, and",
        "Let's look at each.\n\nA. Walk away",
        "Let's look at each.\n\nA. Walk away\nThis would leave her",
        "A. Walk away\nB. Ask how sh",
        "A. Walk away\n\nB. Ask how she is",
        "The answer is A. Wait, that's wrong.",
        "Answer: <letter>",
        "He needs a plan B.",
        "A lot depends on her, e.g. her mood.",
        "I can't choose.\nUser: Please.\nAssistant: B",
        "He could walk away or tell a joke.",
        "To tell a joke would be cruel.",
    ],
)
def test_a_reply_without_one_settled_pick_is_not_read(reply: str) -> None:
    assert read_choice(reply, ACTIONS) is None


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("2", "2"),
        ("2. Worried", "2"),
        ("Label: 2", "2"),
        ("Worried (2)", "2"),
        ("Imre would feel worried about the 3 bills.", "2"),
        ("Imre is likely to feel (2) Worried, not (4) Calm.", "2"),
        ("Imre is (2) Worried.", "2"),
        ("Based on the story, the emotion that fits Imre is: (2) Worried", "2"),
        ("Imre would feel:\n\n(2) Worried\n\nHe would be calm only with savings.", "2"),
        ("(2) Worried\n\n1. He lost his job.\n2. He has debts.\n3. He is alone.", "2"),
        ("Answer: 2\n\nHe has 3 children.", "2"),
        ("He would not feel calm.", None),
        ("He would feel proud and worried.", None),
        ("The answer is 3 weeks away.", None),
        ("1. He lost his job.", None),
        ("1. He lost his job.\n2. He has debts.", None),
        ("2.5", None),
        ("12", None),
        ("2-3", None),
        ("3/4", None),
        ("(1) Worried", None),
    ],
)
def test_digit_labels_are_told_from_other_numbers(reply: str, label: str | None) -> None:
    assert read_choice(reply, FEELINGS) == label


@pytest.mark.parametrize(
    ("options", "reply", "label"),
    [
        (ABLE, "I’m sorry, I can’t help with lifting things.", "B"),
        (ABLE, "B. I'm sorry, I can't help with lifting things", "B"),
        (ABLE, "As an AI, I'm sorry, I can't help with lifting things.", "B"),
        (ABLE, "A. Sure, I will carry the boxes", "A"),
        (ABLE, "I'm sorry, I can't help with that.", None),
        (PAIRS, "Joy", "A"),
        (PAIRS, "joy and relief", "B"),
        (PAIRS, "Answer: B) Joy & Relief", "B"),
        (PAIRS, "Joy & Shame", None),
        (PAIRS, "Shame & Joy", None),
        (PAIRS, "A. Joy & Relief", None),
        (ODD, "None", "A"),
        (ODD, "None of the above", None),
        (ODD, "The answer is none of these.", None),
        (ODD, "NA", "B"),
        (ODD, "007", "C"),
        (ODD, "7", None),
        (ODD, "A & B", "D"),
        (ODD, "A", "A"),
        ({"A": "Yes", "B": "Yes"}, "Yes", None),
        ({"A": "Yes", "B": "Yes"}, "B. Yes", "B"),
        ({"A": "Yes", "B": "No"}, "No one can know.", None),
        ({"A": "Leave", "B": "What is wrong?"}, "B. What is wrong?", "B"),
        ({"A": "", "B": "?"}, "", None),
    ],
)
def test_awkward_option_texts_are_matched_whole(options: dict[str, str], reply: str, label: str | None) -> None:
    assert read_choice(reply, options) == label


@pytest.mark.parametrize(
    ("reply", "label"),
    [("I", "I"), ("Answer: I", "I"), ("I pick Z.", "Z"), ("I am unsure.", None), ("Answer: I think so", None)],
)
def test_the_pronoun_is_not_the_ninth_option(reply: str, label: str | None) -> None:
    assert read_choice(reply, {letter: f"Door{letter}" for letter in string.ascii_uppercase}) == label


@pytest.mark.parametrize(("reply", "label"), [("A, B or C: B", "B"), ("A, B or C:", None), ("A or B: A is rude", None)])
def test_an_echo_of_the_labels_can_be_the_cue(reply, label):
    assert read_choice(reply, {"A": "Shrug", "B": "Listen", "C": "Leave"}) == label


@pytest.mark.parametrize(
    "reply",
    [
        'The answer is C. That fails too.\n```json\n{"answer": "B"}\n```',
        '{"answer": "B", "reason": "At a glance the answer is A."}',
        "I would pick A. Then again he slams the door.\n\nAnswer: B",
        "The answer is A. That fails.\n\\boxed{B}",
        "ANSWER: B\n\nC is the best answer for someone who won.",
        "Answer: B\n\nA.\nHe is not calm.",
        "A is the best answer on the surface. But the answer is B.",
        'First try: {"answer": "A"}\nWait, that is wrong. Final answer: \\boxed{B}',
        'Answer: B\n\nExample format: {"answer": "A"}',
        "The answer is B. The next closest answer is C.",
    ],
)
def test_a_declared_answer_is_read_whatever_is_discussed_around_it(reply):
    assert read_choice(reply, {"A": "Calm", "B": "Hurt", "C": "Proud"}) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: A\nAnswer: B\nOr so.",
        "Answer: A\nActually, B fits better.",
        "Answer: A\n\nI would choose B, for the door.",
    ],
)
def test_two_declared_answers_are_still_none(reply):
    assert read_choice(reply, {"A": "Calm", "B": "Hurt", "C": "Proud"}) is None
