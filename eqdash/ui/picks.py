"""The benchmark and the shortlist, which follow the reader from page to page."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Literal

import streamlit as st

from eqdash import tasks
from eqdash.analysis import boards, leaderboard, panels, runs, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import built_in
from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits, lookups, masking
from eqdash.core.errors import UserError
from eqdash.packs import library, tags
from eqdash.store.results import Results, kept_with_results
from eqdash.ui import access, shell, text, url

Test = Callable[[Benchmark], object]
MOST_SHORTLISTED = limits.SHORTLIST
_MOST_VALUES = 200
_OLDER = "── Older research ──"
_OF_ONE_BENCHMARK = (
    "model",
    "item",
    "judge",
    "family",
    "emotion",
    "dimension",
    "vendor",
    "pair",
    "beside",
    "group",
    "tag",
    "criterion",
    "tagged",
    "checking",
    "scale",
    "rule",
    "feeling",
    "variant",
    "theme",
    "period",
    "from",
    "change",
    "recorded",
)


def _any(benchmark: Benchmark) -> bool:
    return True


def _is_older(name: str) -> bool:
    return name in built_in() and built_in()[name].is_older_research


def _with_a_heading(titles: dict[str, str]) -> dict[str, str]:
    older = {name: title for name, title in titles.items() if _is_older(name)}
    if len(older) in (0, len(titles)):
        return titles
    return {name: title for name, title in titles.items() if name not in older} | {url.HEADING: _OLDER} | older


def last_run_on(shows: Test, otherwise: str) -> str:
    """For a page's default: the benchmark of the team's newest run, among those that the page can show."""
    options = benchmarks(shows)
    return next((name for name in runs.own_benchmarks(shell.store()) if name in options), otherwise)


def conversations_to_run() -> str:
    """The team's newest pack of written conversations, or else the starter's."""
    by_age = sorted(library.own().items(), key=lambda pack: pack[1].stat().st_mtime, reverse=True)
    for name, _ in by_age:
        with suppress(UserError):
            first = library.items_of(name)[0]
            if tasks.task_for(first).judging and not first.conversation_date:
                return name
    return "starter-conversations"


def benchmarks(shows: Test = _any) -> dict[str, str]:
    """Titles by name: the team's own, today's, and older ones. A pack that can't be opened is named and left out."""
    store, by_name = shell.store(), {}
    own = [name for name in store.names() if name not in built_in()]
    for name in (*own, *sorted(built_in(), key=_is_older)):
        try:
            if shows(benchmark := store.benchmark(name)):
                by_name[name] = benchmark.title
        except UserError as error:
            text.later(str(error), "warning")
    return by_name


def benchmark(
    default: str,
    shows: Test = _any,
    follow: Test = _any,
    width: int | Literal["stretch"] = 215,
    instead: str = "",
    judged: bool = True,
) -> Results:
    """Pick among the benchmarks that a page can show. It opens on `default` until the reader has picked one.

    `instead` is what to say when the page can't show the one picked. With `judged`, the reader also picks
    whose judgments count, and on which items, where there is a choice.
    """
    options, picked = benchmarks(shows), st.session_state.get("picked")
    if instead and (linked := st.query_params.get("benchmark")) not in options and linked in benchmarks():
        picked = linked
        url.clear("benchmark")
    if "benchmark" not in st.query_params and picked in options and follow(shell.store().benchmark(picked)):
        default = picked
    elif "benchmark" not in st.query_params and picked and picked not in options and instead:
        text.later(instead.format(benchmarks().get(picked, picked)), "info")
    menu = _with_a_heading(options)
    name = url.select("Benchmark", "benchmark", menu, default, _OF_ONE_BENCHMARK, always_named=True, width=width)
    _note_the_pick(name)
    results = shell.results(name)
    if not judged:
        return results
    if results.benchmark.board and shows(results.benchmark.board):
        results = _on_one_scale(results.store.sides(name))
    if results.has_recorded_beside_others and not _wants_recorded(results):
        results = results.without_recorded()
    if results.benchmark.is_pack:
        results = _with_chosen_tag(results)
    return _under_chosen_judges(results) if len(results.judges) > 1 else results


def _wants_recorded(results: Results) -> bool:
    """A link or a shortlist that names a recorded run asks for them too."""
    named, _ = leaderboard.shortlisted(results, [*st.query_params.get_all("model"), *names()])
    if any(row.source == "recorded" for row in named):
        return True
    return url.toggle("Recorded runs", "recorded", help="Also show the runs of tiny models that ship with eqdash.")


def _note_the_pick(name: str) -> None:
    """A page's own default stands in its address too, but does not follow the reader to other pages."""
    defaults: dict[str, str] = st.session_state.setdefault("default benchmarks", {})
    page = st.session_state.get("page", "")
    if "benchmark" not in st.query_params:
        defaults[page] = name
    elif name != defaults.get(page):
        defaults.pop(page, None)
        st.session_state["picked"] = name


def _on_one_scale(sides: list[Results]) -> Results:
    """The published board, or the runs made here. It opens on the one that has the shortlist."""
    published, measured = sides
    if measured.runs.empty and "scale" not in st.query_params:
        return published
    # A link to a run's items names the run, and no scale.
    wanted = st.query_params.get_all("model") or names()
    has_the_shortlist = (
        leaderboard.shortlisted(measured, wanted)[0] and leaderboard.side_with(sides, wanted) is measured
    )
    titles = {
        "published": "Published Elo" if published.benchmark.unit == "Elo" else "Published",
        "measured": "Measured here",
    }
    scale = url.select(
        "Scores", "scale", titles, "measured" if has_the_shortlist else "published", clears=["view"], width=160
    )
    return measured if scale == "measured" else published


def _with_chosen_tag(results: Results) -> Results:
    """A pack with tags of its own gets a menu of them. A link may name a dimension, setting or topic too."""
    items, linked = results.benchmark.items(), st.query_params.get("tag", "")
    own = {key for item in items for key in item.tags} | {linked.partition("=")[0]} - {""}
    if not own:
        return results
    every = tags.values_by_key(items) if access.sees_real_text() else _tags_with_nothing_to_mask(results)
    options = {
        f"{key}={value}": f"{key}: {value}" for key in every if key in own for value in every[key][:_MOST_VALUES]
    }
    chosen = url.select("Tag", "tag", {"": "Any"} | options, clears=["item"], width=130)
    return results.tagged([chosen]) if chosen else results


@kept_with_results()
def _tags_with_nothing_to_mask(results: Results) -> dict[str, list[str]]:
    items = results.benchmark.items()
    private = {value for item in items for value in item.tags.values() if masking.mask_for(item)(value) != value}
    return {
        key: [value for value in values if value not in private] for key, values in tags.values_by_key(items).items()
    }


def _under_chosen_judges(results: Results) -> Results:
    """The choice follows the reader from page to page, as the benchmark does."""
    labels = panels.labels(results.judges)
    kept = st.session_state.setdefault("judges", {})
    name = results.benchmark.name
    if given := st.query_params.get_all("judge"):
        with suppress(UserError):
            url.put("judge", [labels[judge] for judge in panels.named(results, given)])
    elif url.is_a_return():
        kept.pop(name, None)
    earlier = [label for label in kept.get(name, []) if label in labels.values()]
    url.carry("judge", earlier)
    default = earlier or [labels[judge] for judge in results.panel if judge in labels]
    about = "Whose scores count. Several judges are a panel, which scores their mean. A miss counts whoever found it."
    chosen = url.several("Judges", "judge", list(labels.values()), default, width=230, wrap=False, help=about)
    if "judge" in st.query_params:
        kept[name] = st.session_state["last judges"] = chosen
    if "judge" in st.query_params or earlier:
        return results.under(panels.named(results, chosen))
    return results


def judges_across(every: Iterable[Results]) -> list[str]:
    """The judge picker of a page on several benchmarks. It opens on the judges last chosen on any page."""
    known = [list(panels.labels(results.judges).values()) for results in every if len(results.judges) > 1]
    options = list(dict.fromkeys(label for labels in known for label in labels))
    if not options:
        return []
    earlier = [label for label in st.session_state.get("last judges", []) if label in options]
    if st.session_state.get("url judge") == [] or url.is_a_return():
        # The reader has just emptied the box, or has gone back to before it was filled.
        earlier = []
    url.carry("judge", earlier)
    about = "Whose scores count, on the benchmarks that they have judged."
    chosen = url.several(
        "Judges", "judge", options, earlier, width=230, wrap=False, help=about, placeholder="Each board's own"
    )
    st.session_state["last judges"] = chosen
    return chosen


def pack(shows: Test, otherwise: str = "starter-conversations") -> Benchmark:
    """Pick a pack, by default the user's newest. That is settled once, so that it can't change under a click."""
    if st.session_state.get("newest pack") not in library.own():
        st.session_state["newest pack"] = library.newest()
    return benchmark(st.session_state["newest pack"] or otherwise, shows, width=300, judged=False).benchmark


def names() -> list[str]:
    given = st.query_params.get_all("shortlist")
    if given or url.is_a_return():
        st.session_state["shortlist"] = list(dict.fromkeys(given))[:MOST_SHORTLISTED]
    kept: list[str] = st.session_state.setdefault("shortlist", [])
    if given:
        url.put("shortlist", kept)
    url.carry("shortlist", kept)
    return kept


def set_shortlist(shortlist: Iterable[str]) -> None:
    chosen = list(dict.fromkeys(shortlist))
    if len(chosen) > MOST_SHORTLISTED:
        text.later(f"A shortlist holds up to {MOST_SHORTLISTED} models.", "warning")
    st.session_state["shortlist"] = chosen[:MOST_SHORTLISTED]
    url.put("shortlist", chosen[:MOST_SHORTLISTED])


def shortlist_box(options: Iterable[str]) -> None:
    st.session_state["shortlist box"] = chosen = names()
    st.multiselect(
        "Shortlist",
        list(dict.fromkeys([*chosen, *options])),
        key="shortlist box",
        on_change=lambda: set_shortlist(st.session_state["shortlist box"]),
        placeholder="Add models to follow",
        select_all=False,
        wrap=True,
    )


def shortlist(results: Results) -> tuple[list[RunSummary], list[str]]:
    """The shortlist's rows on this benchmark, and the names that have none."""
    chosen = names()
    rows, absent = leaderboard.shortlisted(results, chosen)
    for name in [name for name in absent if not boards.is_known(results.store, name)]:
        url.stale("shortlist", name)
        absent.remove(name)
        set_shortlist(chosen := [other for other in chosen if other != name])
    taken = {row.label for row in rows}
    shortlist_box(row.label for row in leaderboard.summaries(results) if row.label not in taken)
    return rows, absent


def lacking(results: Results, absent: list[str], what: str, elsewhere: str = "") -> None:
    """For shortlisted models with nothing here: what is published of them, and the way to measure them."""
    # A shortlist from elsewhere is beside the point on a help desk's own conversations.
    if not absent or any(row.is_of_a_help_desk for row in leaderboard.summaries(results)):
        return
    benchmark, store = results.benchmark, results.store
    published = {name: boards.published_about(store, name.rpartition("@")[0] or name) for name in absent}
    target = benchmark.nearest or benchmark.name
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.notice(
            f"{words.listing(absent, 3)} {'has' if len(absent) == 1 else 'have'} no {what} on {benchmark.title}."
        )
        with st.popover("What there is", icon=":material/info:"):
            for name, figures in published.items():
                text.heading(name)
                text.note("\n".join(figures.values()) or "Nothing is published of it.")
                spec = lookups.suggested_spec(name.rpartition("@")[0] or name)
                if not access.read_only():
                    text.note(f"Its name at an endpoint is probably {spec}.")
                    if st.button("Run it", key=f"run {name}", icon=":material/play_arrow:"):
                        url.go("runs", benchmark=target, model=spec)
        if elsewhere and benchmark.name != "eq-bench-4" and any("eq-bench-4" in names for names in published.values()):
            st.button(elsewhere, on_click=url.put, args=("benchmark", "eq-bench-4"))
