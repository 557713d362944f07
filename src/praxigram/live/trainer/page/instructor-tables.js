import { $, element } from "/shared/common.js";
import { holding } from "./keyed.js";
import { reviewLinks } from "./runs.js";
import { clock, outcomeWords, title } from "./words.js";

const dates = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });
export const when = (iso) => dates.format(new Date(iso));

// Makes `parent` hold one node for each item. A node whose item has not changed is left where it
// is, so that a refresh takes away no one's focus, selected text or place on the page.
export function keep(parent, items, make) {
  const keys = items.map((item) => JSON.stringify(item));
  const wanted = new Set(keys);
  for (const node of [...parent.children]) if (!wanted.has(node.key)) node.remove();
  const kept = new Map([...parent.children].map((node) => [node.key, node]));
  let next = parent.firstElementChild;
  keys.forEach((key, index) => {
    if (next?.key === key) next = next.nextElementSibling;
    else parent.insertBefore(kept.get(key) ?? Object.assign(make(items[index]), { key }), next);
  });
}

export function drawFlying(runs) {
  const items = runs.map(({ run, operator, task }) => ({ run, operator, task }));
  keep($("flying"), items, ({ operator, task }) => holding("li", "", element("bdi", operator), element("small", title(task))));
}

export function drawGrid(names, missions, runs) {
  const tasks = [...new Set([...missions, ...runs.map((run) => run.task)])];
  const cells = new Map(names.map((name) => [name, tasks.map(() => ({ finished: 0, unfinished: 0 }))]));
  for (const run of runs) {
    const cell = cells.get(run.operator)[tasks.indexOf(run.task)];
    if (run.outcome === "flying") cell.flying = true;
    else if (run.outcome === "unfinished") cell.unfinished += 1;
    else Object.assign(cell, { finished: cell.finished + 1, latest: run });
  }
  const heading = (text) => element("th", text, { scope: "col" });
  keep($("grid-head"), [tasks], () => holding("tr", "", ...["Trainee", ...tasks.map(title)].map(heading)));
  keep($("grid"), [...cells], ([name, row]) => holding("tr", "", element("th", name, { scope: "row" }), ...row.map(gridCell)));
}

function gridCell({ latest, finished, unfinished, flying }) {
  const score = latest ? `${latest.targets_detected} of ${latest.targets} found, ${latest.vehicles_lost} lost` : "–";
  const notes = [finished && `${finished} finished`, unfinished && `${unfinished} unfinished`, flying && "flying now"];
  return holding("td", "", score, element("small", notes.filter(Boolean).join(", ")));
}

export function drawRuns(runs) {
  // A run in the air changes with every refresh, and its row would be made anew each time.
  const steady = ({ run, operator, task, started, outcome }) => ({ run, operator, task, started, outcome });
  keep($("runs"), runs.map((run) => (run.outcome === "flying" ? steady(run) : run)), runRow);
}

function runRow(run) {
  const flying = run.outcome === "flying";
  const unfinished = run.outcome === "unfinished";
  const figure = (label, text) => {
    const cell = element("td", flying ? "" : text);
    if (!flying) cell.dataset.label = label;
    return cell;
  };
  return holding(
    "tr",
    "",
    element("th", run.operator, { scope: "row" }),
    element("td", title(run.task)),
    element("td", when(run.started)),
    holding("td", "", element("span", outcomeWords(run.outcome), { className: unfinished ? "unfinished" : "" })),
    figure("Played", clock(run.duration)),
    figure("Found", `${run.targets_detected} of ${run.targets}`),
    figure("Lost", `${run.vehicles_lost} of ${run.vehicles}`),
    holding("td", "", ...(flying ? [] : reviewLinks(run))),
  );
}
