// The table of every trial. Only the first rows that match are in the document, so that thousands stay quick.
const PAGE_ROWS = 25;
const MOST_COMPARED = {{ most_compared }};
const TABLE_FIGURES = ["ir", "dsr", "pbo", "sharpe", "after_tax_sharpe", "tax_drag", "growth", "max_drawdown", "turnover"];

function trialTable(holder) {
  const filters = { surface: null, strategy: null, horizon: null, outcome: null };
  const [picked, body, count] = [new Set(), make("tbody", {}), make("span", { role: "status" })];
  let [words, column, direction, shown] = [[], "rank", 1, PAGE_ROWS];
  const more = make("button", { onclick: () => show(shown * 4) }, "Show more");
  const compare = make("button", { disabled: true, onclick: () => showSummary([...picked]) }, "Compare");

  function matches(trial) {
    if (!Object.entries(filters).every(([name, value]) => value === null || trial[name] === value)) return false;
    const text = `${trial.id} ${trial.label} ${trial.surface} ${trial.outcome} ${trial.verdict}`.toLowerCase();
    // A word such as `lookback=21` must not find lookback=210.
    return words.every((word) => (/=./.test(word) ? text.split(/[ (),]/).includes(word) : text.includes(word)));
  }

  // A figure that is missing comes last, either way.
  function order(one, other) {
    const [a, b] = [one[column], other[column]];
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "string" ? collator.compare(a, b) : a - b);
  }
  const collator = new Intl.Collator("en", { numeric: true });

  function pick(trial, box) {
    box.checked &&= picked.size < MOST_COMPARED;
    picked[box.checked ? "add" : "delete"](trial);
    compare.disabled = picked.size < 2;
    compare.textContent = `Compare${picked.size ? ` ${picked.size}` : ""}${picked.size === MOST_COMPARED ? ", the most at once" : ""}`;
  }

  function row(trial) {
    const box = make("input", { type: "checkbox", checked: picked.has(trial), ariaLabel: `Compare ${trial.label}`, onchange: () => pick(trial, box) });
    return make("tr", {},
      make("td", { className: "pick" }, box),
      make("td", { className: "name" }, make("a", { href: `#${trial.id}` }, trial.label), trial.isHeld ? " ● " : " ",
        make("span", { className: "soft" }, make("code", {}, trial.id), ` on ${trial.surface}`, tagsOf(trial))),
      make("td", { className: trial.passed ? "pass" : "" }, trial.outcome, trial.verdict && make("span", { className: trial.verdict.toLowerCase() }, `, ${trial.verdict}`)),
      TABLE_FIGURES.map((name) => make("td", { className: "number" }, spelled(trial, name))));
  }

  function show(rows = PAGE_ROWS) {
    const found = trials.filter(matches).sort(order);
    const synthetic = found.filter((trial) => trial.synthetic).length;
    const number = (value) => value.toLocaleString("en-US");
    shown = rows;
    body.replaceChildren(...found.slice(0, shown).map(row));
    count.textContent = `${number(found.length)} of ${number(trials.length)} match${synthetic ? `, ${number(synthetic)} of them synthetic` : ""}.`;
    if (found.length > shown) count.append(` The first ${number(shown)} are shown.`);
    more.hidden = found.length <= shown;
  }

  function heading(name, title, meaning) {
    const cell = make("th", { className: meaning ? "number" : "", title: meaning ?? "" }, make("button", {}, title));
    cell.onclick = () => {
      [column, direction] = [name, name === column && cell.ariaSort ? -direction : meaning ? -1 : 1];
      for (const other of cell.parentElement.children) other.ariaSort = null;
      cell.ariaSort = direction > 0 ? "ascending" : "descending";
      show();
    };
    return cell;
  }

  function filter(name, title) {
    const options = [...new Set(trials.map((trial) => trial[name]))].map((value) => [value, value]);
    return options.length > 1 && choice(title, [[null, "All"], ...options], null, (value) => ((filters[name] = value), show()));
  }

  const search = make("input", { type: "search", placeholder: "An id, or lookback=126", ariaLabel: "Search the trials" });
  search.oninput = () => ((words = search.value.toLowerCase().split(/[\s,()]+/).filter(Boolean)), show());
  const headings = TABLE_FIGURES.map((name) => heading(name, FIGURES[name][0], FIGURES[name][2]));
  holder.append(
    make("div", { className: "controls" }, search, filter("surface", "Surface"), filter("strategy", "Strategy"),
      filter("horizon", "Horizon"), filter("outcome", "Result"), compare),
    scrolling(make("table", { className: "wide" },
      make("thead", {}, make("tr", {}, make("th", { className: "pick" }), heading("label", "Trial"), heading("rank", "Result"), headings)), body)),
    make("p", { className: "soft" }, count, " ", more));
  show();
}

document.querySelectorAll("#trial-table").forEach(trialTable);
