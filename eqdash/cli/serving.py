"""`eqdash serve`."""

from typing import Annotated

from typer import Option


def serve(
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, the first free one from 8501.")] = None,
    host: Annotated[str, Option(help="Beyond loopback, it needs EQDASH_PASSWORD or --read-only.")] = "127.0.0.1",
    read_only: Annotated[bool, Option("--read-only", help="Visitors can browse, and nothing else.")] = False,
    function: Annotated[
        list[str] | None, Option(metavar="FILE.py:FUNCTION", help="A Python function that the pages may call.")
    ] = None,
) -> None:
    """Open the dashboard."""
    from eqdash.endpoints import functions
    from eqdash.ui import launch

    functions.offer(function or ())
    launch.serve(host, port, read_only)
