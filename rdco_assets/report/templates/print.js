addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((folded) => (folded.open = true)));
// A chart keeps its width on screen unless it is redrawn for the page.
for (const [event, layout] of [["beforeprint", { width: 680 }], ["afterprint", { width: null, autosize: true }]]) {
  addEventListener(event, () => document.querySelectorAll(".js-plotly-plot").forEach((chart) => Plotly.relayout(chart, layout)));
}
