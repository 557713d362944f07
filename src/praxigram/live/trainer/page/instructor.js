import { $, api, element, handler, write } from "/shared/common.js";
import { drawFlying, drawGrid, drawRuns, keep, when } from "./instructor-tables.js";
import { drawSettings, whenSaved } from "./instructor-settings.js";
import { counted, standardWords } from "./words.js";

const REFRESH_MS = 3000;
const RUNS_AT_A_TIME = 100;
const byName = new Intl.Collator("en-GB", { numeric: true }).compare;

// The view is kept in the history entry, so that Back from a debrief returns to it.
const view = { trainee: "", most: RUNS_AT_A_TIME, open: false, ...history.state };
let group, timer;
let asked = 0;

function change(changes) {
  history.replaceState(Object.assign(view, changes), "", location.pathname);
  if (group) draw();
}

function useKey(text) {
  // Escaped, since a header cannot carry every character that can be typed.
  sessionStorage.token = encodeURIComponent(text.split("#").at(-1).trim());
}

function askForKey(tried) {
  group = undefined;
  write("offline", "");
  $("class").hidden = $("sign-out").hidden = true;
  $("unlock").hidden = false;
  write("wrong-key", tried ? "That key does not open this class. Copy it from the terminal again." : "");
  $("key").select();
  $("key").focus();
}

async function refresh() {
  clearTimeout(timer);
  const turn = ++asked;
  try {
    const latest = await api("GET", "class");
    const report = await api("GET", "class/report");
    if (turn !== asked) return;
    group = latest;
    sessionStorage.instructsWith = sessionStorage.token ?? "";
    write("offline", "");
    draw();
    drawReport(report);
  } catch (error) {
    if (turn !== asked) return;
    if (error.status === 401 || error.status === 403) return askForKey(Boolean(sessionStorage.token));
    write("offline", `${error.message} This page will keep trying.`);
  }
  timer = setTimeout(refresh, REFRESH_MS);
}

function draw() {
  const { trainees, join_code: code, settings, standings } = group;
  const runs = group.runs.map((run) => (run.outcome === "unfinished" && group.paused.includes(run.run) ? { ...run, outcome: "paused" } : run));
  const names = [...new Set([...trainees.map((each) => each.name), ...runs.map((run) => run.operator)])].sort(byName);
  const flying = runs.filter((run) => run.outcome === "flying");
  $("unlock").hidden = true;
  $("class").hidden = false;
  write("class-name", settings.name || "Your class");
  write("folder", `Study folder: ${group.folder}`);
  const hosts = group.addresses.map((address) => new URL(address).host);
  write("address", hosts.join(" or "));
  write("join-code", code ?? "");
  $("with-code").hidden = !code;
  $("missions").hidden = Boolean(code);
  $("sign-out").hidden = !code;
  $("alone").hidden = !hosts.every((host) => host.startsWith("127."));
  write("summary", summary(names.length, runs.length, flying.length));
  drawFlying([...flying, ...runs.filter((run) => run.outcome === "paused")]);
  const passed = Object.values(standings).filter(({ status }) => status === "met").length;
  write("passed", settings.standard ? `${passed} of ${counted(names.length, "trainee")} ${passed === 1 ? "has" : "have"} passed. ${standardWords(settings.standard)}` : "");
  drawSettings(group);
  $("results").hidden = !names.length;
  if (view.open) drawResults(names, runs);
  drawCodes(trainees.filter((each) => each.personal_code));
}

function summary(trainees, runs, flying) {
  if (!trainees) return "No one has joined yet. Trainees open the address above, enter a name and take the tutorial. They appear here once they start a mission.";
  if (!runs) return `${counted(trainees, "trainee")} joined so far. No one has started a mission yet; the tutorial is not recorded.`;
  return `${flying ? `${flying} of ${counted(trainees, "trainee")}` : "No one is"} in the air. ${counted(runs, "run")} so far.`;
}

function offer(id, nobody, names) {
  keep($(id), ["", ...names], (name) => element("option", name || nobody, { value: name }));
}

function drawResults(names, runs) {
  if (!names.includes(view.trainee)) view.trainee = "";
  offer("filter", "Everyone", names);
  if ($("filter").value !== view.trainee) $("filter").value = view.trainee;
  drawGrid(names, runs, group);
  const chosen = runs.filter((run) => !view.trainee || run.operator === view.trainee).reverse();
  drawRuns(chosen.slice(0, view.most));
  $("more").hidden = chosen.length <= view.most;
  write("shown", `${$("more").hidden ? "" : `${view.most} of `}${counted(chosen.length, "run")}`);
}

function drawCodes(trainees) {
  $("codes").hidden = !trainees.length;
  offer("whose", "Choose a trainee", trainees.map((each) => each.name).sort(byName));
  write("personal-code", trainees.find((each) => each.name === $("whose").value)?.personal_code ?? "");
}

function drawReport({ state, message, url, built, flown_since: since, settings_changed: changed }) {
  const anyEnded = group.runs.some((run) => !["flying", "unfinished"].includes(run.outcome));
  const words = {
    none: anyEnded ? "The report shows the targets that each trainee found, the UAVs that they lost, who has passed and how they progress." : "Once a run has ended, you can build a report of the class here.",
    ready: built && `Built on ${when(built)}.`,
    failed: `The report could not be built. ${message}`,
  };
  write("report-state", words[state] ?? message);
  $("report-state").classList.toggle("failed", state === "failed");
  const flown = `${counted(since, "run")} flown since the report was built. Build it again to include ${since === 1 ? "that run" : "them"}.`;
  write("report-stale", state === "building" ? "" : since ? flown : changed ? "The class's settings have changed since the report was built. Build it again to use them." : "");
  $("build").hidden = !anyEnded;
  $("build").ariaDisabled = state === "building";
  const label = state === "building" ? "Building…" : url ? "Build it again" : "Build the report";
  if ($("build").textContent !== label) $("build").textContent = label;
  write("report", url ? `Open the ${state === "ready" ? "" : "earlier "}report` : "");
  if (url) $("report").href = url;
}

function arrive() {
  if (location.hash.length > 1) useKey(location.hash);
  change({});
  refresh();
}

$("unlock").onsubmit = handler(() => {
  useKey($("key").value);
  return refresh();
});
$("build").onclick = handler(async () => {
  await api("POST", "class/report");
  await refresh();
});
$("sign-out").onclick = async () => {
  // This ends the report's link. So does a restart, if the server is down.
  const ended = api("DELETE", "class/report").catch(() => {});
  sessionStorage.clear();
  clearTimeout(timer);
  document.body.hidden = true;
  await ended;
  location.reload();
};
whenSaved(refresh);
$("results").open = view.open;
$("results").ontoggle = () => change({ open: $("results").open });
$("filter").onchange = () => change({ trainee: $("filter").value, most: RUNS_AT_A_TIME });
$("more").onclick = () => change({ most: view.most + RUNS_AT_A_TIME });
$("whose").onchange = draw;
// Not on `toggle`, which comes later and would wipe out a choice made since.
$("codes").querySelector("summary").onclick = () => {
  $("whose").value = "";
  draw();
};
addEventListener("hashchange", arrive);
arrive();
