"""Whether a page can be read at every width."""

from pathlib import Path

from tests.helpers import until

FAULTS = Path(__file__).with_name("layout.js").read_text()
IS_DRAWN = """!document.querySelector('[data-testid=stSkeleton]') &&
    [...document.querySelectorAll('[data-testid=stPlotlyChart]')].every(
        box => Math.abs(box.querySelector('.js-plotly-plot')?._fullLayout?.width - box.clientWidth) <= 1)"""


def has_no_faults(page, widths=(390,)):
    """It leaves the page at the size that it found it."""
    size = page.viewport_size
    for width in widths:
        page.set_viewport_size({"width": width, "height": 900})
        until(lambda: page.evaluate(IS_DRAWN) and not page.evaluate(FAULTS), 30, lambda: page.evaluate(FAULTS))
    page.set_viewport_size(size)
