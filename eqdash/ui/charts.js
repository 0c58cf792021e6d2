// Charts on a phone: a swipe scrolls, and the rows' names stay in sight while the plot scrolls sideways.
window.eqdashCharts ??= (() => {
  const BOX = '[class*="st-key-chart-"]';
  // The names may take this share of the box, so that some of the plot is always to be seen.
  const MOST_FOR_NAMES = 0.55;

  // Plotly takes every touch for a drag. Kept from it, a touch scrolls, and a tap still arrives as a click.
  const keepFromPlotly = (event) => {
    if (event.target.closest?.(BOX)) event.stopPropagation();
  };
  document.addEventListener("touchstart", keepFromPlotly, { capture: true, passive: true });

  const backdropOf = (names) => {
    let backdrop = names.querySelector(".eq-backdrop");
    if (!backdrop) {
      backdrop = document.createElementNS("http://www.w3.org/2000/svg", "rect");
      backdrop.classList.add("eq-backdrop");
      names.prepend(backdrop);
    }
    return backdrop;
  };

  const holdNames = ({ target: box }) => {
    const names = box.matches?.(BOX) && box.querySelector(".yaxislayer-above");
    if (!names) return;
    const width = Number(box.querySelector(".nsewdrag").getAttribute("x"));
    const hidden = Math.max(0, width - box.clientWidth * MOST_FOR_NAMES);
    const shift = Math.max(0, box.scrollLeft - hidden);
    const colour = getComputedStyle(document.querySelector(".stApp")).backgroundColor;
    backdropOf(names).style = `width: ${shift ? width : 0}px; height: 100%; fill: ${colour}; pointer-events: all`;
    names.style.transform = `translateX(${shift}px)`;
  };
  document.addEventListener("scroll", holdNames, { capture: true, passive: true });
  return true;
})();
