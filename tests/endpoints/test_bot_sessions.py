"""Each conversation with a bot is its own, and all that the bot says in it is kept."""

from collections import Counter

import pytest

from eqdash.endpoints import presets, registry, templates
from eqdash.runner.probe import bot_trial
from tests.as_saved import saved
from tests.loopback import Raw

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
    table = {"url": server.bot_url, "body": {"text": "{message}"}, "reply": templates.ANYTHING}
    trial = bot_trial.send(presets.of_endpoint("bot", registry.checked(table, ""), "v1", ""), "Hello there")
    assert next(iter(trial.texts)) == path
    assert next(iter(trial.ids.items())) == ("chat", "7")
