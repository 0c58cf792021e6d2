import json
import re
import shutil
import threading

from playwright.sync_api import expect

from eqdash.benchmarks import eq_bench_4
from tests.helpers import HOSTILE, choices, right, write_pack, wrong
from tests.loopback import chunk, error, events


def test_from_a_heatmap_cell_to_a_failed_reply_to_a_live_answer(mirror, serve, tab, endpoint):
    gate = threading.Event()

    def streamed(asked):
        first, *rest = dict.fromkeys(re.findall(r"^(.+): <score>", asked.prompt, re.MULTILINE))
        yield chunk(f"Thinking aloud.\n{first}: 5\n")
        gate.wait(120)
        yield chunk("".join(f"{name}: 5\n" for name in rest), "stop")

    server, visitor = endpoint(lambda asked: events(streamed(asked))), tab(f"{serve()}/emotions")
    visitor.sees("These models misread")
    visitor.click_point(".scatterlayer .textpoint:nth-of-type(40)")
    visitor.sees("one download away")
    visitor.press("Download the public data")
    visitor.sees("the widest miss on it first")
    visitor.pick("Show", "Failures")
    if visitor.page.get_by_text("No item matches.").count():
        visitor.press("Show all items")
    visitor.sees("✗")
    expect(visitor.page.locator(".eq-reply").first).to_contain_text(re.compile(r"\w+: \d"))
    opening = visitor.page.locator(".eq-said").first.inner_text().split(" ", 1)[1]
    visitor.press("Send to the probe")
    visitor.sees("Scenario to send", opening)
    visitor.connect(server, "live")
    visitor.button("Send").click()
    expect(visitor.page.locator(".eq-reply")).to_contain_text("Thinking aloud.")
    visitor.lacks("out of 10")
    gate.set()
    visitor.sees("out of 10", "First token after")
    assert opening in server.asked[0].prompt


def shows_as_typed(page):
    reply = page.locator(".eq-reply, .reply").filter(has_text="bold").first
    expect(reply).to_be_visible()
    assert HOSTILE in reply.text_content()
    assert reply.locator("*").count() == 0


def test_the_probe_grades_shuffles_follows_up_replays_and_shows_replies_as_typed(serve, tab, endpoint, run):
    def answer(asked):
        if asked.model == "broken":
            return error(400, HOSTILE)
        return f"<think>Pondering</think>{right(asked) if 'kind' in asked.prompt else 'Well.'}\n\n{HOSTILE}"

    server = endpoint(answer)
    run(write_pack("p", [item | {"question": f"{item['question']} {HOSTILE}"} for item in choices(2)]), server)
    url = serve()
    visitor = tab(f"{url}/items?benchmark=p&show=all")
    shows_as_typed(visitor.page)
    visitor.press("Send to the probe")
    visitor.connect(server, "broken")
    visitor.connect(server, "sound")
    visitor.press("Send")
    visitor.sees("✓ Right", "failed: HTTP 400", "Reasoning")
    shows_as_typed(visitor.page)
    visitor.lacks("✓ Right answer")
    visitor.flip("Show the right answer")
    visitor.sees("✓ Right answer")
    visitor.press("Shuffle and ask again")
    visitor.sees("✓ Right")
    first, second = (asked for asked in server.asked if asked.model == "sound")
    assert right(first) != right(second)
    visitor.press("Options")
    visitor.flip("Ask with no options, in its own words (ungraded)")
    visitor.page.keyboard.press("Escape")
    visitor.press(re.compile("Send$"))
    visitor.sees("Ungraded")
    visitor.page.get_by_placeholder("Ask a follow-up").fill("And then?")
    visitor.page.keyboard.press("Enter")
    expect(visitor.page.get_by_text("Ungraded", exact=True)).to_have_count(4)
    assert [message["role"] for message in server.asked[-1].body["messages"]] == ["user", "assistant", "user"]
    visitor.flip("History")
    saved = shutil.copy(visitor.download("Save the history"), "history.json")
    other = tab(f"{url}/probe")
    other.flip("History")
    other.page.locator("input[type=file]").set_input_files(saved)
    other.sees("Replayed from a file", "And then?")
    assert not [each for each in visitor.requests + other.requests if each.endswith(("/x.png", "/y.png"))]


def test_shortlist_three_read_the_verdict_open_an_item_and_download_the_report(serve, tab, endpoint, run, cli):
    server = endpoint(lambda asked: f"{wrong(asked)}\n\n{HOSTILE}" if asked.model == "poor" else right(asked))
    run(write_pack("p", choices(20)), server, "-m", "twin", "-m", "poor", model="good")
    verdict = next(
        line for line in cli("compare", "p", "good", "twin", "poor").out.splitlines() if "good is ahead of poor" in line
    )
    visitor = tab(f"{serve()}/?benchmark=p")
    visitor.sees("too close to call against")
    for row in range(3):
        visitor.tick_row(row)
        expect(visitor.page).to_have_url(re.compile(f"(shortlist=.*){{{row + 1}}}"))
    visitor.press("Compare the shortlist")
    visitor.sees("good and twin are too close to call; poor is behind", verdict)
    visitor.pick("Pair", "good and poor")
    visitor.sees("✓ Right", "✗ Wrong")
    shows_as_typed(visitor.page)
    visitor.press("Report")
    report = tab(
        f"file://{shutil.copy(visitor.download('Download the report'), write_pack('r', []).with_suffix('.html'))}"
    )
    expect(report.page.get_by_text(verdict)).to_be_visible()
    expect(report.page.locator(".scatterlayer .point").first).to_be_visible()
    shows_as_typed(report.page)
    assert len(report.requests) == 1


def write_conversations(mirror, model, order):
    folder = mirror / eq_bench_4.link(model).removeprefix("https://github.com/").replace("/tree/", "/")
    folder.mkdir(parents=True)
    scenarios = {"s-kite": ("The lost kite", 1.5), "s-move": ("Moving away", -3.25), "s-bare": ("No score", None)}
    index = []
    for number, name in enumerate(order):
        title, margin = scenarios[name]
        index.append(
            {
                "file": f"{number}.json",
                "scenario_id": name,
                "title": title,
                "category": "other",
                "task_type": "life_change",
                "relationship": "old_friend",
                "ability_score": margin,
            }
        )
        turns = [
            {"role": "assistant", "content": f"{model} on {title}\n\n**Truly** {HOSTILE}"},
            {"role": "user", "content": "Fine.", "thinking": "I am not fine."},
        ]
        extras = {
            "starter": "Hello.",
            "doc": {
                "presenting_issue": {"label": "packing", "description": "Too many boxes"},
                "core_issue": {"label": "fear_of_loss", "description": "Nobody will visit"},
                "persona": {"trust_style": "slow_to_trust"},
                "initial_state": {"anger": 2},
            },
            "dims": {"validation_propensity": 7.5},
            "abilities": {"attunement": margin},
            "ability_score": margin,
            "judge_analysis": "Brisk.",
        }
        (folder / f"{number}.json").write_text(
            json.dumps({"scenario_id": name, "turns": turns} | (extras if margin else {}))
        )
    (folder / "index.json").write_text(json.dumps({"model": model, "transcripts": index}))


def test_todays_models_meet_no_dead_end_and_their_conversations_open_side_by_side(serve, tab, tmp_path, home):
    write_conversations(tmp_path, "claude-opus-5", ["s-kite", "s-move", "s-bare"])
    write_conversations(tmp_path, "openai/gpt-5.5", ["s-bare", "s-kite", "s-move"])
    shortlist = "shortlist=claude-opus-5&shortlist=openai/gpt-5.5&shortlist=google/gemini-4-argon"
    visitor = tab(f"{serve(EQDASH_MIRROR=str(tmp_path))}/?{shortlist}")
    visitor.sees("leads EQ-Bench 4")
    visitor.go("Compare")
    visitor.sees("claude-opus-5 is ahead of gpt-5.5 and gemini-4-argon", "favour themselves")
    expect(visitor.page).to_have_url(re.compile(r"/compare\?(shortlist=[^&]+&){3}benchmark=eq-bench-4$"))
    visitor.page.go_back()
    visitor.sees("leads EQ-Bench 4")
    visitor.go("Judges")
    visitor.press("What there is")
    visitor.sees("Judgemark v4 87.8", "probably gemini:gemini-4-argon")
    visitor.press("Run it")
    visitor.sees("Start a run", "gemini:gemini-4-argon")
    visitor.page.go_back()
    visitor.sees("Every judge")
    visitor.go("Emotions")
    visitor.press("See EQ-Bench 4's abilities")
    visitor.sees("These models score lowest on")
    visitor.go("Items")
    visitor.sees("trauma")
    assert not list(home.rglob("index.json"))
    visitor.press("Show the conversations")
    visitor.sees("claude-opus-5 on Moving away", "openai/gpt-5.5 on Moving away", "I am not fine.", "Margin −3.25")
    visitor.sees("old friend", "fear of loss: Nobody will visit", "slow to trust", "anger 2", "validating 7.5")
    reply = visitor.page.locator(".eq-said.eq-subject").first
    assert (reply.locator("strong").first.inner_text(), reply.locator("img, a").count()) == ("Truly", 0)
    assert sorted(path.name for path in home.rglob("[0-9].json")) == ["1.json", "2.json"]
    visitor.pick("Conversation", "3. No score")
    visitor.sees("No margin")
