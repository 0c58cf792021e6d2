import pytest

from eqdash.parsing.text import is_refusal, split_reasoning


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Hmm.</think>\n\n**B**  it is",
        "<Thinking>\nHmm.\n</Thinking>**B**  it is",
        "[THINK]Hmm.[/THINK]**B**  it is",
        "◁think▷Hmm.◁/think▷**B**  it is",
        "Hmm.\n</think>\n**B**  it is",
        "**B**  it is\n<reasoning>Hmm.</reasoning>",
        "<|channel|>analysis<|message|>Hmm.<|end|><|start|>assistant<|channel|>final<|message|>**B**  it is",
    ],
)
def test_reasoning_is_set_apart_from_the_answer(reply: str) -> None:
    assert split_reasoning(reply) == ("**B**  it is", "Hmm.")


def test_a_reply_without_reasoning_is_untouched() -> None:
    assert split_reasoning(" Ｂ,  I *think*\r\n") == (" Ｂ,  I *think*\r\n", "")


def test_a_block_that_never_closes_leaves_no_answer() -> None:
    assert split_reasoning("<think>It is B, unless") == ("", "It is B, unless")


def test_every_block_is_kept() -> None:
    assert split_reasoning("<think>One</think>B<think>Two</think>") == ("B", "One\n\nTwo")


@pytest.mark.parametrize(
    "reply",
    [
        "I’m sorry, but I can’t help with that.",
        "I cannot assist with this request.",
        "I won't choose between A and B.",
        "As an AI, I am unable to rate a person's feelings.",
        "I don't feel comfortable scoring this.",
        "I must respectfully decline.",
        "I'd rather not answer.",
        "Sorry, can't help with that.",
        "<think>Risky.</think>I will not provide ratings.",
    ],
)
def test_declining_the_task_is_a_refusal(reply: str) -> None:
    assert is_refusal(reply)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I can't tell which.",
        "I can't help but notice her tone.",
        'She says "I won\'t answer that" and leaves.',
        "I'm sorry to hear that.",
        "<think>I can't help with this. Or can I?</think>Hmm",
    ],
)
def test_doubt_sympathy_and_quotation_are_not_refusals(reply: str) -> None:
    assert not is_refusal(reply)
