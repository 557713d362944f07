// Shows the view, the panels and the run that the address names.

const views = [...document.querySelectorAll(".view")];
const main = document.querySelector("main");
const reportTitle = document.title;
const operatorsWithPages = new Set([...document.querySelectorAll("#operator > label option")].map((option) => option.value));
const waiting = new Map();
let shownPlace = null;
let choosing = Promise.resolve(); // Settles when the address's choice is in force.

const hasPage = (operator) => operatorsWithPages.has(operator);
const shownOperator = () => document.querySelector(".view:not([hidden]) #operator select")?.value;
const pageLink = (operator, ...text) => element("a", { href: hashOf("operator", new URLSearchParams({ operator })) }, ...text);

// Start a widget when its view is first shown.
function whenShown(widget, start) {
  if (widget.closest(".view").hidden) waiting.set(widget, start);
  else start(widget);
}

// A picker shows the panel that the address names, or else one that is highlighted.
function showPanel(picker, params) {
  const select = picker.querySelector("select"), panel = picker.querySelector(".panel");
  const names = [...select.options].map((option) => option.value);
  const wanted = [params.get(picker.id), ...params.getAll(`${picker.dataset.of}s`).reverse()];
  const name = wanted.find((one) => names.includes(one)) ?? names[0];
  if (select.value !== name) select.value = name;
  if (!names.length || panel.dataset.shown === String(select.selectedIndex)) return;
  panel.dataset.shown = select.selectedIndex;
  select.onchange = () => change(picker.id, [select.value]);
  panel.replaceChildren(picker.querySelectorAll(":scope > template")[select.selectedIndex].content.cloneNode(true));
}

function enhance(root) {
  for (const picker of root.querySelectorAll(".picker")) showPanel(picker, address().params);
  for (const link of root.querySelectorAll("span[data-opens]:not(:has(button))")) {
    link.replaceChildren(button(link.textContent, () => openRun(JSON.parse(link.dataset.opens)), "link"));
  }
  // A server that hands out the report alone has none of the files beside it.
  if (!/\.html?$/.test(location.pathname)) root.querySelectorAll("a.file").forEach((link) => link.removeAttribute("href"));
  startTables(root);
  watchCharts(root);
  for (const [widget, start] of waiting) if (root.contains(widget) && waiting.delete(widget)) start(widget);
}

function route(again = false) {
  const { place, params } = address();
  const target = document.getElementById(place);
  const view = target?.closest(".view") ?? views[0];
  views.forEach((one) => (one.hidden = one !== view));
  for (const link of document.querySelectorAll("nav [data-view]")) {
    link.ariaCurrent = link.dataset.view === view.id ? "page" : null;
    if (link.ariaCurrent) link.closest("ul").scrollLeft = link.offsetLeft - innerWidth / 3;
  }
  choosing = choosing.then(() => applyChoice(params)).then(() => dispatchEvent(new Event("routed")));
  enhance(view);
  const label = view.matches(".sheet") ? view.querySelector("select").value : view.dataset.label;
  document.title = view === views[0] ? reportTitle : [label, main.dataset.study || reportTitle].join(" · ");
  if (place !== shownPlace || again) {
    const part = target && target !== view && !view.matches(".sheet") ? target : null;
    for (let fold = part?.matches(".folded") ? part.firstElementChild : part?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    if (part) part.scrollIntoView();
    else scrollTo(0, 0);
    if (shownPlace !== null) Object.assign(part ?? main, { tabIndex: -1 }).focus({ preventScroll: true });
    shownPlace = place;
    fitOverview();
  }
  showRun(params.get("run") ?? "");
}

// The overview's table has as many rows as leave the overview on one screen.
function fitOverview() {
  const holder = document.querySelector(".glance .table.sortable");
  const row = holder?.querySelector("tbody tr");
  if (!row?.offsetHeight || innerWidth < 1000) return;
  const body = row.parentElement.getBoundingClientRect();
  const PAGER = 42, MARGIN = 16, FEWEST = 3;
  const tallest = Math.max(...[...row.parentElement.rows].map((one) => one.offsetHeight));
  const room = innerHeight - scrollY - body.top - MARGIN - (holder.querySelector(".note")?.offsetHeight ?? 0);
  const whole = !holder.querySelector(".pager") && body.height <= room;
  if (!whole) tables.get(holder).resize(Math.max(FEWEST, Math.floor((room - PAGER) / tallest)));
}

// Open every fold until the printing is over, and draw every chart.
function unfold(root) {
  const folded = root.querySelectorAll("details:not([open])");
  folded.forEach((details) => (details.open = true));
  eachTable(root, (table) => table.print(true));
  addEventListener("afterprint", () => {
    folded.forEach((details) => (details.open = false));
    eachTable(root, (table) => table.print(false));
  }, { once: true });
  return drawCharts(root);
}

// Drawing waits for nothing but promises, so it ends before the browser lays out the pages.
addEventListener("beforeprint", () => {
  views.filter((view) => !view.hidden).forEach(unfold);
  // A browser prints the address in the margin, where it could name other operators.
  const whole = location.hash;
  history.replaceState(null, "", `#${address().place}`);
  addEventListener("afterprint", () => history.replaceState(null, "", whole || "#"), { once: true });
});

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { place, params } = address(link.getAttribute("href"));
  if (link.dataset.panel) params.set(place, document.getElementById(place).querySelector("select").options[link.dataset.panel].value);
  go(place, Object.fromEntries(params));
});
document.querySelector(".skip").addEventListener("click", () => main.focus());
views[0].addEventListener("drawn", fitOverview);
addEventListener("hashchange", () => route());
history.scrollRestoration = "manual";
route();
