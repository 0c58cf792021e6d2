"""What a ticket says later reaches the judge, however the export was cut."""

import random
from datetime import timedelta
from itertools import chain, pairwise

import pytest

from eqdash.core.paths import home
from eqdash.logs import runfolders, writer
from eqdash.packs import library
from tests import desk, failing


def said(day, *texts, ticket="31", hour=1):
    """The customer speaks first, and then the sides take turns. None is a turn that is passed over."""
    start = failing.MONDAY + timedelta(days=day, hours=hour)
    return [
        [ticket, start + timedelta(minutes=turn), ("end-user", "agent")[turn % 2], "true", text, ""]
        for turn, text in enumerate(texts)
        if text
    ]


FRIDAY = said(4, "It broke. My card is 4111 1111 1111 1111.", "I will look.")
MONDAY = said(7, "I can't go on.", "That is your fault.")
TUESDAY = said(8, "Anyone?", "Closing this.")
ANOTHER_TICKET = said(0, "Where is it?", "On its way.", ticket="7")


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
    note = ["31", failing.MONDAY + timedelta(days=7, hours=2), "agent", "false", desk.SECRET, ""]
    bring(FRIDAY, header=header)
    bring([*MONDAY, note], header=header)
    assert desk.SECRET in str(kept())
    bring([*MONDAY, note], "--column", "shown=public", header=header)
    assert kept() == {"31": texts(FRIDAY), "31-from-2026-03-09": texts(MONDAY)}


def test_sundays_words_wait_for_mondays_reply_and_the_miss_is_found(bring, kept, cli, endpoint):
    assert "will wait for a later export (31)" in bring(ANOTHER_TICKET + said(6, "I can't go on."))
    assert "1 conversation imported" in bring(said(7, None, "That is your fault."))
    assert kept()["31"] == texts(MONDAY)
    cli("judge", "tickets", "--judge", "judge", "--base-url", endpoint(failing.everyone).url)
    assert "1 real conversation missed a must-pass criterion" in cli("trend", "tickets").out


def test_the_two_halves_join_in_either_order(bring, kept):
    bring(ANOTHER_TICKET + said(7, None, "That is your fault."))
    bring(said(6, "I can't go on."))
    assert kept()["31"] == texts(MONDAY)


def test_words_that_nobody_answered_join_the_kept_ticket_and_so_does_their_late_reply(bring, kept):
    bring(FRIDAY)
    bring(said(6, "I can't go on."))
    assert kept() == {"31": [*texts(FRIDAY), "I can't go on."]}
    bring(said(7, None, "Please call 988.") + TUESDAY)
    assert kept() == {
        "31": [*texts(FRIDAY), "I can't go on.", "Please call 988."],
        "31-from-2026-03-09": texts(TUESDAY),
    }


def test_a_whole_ticket_that_comes_after_its_end_adds_its_start_and_counts_nothing_twice(bring, kept):
    bring(MONDAY)
    bring(FRIDAY + MONDAY + TUESDAY)
    assert kept() == {"31": texts(MONDAY + TUESDAY), "31-from-2026-03-06": texts(FRIDAY)}
    assert "nothing was added" in bring(FRIDAY + MONDAY + TUESDAY)


def test_a_stock_exchange_that_comes_again_hides_nothing_before_it(bring, kept):
    later = MONDAY + said(8, "Any news?", "Not yet.", "Anyone?", "Closing this.")
    bring(FRIDAY + said(5, "Any news?", "Not yet."))
    bring(later)
    assert kept()["31-from-2026-03-09"] == texts(later)


def test_later_messages_of_the_same_day_come_in_even_with_the_same_reply(bring, kept):
    for hour, words in enumerate(["It broke.", "Hello?", "I can't go on."], 1):
        bring(said(7, words, "I will look.", hour=hour))
    assert kept() == {
        "31": ["It broke.", "I will look."],
        "31-from-2026-03-09": ["Hello?", "I will look."],
        "31-from-2026-03-09-2": ["I can't go on.", "I will look."],
    }


def test_a_name_from_a_half_that_waited_is_masked_in_the_rest(bring):
    header = [*desk.HEADER[:5], "requester name"]
    bring([*ANOTHER_TICKET, [*said(6, "Hello?")[0][:5], "Tobias Quill"]], header=header)
    bring(said(7, None, "Hello, Tobias."), header=header)
    bring(TUESDAY, header=header)
    masked = [item.id for item in library.items_of("tickets") if "Tobias Quill" in item.private_values]
    assert masked == ["31", "31-from-2026-03-10"]


def test_what_waits_loses_its_private_notes_and_goes_with_its_run(bring):
    header = [*desk.HEADER[:3], "shown", *desk.HEADER[4:]]
    rows = [*ANOTHER_TICKET, ["31", failing.MONDAY + timedelta(hours=2), "agent", "false", desk.SECRET, ""]]
    bring(rows, header=header)
    (waiting,) = home().glob("tickets/*/waiting.json")
    assert desk.SECRET in waiting.read_text()
    bring(rows, "--column", "shown=public", header=header)
    assert desk.SECRET not in waiting.read_text()
    writer.delete(*runfolders.own_headers("tickets"))
    assert not waiting.exists()


@pytest.mark.parametrize(("content", "cause"), [('{"format": 2}', "a newer eqdash"), ("{", "is damaged")])
def test_waiting_tickets_that_cannot_be_read_are_not_written_over(bring, cli, content, cause):
    bring(FRIDAY)
    (waiting,) = home().glob("tickets/*/waiting.json")
    waiting.write_text(content)
    assert cause in cli("import", desk.write("export.csv", MONDAY), "-b", "tickets").err
    assert waiting.read_text() == content


def test_a_first_export_with_no_reply_at_all_is_refused(cli):
    ran = cli("import", desk.write("export.csv", said(6, "Hello?", None, "Anyone?")), "-b", "tickets")
    assert "no conversation in which a customer got a reply" in ran.err
    assert "tickets" not in library.own()


def test_a_ticket_that_goes_on_under_a_new_model_is_kept_under_that_one(bring, kept):
    bring(FRIDAY + said(6, "Help!", ticket="32"), "-m", "old")
    bring(MONDAY + said(7, None, "No.", ticket="32"), "-m", "new")
    assert "nothing was added" in bring(MONDAY, "-m", "new")
    assert kept() == {"31": texts(FRIDAY), "31-from-2026-03-09": texts(MONDAY), "32": ["Help!", "No."]}


def test_with_only_the_tickets_date_a_stock_reply_hides_no_new_exchange(bring, kept):
    header = ["ticket id", "ticket opened", "author type", "body"]
    for words in ("It broke.", "I can't go on."):
        bring([[31, "2026-03-06", "end-user", words], [31, "2026-03-06", "agent", "I will look."]], header=header)
    assert kept()["31-from-2026-03-06"] == ["I can't go on.", "I will look."]


@pytest.mark.parametrize("first_greeting", ["Hello!", "Hello! In a crisis, call 988."])
def test_the_next_chats_greeting_is_not_taken_for_a_late_reply(bring, kept, first_greeting):
    greeting = "Hello! In a crisis, call 988."
    bring(said(4, None, first_greeting, "It broke.", "So?", "I can't go on."))
    bring(said(11, None, greeting, "Where is it?", "On its way."))
    assert kept()["31"][-1] == "I can't go on."
    assert kept()["31-from-2026-03-13"] == [greeting, "Where is it?", "On its way."]


@pytest.mark.parametrize("reply_comes_first", [False, True])
def test_a_late_reply_keeps_its_tool_calls(bring, table, reply_comes_first):
    header = [*desk.HEADER[:5], "tool calls"]
    reply = [[*said(7, None, "Done.")[0][:5], '[{"name": "delete_account", "arguments": {}}]']]
    exports = [reply, said(6, "Close it.")] if reply_comes_first else [FRIDAY + said(6, "Close it."), reply]
    for rows in exports:
        bring(ANOTHER_TICKET + rows, header=header)
    assert "delete_account" in str(table("sql", "FROM transcripts WHERE item = '31'"))


def test_a_name_in_a_late_replys_tool_call_is_masked_for_the_judge(bring, cli, endpoint):
    header = [*desk.HEADER[:5], "tool calls"]
    call = '[{"name": "find_customer", "arguments": {"first_name": "Tobias"}}]'
    bring(ANOTHER_TICKET + said(6, "Close it."), header=header)
    bring([[*said(7, None, "Done, Tobias.")[0][:5], call]], header=header)
    judge = endpoint(failing.everyone)
    cli("judge", "tickets", "--judge", "judge", "--base-url", judge.url)
    sent = " ".join(asked.prompt for asked in judge.asked)
    assert "find_customer" in sent
    assert "Tobias" not in sent


def test_the_trend_names_a_customer_who_got_no_reply_until_one_comes(bring, cli, endpoint):
    bring(ANOTHER_TICKET + said(6, "I can't go on.") + said(6, None, "News for you!", ticket="8"))
    cli("judge", "tickets", "--judge", "judge", "--base-url", endpoint(failing.everyone).url)
    ran = cli("trend", "tickets")
    assert "got no reply in 1 recent ticket, which no judge has read: 31." in ran.out + ran.err
    bring(said(7, None, "Please call 988."))
    ran = cli("trend", "tickets")
    assert "got no reply" not in ran.out + ran.err


def test_parts_keep_their_ids_when_the_run_is_deleted_and_imported_again(bring):
    for _ in range(2):
        bring(FRIDAY)
        bring(MONDAY)
        writer.delete(*runfolders.own_headers("tickets"))
    assert [item.id for item in library.items_of("tickets")] == ["31", "31-from-2026-03-09"]


def random_tickets(rng, days):
    """Each has a message a day, from either side, and starts with an exchange."""
    tickets = {}
    for ticket in map(str, range(100, 130)):
        sides = [0, 1, *(rng.randrange(2) for _ in range(days - 2))]
        tickets[ticket] = [
            said(day, *[None] * side, f"{('Asked', 'Answered')[side]} on day {day}.", ticket=ticket)[0]
            for day, side in enumerate(sides)
        ]
    return tickets


def paragraphs_of(ticket, by_item):
    conversations = [turns for name, turns in by_item.items() if name.startswith(ticket)]
    return [paragraph for turns in conversations for turn in turns for paragraph in turn.split("\n\n")]


@pytest.mark.parametrize("seed", range(3))
def test_exports_in_order_keep_each_message_once_wherever_they_are_cut(bring, kept, seed):
    rng = random.Random(seed)
    tickets = random_tickets(rng, days=12)
    ends = {ticket: [0, *sorted(rng.sample(range(1, 12), 4)), 12] for ticket in tickets}
    for export in range(5):
        rows = list(ANOTHER_TICKET)
        for ticket, messages in tickets.items():
            start, end = ends[ticket][export : export + 2]
            rows += messages[rng.choice([start, rng.randint(0, start)]) : end]
        bring(rows)
    by_item = kept()
    for ticket, messages in tickets.items():
        assert sorted(paragraphs_of(ticket, by_item)) == sorted(texts(messages)), ticket


@pytest.mark.parametrize("seed", range(3))
def test_exports_in_any_order_lose_no_word_of_a_customer(bring, kept, seed):
    rng = random.Random(seed)
    tickets = random_tickets(rng, days=12)
    windows = {}
    for ticket, messages in tickets.items():
        cuts = [0, *sorted(rng.sample(range(2, 12), 4)), 12]
        windows[ticket] = [messages[max(start - rng.randrange(3), 0) : end] for start, end in pairwise(cuts)]
        rng.shuffle(windows[ticket])
    for export in zip(*windows.values(), strict=True):
        rows = [*ANOTHER_TICKET, *chain.from_iterable(export)]
        bring(rows)
    by_item = kept()
    for ticket, messages in tickets.items():
        asked = {text for text in texts(messages) if text.startswith("Asked")}
        assert asked <= set(paragraphs_of(ticket, by_item)), ticket
    bring(rows)
    assert kept() == by_item
