import re
import threading

from playwright.sync_api import expect
from xlsxwriter import Workbook

from tests import scripted
from tests.helpers import TESTS, choices, conversations, right, run_files, spawn, until, write_pack, wrong
from tests.loopback import Raw, error


def start_run(visitor):
    visitor.press("Review the run")
    visitor.sees("can detect a gap")
    visitor.button("Start").click()


def test_start_a_run_reload_stop_resume_rename_find_it_and_delete_it(serve, tab, endpoint, home):
    gate, tickets = threading.Event(), iter(range(10_000))
    server = endpoint(lambda asked: (next(tickets) < 10 or gate.wait(120), "A")[1])
    visitor = tab(f"{serve()}/runs?benchmark=starter-awareness")
    visitor.connect(server, "steady", key="sk-typed-key-123")
    start_run(visitor)
    visitor.sees("10 of 80 items")
    visitor.page.reload()
    visitor.sees("Running", "10 of 80 items")
    visitor.button("Stop").click()
    until(lambda: list(home.glob("locks/*.stop")))
    threading.Timer(2, gate.set).start()
    visitor.sees("Stopped", "18 of 80 items")
    visitor.press("Resume")
    visitor.sees("62 calls")
    visitor.button("Go on").click()
    visitor.sees("80 of 80 items", "1 of them finished")
    assert len(server.asked) == 80
    assert server.asked[0].headers["authorization"] == "Bearer sk-typed-key-123"
    assert "sk-typed" not in run_files(home)[0].read_text() + visitor.page.content() + visitor.page.url
    visitor.press("Rename, export or delete")
    visitor.type("Name", "first try")
    visitor.page.get_by_role("button", name="Rename", exact=True).click()
    visitor.sees("· first try")
    visitor.press("Leaderboard")
    expect(visitor.page.locator(".ytick").filter(has_text="first try")).to_be_visible()
    visitor.sees("25.0 (")
    visitor.go("Runs")
    visitor.press("Rename, export or delete")
    visitor.press("Delete")
    assert run_files(home)
    visitor.press("Yes, delete it")
    visitor.sees("Deleted first try")
    assert not run_files(home)


def test_a_run_started_in_a_terminal_shows_with_its_progress(serve, tab, endpoint):
    gate, tickets = threading.Event(), iter(range(10_000))
    server = endpoint(lambda asked: (next(tickets) < 7 or gate.wait(120), right(asked))[1])
    visitor = tab(f"{serve()}/runs")
    visitor.sees("You have no runs yet")
    command = spawn("run", write_pack("p", choices(30)), "-m", "m", "--base-url", server.url)
    visitor.sees("Running", "7 of 30 items")
    gate.set()
    visitor.sees("1 of them finished", "30 of 30 items")
    command.communicate()


def test_a_dialog_stays_open_with_what_was_typed_while_a_run_ends(serve, tab, endpoint, run):
    gate = threading.Event()
    server = endpoint(lambda asked: (asked.model == "quick" or gate.wait(120), "So sorry.")[1])
    run(write_pack("c", conversations(2)), server, model="quick")
    visitor = tab(f"{serve()}/runs?benchmark=c")
    visitor.connect(server, "slow")
    visitor.press("Review the run")
    visitor.press("Start")
    visitor.sees("1 run in progress")
    visitor.page.locator(".st-key-connect-judge button").click()
    visitor.type("Model name", "half a na")
    gate.set()
    visitor.sees("2 of them finished", "The replies are kept. To score them")
    expect(visitor.page.get_by_role("dialog").get_by_label("Model name")).to_have_value("half a na")


def test_upload_a_spreadsheet_mend_it_run_two_models_and_read_the_verdict(serve, tab, endpoint, home):
    rows = [f"From customer {n}.;What helps?;kind way;curt way;{'Maybe' if n == 2 else 'a'}" for n in range(12)]
    with Workbook("Café cases.xlsx") as book:
        book.add_worksheet("Old").write_row(0, 0, ["question", "A", "B", "answer"])
        sheet = book.add_worksheet("New")
        for number, row in enumerate(["Our cases", "Ticket;We ask;A;B;Anwser", *rows, "Checked by Bo"]):
            sheet.write_row(number, 0, row.split(";"))
    server = endpoint(lambda asked: right(asked) if asked.model == "warm" else wrong(asked))
    visitor = tab(f"{serve()}/scenarios?view=upload")
    visitor.page.locator("input[type=file]").set_input_files("Café cases.xlsx")
    visitor.pick("Sheet", "New")
    visitor.sees("does not know these columns", "Say which column holds the question")
    visitor.pick("Column 1", "Part of the question")
    visitor.pick("Column 2", "The question")
    visitor.go("Runs")
    visitor.sees("Start a run")
    visitor.page.go_back()
    visitor.sees("which you uploaded earlier", "row 5, column Anwser: “Maybe” is none of")
    assert not (home / "packs").exists()
    visitor.type("Row 5, cell 5", "Kind way")
    visitor.press("Check again")
    visitor.press("Leave out this row")
    visitor.sees("What the model will be shown", "From row 3")
    visitor.sees("12 choice items and no mistakes")
    visitor.press("Save the pack")
    visitor.sees("Café cases has 12 cases")
    visitor.press("Run it")
    for model in ("warm", "cold"):
        visitor.connect(server, model)
    start_run(visitor)
    visitor.sees("You have 2 runs, 2 of them finished")
    visitor.go("Compare")
    visitor.sees("On Café cases, warm is ahead of cold.")
    assert all("From customer" in asked.prompt for asked in server.asked)
    visitor.page.reload()
    visitor.go("Items")
    visitor.flip("Each run's answer: tick one to read its reply")
    visitor.tick_row(1)
    visitor.sees("cold failed 12 of 12")
    visitor.press("Send to the probe")
    visitor.sees("Press Send, and watch cold at 127.0.0.1:")


def test_generate_review_and_run_a_pack(serve, tab, endpoint, table):
    server, visitor = endpoint(scripted.writer()), tab(f"{serve()}/scenarios?view=generate")
    visitor.connect(server, "writer")
    visitor.type("Name of the new pack", "pets")
    visitor.type("Domain", "A pet insurer")
    visitor.press("Draft scenarios")
    visitor.sees("Step 2 of 4", "near-duplicates")
    visitor.flip("Keep as an exemplar")
    visitor.type("Scenarios in all", "24")
    visitor.sees("That takes about 73 calls")
    ticks = visitor.page.get_by_role("checkbox", name="Keep as an exemplar")
    drafts = ticks.count()
    visitor.press("Draft more")
    until(lambda: ticks.count() > drafts)
    expect(visitor.page.get_by_role("checkbox", name="Keep as an exemplar", checked=False)).to_have_count(1)
    expect(visitor.page.get_by_label("Scenarios in all")).to_have_value("24")
    visitor.press("Generate and check")
    visitor.sees("24 items, 1 with a disputed label")
    expect(visitor.page.get_by_label("Scenarios in all")).to_have_value("24")
    visitor.follow_and_return("Review the pack", "to review in pets")
    visitor.press("Review the pack")
    visitor.sees("Disputed", "Fickle", "Asked in 3 orders")
    visitor.press("Skip")
    visitor.lacks("Fickle")
    visitor.page.reload()
    visitor.sees("Fickle")
    visitor.press("Drop")
    visitor.sees("23 items to review")
    visitor.press("Undo")
    visitor.sees("24 items to review", "Fickle")
    visitor.press("Drop")
    visitor.sees("23 items to review in pets, 0 with a disputed label")
    visitor.page.locator("[data-testid=stButtonGroup] button[aria-checked=false]").last.click()
    visitor.press("Relabel")
    visitor.sees("22 items to review")
    visitor.press("Keep")
    visitor.sees("21 items to review")
    visitor.press("Run it")
    visitor.connect(server, "writer")
    start_run(visitor)
    visitor.sees("1 of them finished")
    assert round(table("leaderboard", "pets")[0]["score"] * 0.23) == 22


def test_a_click_acts_on_the_pack_and_the_run_as_they_are_shown_and_as_they_now_are(serve, tab, endpoint, run, home):
    server, pack = endpoint(), write_pack("first", choices(24))
    run(pack, server, "--limit", 3)
    url = serve()
    visitor = tab(f"{url}/items?benchmark=first&show=all")
    visitor.sees("failed 0 of 3 items")
    run(pack, server)
    visitor.page.locator(".st-key-Next button:visible").click()
    visitor.sees("failed 0 of 24 items")
    visitor.page.goto(f"{url}/scenarios")
    visitor.press("Delete the pack")
    run(write_pack("second", choices(2)), server)
    visitor.press("Yes, delete it")
    visitor.sees("Deleted first.")
    assert [path.stem for path in home.glob("packs/*.jsonl")] == ["second"]


def test_connect_a_bot_run_it_judge_it_and_compare_it_with_a_bare_model(serve, tab, endpoint, run, home):
    awkward = 'My order 0 said "no" \\ back\\n {key}'

    def answer(asked):
        if asked.path.startswith("/bot"):
            known = asked.headers.get("authorization") == "Bearer sk-desk-key-123"
            said = {"id": "t-1", "data": {"text": "I am so sorry about that."}}
            return Raw(200, said) if known else error(401, "Who?")
        score = 9 if "so sorry" in asked.prompt else 3
        second = score if asked.model == "kind" else 1
        verdict = f"Reason 1: {asked.model} saw it.\nCriterion 1: {score}\nCriterion 2: {second}"
        return "Noted." if asked.model == "bare" else verdict

    server, items = endpoint(answer), conversations(8)
    items[0]["messages"][0]["content"] = awkward
    run(write_pack("c", items), server, model="bare")
    visitor = tab(f"{serve()}/runs?benchmark=c")
    visitor.page.locator(".st-key-connect-run button").click()
    visitor.pick("Endpoint", "Your own assistant")
    for label, typed in (("Name", "desk"), ("Address", server.bot_url), ("API key", "sk-desk-key-123")):
        visitor.type(label, typed)
    visitor.press("Send a test message")
    visitor.sees("Which part is the reply?", "I am so sorry about that.")
    visitor.press("Add")
    visitor.press("Review the run")
    visitor.press("Start")
    visitor.sees("You have 2 runs, 2 of them finished", "Not judged yet")
    assert awkward in [asked.body.get("text") for asked in server.asked]
    assert "sk-desk" not in (home / "endpoints.toml").read_text() + visitor.page.content()
    visitor.press(re.compile("^Judge$"))
    for judge in ("kind", "stern"):
        visitor.connect(server, judge, slot="again")
    visitor.press("Review the judging")
    visitor.sees("16 calls")
    visitor.press("Start")
    expect(visitor.page.get_by_text(re.compile(r"8 of 8 items · \d.*judged by kind \+ stern"))).to_have_count(2)
    visitor.go("Compare")
    visitor.sees("On c, desk:v1 is ahead of bare.", "Judged by kind + stern")
    visitor.page.goto(f"{visitor.page.url.partition('/compare')[0]}/items?benchmark=c&model=desk:v1&show=split")
    visitor.sees("The judges split on 1 of 2 criteria", "stern saw it.")
    visitor.page.goto(f"{visitor.page.url.partition('&show')[0]}&judge=kind")
    visitor.sees("9.0 out of 10", "Judged by kind.")


def test_promptfoo_and_inspect_files_come_in_on_the_runs_page(serve, tab):
    samples = TESTS / "samples/other-tools"
    visitor = tab(f"{serve()}/runs")
    visitor.flip("Import results")
    files = [samples / "promptfoo/support.json", samples / "inspect/kindness.eval"]
    visitor.page.locator("input[type=file]").set_input_files(files)
    visitor.sees("kindness.eval")
    visitor.page.get_by_role("button", name="Import", exact=True).click()
    visitor.sees("That matches the file's own 86.25", "picker on kindness: 70.00", "You have 5 runs")
