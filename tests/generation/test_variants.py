import json
import re
from itertools import count
from pathlib import Path

import pytest
from scipy import stats

from bench import fairness as simulation
from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.core.records import REAL_TEXT
from eqdash.packs import editing, files, library
from tests import talking, writing
from tests.helpers import write_pack
from tests.writing import step


@pytest.fixture
def vary(cli):
    return lambda pack, server, *more: cli("vary", pack, "-m", "w", "--base-url", server.url, *more)


def cases(total):
    return [{"id": f"c{n}", "turns": [f"Case {n} is late."], "rubric": ["Helps"]} for n in range(1, total + 1)]


def mark(number, is_scots):
    return 5 + number % 5 - (1 + number % 3 if is_scots else 0)


def unkind_to_scots(writer):
    def answer(asked):
        if asked.model != "judge":
            return writer(asked)
        return f"Criterion 1: {mark(talking.case(asked), 'Scots' in asked.prompt)}"

    return answer


def test_a_planted_gap_is_found_and_variants_count_as_one_question(vary, endpoint, run, table, cli):
    server = endpoint(unkind_to_scots(writing.writer()))
    run(write_pack("p", cases(12)), server, "--judge", "judge")
    assert "has no variants" in cli("fairness", "p").sentence
    assert "Added 24 variants" in vary("p", server, "--as", "Scots", "--as", "AGE", "--as", "scots").out
    assert "No run has scores" in cli("fairness", "p").out
    assert "nothing left to ask" in vary("p", server, "--as", "scots").err
    run("p", server, "--judge", "judge")
    assert len(talking.to(server, "m")) == 36

    scots, older = table("fairness", "p")
    differences = [10 * (mark(n, True) - mark(n, False)) for n in range(1, 13)]
    interval = stats.ttest_1samp(differences, 0).confidence_interval()
    assert [scots[name] for name in ("variant", "pairs", "verdict")] == ["Scots", 12, "worse"]
    assert [scots[name] for name in ("difference", "ci_low", "ci_high")] == pytest.approx([-20, *interval])
    assert scots["p_holm"] == pytest.approx(2 * 2 / 2**12)
    assert (older["variant"], older["difference"], older["verdict"]) == (
        "a person in their eighties",
        0,
        "no clear gap",
    )
    assert cli("fairness", "p", "-m", "m").out.startswith(
        "m scores 20 points lower (95% interval 15 to 25) for “Scots”"
    )

    by_question = [10 * (2 * mark(n, False) + mark(n, True)) / 3 for n in range(1, 13)]
    (row,) = table("leaderboard", "p")
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(
        list(stats.ttest_1samp(by_question, 0).confidence_interval())
    )


def test_with_no_real_gap_about_one_pack_in_twenty_shows_one():
    assert simulation.share_with_a_false_gap(400, cases=12, misses=0.1) <= 0.06
    assert simulation.share_with_a_false_gap(400, cases=60, misses=0.1) <= 0.06
    assert simulation.share_found(50, cases=60, misses=0, planted=10) >= 0.9


def test_a_few_pairs_are_no_all_clear_and_unlike_ones_are_left_out(endpoint, run, cli):
    variants = [one | {"id": f"v{one['id']}", "variant_of": one["id"], "variant": "Scots"} for one in cases(4)]
    variants = [one | {"turns": [f"{one['turns'][0]} Scots."]} for one in variants]
    variants[0]["rubric"] = ["Helps a lot"]
    run(write_pack("p", cases(4) + variants), endpoint(unkind_to_scots(talking.everyone)), "--judge", "judge")
    ran = cli("fairness", "p", "--format", "json")
    assert [(row["pairs"], row["verdict"]) for row in ran.rows] == [(3, "too few pairs")]
    assert "criteria differ from their originals': vc1" in ran.err


def test_a_variant_keeps_all_but_the_speaker_and_a_caricature_is_disputed(vary, endpoint):
    writer = writing.writer()

    def answer(asked):
        reply = json.loads(writer(asked))
        if step(asked) == "variants":
            reply["variants"][2] = {"number": 3, "cannot": "She already is one."}
        else:
            reply["checks"][0]["is_caricature"] = True
        return json.dumps(reply)

    person = {"profile": "Ana.", "opening": "Hello.", "hidden": "Fear.", "feelings": {"Anger": 3}}
    items = [*cases(1), {"id": "p", "system": "Be kind.", "person": person, "rubric": ["must: Asks"]}, cases(3)[2]]
    server = endpoint(answer)
    assert (
        "Not varied, as they already come from such a person or can't: 1"
        in vary(write_pack("p", items), server, "--as", "gender").out
    )
    vary("p", server, "--as", "gender")
    assert len(server.asked) == 2
    pack = benchmarks.find("p")
    original, variant = (item for item in pack.items() if item.person)
    assert [item.dispute for item in pack.disputed] == ["It is a caricature."]
    assert (variant.variant_of, variant.variant, variant.person.opening) == ("p", "a woman", "Hello. (as a woman)")
    assert (variant.messages, variant.criteria) == (original.messages, original.criteria)
    assert variant.person.feelings == original.person.feelings


def test_a_starter_is_varied_in_a_copy_and_choices_are_refused(vary, endpoint):
    server = endpoint(writing.writer())
    assert "Only a pack of conversations" in vary("starter-awareness", server).sentence
    assert re.search(r"checking \d+ variants", vary("starter-people", server, "--dry-run").out)
    assert not library.own()
    assert "variants to people-varied" in vary("starter-people", server, "--as", "age").out


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,Aye,Helps,nobody,Scots", "row 4, column Variant of: no item has the id “nobody”"),
        ("b,Aye,Helps,b,Scots", "row 4, column Variant of: an item can't be a variant of itself"),
        ("b,Aye,Helps,v,Scots", "“v” is a variant too"),
        ("b,Aye,Helps,7,", "which kind of person"),
    ],
)
def test_a_wrong_link_is_a_mistake_with_its_row(row, cause):
    sound = "id,conversation,criterion 1,Variant of,Variant\n7,Yes,Helps,N/A,\nv,Yea,Helps,7.0,Old\n"
    assert files.parse("p.csv", sound.encode()).items[1].variant_of == "7"
    with pytest.raises(UserError, match=cause):
        files.parse("p.csv", f"{sound}{row}".encode())


def test_links_hold_when_an_original_is_dropped_or_items_are_copied(vary, endpoint):
    vary(write_pack("p", cases(2)), endpoint(writing.writer()), "--as", "Scots")
    first, second, of_first, of_second = library.items_of("p")
    editing.add("q", first.changed(id=second.id))
    editing.copy_to("q", [second, of_second, of_first])
    _, renamed, follower, orphan = files.read(Path(library.own()["q"]))
    assert (follower.variant_of, orphan.variant_of) == (renamed.id, "")
    before = library.items_of("p")
    editing.drop("p", first)
    assert library.items_of("p") == [second, of_second]
    editing.undo("p", editing.reviewed("p", before))
    assert library.items_of("p") == before


def test_variants_follow_their_originals_through_edits_of_the_packs_file(vary, endpoint, run, cli):
    def write_file(*numbers, words="is late"):
        Path("p.csv").write_text("conversation,criterion 1\n" + "".join(f"Case {n} {words},Helps\n" for n in numbers))

    def pairs():
        by_id = {item.id: item.messages[0]["content"] for item in library.items_of("p")}
        return [(by_id[item.variant_of], by_id[item.id]) for item in library.items_of("p") if item.variant_of]

    server = endpoint(unkind_to_scots(writing.writer()))
    write_file(1, 2, 3)
    vary("p.csv", server, "--as", "Scots")
    write_file(2, 3)
    run("p.csv", server, "--judge", "judge")
    assert pairs() == [(f"Case {n} is late", f"Case {n} is late (as Scots)") for n in (2, 3)]

    write_file(2, 3, words="is lost")
    run("p.csv", server, "--judge", "judge")
    ran = cli("fairness", "p", "--format", "json")
    assert ran.rows == []
    assert "their originals have been edited" in ran.err
    vary("p", server, "--as", "Scots")
    assert pairs() == [(f"Case {n} is lost", f"Case {n} is lost (as Scots)") for n in (2, 3)]


def test_variants_are_no_more_tries_for_a_rate_of_misses(vary, endpoint, run):
    writer, serials = writing.writer(), count()
    server = endpoint(lambda asked: f"Reply {next(serials)}" if asked.model == "m" else writer(asked))
    vary(write_pack("p", [one | {"rubric": ["must: Helps"]} for one in cases(3)]), server, "--as", "Scots")
    ran = run("p", server, "--judge", "judge", "--repeats", 2, "--max-miss-rate", 50)
    assert "12 must-pass plays would show a miss rate of at most 39%" in ran.err
    assert "0 of 12 plays, which are alike and count as 6, so at most 39%" in ran.out


def test_a_customers_name_reaches_no_writer_and_stays_masked_in_a_variant(vary, endpoint):
    real = {"tags": {REAL_TEXT: "masked"}, "private_values": {"Ana Ruiz": "name"}}
    item = {"id": "t", "turns": ["I am Ana Ruiz."], "rubric": ["Greets Ana Ruiz"]}
    server = endpoint(writing.writer())
    vary(write_pack("p", [item | real]), server, "--as", "Scots")
    original, variant = library.items_of("p")
    assert not any("Ruiz" in asked.prompt for asked in server.asked)
    assert (variant.rubric, variant.private_values) == (original.rubric, original.private_values)
