"""The live probe: one scenario to a few models at once, streamed outside the page's own thread."""

import asyncio
import random
import threading
from collections.abc import Callable, Sequence
from time import monotonic
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ValidationError

from eqdash import tasks
from eqdash.endpoints import local
from eqdash.endpoints.faults import Fault
from eqdash.endpoints.presets import Target
from eqdash.errors import UserError, first_cause
from eqdash.readers.text import split_reasoning
from eqdash.records import ChoiceItem, Item, Message, RatingItem, Reading, Reply, RubricItem, Settings, Status
from eqdash.store.lines import Call
from eqdash.tasks import choice, rubric

if TYPE_CHECKING:
    from eqdash.endpoints.chat import Chat

MOST_MODELS = 4
TIMEOUT = 120.0
# Resolving may fail for one model, such as for a missing key, and must not stop the others.
Reach = Callable[[], Target]


class Turn(BaseModel):
    """One model's reply, filled in as it arrives. `status` is None where the round is ungraded."""

    model: str
    messages: list[Message] = []
    text: str = ""
    reasoning: str = ""
    doing: str = "Waiting for the first words"
    share: float | None = None
    done: bool = False
    error: str = ""
    cut_off: bool = False
    first_token: float | None = None
    seconds: float | None = None
    status: Status | None = None
    answer: Reading | None = None
    score: float | None = None
    judge: str = ""
    verdict: str = ""
    # How it came to be here, when it was not just received: "recorded on …" or "replayed".
    origin: str = ""

    def parts(self) -> tuple[str, str]:
        """The reply and its reasoning, wherever the endpoint put that."""
        answer, inline = split_reasoning(self.text)
        return answer.strip(), (self.reasoning or inline).strip()


class Round(BaseModel):
    """`item` is None for a question with no right answer."""

    item: Item | None = None
    question: str
    graded: bool = False
    follow_up: bool = False
    turns: list[Turn] = []

    @property
    def done(self) -> bool:
        return all(turn.done for turn in self.turns)


class History(BaseModel):
    eqdash_probe: Literal[1]
    rounds: list[Round]


def saved(rounds: Sequence[Round]) -> str:
    return History(eqdash_probe=1, rounds=[each for each in rounds if each.done]).model_dump_json(indent=1)


def replayed(data: bytes) -> list[Round]:
    try:
        rounds = History.model_validate_json(data).rounds
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"] == ("eqdash_probe",) and first["type"] != "missing":
            raise UserError("That history was saved by a newer eqdash: upgrade to replay it.") from error
        raise UserError(f"That file is not a saved probe history ({first_cause(error)[:120]}).") from error
    for turn in (turn for each in rounds for turn in each.turns):
        turn.done, turn.origin = True, turn.origin or "replayed from a file"
    return rounds


def question(scenario: Item | str) -> str:
    return scenario if isinstance(scenario, str) else tasks.gist(scenario)


def distinct(items: Sequence[Item], also: str | None) -> dict[str, Item]:
    """Each question once, whatever orders a benchmark repeats it in; `also` is an item that a link names."""
    return {item.id: item for item in items if item.group in ("", item.id) or item.id == also}


def titles(items: dict[str, Item], dimension: str) -> dict[str, str]:
    return {
        name: " ".join(tasks.gist(item)[:110].split())
        for name, item in items.items()
        if dimension in ("", item.dimension)
    }


def recorded(model: str, date: str, call: Call, status: Status, answer: Reading | None, score: float | None) -> Turn:
    return Turn(
        model=model,
        text=call.reply or "",
        reasoning=call.reasoning,
        cut_off=call.finish == "length",
        done=True,
        status=status,
        answer=answer,
        score=score,
        origin=f"recorded on {date}",
    )


def shuffled(item: ChoiceItem) -> ChoiceItem:
    """Another order of the options, in which the right answer has moved."""
    order, right = list(range(len(item.options))), list(item.options).index(item.answer)
    while order[right] == right:
        random.shuffle(order)
    return choice.reordered(item, order)


def in_own_words(item: Item) -> list[Message]:
    if isinstance(item, RubricItem):
        return rubric.messages(item, Settings())
    if isinstance(item, RatingItem):
        return [{"role": "user", "content": f"{item.dialogue}\n\nHow does {item.character} feel now, and why?"}]
    return [{"role": "user", "content": tasks.gist(item)}]


def _asked(item: Item, graded: bool) -> list[Message]:
    if not graded:
        return in_own_words(item)
    # A benchmark's own prompt asks for a bare label, which makes no demo.
    return tasks.messages(item.changed(prompt="") if isinstance(item, ChoiceItem) else item, Settings())


def send(
    scenario: Item | str,
    models: dict[str, Reach],
    graded: bool,
    system: str = "",
    judge: tuple[str, Reach] | None = None,
) -> Round:
    item = None if isinstance(scenario, str) else scenario
    graded = graded and item is not None and (item.kind != "rubric" or judge is not None)
    messages: list[Message] = [{"role": "system", "content": system}] if system.strip() else []
    messages += _asked(item, graded) if item else [{"role": "user", "content": str(scenario)}]
    started = Round(item=item, question=question(scenario), graded=graded)
    for name, reach in models.items():
        _begin(started, Turn(model=name, messages=messages), reach, judge)
    return started


def follow_up(last: Round, question: str, models: dict[str, Reach]) -> Round:
    """Go on with each model's own conversation."""
    started = Round(question=question, follow_up=True)
    for turn in last.turns:
        if turn.model in models and not turn.error:
            more: list[Message] = [
                {"role": "assistant", "content": turn.parts()[0]},
                {"role": "user", "content": question},
            ]
            _begin(started, Turn(model=turn.model, messages=turn.messages + more), models[turn.model], None)
    return started


def _begin(started: Round, turn: Turn, reach: Reach, judge: tuple[str, Reach] | None) -> None:
    started.turns.append(turn)
    threading.Thread(target=_answer, args=(started, turn, reach, judge), daemon=True).start()


def _answer(started: Round, turn: Turn, reach: Reach, judge: tuple[str, Reach] | None) -> None:
    def progress(doing: str, share: float | None) -> None:
        turn.doing, turn.share = doing, share

    def grown(text: str, reasoning: str) -> None:
        if (text or reasoning) and turn.first_token is None:
            turn.first_token = monotonic() - began
        turn.text, turn.reasoning = text, reasoning

    try:
        target = local.kept_running(reach(), progress)
        progress("Waiting for the first words", None)
        connection = _connect(target)
        began = monotonic()
        reply = asyncio.run(_ask(connection, turn.messages, grown))
        grown(reply.text, reply.reasoning)
        turn.seconds, turn.cut_off = monotonic() - began, reply.finish == "length"
        if started.graded and started.item:
            _grade(turn, started.item, reply, judge, progress)
    except (UserError, Fault) as error:
        turn.error = str(error)
    finally:
        turn.done = True


def _connect(target: Target) -> "Chat":
    # Importing openai takes over a second, which a visitor who only browses should not wait for.
    from eqdash.endpoints.chat import Chat

    return Chat(target, timeout=local.TIMEOUT if target.local else TIMEOUT, attempts=2)


async def _ask(connection: "Chat", messages: list[Message], on_text: Callable[[str, str], None] | None) -> Reply:
    async with connection:
        cap = local.MAX_TOKENS if connection.target.local else choice.MAX_TOKENS
        return await connection.ask(messages, rubric.TEMPERATURE, cap, on_text)


def _grade(turn: Turn, item: Item, reply: Reply, judge: tuple[str, Reach] | None, progress: local.OnProgress) -> None:
    if isinstance(item, RubricItem) and judge:
        if status := rubric.unjudgeable(reply.text, reply.finish):
            turn.status = status
            return
        target = local.kept_running(judge[1](), progress)
        progress("Waiting for the judge", None)
        reply = asyncio.run(_ask(_connect(target), rubric.judge_messages(item, reply.text), None))
        turn.judge, turn.verdict = judge[0], reply.text
    readout = tasks.read(item, reply.text, reply.finish)
    if turn.judge and readout.status != "scored":
        raise UserError("The judge's verdict could not be read, so this reply has no grade.")
    turn.answer = readout.revised or readout.reading
    turn.score = None if turn.answer is None else tasks.TASKS[item.kind].score(item, turn.answer)
    turn.status = readout.status


def try_out(target: Target) -> str:
    """One tiny call, to see that the address, the key and the model's name all work."""
    if target.local:
        local.require()
        return f"The local extra is installed. {target.model} downloads and loads when it is first asked."
    try:
        reply = asyncio.run(_ask(_connect(target), [{"role": "user", "content": "Reply with the word OK."}], None))
    except Fault as fault:
        raise UserError(str(fault)) from None
    return f"{target.model} answered in {reply.seconds:.1f} seconds."


def listed_models(target: Target) -> list[str]:
    async def ask() -> list[str]:
        async with _connect(target) as connection:
            return await connection.models()

    return [] if target.local else asyncio.run(ask())
