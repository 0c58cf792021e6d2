"""The live probe: one scenario to a few models at once, streamed outside the page's own thread."""

import asyncio
import random
import threading
from collections.abc import Callable, Sequence
from functools import partial

from eqdash import tasks
from eqdash.core.errors import UserError, explained
from eqdash.core.records import ChoiceItem, Item, Message, RatingItem, Reading, Readout, RubricItem, Settings, Status
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.logs.lines import Call
from eqdash.runner.probe.asking import TurnCalls
from eqdash.runner.probe.rounds import Round, Turn
from eqdash.runner.watcher import InterruptedWorkError
from eqdash.tasks import choice, playing, rubric
from eqdash.tasks.calling import Ask

MOST_MODELS = 4
# Resolving may fail for one model, such as for a missing key, and must not stop the others.
Reach = Callable[[], Target]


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
    asking = TurnCalls(turn)
    try:
        reply = asking.call("model", reach(), lambda calls: calls.ask(Ask(turn.messages, rubric.TEMPERATURE))).reply
        if not (started.graded and (item := started.item)):
            return
        if not (isinstance(item, RubricItem) and judge):
            _grade(turn, item, tasks.read(item, reply.text, reply.finish))
        elif status := rubric.unjudgeable(reply.text, reply.finish):
            turn.status, turn.score = status, rubric.UNREAD_SCORE
        else:
            turn.judge = judge[0]
            verdict = asking.call("judge", judge[1](), partial(playing.judge, item, reply.text)).readout
            if verdict is None or verdict.status != "scored":
                raise UserError("The judge's content filter stopped its verdict, so this reply has no grade.")
            _grade(turn, item, verdict)
    except InterruptedWorkError:
        turn.error = "Stopped."
    except Exception as error:
        turn.error = explained(error)
    finally:
        turn.done = True


def _grade(turn: Turn, item: Item, readout: Readout) -> None:
    turn.answer = readout.revised or readout.reading
    turn.score = None if turn.answer is None else tasks.TASKS[item.kind].score(item, turn.answer)
    turn.status = readout.status


def try_out(target: Target) -> str:
    """One tiny call, to see that the address, the key and the model's name all work."""
    if target.local:
        local.require()
        return f"The local extra is installed. {target.model} downloads and loads when it is first asked."
    ask, turn = Ask([{"role": "user", "content": "Reply with the word OK."}], rubric.TEMPERATURE), Turn(model="")
    TurnCalls(turn).call("model", target, lambda calls: calls.ask(ask))
    return f"{target.model} answered in {turn.seconds:.1f} seconds."


def listed_models(target: Target) -> list[str]:
    from eqdash.endpoints.chat import Chat

    async def ask() -> list[str]:
        async with Chat(target) as connection:
            return await connection.models()

    return [] if target.local else asyncio.run(ask())
