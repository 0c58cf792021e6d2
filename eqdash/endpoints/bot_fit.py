"""Whether a bot's table fits its response. A wrong path must not pass for a bot that said or did nothing."""

from eqdash.core.records import Message
from eqdash.endpoints import bot_reading, events, templates
from eqdash.endpoints.events import Body
from eqdash.endpoints.templates import BotTemplate


def misfit(template: BotTemplate, body: Body, content_type: str, message: Message) -> str:
    """Why the response can't be used, or nothing if it can."""
    path = template.reply
    if body.form == "text" and not _may_be_plain_text(template, body.events[0].text, content_type.lower()):
        return "its reply is not JSON"
    if not message.is_empty or (template.framework and not path):
        return ""
    worded = (event for event in body.events if event.text != events.DONE)
    if any(bot_reading.words_in(event, path, is_a_piece=False) is not None for event in worded):
        return ""
    if not path:
        return "it answers in JSON, so its table needs a url, a body and a reply"
    is_nothing = all(bot_reading.search(path, event.value) in (None, []) for event in body.events)
    return f"the reply path “{path}” finds {'nothing' if is_nothing else 'no text'}"


def _may_be_plain_text(template: BotTemplate, text: str, content_type: str) -> bool:
    is_meant_as_json = "json" in content_type and text.lstrip().startswith(("{", "["))
    is_a_page = "html" in content_type and text.lstrip().startswith("<")
    expects_json = template.framework or template.reply not in ("", templates.WHOLE, templates.ANYTHING)
    return not (is_meant_as_json or is_a_page or expects_json)


def about_its_calls(bot_name: str, template: BotTemplate, message: Message) -> str:
    finds_them_all = message.tool_calls is not None and all(call.name for call in message.tool_calls)
    if finds_them_all or not template.tools_from:
        return ""
    return (
        f"The bot {bot_name} seems to report tool calls that its tools_from, "
        f"“{template.tools_from}”, does not find. Change it in endpoints.toml."
    )


def about_other_bubbles(bot_name: str, template: BotTemplate, body: Body, asked: str) -> str:
    """A warning if the reply's path picks one of several texts that are new. A crisis line may be in another."""
    path = template.reply
    every = templates.with_every_element(path)
    if every == path or body.form != "json":
        return ""
    texts = list(bot_reading.texts_in(bot_reading.search(every, body.events[0].value)))
    # A list that holds the message is the conversation so far, and only what follows that is new.
    new_texts = texts[::-1].index(asked) if asked in texts else len(texts)
    if new_texts < 2:
        return ""
    advice = "so that it finds all but the user's own" if asked in texts else f"to “{every}”"
    return (
        f"The bot {bot_name} sends several texts in one reply, and its reply path, “{path}”, keeps "
        f"only one. If a customer sees them all, change it {advice} in endpoints.toml."
    )
