from pathlib import Path

from playwright.sync_api import expect

from eqdash.packs import library
from tests import talking, writing
from tests.browser.layout import has_no_faults
from tests.writing import POLICY, pdf


def upload(visitor, name, data):
    Path(name).write_bytes(data)
    visitor.page.locator("input[type=file]").first.set_input_files(name)


def open_view(visitor, name):
    visitor.page.get_by_role("radio", name=name).click()
    visitor.settle()


def test_from_a_pdf_to_a_judged_run_and_on_to_variants_and_more_like_a_failure(serve, tab, endpoint):
    writer = writing.writer(disputed=[2], rules=[*writing.RULES[:2], writing.RULES[3]])

    def answer(asked):
        if asked.model == "judge":
            return talking.judge(asked).replace(": 9", ": 3" if "(as Scots)" in asked.prompt else ": 9")
        return writer(asked)

    server, visitor = endpoint(answer), tab(f"{serve()}/choose")
    visitor.press("New pack from your documents")
    visitor.sees("Drop in your documents")
    upload(visitor, "shop.pdf", pdf(POLICY))
    visitor.sees("Choose a strong model")
    visitor.connect(server, "writer")
    visitor.sees("The text of shop.pdf will be sent to writer at 127.0.0.1")
    visitor.press("Find the rules")
    visitor.sees("shop will test 2 rules from shop.pdf", "Dropped 1 rule whose quote", writing.REFUND)

    visitor.page.get_by_text("Add a rule").click()
    visitor.type("Name of the rule", "<b>Own</b>")
    visitor.type("What a good reply does", "must: Says sorry")
    visitor.press("Add the rule")
    visitor.flip("Care team")
    visitor.page.get_by_text("Edit", exact=True).first.click()
    visitor.type("Its criteria", "Must: Declines")
    visitor.type("Cases in all", "6")
    visitor.type("Simulated people", "0")
    visitor.press("Write the cases")
    visitor.wait_for_address("view=coverage")
    visitor.sees("shop tests all 2 rules, with cases in 5 of 12 cells", "1 disputed item", "<b>Own</b>")

    assert library.items_of("shop")[0].must == ["Declines"]
    visitor.page.locator("[class*=st-key-cell-empty-] button").first.click()
    visitor.sees("Late refunds, ")
    visitor.press("Write them")
    visitor.sees("with cases in 6 of 12 cells", "Added 2 cases")

    open_view(visitor, "Variants")
    visitor.page.get_by_role("button", name="Clear all").first.click()
    visitor.pick("Kinds of people", "Scots")
    visitor.press("Write the variants")
    visitor.sees("shop has 7 variants", "(as Scots)")
    visitor.press("Run it")
    visitor.connect(server, "m", slot="run")
    visitor.connect(server, "judge", slot="judge")
    visitor.flip("Tell the models the policy")
    visitor.press("Start")
    visitor.sees("Failures: 7", "Judged by judge", "(as Scots)")
    assert {asked.body["messages"][0]["content"] for asked in talking.to(server, "m")} == {POLICY}

    visitor.press("More like these")
    visitor.type("Cases in all", "2")
    visitor.press("Write them")
    visitor.sees("shop-more has 2 cases")
    assert all("like" in item.tags for item in library.items_of("shop-more"))

    open_view(visitor, "Variants")
    visitor.pick("Benchmark", "shop")
    expect(visitor.headline).to_contain_text("lower")
    visitor.sees("for “Scots”", "missed a must-pass criterion on a variant", "As written", "Warm reply 1")
    open_view(visitor, "Coverage")
    visitor.sees("Rule, with the score of m", "missed on")
    has_no_faults(visitor.page, (390,))
