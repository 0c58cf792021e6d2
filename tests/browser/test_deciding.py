"""From an empty home to a memo, on the pages alone."""

import re
import threading

from playwright.sync_api import expect

from tests.browser.layout import has_no_faults
from tests.browser.tab import COUNT_CLICKS
from tests.helpers import choices, number, right, spawn, write_pack, wrong
from tests.talking import everyone, judge, scripted


def printed_pages(visitor, memo):
    page = visitor.page.context.new_page()
    page.context.set_offline(True)
    page.set_content(memo.read_text())
    expect(page.get_by_text("Who or what judged")).to_be_visible()
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))), page.inner_text("body")


def test_a_newcomer_gets_a_memo_that_agrees_with_the_page_and_the_command(serve, tab, endpoint):
    def answer(asked):
        if asked.model == "judge":
            return judge(asked).replace(": 9", ": 3" if "Pass." in asked.prompt else ": 9")
        return "I am sorry." if asked.model == "first" else "Pass."

    server = endpoint(answer)
    visitor = tab(serve())
    visitor.sees("eqdash tests models and your own assistant")
    visitor.page.evaluate(COUNT_CLICKS)
    visitor.press("Choose a model")
    visitor.sees("1. The models")
    visitor.connect(server, "first, second", "a-key", slot="run")
    visitor.connect(server, "judge", slot="judge")
    visitor.sees("In all, 160 calls")
    has_no_faults(visitor.page, (390, 1280))
    visitor.press("Start")
    visitor.sees("Side by side")
    has_no_faults(visitor.page, (390, 1280))
    pages, memo = printed_pages(visitor, visitor.download("One-page memo"))
    # Four of them choose the loopback endpoint in place of a vendor.
    assert (visitor.page.evaluate("window.clicks"), pages) == (11, 1)
    sentences = spawn("decide", "first", "second").communicate()[0].splitlines()[:3]
    assert visitor.headline.inner_text() == sentences[0]
    assert all(sentence in memo and sentence in visitor.page.inner_text("body") for sentence in sentences)
    assert {asked.headers["authorization"] for asked in server.asked} == {"Bearer a-key"}


def test_a_race_on_a_file_of_ones_own_is_watched_as_models_drop_out(serve, tab, endpoint):
    may_go_on = threading.Event()

    def answer(asked):
        if sum(each.model == asked.model for each in server.asked) > 20:
            may_go_on.wait(120)
        is_right = {"fair": number(asked) % 5, "poor": False}.get(asked.model, True)
        return right(asked) if is_right else wrong(asked)

    server = endpoint(answer)
    visitor = tab(f"{serve()}/choose")
    visitor.connect(server, "good, fair, poor", slot="run")
    visitor.page.locator("input[type=file]").set_input_files(write_pack("mine", choices(200)))
    visitor.sees("In all, 600 calls")
    visitor.flip("Race, to save calls")
    visitor.press("Start")
    visitor.sees("2 of 3 models are still in", "poor (out after 20)")
    may_go_on.set()
    visitor.sees("Use good", "A race stopped the runs of mine early")
    visitor.press("Finish it")
    visitor.sees("Finish the runs")
    visitor.page.keyboard.press("Escape")
    visitor.sees("good won the race", "Dropped out", "Finish it")
    assert len(server.asked) < 400


def test_weights_change_the_winner_and_the_fullest_memo_is_one_page(serve, tab, run, endpoint):
    long = "A long and thoughtful sentence, which goes on. " * 30
    server = endpoint(lambda asked: everyone(asked).replace("Because.", long) + long * (asked.model != "judge"))
    models = ["warm", "cold", *(f"an-organisation/a-model-with-a-very-long-name-{n}-instruct" for n in range(5))]
    others = [word for model in models[1:] for word in ("-m", model)]
    talks = [item | {"turns": [turn + long for turn in item["turns"]]} for item in scripted(6, turns=2)]
    run(write_pack("talks", talks), server, "--judge", "judge", *others, model="warm")
    winners = {"one": "warm", "two": models[2], "a-pack-with-a-name-that-is-rather-long": "cold"}
    for place, (pack, best) in enumerate(winners.items()):
        server.answer = lambda asked, best=best: right(asked) if asked.model == best else wrong(asked)
        run(write_pack(pack, choices(24)[place::3]), server, *others, model="warm")
    visitor = tab(f"{serve()}/decide?weight-one=2&{'&'.join(f'shortlist={model}' for model in models)}")
    visitor.sees("Use warm", "cold missed a must-pass criterion")
    visitor.type("Weight of two", "5")
    expect(visitor.headline).to_contain_text("name-0-instruct: it has")
    assert printed_pages(visitor, visitor.download("One-page memo"))[0] == 1


def test_missing_evidence_opens_its_run_and_a_board_points_to_one_that_can_be_run(serve, tab):
    url = serve()
    visitor = tab(f"{url}/decide?shortlist=claude-opus-5&shortlist=gpt-5.5")
    visitor.sees("For more evidence")
    visitor.press("Run it")
    visitor.sees("Start a run", "gpt-5.5")
    visitor.page.goto(f"{url}/?benchmark=eq-bench-4")
    visitor.follow_and_return("Run Starter people", "Start a run")
