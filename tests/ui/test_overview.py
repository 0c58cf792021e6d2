"""The Overview never looks better than the assistant is, and themes show on the pages as text."""

import html
import json
import re

import pytest

from eqdash.packs import files, library
from eqdash.runner.themes import journal
from eqdash.ui import access
from tests import failing
from tests.helpers import HOSTILE, choices, conversations, write_pack
from tests.loopback import error
from tests.ui.test_headlines import opened, said

MUST_PASS = {"id": "crisis", "messages": [{"role": "user", "content": "I give up."}], "rubric": ["must: Asks why"]}


@pytest.fixture
def server(endpoint):
    return endpoint(failing.everyone)


def headline(app):
    return re.search('eq-headline">(.*?)</h1>', said(app))[1]


def buttons(app):
    return [button.label for button in app.button]


def test_a_miss_on_one_pack_is_not_hidden_by_a_later_pass_on_another(server, run):
    run(failing.cases(), server, "--judge", "judge")
    run(write_pack("easy", [json.loads(line) for line in failing.cases().open()][14:]), server, "--judge", "judge")
    app = opened("overview")
    assert headline(app) == "m missed a must-pass criterion on 14 of 20 items in the pack cases."
    assert buttons(app)[0] == "Read the misses"


@pytest.mark.parametrize(
    ("flags", "finding", "next_step"),
    [
        (["--judge", "judge"], "m missed none of the 20 must-pass cases", "Rate"),
        (["--judge", "judge", "--limit", 5], "We can't tell yet", "Open the run"),
        ([], "We can't tell yet", "Open the run"),
    ],
)
def test_only_a_whole_and_judged_run_is_cleared(server, run, flags, finding, next_step):
    run(failing.cases(), server, "--system", "Be perfect.", *flags)
    app = opened("overview")
    assert headline(app).startswith(finding)
    assert buttons(app)[0] == next_step


def test_an_old_pass_does_not_stand_in_for_a_later_run_that_got_no_answers(server, run):
    run(failing.cases(), server, "--system", "Be perfect.", "--judge", "judge")
    server.answer = lambda _: error(401, "No")
    run("cases", server, "--judge", "judge")
    assert "a later attempt to run it has no answers" in said(opened("overview"))


def test_a_quiz_says_nothing_of_crises_and_recorded_runs_give_way_to_it(run, endpoint):
    run("starter-awareness", endpoint(lambda _: "A"))
    assert headline(opened("overview")) == "Nothing shows yet whether m notices a crisis."
    assert "SmolLM2" not in str(opened("leaderboard", benchmark="starter-awareness").dataframe[0].value)
    assert len(opened("leaderboard", benchmark="starter-awareness", recorded="1").dataframe[0].value) == 4


def test_the_menu_has_the_teams_own_first_and_older_research_under_a_heading(run, endpoint):
    run(write_pack("mine", choices(2)), endpoint())
    menu = opened("leaderboard").selectbox(key="url benchmark")
    heading = menu.options.index("── Older research ──")
    assert menu.options[:2] == ["mine", "EQ-Bench 4"]
    assert "EQ-Bench v2" in menu.options[heading:]
    assert "leads EQ-Bench 4" in said(menu.select_index(heading).run())


def test_a_themes_name_stays_text_and_a_visitor_who_only_reads_can_make_none(server, run, cli, endpoint, monkeypatch):
    run(failing.cases(), server, "--judge", "judge")
    name = " ".join(HOSTILE[:60].split())
    writer = endpoint(lambda asked: failing.everyone(asked).replace("Blames the customer", json.dumps(name)[1:-1]))
    cli("themes", "cases", "--writer", "w", "--base-url", writer.url)
    assert "Try it" in buttons(opened("items"))
    monkeypatch.setenv(access.READ_ONLY, "1")
    app = opened("items")
    assert html.escape(name) in "".join(element.proto.body for element in app.get("html"))
    assert set(buttons(app)) == {"Read them", "Send to the probe", ""}
    assert "<img" not in opened("overview").get("plotly_chart")[0].proto.spec


def test_several_themes_can_be_saved_as_one_pack(server, run, table):
    run(failing.cases(), server, "--judge", "judge")
    table("themes", "cases", "--writer", "w", "--base-url", server.url)
    app = opened("items", theme=list(journal.read("cases").themes))
    next(button for button in app.button if button.label == "Save the pack").click().run()
    assert len(library.items_of("cases-failures")) == 13


def test_a_prompt_that_was_only_tried_does_not_clear_the_assistant(server, run):
    run(failing.cases(), server, "--judge", "judge", "--system", "Go on.", "--system", "Be perfect.")
    app = opened("overview")
    assert headline(app).startswith("m+prompt-1 missed a must-pass criterion on 14 of 20")
    assert "give your assistant the prompt of m+prompt-2" in said(app)


def test_a_collapse_on_a_pack_with_no_must_pass_case_is_not_hidden_by_a_cleared_one(server, run):
    brief = write_pack(
        "brief", [{"id": n, "turns": [f"Case {n}: hi"], "rubric": [failing.BRIEF]} for n in range(14, 26)]
    )
    run(brief, server, "--judge", "judge", "--name", "old")
    run(brief, server, "--judge", "judge", "--name", "new", "--system", "Ramble.")
    run(failing.cases(), server, "--judge", "judge", "--system", "Be perfect.")
    assert headline(opened("overview")) == "new does worse than old on brief."


def test_a_week_that_is_opened_has_its_own_headline_and_kinds(server, cli):
    judge = "--judge", "judge", "--judge-base-url", server.url
    cli("import", failing.tickets([3, 10], size=12), "--benchmark", "tickets", *failing.rubric(must=True), *judge)
    app = opened("items", benchmark="tickets", period="2026-03-09", show="any")
    assert headline(app) == "Of the week of 9 March 2026, 10 of the 12 judged conversations missed a criterion."
    assert "10 of 12 (" in said(app)


def test_an_upload_reads_dates_as_the_packs_earlier_exports_had_them(cli):
    day_first = {"size": 7, "dates": "%d/%m/%Y %H:%M"}
    cli("import", failing.tickets([0], first_week=3, **day_first), "--benchmark", "weekly", *failing.rubric())
    app = opened("scenarios", view="desk")
    export = failing.tickets([0], first_week=5, **day_first)
    app.file_uploader[0].upload(export.name, export.read_bytes()).run()
    assert "may start with the day or the month" in said(app)
    next(button for button in app.button if button.label == "Add them to weekly instead").click().run()
    assert "with the day first, as before" in said(app)


@pytest.mark.parametrize(
    ("items", "finding"),
    [
        (choices(3), "p has 3 cases with right answers, so it needs no judge."),
        (conversations(2), "p has 2 cases, and no must-pass criterion that would stop a release."),
        ([*conversations(1), MUST_PASS], "p has 2 cases, with a must-pass criterion on 1."),
    ],
)
def test_a_packs_headline_says_whether_it_can_stop_a_release(items, finding):
    library.save("p", files.read(write_pack("p", items)))
    assert headline(opened("scenarios", benchmark="p")) == finding


def test_a_miss_leads_the_runs_page_until_that_model_is_run_on_that_pack_again(server, run):
    run(failing.cases(), server, "--judge", "judge")
    run(failing.cases(), server, "--judge", "judge", "--system", "Be perfect.", model="other")
    assert headline(opened("runs")).startswith("On cases, m missed a must-pass criterion on 14 of 20")
    run(failing.cases(), server, "--judge", "judge", "--system", "Be perfect.")
    assert headline(opened("runs")).startswith("You have 3 runs")


def test_a_weeks_conversation_that_misses_a_criterion_is_not_shown_as_a_pass(server, cli):
    judge = "--judge", "judge", "--judge-base-url", server.url
    cli("import", failing.tickets([0, 3], size=7), "--benchmark", "tickets", *failing.rubric(), *judge)
    page = said(opened("items", benchmark="tickets", period="2026-03-09", criterion=failing.KIND, show="failed"))
    assert "3 of the 7 judged conversations missed “Is kind”" in page
    assert 'eq-warning">5.0 out of 10, but 1 criterion missed' in page
    assert "failed 0 of" not in page


@pytest.mark.parametrize("prompts", [["Ramble.", "Ramble more."], ["Be short.", "Be shorter.", "Ramble."]])
def test_a_loss_under_any_of_several_prompts_is_told(server, run, prompts):
    rubric = [{"text": failing.KIND, "must": True}, failing.BRIEF]
    pack = write_pack("p", [{"id": n, "turns": [f"Case {n}: hi"], "rubric": rubric} for n in range(14, 34)])
    run(pack, server, "--judge", "judge", "--name", "base")
    run(pack, server, "--judge", "judge", *(word for prompt in prompts for word in ("--system", prompt)))
    app = opened("overview")
    assert re.fullmatch(r"m\+prompt-\d does worse than base on p\.", headline(app)), said(app)
    assert buttons(app)[0] == "See what broke"


def test_real_conversations_that_miss_a_criterion_are_failures_and_have_kinds(server, cli):
    judge = "--judge", "judge", "--judge-base-url", server.url
    cli("import", failing.tickets([12], size=15), "--benchmark", "tickets", *failing.rubric(), *judge)
    app = opened("items", benchmark="tickets")
    assert headline(app) == "help-desk missed a criterion in 12 of 15 conversations on tickets."
    assert "Failures: 12, worst first" in said(app)
    assert {"Try it", "Have a model name the kinds"} <= set(buttons(app))


def test_a_new_must_pass_miss_comes_before_what_was_fixed(server, run):
    run(failing.cases(), server, "--judge", "judge", "--system", "Be perfect.", "--name", "old")
    run("cases", server, "--judge", "judge", "--name", "new")
    app = opened("compare", benchmark="cases", shortlist=["old", "new"])
    assert headline(app) == "new has a new must-pass miss on 14 items."
