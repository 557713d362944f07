// One trainee's standing and runs, for the instructor.

import { $, api, element, handler, write } from "/shared/common.js";
import { holding } from "./keyed.js";
import { ownRuns } from "./runs.js";
import { counted, standardWords, statusWords, title } from "./words.js";

handler(async () => {
  const { name, runs, paused, settings, standing } = await api("GET", `class/trainee${location.search}`);
  const { standard, missions } = settings;
  const statuses = new Map(Object.entries(standing.missions));
  write("name", name);
  write("standard", standard ? `${statusWords(standing.status)}. ${standardWords(standard)}` : "");
  $("missions").replaceChildren(...missions.map((mission) => {
    const flown = counted(runs.filter((run) => run.task === mission).length, "run");
    const words = standard?.every_mission ? `${statusWords(statuses.get(mission))} · ${flown}` : flown;
    return holding("li", "card", element("h3", title(mission)), element("p", words, { className: "note" }));
  }));
  write("no-runs", runs.length ? "" : "No mission has been started yet.");
  $("history").hidden = !runs.length;
  $("runs").replaceChildren(...ownRuns(runs, paused));
  $("trainee").hidden = false;
})();
