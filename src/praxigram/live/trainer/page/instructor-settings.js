// The form that names the class, and sets its missions and pass standard.

import { $, api, element, handler, write } from "/shared/common.js";
import { holding } from "./keyed.js";
import { title } from "./words.js";

let [shown, edited] = [];

// Shows the saved settings, unless that would wipe out what the instructor is typing.
export function drawSettings({ settings, available }) {
  if (edited || shown === (shown = JSON.stringify([settings, available]))) return;
  const { name, missions, standard } = settings;
  $("set-name").value = name;
  $("set-missions").replaceChildren(...available.map((value) =>
    holding("label", "tick", element("input", "", { type: "checkbox", value, checked: missions.includes(value) }), title(value))));
  $("set-standard").checked = Boolean(standard);
  $("standard-fields").disabled = !standard;
  if (!standard) return;
  $("set-found").value = standard.percent_found;
  $("set-lost").value = standard.most_lost;
  $("set-last").value = standard.last;
  $("set-every").value = standard.every_mission ? "every" : "any";
}

export function whenSaved(refresh) {
  $("settings").oninput = () => {
    edited = true;
    $("standard-fields").disabled = !$("set-standard").checked;
    write("saved", "Not saved yet.");
  };
  $("settings").onsubmit = handler(async () => {
    const missions = [...$("set-missions").querySelectorAll(":checked")].map((box) => box.value);
    if (!missions.length) return write("saved", "Choose at least one mission.");
    const standard = {
      percent_found: $("set-found").valueAsNumber,
      most_lost: $("set-lost").valueAsNumber,
      last: $("set-last").valueAsNumber,
      every_mission: $("set-every").value === "every",
    };
    // With every mission chosen, one that is added later is offered too.
    const chosen = missions.length === $("set-missions").children.length ? null : missions;
    try {
      await api("PUT", "class/settings", { name: $("set-name").value, missions: chosen, standard: $("set-standard").checked ? standard : null });
    } catch (error) {
      return write("saved", `Not saved. ${error.message}`);
    }
    edited = false;
    write("saved", "Saved.");
    await refresh();
  });
}
