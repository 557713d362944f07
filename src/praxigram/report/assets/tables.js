// Tables are sorted, searched, paged, highlighted and saved. Each is read through a source:
// {size, text(row, column), line(row)}, and id(row, column) for a name that its text cuts short.

const ROWS_IN_PRINT = 200;
const LINKED = ["operator", "task", "run"];
const collator = new Intl.Collator("en", { numeric: true });
const tables = new WeakMap();

const cellText = (cell) => cell.textContent.trim();

function sourceOf(table) {
  const lines = [...table.tBodies[0].rows];
  const text = (row, column) => cellText(lines[row].cells[column]);
  return {
    size: lines.length,
    text,
    id: (row, column) => lines[row].cells[column].dataset.id ?? text(row, column),
    line: (row) => lines[row],
  };
}

// The first number in a cell. "under 1%" comes just before 1, and "over 99%" just after 99.
function numberIn(text) {
  const [, bound, figure] = text.replaceAll(",", "").replaceAll("−", "-").match(/(under |over |< ?|> ?)?([+-]?\.?\d[\d.]*(?:e[+-]?\d+)?)/) ?? [];
  if (figure === undefined) return null;
  return parseFloat(figure) * (bound ? (/under|</.test(bound) ? 1 - 1e-9 : 1 + 1e-9) : 1);
}

function startTable(holder, source = sourceOf(holder.querySelector("table"))) {
  const table = holder.querySelector("table");
  const heads = [...table.tHead.rows[0].cells];
  const titles = heads.map(cellText);
  const numeric = heads.map((head) => head.classList.contains("n"));
  const linked = LINKED.map((name) => [name, titles.findIndex((title, at) => title.toLowerCase() === name && !numeric[at])]).filter(([, at]) => at >= 0);
  const title = table.ariaLabel ?? holder.closest("article, details, section, dialog")?.querySelector("h2, h3, summary")?.textContent ?? "Table";
  const sheet = holder.closest(".sheet");
  const order = Array.from({ length: source.size }, (_, row) => row);
  const sortable = holder.matches(".sortable");
  let size = sortable ? Number(holder.dataset.page) : Infinity;
  let matches = order, page = 0, only = false, pager = null;

  const idsOf = (row) => Object.fromEntries(linked.map(([name, at]) => [name, source.id(row, at)]).filter(([, id]) => id !== "–"));
  const isChosen = (row) => !sheet && (source.chosen ? source.chosen(row) : chosenBy(idsOf(row)));

  function line(row) {
    const made = source.line(row);
    if (!made.dataset.linked) {
      made.dataset.linked = "yes";
      linkRow(made, Object.fromEntries(linked), idsOf(row), source.rowOfRun?.(row));
    }
    made.classList.toggle("chosen", isChosen(row));
    return made;
  }

  // The overview's ranking opens on both its ends, since those who need help are at the bottom.
  function ends() {
    const asGiven = holder.closest(".glance") && titles[0] === "Rank" && !heads.some((head) => head.ariaSort);
    const ranked = asGiven && matches.length === source.size ? matches.filter((row) => source.text(row, 0) !== "–") : [];
    const [top, bottom] = [ranked.slice(0, Math.ceil(size / 2)), ranked.slice(-Math.floor(size / 2))];
    return ranked.length > size ? { top, bottom, ranked: ranked.length } : null;
  }

  function show(most = size) {
    const paged = most === size && size < Infinity;
    const both = paged && page < 0 ? ends() : null;
    const first = paged ? Math.max(page, 0) * size : 0;
    const shown = both?.top.concat(both.bottom) ?? matches.slice(first, first + most), lines = shown.map(line);
    lines.forEach((one, at) => one.classList.toggle("after-gap", at === both?.top.length));
    holder.classList.toggle("only", only);
    table.tBodies[0].replaceChildren(...lines);
    if (!pager) return;
    const range = both ? `Top ${both.top.length} and bottom ${both.bottom.length}` : `${counted(first + 1)}–${counted(first + shown.length)}`;
    const among = both?.ranked < source.size ? `of the ${counted(both.ranked)} ranked` : `of ${counted(matches.length)}${matches.length < source.size ? " that match" : ""}`;
    pager.status.textContent = shown.length ? `${range} ${among}` : "No row matches";
    pager.back.ariaDisabled = page <= (ends() ? -1 : 0);
    pager.next.ariaDisabled = (page + 1) * size >= matches.length;
  }

  function filter() {
    const words = pager?.search.value.toLowerCase().split(/\s+/).filter(Boolean) ?? [];
    const searched = titles.map((_, at) => at).filter((at) => !numeric[at] || !source.rowOfRun);
    const has = (row, word) => searched.some((at) => source.id(row, at).toLowerCase().includes(word));
    matches = order.filter((row) => (!only || isChosen(row)) && words.every((word) => has(row, word)));
    page = ends() ? -1 : 0;
    show();
  }

  function sort(column) {
    const sign = heads[column].ariaSort === "ascending" ? -1 : 1;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[column].ariaSort = sign > 0 ? "ascending" : "descending";
    const keys = Array.from({ length: source.size }, (_, row) => {
      if (numeric[column] && source.number) return source.number(row, column);
      const text = source.text(row, column);
      return text.startsWith("–") ? null : numeric[column] ? numberIn(text) : text;
    });
    // A missing value comes last in both directions.
    order.sort((a, b) => {
      const [x, y] = [keys[a], keys[b]];
      if (x === null || y === null) return (x === null) - (y === null);
      return sign * (numeric[column] ? x - y : x === y ? 0 : collator.compare(x, y));
    });
    filter();
  }

  function addPager() {
    const turn = (by) => ({ target }) => target.ariaDisabled === "true" || ((page += by), show());
    pager = {
      search: element("input", { type: "search", placeholder: "Search", ariaLabel: `Search: ${title}`, oninput: filter }),
      status: element("span", { role: "status" }),
      back: Object.assign(button("‹", turn(-1)), { ariaLabel: "Previous page" }),
      next: Object.assign(button("›", turn(1)), { ariaLabel: "Next page" }),
      only: button("Highlighted only", () => ((only = !only), (pager.only.ariaPressed = only), filter())),
    };
    const foot = element("div", { className: "pager" }, pager.status, pager.back, pager.next);
    holder.querySelector(".scroll").after(foot);
    if (holder.closest(".glance")) foot.prepend(pager.search, pager.only);
    else holder.querySelector(".table-head p").after(pager.only, pager.search);
  }

  // Where the highlighted rows would be lost among several pages, only they are shown at first.
  function highlight() {
    heads.forEach((head, at) => head.classList.toggle("chosen", numeric[at] && !sheet && chosenBy({ operator: titles[at] })));
    if (pager) {
      const some = hasChoice() && order.some(isChosen);
      only = some && source.size > size && order.slice(size).some(isChosen);
      Object.assign(pager.only, { hidden: !some, ariaPressed: only });
    }
    filter();
  }

  if (sortable) {
    heads.forEach((head, at) => {
      const sorter = Object.assign(button("", () => sort(at), ""), { title: "Sort by this column" });
      sorter.append(...head.childNodes);
      head.append(sorter);
    });
  }
  if (source.size > size) addPager();
  const whole = () => {
    const columns = (source.titles ?? titles).map((_, at) => at);
    return {
      title,
      note: [holder.querySelector(".note"), holder.previousElementSibling?.closest(".key")].map((one) => one?.textContent ?? "").join(" "),
      heads: source.titles ?? titles,
      numeric: source.numeric ?? numeric,
      rows: matches.map((row) => columns.map((at) => source.id(row, at))),
    };
  };
  holder.querySelector(".table-head").append(tableMenu(title, whole));
  Object.assign(holder.querySelector(".scroll"), { tabIndex: 0, role: "group", ariaLabel: `Table: ${title}` });
  tables.set(holder, {
    highlight,
    print: (printing) => show(printing && size < Infinity ? ROWS_IN_PRINT : size),
    resize(rows) {
      if (!pager && source.size > rows) addPager();
      size = rows;
      highlight();
    },
  });
  highlight();
}

// A run's id opens the run, as does the rest of its row. An operator's name leads to their page.
function linkRow(line, columns, ids, known) {
  const wrap = (name, link) => {
    const cell = line.cells[columns[name]];
    if (cell.querySelector("a")) return;
    link.append(...cell.childNodes);
    cell.append(link);
  };
  if (ids.run !== undefined && hasRuns) {
    const open = () => (known === undefined ? openRun({ operator: shownOperator(), ...ids }) : change("run", [known]));
    wrap("run", button("", null, "link"));
    line.classList.add("opens");
    line.addEventListener("click", (event) => event.target.closest("a") || open());
  }
  if (ids.operator !== undefined && hasPage(ids.operator)) wrap("operator", pageLink(ids.operator));
}

const eachTable = (root, act) => root.querySelectorAll(".table").forEach((holder) => tables.has(holder) && act(tables.get(holder)));
const startTables = (root) => root.querySelectorAll(".table").forEach((holder) => tables.has(holder) || startTable(holder));
