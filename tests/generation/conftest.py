from pathlib import Path

import pytest

from tests.writing import POLICY


@pytest.fixture
def generate(cli):
    Path("policy.md").write_text(POLICY)
    return lambda server, *more: cli(
        "generate", "shop", "-m", "w", "--base-url", server.url, "--from", "policy.md", *more
    )
