// Fills the lobby and the briefing.

import { $, element, write } from "/shared/common.js";
import { symbol } from "./map-key.js";
import { reviewLinks } from "./runs.js";
import { clock, counted, hours, outcomeWords, title } from "./words.js";

for (const rule of $("rules").children) rule.firstElementChild.prepend(symbol(rule.dataset.symbol));

const facts = ({ uavs, targets, dangers }) =>
  [counted(uavs, "UAV"), counted(targets, "target"), counted(dangers, "danger area")].join(" · ");

export function fillLobby({ name, personal_code: code, runs }, missions, choose) {
  const newcomer = !runs.length && !sessionStorage.tutored;
  write("greeting", `Welcome, ${name}`);
  write("own-code", code ?? "");
  $("own-code-line").hidden = !code;
  write("tutorial-words", `${newcomer ? "New here? Start with this. " : ""}A coach shows you each control in about a minute. Nothing is recorded.`);
  $("tutorial").classList.toggle("primary", newcomer);
  $("tutorial-card").classList.toggle("suggested", newcomer);

  const own = (mission) => runs.filter((run) => run.task === mission.name);
  const next = newcomer ? null : missions.find((mission) => !own(mission).some((run) => run.outcome === "complete"));
  $("missions").replaceChildren(...missions.map((mission, index) => {
    const card = element("li", "", { className: mission === next ? "card suggested" : "card" });
    const flown = own(mission).length;
    const state = own(mission).some((run) => run.outcome === "complete") ? " · completed" : flown ? ` · ${counted(flown, "run")}` : "";
    card.append(
      element("p", `Mission ${index + 1}${state}`, { className: "note" }),
      element("h3", title(mission.name)),
      element("p", mission.briefing, { className: "story" }),
      element("p", facts(mission), { className: "note" }),
      element("button", `Fly ${title(mission.name)}`, { className: mission === next ? "primary" : "", onclick: () => choose(mission) }),
    );
    return card;
  }));
  $("history").hidden = !runs.length;
  $("runs").replaceChildren(...runs.map(row).reverse());
}

function row(run) {
  const line = element("tr");
  for (const content of [
    run.trial,
    title(run.task),
    outcomeWords(run.outcome),
    `${run.targets_detected} of ${run.targets}`,
    `${run.vehicles_lost} of ${run.vehicles}`,
    clock(run.duration),
    ...(run.outcome === "flying" ? ["", ""] : reviewLinks(run)),
  ]) line.insertCell().append(content);
  return line;
}

export function fillBriefing(mission) {
  write("briefing-title", title(mission.name));
  write("briefing-words", mission.briefing);
  write("briefing-facts", `${facts(mission)} · ${hours(mission.time_limit * 60)} of mission time, which is ${hours(mission.time_limit * 0.6)} at speed 100`);
}
