// What a reader could not read: labels that overlap or are cut off, and a page that scrolls sideways.
() => {
  const faults = [];
  const shown = (element) => element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const named = (element) => `“${element.textContent.trim().slice(0, 40)}”`;
  const within = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1;
  const overlap = (a, b, slack) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack;
  const checkOverlaps = (labels, slack) =>
    labels.forEach(([one, box], place) => {
      for (const [other, otherBox] of labels.slice(place + 1)) {
        if (overlap(box, otherBox, slack)) faults.push(`${named(one)} overlaps ${named(other)}`);
      }
    });
  const withBoxes = (elements) =>
    [...elements].filter((each) => each.textContent.trim() && shown(each)).map((each) => [each, each.getBoundingClientRect()]);

  const main = document.querySelector("[data-testid=stMain]");
  for (const box of [document.documentElement, main]) {
    if (box.scrollWidth > box.clientWidth + 1) faults.push("the page scrolls sideways");
  }
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    const frame = chart.getBoundingClientRect(), labels = withBoxes(chart.querySelectorAll("svg text"));
    for (const [label, box] of labels) {
      const fits = within(box, frame) && box.top >= frame.top - 2 && box.bottom <= frame.bottom + 2;
      if (!fits) faults.push(`${named(label)} is cut off by its chart`);
    }
    // A label's box is a few pixels taller than its letters.
    checkOverlaps(labels, 4);
    const scrolls = getComputedStyle(chart.closest("[class*=st-key-chart-]")).overflowX == "auto";
    if (!scrolls) faults.push("a chart is in a box that can't scroll");
  }
  const controls = withBoxes(main.querySelectorAll(
    "[data-testid=stWidgetLabel] p, button p, .eq-headline, .eq-heading, .eq-note, .eq-notice, .eq-option",
  ));
  for (const [label, box] of controls) {
    let isCut = !within(box, main.getBoundingClientRect());
    for (let around = label; around != main; around = around.parentElement) {
      const clips = getComputedStyle(around).overflowX != "visible";
      isCut ||= clips && around.scrollWidth > around.clientWidth + 1;
    }
    if (isCut) faults.push(`${named(label)} is cut off`);
  }
  checkOverlaps(controls, 4);
  return [...new Set(faults)];
}
