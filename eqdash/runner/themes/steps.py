"""Naming themes, and sorting each failure into one. Both go on from where the journal stands."""

from collections.abc import Mapping, Sequence

from eqdash.core.plurals import count
from eqdash.core.records import digest
from eqdash.endpoints.presets import Target
from eqdash.runner.calls import Calls
from eqdash.runner.journal_calls import UnfinishedError, until_done
from eqdash.runner.outcomes import Status
from eqdash.runner.themes import prompts
from eqdash.runner.themes.journal import Named, Sorted, ThemesJournal
from eqdash.runner.writing.asking import WriterCalls

_SAMPLE, _LOCAL_SAMPLE = 80, 12


def sample_size(target: Target) -> int:
    """How many failures the writer reads before it names any theme."""
    return _LOCAL_SAMPLE if target.local else _SAMPLE


def name_themes(journal: ThemesJournal, writer: WriterCalls, sample: Sequence[str]) -> None:
    request = f"name {journal.times_named + 1} {digest(sample)}"

    async def ask(calls: Calls, request: str) -> None:
        await writer.ask(calls, request, prompts.to_name(sample), prompts.themes_in)

    last_error = until_done(
        [request],
        lambda request: bool(journal.usable(request)),
        lambda left: writer.try_each(left, ask, "Naming the kinds of failure"),
    )
    call = journal.usable(request)
    if call is None:
        raise UnfinishedError(last_error, Status.ERRORS_LEFT)
    journal.append(Named(writer=writer.model.target.model, themes=prompts.themes_in(call.as_a_reply)))


def sort_failures(journal: ThemesJournal, writer: WriterCalls, failures: Mapping[str, str]) -> None:
    """`failures` are in words, by key. Each has a call of its own, so that no other can sway where it goes."""
    themes = list(journal.themes.values())
    about_these_themes = f"sort {journal.times_named} {digest(list(journal.themes))}"

    async def sort(calls: Calls, key: str) -> None:
        request = f"{about_these_themes} {key}"
        prompt = prompts.to_sort(failures[key], themes)
        await writer.ask(calls, request, prompt, lambda reply: prompts.choice_in(reply, themes))
        call = journal.usable(request)
        if call:
            journal.append(Sorted(failure=key, theme=prompts.choice_in(call.as_a_reply, themes)))

    last_error = until_done(
        list(failures),
        lambda key: key in journal.theme_of,
        lambda left: writer.try_each(left, sort, "Sorting the failures"),
    )
    left = sum(key not in journal.theme_of for key in failures)
    if left:
        raise UnfinishedError(f"{count(left, 'failure')} could not be sorted. {last_error}", Status.ERRORS_LEFT)
