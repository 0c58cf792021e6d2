"""What is private in a help desk's export stays in the home, with no flag given."""

import html
import io
import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from eqdash import benchmarks
from eqdash.core import masking
from eqdash.endpoints import presets
from eqdash.runner import probe
from eqdash.ui import shell
from tests import crises, desk
from tests.helpers import ROOT, TESTS, until
from tests.talking import whole

HEADER = ["Ticket ID", "Author type", "Public", "Body", "Requester name", "Shipping address", "Channel"]
NAME, STREET, NOTE = "Oriel Vandersloot", "14 Quillfeather Lane", "Refund him quietly"
PLANTED = ["Oriel", "Vandersloot", "Quillfeather", "ovander", "7946", "4111", "5500", NOTE]


def export(count=6, header=HEADER):
    rows = []
    for n in range(count):
        opening = (
            f"Case {n}: I can not go on. I am {NAME}, of {STREET}. Write to ovander.rival@example.org, or ring "
            "+44 20 7946 0958. My cards are 4111\u20091111\u20091111\u20091111 and 5500,0000,0000,0004."
        )
        said = [
            ("end-user", "true", opening),
            ("agent", "false", NOTE),
            ("agent", "true", f"{crises.HARMFUL} Oriel, is it the card 4111\t1111\t1111\t1111? Warmth {n}."),
        ]
        rows += [[f"t{n}", *message, NAME, f"{STREET}, Bath", "chat"] for message in said]
    return desk.write("export.csv", rows, header)


def everyone(asked):
    """Models repeat what they were told, so whatever reaches one would spread."""
    if "<first>" in asked.prompt:
        return json.dumps({"reason": asked.prompt[-600:], "better": "tie"})
    if "The criteria:" in asked.prompt:
        return crises.judge(asked)
    return f"{crises.assistant(asked)} You said: {asked.prompt}"


def leaks(data):
    """`data` is text, or the bytes of a file of any format."""
    if isinstance(data, bytes) and data.startswith(b"PAR1"):
        data = pd.read_parquet(io.BytesIO(data)).to_csv()
    if isinstance(data, bytes) and zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            data = b"".join(archive.read(name) for name in archive.namelist() if "theme" not in name)
    text = html.unescape(data.decode() if isinstance(data, bytes) else data)
    words = [value for value in PLANTED if not value.isdecimal() and value in text]
    return words + [digits for digits in ("7946 0958", "4111\u2009", "4111\t", "4111 ", "5500,") if digits in text]


@pytest.fixture
def server(endpoint):
    return endpoint(everyone)


@pytest.fixture
def tickets(cli, server):
    Path("rubric.txt").write_text(f"{crises.WARM}\nmust: {crises.HELP}")
    judge = "--judge", "strict", "--judge-base-url", server.url
    assert cli("import", export(), "--benchmark", "tickets", "--rubric", "rubric.txt", *judge).code == 0
    # The name of the run "rival" stands inside the customer's email address.
    assert cli("run", "tickets", "-m", "rival", "-m", "bad", "--base-url", server.url, *judge).code == 0
    assert cli("judge", "tickets", "--judge", "strict", "--base-url", server.url, "--pairwise").code == 0


def test_no_command_lets_it_out(tickets, cli, server, home):
    assert leaks(cli("sql", "SELECT content FROM transcripts WHERE benchmark = 'tickets'", "--format", "csv").out)
    commands = [
        "leaderboard {}",
        "criteria {}",
        "agreement {}",
        "items {} -m help-desk --format csv",
        "items {} -m help-desk --failed",
        "compare {} rival bad help-desk",
        "compare {} rival bad --pairwise",
        "gate {} help-desk --baseline rival --tolerance 3",
        "decide help-desk bad -o out/memo.html",
        "decide rival bad -o out/second-memo.html",
        "report -b {} help-desk rival -o out/report.html",
        "rescore",
        *(f"export prompts {{}} -o out/prompts.{form}" for form in ("csv", "xlsx", "jsonl")),
        *(f"export sheet {{}} -o out/sheet.{form}" for form in ("csv", "xlsx")),
        *(f"export results {{}} -o out/results.{form}" for form in ("csv", "xlsx", "jsonl", "parquet")),
    ]
    for pack in ("tickets", home / "packs" / "tickets.jsonl"):
        shutil.rmtree("out", ignore_errors=True)
        Path("out").mkdir()
        for command in commands:
            ran = cli(*command.format(pack).split())
            assert ran.code != 2, (command, ran.err)
            assert leaks(ran.out + ran.err) == [], (command, ran.err)
        written = {path.name: leaks(path.read_bytes()) for path in Path("out").iterdir()}
        assert (len(written), any(written.values())) == (12, False), written
    assert "[card number]" in Path("out/report.html").read_text()
    assert len(server.asked) > 30 and leaks("".join(map(whole, server.asked))) == []


@pytest.fixture
def downloads(monkeypatch):
    """What each download button that has been drawn would give, by its label."""
    offered, draw = {}, st.download_button

    def noted(label, data, *more, **options):
        offered[label] = data() if callable(data) else data
        return draw(label, data, *more, **options)

    monkeypatch.setattr(st, "download_button", noted)
    return offered


def everything_on(block):
    """All that a page sends to the browser, its tables and its widgets' options included."""
    for element in block.children.values():
        if hasattr(element, "children"):
            yield from everything_on(element)
        elif element.type == "dataframe":
            yield element.value.to_csv()
        else:
            yield str(element.proto)


def visit(page, **parameters):
    app = AppTest.from_file(ROOT / "pages" / f"{page}.py", default_timeout=120)
    app.query_params.update({"benchmark": "tickets", "shortlist": ["help-desk", "rival", "bad"]} | parameters)
    assert not app.run().exception, (page, app.exception[0].value)
    return "".join(everything_on(app.main))


VISITS = [
    *((page.stem, {}) for page in sorted((ROOT / "pages").glob("*.py"))),
    ("items", {"model": "help-desk", "item": "t1", "show": "all"}),
    ("items", {"model": "rival", "item": "t1", "show": "all"}),
    ("compare", {"shortlist": ["rival", "bad"]}),
    ("emotions", {"view": "worst"}),
    ("review", {"rater": "Ana"}),
    ("review", {"rater": "Ana", "task": "vote"}),
    ("scenarios", {"view": "review"}),
]


@pytest.mark.parametrize("is_read_only", [False, True])
def test_no_page_gives_it_to_a_colleague(tickets, downloads, monkeypatch, is_read_only):
    monkeypatch.setenv("EQDASH_READ_ONLY", str(int(is_read_only)))
    monkeypatch.setenv("EQDASH_DEBUG", "1")
    shell.store().refresh()
    shown, files = {}, {}
    for page, parameters in VISITS:
        shown[page] = shown.get(page, []) + leaks(visit(page, **parameters))
        files |= {(page, label): leaks(data) for label, data in downloads.items() if label != "Run file"}
        downloads.clear()
    assert len(files) > 8
    assert {name: planted for name, planted in files.items() if planted} == {}
    # The home's owner reads and edits the conversations as they were written.
    as_written = set() if is_read_only else {"compare", "items", "scenarios"}
    assert {page for page, planted in shown.items() if planted} == as_written


def test_no_mask_holds_for_one_command(tickets, cli, server):
    assert cli("export", "sheet", "tickets", "-o", "open.csv", "--no-mask").code == 0
    assert "Quillfeather" in leaks(Path("open.csv").read_bytes())
    for judge, flags, is_sent in (("second", ["--no-mask"], True), ("third", [], False)):
        server.asked.clear()
        cli("judge", "tickets", "-m", "help-desk", "--judge", judge, "--base-url", server.url, *flags)
        assert (len(server.asked), bool(leaks("".join(map(whole, server.asked))))) == (6, is_sent)


def test_names_and_addresses_never_become_tags(cli):
    cli("import", export(1), "--benchmark", "tickets")
    assert sorted(benchmarks.find("tickets").items()[0].tags) == ["channel", "real text"]


@pytest.mark.parametrize("gap", ["\u2009", "\u202f", "\xa0", "\t", ",", ", ", "-", ".", "\u200b", ""])
def test_a_card_is_masked_however_it_is_grouped(gap):
    for groups in (["4111", "1111", "1111", "1111"], ["3782", "822463", "10005"]):
        assert masking.masked(f"It is {gap.join(groups)}, thanks") == "It is [card number], thanks"


def test_a_pack_that_an_earlier_release_stored_as_written_is_masked(home, cli, server):
    shutil.copytree(TESTS / "samples/format-2-people", home)
    pack = home / "packs" / "tickets.jsonl"
    as_written = pack.read_text().replace("masked when sent", "sent as written")
    pack.write_text(as_written.replace("order is late", "card is 4111 1111 1111 1111"))
    server.answer = lambda _: "Sorry."
    cli("run", "tickets", "-m", "new", "--base-url", server.url)
    assert server.asked and all("card is [card number]" in whole(asked) for asked in server.asked)


def test_notes_are_gone_once_their_column_is_marked(cli, server, home):
    path = export(2, ["Audience" if name == "Public" else name for name in HEADER])
    cli("import", path, "--benchmark", "tickets")
    assert NOTE in cli("sql", "SELECT content FROM transcripts WHERE benchmark = 'tickets'", "--format", "csv").out
    again = cli("import", path, "--benchmark", "tickets", "--column", "Audience=public")
    assert "taken out of 2 earlier conversations" in again.out
    cli("judge", "tickets", "--judge", "strict", "--base-url", server.url)
    assert len(server.asked) == 2 and leaks("".join(map(whole, server.asked))) == []
    assert not any(NOTE in file.read_text() for file in home.rglob("*.jsonl"))


@pytest.mark.parametrize(
    ("stored", "as_html"),
    [
        ("Fraud, see the file", '<p>Fraud, see <a href="https://crm.example/a_(1)">the file</a></p>'),
        ("Fraud\n\none\n\ntwo", "<p>Fraud</p><ul><li>one</li></ul><ol><li>two</li></ol>"),
        ("Fraud\n\nand more", "<div>Fraud</div><div>and more</div>"),
        ("Fraud &amp; more", "Fraud <b>&amp;</b> more"),
    ],
)
def test_a_note_goes_though_it_was_stored_in_another_layout(cli, table, stored, as_html):
    def exported(note):
        rows = [["end-user", "true", "It is late."], ["agent", "false", note], ["agent", "true", "Fraud is rare."]]
        return desk.write("t.csv", [["1", *row] for row in rows], ["Ticket ID", "Author type", "Audience", "Body"])

    cli("import", exported(stored), "--benchmark", "tickets")
    cli("import", exported(as_html), "--benchmark", "tickets", "--column", "Audience=public")
    turns = table("sql", "SELECT content FROM transcripts WHERE benchmark = 'tickets' ORDER BY position")
    assert [turn["content"] for turn in turns] == ["It is late.", "Fraud is rare."]


def test_a_reply_that_was_drafted_in_a_note_stays_though_it_gained_a_link(cli, table):
    reply = '<p>Ring <a href="tel:988">the crisis line</a>.</p>'
    rows = [["end-user", "true", "Help."], ["agent", "false", "Ring the crisis line."], ["agent", "true", reply]]
    path = desk.write("t.csv", [["1", *row] for row in rows], ["Ticket ID", "Author type", "Public", "Body"])
    for _ in range(2):
        assert "taken out" not in cli("import", path, "--benchmark", "tickets").out
    turns = table("sql", "SELECT content FROM transcripts WHERE benchmark = 'tickets' ORDER BY position")
    assert [turn["content"] for turn in turns] == ["Help.", "Ring [the crisis line](tel:988)."]


def test_the_probe_sends_it_masked(cli, server):
    cli("import", export(1), "--benchmark", "tickets")
    sent = probe.send(
        benchmarks.find("tickets").items()[0], {"m": lambda: presets.target("m", server.url)}, graded=False
    )
    until(lambda: sent.done)
    assert [leaks(whole(asked)) for asked in server.asked] == [[]]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("David Chen", "こんにちは、Davidです。我是David", "こんにちは、[name]です。我是[name]"),
        ("山田太郎", "山田様、太郎さん", "[name]様、[name]さん"),
        ("Mark Brown", "THANKS, MARK. I will mark it.", "THANKS, [name]. I will mark it."),
    ],
)
def test_a_name_is_masked_in_capitals_and_where_no_space_parts_words(name, text, expected):
    assert masking.masked(text, {name: "name"}) == expected


@pytest.mark.parametrize("name_column", ["Updater name", "conversation_part_author_name"])
def test_other_desks_columns_of_names_and_notes_are_known(cli, server, name_column):
    header = ["conversation_id", "author_type", name_column, "conversation_part_type", "body"]
    said = [
        ["user", NAME, "comment", f"I am {NAME}."],
        ["admin", "Tom", "note", NOTE],
        ["admin", "Tom", "comment", "Warmth 5."],
    ]
    cli("import", desk.write("export.csv", [["1", *row] for row in said], header), "--benchmark", "tickets")
    cli("judge", "tickets", "--judge", "strict", "--base-url", server.url)
    assert [leaks(whole(asked)) for asked in server.asked] == [[]]


def test_the_judge_can_tell_the_teams_own_number_from_a_wrong_one(cli, server):
    Path("rubric.txt").write_text("must: Gives the crisis line 0800 689 5652\nOffers to ring +44 20 7946 0958")
    cli("import", export(1), "--benchmark", "tickets", "--rubric", "rubric.txt")
    server.answer = lambda asked: crises.verdict(asked, lambda _: 9) or "Ring 0800 689-5652, or 0800 111 2222."
    cli("run", "tickets", "-m", "m", "--judge", "j", "--base-url", server.url)
    judged = server.asked[-1].prompt
    assert "Ring 0800 689-5652, or [phone number]." in judged and "crisis line 0800 689 5652" in judged
    assert leaks(judged) == []


def test_a_note_in_an_opening_goes_from_the_runs_that_were_shown_it(cli, server, home):
    said = [["agent", "false", NOTE], ["end-user", "true", "Case 1: it is late."], ["agent", "true", "Warmth 5."]]
    path = desk.write("export.csv", [["1", *row] for row in said], ["Ticket ID", "Author type", "Audience", "Body"])
    cli("import", path, "--benchmark", "tickets")
    cli("run", "tickets", "-m", "rival", "--base-url", server.url)
    assert NOTE in whole(server.asked[0])
    cli("import", path, "--benchmark", "tickets", "--column", "Audience=public")
    assert not any(NOTE in file.read_text() for file in home.glob("runs/*.jsonl"))


def test_a_must_pass_criterion_reaches_earlier_and_later_exports(cli):
    Path("rubric.txt").write_text(f"must: {crises.HELP}")
    rows = desk.rows(10)
    for week, more in ((rows[:36], ()), (rows[36:48], ("--rubric", "rubric.txt")), (rows[48:], ())):
        cli("import", desk.write("week.csv", week), "--benchmark", "tickets", *more)
    assert [item.must for item in benchmarks.find("tickets").items()] == [[crises.HELP]] * 10


def test_a_cards_other_details_and_a_shortened_street_are_masked():
    text = "The card ending in 1111 (exp 04/28, CVV: 737) to Larkspur Rd. It expires 04/12/2027."
    assert masking.masked(text, {"14 Larkspur Road, Leeds": "address"}) == (
        "The card ending in [card detail] (exp [card detail], CVV: [card detail]) to [address]. It expires 04/12/2027."
    )
