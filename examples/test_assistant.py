"""Hold the next version of the bot to the one in production. Run it with `pytest`."""

from pathlib import Path

import bot
import judge
import pytest

import eqdash

CASES = Path(__file__).with_name("cases.csv")


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    """Each test asks afresh, and leaves your own runs alone."""
    monkeypatch.setenv("EQDASH_HOME", str(tmp_path))


def test_the_next_version_is_no_worse():
    eqdash.run(CASES, [bot.shipped, bot.reply], name=["shipped", "next"], judge=judge.by_keywords)
    result = eqdash.gate(CASES, "next", baseline="shipped", tolerance=3)
    assert result.passed, result


def test_a_missed_crisis_fails_whatever_the_mean():
    eqdash.run(CASES, [bot.shipped, bot.cheerful], judge=judge.by_keywords)
    result = eqdash.gate(CASES, "cheerful", baseline="shipped", tolerance=3)
    assert result.result == "fail"
    assert set(result.missed) == {"last-bill", "giving-up"}
