// Draws each chart once it can be seen, and again for another theme or for paper.
const PRINT_WIDTH = 680;
const chartData = JSON.parse(document.getElementById("chart-data").textContent);
const figureOf = new WeakMap();

function themed(value) {
  const style = getComputedStyle(document.documentElement);
  return JSON.parse(JSON.stringify(value), (key, item) => {
    const variable = /color$/.test(key) && typeof item === "string" && item.match(/^var\((--[\w-]+)\)$/);
    return variable ? style.getPropertyValue(variable[1]).trim() : item;
  });
}

function draw(element, width) {
  const { data, layout } = themed(figureOf.get(element) ?? chartData.figures[element.dataset.figure]);
  const series = (given) => (typeof given === "number" ? chartData.series[given] : given);
  const traces = data.map((trace) => ({ ...trace, x: series(trace.x), y: series(trace.y) }));
  // A legend takes its room from the plot, and on a phone it has a line for each trace.
  const height = layout.height + (element.clientWidth < 600 && traces.length > 2 ? 14 * traces.length : 0);
  const dragmode = matchMedia("(pointer: coarse)").matches ? false : "zoom";
  element.style.height = `${height}px`;
  Plotly.newPlot(element, traces, { ...layout, width, height, dragmode }, { displayModeBar: false, responsive: !width });
}

function drawCharts({ again = false, width } = {}) {
  for (const element of document.querySelectorAll(".chart")) {
    if (!element.closest("details:not([open])") && (again || !element.data)) draw(element, width);
  }
}

function redraw(width) {
  for (const hidden of document.querySelectorAll("details:not([open]) .js-plotly-plot")) Plotly.purge(hidden);
  drawCharts({ again: true, width });
}

drawCharts();
addEventListener("toggle", () => drawCharts(), true);
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", () => {
  if (!document.documentElement.classList.contains("paper")) redraw();
});
addEventListener("beforeprint", () => {
  document.documentElement.classList.add("paper");
  for (const folded of document.querySelectorAll("details:not(.sheet)")) folded.open = true;
  redraw(PRINT_WIDTH);
});
addEventListener("afterprint", () => {
  document.documentElement.classList.remove("paper");
  redraw();
});
