"""A help desk's export, with a row for each message."""

import json
import random
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eqdash.core import limits, masking, tables
from eqdash.endpoints import presets
from eqdash.packs.check import item_from
from eqdash.runner import probe
from tests import desk
from tests.helpers import until
from tests.talking import whole

TALK = "SELECT item, role, content FROM transcripts WHERE benchmark = '{}' ORDER BY item, position"


@pytest.fixture
def imported(cli, table):
    def bring(path, *more, name="tickets"):
        ran = bring.ran = cli("import", path, "--benchmark", name, *more)
        assert ran.code == 0, ran.err
        return [tuple(row.values()) for row in table("sql", TALK.format(name))]

    return bring


def files_in(home):
    return {path: path.read_bytes() for folder in ("runs", "packs") for path in (home / folder).glob("*.jsonl")}


def test_an_export_becomes_a_pack_and_a_run_without_its_private_notes(imported, home, table):
    found = imported(desk.write("t.csv", desk.rows(2)))
    assert [each[1:] for each in found[:4]] == [
        ("user", f"Ticket 1: my café's order is late.\n\n{desk.rows(1)[1][4]}"),
        ("assistant", "Sorry about that. Warmth 3."),
        ("user", "That does not help."),
        ("assistant", "A new one is on its way."),
    ]
    assert "2 conversations imported" in imported.ran.out and "Left out: 2 private notes." in imported.ran.out
    assert not any(desk.SECRET.encode() in data for data in files_in(home).values())
    assert [row["value"] for row in table("leaderboard", "tickets", "--by", "channel")] == ["email", "chat"]


@pytest.mark.parametrize(
    "how",
    [
        {"separator": ";", "encoding": "cp1252", "dates": "%d.%m.%Y %H:%M"},
        {"separator": "\t", "encoding": "utf-16", "dates": "%m/%d/%Y %I:%M %p"},
        {"encoding": "utf-8-sig", "dates": "%d/%m/%y %H:%M:%S", "header": [name.upper() for name in desk.HEADER]},
        {"dates": "%b %d, %Y %I:%M %p EST"},
        {"dates": "%a, %d %B %Y %H:%M:%S +0100"},
        {"dates": "%Y/%m/%d %H:%M"},
        {"dates": "%s"},
        {"dates": "%s000", "header": ["conversation_id", "timestamp", "role", "is_public", "text", "channel"]},
    ],
    ids=str,
)
@pytest.mark.slow
def test_shuffled_rows_and_other_spellings_give_the_same_conversations(imported, how):
    clean, lines = imported(desk.write("t.csv", desk.rows(6))), desk.rows(6)
    random.Random(0).shuffle(lines)
    loud = [[*line[:2], line[2].upper(), line[3].title(), *line[4:]] for line in lines]
    assert imported(desk.write("other.csv", [[], *loud], **how), name="other") == clean


@pytest.mark.slow
def test_a_workbook_and_json_lines_give_the_same_conversations(imported):
    clean = imported(desk.write("t.csv", desk.rows(3)))
    lines = [[str(cell) for cell in line] for line in reversed(desk.rows(3))]
    Path("t.xlsx").write_bytes(tables.written(["Last week"], [[], desk.HEADER, *lines], "xlsx"))
    Path("t.jsonl").write_text("\n".join(json.dumps(dict(zip(desk.HEADER, line, strict=True))) for line in lines))
    assert imported("t.xlsx", name="book") == imported("t.jsonl", name="lines") == clean


@pytest.mark.slow
def test_messages_in_one_minute_keep_a_sorted_files_order_or_follow_their_ids(imported):
    said = [("customer", "One"), ("agent", "Two"), ("customer", "Three"), ("agent", "Four")]
    lines = [["7", f"2026-03-04 10:1{n // 3}", *each, 100 + n] for n, each in enumerate(said)]
    header, texts = ["chat id", "time", "sender", "message", "message id"], [text for _, text in said]
    for name, order, width in (("up", [0, 1, 2, 3], 4), ("down", [3, 2, 1, 0], 4), ("ids", [2, 0, 3, 1], 5)):
        path = desk.write("t.csv", [lines[n][:width] for n in order], header[:width])
        assert [each[2] for each in imported(path, name=name)] == texts
    imported(desk.write("t.csv", [lines[n][:4] for n in (2, 3, 0, 1)], header[:4]), name="tied")
    assert "share their time" in imported.ran.out


def test_each_kind_of_mistake_is_named_once_with_its_row_and_nothing_is_imported(cli, home, imported):
    lines = desk.rows(4)
    for place in (3, 9, 15):
        lines[place][2] = "Wizard"
    lines[5][2], lines[0][1], lines[6][3] = "elf", "soon", "perhaps"
    said = cli("import", desk.write("t.csv", lines), "--benchmark", "tickets")
    assert said.sentence == "Nothing was imported."
    assert said.err.count("Wizard") == 1 and "row 5, column Author type" in said.err and "rows 11, 17." in said.err
    assert all(
        part in said.err for part in ("row 7, column Author type", "row 2, column Created at", "row 8, column Public")
    )
    assert files_in(home) == {}
    lines[0][1], lines[6][3] = lines[1][1], "true"
    assert len(imported(desk.write("t.csv", lines), "--speaker", "WIZARD=agent", "--speaker", "elf=skip")) == 15


@pytest.mark.parametrize(
    ("name", "public", "private"),
    [
        ("Is internal note", "", "x"),
        ("Private comment", "No", "Yes"),
        ("Comment is public", "1", "0"),
        ("Message kind", "comment", "note"),
        ("Comment type", "Public reply", "Internal comment"),
        ("Visibility", "Everyone", "Agents only"),
    ],
)
def test_private_notes_stay_out_however_a_desk_marks_them(imported, name, public, private):
    lines = [[*line[:3], public if line[3] == "true" else private, *line[4:]] for line in desk.rows(2)]
    found = imported(desk.write("t.csv", lines, [name if each == "Public" else each for each in desk.HEADER]))
    assert len(found) == 8 and desk.SECRET not in str(found)


def test_an_agent_who_is_called_a_user_is_never_taken_for_the_customer(cli, imported):
    said = [("Contact", "incoming", "true"), ("User", "outgoing", "false"), ("AgentBot", "outgoing", "false")]
    lines, header = [["1", n, f"Words {n}", *each] for n, each in enumerate(said)], ["ticket", "id", "body"]
    path = desk.write("t.csv", [line[:4] for line in lines], [*header, "sender_type"])
    assert "the speaker “User” is not known" in cli("import", path, "--benchmark", "tickets").err
    expected = [("1", "user", "Words 0"), ("1", "assistant", "Words 1\n\nWords 2")]
    assert (
        imported(desk.write("t.csv", [line[:5] for line in lines], [*header, "sender_type", "message_type"]))
        == expected
    )
    flags = desk.write("t.csv", [[*line[:3], line[5]] for line in lines], [*header, "incoming"])
    assert imported(flags, name="flags") == expected
    unnamed = desk.write("t.csv", [[*line[:3], "Bo"] for line in lines], [*header, "x"])
    assert "--column NAME=speaker" in cli("import", unnamed).sentence


def test_html_is_read_as_its_text_and_named_zones_count(cli, imported):
    lines = [
        ["1", "2026-03-04 10:30 PST", "agent", "<div><p>It&#39;s&nbsp;<b>on</b> its way.</p><p>Bo<br/>Acme</p></div>"],
        ["1", "2026-03-04 12:00 EST", "customer", "<p> shows on your site"],
    ]
    header = ["ticket", "time", "role", "body"]
    found = imported(desk.write("t.csv", lines, header))
    assert [each[2] for each in found] == ["<p> shows on your site", "It's on its way.\n\nBo\nAcme"]
    lines[0][1] = "2026-03-04 10:30 IST"
    assert "mixes time zones" in cli("import", desk.write("t.csv", lines, header), "--benchmark", "other").err


def test_the_messages_own_time_gives_the_order_and_a_word_said_twice_is_kept(imported):
    said = [("customer", "Yes"), ("agent", "Sure?"), ("customer", "Yes"), ("agent", "Done")]
    lines = [["7", "2026-03-04", *each, "Bo", f"2026-03-04 10:0{n}"] for n, each in enumerate(said)]
    header, texts = ["Ref", "Created at", "Role", "Text", "Reviewer", "Comment time"], [text for _, text in said]
    path = desk.write("t.csv", [lines[n] for n in (3, 0, 2, 1)], header)
    assert [each[2] for each in imported(path, "--column", "ref=conversation")] == texts
    path = desk.write("t.csv", [line[:5] for line in lines], ["Ticket id", *header[1:5]])
    assert [each[2] for each in imported(path, name="dates")] == texts
    assert "in the file's order" in imported.ran.out and "every row is taken as public" in imported.ran.out


def test_a_date_is_ambiguous_only_where_it_changes_the_order(cli, imported):
    lines = [["1", datetime(2026, 3, 4, 9), "customer", "Help"], ["1", datetime(2026, 4, 3, 9), "agent", "Yes"]]
    header = ["ticket", "date", "role", "text"]
    said = cli("import", desk.write("t.csv", lines, header, "%d/%m/%Y %H:%M"), "--benchmark", "tickets").err
    assert "row 3, column date: the date “03/04/2026 09:00” is ambiguous" in said
    assert [each[2] for each in imported("t.csv", "--dates", "dmy")] == ["Help", "Yes"]
    lines[1][1] = datetime(2026, 3, 4, 10)
    assert len(imported(desk.write("t.csv", lines, header, "%d/%m/%Y %H:%M"), name="one-day")) == 2


@pytest.mark.slow
def test_importing_twice_adds_nothing_and_a_later_export_adds_to_the_same_run(imported, home, table):
    path = desk.write("t.csv", desk.rows(3))
    first, stored = imported(path, *desk.rubric()), files_in(home)
    assert (imported(path), files_in(home)) == (first, stored)
    assert "nothing was added" in imported.ran.out
    thanks = ["3", datetime(2026, 5, 1), "customer", "true", "Thanks.", "email"]
    later = imported(desk.write("later.csv", [*desk.rows(4)[6:], thanks]))
    assert "1 conversation imported" in (said := imported.ran.out) and "rated again: 1. Already here: 1." in said
    assert (len(later), imported(path)) == (17, later)
    assert [(row["total"], row["note"]) for row in table("leaderboard", "tickets")] == [
        (4, "not ranked (not judged yet)")
    ]
    assert json.loads((home / "packs/tickets.jsonl").read_text().splitlines()[-1])["rubric"] == [desk.WARM, desk.FIX]


def test_an_export_never_replaces_another_pack_and_has_limits(cli, monkeypatch):
    path = desk.write("t.csv", desk.rows(3))
    assert "built-in" in cli("import", path, "--benchmark", "starter-people").sentence
    assert "name the pack" in cli("import", path).sentence
    monkeypatch.setattr(limits, "IMPORT_ROWS", 10)
    assert "18 rows, over the limit of 10" in cli("import", path, "--benchmark", "tickets").sentence


def test_the_judge_reads_it_whole_and_another_candidate_gets_only_the_opening(imported, cli, run, endpoint, table):
    imported(desk.write("t.csv", desk.rows(12)), *desk.rubric())
    server = endpoint(desk.judge)
    ran = cli("judge", "tickets", "--judge", "j", "--base-url", server.url)
    assert f"Real text from 12 conversations will be sent to j at {server.url.split('/')[2]}, masked" in ran.err
    assert len(server.asked) == 12 and all("That does not help." in asked.prompt for asked in server.asked)
    server.asked.clear()
    assert run("tickets", server, "--judge", "j", model="rival").code == 0
    assert not any("That does not help." in whole(asked) for asked in server.asked)
    assert [row["answered"] for row in table("leaderboard", "tickets")] == [12, 12]
    assert "and rival only on its first reply" in cli("compare", "tickets", "help-desk", "rival").out


def test_no_model_is_sent_a_real_conversations_address_or_a_number(imported, cli, run, endpoint):
    imported(desk.write("t.csv", desk.rows(3)), *desk.rubric())
    server = endpoint(lambda asked: '{"better": "tie"}' if "<first>" in asked.prompt else desk.judge(asked))
    judging = "judge", "tickets", "--judge", "j", "--base-url", server.url
    assert ", masked. " in cli(*judging).err
    imported(desk.write("t.csv", desk.rows(4)))
    assert [run("tickets", server, "--judge", "j").code, cli(*judging).code] == [0, 0]
    assert "only on its first reply" in cli(*judging, "--pairwise").sentence
    assert (
        cli("export", "prompts", "tickets", "-o", "p.csv").code == 0 and "example.org" not in Path("p.csv").read_text()
    )
    assert len(server.asked) == 3 + 8 + 1
    assert all("write to [email address],\nor call [phone number]." in whole(asked) for asked in server.asked)


def test_the_probe_masks_a_played_conversation_and_its_follow_up(endpoint):
    server, fields = endpoint(lambda _: "Sorry."), {"turns": ["I am ana@example.org", "Hello?"], "rubric": ["Is warm"]}
    (item,), models = masking.marked_as_real([item_from(fields)]), {"m": lambda: presets.target("m", server.url)}
    first = probe.send(item, models, graded=False)
    until(lambda: first.done)
    second = probe.follow_up(first, "And now?", models)
    until(lambda: second.done)
    assert [asked.body["messages"][0]["content"] for asked in server.asked] == ["I am [email address]"] * 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Card 4111 1111 1111 1111, or 5500-0000-0000-0004.", "Card [card number], or [card number]."),
        ("(555) 010-9999, 555.010.9999 or 07700900123", "[phone number], [phone number] or [phone number]"),
        ("+49 (0)30 1234 5678 und 06.12.34.56.78", "[phone number] und [phone number]"),
        ("Zoë.O'Neil+x@mail.example.co.uk.", "[email address]."),
        ("Order 1234567 of 2026-03-04 10:15, or 04/03/2026, cost 1,299.00", None),
    ],
)
def test_what_masking_hides(text, expected):
    assert masking.masked(text) == (expected or text)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("0123456789", min_size=9, max_size=19), st.sampled_from(["", " ", "-"]), st.text("ab .,:\n", max_size=9))
def test_no_long_number_gets_through(digits, separator, around):
    number = separator.join(digits[start : start + 4] for start in range(0, len(digits), 4))
    assert not any(map(str.isdigit, masking.masked(f"{around}{number}{around}")))
