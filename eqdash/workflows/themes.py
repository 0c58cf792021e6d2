"""Having a model name the kinds of failure and sort failures into them, and a person's changes to that."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice

from eqdash.analysis import failures, themes, words
from eqdash.analysis.failures import JudgedItem
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import folded, well_formed
from eqdash.endpoints import prices
from eqdash.endpoints.prices import Total
from eqdash.runner.journal_calls import UnfinishedError, cost_of, forecast_in_words, serving
from eqdash.runner.outcomes import Status
from eqdash.runner.themes import journal as journals
from eqdash.runner.themes import steps
from eqdash.runner.themes.journal import LONGEST_NAME, OTHER, Merged, Renamed, Sorted, ThemesJournal
from eqdash.runner.watcher import InterruptedWorkError, Watcher
from eqdash.runner.writing.asking import WriterCalls
from eqdash.store.results import Results
from eqdash.workflows.writing import WriterSpec, Written

# For a forecast: the tokens of a prompt beside its failures, of the themes, and of a choice between them.
_PROMPT_TOKENS, _THEMES_TOKENS, _CHOICE_TOKENS = 550, 800, 40


@dataclass(frozen=True)
class ThemesPlan:
    results: Results
    writer: WriterSpec
    names_themes: bool
    # The failures to sort, by key and in the order of the keys, which is a random one.
    failures: dict[str, tuple[RunSummary, JudgedItem]]
    warnings: Sequence[str]

    @property
    def pack(self) -> str:
        return self.results.benchmark.name


def plan(results: Results, rows: Sequence[RunSummary], writer: WriterSpec, afresh: bool = False) -> ThemesPlan:
    """Nothing is called or stored. With too few failures to name themes from, the plan has nothing to do."""
    failures.check_it_has_criteria(results)
    journal = journals.read(results.benchmark.name)
    every = [(row, failure) for row in rows for failure in failures.of(results, row)]
    by_key = {failure.key: (row, failure) for row, failure in every}
    names_themes = afresh or not journal.themes
    if names_themes and len(every) < themes.FEWEST_FAILURES:
        if journal.themes:
            raise UserError(f"New themes take {themes.FEWEST_FAILURES} failures, and there are {len(every)}.")
        return ThemesPlan(results, writer, False, {}, [])
    to_sort = {key: by_key[key] for key in sorted(by_key) if names_themes or key not in journal.theme_of}
    items = [failure.item for _, failure in to_sort.values()]
    warnings = [journal.damage, masking.caution(items, [writer.model.target.whereabouts])]
    return ThemesPlan(results, writer, names_themes, to_sort, list(filter(None, warnings)))


def forecast(plan: ThemesPlan) -> str:
    if not plan.failures:
        return "There is no failure to sort, so nothing is called."
    model = plan.writer.model
    some = [failures.in_words(plan.results, *failure) for failure in islice(plan.failures.values(), 4)]
    tokens = sum(map(len, some)) // len(some) // prices.CHARACTERS_PER_TOKEN
    cost = sum((cost_of(model, _PROMPT_TOKENS + tokens, _CHOICE_TOKENS) for _ in plan.failures), Total())
    doing = f"Sorting {words.count(len(plan.failures), 'failure')}"
    if plan.names_themes:
        sampled = min(len(plan.failures), steps.sample_size(model.target))
        cost += cost_of(model, _PROMPT_TOKENS + sampled * tokens, _THEMES_TOKENS)
        doing = f"Naming the kinds, and {doing.lower()}"
    calls = words.count(len(plan.failures) + plan.names_themes, "call")
    return f"{doing}: {calls} to {model.target.model}, {forecast_in_words(cost)}."


def execute(plan: ThemesPlan, watcher: Watcher) -> Written:
    """Every reply is kept as it comes, so the same plan again pays only for what is left."""
    if not plan.failures:
        return Written(Status.FINISHED, "")
    with journals.opened(plan.pack) as journal, ExitStack() as servers:
        calls = WriterCalls(journal, *plan.writer, watcher, serving(servers, watcher))
        try:
            in_words = _in_words(plan, watcher)
            if plan.names_themes:
                sample = islice(in_words.values(), steps.sample_size(calls.model.target))
                steps.name_themes(journal, calls, list(sample))
            steps.sort_failures(journal, calls, in_words)
        except InterruptedWorkError:
            return Written(Status.STOPPED, calls.log.spending, "Stopped.")
        except UnfinishedError as unfinished:
            return Written(unfinished.status, calls.log.spending, str(unfinished))
        return Written(Status.FINISHED, f"Sorted {words.count(len(in_words), 'failure')}: {calls.log.spending}")


def _in_words(plan: ThemesPlan, watcher: Watcher) -> dict[str, str]:
    by_key: dict[str, str] = {}
    for key, failure in plan.failures.items():
        watcher.preparing("Reading the failures", len(by_key) / len(plan.failures))
        by_key[key] = failures.in_words(plan.results, *failure)
    return by_key


def in_the_background(plan: ThemesPlan, watcher: Watcher) -> str:
    written = execute(plan, watcher)
    if written.cause:
        watcher.warn(f"{written.cause} The work so far is kept.")
    return written.summary


def rename(pack: str, theme: str, user_input: str) -> None:
    name = " ".join(well_formed(user_input).split())
    if not 1 <= len(name) <= LONGEST_NAME:
        raise UserError(f"The name of a kind has 1 to {LONGEST_NAME} characters.")
    with journals.opened(pack) as journal:
        _check_they_exist(journal, theme)
        others = [other for other in (*journal.themes.values(), themes.OTHER, themes.UNSORTED) if other.id != theme]
        if folded(name) in (folded(other.name) for other in others):
            raise UserError(f"There is already a kind called “{name}”: merge the two, or choose another name.")
        journal.append(Renamed(theme=theme, name=name))


def merge(pack: str, theme: str, into: str) -> None:
    with journals.opened(pack) as journal:
        _check_they_exist(journal, theme, into)
        if theme != into:
            journal.append(Merged(theme=theme, into=into))


def reassign(pack: str, failure: JudgedItem, theme: str) -> None:
    with journals.opened(pack) as journal:
        if theme != OTHER:
            _check_they_exist(journal, theme)
        journal.append(Sorted(failure=failure.key, theme=theme))


def _check_they_exist(journal: ThemesJournal, *ids: str) -> None:
    if not journal.themes.keys() >= set(ids):
        raise UserError(
            "That kind of failure is gone, as someone has merged it or found new ones. Nothing was changed."
        )
