// Reads the trials that `trial_list.py` wrote, and opens the one that a link names.
const POINTS_PER_LOG = 1000;
const FEW_FILLS = 10;
const trialData = JSON.parse(document.getElementById("trial-data").textContent);
const surfaces = new Map(trialData.surfaces);
const trials = trialData.rows.map((row, rank) => {
  const trial = Object.fromEntries(trialData.columns.map((name, place) => [name, row[place]]));
  for (const name of trialData.shared) trial[name] = trialData.texts[trial[name]];
  const label = `${trial.strategy}(${trial.params}) ${trial.horizon}`;
  return Object.assign(trial, { rank, label, isHeld: document.getElementById(trial.id) !== null });
});
const trialById = new Map(trials.map((trial) => [trial.id, trial]));

const fixed = (value, decimals) => value.toFixed(decimals).replace(/^-(?=[0.]+$)/, "");
const ratio = (value, trial) => fixed(value, trial.fills < FEW_FILLS ? 0 : 2);
const percent = (value) => `${fixed(100 * value, 1)}%`;
// By column: its title, how it is spelled, and what it means.
const FIGURES = {
  ir: ["IR", ratio, "Its edge over the market, as a Sharpe ratio"],
  needed: ["IR needed", (value) => fixed(value, 2), "About the IR that would pass Gate 1"],
  dsr: [trialData.dsrTitle, (value) => fixed(Math.floor(value * 1000 + 1e-9) / 1000, 3), "How sure it is that this is not luck"],
  pbo: ["PBO", (value) => fixed(value, 2), "How often its family's best cell is below average on other dates"],
  sharpe: ["Sharpe", ratio, "Over cash, after costs"],
  after_tax_sharpe: ["After tax", ratio, "The Sharpe ratio after tax"],
  tax_drag: ["Tax drag", percent, "The growth a year that tax takes"],
  growth: ["Growth", percent, "Compound, a year"],
  max_drawdown: ["Drawdown", percent, "The deepest fall from a peak"],
  turnover: ["Turnover", (value) => fixed(value, 1), "Times its equity bought and sold, a year"],
  exposure: ["Invested", percent, "On average"],
  fills: ["Fills", (value) => value.toLocaleString("en-US"), "Purchases and sales"],
};
const spelled = (trial, name) => (trial[name] === null ? "n/a" : FIGURES[name][1](trial[name], trial));

// Strings among the children become text, never markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const prose = (text) => text.split("`").map((part, place) => (place % 2 ? make("code", {}, part) : part));
const tagsOf = (trial) =>
  [trial.synthetic && "synthetic", trial.earlier && "earlier version"].filter(Boolean).flatMap((tag) => [" ", make("span", { className: "tag" }, tag)]);
const scrolling = (table) => make("div", { className: "scroll" }, table);

// `options` are pairs of a value and its text.
function choice(title, options, chosen, onChoice) {
  const select = make("select", {}, options.map(([value, text]) => make("option", { selected: value === chosen }, text)));
  select.setAttribute("aria-label", title);
  select.onchange = () => onChoice(options[select.selectedIndex][0]);
  return make("label", {}, `${title} `, select);
}

// Returns whether the page has a place of that name. A trial that has none is shown in brief.
function reveal(id) {
  const target = document.getElementById(id);
  if (target) {
    document.getElementById("summary").close();
    if (target.closest("details")) target.closest("details").open = true;
    drawCharts();
    target.scrollIntoView();
  } else if (trialById.has(id)) showSummary([trialById.get(id)]);
  return target !== null;
}

addEventListener("click", (event) => {
  const link = event.target.closest?.('a[href^="#"]');
  // Inside a notebook's frame, following even a link to this page would load the notebook.
  if (link && (!reveal(link.hash.slice(1)) || window !== parent)) event.preventDefault();
});
for (const event of ["hashchange", "load"]) addEventListener(event, () => location.hash && reveal(location.hash.slice(1)));
