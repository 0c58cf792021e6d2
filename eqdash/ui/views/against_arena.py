"""One of today's boards against today's Arena."""

from eqdash.analysis import arena, frames, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.charts import scatter
from eqdash.store.results import Results
from eqdash.ui import show, text
from eqdash.ui.show import number, words_column

# With more models than this, only the shortlist and those furthest from the line are named on the chart.
MOST_LABELS, NAMED_ON_EACH_SIDE = 32, 6


def view(results: Results, shortlist: list[RunSummary]) -> None:
    store, benchmark = results.store, results.benchmark
    fit = arena.fit(store, benchmark.name)
    text.headline(arena.headline(store, benchmark.name), arena.method(store, benchmark.name))

    above, below = arena.clear_of_the_line(fit)
    shortlisted = [row.model.rpartition("/")[2] for row in shortlist]
    first = {*above[:NAMED_ON_EACH_SIDE], *below[:NAMED_ON_EACH_SIDE], *shortlisted, fit.points["short"].iloc[0]}
    # Labels are placed in this order, and those that find no room are left to the hover.
    points = sorted(frames.typed(fit.points, scatter.Point), key=lambda point: point.short not in first)
    axes = ("Arena rating (general strength)", f"Score on {benchmark.title}")
    named = first if len(points) > MOST_LABELS else None
    show.chart(scatter.labelled(points, axes, named, fit, size=(scatter.WIDE, 520)), "arena")

    listed = store.query("SELECT model FROM figures.published WHERE benchmark = $name", name=benchmark.name)["model"]
    absent = [name.rpartition("/")[2] for name in listed[~listed.isin(fit.points["model"])]]
    not_on_arena = f"No rating on Arena was found for {words.listing(absent, 5)}." if absent else ""
    text.note(f"Every model that is on both boards counts, whatever the filter. {not_on_arena}")
    decimals = words.decimals(benchmark)
    columns = {
        "model": "Model",
        "y": number(benchmark.unit, decimals),
        "x": number("Arena rating", 0),
        "half_width": number("±", 0, "Half the width of its 95% interval on Arena."),
        "effort": words_column("Effort on Arena", "Arena lists this model only at this effort."),
        "residual": number("Above the line by", decimals, "Its score, less what its Arena rating predicts."),
    }
    show.table(frames.cells(fit.points), f"{benchmark.name}-against-arena", columns)
