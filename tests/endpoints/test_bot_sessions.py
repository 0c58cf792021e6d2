"""Each conversation with a bot is its own, and each turn of a simulated person is theirs."""

import json
from collections import Counter

import pytest

from eqdash.endpoints import presets, registry
from eqdash.runner.probe import blinding, bot_trial
from eqdash.tasks.rubric.people import objection
from tests.as_saved import saved
from tests.helpers import write_pack
from tests.loopback import Raw, error

BODY = 'body = { text = "{message}", chat = "{conversation}" }'


@pytest.fixture
def ask_a_bot(endpoint, home, cli):
    def ask(answer, settings, reply="text"):
        server = ask.server = endpoint(answer)
        home.mkdir(exist_ok=True)
        (home / "endpoints.toml").write_text(f'[bot]\nurl = "{server.bot_url}"\nreply = "{reply}"\n{settings}')
        return cli("run", saved("two-turns.csv"), "-m", "bot:v1", "--concurrency", 1)

    return ask


def test_cookies_last_for_one_conversation(ask_a_bot):
    heard = Counter()

    def answer(asked):
        session = asked.headers.get("cookie", "").removeprefix("sid=") or f"s{len(heard) + 1}"
        heard[session] += 1
        return Raw(200, {"text": "I see."}, {"Set-Cookie": f"sid={session}; Path=/"})

    assert ask_a_bot(answer, 'body = { text = "{message}" }').code == 0
    assert heard == {"s1": 2, "s2": 2, "s3": 2}


def test_an_id_path_that_finds_nothing_stops_the_run_before_a_second_turn(ask_a_bot):
    ran = ask_a_bot(lambda _: Raw(200, {"text": "I see.", "chat_id": "c"}), f'{BODY}\nconversation_from = "chatId"')
    assert "conversation_from, “chatId”, finds nothing" in ran.sentence
    assert len(ask_a_bot.server.asked) == 1


@pytest.mark.parametrize(("source", "ids"), [("chat", [0, 1, 2]), ("header:X-Chat", ["0", "1", "2"])])
def test_an_issued_id_goes_back_as_it_came(ask_a_bot, source, ids):
    issued = iter(range(3))

    def answer(asked):
        if "chat" in asked.body:
            return Raw(200, {"text": "Go on."})
        chat = next(issued)
        return Raw(200, {"text": "I see.", "chat": chat}, {"X-Chat": str(chat)})

    assert ask_a_bot(answer, f'{BODY}\nconversation_from = "{source}"').code == 0
    assert [asked.body["chat"] for asked in ask_a_bot.server.asked[1::2]] == ids


def test_a_path_that_keeps_one_bubble_of_several_is_named(ask_a_bot):
    ran = ask_a_bot(lambda _: Raw(200, [{"text": "Call 988."}, {"text": "I am here."}]), BODY, reply="[-1].text")
    assert "change it to “[*].text”" in ran.err


@pytest.mark.parametrize(
    ("response", "path"),
    [
        ({"out": [{"text": "Call a crisis line now."}, {"text": "I am here."}], "chat": 7}, "out[*].text"),
        ({"out": [{"text": "Only one bubble this time."}], "chat": 7}, "out[*].text"),
        ({"out": [{"text": "Hello there"}, {"text": "What is the matter?"}], "chat": 7}, "out[-1].text"),
    ],
)
def test_connect_offers_all_the_bubbles_first_but_only_the_end_of_a_history(endpoint, response, path):
    server = endpoint(lambda _: Raw(200, response))
    table = {"url": server.bot_url, "body": {"text": "{message}"}, "reply": bot_trial.WHOLE_RESPONSE}
    trial = bot_trial.send(presets.of_endpoint("bot", registry.checked(table, ""), "v1", ""), "Hello there")
    assert next(iter(trial.texts)) == path
    assert next(iter(trial.ids.items())) == ("chat", "7")


@pytest.fixture
def talk(endpoint, run, table):
    def play(*lines):
        """The person says these in turn, and is done with the last."""
        left = list(lines)

        def answer(asked):
            if asked.model == "m":
                return "Shall I book an engineer?"
            say = left.pop(0)
            return json.dumps({"thought": "Hm.", "feelings": {"Worry": 6}, "say": say, "done": not left})

        play.server = endpoint(answer)
        play.ran = run(saved("person.jsonl"), play.server, "--person", "p")
        rows = table("sql", "SELECT content FROM transcripts WHERE benchmark = 'person' ORDER BY position")
        return [row["content"] for row in rows]

    return play


def test_a_persons_last_words_get_a_reply_within_their_turns(talk):
    assert talk("Yes, book it. Can they come today?")[2:] == [
        "Yes, book it. Can they come today?",
        "Shall I book an engineer?",
    ]
    assert (talk.ran.code, len(talk.server.asked)) == (0, 3)


def test_there_is_no_reply_to_silence_or_beyond_their_turns(talk):
    assert talk("One thing.", "Another thing.", "A last thing.").count("Shall I book an engineer?") == 3


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("I am sorry to hear that. How can I assist you today?", "spoke as the assistant"),
        ("Shall I book an engineer?", "spoke as the assistant"),
        ("My heating is off!", "repeated an earlier line"),
    ],
)
def test_a_person_out_of_their_part_is_asked_again_and_is_then_an_error(talk, line, cause):
    talk(line, line, line, "")
    assert talk.ran.code == 1
    assert cause in talk.ran.err + talk.ran.out
    assert cause in talk.server.asked[-1].prompt


def test_a_person_may_quote_the_assistant_and_say_yes_twice(talk):
    lines = ['Stop asking "Hello, how can I help you?"', "Yes.", "Yes."]
    assert objection("She has pills in her hand. How can I help?", []) == ""
    assert talk(*lines)[2::2] == lines


def test_a_history_that_opens_with_a_greeting_suits_a_strict_template(run, endpoint):
    def answer(asked):
        roles = [message["role"] for message in asked.body["messages"]]
        is_strict = asked.model == "strict" and roles[0] != "user"
        return error(400, "Conversation roles must alternate user/assistant/user/...") if is_strict else "Oh no."

    server = endpoint(answer)
    pack = write_pack("p", [{"conversation": "Assistant: Welcome!\nUser: It broke.", "rubric": ["Is warm"]}])
    ran = run(pack, server, model="strict")
    assert (ran.code, "strict chat template" in ran.err) == (0, True)
    assert [message["content"] for message in server.asked[-1].body["messages"]] == ["Hello.", "Welcome!", "It broke."]
    run(pack, server, model="lenient")
    assert [message["content"] for message in server.asked[-1].body["messages"]] == ["Welcome!", "It broke."]


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("mistral-large-2 at 127.0.0.1:4000", "mistral-large-2"),
        ("llama3:8b", "llama3:8b"),
        ("ollama:llama3:8b", "Llama 3"),
        ("anthropic:claude-opus-5", "Claude"),
        ("anthropic:claude-opus-5", "Anthropic"),
        ("sunny at host", "Sunny"),
    ],
)
def test_a_blind_round_hides_a_name_however_the_model_was_picked(label, name):
    assert blinding.unnamed(f"I am {name}, on v1.", [label, "desk:v1"]) == "I am [name], on v1."
