"""A bot's turn as it is put together from events: its words, its tool calls, and how it ended."""

from dataclasses import dataclass

from eqdash.core import turns
from eqdash.core.records import Message, well_formed

# A piece that is shorter than this may well come twice in a row.
_SHORTEST_REPEAT = 12


@dataclass
class _Call:
    id: str
    name: str = ""
    arguments: str = ""
    result: str | None = None


class BotTurn:
    def __init__(self) -> None:
        # In order. A list of texts is the pieces of one paragraph or more.
        self._parts: list[list[str] | _Call] = []
        self._calls_by_id: dict[str, _Call] = {}
        # Whether the bot says which tools it called, even if that is none.
        self.reports_calls = False
        # None if the stream gave no sign either way.
        self.has_ended: bool | None = None
        self.error = ""

    def say(self, piece: str) -> None:
        if not (self._parts and isinstance(self._parts[-1], list)):
            self._parts.append([])
        pieces = self._parts[-1]
        assert isinstance(pieces, list)
        pieces.append(piece)

    def new_paragraph(self) -> None:
        self._parts.append([])

    def say_instead(self, text: str) -> None:
        self._parts = [*(part for part in self._parts if isinstance(part, _Call)), [text]]

    def drop_a_closing_repeat(self) -> None:
        """Some bots send the whole answer again, once they have streamed it."""
        paragraphs = [part for part in self._parts if isinstance(part, list) and part]
        pieces = [piece for paragraph in paragraphs for piece in paragraph]
        if len(pieces) < 2 or (len(pieces) == 2 and len(pieces[-1]) < _SHORTEST_REPEAT):
            return
        if "".join("".join(pieces[:-1]).split()) == "".join(pieces[-1].split()):
            paragraphs[-1].pop()

    def call(self, call_id: object, name: object = None, arguments: object = None, result: object = None) -> None:
        """Note a call, or more of one that has this id. What is None stays as it was."""
        call = self._call_with(call_id)
        text = call.arguments if arguments is None else turns.as_text(arguments)
        is_made_again = call.result is not None and arguments is not None and (result is None or text != call.arguments)
        if is_made_again or (name and call.name and name != call.name):
            call = self._new_call(call.id, call.name)
        call.name = str(name or call.name)
        if arguments is not None:
            call.arguments = text
        if result is not None:
            call.result = turns.as_text(result)

    def add_to_arguments(self, call_id: object, piece: object) -> None:
        if not piece:
            return
        call = self._call_with(call_id)
        if call.result is not None:
            call = self._new_call(call.id, call.name)
        call.arguments += str(piece)

    def lacks_the_rest_of(self, call_id: object, piece: str) -> bool:
        """Whether a call's arguments have only begun, and this is no longer copy of them."""
        call = self._calls_by_id.get(str(call_id))
        if not (call and call.arguments) or piece.startswith(call.arguments):
            return False
        return not call.arguments.rstrip().endswith("}") or bool(turns.tool_call(call.name, call.arguments).fault)

    def add_a_gap(self) -> None:
        self._call_with(None)

    def waiting_call(self, name: str) -> str | None:
        """The id of the first call of this tool that has no result yet."""
        waiting = (key for key, call in self._calls_by_id.items() if call.name == name and call.result is None)
        return next(waiting, None)

    def unused_id(self) -> str:
        return f"call{len(self._calls_by_id) + 1:05}"

    def _call_with(self, call_id: object) -> _Call:
        self.reports_calls = True
        key = str(call_id) if call_id not in (None, "") else self.unused_id()
        return self._calls_by_id.get(key) or self._new_call(key, "")

    def _new_call(self, call_id: str, name: str) -> _Call:
        """Some bots use one id again and again."""
        call = self._calls_by_id[call_id] = _Call(call_id, name)
        self._parts.append(call)
        return call

    def add(self, turn: Message) -> None:
        for part in turns.in_order(turn):
            if isinstance(part, str):
                self._parts.append([part])
            else:
                self.call(None, part.name, part.arguments, part.result)

    def message(self) -> Message:
        turn = Message("assistant", "", tool_calls=() if self.reports_calls else None)
        for part in self._parts:
            if isinstance(part, list):
                turn = turns.joined(turn, Message("assistant", well_formed("".join(part)).strip()))
            else:
                call = turns.tool_call(part.name, part.arguments, part.id, part.result)
                turn = turns.joined(turn, turns.one_round("", [call]))
        return turn
