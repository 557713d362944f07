// A dot for each run, at any measure, on a row for each operator, task, trial or group.
whenShown(document.querySelector('.widget[data-kind="run_plot"]'), async (widget) => {
  const MOST_ROWS = 30, MOST_DOTS = 2000;
  const store = await loadRuns();
  const [run, operator, task, ...others] = store.columns;
  const known = ({ values }) => values.some((value) => value !== null);
  const trial = others.filter(({ title }) => title === "Trial");
  const measures = others.filter((column) => column.decimals !== undefined && !trial.includes(column));
  const splits = [operator, ...others.filter(({ groups }) => groups), task, ...trial].filter(known);
  if (!measures.length) return widget.remove();

  const picked = (name, among) => among.find(({ title }) => title === address().params.get(name)) ?? among[0];
  function control(words, name, among) {
    const select = element("select", { onchange: () => change(name, [select.value]) }, ...among.map(({ title }) => new Option(title, title)));
    select.value = picked(name, among)?.title;
    return among.length ? element("label", {}, `${words} `, select) : "";
  }
  const figure = element("figure", { className: "large" });
  widget.replaceChildren(element("div", { className: "controls" }, control("Show", "show", measures), control("for each", "by", splits)), figure);

  let drawn;
  function draw() {
    const [measure, split] = [picked("show", measures), picked("by", splits)];
    const key = [measure.title, split?.title, choiceKey].join();
    if (key === drawn || widget.closest(".view").hidden) return;
    drawn = key;
    // Scores of different tasks seldom compare, so a chosen task is shown alone.
    const alone = chosen.tasks.size > 0 && split !== task;
    const every = [...run.values.keys()].filter((row) => measure.values[row] !== null && (!alone || chosen.tasks.has(task.values[row])));
    const label = (row) => (split ? written(split, row) : "All runs");
    const marked = hasChoice() ? every.filter((row) => runIsChosen(store, row)) : [];
    const names = [...new Set(every.map(label))].sort(collator.compare);
    const kept = new Set([...new Set([...marked.map(label), ...names])].slice(0, MOST_ROWS));
    const rows = every.filter((row) => kept.has(label(row)));
    const stride = Math.ceil(rows.length / MOST_DOTS), isMarked = new Set(marked);
    // Each row is thinned by itself, since runs often come in turns that one stride would fall in with.
    const seen = new Map();
    const inStride = (name) => (seen.set(name, (seen.get(name) ?? -1) + 1).get(name) % stride === 0);
    const shown = rows.filter((row) => inStride(label(row)) || (marked.length < MOST_DOTS && isMarked.has(row)));
    const values = shown.map((row, at) => ({
      run: run.values[row], operator: operator.values[row], task: task.values[row],
      label: label(row),
      value: measure.values[row],
      tip: [`Run ${run.values[row]}`, operator.values[row], task.values[row], written(measure, row)].filter(Boolean).join(" · "),
      opacity: marked.length && !isMarked.has(row) ? 0.15 : 0.7,
      shift: ((at * 0.618) % 1) - 0.5, // Steps of the golden ratio set neighbours apart.
    }));
    const step = Math.min(Math.max(200 / kept.size, 15), 60);
    const chart = element("div", { className: "chart", role: "img", ariaLabel: `${measure.title} of each run` });
    const caption = [
      "Each dot is a run, and opens it.",
      alone ? "Only the highlighted tasks are shown." : "",
      kept.size < names.length ? `These are ${kept.size} of ${counted(names.length)} rows: highlight another to see it.` : "",
      shown.length < rows.length ? `This is a sample of ${counted(shown.length)} of their ${counted(rows.length)} runs.` : "",
    ];
    chart.style.minHeight = `${step * kept.size + 50}px`;
    figure.replaceChildren(chart, element("figcaption", { textContent: caption.join(" ") }));
    drawChart(chart, {
      width: "container",
      height: step * kept.size,
      data: { values },
      mark: { type: "circle", size: values.length > 500 ? 20 : 50, cursor: "pointer", yOffset: { expr: `datum.shift * ${step / 2}` } },
      encoding: {
        x: { field: "value", type: "quantitative", title: measure.title, scale: { zero: false, padding: 8 }, axis: { tickCount: 6 } },
        y: { field: "label", type: "nominal", title: null, scale: { domain: names.filter((name) => kept.has(name)) }, axis: { grid: true, labelLimit: innerWidth / 3 } },
        opacity: { field: "opacity", type: "quantitative", scale: null },
        tooltip: { field: "tip" },
      },
    });
  }
  addEventListener("routed", draw);
  await choosing;
  draw();
});
