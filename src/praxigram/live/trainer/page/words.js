// Plain words for the engine's names and events.

const pad = (number) => String(number).padStart(2, "0");

export function clock(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  return `${Math.floor(whole / 60)}:${pad(whole % 60)}`;
}

export function hours(seconds) {
  const minutes = Math.max(0, Math.ceil(seconds / 60));
  if (minutes < 60) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h ${pad(minutes % 60)} min`;
}

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const title = (name) => name.replace(/[-_]/g, " ").replace(/^./u, (first) => first.toUpperCase());

const OUTCOMES = {
  complete: "All targets found",
  "time limit": "Time ran out",
  "fleet lost": "Every UAV lost",
  aborted: "Aborted",
  unfinished: "Unfinished",
  flying: "Flying now",
  paused: "Paused",
};

export const outcomeWords = (outcome) => OUTCOMES[outcome] ?? title(outcome ?? "flying");

const STATUSES = { met: "Passed", lapsed: "Passed earlier", "not yet": "Not passed yet" };

export const statusWords = (status = "not yet") => STATUSES[status];

export function standardWords({ percent_found: percent, most_lost: lost, last, every_mission: every }) {
  const find = percent === 100 ? "every target" : `at least ${percent}% of the targets`;
  const runs = last === 1 ? "the latest run" : `each of the latest ${last} runs`;
  return `To pass, find ${find} and lose ${lost ? `at most ${counted(lost, "UAV")}` : "no UAV"}, in ${runs} of ${every ? "every mission" : "any missions"}.`;
}

export function describe({ kind, label, uav, speed, mode, fuel }) {
  if (kind === "end") return `The run ended: ${outcomeWords(label).replace(/^./, (first) => first.toLowerCase())}.`;
  if (kind === "detection") return `${uav} found a target.`;
  const sentences = {
    "select UAV": uav ? `Selected ${uav}.` : "Cleared the selection.",
    "set UAV speed": `Changed the speed of ${uav}.`,
    "set simulation speed": `Set the simulation speed to ${speed}.`,
    "set mode": `Switched to ${mode} mode.`,
    "move waypoint": `Moved a waypoint of ${uav}.`,
    "add waypoint": `Added a waypoint for ${uav}.`,
    "delete waypoint": `Deleted a waypoint of ${uav}.`,
    "replace path": `Drew a new path for ${uav}.`,
    undo: `Undid an edit to the route of ${uav}.`,
    abort: "Aborted the mission.",
    "search area": "A new search area was reported.",
    "danger area": "A danger area appeared.",
    "sensor fault": `The sensor of ${uav} failed.`,
    "low fuel": `${uav} ran low on fuel.`,
    refuelled: `${uav} took on ${Math.round(fuel)} L of fuel.`,
    destroyed: `${uav} was lost in a danger area.`,
    "out of fuel": `${uav} ran out of fuel and was lost.`,
  };
  return sentences[label] ?? `${title(label)}.`;
}
