// Fills the lobby and the briefing.

import { $, element, write } from "/shared/common.js";
import { symbol } from "./map-key.js";
import { ownRuns } from "./runs.js";
import { clock, counted, hours, standardWords, statusWords, title } from "./words.js";

for (const rule of $("rules").children) rule.firstElementChild.prepend(symbol(rule.dataset.symbol));

const facts = ({ uavs, targets, dangers }) =>
  [counted(uavs, "UAV"), counted(targets, "target"), counted(dangers, "danger area")].join(" · ");

export function fillLobby({ name, personal_code: code, runs, paused, settings, standing }, missions, choose) {
  const newcomer = !runs.length && !sessionStorage.tutored;
  write("class-name", settings.name);
  write("standard", settings.standard ? `${statusWords(standing.status)}. ${standardWords(settings.standard)}` : "");
  $("paused-card").hidden = !paused;
  if (paused) write("paused-about", `${title(paused.task)}, after ${clock(paused.duration)} of play, with ${paused.targets_detected} of ${counted(paused.targets, "target")} found.`);
  write("greeting", `Welcome, ${name}`);
  write("own-code", code ?? "");
  $("own-code-line").hidden = !code;
  write("tutorial-words", `${newcomer ? "New here? Start with this. " : ""}A coach shows you each control in about a minute. Nothing is recorded.`);
  $("tutorial").classList.toggle("primary", newcomer);
  $("tutorial-card").classList.toggle("suggested", newcomer);

  const own = (mission) => runs.filter((run) => run.task === mission.name);
  const byMission = settings.standard?.every_mission;
  const done = (mission) => (byMission ? standing.missions[mission.name] === "met" : own(mission).some((run) => run.outcome === "complete"));
  const next = newcomer || paused ? null : missions.find((mission) => !done(mission));
  $("missions").replaceChildren(...missions.map((mission, index) => {
    const card = element("li", "", { className: mission === next ? "card suggested" : "card" });
    const flown = own(mission).length;
    const state = done(mission) ? ` · ${byMission ? "passed" : "completed"}` : flown ? ` · ${counted(flown, "run")}` : "";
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
  $("runs").replaceChildren(...ownRuns(runs, paused));
}

export function fillBriefing(mission, paused) {
  write("gives-up", paused ? `Your flight of ${title(paused.task)} is paused. If you start this mission, that one stays unfinished and cannot be resumed.` : "");
  write("briefing-title", title(mission.name));
  write("briefing-words", mission.briefing);
  write("briefing-facts", `${facts(mission)} · ${hours(mission.time_limit * 60)} of mission time, which is ${hours(mission.time_limit * 0.6)} at speed 100`);
}
