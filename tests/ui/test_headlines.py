"""What a page or the report says must be true of what it names."""

import html
import random
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from eqdash import benchmarks
from eqdash.analysis import published_conversations
from eqdash.core.records import digest
from eqdash.endpoints import presets, registry
from eqdash.packs import files, library
from eqdash.runner.probe.rounds import Round, Turn
from eqdash.ui import shell
from eqdash.ui.views import probe_round
from tests.helpers import ROOT, choices, dialogues, number, write_pack, wrong
from tests.talking import everyone, scripted


def opened(page, **parameters):
    shell.store().refresh()
    app = AppTest.from_file(ROOT / "pages" / f"{page}.py", default_timeout=120)
    app.query_params.update(parameters)
    return app.run()


def said(app):
    assert not app.exception
    return html.unescape("".join(element.proto.body for element in app.get("html")))


@pytest.mark.parametrize("view", ["ranking", "price", "dimensions", "vendors"])
def test_a_filtered_headline_says_that_it_speaks_of_a_selection(view):
    assert 'eq-headline">In this selection of ' in said(opened("leaderboard", vendor="Anthropic", view=view))
    assert "selection" not in said(opened("leaderboard", view=view))


def test_a_vendors_own_total_is_marked_on_compare():
    app = opened("compare", benchmark="judgemark-v1", shortlist=["nebula-chat-large", "claude-3-opus-20240229"])
    assert "nebula-chat-large's total is vendor-reported" in said(app)
    assert "nebula-chat-large (vendor-reported)" in app.get("plotly_chart")[0].proto.spec


def test_the_judges_page_calls_a_tie_as_the_leaderboard_does():
    board, judges = (said(opened(page, benchmark="judgemark-v4")) for page in ("leaderboard", "judges"))
    verdict = board.partition('eq-headline">')[2].partition("<")[0]
    assert "too close to call" in verdict and verdict in judges


def test_a_judge_that_favours_its_own_writing_is_named_and_one_within_noise_is_not():
    assert "gpt-4o-2024-11-20 favours its own" in said(
        opened("judges", benchmark="judgemark-v2", judge="gpt-4o-2024-11-20")
    )
    text = said(opened("judges", judge="claude-3-opus-20240229"))
    assert "its own writing +4.8" in text
    assert "favours its own" not in text


def test_the_report_says_whose_feelings_were_rated_and_what_passes(run, endpoint, cli):
    run(write_pack("p", dialogues(3)), endpoint(lambda _: "Hurt: 10\nProud: 10"))
    assert cli("report", "m", "-o", "r.html").code == 0
    report = Path("r.html").read_text()
    assert "how strongly Bo feels each emotion" in report
    assert "passes at 5 or more" in report


def test_an_eq_bench_character_is_only_a_name_and_stored_runs_still_match(fetched):
    items = {item.id: item for item in benchmarks.find("eq-bench-v2").items()}
    assert all(f"{item.character}:" in item.dialogue for item in items.values())
    assert all(f"{items[name].character} would feel" in items[name].prompt for name in ("21", "47", "133", "156"))
    # The hash under which commit 05061a5 stored its answers to these.
    assert digest([item.hash for item in items.values()]) == "37ad645c4bb01ccf"


@pytest.mark.parametrize(("hurt_is_misread", "words"), [(True, "m misreads hurt more than"), (False, "but no emotion")])
def test_a_models_worst_emotion_is_one_click_away_and_named_only_beyond_noise(run, endpoint, hurt_is_misread, words):
    def answer(asked):
        n = number(asked)
        return f"Hurt: {10 if hurt_is_misread else n % 9 + n % 2}\nProud: {1 + n % 3 % 2}"

    run(write_pack("p", dialogues(18)), endpoint(answer))
    app = opened("emotions", benchmark="p")
    assert words in said(app.segmented_control(key="url view").set_value("worst").run())


def test_a_link_to_a_pair_outlasts_the_shortlists_order():
    names = ["gpt-4-0613", "mistral-medium", "gpt-4-0314"]
    first = opened("compare", benchmark="eq-bench-v2", shortlist=names)
    link = first.selectbox(key="url pair").select_index(2).run().query_params["pair"]
    again = opened("compare", benchmark="eq-bench-v2", shortlist=names[::-1], pair=link).selectbox(key="url pair")
    assert again.options[again.index] == "gpt-4-0314 and mistral-medium"


def test_a_weakest_topic_is_named_for_a_real_gap_and_seldom_for_noise():
    def drawn(seed, gap):
        rng = random.Random(seed)
        return {f"t{n}": [rng.gauss(-gap * (n == 0), 2) for _ in range(8)] for n in range(15)}

    assert sum(bool(published_conversations.weakest(drawn(seed, 0))) for seed in range(400)) <= 28
    assert sum(published_conversations.weakest(drawn(seed, 4)) == "t0" for seed in range(100)) >= 95


def test_a_run_is_out_of_date_after_its_pack_is_edited_and_can_catch_up(run, endpoint):
    run(write_pack("p", choices(4)), endpoint(wrong))
    assert "Out of date" not in said(opened("runs"))
    edited = [choices(4)[0] | {"question": "What helps customer 0 now?"}, *choices(4)[1:]]
    library.save("p", files.read(write_pack("other", edited)))
    app = opened("runs")
    assert "Out of date" in said(app)
    assert "0 of them finished and 1 out of date" in said(app)
    next(button for button in app.button if button.label == "Catch up").click().run()
    assert "1 call (3 items already have an answer)" in said(app)


def test_a_label_that_was_changed_in_review_stays_with_its_own_pack():
    for name in ("one", "two"):
        library.save(name, files.read(write_pack(name, choices(1))))
    app = opened("scenarios", view="review", benchmark="one")
    app.segmented_control[1].set_value("C").run()
    assert "Relabel" in [button.label for button in app.button]
    app.selectbox(key="url benchmark").select("two").run()
    assert app.segmented_control[1].value == "A"
    assert "Keep" in [button.label for button in app.button]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_settings_files_are_read_as_windows_saves_them(home, encoding):
    Path(".env").write_bytes("# clé\r\nOURS_KEY=sk-abc-123\r\n".encode(encoding))
    home.mkdir()
    (home / "endpoints.toml").write_bytes('# café\r\n[ours]\r\nbase_url = "http://127.0.0.1:9/v1"\r\n'.encode(encoding))
    registry.add("more", registry.Endpoint(base_url="http://127.0.0.1:9/v2"))
    assert presets.variable("OURS_KEY") == "sk-abc-123"
    assert {"ours", "more"} <= registry.endpoints().keys()


def test_compare_leads_with_the_head_to_head_of_runs_that_have_no_scores(run, cli, endpoint):
    server = endpoint(everyone)
    run(write_pack("p", scripted(12, turns=2)), server, "-m", "cold", model="warm")
    waiting = said(opened("compare", benchmark="p"))
    assert "no judge has scored them yet" in waiting
    assert "can't be tested" not in waiting
    judged = cli("judge", "p", "--judge", "judge", "--base-url", server.url, "--pairwise")
    assert "head to head with" in judged.out + judged.err
    met = said(opened("compare", benchmark="p"))
    assert "the judge prefers warm over cold." in met
    assert "can't be tested" not in met


def test_the_probe_counts_only_graded_replies_and_gives_nothing_away_in_a_blind_round():
    turns = [
        Turn(model="right", done=True, status="scored", score=1),
        Turn(model="wrong", done=True, status="scored", score=0),
        Turn(model="down", done=True, error="No connection."),
    ]
    sent = Round(item=benchmarks.find("starter-awareness").items()[0], question="", graded=True, turns=turns)
    assert probe_round.headline(sent) == "1 of 2 passed this scenario, and 1 more got no grade."
    assert probe_round.headline(sent.model_copy(update={"blind": True})).startswith("Vote for the best reply")
    assert probe_round.headline(Round(question="Hello?", turns=turns)) == "2 of 3 answered, and nothing is graded."
