import { $, element } from "/shared/common.js";
import { holding } from "./keyed.js";
import { reviewLinks, runAddress } from "./runs.js";
import { clock, counted, outcomeWords, statusWords, title } from "./words.js";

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

const linked = (name) => Object.assign(holding("a", "", element("bdi", name)), { href: runAddress("trainee", { name }) });

export function drawFlying(runs) {
  const items = runs.map(({ run, operator, task, outcome }) => ({ run, operator, task, outcome }));
  keep($("flying"), items, ({ operator, task, outcome }) =>
    holding("li", outcome, linked(operator), element("small", title(task) + (outcome === "paused" ? ", paused" : ""))));
}

export function drawGrid(names, runs, { settings, standings }) {
  const tasks = [...new Set([...settings.missions, ...runs.map((run) => run.task)])];
  const standing = (name) => (Object.hasOwn(standings, name) ? standings[name] : { status: "not yet", missions: {} });
  const cells = new Map(names.map((name) => [name, tasks.map((task) => ({ finished: 0, unfinished: 0, passed: standing(name).missions[task] === "met" }))]));
  for (const run of runs) {
    const cell = cells.get(run.operator)[tasks.indexOf(run.task)];
    if (run.is_result) Object.assign(cell, { finished: cell.finished + 1, latest: run });
    else if (run.outcome === "flying" || run.outcome === "paused") cell.now = outcomeWords(run.outcome).toLowerCase();
    else cell.unfinished += 1;
  }
  const headings = ["Trainee", ...(settings.standard ? ["Standard"] : []), ...tasks.map(title)];
  keep($("grid-head"), [headings], () => holding("tr", "", ...headings.map((text) => element("th", text, { scope: "col" }))));
  const rows = [...cells].map(([name, row]) => ({ name, row, status: settings.standard && standing(name).status }));
  keep($("grid"), rows, ({ name, row, status }) => holding(
    "tr",
    "",
    Object.assign(holding("th", "", linked(name)), { scope: "row" }),
    ...(status ? [element("td", statusWords(status), { className: status === "met" ? "met" : "" })] : []),
    ...row.map(gridCell),
  ));
}

function gridCell({ latest, finished, unfinished, now, passed }) {
  const score = latest ? `${latest.targets_detected} of ${latest.targets} found, ${latest.vehicles_lost} lost` : "–";
  const notes = [passed && "passed", latest?.outcome === "aborted" && "aborted", finished && counted(finished, "run"), unfinished && `${unfinished} not counted`, now];
  return holding("td", passed ? "met" : "", score, element("small", notes.filter(Boolean).join(", ")));
}

export function drawRuns(runs) {
  // A run in the air changes with every refresh, and its row would be made anew each time.
  const steady = ({ run, operator, task, started, outcome }) => ({ run, operator, task, started, outcome });
  keep($("runs"), runs.map((run) => (run.outcome === "flying" ? steady(run) : run)), runRow);
}

function runRow(run) {
  const flying = run.outcome === "flying";
  const unfinished = run.outcome === "unfinished" || run.outcome === "paused";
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
