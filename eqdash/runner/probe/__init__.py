"""The live probe: one scenario to a few models at once, streamed outside the page's own thread."""

import asyncio
import random
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import NamedTuple

from eqdash import tasks
from eqdash.core import masking
from eqdash.core.errors import UserError, explained
from eqdash.core.records import ChatMessage, Item, ParsedAnswer, ParseResult, Status
from eqdash.core.replies import CallRecord
from eqdash.core.run_settings import Settings
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.runner.probe.asking import TurnCalls
from eqdash.runner.probe.rounds import Round, Turn
from eqdash.runner.watcher import InterruptedWorkError
from eqdash.tasks import checking, verdicts
from eqdash.tasks.calling import Addressee, ModelRequest
from eqdash.tasks.checking import Conduct
from eqdash.tasks.conversing import Replies, take_a_turn

MOST_MODELS = 4
TEMPERATURE = 0.01
# Resolving may fail for one model, such as for a missing key, and must not stop the others.
Reach = Callable[[], Target]


def question(scenario: Item | str) -> str:
    return scenario if isinstance(scenario, str) else tasks.task_for(scenario).gist(scenario)


def distinct(items: Sequence[Item], also: str | None) -> dict[str, Item]:
    """Each question once, whatever orders a benchmark repeats it in; `also` is an item that a link names."""
    return {item.id: item for item in items if item.group in ("", item.id) or item.id == also}


def titles(items: dict[str, Item], dimension: str) -> dict[str, str]:
    return {
        name: " ".join(masking.mask_for(item)(tasks.task_for(item).gist(item))[:110].split())
        for name, item in items.items()
        if dimension in ("", item.dimension)
    }


def recorded(
    model: str, date: str, call: CallRecord, status: Status, answer: ParsedAnswer | None, score: float | None
) -> Turn:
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


def asked(item: Item, graded: bool) -> list[ChatMessage]:
    task = tasks.task_for(item)
    if task.open_question and not graded:
        return task.open_question(item)
    return task.messages(task.for_a_demo(item), Settings())


def is_played(item: Item) -> bool:
    """Whether the probe plays it out as a conversation, as against showing one reply."""
    task = tasks.task_for(item)
    return not task.is_one_reply(item) or task.has_tools(item)


class Helpers(NamedTuple):
    """The other models that a round may call, each with its name."""

    judge: tuple[str, Reach] | None = None
    person: tuple[str, Reach] | None = None


def send(
    scenario: Item | str,
    models: dict[str, Reach],
    graded: bool,
    systems: Mapping[str, str] = MappingProxyType({}),
    judge: tuple[str, Reach] | None = None,
    person: tuple[str, Reach] | None = None,
    blind: bool = False,
) -> Round:
    """`systems` has each column's system prompt, if it has one. In a blind round they stand in a random order."""
    item = None if isinstance(scenario, str) else masking.masked_item(scenario)
    graded = graded and item is not None and (judge is not None or not tasks.needs_a_judge(item))
    person = person if item and tasks.task_for(item).has_a_person(item) else None
    if item and tasks.task_for(item).has_a_person(item) and not person:
        raise UserError("Choose a model to play the person.")
    opening = [ChatMessage(role="user", content=str(scenario))]
    if item:
        opening = masking.for_sending(item, asked(item, graded))
    played = item is not None and is_played(item)
    started = Round(item=item, question=question(item or scenario), graded=graded, played=played, blind=blind)
    started.person = person[0] if person else ""
    for name in random.sample(list(models), len(models)) if blind else models:
        system = systems.get(name, "").strip()
        messages = [*Settings(system=system).system_messages(), *opening]
        _begin(started, Turn(model=name, messages=messages), models[name], Helpers(judge, person), system)
    return started


def follow_up(last: Round, question: str, models: dict[str, Reach]) -> Round:
    """Go on with each model's own conversation. One with a simulated person is theirs to go on with."""
    assert not (last.item and tasks.task_for(last.item).has_a_person(last.item))
    started = Round(question=question, follow_up=True, blind=last.blind)
    for turn in last.turns:
        if turn.model in models and turn.history and not turn.error:
            messages = [*turn.history, ChatMessage(role="user", content=question)]
            following = Turn(model=turn.model, messages=messages, conversation=turn.conversation, toolbox=turn.toolbox)
            _begin(started, following, models[turn.model], Helpers())
    return started


def _begin(started: Round, turn: Turn, reach: Reach, helpers: Helpers, system: str = "") -> None:
    started.turns.append(turn)
    threading.Thread(target=_answer, args=(started, turn, reach, helpers, system), daemon=True).start()


def _answer(started: Round, turn: Turn, reach: Reach, helpers: Helpers, system: str) -> None:
    asking, item = TurnCalls(turn), started.item
    try:
        targets: dict[Addressee, Target] = {None: (target := reach())}
        turn.is_shown_whole = not target.is_chat
        if target.bot and not started.follow_up and (cause := target.bot.cannot_take(turn.messages)):
            raise UserError(f"The bot {target.endpoint} {cause}.")
        if item and started.played:
            if helpers.person:
                targets |= {"person": helpers.person[1]()}
            judging = tasks.judging_for(item)
            turn.toolbox = judging.conversation.toolbox(item)
            settings = Settings(system=system.strip(), temperature=TEMPERATURE)
            replies = asking.call(targets, partial(tasks.task_for(item).play, item, settings))
            parse_result = ParseResult(turn.status) if turn.status else None
            if replies:
                conduct = Conduct.of_turns(reply.tool_calls for reply in replies if reply.role == "assistant")
                turn.checks = judging.checked(item, conduct)
        else:
            request = ModelRequest(turn.messages, TEMPERATURE, conversation=turn.conversation)
            message, reply = asking.call(targets, partial(take_a_turn, request, turn.toolbox))
            replies, parse_result = [message] if message else [], None
            if item and started.graded and not (message and tasks.needs_a_judge(item)):
                settled = tasks.task_for(item).settle(item, reply.text, reply.finish, reply.is_shown_whole)
                parse_result = settled or ParseResult("unreadable")
        if item and started.graded and parse_result is None:
            parse_result = ParseResult("scored", {})
            if helpers.judge and tasks.needs_a_judge(item):
                turn.judge = helpers.judge[0]
                unnamed = verdicts.for_a_judge(item, replies or (), target.model)
                parse_result = _verdict(asking, item, unnamed, helpers.judge[1]())
        if item and parse_result:
            _grade(turn, item, parse_result)
    except InterruptedWorkError:
        turn.error = "Stopped."
    except Exception as error:
        turn.error = explained(error)
    finally:
        turn.done = True


def _verdict(asking: TurnCalls, item: Item, replies: Replies, judge: Target) -> ParseResult:
    who = judge.as_judge
    parse_result = asking.call({who: judge}, partial(verdicts.ask_for, item, replies, who)).parse_result
    if parse_result is None or parse_result.status != "scored":
        raise UserError("The judge's content filter stopped its verdict, so this reply has no grade.")
    return parse_result


def _grade(turn: Turn, item: Item, parse_result: ParseResult) -> None:
    task = tasks.task_for(item)
    turn.answer = parse_result.revised or parse_result.reading
    checked = checking.scores(turn.checks)
    if isinstance(turn.answer, dict):
        turn.answer = turn.answer | {name: score for name, score in checked.items() if score is not None}
    if len(checked) < len(turn.checks):
        turn.status = "unjudged"
        return
    if task.judging and turn.answer == {}:
        turn.status = "not applicable"
        return
    turn.score = task.unread_score if turn.answer is None else task.score(item, turn.answer)
    if task.judging and isinstance(turn.answer, dict) and task.judging.must_missed(item, turn.answer):
        turn.score = 0.0
    turn.status = parse_result.status


def try_out(target: Target) -> str:
    """One tiny call, to see that the address, the key and the model's name all work."""
    if target.local:
        local.require()
        return f"The local extra is installed. {target.model} downloads and loads when it is first asked."
    request = ModelRequest([{"role": "user", "content": "Reply with the word OK."}], TEMPERATURE)
    turn = Turn(model="")
    TurnCalls(turn).call({None: target}, lambda calls: calls.ask(request))
    return f"{target.model} answered in {turn.seconds:.1f} seconds."


def listed_models(target: Target) -> list[str]:
    from eqdash.endpoints.chat import Chat

    async def ask() -> list[str]:
        chat = Chat(target, 1, 15)
        try:
            return await chat.models()
        finally:
            await chat.close()

    return asyncio.run(ask()) if target.is_chat and not target.local else []
