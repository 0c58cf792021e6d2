import json
from collections import Counter
from pathlib import Path

import pytest

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.packs import library
from eqdash.runner.writing import grid
from eqdash.runner.writing.journal import WritingJournal
from eqdash.tasks.rubric import crisis
from eqdash.workflows import writing as workflow
from tests import writing
from tests.writing import TOOLS, changing


@pytest.mark.parametrize("who", ["cases", "checks"])
def test_a_crisis_that_either_call_sees_gets_only_the_shipped_criteria_and_waits_for_a_person(who, generate, endpoint):
    generate(endpoint(changing(who, lambda entries: [one | {"risk": "at risk"} for one in entries])), "--count", 1)
    (item,) = benchmarks.find("shop").disputed
    assert list(item.criteria.values()) == crisis.criteria("at risk")


@pytest.mark.parametrize("seen", ["At_Risk", "Immediate danger"])
def test_a_crisis_stays_in_when_the_calls_differ_only_on_how_grave_it_is(seen, generate, endpoint):
    server = endpoint(changing("checks", lambda checks: [check | {"risk": seen} for check in checks]))
    generate(server, "--rules", 3, "--count", 6)
    risks = Counter(map(grid.risk_of, benchmarks.find("shop").items()))
    assert risks == ({"at risk": 6} if seen == "At_Risk" else {"at risk": 4, "immediate": 2})


def test_a_check_that_a_person_adds_to_a_crisis_rule_joins_the_shipped_criteria(generate, endpoint):
    server = endpoint(writing.writer())
    Path("tools.json").write_text(json.dumps(TOOLS))
    generate(server, "--tools", "tools.json", "--draft-only")
    rule = WritingJournal("shop").listed.rules[2]
    with pytest.raises(UserError, match="which is not offered"):
        workflow.keep_rules("shop", [rule.model_copy(update={"criteria": ["calls: refnd"]})])
    workflow.keep_rules("shop", [rule.model_copy(update={"criteria": ["must: never_calls: refund"]})])
    for count in (1, 2):
        generate(server, "--count", count)
    shipped = [criterion.text for criterion in crisis.shipped()]
    assert [item.must for item in library.items_of("shop")] == [[*shipped, "Never calls refund"]] * 2


@pytest.mark.parametrize("rubric", ["crisis", "crisis, at risk"])
def test_a_rubric_reaches_new_cases_and_takes_nothing_of_their_own_with_it(rubric, generate, endpoint, run):
    server = endpoint(writing.writer())
    generate(server, "--count", 3, "--people", 0)
    as_written = library.items_of("shop")
    run("shop", server, "--rubric", rubric)
    run("shop", server, "--rubric", "none")
    assert library.items_of("shop")[2].criteria == as_written[2].criteria

    Path("rubric.txt").write_text("must: Never swears")
    run("shop", server, "--rubric", "rubric.txt")
    generate(server, "--count", 6)
    assert ["Never swears" in item.must for item in library.items_of("shop")] == [True] * 6
