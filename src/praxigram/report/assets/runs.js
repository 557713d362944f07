// The store of runs, and the dialog that shows one of them.
//
// columns: [{title, values, decimals (if numeric), groups (if a reader can choose by it)}], of
//   which the first three are the run, the operator and the task.
// marks: {row, start, end, label, kind, of (how many its run has)}, for steps and events.
// points: {row, timestep, score}.

const packedRuns = document.getElementById("run-store").textContent;
const hasRuns = packedRuns !== "";
const runDialog = document.querySelector("dialog.run");
const MOST_LANES = 25;
const KINDS = { step: "Step", interaction: "Input", waypoint: "Path edit", alert: "Alert" };
const formats = {};
let unpacking;

function loadRuns() {
  return (unpacking ??= (async () => {
    if (!hasRuns) return { columns: LINKED.map((title) => ({ title, values: [] })) };
    const text = atob(packedRuns), bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
  })());
}

function written({ values, decimals }, row) {
  const value = values[row];
  if (value === null) return "–";
  if (decimals === undefined) return value;
  const most = decimals || (Math.abs(value) < 100 ? 2 : 0);
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: most, signDisplay: "negative" };
  const format = (formats[[decimals, most]] ??= new Intl.NumberFormat("en", decimals > 8 ? { notation: "scientific" } : digits));
  return format.format(value).replace("-", "−");
}

// The rows of the runs that have those of these ids that are given.
async function findRuns({ run, operator, task }) {
  const { columns } = await loadRuns();
  const wanted = [run, operator, task].map((id, at) => [id, columns[at].values]).filter(([id]) => id != null);
  return [...columns[0].values.keys()].filter((row) => wanted.every(([id, values]) => values[row] === String(id)));
}

async function openRun(ids) {
  const rows = await findRuns(ids);
  if (rows.length === 1) change("run", rows);
  else go("runs");
}

function rowsOf(table, row) {
  const names = Object.keys(table), found = [];
  for (let at = table.row.indexOf(row); at >= 0 && table.row[at] === row; at++) {
    found.push(Object.fromEntries(names.map((name) => [name, table[name][at]])));
  }
  return found;
}

function timelineSpec(marks, timed) {
  const counts = new Map();
  marks.forEach(({ label }) => counts.set(label, (counts.get(label) ?? 0) + 1));
  const kept = new Set([...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a)).slice(0, MOST_LANES));
  const values = marks.map((mark, at) => ({
    start: timed ? mark.start : at + 1,
    end: timed ? mark.end : null,
    label: kept.has(mark.label) ? oneLine(mark.label) : "(others)",
    kind: KINDS[mark.kind] ?? mark.kind,
  }));
  const kinds = [...new Set(values.map((mark) => mark.kind))];
  const colours = { Step: "#0072b2", Input: "#0072b2", "Path edit": "#009e73", Alert: "#d55e00" };
  const axis = { tickCount: 5, ...(timed ? {} : { tickMinStep: 1 }) };
  return {
    width: "container",
    height: 20 * new Set(values.map((mark) => mark.label)).size,
    data: { values },
    encoding: {
      x: { field: "start", type: "quantitative", title: timed ? "Time (s)" : "Place in the run", axis, scale: { zero: false, padding: 10, nice: false } },
      y: { field: "label", type: "nominal", sort: null, title: null, axis: { labelLimit: Math.min(innerWidth / 3, 240), grid: true } },
      color: { field: "kind", title: null, scale: { domain: kinds, range: kinds.map((kind) => colours[kind] ?? "#8a939d") }, ...(kinds.length > 1 ? {} : { legend: null }) },
    },
    layer: [
      { mark: { type: "tick", size: 13, thickness: timed ? 2 : 8, opacity: 1 } },
      ...(values.some((mark) => mark.end > mark.start)
        ? [{ transform: [{ filter: "datum.end > datum.start" }], mark: { type: "bar", size: 13 }, encoding: { x2: { field: "end" } } }]
        : []),
    ],
  };
}

const curveSpec = (values) => ({
  width: "container",
  height: 200,
  data: { values },
  mark: { type: "line", point: values.length < 20 },
  encoding: {
    x: { field: "timestep", type: "quantitative", title: "Timestep", axis: { tickCount: 5 } },
    y: { field: "score", type: "quantitative", title: "Score" },
  },
});

function tableHolder(title, titles, numeric, page) {
  const heads = titles.map((textContent, at) => element("th", { scope: "col", textContent, className: numeric[at] ? "n" : "" }));
  const table = element("table", { ariaLabel: title }, element("thead", {}, element("tr", {}, ...heads)), element("tbody"));
  const head = element("div", { className: "table-head" }, element("p", { textContent: title }));
  const holder = element("div", { className: "table sortable wide widest" }, head, element("div", { className: "scroll" }, table));
  holder.dataset.page = page;
  return holder;
}

const tableLine = (texts, numeric) =>
  element("tr", {}, ...texts.map((textContent, at) => element("td", { textContent, className: numeric[at] ? "n" : textContent.length > 48 ? "long" : "" })));

function marksTable(marks, timed) {
  const seconds = (value) => (value === null ? "–" : value.toFixed(1));
  const columns = [
    ["No.", (_, at) => String(at + 1), true],
    ["What", (mark) => mark.label],
    ...(marks.some((mark) => mark.kind !== "step") ? [["Kind", (mark) => KINDS[mark.kind] ?? mark.kind]] : []),
    ...(timed ? [["At (s)", (mark) => seconds(mark.start), true]] : []),
    ...(timed && marks.some((mark) => mark.end !== null) ? [["Until (s)", (mark) => seconds(mark.end), true]] : []),
  ];
  const numeric = columns.map(([, , is]) => Boolean(is));
  const holder = tableHolder("Steps and events", columns.map(([title]) => title), numeric, 25);
  holder.querySelector("tbody").append(...marks.map((mark, at) => tableLine(columns.map(([, text]) => text(mark, at)), numeric)));
  return holder;
}

async function showRun(row) {
  if (row === runDialog.dataset.row) return;
  runDialog.dataset.row = row;
  const store = row === "" ? null : await loadRuns();
  if (row !== runDialog.dataset.row) return;
  if (store?.columns[0].values[row] === undefined) return runDialog.close();
  const [run, operator, task] = store.columns.map(({ values }) => values[row]);
  const figures = store.columns.slice(3).filter(({ values }) => values[row] !== null).map((column) => {
    const text = written(column, row);
    return element("div", { className: text.length > 18 ? "long" : "" }, element("dt", { textContent: column.title }), element("dd", { textContent: text }));
  });
  const who = operator === null ? [] : ["By ", hasPage(operator) ? pageLink(operator, operator) : operator, " "];
  runDialog.replaceChildren(
    element("div", { className: "run-head" }, element("h2", { id: "run-title", textContent: `Run ${run}` }), button("Close", () => runDialog.close())),
    element("p", { className: "lede" }, ...who, task === null ? "" : `${who.length ? "on" : "On"} the task “${task}”`),
    element("dl", { className: "figures" }, ...figures),
  );
  if (!runDialog.open) runDialog.showModal();
  const draw = (title, spec) => {
    const chart = element("div", { className: "chart", role: "img", ariaLabel: `${title} of run ${run}` });
    runDialog.append(element("h3", { textContent: title }), element("figure", {}, chart));
    drawChart(chart, spec);
  };
  const note = (textContent) => runDialog.append(element("p", { className: "note", textContent }));
  const marks = rowsOf(store.marks, Number(row)), points = rowsOf(store.points, Number(row));
  if (points.length > 1) draw("Score over time", curveSpec(points));
  if (marks.length) {
    const timed = marks.some((mark) => mark.start !== null);
    if (timed) marks.sort((a, b) => (a.start ?? Infinity) - (b.start ?? Infinity));
    draw("Timeline", timelineSpec(marks, timed));
    if (marks[0].of > marks.length) note(`These are the first ${counted(marks.length)} of ${counted(marks[0].of)}.`);
    runDialog.append(marksTable(marks, timed));
    startTables(runDialog);
  } else if (!points.length && store.marks.row.length + store.points.row.length) {
    note("This run has no steps or events, or there was no room for them in the report.");
  }
}

runDialog.addEventListener("close", () => runDialog.open || (address().params.has("run") && change("run", [])));
runDialog.addEventListener("click", ({ target, clientX }) => target === runDialog && clientX < runDialog.getBoundingClientRect().left && runDialog.close());
