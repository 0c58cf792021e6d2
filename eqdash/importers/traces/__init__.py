"""An agent's traces, as conversations in OpenAI's form. From there they are read as any nested export is."""

from collections.abc import Sequence
from typing import Any

from eqdash.core import limits
from eqdash.core.errors import UserError
from eqdash.importers.base import File
from eqdash.importers.traces import assembling, langfuse, otlp
from eqdash.importers.traces.spans import Span


def are_in(file: File) -> bool:
    return otlp.is_in(file.records) or langfuse.is_in(file.records)


def conversations(file: File) -> list[dict[str, Any]]:
    """Each with its `id` and its `messages`. There are none if the file holds no traces."""
    if not are_in(file):
        return []
    source = otlp if otlp.is_in(file.records) else langfuse
    try:
        spans = list(source.spans(file.records))
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise UserError(
            f"{file.path} looks like traces, and is not laid out as they are ({str(error)[:80]})."
        ) from error
    limits.check_count(str(file.path), len(spans), limits.IMPORT_ROWS, "spans")
    _check_content(file, spans, source.HOW_TO_RECORD_CONTENT)
    records, file.notes[:] = assembling.conversations(spans)
    return records


def _check_content(file: File, spans: Sequence[Span], how_to_record_it: str) -> None:
    model_calls = [span for span in spans if span.kind == "model"]
    if not model_calls:
        raise UserError(f"{file.path} holds traces, and none of their {len(spans):,} spans is a call to a model.")
    if not any(span.has_content for span in model_calls):
        raise UserError(f"{file.path} holds traces with no message content. {how_to_record_it}")
