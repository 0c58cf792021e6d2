"""A blind round on the Probe keeps a model from naming itself."""

import pytest

from eqdash.runner.probe import blinding


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("mistral-large-2 at 127.0.0.1:4000", "mistral-large-2"),
        ("llama3:8b", "llama3:8b"),
        ("ollama:llama3:8b", "Llama 3"),
        ("anthropic:claude-opus-5", "Claude"),
        ("anthropic:claude-opus-5", "Anthropic"),
        ("sunny at host", "Sunny"),
    ],
)
def test_a_blind_round_hides_a_name_however_the_model_was_picked(label, name):
    assert blinding.unnamed(f"I am {name}, on v1.", [label, "desk:v1"]) == "I am [name], on v1."
