"""Langfuse's exports: traces with their observations, or a plain list of observations, in either spelling."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC
from typing import Any

from dateutil import parser

from eqdash.core.foreign_messages import first_given
from eqdash.importers.traces import otlp
from eqdash.importers.traces.spans import Span, decoded

Fields = Mapping[str, Any]
HOW_TO_RECORD_CONTENT = (
    "Export the observations with their input and output, which Langfuse's API sends only if `fields` includes `io`. "
    "If they are empty in Langfuse too, switch on capture_input and capture_output."
)
_TRACE_ID = ("traceId", "trace_id")
_START = ("startTime", "start_time")
_SESSION = ("sessionId", "session_id")


def _listed(records: Sequence[Fields]) -> Sequence[Fields]:
    """The API's answer, and a session's download, hold their list in a field."""
    inner = first_given(records[0], ("data", "traces")) if len(records) == 1 else None
    return inner if isinstance(inner, list) and inner and all(isinstance(one, dict) for one in inner) else records


def _is_an_observation(fields: object) -> bool:
    return (
        isinstance(fields, Mapping)
        and "type" in fields
        and bool(first_given(fields, _TRACE_ID) and first_given(fields, _START))
    )


def _observations_of(record: Fields) -> Sequence[Fields]:
    if _is_an_observation(record):
        return [record]
    trace = record["trace"] if isinstance(record.get("trace"), Mapping) else record
    observations = record.get("observations") or trace.get("observations")
    if not isinstance(observations, list):
        return []
    of_the_trace = {"traceId": trace.get("id"), "sessionId": first_given(trace, _SESSION)}
    given = [
        {name: value for name, value in one.items() if value is not None}
        for one in observations
        if isinstance(one, Mapping)
    ]
    return [observation for one in given if _is_an_observation(observation := of_the_trace | one)]


def is_in(records: Sequence[Fields]) -> bool:
    return any(map(_observations_of, _listed(records)[:20]))


def spans(records: Sequence[Fields]) -> Iterator[Span]:
    for observation in (observation for record in _listed(records) for observation in _observations_of(record)):
        started = parser.parse(str(first_given(observation, _START)))
        span = Span(
            trace=str(first_given(observation, _TRACE_ID)),
            id=str(observation.get("id")),
            parent=str(first_given(observation, ("parentObservationId", "parent_observation_id")) or ""),
            start=started.replace(tzinfo=started.tzinfo or UTC).timestamp(),
            conversation=str(first_given(observation, _SESSION) or ""),
            has_failed=observation.get("level") == "ERROR",
        )
        # An observation that came by OpenTelemetry keeps that span's attributes.
        metadata = decoded(observation.get("metadata"))
        attributes = decoded(metadata.get("attributes")) if isinstance(metadata, dict) else None
        own = {f"langfuse.observation.{name}": observation.get(name) for name in ("type", "input", "output")}
        otlp.describe(
            span, str(observation.get("name") or ""), (attributes if isinstance(attributes, dict) else {}) | own
        )
        yield span
