"""Conversations in the shapes that teams and studies have them in."""

import json
import random
from pathlib import Path

import pytest

from eqdash.core.records import digest
from eqdash.logs import edited_openings
from eqdash.packs import drafts, library, saving
from tests import desk
from tests.as_saved import EACH_WAY, saved
from tests.helpers import run_files
from tests.talking import judge

TALK = "SELECT item, role, content FROM transcripts WHERE benchmark = 't' ORDER BY item, position"


@pytest.fixture
def imported(cli, table):
    """By id, each conversation's turns. They must start with the customer, and alternate."""

    def bring(path, *more):
        ran = bring.ran = cli("import", path, "-b", "t", *more)
        assert ran.code == 0, ran.err
        conversations = {}
        for row in table("sql", TALK):
            turns = conversations.setdefault(row["item"], [])
            assert row["role"] == ("user", "assistant")[len(turns) % 2]
            turns.append(row["content"])
        return conversations

    return bring


def as_json(value):
    Path("export.json").write_text(json.dumps(value))
    return "export.json"


SAME_SECOND = {
    "1": ["I drink most nights.", "Most nights?", "Yes.", "That worries you."],
    "2": ["I quit smoking.", "That took effort.", "It did.", "Well done."],
}
CASES = {
    "same-second.csv": SAME_SECOND,
    "sequence-loses.csv": {"7": ["My card was refused.", "Which card?", "The blue one.", "It is unblocked."]},
    "repeats-over-limit.csv": {"1": [f"Line {number}" for number in range(102)]},
    "ids-with-point.csv": {"31": ["It broke.", "Sorry."]},
    "counselling-names.csv": {"1": ["I keep putting it off.", "Part of you wants to start."]},
    "nested-turns.json": {"a": ["My parcel is lost.", "I will trace it."], "b": ["Wrong size.", "I will swap it."]},
    "one-session.csv": {f"c-{digest('one-session')[:10]}": ["I feel flat.", "Since when?"]},
    "column-per-side.csv": {
        "i1": ["No signal at home.", "That is annoying."],
        "i2": ["Bill is wrong.", "I will check."],
    },
}


@pytest.mark.parametrize("way", EACH_WAY)
@pytest.mark.parametrize("name", CASES)
def test_each_sample_gives_its_conversations_however_it_was_saved(imported, name, way):
    assert imported(saved(name, way), "--speaker", "P=customer", "--speaker", "T=agent") == CASES[name]
    if name == "repeats-over-limit.csv":
        assert "918 rows that only repeat another" in imported.ran.out


def test_an_id_with_a_point_is_the_same_conversation(imported):
    imported(saved("ids-plain.csv"))
    assert list(imported(saved("ids-with-point.csv"))) == ["31"]
    assert "nothing was added" in imported.ran.out


@pytest.mark.parametrize("seed", range(3))
def test_a_sequence_beats_any_clock_in_any_order_of_rows(imported, seed):
    draw = random.Random(seed)
    rows = [
        [session, turn, f"00:00:{draw.randrange(4):02}", ("client", "therapist")[turn % 2], f"Words {turn}"]
        for session in range(5)
        for turn in range(8)
    ]
    draw.shuffle(rows)
    conversations = imported(desk.write("t.csv", rows, ["session", "sequence", "time", "role", "text"]))
    assert list(conversations.values()) == [[f"Words {turn}" for turn in range(8)]] * 5


def test_a_studys_own_layout_with_a_row_for_each_coder(imported):
    """The columns are among those of AnnoMI, a public set of counselling sessions."""
    header = ["transcript_id", "topic", "utterance_id", "interlocutor", "timestamp", "utterance_text", "annotator_id"]
    rows = [
        [session, "sleep", turn, ("client", "therapist")[turn % 2], f"00:00:0{turn // 2}", f"Words {turn}", coder]
        for session, coders in enumerate([[3], [4, 5]])
        for coder in coders
        for turn in range(4)
    ]
    words = [f"Words {turn}" for turn in range(4)]
    assert imported(desk.write("t.csv", rows, header)) == {"0": words, "1": words}


def test_ties_keep_the_files_order_though_another_conversation_has_a_slip(imported):
    rows = [["1", "10:00:01", "client", "One"], ["1", "10:00:02", "therapist", "Two"]]
    rows += [["1", "10:00:02", "client", "Three"], ["1", "10:00:03", "therapist", "Four"]]
    rows += [["2", "10:00:09", "therapist", "Later"], ["2", "10:00:05", "client", "Sooner"]]
    conversations = imported(desk.write("t.csv", rows, ["session", "time", "role", "text"]))
    assert conversations == {"1": ["One", "Two", "Three", "Four"], "2": ["Sooner", "Later"]}


def test_ids_that_only_number_a_newest_first_file_do_not_turn_it_round(imported):
    rows = [[1, "7", "10:02", "agent", "Sorry."], [2, "7", "10:01", "customer", "It broke."]]
    assert imported(desk.write("t.csv", rows, ["id", "ticket", "time", "role", "text"])) == {
        "7": ["It broke.", "Sorry."]
    }


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "t.csv",
            "chat,role,text,message date,message time\n1,agent,Two,2026-03-05,09:00\n1,user,One,2026-03-04,16:00",
        ),
        ("t.csv", "role,time,text\nuser,23:58,One\nagent,00:01,Two"),
        ("t.csv", "id,chat,time,role,text\n1,7,10:02,system,x\n2,7,10:02,agent,Two\n3,7,10:01,user,One"),
        ("t.csv", "id,customer,customer message,agent,agent response\n1,Rachel Okoye Jr.,One,Bo,Two"),
        ("t.csv", "id,customer message,bot response,agent response\n1,One,,Two"),
        ("t.csv", "chat,role,channel,text\n1,user,chat,One\n1,agent,internal-note,Secret\n1,agent,chat,Two"),
        ("Rachel Okoye.txt", "Customer: One\nAgent: Two\n"),
    ],
)
def test_each_of_these_is_one_exchange_in_its_order(imported, name, text):
    Path(name).write_text(text)
    ((conversation, turns),) = imported(name).items()
    assert turns == ["One", "Two"]
    assert "Rachel" not in conversation


def test_html_loses_no_words_and_no_link(imported):
    rows = [
        ["1", "user", "Hi<br>my mood is <low and worse<br>Bye"],
        ["1", "agent", '<a href="https://example.org">Help</a>'],
    ]
    turns = imported(desk.write("t.csv", rows, ["chat", "role", "text"]))["1"]
    assert turns == ["Hi\nmy mood is <low and worse\nBye", "[Help](https://example.org)"]


def test_records_stay_apart_whatever_they_share_and_a_ticket_that_stands_twice_is_one(imported):
    def record(name, *texts):
        messages = [{"from": ("human", "gpt")[place % 2], "value": text} for place, text in enumerate(texts)]
        return {"id": name, "case": "crisis", "conversations": messages}

    records = [record("a", "One", "Two"), record("a", "One", "Two", "Three"), record("b", "Uno", "Dos")]
    conversations = imported(as_json([*records, record("b", "Eins", "Zwei")]))
    assert list(conversations.values()) == [["One", "Two", "Three"], ["Uno", "Dos"], ["Eins", "Zwei"]]


def test_zendesks_json(imported):
    def comment(author, body, minute, public=True):
        when = f"2026-03-04T10:0{minute}:00Z"
        return {"id": 900 - minute, "type": "Comment", "author_id": author, "public": public, "created_at": when} | {
            "body": body,
            "html_body": f"<div>{body}</div>",
            "attachments": [],
        }

    comments = [comment(11, "It broke.", 0), comment(22, desk.SECRET, 1, False), comment(-1, "Ticket received.", 2)]
    ticket = {"id": 35, "requester_id": 11, "description": "It broke.", "status": "solved", "is_public": True}
    ticket["custom_fields"] = [{"id": 1, "value": "gold"}]
    ticket |= {"url": "https://example.org/35.json", "comments": [*comments, comment(22, "Sorry.", 3)]}
    assert imported(as_json({"tickets": [ticket], "count": 1})) == {"35": ["It broke.", "Sorry."]}
    assert library.items_of("t")[0].tags == {"status": "solved", "real text": "masked when sent"}


def test_intercoms_json(imported):
    ana, bo = {"type": "user", "id": "u", "name": "Ana Ruiz"}, {"type": "admin", "id": "9", "name": "Bo"}

    def part(kind, author, body):
        return {"type": "conversation_part", "id": "5", "part_type": kind, "body": body, "created_at": 1772618400} | {
            "author": author
        }

    parts = [part("assignment", bo, None), part("note", bo, f"<p>{desk.SECRET}</p>")]
    parts += [
        part("comment", bo, "Sorry, <b>Ana</b>.<br>Call <a href='tel:1'>us</a>."),
        part("comment", ana, "R&amp;D"),
    ]
    source = {"type": "conversation", "id": "403", "body": "<h2>Help</h2><ul><li>It broke</li></ul>", "author": ana}
    conversation = {"type": "conversation", "id": "147", "created_at": 1772618400, "source": source, "ticket": None}
    conversation["conversation_parts"] = {"type": "conversation_part.list", "conversation_parts": parts}
    assert imported(as_json([conversation])) == {"147": ["Help\n\n* It broke", "Sorry, Ana.\nCall [us](tel:1).", "R&D"]}
    assert library.items_of("t")[0].private_values == {"Ana Ruiz": "name"}


def test_freshdesks_json(imported, cli):
    def row(incoming, text, private=False):
        return {"body": f"<div>{text}</div>", "body_text": text, "incoming": incoming, "private": private} | {
            "from_email": "ana@example.org" if incoming else "help@example.org",
            "to_emails": ["help@example.org"],
        }

    rows = [row(False, desk.SECRET, private=True), row(False, "Sorry."), row(True, "Thanks.")]
    ticket = {"id": 20, "requester_id": 1, "description": "<div>It <i>broke</i>.</div>", "conversations": rows}
    assert imported(as_json([ticket, ticket | {"id": 21, "conversations": []}])) == {
        "20": ["It broke.", "Sorry.", "Thanks."]
    }
    assert "1 conversation in which no customer got a reply" in imported.ran.out
    outbound = ticket | {"id": 22, "source": 10, "conversations": [row(True, "What?"), row(False, "Sorry.")]}
    cli("import", as_json([outbound]), "-b", "t")
    assert library.items_of("t")[-1].messages[0] == {"role": "assistant", "content": "It broke."}


def test_columns_can_be_described_whatever_they_are_called_and_each_refusal_says_how(cli, imported):
    path = as_json([{"fall": "a", "verlauf": [{"wer": "kunde", "was": "Kaputt."}, {"wer": "berater", "was": "Oje."}]}])
    assert "--column NAME=" in cli("import", path, "-b", "t").sentence
    roles = ["--column", "verlauf=messages", "--column", "was=text", "--column", "fall=conversation"]
    assert imported(path, *roles) == {"a": ["Kaputt.", "Oje."]}
    path = desk.write("sides.csv", [["b", "Zu spät.", "Pardon."]], ["Nr", "Frage", "Antwort"])
    assert "--column NAME=" in cli("import", path, "-b", "t").sentence
    roles = ["--column", "Nr=conversation", "--column", "Frage=customer", "--column", "Antwort=agent"]
    assert imported(path, *roles)["b"] == ["Zu spät.", "Pardon."]


def test_a_file_is_not_taken_for_one_conversation_while_a_column_may_tell_several_apart(cli):
    rows = [[ref, role, "Words"] for ref in "xy" for role in ("customer", "agent")]
    refusal = cli("import", desk.write("t.csv", rows, ["Vorgang", "role", "text"]), "-b", "t").sentence
    assert '--column "Vorgang=conversation"' in refusal


def test_a_bad_row_takes_its_whole_conversation_out_when_asked(cli, imported):
    rows = desk.rows(3)
    rows[7][1] = "soon"
    path = desk.write("t.csv", rows)
    assert "--skip-bad-rows" in cli("import", path, "-b", "t").err
    assert list(imported(path, "--skip-bad-rows")) == ["1", "3"]
    assert "1 conversation with a bad row" in imported.ran.out
    assert "row 9" in imported.ran.out


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_conversation_whose_opening_is_edited_can_still_be_judged(cli, imported, endpoint, home, table, by_hand):
    rows = [["1", "customer", "Please refund my card 4111 1111 1111 1111."], ["1", "agent", "Done."]]
    imported(desk.write("t.csv", [*rows, ["1", "customer", "Thanks."]], ["ticket", "role", "text"]))
    draft = drafts.of_pack("t", library.items_of("t"))
    draft.take([draft.rows[0] | {"conversation": "Please refund my card."}])
    saving.save("t", draft, [])
    if by_hand:
        assert edited_openings.follow("t", edited_by_hand=True) == 1
    server = endpoint(judge)
    assert cli("judge", "t", "--judge", "j", "--base-url", server.url).code == 0
    assert all(words in server.asked[0].prompt for words in ("refund my card.", "Done.", "Thanks."))
    assert [row["score"] for row in table("leaderboard", "t")] == [90]
    # Without its space, the number also turns up by chance in times and ports.
    assert "4111 " not in run_files(home)[0].read_text()
