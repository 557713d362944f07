// Links to a run's debrief and replay, and what those two pages share.

import { $, api, element } from "/shared/common.js";
import { clock, outcomeWords, title } from "./words.js";

export const run = new URLSearchParams(location.search).get("run");

export const runAddress = (page, query) => `/${page}.html?${new URLSearchParams(query)}`;

export const reviewLinks = ({ run, operator, trial }) =>
  ["Debrief", "Replay"].map((words) =>
    element("a", words, { href: runAddress(words.toLowerCase(), { run }), ariaLabel: `${words} of ${operator}'s run ${trial}` }));

// The rows of one trainee's runs, newest first.
export const ownRuns = (runs, paused) => runs.map((run) => {
  const outcome = run.run === paused?.run && run.outcome !== "flying" ? "paused" : run.outcome;
  const line = element("tr");
  for (const content of [
    run.trial,
    title(run.task),
    outcomeWords(outcome),
    `${run.targets_detected} of ${run.targets}`,
    `${run.vehicles_lost} of ${run.vehicles}`,
    clock(run.duration),
    ...(["flying", "paused"].includes(outcome) ? ["", ""] : reviewLinks(run)),
  ]) line.insertCell().append(content);
  return line;
}).reverse();

// Whether this tab came from the instructor's page, and has not signed in as anyone else since.
export const instructing = () => sessionStorage.instructsWith === (sessionStorage.token ?? "");

export function pointHome() {
  if (!instructing()) return;
  Object.assign($("back"), { href: "/instructor.html", textContent: "Your class" });
  $("brand").href = $("back").href;
}

// A part of the run that the page's address names.
export async function fetchRun(part) {
  if (!run) throw new Error("This address names no run. Choose one from your list of runs.");
  return api("GET", `runs/${encodeURIComponent(run)}/${part}`).catch((error) => {
    if (error.status !== 401 && error.status !== 404) throw error;
    throw new Error("This run cannot be shown here. Only its trainee and the instructor can see it. Sign in, and open it from the list of runs in that same tab.");
  });
}
