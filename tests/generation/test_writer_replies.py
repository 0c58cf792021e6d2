import json

from eqdash import benchmarks
from eqdash.packs import library
from tests import writing
from tests.loopback import completion, error
from tests.writing import changing, step, steps


def test_checks_that_count_from_zero_are_asked_for_again(generate, endpoint):
    server = endpoint(changing("checks", lambda checks: [one | {"number": one["number"] - 1} for one in checks]))
    generate(server, "--count", 3)
    assert (steps(server)["checks"], len(benchmarks.find("shop").disputed)) == (3, 3)


def test_a_part_of_a_sentence_is_shown_as_the_whole_and_loose_criteria_are_read(generate, endpoint):
    rule = {"name": "R", "quote": "promise a refund after 3", "criteria": ["Declines", {"text": "Kind", "must": None}]}
    listed = generate(endpoint(writing.writer(rules=[rule])), "--draft-only").out
    assert f"“{writing.REFUND}”\n    - Declines\n    - Kind\n" in listed


def test_the_schema_is_sent_until_an_endpoint_refuses_it(generate, endpoint):
    writer = writing.writer()
    server = endpoint(lambda asked: error(400, "Unavailable.") if "response_format" in asked.body else writer(asked))
    assert generate(server, "--count", 2).code == 0
    schema = server.asked[0].body["response_format"]["json_schema"]["schema"]
    assert (schema["required"], schema["additionalProperties"]) == (["language", "rules"], False)
    assert "default" not in json.dumps(schema)


def test_what_is_dropped_is_counted_and_ordered_again(generate, endpoint):
    def spoilt(cases):
        if len(cases) < 5:
            return cases
        return [cases[0], cases[1] | {"turns": [cases[0]["turns"][0].upper(), "well?"]}, "junk", *cases[3:]]

    server = endpoint(changing("cases", spoilt))
    ran = generate(server, "--count", 5, "--people", 0)
    assert "Dropped: 1 unusable and 1 near-duplicate" in ran.out
    assert (len(library.items_of("shop")), steps(server)["cases"]) == (5, 2)
    assert "Case 1 " in [asked for asked in server.asked if step(asked) == "cases"][1].prompt


def test_a_reply_that_was_cut_off_keeps_its_whole_cases(generate, endpoint):
    writer = writing.writer()
    server = endpoint(
        lambda asked: completion(writer(asked)[:-40], "length") if len(server.asked) == 2 else writer(asked)
    )
    assert "Dropped: 1 unusable" in generate(server, "--count", 4, "--people", 0).out
    assert len(library.items_of("shop")) == 4


def test_cases_that_cant_be_checked_wait_for_a_person_and_a_weak_writer_is_named(generate, endpoint, run):
    ran = generate(endpoint(changing("cases", lambda cases: ["junk"])), "--count", 2)
    assert ran.code == 1
    assert "try a stronger model" in ran.err
    server = endpoint(changing("checks", lambda checks: []))
    assert generate(server, "--count", 2).code == 0
    assert len(benchmarks.find("shop").disputed) == 2
    assert "Every item of shop is disputed" in run("shop", server).sentence
