import { openBench } from "./bench.js";
import { $, api, element, handler } from "/shared/common.js";
import { openNotes } from "./notes.js";

let closeBench = () => {};

async function listRecordings() {
  const fields = $("replay").elements;
  const { total, recordings } = await api("GET", `recordings?${new URLSearchParams({ search: fields.search.value })}`);
  $("replays").hidden = !total;
  if (recordings.length < total) $("finder").hidden = false;
  fields.recording.replaceChildren(...recordings.map(({ recording, operator, task, run }) =>
    new Option([operator, task, `run ${run}`].filter(Boolean).join(" · "), recording)));
}

async function openHome(model) {
  $("begin").elements.task.replaceChildren(...model.tasks.map(({ task }) => new Option(task, task)));
  const [sessions] = await Promise.all([api("GET", "sessions"), listRecordings()]);
  $("at-work").hidden = !sessions.length;
  $("sessions").replaceChildren(...sessions.map(({ id, operator, task }) => {
    const item = element("li", "");
    item.append(element("a", `${operator} · ${task}`, { href: `#session/${id}` }));
    return item;
  }));
}

async function route() {
  const hash = location.hash;
  const model = await api("GET", "model");
  if (hash !== location.hash) return;
  const id = hash.match(/^#session\/([\w-]+)$/)?.[1];
  const screen = id ? "bench" : hash === "#notes" ? "notes" : "home";
  closeBench();
  for (const name of ["home", "bench", "notes"]) $(name).hidden = true;
  $("simulated").hidden = !model.simulated;
  $("to-notes").hidden = screen !== "home";
  $("to-home").hidden = screen !== "notes";
  if (screen === "bench") closeBench = openBench(id, model);
  else if (screen === "notes") openNotes(model);
  else await openHome(model);
  if (screen !== "bench" && hash === location.hash) $(screen).hidden = false;
}

async function enter(path, message) {
  location.hash = `session/${(await api("POST", path, message)).id}`;
}

$("begin").onsubmit = handler(() => {
  const { operator, task, level } = $("begin").elements;
  return enter("sessions", { operator: operator.value.trim(), task: task.value, level: level.value || null });
});
$("replay").onsubmit = handler(() => {
  const { recording, speed } = $("replay").elements;
  return enter("replays", { recording: Number(recording.value), speed: Number(speed.value) });
});
$("replay").elements.search.oninput = handler(listRecordings);
window.onhashchange = handler(route);
handler(route)();
