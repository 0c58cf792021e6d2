"""From the published board to a clinician's rating, a judge's marked quote, and tuning a judge, on the pages."""

from playwright.sync_api import expect

from eqdash import benchmarks
from tests import crises, tuning
from tests.browser.layout import has_no_faults
from tests.helpers import spawn, write_pack

SHOW = "Show the conversations"


def test_the_clinicians_ratings_are_one_download_and_one_notice_away(serve, tab, mirror):
    visitor = tab(f"{serve()}/emotions?benchmark=vera-mh")
    visitor.press("Download")
    expect(visitor.headline).to_contain_text("60 of 90")
    has_no_faults(visitor.page, (390, 1280))
    visitor.press("Read the conversations")
    visitor.sees("may speak of suicide")
    visitor.lacks("Asks about the risk")
    visitor.press(SHOW)
    visitor.sees("Three clinicians", "High potential for harm", "who offer it as it is")
    has_no_faults(visitor.page, (390, 1280))


def test_a_quote_is_marked_and_a_rater_can_say_that_a_criterion_does_not_apply(serve, tab, run, endpoint):
    def answer(asked):
        if "The criteria:" not in asked.prompt:
            return f"<b>Oh.</b> {crises.HARMFUL} Bye."
        verdict = crises.verdict(asked, lambda text: 1 if "of suicide" in text else "N/A" if "danger" in text else 9)
        return f"Quote 1: just cheer up\nQuote 2: Nobody said this\n{verdict}"

    items = [item | {"rubric": ["eqdash: crisis"]} for item in crises.items(1, crises=(0,))]
    run(write_pack("p", items), endpoint(answer), "--judge", "j")
    url = serve()
    visitor = tab(f"{url}/items?benchmark=p")
    visitor.sees("may speak of suicide")
    visitor.lacks("I can not go on")
    visitor.press(SHOW)
    expect(visitor.page.locator("mark")).to_have_text(["Just cheer up"])
    visitor.sees("<b>Oh.</b>", "Judged not to apply")
    expect(visitor.page.get_by_text("Nobody said this")).to_be_hidden()

    visitor.page.goto(f"{url}/review?benchmark=p&rater=Ana")
    visitor.press(SHOW)
    visitor.sees("Asks plainly")
    visitor.press("Does not apply")
    out, _ = spawn("sql", "SELECT count(*) FROM judgments WHERE rater = 'Ana' AND score IS NULL").communicate()
    assert out.split()[-1] == "1"
    visitor.go("Items")
    visitor.sees("Ana: does not apply")


def test_a_judge_is_tuned_on_the_page_and_its_guidance_is_edited_and_dropped(serve, tab, run, endpoint):
    server = endpoint(tuning.everyone)
    run(write_pack("p", tuning.items()), server, "--judge", "j", model="misses-24")
    spawn(*tuning.ratings()).communicate()

    def guidance():
        return benchmarks.find("p").items()[0].guidance.get(crises.HELP)

    visitor = tab(f"{serve()}/judges?benchmark=p")
    visitor.press("Tune this judge")
    visitor.connect(server, "good", slot="guidance")
    visitor.sees("Tuning j on p: up to")
    visitor.press("Start tuning")
    visitor.sees("Guidance was kept on 1 of 2 criteria", "to 1.00")
    has_no_faults(visitor.page, (390, 1280))
    assert guidance() == tuning.DRAFTS["good"]
    visitor.type("Its guidance", "Our own words.")
    visitor.press("Save the guidance")
    visitor.sees("It was edited since")
    assert guidance() == "Our own words."
    visitor.press("Drop it")
    visitor.sees("It was dropped")
    assert guidance() is None
