"""A help desk's tickets in which a customer wrote and got no reply. They are in no run, and so in no table."""

from collections.abc import Iterable
from datetime import date

from eqdash.logs import tickets


def days_by_ticket(run_ids: Iterable[str]) -> dict[str, date]:
    return {
        name: date.fromisoformat(ticket.date)
        for run_id in run_ids
        for name, ticket in tickets.read(run_id, tickets.Waiting).by_ticket.items()
        if any(message.role == "user" for message in ticket.messages)
    }
