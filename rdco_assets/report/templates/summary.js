// Shows one trial, or several together, in brief: where each stopped, its figures, its growth, and the command for more.
const CURVE_COLOURS = {{ as_json(colours) }};

function wealthOf(packed) {
  const bytes = new DataView(Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0)).buffer);
  const points = Array.from({ length: bytes.byteLength / 2 }, (_, place) => bytes.getInt16(2 * place, true));
  return [1, ...points.map((point) => Math.exp(point / POINTS_PER_LOG))];
}

function summaryFigure(shown) {
  const line = (name, surface, packed, style) => ({ name, x: surface.dates, y: wealthOf(packed), mode: "lines", line: style });
  const drawn = shown.filter((trial) => trial.curve);
  const first = surfaces.get(drawn[0].surface);
  const holds = first.holds.map(([name, role, packed]) =>
    line(name, first, packed, { color: role === "index" ? "#8a93a3" : "var(--ink)", width: 1 }));
  const own = drawn.map((trial) => {
    const number = shown.indexOf(trial);
    const style = { color: CURVE_COLOURS[number % CURVE_COLOURS.length], dash: number < CURVE_COLOURS.length ? "solid" : "dash" };
    return line(shown.length > 1 ? `Trial ${number + 1}` : "This trial", surfaces.get(trial.surface), trial.curve, style);
  });
  return { data: [...own, ...holds], layout: {{ as_json(summary_layout) }} };
}

function showSummary(shown) {
  const dialog = document.getElementById("summary");
  const isOne = shown.length === 1;
  const stories = shown.flatMap((trial, place) => [
    make("h3", {}, isOne ? "" : `${place + 1}. `, trial.label, " ", make("code", {}, trial.id), ` on ${trial.surface}`, tagsOf(trial)),
    make("p", { className: isOne ? "answer" : "" }, trial.verdict && `Its holdout query: ${trial.verdict}. On TRAIN: `, trial.headline),
    isOne && !trial.passed && make("p", {}, prose(trial.reason)),
  ]);
  const measured = Object.keys(FIGURES).filter((name) => shown.some((trial) => trial[name] !== null));
  const figures = make("table", {},
    !isOne && make("tr", {}, make("th", {}), shown.map((_, place) => make("th", { className: "number" }, place + 1))),
    measured.map((name) => make("tr", {},
      make("td", {}, FIGURES[name][0], isOne && make("span", { className: "soft" }, ` · ${FIGURES[name][2]}`)),
      shown.map((trial) => make("td", { className: "number" }, spelled(trial, name))))));
  const command = `rdco report --trial ${shown.map((trial) => trial.id).join(",")}`;
  const chart = shown.some((trial) => trial.curve) && make("div", { className: "chart" });
  dialog.querySelectorAll(".chart").forEach(Plotly.purge);
  dialog.replaceChildren(make("div", {},
    make("button", { className: "close", onclick: () => dialog.close() }, "Close"),
    stories,
    make("p", { className: "next" }, isOne ? "For its whole tear sheet: " : "For correlations and whole tear sheets: ", make("code", {}, command)),
    chart,
    chart && make("p", { className: "soft" }, "The curves have only some months' ends, each from its own first date. The figures are from daily returns."),
    scrolling(figures)));
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  if (!dialog.open) dialog.showModal();
  if (chart) {
    figureOf.set(chart, summaryFigure(shown));
    draw(chart);
  }
}
