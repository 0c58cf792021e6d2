"""A run as the user asked for it, on the command line or on a page. It holds no key."""

import json
from collections.abc import Mapping, Sequence

from pydantic import Field, JsonValue

from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits, repeats
from eqdash.core.errors import UserError
from eqdash.core.periods import Every
from eqdash.core.records import Record
from eqdash.endpoints import registry
from eqdash.endpoints.functions import Function
from eqdash.endpoints.reasoning import EFFORTS
from eqdash.logs import names


class ModelSpec(Record):
    """How to reach a model, and its price if the user gave one."""

    model: str
    base_url: str = ""
    api_key_env: str = ""
    price: str = ""
    # One that a Python call gave, in place of its name. No JSON can hold it, so no page or file can give one.
    function: Function | None = Field(default=None, exclude=True)


class Request(Record):
    benchmark: str
    # None to have the run in `run_id` judged, with no call to its candidate.
    candidate: ModelSpec | None
    judges: list[ModelSpec] = Field(default=[])
    # Who plays the simulated people, and whether the candidate is then asked how they felt.
    person: ModelSpec | None = None
    read_feelings: bool = False
    # A file of criteria for every item.
    rubric: str = ""
    # A file that says what the assistant was meant to do, for the judge.
    policy: str = ""
    # A file of tools to offer, with their mocked results.
    tools: str = ""
    # For a pack's file: a role by a column's name, and whether to leave out rows that have mistakes.
    columns: dict[str, str] = Field(default={})
    skip_bad_rows: bool = False
    # The ids of runs to have the judges compare this one with, in place of scoring it.
    against: list[str] = Field(default=[])
    # Mark the pack as real text, which is masked, from now on.
    mask: bool = False
    # Send real text as it is written, this once.
    no_mask: bool = False
    name: str = ""
    temperature: float | None = None
    # Send no temperature, as a request with repeats also does unless it gives one.
    own_temperature: bool = False
    max_tokens: int | None = None
    system: str = ""
    # Add the pack's policy to the system prompt.
    tell_policy: bool = False
    reasoning: str = ""
    params: dict[str, JsonValue] = Field(default={})
    revise: bool = False
    rotate: bool = False
    limit: int | None = None
    # For a run that is only judged: how many conversations to draw from each period.
    sample: int | None = None
    sample_every: Every = "week"
    # How often to play each item, and each must-pass item. With neither, a run goes on as it was last asked.
    repeats: int | None = None
    must_repeats: int | None = None
    # A percentage. The forecast says what it takes to show a rate of misses that low.
    max_miss_rate: float | None = None
    concurrency: int | None = None
    budget: float | None = None
    timeout: float | None = None
    new: bool = False
    # Go on with a bot's or a function's last run, which is otherwise asked afresh.
    resume: bool = False
    # Stop asking each of the command's models once it is sure to lose.
    race: bool = False
    # An id that it shares with the command's other requests of the same model, if they differ in system prompt.
    trial: str = ""
    # The id of the run to go on with, where that is not simply the last match.
    run_id: str = ""


def check(request: Request, benchmark: Benchmark) -> None:
    task = benchmark.task
    if not benchmark.runnable:
        raise UserError(
            f"eqdash shows {benchmark.title}'s published figures, and can't run it: the nearest is {benchmark.nearest}."
        )
    rules = [
        (request.revise and not task.can_revise, "Only rating items have a revision pass."),
        (request.rotate and not task.rotations, "Only choice items have options to rotate."),
        (request.rotate and benchmark.rotated, f"{benchmark.title} already asks in every option order."),
        (request.judges and not task.judging, "Only rubric items take a judge."),
        (
            request.judges and not (request.candidate or request.against or benchmark.needs_a_judge),
            f"Every criterion of {benchmark.title} is checked in code: give a judge some of its own with --rubric.",
        ),
        (request.new and request.resume, "Give --new or --resume, and not both."),
        (request.mask and request.no_mask, "Give --mask or --no-mask, and not both."),
        (request.mask and (not benchmark.is_pack or benchmark.credit), "Only a pack of your own can be masked."),
        (
            request.race and not task.scores_the_model,
            "A judge's score is one figure for all items, so judges can't race.",
        ),
        (
            request.race and benchmark.needs_a_judge and not request.judges,
            "A race needs scores as it goes, so give it a judge.",
        ),
        (request.race and request.rotate, "A race asks each item once, so it can't rotate the options."),
        (request.person and not benchmark.has_people, f"{benchmark.title} has no simulated people to play."),
        (request.read_feelings and not benchmark.has_people, "Only simulated people have feelings to read."),
        (request.read_feelings and not benchmark.has_feelings, f"The people of {benchmark.title} rate no feelings."),
        (
            request.candidate and benchmark.has_people and not request.person,
            f"{benchmark.title} has simulated people, so name a model to play them: --person ENDPOINT:MODEL.",
        ),
        (request.limit is not None and request.limit < 1, "The limit must be 1 or more."),
        (request.sample is not None and request.sample < 1, "The limit must be 1 or more."),
        (request.max_tokens is not None and request.max_tokens < 1, "The token cap must be 1 or more."),
        (request.budget is not None and request.budget < 0, "The budget must not be negative."),
        (request.timeout is not None and request.timeout <= 0, "The timeout must be above zero."),
        (not 0 <= (request.temperature or 0) <= 2, "The temperature must be from 0 to 2."),
        (request.reasoning not in ("", *EFFORTS), f"The reasoning effort must be one of {', '.join(EFFORTS)}."),
    ]
    for broken, message in rules:
        if broken:
            raise UserError(message)
    check_concurrency(request.concurrency)
    repeats.check_count(request.repeats)
    repeats.check_count(request.must_repeats)
    repeats.check_rate(request.max_miss_rate)
    if request.name:
        names.check(request.name)


def check_concurrency(concurrency: int | None) -> None:
    if concurrency is not None and not 1 <= concurrency <= limits.CONCURRENCY:
        raise UserError(f"The concurrency must be from 1 to {limits.CONCURRENCY}.")


def judge_beside(judge: ModelSpec, candidate: ModelSpec) -> ModelSpec:
    """A judge or person that names no endpoint of its own is at the candidate's URL, with the candidate's key."""
    has_endpoint = judge.model.partition(":")[0].lower() in (*registry.endpoints(), registry.PYTHON)
    if judge.base_url or has_endpoint or not candidate.base_url:
        return judge
    shared = {"base_url": candidate.base_url, "api_key_env": judge.api_key_env or candidate.api_key_env}
    return judge.model_copy(update=shared)


def parsed_params(texts: Sequence[str]) -> dict[str, JsonValue]:
    """Parameters from `KEY=JSON` texts. A bare word is taken as text, since a shell removes quotation marks."""
    params: dict[str, JsonValue] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not (name and equals):
            raise UserError("Give a parameter as KEY=JSON, such as top_p=0.9.")
        try:
            params[name] = json.loads(value, parse_constant=str)
        except (ValueError, RecursionError) as error:
            if value[:1] in '{["':
                raise UserError(f"The value of the parameter “{name}” is not valid JSON.") from error
            params[name] = value
    return params


def prices_for(models: Sequence[str], texts: Sequence[str], flag: str) -> list[str]:
    """Each model's price: `MODEL=IN,OUT` is that model's, and plain ones go to the others, in order or one for all."""
    named = dict(text.rsplit("=", 1) for text in texts if "=" in text)
    spellings = [(model, model.partition(":")[2]) for model in models]
    stray = named.keys() - {name for names in spellings for name in names}
    if stray:
        raise UserError(f"{flag} names “{min(stray)}”, which is not one of {', '.join(models) or 'the models'}.")
    own = [next((named[name] for name in names if name in named), "") for names in spellings]
    plain, others = [text for text in texts if text and "=" not in text], own.count("")
    if len(plain) > 1 and 1 < others != len(plain):
        raise UserError(f"Give {flag} once for all models, once for each in their order, or as MODEL=IN,OUT.")
    rest = iter(plain if len(plain) == others else plain[-1:] * others)
    return [price or next(rest, "") for price in own]


def key_name(endpoint: str, model: str) -> str:
    """What a typed key is filed under when it is one model's own. Otherwise it is under its endpoint."""
    return f"{endpoint} {model}"


def key_among(keys: Mapping[str, str], endpoint: str, model: str) -> str:
    return keys.get(key_name(endpoint, model)) or keys.get(endpoint, "")
