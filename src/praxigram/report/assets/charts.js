// Charts are drawn as they come into view. They follow the reader's choice, and lead to runs.

const theme = JSON.parse(document.getElementById("chart-theme").textContent);

// A chart of fixed width shrinks until its smallest label has this many pixels, and then scrolls.
const SMALLEST_LABEL = 9.05;
const drawings = new WeakMap();
const drawnViews = new WeakMap();
let chosenSignals = {};

const nearView = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawChart(entry.target)),
  { rootMargin: "600px" },
);

// Vega measures its container only when the window is resized, which a hidden view misses.
const resized = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    const width = Math.round(contentRect.width);
    if (width && width !== Number(target.dataset.width)) drawnViews.get(target).width(width).resize().runAsync();
    if (width) target.dataset.width = width;
  }
});

// A hidden chart then takes a width of 0, and must be measured again when it is shown.
addEventListener("resize", () => document.querySelectorAll(".chart.drawn").forEach((chart) => chart.clientWidth || delete chart.dataset.width));

function drawChart(chart, spec) {
  if (!drawings.has(chart)) drawings.set(chart, embed(chart, spec ?? JSON.parse(chart.querySelector("script").textContent)));
  return drawings.get(chart);
}

async function embed(chart, spec) {
  nearView.unobserve(chart);
  const holder = element("div", { ariaHidden: true }); // The chart's label speaks for its marks.
  chart.replaceChildren(holder);
  // With ast, Vega interprets its expressions, since the page's policy forbids eval.
  const options = { mode: "vega-lite", config: theme, renderer: "svg", actions: false, ast: true };
  if (chart.closest("dialog")) options.tooltip = false; // It would open behind the dialog.
  const { view } = await vegaEmbed(holder, spec, options);
  drawnViews.set(chart, view);
  chart.signals = (spec.params ?? []).map(({ name }) => name).filter((name) => name.startsWith("chosen_"));
  await highlightChart(chart);
  view.addEventListener("click", (_, item) => item?.datum && followMark(item.datum));
  if (spec.width === "container") {
    chart.dataset.width = chart.clientWidth;
    resized.observe(chart);
  } else {
    const svg = chart.querySelector("svg");
    const sizes = [...svg.querySelectorAll("text")].map((text) => parseFloat(text.getAttribute("font-size")));
    svg.style.minWidth = `${(svg.getAttribute("width") * SMALLEST_LABEL) / Math.min(12, ...sizes)}px`;
  }
  chart.style.minHeight = "";
  chart.classList.add("drawn");
  chart.after(chartMenu(chart.ariaLabel.replace(/\.$/, ""), view));
  chart.dispatchEvent(new Event("drawn", { bubbles: true }));
}

function highlightChart(chart) {
  const view = drawnViews.get(chart);
  // One operator's page, and one run's, is about that one alone.
  if (!view || !chart.signals.length || chart.closest(".sheet, dialog")) return;
  chart.signals.forEach((name) => view.signal(name, chosenSignals[name] ?? []));
  return view.runAsync();
}

function highlightCharts(signals) {
  chosenSignals = signals;
  document.querySelectorAll(".chart.drawn").forEach(highlightChart);
}

// A mark opens the run that it stands for, or lists its runs, or highlights its operator or task.
async function followMark({ run, operator = shownOperator(), task }) {
  const rows = run != null || (operator != null && task != null) ? await findRuns({ run, operator, task }) : [];
  if (rows.length === 1) change("run", rows);
  else if (rows.length && run == null) go("runs", { operators: operator, tasks: task });
  else if (shownOperator() !== undefined) return;
  else if (operator != null) toggleChoice("operators", String(operator));
  else if (task != null) toggleChoice("tasks", String(task));
}

const watchCharts = (root) => root.querySelectorAll(".chart:not(.drawn)").forEach((chart) => nearView.observe(chart));
const drawCharts = (root) => Promise.all([...root.querySelectorAll(".chart")].map((chart) => drawChart(chart)));
