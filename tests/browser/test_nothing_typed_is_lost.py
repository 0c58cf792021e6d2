import threading
from pathlib import Path

from playwright.sync_api import expect

from eqdash import benchmarks
from eqdash.packs import files, library
from tests.helpers import choices, until, write_pack


def test_edits_outlast_a_colleagues_save_and_another_page_and_are_saved_by_run_it(serve, tab):
    library.save("p", files.read(write_pack("p", choices(3))))
    url = f"{serve()}/scenarios?benchmark=p"
    first, second = tab(url), tab(url)
    first.retype(0, "dimension", "mine")
    second.retype(1, "dimension", "theirs")
    second.press("Save")
    second.sees("Saved p.")
    first.go("Runs")
    first.sees("Start a run")
    first.go("Scenarios")
    first.sees("changed elsewhere while you edited it. Your edits are kept")
    first.press("Run it")
    first.sees("Saved p.", "Start a run")
    assert [item.dimension for item in benchmarks.find("p").items()] == ["mine", "theirs", "emotion"]


def test_the_probe_keeps_each_models_key_and_column_its_judge_and_an_open_dialog(serve, tab, endpoint):
    gate = threading.Event()
    here, there = endpoint(lambda _: "Said here."), endpoint(lambda _: (gate.wait(120), "Said there.")[1])
    visitor = tab(f"{serve()}/probe?benchmark=starter-conversations")
    for server, model, key in ((here, "one", "sk-key-one"), (here, "two", "sk-key-two"), (there, "one", "sk-key-3")):
        visitor.connect(server, model, key, slot="probe")
    visitor.button("Send").click()
    until(lambda: there.asked)
    visitor.page.locator(".st-key-connect-probe button").click()
    visitor.type("Model name", "half a na")
    gate.set()
    expect(visitor.page.get_by_placeholder("Ask a follow-up")).to_be_attached()
    expect(visitor.page.get_by_role("dialog").get_by_label("Model name")).to_have_value("half a na")
    visitor.page.get_by_role("button", name="Close").click()
    visitor.lacks("Connect a model")
    expect(visitor.page.locator(".eq-reply")).to_have_text(["Said here.", "Said here.", "Said there."])
    visitor.sees("one at 127.0.0.1:")
    keys = sorted((asked.model, asked.headers["authorization"][7:]) for asked in here.asked + there.asked)
    assert keys == [("one", "sk-key-3"), ("one", "sk-key-one"), ("two", "sk-key-two")]

    visitor.sees("Choose a judge to have")
    visitor.press("Judge")
    visitor.pick("Judge", "two")
    visitor.page.keyboard.press("Escape")
    visitor.lacks("Choose a judge to have")
    visitor.pick("Benchmark", "Starter awareness")
    visitor.sees("Shuffle and ask again")
    visitor.pick("Benchmark", "Starter conversations")
    visitor.lacks("Shuffle and ask again")
    visitor.press("Judge")
    visitor.sees("Nothing is known of how the judge two")


def test_a_typed_scenario_goes_to_a_function_shows_its_new_options_and_is_not_saved_over(serve, tab):
    Path("bot.py").write_text("def reply(messages):\n    return 'A, says our function'\n")
    visitor = tab(f"{serve('--function', 'bot.py:reply')}/probe?source=own")
    visitor.pick("Models", "python:bot.py:reply")
    visitor.page.keyboard.press("Escape")
    visitor.type("Your scenario", "What helps?")
    visitor.flip("Grade it")
    visitor.type("The right option: its letter or its text", "A")
    for options in ("Listen\nLeave", "Listen\nShout"):
        visitor.type("Options, one on each line", options)
        visitor.sees("Press Send")
        visitor.press("Send")
        visitor.sees("says our function", "✓ Right")
        expect(visitor.page.locator(".eq-option").last).to_contain_text(options[-5:])
        visitor.press("Save to a pack")
        if "Leave" in options:
            visitor.pick("Pack", "typed")
            visitor.page.get_by_role("button", name="Save", exact=True).click()
            visitor.sees("Saved to typed")
            visitor.page.keyboard.press("Escape")
    visitor.sees("typed already has this scenario")
    visitor.press("Keep both")
    visitor.sees("Saved to typed")
    assert [item.options["B"] for item in benchmarks.find("typed").items()] == ["Leave", "Shout"]
