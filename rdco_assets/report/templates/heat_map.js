// A strategy's grid as a heat map. Any two of its parameters, the horizon among them, can be the axes.
const MOST_LABELS = 14;
const HORIZONS = ["daily", "weekly", "monthly", "month-end"];
const SHADED = ["ir", "sharpe", "after_tax_sharpe", "growth", "max_drawdown", "turnover"];
// No parameter can have this name, as it has a space.
const HORIZON = "horizon ";

function axesOf(trial) {
  return new Map([...trial.values.map((value, place) => [trial.names.split(" ")[place], value]), [HORIZON, trial.horizon]]);
}

function inOrder(name, values) {
  if (name === HORIZON) return HORIZONS.filter((horizon) => values.has(horizon));
  return [...values].sort((one, other) => isNaN(one) - isNaN(other) || one - other || 0);
}

function heatMap(figure) {
  const centre = trialById.get(figure.dataset.centre);
  const cells = trials.filter((trial) => trial.grid === centre.grid && trial.names === centre.names).map((trial) => [trial, axesOf(trial)]);
  const held = axesOf(centre);
  const values = new Map([...held.keys()].map((name) => [name, inOrder(name, new Set(cells.map(([, axes]) => axes.get(name))))]));
  const varying = [...values.keys()].filter((name) => values.get(name).length > 1);
  if (!varying.length) return figure.remove();
  varying.sort((one, other) => (one === HORIZON) - (other === HORIZON) || values.get(other).length - values.get(one).length);
  let [across, down] = varying;
  let shade = "ir";

  function controls() {
    const then = (change) => (value) => {
      const place = [...figure.querySelectorAll("select")].indexOf(document.activeElement);
      change(value);
      show();
      figure.querySelectorAll("select")[place]?.focus();
    };
    const names = varying.map((name) => [name, name.trim()]);
    const sliced = varying.filter((name) => name !== across && name !== down);
    return make("div", { className: "controls" },
      choice("Show", SHADED.map((name) => [name, FIGURES[name][0]]), shade, then((name) => (shade = name))),
      down && choice("Across", names, across, then((name) => ([across, down] = [name, name === down ? across : down]))),
      down && choice("Down", names, down, then((name) => ([across, down] = [name === across ? down : across, name]))),
      sliced.map((name) =>
        choice(`At ${name.trim()}`, values.get(name).map((value) => [value, value]), held.get(name), then((value) => held.set(name, value)))));
  }

  function square(trial, isSmall, largest) {
    if (!trial) return make("td", {});
    const value = trial[shade] ?? 0;
    const title = `${trial.label}: ${FIGURES[shade][0]} ${spelled(trial, shade)}. ${trial.outcome}.`;
    const className = [value > 0 ? "up" : "down", trial.passed && "survivor", trial === centre && "centre"].filter(Boolean).join(" ");
    const cell = make("td", { className }, make("a", { href: `#${trial.id}`, title }, !isSmall && spelled(trial, shade)));
    cell.style.setProperty("--heat", Math.min(Math.abs(value) / ((shade === "ir" && trial.needed) || largest || 1), 1).toFixed(2));
    return cell;
  }

  function show() {
    const [columns, rows] = [values.get(across), down ? values.get(down) : [""]];
    const inSlice = (axes) => varying.every((name) => name === across || name === down || axes.get(name) === held.get(name));
    const slice = new Map(cells.filter(([, axes]) => inSlice(axes)).map(([trial, axes]) => [`${axes.get(across)}\n${axes.get(down) ?? ""}`, trial]));
    const largest = cells.reduce((most, [trial]) => Math.max(most, Math.abs(trial[shade] ?? 0)), 0);
    const [wide, tall] = [Math.ceil(columns.length / MOST_LABELS), Math.ceil(rows.length / (2 * MOST_LABELS))];
    const isSmall = wide > 1 || tall > 1;
    const table = make("table", { className: `shaded${isSmall ? " small" : ""}` },
      make("tr", {}, make("th", {}, down?.trim()), columns.map((value, place) =>
        place % wide === 0 && make("th", { colSpan: Math.min(wide, columns.length - place) }, value))),
      rows.map((row, place) => make("tr", { className: tall > 1 ? "thin" : "" },
        place % tall === 0 && make("th", { rowSpan: tall }, row),
        columns.map((column) => square(slice.get(`${column}\n${row}`), isSmall, largest)))));
    const caption = make("figcaption", {}, make("b", {}, centre.strategy), make("span", { className: "soft" }, ` ${across.trim()} across`));
    figure.replaceChildren(caption, controls(), scrolling(table));
  }
  show();
}

document.querySelectorAll("figure.heat").forEach(heatMap);
