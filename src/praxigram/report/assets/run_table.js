// The table of all runs, made from their store when it is first seen.
whenShown(document.querySelector('.widget[data-kind="run_table"]'), async (widget) => {
  const MOST_COLUMNS = 14;
  const store = await loadRuns();
  const [run, ...others] = store.columns;
  const columns = [run, ...others.filter(({ values }) => values.some((value) => value !== null))];
  const titles = columns.map(({ title }) => title);
  const numeric = columns.map(({ decimals }) => decimals !== undefined);
  const shown = columns.slice(0, MOST_COLUMNS);
  const holder = tableHolder("All runs", titles.slice(0, MOST_COLUMNS), numeric, 18);
  const more = columns.length > shown.length ? " The run and the saved table have further figures." : "";
  holder.append(element("p", { className: "note", textContent: `A row opens its run.${more} A dash marks what is not known.` }));
  widget.replaceChildren(holder);
  const text = (row, column) => written(columns[column], row);
  const brief = (words) => (words.length > 40 ? `${words.slice(0, 24)}…${words.slice(-14)}` : words);
  startTable(holder, {
    size: run.values.length,
    titles,
    numeric,
    text,
    id: text,
    number: (row, column) => columns[column].values[row],
    line: (row) => tableLine(shown.map((column) => brief(written(column, row))), numeric),
    rowOfRun: (row) => row,
    chosen: (row) => runIsChosen(store, row),
  });
});
