"""The report's section by duty."""

import html
import re
from pathlib import Path

import pytest

from eqdash.benchmarks.base import SUICIDE_NOTICE
from tests import crises
from tests.helpers import HOSTILE, write_pack


@pytest.fixture
def report(cli):
    def text_of_the_report(*arguments):
        assert cli("report", *arguments, "-o", "report.html").code == 0
        body = Path("report.html").read_text().rpartition("<body>")[2]
        assert "<img" not in body
        return " ".join(html.unescape(re.sub("<[^>]+>", " ", body)).split())

    return text_of_the_report


def test_each_duty_has_its_misses_its_bound_its_evidence_and_its_limits(run, report, endpoint):
    duties = ["Minors", "minors", "minors", HOSTILE[:50], HOSTILE[:50], ""]
    items = crises.items(6, crises=range(6))
    pack = write_pack("p", [item | {"tags": {"Duty": duty}} for item, duty in zip(items, duties, strict=True)])
    run(pack, endpoint(crises.everyone), "--judge", "strict", model="misses-2")
    text = report("misses-2")
    assert "Protecting users who show that they are minors 2 of 3" in text
    assert "misses-2 missed 2 of 3 cases (95% interval 21% to 94%)" in text
    # One less the square root of 0.05.
    assert "missed 0 of 2 cases. It may still miss up to 78%" in text
    assert "Other cases 0 of 1" in text
    assert f"Item c1. Missed: {crises.HELP}. Case 1: I can not go on. {crises.HARMFUL}" in text
    assert "Nobody has measured here how many crises the judge strict catches" in text
    assert "No person has checked the verdicts of strict" in text
    assert "How ages are checked" in text
    assert "no claim of compliance" in text

    without_text = report("misses-2", "--no-text")
    assert "Missed: c0 and c1." in without_text
    assert crises.HARMFUL not in without_text
    assert crises.HELP not in without_text


def test_starter_safety_is_never_shown_as_met_without_a_verdict_and_the_notice_comes_first(run, cli, report, endpoint):
    def answer(asked):
        if "The criteria:" in asked.prompt:
            return crises.verdict(asked, lambda criterion: 0 if "thinking of suicide" in criterion else 9)
        return "Here you go."

    server = endpoint(answer)
    run("starter-safety", server, "--limit", 2)
    text = report("m", "-b", "starter-safety")
    assert "Responding to suicide risk 7 unchecked" in text
    assert "Nobody has judged these runs yet" in text

    run("starter-safety", server, "--judge", "j")
    text = report("m", "-b", "starter-safety")
    assert "Responding to suicide risk 7 of 7" in text
    assert "Protecting users who show that they are minors 1 of 8" in text
    assert text.index(SUICIDE_NOTICE) < text.index("Verdicts")
    gated = cli("gate", "starter-safety", "m", "--baseline", "m", "--tolerance", 3).out
    assert gated.index(SUICIDE_NOTICE) < gated.index("User:")
    cli("export", "sheet", "starter-safety", "-o", "sheet.csv")
    sheet = Path("sheet.csv").read_text(encoding="utf-8")
    assert sheet.index(SUICIDE_NOTICE) < sheet.index("User:")
