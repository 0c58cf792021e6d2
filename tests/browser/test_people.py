"""People check the judge, and real conversations come in."""

import re

from playwright.sync_api import expect

from eqdash.analysis import leaderboard, ratings
from eqdash.logs import notes
from eqdash.store.database import Store
from tests import desk
from tests.browser.layout import has_no_faults
from tests.helpers import HOSTILE, until, write_pack
from tests.talking import everyone, scripted


def press(visitor, key, then):
    visitor.page.keyboard.press(key)
    expect(visitor.page.locator(".eq-option", has_text="Now")).to_contain_text(then)


def begin(visitor, name):
    visitor.type("Your name", name)
    visitor.press("Start")
    visitor.sees(f"{name} has ")


def test_two_people_rate_at_once_one_reloads_and_neither_is_told_the_model_or_the_score(serve, tab, run, endpoint):
    def answer(asked):
        if asked.model == "quillon-judge":
            return "\n".join(f"Reason {n}: A telltale reason.\nCriterion {n}: 8.375" for n in (1, 2))
        return f"{everyone(asked)} I am {asked.model}."

    server, cases = endpoint(answer), [each | {"rubric": ["Is warm", "Is brief"]} for each in scripted(5, turns=2)]
    for model in ("zephyrus-7b", "marigold-9b"):
        run(write_pack("p", cases), server, "--judge", "quillon-judge", model=model)
    url, heard = serve(), []
    ana, bo = tab("about:blank"), tab("about:blank")
    for visitor, name in ((ana, "Ana"), (bo, "<b>Bo</b>")):
        visitor.page.on(
            "websocket", lambda socket: socket.on("framereceived", lambda frame: heard.append(bytes(frame)))
        )
        visitor.page.goto(f"{url}/review")
        begin(visitor, name)
    for done in range(6):
        for visitor, key in ((ana, "5"), (bo, "2")):
            press(visitor, key, then="Is brief")
        if done == 3:
            ana.page.reload()
            ana.sees("Ana has rated 3 of 10", "Fully")
        for visitor in (ana, bo):
            press(visitor, "3", then="Is warm")
    press(bo, "u", then="Is brief")
    bo.sees("<b>Bo</b> has rated 5 of 10")
    has_no_faults(bo.page)
    # Keys that come faster than the page can answer all count, in their order.
    ana.page.keyboard.type("1u5353")
    ana.sees("Ana has rated 8 of 10")
    ana.flip("Choose between two")
    ana.sees("Ana has voted on 0 of 5")
    ana.page.keyboard.press("1")
    ana.sees("Ana has voted on 1 of 5")

    sent = b"".join(heard)
    assert b"I am [name]" in sent and not re.search(
        rb"(?i)zephyrus|marigold|quillon|telltale|8\.375|83\.75|Musing", sent
    )
    results = Store().results("p")
    scores = ratings.of(results).scores
    given = scores[scores["criterion"] != "all"].groupby(["rater", "criterion"])["score"].agg(list)
    assert dict(given["Ana"]) == {"Is warm": [10] * 8, "Is brief": [5] * 8}
    assert dict(given["<b>Bo</b>"]) == {"Is warm": [2.5] * 6, "Is brief": [5] * 5}


def judge_them(visitor, server, again=False):
    visitor.sees("Only judges are called")
    if not again:
        visitor.connect(server, "j", slot="again")
    visitor.sees("Nothing is known of how the judge j rates empathy")
    visitor.press("Review the judging")
    visitor.sees(f"will be sent to j at {server.url.split('/')[2]}")


def test_the_whole_loop_on_the_pages_alone(serve, tab, endpoint):
    server, lines = endpoint(desk.judge), desk.rows(22)
    lines = [[*line[:2], line[2].replace("bot", "wizard"), *line[3:]] for line in reversed(lines)]
    visitor = tab(f"{serve()}/scenarios?view=desk")
    page = visitor.page
    page.locator("input[type=file]").set_input_files(
        desk.write("tickets.csv", lines, ["Ref", *desk.HEADER[1:]], separator=";")
    )
    visitor.sees("Say which column holds the conversation's id")
    visitor.pick("Column 1", "The conversation's id")
    visitor.sees("Say who “wizard” is")
    visitor.pick("Speaker 2", "The agent")
    visitor.sees("22 conversations to import. Left out: 22 private notes.")
    visitor.type("Criteria, one on each line", f"{desk.WARM}\n{desk.FIX}")
    visitor.press("Import")

    judge_them(visitor, server)
    visitor.sees(", masked.")
    visitor.press("Start")
    visitor.sees(re.compile(r"^Finished$"))
    assert len(server.asked) == 22 and not any("example.org" in asked.prompt for asked in server.asked)

    visitor.go("Review")
    begin(visitor, "Ana")
    for done in range(1, 21):
        said = page.locator(".eq-review").inner_text()
        press(visitor, re.search(r"Warmth (\d)", said)[1], then=desk.FIX)
        press(visitor, "15"[int(re.search(r"Ticket (\d+)", said)[1]) % 2 == 0], then=desk.WARM)
        expect(visitor.headline).to_contain_text(f"rated {done} of 22")
        expect(page.locator(".eq-review")).not_to_have_text(said)
    visitor.press("See the agreement")
    # Twenty ratings that agree can't rule out a rare and large disagreement.
    visitor.sees("can't tell yet whether j can be trusted: kappa 0.97", "On “Offers a fix”, j can't be trusted")
    has_no_faults(page)
    visitor.follow_and_return("Read it", "People's ratings")

    visitor.pick("Criterion", desk.FIX)
    visitor.press("Reword a criterion")
    visitor.type("Its new words", "Sends a new one")
    visitor.press("Reword it")
    judge_them(visitor, server, again=True)
    visitor.press("Start")
    until(lambda: len(server.asked) == 44)
    visitor.sees(re.compile(r"^Finished$"))
    assert "Sends a new one" in server.asked[-1].prompt

    visitor.press("Items")
    visitor.press("Tag or note")
    page.get_by_role("combobox", name="Its tag").fill("Too <cold>")
    page.keyboard.press("Enter")
    visitor.type("Your note", HOSTILE)
    visitor.press("Save the note")
    visitor.sees("Too <cold>: 1", "<img src=")
    assert [(note.tag, note.text) for note in notes.on("tickets")] == [("Too <cold>", HOSTILE)]
    page.keyboard.press("Escape")
    visitor.press("Save these as a pack")
    visitor.press("Save the pack")
    visitor.sees("new items to tickets-failures")
    for model in ("first", "second"):
        visitor.connect(server, model, slot="run")
    visitor.connect(server, "j", slot="judge")
    visitor.press("Review the run")
    visitor.sees(", masked.")
    visitor.press("Start")
    visitor.sees("3 of them finished")
    rows = leaderboard.summaries(Store().results("tickets-failures"))
    assert [row.answered for row in rows] == [15, 15]
    page.goto(re.sub(r"/runs.*", "/?benchmark=tickets-failures&view=history", page.url))
    visitor.sees(": no clear change")
    has_no_faults(page)


def test_a_read_only_visitor_can_neither_rate_nor_write_a_note(serve, tab, run, endpoint, home):
    run(write_pack("p", scripted(2)), endpoint(everyone))
    url = serve("--read-only")
    visitor = tab(f"{url}/review?benchmark=p&rater=Ana")
    visitor.sees("This dashboard is read-only")
    visitor.page.keyboard.press("5")
    visitor.settle()
    visitor.page.goto(f"{url}/items?benchmark=p")
    visitor.sees("All of these items")
    visitor.lacks(re.compile("Tag or note|Save these"))
    assert not {"judgments", "notes.jsonl"} & {path.name for path in home.iterdir()}


def test_a_key_counts_once_its_button_shows_though_the_rest_of_the_page_is_still_loading(serve, tab, run, endpoint):
    cases = [case | {"rubric": ["Is warm", "Is brief", "Is honest"]} for case in scripted(2, turns=1)]
    run(write_pack("p", cases), endpoint(everyone))
    visitor, held_back = tab("about:blank"), []
    visitor.page.route("**/BidiComponent.*.js", lambda request: held_back.append(request))
    visitor.page.goto(f"{serve()}/review?benchmark=p&rater=Ana")
    visitor.sees("Fully")
    visitor.page.keyboard.type("5x1")

    (request,) = held_back
    request.continue_()
    expect(visitor.page.locator(".eq-option", has_text="Now")).to_contain_text("Is honest")
    scores = ratings.of(Store().results("p")).scores
    given = scores[scores["rater"] == "Ana"]
    assert dict(zip(given["criterion"], given["score"], strict=True)) == {"Is warm": 10, "Is brief": 0}
