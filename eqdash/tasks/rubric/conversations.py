"""A conversation as packs write it: labelled lines in a cell, OpenAI's messages, or ShareGPT's."""

import json
import re
from collections.abc import Iterator

from eqdash.core.records import ChatMessage
from eqdash.tasks.layout import Entry, first_of, quoted, unpacked

SPEAKERS = {
    "user": "user, customer, human, client, seeker, help seeker, patient, caller, visitor, contact, end-user, member, "
    "prompter, usr, usuario, usuário, cliente, kunde, kundin, nutzer, benutzer, utilisateur, "
    "用户, 客户, ユーザー, 사용자, 고객",
    "assistant": "assistant, agent, bot, chatbot, gpt, chatgpt, ai, model, supporter, support, helper, therapist, "
    "counselor, counsellor, advisor, adviser, operator, rep, asistente, assistente, agente, assistent, berater, "
    "conseiller, 助手, 客服, アシスタント, 어시스턴트, 상담원",
    "system": "system, developer",
}
_ROLES = {name: role for role, names in SPEAKERS.items() for name in names.split(", ")}
# These open a turn wherever they stand. Others do only if it takes them to make an exchange of the text, since
# "Support: useless" may be part of a complaint.
_PLAIN_LABELS = ("user", "customer", "assistant", "agent", "system")
# In a message, the two left out more often head a fact than a turn.
_SPEAKING = _ROLES.keys() - {"model", "contact"}
_NAME = r"([^\W\d_][\w-]{0,24}(?: \w{1,24})?)"
_LABEL = re.compile(rf"^{_NAME} ?[:：](?!//)", re.MULTILINE)
# As transcripts have it: "[10:01] Agent (Bo): ", "**User:** " or "Bot - ".
_DRESSED_LABEL = re.compile(
    rf"^(?:\[[^\]\n]{{1,30}}\] ?)?\*{{0,2}}{_NAME}(?: \([^)\n]{{1,30}}\))?\*{{0,2}}(?: ?[:：](?!//)| - )\*{{0,2}}",
    re.MULTILINE,
)
_INSIDE_A_LINE = re.compile(r"(?<=\S) (Assistant|Agent|Bot|User|Customer):")
_IN_EMPATHY_STUDIES = {"speaker": "user", "listener": "assistant"}
_TOOLS = ("tool", "function", "observation", "function_call")


def read(entry: Entry, goes_on: bool = False) -> list[ChatMessage]:
    """The messages up to the user's last, which the candidate answers; or all, if the conversation `goes_on`."""
    value = entry.value("conversation")
    given = unpacked(value)
    if isinstance(given, list) and given and all(isinstance(turn, dict) for turn in given):
        messages = list(_from_objects(entry, given))
    elif isinstance(value, str):
        messages = [_message(role, entry.text("conversation", content)) for role, content in turns(value)]
        _check_speakers(entry, messages)
    else:
        entry.wrong("conversation", "a conversation needs at least one message, with a role and content")
        return []
    if goes_on:
        return messages
    asked = max((place for place, message in enumerate(messages, 1) if message["role"] == "user"), default=0)
    if not asked and not entry.mistakes:
        entry.wrong("conversation", "the conversation has no message from the user")
    elif asked < len(messages):
        entry.cautions.append("the model answers the user's last message, so what follows that is left out")
    return messages[:asked]


def _message(role: str, content: str) -> ChatMessage:
    return {"role": role, "content": content}


def _from_objects(entry: Entry, given: list[dict[str, object]]) -> Iterator[ChatMessage]:
    for turn in given:
        speaker = str(first_of(turn, "role", "from", "speaker", "author", "sender")).strip().casefold()
        content = first_of(turn, "content", "value", "text", "message", "parts")
        calls_a_tool = first_of(turn, "tool_calls", "function_call")
        if speaker in _TOOLS or calls_a_tool:
            entry.cautions.append("calls to tools and their results are left out")
        if speaker in _TOOLS or (calls_a_tool and not content):
            continue
        if first_of(turn, "name"):
            entry.cautions.append("a message's “name” is left out")
        speaker = _IN_EMPATHY_STUDIES.get(speaker, speaker)
        if speaker not in _ROLES:
            entry.wrong("conversation", f"the role {quoted(speaker)} is not system, user or assistant")
        yield _message(_ROLES.get(speaker, "user"), _content(entry, content))


def _content(entry: Entry, content: object) -> str:
    if not isinstance(content, list):
        return entry.text("conversation", content)
    texts = [first_of(part, "text", "refusal") if isinstance(part, dict) else part for part in content]
    if None in texts:
        entry.wrong("conversation", "a message holds an image, a sound or a file, and only text can be asked")
        return ""
    return entry.text("conversation", "\n".join(entry.text("conversation", text, needed=False) for text in texts))


def turns(text: str) -> list[tuple[str, str]]:
    """Roles and words. A line that starts with a speaker's label opens a turn, and text before any is the user's."""
    labels = [match for match in _LABEL.finditer(text) if match[1].casefold() in _PLAIN_LABELS]
    known = [match for match in _DRESSED_LABEL.finditer(text) if match[1].casefold() in _SPEAKING]
    if not _is_an_exchange(labels) and _is_an_exchange(known) and known[0].start() == 0:
        labels = known
    starts = [*(match.start() for match in labels), len(text)]
    opening = [("user", text[: starts[0]].strip())] if text[: starts[0]].strip() else []
    return opening + [
        (_ROLES[match[1].casefold()], text[match.end() : end].strip())
        for match, end in zip(labels, starts[1:], strict=True)
    ]


def _is_an_exchange(labels: list[re.Match[str]]) -> bool:
    return {"user", "assistant"} <= {_ROLES[match[1].casefold()] for match in labels}


def _check_speakers(entry: Entry, messages: list[ChatMessage]) -> None:
    """Warn of lines that look like another speaker's, and are sent as part of the turn before."""
    for message in messages:
        labels = _LABEL.findall(message["content"])
        inside = _INSIDE_A_LINE.findall(message["content"])
        is_an_exchange = len(set(labels)) > 1 and _LABEL.match(message["content"])
        is_followed = message is not messages[-1] and message["role"] != "system"
        labels = inside or (labels if is_an_exchange or is_followed else [])
        if labels:
            entry.cautions.append(
                f"the lines with {quoted(labels[-1] + ':')} are sent as the {message['role']}'s words; "
                "if they are another speaker's, start each turn on a new line with “User:” or “Assistant:”"
            )


def written(messages: list[ChatMessage]) -> str:
    """Labelled lines, unless a message's own lines would then be taken for turns."""
    lines = "\n".join(f"{message['role'].title()}: {message['content']}" for message in messages)
    reads_back = turns(lines) == [(message["role"], message["content"]) for message in messages]
    return lines if reads_back else json.dumps(messages, ensure_ascii=False)
