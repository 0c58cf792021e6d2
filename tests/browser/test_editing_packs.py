"""The pack editor loses nothing, and can start from nothing."""

from playwright.sync_api import expect

from eqdash.logs import labels
from eqdash.packs import drafts, files, library
from eqdash.runner.generation.journal import Brief, Delivered, Journal
from tests import desk
from tests.as_saved import saved
from tests.helpers import conversations, write_pack


def a_pack():
    library.save("p", files.read(write_pack("p", conversations(2))))


def test_two_tabs_edit_one_item_and_a_true_clash_asks_first(serve, tab):
    a_pack()
    url = f"{serve()}/scenarios?benchmark=p"
    first, second = tab(url), tab(url)
    first.retype(0, "dimension", "mine")
    first.retype(0, "criterion 1", "Is kind")
    second.retype(0, "dimension", "theirs")
    second.retype(0, "criterion 2", "Is brief")
    second.press("Save")
    second.sees("Saved p.")
    first.press("Save")
    first.sees("Someone else has changed dimension of item c0 too", "Theirs: theirs")
    assert library.items_of("p")[0].rubric == ["Names the loss", "Is brief"]
    first.press("Save, with theirs there")
    first.sees("Saved p.")
    item = library.items_of("p")[0]
    assert (item.dimension, item.rubric) == ("theirs", ["Is kind", "Is brief"])
    assert drafts.kept() == []


def test_a_rewording_and_a_keep_in_another_tab_outlast_a_save_and_a_bad_weight_is_named(serve, tab):
    a_pack()
    url = f"{serve()}/scenarios?benchmark=p"
    first, second = tab(url), tab(url)
    first.retype(0, "weight 1", "high")
    second.press("Reword a criterion")
    second.type("Its new words", "Names the grief")
    second.press("Reword it")
    second.sees("Reworded on 2 items")
    second.page.goto(f"{url}&view=review")
    second.press("Keep")
    second.sees("1 item to review")
    first.press("Save")
    first.sees("row 1, column weight 1: the weight “high” is not a number")
    first.retype(0, "weight 1", "3")
    first.press("Save")
    first.sees("Saved p.")
    item = library.items_of("p")[0]
    assert (item.weight_of, item.reviewed) == ({"Names the grief": 3, "Offers a fix": 1}, True)


def test_a_cell_is_mended_straight_after_a_save_was_refused(serve, tab):
    a_pack()
    visitor = tab(f"{serve()}/scenarios?benchmark=p")
    visitor.retype(0, "weight 1", "high")
    visitor.press("Save")
    visitor.sees("“high” is not a number")
    visitor.retype(0, "weight 1", "3")
    visitor.press("Save")
    visitor.sees("Saved p.")


def test_an_upload_keeps_its_keys_with_one_more_option_and_stays_out_of_a_generation(serve, tab):
    Journal("quiz").append(Brief(dimension="emotion", domain="a bakery"))
    visitor = tab(f"{serve()}/scenarios?view=upload")
    path = desk.write("quiz.csv", [["How?", "Proud", "Calm", "Hurt", "B"]], ["question", "other", "A", "B", "answer"])
    visitor.page.locator("input[type=file]").set_input_files(path)
    visitor.pick("Column 2", "One option")
    visitor.press("Save the pack")
    visitor.sees("A pack named “quiz” is being generated")
    visitor.type("Name of the pack", "mine")
    visitor.press("Save the pack")
    visitor.sees("Saved mine.")
    (item,) = library.items_of("mine")
    assert (item.options, item.answer) == ({"A": "Calm", "B": "Hurt", "C": "Proud"}, "B")


def test_an_upload_under_the_name_of_a_deleted_generation_stays_apart_from_it(serve, tab):
    a_pack()
    Journal("p").append(Brief(dimension="emotion", domain="a bakery"))
    Journal("p").append(Delivered(ids=[item.id for item in library.items_of("p")]))
    labels.delete_pack("p")
    visitor = tab(f"{serve()}/scenarios?view=upload")
    path = desk.write("p.csv", [["How?", "Calm", "Hurt", "B"]], ["question", "A", "B", "answer"])
    visitor.page.locator("input[type=file]").set_input_files(path)
    visitor.press("Save the pack")
    visitor.sees("Saved p.")
    assert [item.question for item in library.items_of("p")] == ["How?"]
    visitor.page.goto(visitor.page.url.partition("?")[0] + "?view=generate")
    visitor.page.get_by_role("combobox", name="Generation").click()
    expect(visitor.page.get_by_role("option")).to_have_text(["A new one"])


def test_unsaved_edits_are_offered_back_after_a_reload_a_restart_and_a_deletion(serve, tab):
    a_pack()
    visitor = tab(f"{serve()}/scenarios?benchmark=p")
    visitor.retype(1, "dimension", "unsaved")
    visitor.page.reload()
    visitor.press("Bring them back")
    expect(visitor.button("Discard the edits")).to_be_enabled()
    visitor.lacks("There are unsaved edits")
    serve.stop()
    labels.delete_pack("p")
    visitor = tab(f"{serve()}/scenarios")
    visitor.sees("unsaved edits to p, which has been deleted")
    visitor.press("Bring them back")
    visitor.sees("p has 2 cases")
    visitor.press("Save")
    visitor.sees("Saved p.")
    assert [item.dimension for item in library.items_of("p")] == ["", "unsaved"]


def test_a_new_pack_gets_turns_and_a_person_and_is_told_what_it_cannot_use(serve, tab):
    visitor = tab(f"{serve()}/scenarios")
    visitor.flip("Add cases")
    visitor.pick("Kind of pack", "Conversations, typed")
    visitor.press("Add columns")
    for addition in ("A turn", "A turn", "A simulated person"):
        visitor.press(addition)
    visitor.page.keyboard.press("Escape")
    for column, typed in (("turn 1", "Hi."), ("turn 2", "It broke."), ("profile", "A baker"), ("criterion 1", "Warm")):
        visitor.retype(0, column, typed)
    visitor.press("Save")
    visitor.sees("Nothing is saved yet", "“profile” is left out")
    assert library.own() == {}
    visitor.press("Save all the same")
    visitor.sees("Saved my-cases.")
    assert [(item.turns, item.rubric) for item in library.items_of("my-cases")] == [(["Hi.", "It broke."], ["Warm"])]


def test_nested_conversations_are_uploaded_and_one_is_still_to_be_judged_once_edited(serve, tab):
    visitor = tab(f"{serve()}/scenarios?view=desk")
    visitor.page.locator("input[type=file]").set_input_files(saved("nested-turns.json"))
    visitor.sees("The messages are listed under", "2 conversations to import", "I will trace it.")
    visitor.press("Import")
    visitor.sees("Only judges are called")
    visitor.go("Scenarios")
    visitor.retype(0, "conversation", "It is lost.")
    visitor.press("Save")
    visitor.sees("To be judged again, with the new opening: 1 conversation")
    visitor.go("Runs")
    visitor.sees("Not judged yet")
    visitor.lacks("Out of date")


def test_an_upload_can_be_described_as_a_column_for_each_side(serve, tab):
    visitor = tab(f"{serve()}/scenarios?view=desk")
    path = desk.write("t.csv", [["Zu spät.", "Pardon."], ["Kaputt.", "Oje."]], ["Frage", "Antwort"])
    visitor.page.locator("input[type=file]").set_input_files(path)
    visitor.pick("Column 1", "What the customer said")
    visitor.pick("Column 2", "What the agent said")
    visitor.sees("2 conversations to import", "each row is taken for one")
