const ROWS_ON_SCREEN = 15;
const ROWS_IN_PRINT = 200;
const collator = new Intl.Collator("en", { numeric: true });

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// Null stands for a missing value, which sorts last in both directions.
function sortKey(cell) {
  const text = cell.textContent.trim();
  if (text.startsWith("–")) return null;
  return cell.classList.contains("n") ? parseFloat(text.replaceAll(",", "").replaceAll("−", "-")) : text;
}

function sortRows(body, column, sign) {
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[column]), row]);
  keyed.sort(([a], [b]) => {
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
  });
  body.replaceChildren(...keyed.map(([, row]) => row));
}

function addSorting(table, afterwards) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = element("button", { type: "button", title: "Sort by this column" });
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const ascending = header.getAttribute("aria-sort") !== "ascending";
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      sortRows(table.tBodies[0], column, ascending ? 1 : -1);
      afterwards();
    });
  });
}

// Give a long table a filter and a fold. Returns the function that brings both up to date.
function addFilter(holder, table) {
  const filter = element("input", { type: "search", placeholder: "Filter" });
  filter.setAttribute("aria-label", `Filter: ${table.getAttribute("aria-label") ?? "table"}`);
  const status = element("span", { role: "status" });
  const toggle = element("button", { type: "button", className: "button" });
  const foot = element("p", { className: "table-foot note" });
  foot.append(status, toggle);
  holder.querySelector(".table-head").append(filter);
  holder.querySelector(".scroll").after(foot);

  const rowText = (row) => [...row.cells].map((cell) => cell.textContent).join("\t").toLowerCase();
  let unfolded = false;
  function update(limit = ROWS_ON_SCREEN) {
    const wanted = filter.value.trim().toLowerCase();
    let matches = 0;
    for (const row of [...table.tBodies[0].rows]) {
      const match = !wanted || rowText(row).includes(wanted);
      matches += match;
      row.hidden = !match || (!unfolded && matches > limit);
    }
    const shown = unfolded ? matches : Math.min(matches, limit);
    const counts = `${shown.toLocaleString("en")} of ${matches.toLocaleString("en")}`;
    status.textContent = matches ? `Showing ${counts}${wanted ? " that match" : ""}` : "No row matches";
    toggle.textContent = unfolded ? "Show fewer" : "Show all";
    toggle.hidden = matches <= ROWS_ON_SCREEN;
  }
  filter.addEventListener("input", () => update());
  toggle.addEventListener("click", () => {
    unfolded = !unfolded;
    update();
    if (!unfolded) toggle.scrollIntoView({ block: "nearest" });
  });
  addEventListener("beforeprint", () => update(ROWS_IN_PRINT));
  addEventListener("afterprint", () => update());
  update();
  return update;
}

function enhanceTables(root) {
  for (const holder of root.querySelectorAll(".sortable")) {
    const table = holder.querySelector("table");
    const long = table.tBodies[0].rows.length > ROWS_ON_SCREEN;
    addSorting(table, long ? addFilter(holder, table) : () => {});
  }
}
