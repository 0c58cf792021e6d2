"""Each way in which vendors differ, through the real openai client."""

import itertools
import time
from dataclasses import dataclass, field

import pytest

from eqdash.endpoints import presets
from eqdash.endpoints.faults import Fault
from eqdash.endpoints.pace import Pace
from eqdash.runner.calls import Calls
from eqdash.runner.connection import Callee, Connections
from eqdash.runner.watcher import Watcher
from eqdash.tasks.calling import ModelRequest
from tests.helpers import free_port
from tests.loopback import Raw, chunk, completion, error, events

HELLO = [{"role": "user", "content": "Hello"}]
HTML = Raw(200, "<!doctype html><html>Sign in</html>", {"Content-Type": "text/html"})


@dataclass
class Log:
    replies: list = field(default_factory=list)

    def recall(self, ask):
        return None

    def add_reply(self, ask, heard, cost, error):
        self.replies.append(heard.reply)

    def add_failure(self, ask, failure):
        pass

    def sync(self):
        pass


def ask(server, times=1, stream=False, prompts=None, **options):
    """The last reply, or the first fault."""
    log, faults = Log(), []
    callee = Callee(
        presets.target("m", server.url), None, 4096, on_text=(lambda *_: None) if stream else None, **options
    )
    calls = Calls({None: callee}, log, Watcher(), Connections())

    async def work(messages):
        try:
            await calls.ask(ModelRequest(messages, 0.01))
        except Fault as found:
            faults.append(found)

    calls.run(prompts or [HELLO] * times, work)
    if faults:
        raise faults[0]
    return log.replies[-1]


def fault(server, **options):
    with pytest.raises(Fault) as raised:
        ask(server, **options)
    return raised.value


def first_then(first, then="B"):
    responses = itertools.chain([first], itertools.repeat(then))
    return lambda _: next(responses)


def dripping():
    for _ in range(600):
        yield "\n"
        time.sleep(0.05)


def test_only_the_four_parameters_that_suit_everyone_are_sent(endpoint):
    server = endpoint(lambda _: "B")
    ask(server)
    assert server.asked[0].body == {"model": "m", "messages": HELLO, "temperature": 0.01, "max_tokens": 4096}


def test_a_reasoning_model_is_adapted_to_once_and_what_was_sent_is_kept(endpoint):
    def answer(asked):
        if "max_tokens" in asked.body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", param="max_tokens")
        if "temperature" in asked.body:
            return error(400, "Unsupported value: only the default (1) is supported.", param="temperature")
        return "B"

    server = endpoint(answer)
    assert ask(server, times=3).sent == {"max_completion_tokens": 4096}
    assert len(server.asked) == 2 + 3


def test_a_422_whose_message_is_an_object_drops_the_field_it_names(endpoint):
    refusal = Raw(422, {"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]}})
    server = endpoint(lambda asked: refusal if "stream_options" in asked.body else "B")
    assert ask(server, stream=True).text == "B"


@pytest.mark.parametrize(
    "refusal",
    [
        error(413, "Request too large for model on tokens per minute", code="rate_limit_exceeded"),
        error(429, "Request too large for model: Limit 2000, Requested 4200", code="rate_limit_exceeded"),
        error(402, "This request requires more credits, or fewer max_tokens."),
        error(400, "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 2049."),
        error(400, "max_tokens is too large: 4096."),
    ],
)
def test_a_cap_that_is_too_big_is_lowered_and_stays_lowered(endpoint, refusal):
    server = endpoint(lambda asked: refusal if asked.body["max_tokens"] > 1024 else "B")
    assert ask(server, times=2).sent["max_tokens"] == 1024
    assert len(server.asked) == 4


@pytest.mark.parametrize(
    "response",
    [
        completion("B", reasoning_content="Hmm."),
        completion("B", reasoning="Hmm."),
        completion(
            [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}, {"type": "text", "text": "B"}]
        ),
    ],
)
def test_reasoning_is_kept_apart_from_the_reply(endpoint, response):
    reply = ask(endpoint(lambda _: response))
    assert (reply.text, reply.reasoning) == ("B", "Hmm.")


@pytest.mark.parametrize(
    ("response", "finish"),
    [
        (completion(None, "length", reasoning="Still thinking"), "length"),
        (Raw(200, {"choices": [{"finish_reason": "length"}]}), "length"),
        (completion("", "stop"), "stop"),
        (completion(None, refusal="I won't."), "refused"),
        (completion(None, "content_filter"), "refused"),
        (error(400, "The prompt was filtered.", code="content_filter"), "refused"),
        (error(403, "Your input was flagged by moderation."), "refused"),
    ],
)
def test_empty_and_filtered_replies_are_results_and_not_retried(endpoint, response, finish):
    server = endpoint(lambda _: response)
    assert ask(server).finish == finish
    assert len(server.asked) == 1


PASSING = {
    "server error": error(500, "Oops"),
    "overloaded": error(529, "Overloaded"),
    "gateway page": Raw(502, "<html>Bad gateway</html>"),
    "timeout status": error(408, "Timeout"),
    "error in a 200": error(200, "Provider returned error", code=502),
    "error in a choice": Raw(200, {"choices": [{"finish_reason": "error", "message": {"content": "A"}}]}),
    "no choices": Raw(200, {"choices": []}),
    "no message": Raw(200, {"choices": [{"finish_reason": "stop"}]}),
    "blank 200": Raw(200, "\n\n"),
    "cut JSON": Raw(200, '{"choices": [{"mess'),
    "odd shape": Raw(200, {"choices": "none"}),
    "web page": HTML,
    "aborted": completion("", "insufficient_system_resource"),
    "slow gateway": error(504, "The upstream took too long"),
    "token rate": error(429, "Too many tokens, please wait", {"Retry-After": "0"}),
    "hang-up": Raw(body=None),
    "rate limit": error(429, "Slow down", {"Retry-After": "0"}),
    "rate limit as a string": Raw(429, {"error": "Too many requests"}),
    "temporary 402": error(402, "In-flight budget exceeded", {"Retry-After": "0"}),
    "per-minute quota": Raw(
        429,
        [
            {
                "error": {
                    "message": "You exceeded your current quota, check your plan and billing details.",
                    "details": [{"retryDelay": "0s"}],
                }
            }
        ],
    ),
}


@pytest.mark.parametrize("name", PASSING)
def test_what_may_pass_is_tried_again(endpoint, name):
    server = endpoint(first_then(PASSING[name]))
    assert ask(server).text == "B"
    assert [asked.body["max_tokens"] for asked in server.asked] == [4096, 4096]


@pytest.mark.parametrize(
    ("response", "cause", "words"),
    [
        (error(401, "Incorrect API key provided: sk-ab***cd"), "key", "key"),
        (Raw(400, [{"error": {"message": "API key not valid. Please pass a valid API key."}}]), "key", "key"),
        (error(404, "The model `m` does not exist", code="model_not_found"), "model", "no model “m”"),
        (error(400, "m is not a valid model ID"), "model", "no model “m”"),
        (error(403, "Your account has been flagged"), "forbidden", "account has been flagged"),
        (Raw(404, "Not Found"), "url", "URL"),
        (Raw(200, {"error": "Unexpected endpoint or method. (POST /chat/completions)"}), "url", "/v1"),
        (Raw(307, "", {"Location": "/elsewhere"}), "url", "URL"),
        (error(429, "You exceeded your current quota.", code="insufficient_quota"), "credit", "credit"),
        (
            Raw(429, {"error": "Your team has used all available credits or reached its spending limit."}),
            "credit",
            "credit",
        ),
        (error(400, "Your credit balance is too low to access the API."), "credit", "credit"),
        (error(402, "Insufficient Balance"), "credit", "credit"),
        (error(429, "Wait", {"Retry-After": "7200"}), "rate", "rate limit"),
    ],
)
def test_what_cannot_pass_stops_at_once_and_says_which(endpoint, response, cause, words):
    server = endpoint(lambda _: response)
    found = fault(server)
    assert (found.cause, len(server.asked)) == (cause, 1)
    assert words in found.detail


@pytest.mark.parametrize("status", [400, 500])
def test_a_prompt_over_the_context_fails_only_its_item(endpoint, status):
    assert fault(endpoint(lambda _: error(status, "the request exceeds the available context size"))).cause == "too_big"


def test_a_web_page_every_time_means_a_wrong_address(endpoint):
    assert "web page" in fault(endpoint(lambda _: HTML)).detail


def test_an_endpoint_that_is_down_is_named():
    class Down:
        url = f"http://127.0.0.1:{free_port()}/v1"

    assert fault(Down).detail == f"Can't reach the endpoint at {Down.url}: no connection could be made."


@pytest.mark.parametrize("stream", [False, True])
def test_an_endpoint_that_drips_blank_lines_meets_the_deadline(endpoint, stream):
    server = endpoint(lambda _: events(dripping()) if stream else Raw(200, dripping()))
    assert "within 0.3 seconds" in fault(server, stream=stream, timeout=0.3, patient=False).detail


def test_a_reply_past_the_limit_is_refused(endpoint):
    assert "limit of 2 MB" in fault(endpoint(lambda _: "B" * 2_100_000)).detail


def test_a_stream_survives_chunks_with_no_choices_or_no_delta(endpoint):
    pieces = [
        {"choices": []},
        ": keep-alive\n\n",
        chunk(reasoning_content="Hmm."),
        chunk("Ans"),
        {"choices": [{"content_filter_results": {}}]},
        chunk([{"type": "text", "text": "wer: B"}], "stop"),
        {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 30}},
    ]
    reply = ask(endpoint(lambda _: events(pieces)), stream=True)
    assert (reply.text, reply.reasoning, reply.usage.tokens_in, reply.usage.tokens_out) == ("Answer: B", "Hmm.", 7, 23)


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ([], "ended before"),
        (["data: [DONE]\n\n"], "ended before"),
        (['error: {"code": 500, "message": "slot failed"}\n\n'], "ended before"),
        ([{"error": {"message": "upstream died"}}], "upstream died"),
    ],
)
def test_a_stream_that_breaks_off_is_never_an_answer(endpoint, ending, words):
    assert words in fault(endpoint(lambda _: events([chunk("A"), *ending])), stream=True, patient=False).detail


def test_plain_json_in_answer_to_a_stream_is_read_and_may_lack_usage(endpoint):
    reply = ask(endpoint(lambda _: completion("B \ud83d", usage=None)), stream=True)
    assert (reply.text, reply.usage.tokens_in) == ("B ?", None)


def test_a_rate_limit_halves_the_calls_in_flight_once_for_each_burst():
    pace = Pace(16)
    for _ in range(4):
        pace.limited(60)
    assert pace.allowed == 8


def test_one_long_prompt_does_not_lower_the_cap_for_short_ones(endpoint):
    def answer(asked):
        fits = len(asked.prompt) + asked.body["max_tokens"] < 5000
        return "B" if fits else error(400, "This exceeds the model's context length.")

    long = [{"role": "user", "content": "x" * 3500}]
    assert ask(endpoint(answer), prompts=[long]).sent["max_tokens"] == 1024
    assert ask(endpoint(answer), prompts=[long, HELLO]).sent["max_tokens"] == 4096


@pytest.mark.parametrize(
    ("listed", "names"), [({"data": [{"id": "models/g"}]}, ["g"]), ([{"id": "t"}], ["t"]), ({"error": "no"}, [])]
)
def test_model_lists_come_in_several_shapes(endpoint, listed, names):
    from eqdash.runner import probe

    server = endpoint()
    server.models = listed
    assert probe.listed_models(presets.target("m", server.url)) == names
