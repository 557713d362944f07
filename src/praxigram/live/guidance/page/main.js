import { RETRY_MS, openBench } from "./bench.js";
import { $, api, element, handler } from "/shared/common.js";
import { draft, keepDraft } from "./drafts.js";
import { openNotes } from "./notes.js";

let closeBench = () => {};
let turns = 0;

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
  $("begin").reset();
  for (const [name, value] of Object.entries(draft("begin") ?? {})) $("begin").elements[name].value = value;
  if (!$("begin").elements.task.value) $("begin").elements.task.selectedIndex = 0;
  $("replay").elements.search.value = draft("search") ?? "";
  const [sessions] = await Promise.all([api("GET", "sessions"), listRecordings()]);
  $("at-work").hidden = !sessions.length;
  $("sessions").replaceChildren(...sessions.map(({ id, operator, task }) => {
    const item = element("li", "");
    item.append(element("a", `${operator} · ${task}`, { href: `#session/${id}` }));
    return item;
  }));
}

async function route() {
  const turn = ++turns, hash = location.hash;
  closeBench();
  for (const name of ["home", "notes"]) $(name).hidden = true;
  const model = await api("GET", "model").catch((error) => {
    setTimeout(() => turn === turns && handler(route)(), RETRY_MS);
    throw error;
  });
  if (turn !== turns) return;
  const id = hash.match(/^#session\/([\w-]+)$/)?.[1];
  const screen = id ? "bench" : hash === "#notes" ? "notes" : "home";
  $("simulated").hidden = !model.simulated;
  $("to-notes").hidden = screen !== "home";
  $("to-home").hidden = screen !== "notes";
  if (screen === "bench") closeBench = openBench(id, model);
  else if (screen === "notes") openNotes(model);
  else await openHome(model);
  if (screen !== "bench" && turn === turns) $(screen).hidden = false;
}

async function enter(path, message) {
  location.hash = `session/${(await api("POST", path, message)).id}`;
}

$("begin").onsubmit = handler(async () => {
  const { operator, task, level } = $("begin").elements;
  await enter("sessions", { operator: operator.value.trim(), task: task.value, level: level.value || "adaptive" });
  keepDraft("begin", null);
  $("begin").reset();
});
$("begin").oninput = () => keepDraft("begin", Object.fromEntries(new FormData($("begin"))));
$("replay").onsubmit = handler(() => {
  const { recording, speed } = $("replay").elements;
  return enter("replays", { recording: Number(recording.value), speed: Number(speed.value) });
});
$("replay").elements.search.oninput = handler(({ target }) => {
  keepDraft("search", target.value);
  return listRecordings();
});
// A link out of a session takes its place in the history, so that Back does not show it to the next person.
document.onclick = (event) => {
  if (!event.target.matches("a[href='#']") || !location.hash.startsWith("#session/")) return;
  event.preventDefault();
  location.replace("#");
};
window.onhashchange = handler(route);
handler(route)();
