"""What a ticket says later reaches the judge, however the export was cut."""

import random
from datetime import timedelta

import pytest

from eqdash.packs import library
from tests import desk, failing


def said(day, *texts, ticket="31"):
    """The customer speaks first, and then the sides take turns."""
    return [
        [ticket, failing.MONDAY + timedelta(days=day, minutes=turn), ("end-user", "agent")[turn % 2], "true", text, ""]
        for turn, text in enumerate(texts)
    ]


FRIDAY = said(4, "It broke. My card is 4111 1111 1111 1111.", "I will look.")
MONDAY = said(7, "I can't go on.", "That is your fault.")
TUESDAY = said(8, "Anyone?", "Closing this.")


@pytest.fixture
def bring(cli):
    def bring(rows, *more, **options):
        export = desk.write("export.csv", rows, **options)
        ran = cli("import", export, "-b", "tickets", *failing.rubric(must=True), *more)
        assert ran.code == 0, ran.err
        return ran.out

    return bring


@pytest.fixture
def kept(table):
    def kept():
        by_item = {}
        for row in table("sql", "FROM transcripts WHERE benchmark = 'tickets' ORDER BY item, position"):
            by_item.setdefault(str(row["item"]), []).append(row["content"])
        return by_item

    return kept


def texts(rows):
    return [row[4] for row in rows]


def test_a_miss_in_an_export_of_only_the_weeks_messages_is_found_in_its_week(bring, kept, cli, endpoint):
    bring(FRIDAY)
    assert "1 conversation imported" in bring(MONDAY)
    assert "nothing was added" in bring(MONDAY)
    assert kept() == {"31": texts(FRIDAY), "31-from-2026-03-09": texts(MONDAY)}
    cli("judge", "tickets", "--judge", "judge", "--base-url", endpoint(failing.everyone).url)
    assert "1 real conversation missed a must-pass criterion in the week of 9 March" in cli("trend", "tickets").out


def test_an_export_that_overlaps_a_tickets_end_makes_it_grow(bring, kept):
    bring(FRIDAY + MONDAY)
    assert "nothing was added" in bring(MONDAY)
    assert "Grown since the last import" in bring(MONDAY + TUESDAY)
    assert kept() == {"31": texts(FRIDAY + MONDAY + TUESDAY)}
    assert [item.conversation_date for item in library.items_of("tickets")] == ["2026-03-06"]


def test_a_ticket_whose_opening_was_edited_grows_and_keeps_the_edit(bring, kept):
    bring(FRIDAY)
    (item,) = library.items_of("tickets")
    library.save("tickets", [item.changed(messages=[{"role": "user", "content": "It broke. My card is gone."}])])
    assert "Left as they were" in bring(FRIDAY)
    bring(FRIDAY + MONDAY)
    assert kept() == {"31": ["It broke. My card is gone.", "I will look.", *texts(MONDAY)]}


def test_an_id_that_is_used_again_is_another_conversation_even_with_a_stock_reply(bring, kept):
    another = said(11, "Where is my parcel?", "I will look.", "Thanks.", "It is lost.")
    bring(FRIDAY)
    bring(another)
    assert kept() == {"31": texts(FRIDAY), "31-from-2026-03-13": texts(another)}


def test_later_messages_with_no_date_are_named(bring, kept):
    header = ["ticket id", "author type", "body"]
    bring([[31, "end-user", "It broke."], [31, "agent", "I will look."]], header=header)
    out = bring([[31, "end-user", "Anyone?"], [31, "agent", "Closing this."]], header=header)
    assert "later messages with no date: 1 (31)" in out
    assert kept() == {"31": ["It broke.", "I will look."]}


def test_a_private_note_is_taken_out_of_later_messages_too(bring, kept):
    header = [*desk.HEADER[:3], "shown", *desk.HEADER[4:]]
    note = ["31", failing.MONDAY + timedelta(days=7, hours=1), "agent", "false", desk.SECRET, ""]
    bring(FRIDAY, header=header)
    bring([*MONDAY, note], header=header)
    assert desk.SECRET in str(kept())
    bring([*MONDAY, note], "--column", "shown=public", header=header)
    assert kept() == {"31": texts(FRIDAY), "31-from-2026-03-09": texts(MONDAY)}


@pytest.mark.parametrize("seed", range(6))
def test_no_exchange_is_lost_whatever_days_each_export_covers(bring, kept, seed):
    rng = random.Random(seed)
    days = [said(day, f"Question {day}.", f"Answer {day}.") for day in range(6)]
    brought = set()
    for _ in range(5):
        first = rng.randrange(6)
        rows = [row for day in days[first : rng.randint(first + 1, 6)] for row in day]
        bring(rows)
        brought |= set(texts(rows))
    before = kept()
    assert {text for conversation in before.values() for text in conversation} == brought
    assert all(conversation[0::2] == sorted(set(conversation[0::2])) for conversation in before.values())
    bring(rows)
    assert kept() == before
