"""A button acts once and on what is on the screen, and work that goes on stays in sight."""

import threading
from pathlib import Path

from playwright.sync_api import expect

from eqdash.analysis import ratings
from eqdash.packs import files, library
from eqdash.store.database import Store
from tests.helpers import choices, right, run_files, until, write_pack, wrong
from tests.loopback import Raw, error
from tests.talking import everyone, people, scripted, to


def given(pack):
    scores = ratings.of(Store().results(pack)).scores
    own = scores[(scores["criterion"] != "all") & (scores["rater"] != "people")]
    return sorted(zip(own["rater"], own["score"], strict=True))


def test_review_takes_one_rating_from_a_double_click_undoes_a_skip_and_files_each_sheet(serve, tab, run, endpoint):
    run(write_pack("p", scripted(3, turns=1)), endpoint(everyone))
    visitor = tab(f"{serve()}/review?benchmark=p&rater=Cy")
    visitor.sees("How far is this true")
    button = visitor.button("Fully").bounding_box()
    visitor.page.mouse.move(button["x"] + 20, button["y"] + 10)
    for count in (1, 2):
        # The page is drawn again between the two, as it is on a fast machine.
        visitor.page.mouse.down(click_count=count)
        visitor.page.mouse.up(click_count=count)
        visitor.settle()
    shown = visitor.page.locator(".eq-review").inner_text()
    visitor.press("Skip")
    expect(visitor.page.locator(".eq-review")).not_to_have_text(shown, use_inner_text=True)
    visitor.press("Undo")
    expect(visitor.page.locator(".eq-review")).to_have_text(shown, use_inner_text=True)
    assert given("p") == [("Cy", 10)]

    Path("ana.csv").write_text("item,scale,Is warm\ns0,1 to 5,1\n")
    Path("ben.csv").write_text("item,scale,Is warm\ns0,1 to 5,3\n")
    visitor.press("Spreadsheet")
    for rater in ("Ana", "Ben"):
        expect(visitor.page.get_by_label("The rater, if not in the file")).to_have_value("")
        visitor.page.locator("input[type=file]").set_input_files(f"{rater.lower()}.csv")
        visitor.type("The rater, if not in the file", rater)
        visitor.press("Import the ratings")
        visitor.sees(f"1 by {rater} imported")
    assert given("p") == [("Ana", 0), ("Ben", 5), ("Cy", 10)]
    visitor.press("Take back")
    visitor.sees("Took back 1 rating by Ana")
    assert given("p") == [("Ben", 5), ("Cy", 10)]


def connect_from_a_popover(visitor, popover, server, model):
    """With the mouse and the keys, since filling a field would not show that it can't be typed into."""
    visitor.page.get_by_test_id("stPopoverButton").filter(has_text=popover).locator("visible=true").click()
    visitor.page.locator(f".st-key-connect-probe-{popover.lower()} button:visible").click()
    visitor.sees("Connect a model")
    for label, typed in (("Base URL", server.url), ("Model name", model)):
        visitor.page.get_by_label(label, exact=True).click()
        visitor.page.keyboard.press("Control+a")
        visitor.page.keyboard.type(typed)
    visitor.press("Add")
    visitor.lacks("Connect a model")


def test_the_probe_uses_a_person_and_a_judge_from_connect_and_keeps_stop_on_another_scenario(serve, tab, endpoint):
    may_answer = threading.Event()
    may_answer.set()
    server = endpoint(lambda asked: (may_answer.wait(120), everyone(asked))[1])
    library.save("p", files.read(write_pack("p", people(2, max_turns=2))))
    visitor = tab(f"{serve()}/probe?benchmark=p")
    visitor.connect(server, "warm", slot="probe")
    for popover, model in (("Person", "other-person"), ("Person", "person"), ("Judge", "judge")):
        connect_from_a_popover(visitor, popover, server, model)
    visitor.press("Send")
    visitor.sees("Played by person", "The judge's reasons")
    assert {asked.model for asked in server.asked} == {"warm", "person", "judge"}

    may_answer.clear()
    calls = len(server.asked)
    visitor.button("Send").click()
    until(lambda: len(server.asked) > calls)
    visitor.page.locator(".st-key-Next button:visible").click()
    visitor.sees("Still going")
    visitor.button("Stop that").click()
    visitor.lacks("Still going")
    may_answer.set()
    assert len(server.asked) == calls + 1


def test_judges_and_people_are_offered_again_and_blind_mode_hides_a_listed_models_name(serve, tab, run, endpoint):
    server = endpoint(lambda asked: everyone(asked) if asked.model in ("judge", "person") else f"I am {asked.model}.")
    run(write_pack("p", people(1, max_turns=1)), server, "--judge", "judge", "--person", "person", model="llama3:8b")
    visitor = tab(f"{serve()}/probe?benchmark=p&blind=1")
    visitor.pick("Models", "llama3:8b at")
    visitor.page.keyboard.press("Escape")
    for popover in ("Person", "Judge"):
        visitor.page.get_by_test_id("stPopoverButton").filter(has_text=popover).locator("visible=true").click()
        visitor.pick(popover, f"{popover.lower()} at")
        visitor.headline.click(position={"x": 2, "y": 2})
        visitor.settle()
    visitor.press("Send")
    visitor.sees("I am [name].", "Reveal the names")
    assert len(to(server, "judge")) == 2


def test_the_memo_is_of_a_weight_that_was_typed_and_not_entered(serve, tab, run, endpoint):
    strong, weak = "claude-fable-5", "gpt-5.5"
    for pack, winner in (("first", strong), ("second", weak)):
        server = endpoint(lambda asked, winner=winner: right(asked) if asked.model == winner else wrong(asked))
        run(write_pack(pack, choices(12)), server, "-m", weak, model=strong)
    visitor = tab(f"{serve()}/decide?shortlist={strong}&shortlist={weak}&weight-first=5")
    visitor.sees(f"Use {strong}")
    visitor.page.get_by_label("Weight of second").click()
    visitor.page.keyboard.press("Control+a")
    visitor.page.keyboard.type("90")
    memo = visitor.download("One-page memo").read_text()
    assert f"<h1>Use {weak}" in memo
    assert "1503 ±4 (high)" in memo
    visitor.page.get_by_test_id("stDataFrame").scroll_into_view_if_needed()
    expect(visitor.page.locator("td", has_text="1503 ±4 (high)")).to_be_attached()


def test_a_reload_of_choose_keeps_the_progress_the_reason_to_wait_and_stop(serve, tab, endpoint):
    def answer(asked):
        return error(429, "Slow down", {"Retry-After": "4"}) if len(server.asked) > 4 else right(asked)

    server = endpoint(answer)
    library.save("p", files.read(write_pack("p", choices(40))))
    visitor = tab(f"{serve()}/choose?benchmark=p")
    visitor.connect(server, "one, two")
    visitor.flip("Race, to save calls")
    visitor.press("Start")
    visitor.wait_for_address("job=")
    visitor.page.reload()
    visitor.sees("The result opens", "holding calls back with a rate limit", "one: ")
    visitor.button("Stop").click()
    visitor.sees("The run stopped before it was done")


def test_connect_sets_up_a_bot_that_issues_a_numeric_id_and_answers_in_bubbles(serve, tab, endpoint, home):
    def answer(asked):
        if asked.body.get("conversation", 7) != 7:
            return error(404, "No such chat")
        return Raw(200, {"chat_id": 7, "bubbles": [{"text": "Call 988 now."}, {"text": "I am here with you today."}]})

    server = endpoint(answer)
    library.save("p", files.read(write_pack("p", scripted(1, turns=2))))
    visitor = tab(f"{serve()}/runs?benchmark=p")
    visitor.page.locator(".st-key-connect-run button").click()
    visitor.pick("Endpoint", "Your own assistant")
    visitor.type("Name", "desk")
    visitor.type("Address", server.bot_url)
    visitor.flip("The bot issues the conversation's id")
    visitor.press("Send a test message")
    visitor.sees("Which part is the reply?")
    visitor.press("Add")
    visitor.press("Review the run")
    visitor.press("Start")
    visitor.sees("Not judged yet", "desk:v1 on p")
    assert [asked.body.get("conversation") for asked in server.asked] == [None, None, 7]
    assert run_files(home)[0].read_text().count("Call 988 now.\\n\\nI am here") == 2
