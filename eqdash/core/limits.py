"""Sizes past which input is refused. Each is far above real use."""

from eqdash.core.errors import UserError

MB = 1_000_000

PACK_BYTES = 100 * MB
# Room for any pack within that limit, once eqdash has written it out as JSON Lines.
KEPT_BYTES = 10 * PACK_BYTES
PACK_ITEMS = 200_000
PACK_COLUMNS = 500
ITEM_CHARACTERS = 100_000
POLICY_CHARACTERS = 200_000
# Of one document that cases are written from, and the number of those. Together they are the pack's policy.
DOCUMENT_BYTES = 50 * MB
DOCUMENT_XML_BYTES = 20 * MB
DOCUMENT_PAGES = 500
DOCUMENTS = 200
REPLY_BYTES = 2 * MB
IMPORT_BYTES = 500 * MB
CONCURRENCY = 512
# Of one item, and of all a run's items together.
REPEATS = 1000
PLAYS = 1_000_000
RATER_NAME = 60
SHORTLIST = 12
TURNS = 30
TAGS = 50
# Of a help desk's export or a table of ratings, and of one conversation in an export.
IMPORT_ROWS = 1_000_000
MESSAGES = 1000
# The tools that a pack offers, and their file.
TOOLS = 128
TOOLS_CHARACTERS = 500_000
# In one turn of a conversation: the rounds of tool calls, and the calls of all those rounds together.
TOOL_ROUNDS = 20
TOOL_CALLS = 200
# A bot's stream, which wraps each word in an event.
STREAM_BYTES = 20 * MB


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise UserError(f"{name} holds {size / MB:,.0f} MB, over the limit of {limit // MB} MB.")


def check_count(name: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise UserError(f"{name} holds {count:,} {what}, over the limit of {limit:,}.")
