"""The Leaderboard's table, whose ticks keep the shortlist."""

import streamlit as st

from eqdash.analysis import boards, leaderboard, misses, ranking, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.store.results import Results
from eqdash.ui import picks, show
from eqdash.ui.show import number, words_column

# The boards of today's models, which have list prices.
CURRENT = ("eq-bench-3", "eq-bench-4")


def draw(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    """The whole board. A row's tick says that it is on the shortlist."""
    benchmark = results.benchmark
    labels, listed = [row.label for row in rows], {row.label for row in shortlist}

    def ticked() -> None:
        now = [labels[place] for place in st.session_state["board"]["selection"]["rows"]]
        dropped = (listed & set(labels)) - set(now)
        kept = [
            name
            for name in picks.names()
            if not any(r.label in dropped for r in leaderboard.shortlisted(results, [name])[0])
        ]
        picks.set_shortlist([*kept, *(label for label in now if label not in listed)])

    st.session_state["board"] = {
        "selection": {"rows": [place for place, label in enumerate(labels) if label in listed]}
    }
    places = words.decimals(benchmark)
    columns = {
        "position": number("#", 0, "The order by score alone.", width=45),
        "label": "Model",
        "vendor": "Vendor",
        "missed": words_column(
            "Must-pass missed",
            "Plays that missed a criterion that must pass, and the most that their rate on these cases may be, at 95%. "
            "Each scores 0.",
        ),
        "score": number(benchmark.unit, places),
        "interval": words_column("95% interval", "Where the score would probably lie on many more items like these."),
        "rank": words_column(
            "Rank among runs",
            "The places that can't be ruled out when all the runs are compared at once, as Compare would. "
            "Published totals have no items to test.",
        ),
        "readable": words_column(
            "Answered", "Replies that could be read. Ratings that could not are left out of the score."
        ),
        "repeats": number("Most repeats", 0, "How often an item was played, at most. Its score is the mean of those."),
        "read": words_column("Read feelings", "How well it read the simulated people's last feelings, out of 100."),
        "differs": words_column("Differs in", "How this run was asked, where the model's other runs were not."),
        "reasoning_tokens": number("Reasoning tokens", 0, "Over all of its replies."),
        "note": "Note",
        "source": words_column(
            "Source", "Measured here, recorded and shipped, rescored from published answers, imported, or published."
        ),
        "date": "Date",
        "published": number("Published total", 2, "The board's own figure for a run that eqdash rescored."),
        "price": st.column_config.NumberColumn(
            "List price", format="$%.2f", help="For a million tokens, three in to one out."
        ),
        "price_date": "Price date",
    }
    table = [_cells(results, row) for row in rows]
    show.table(
        table, f"leaderboard-{benchmark.name}", columns, key="board", on_select=ticked, selection_mode="multi-row"
    )


def _cells(results: Results, summary: RunSummary) -> dict[str, object]:
    listed = boards.list_price(summary) if results.benchmark.name in CURRENT else None
    interval = words.interval(summary.ci_low, summary.ci_high, results.benchmark)
    in_words = {"interval": interval, "rank": ranking.rank(summary), "readable": ranking.readable(summary)}
    in_words |= {"missed": misses.counted(summary), "read": words.feelings_read(summary, results.benchmark)}
    repeats = {"repeats": summary.most_repeats if summary.has_repeats else None}
    return vars(summary) | in_words | repeats | (vars(listed) if listed else {})
