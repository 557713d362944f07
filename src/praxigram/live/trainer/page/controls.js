// The modes, the two speeds and their keys. Nothing unchanged is sent, as the metrics count inputs.

import { $, write } from "/shared/common.js";
import { set } from "./keyed.js";
import { selectedUav } from "./link.js";

const MODE_KEYS = { q: "monitor", w: "add", e: "manual" };

export function createControls({ view, send, select, listen, redraw }) {
  const modes = [...$("modes").children];
  const paces = [...$("paces").children];
  const presets = paces.map((button) => Number(button.dataset.speed));

  const setMode = (mode) => mode !== view().mode && send({ kind: "set mode", mode });
  const setPace = (speed) => speed && speed !== view().speed && send({ kind: "set simulation speed", speed });
  const kmh = (uav, percent) => uav.cruising_speed * (percent / 100);

  // Sends once, on release. Gives a function that takes the true value and returns the one to show.
  function slider(input, commit) {
    let [moving, keyHeld] = [false, false];
    function release() {
      if (moving) commit(input.valueAsNumber);
      moving = keyHeld = false;
    }
    listen(input, "input", () => {
      moving = true;
      redraw();
    });
    listen(input, "keydown", () => (keyHeld = true));
    listen(input, "change", () => keyHeld || release());
    for (const type of ["keyup", "pointerup", "blur"]) listen(input, type, release);
    return (value) => {
      if (!moving && input.valueAsNumber !== value) input.value = value;
      return input.valueAsNumber;
    };
  }
  const pace = slider($("pace-slider"), setPace);
  const throttle = slider($("throttle"), (percent) => {
    const uav = selectedUav(view());
    if (uav && kmh(uav, percent) !== uav.speed) send({ kind: "set UAV speed", speed: kmh(uav, percent) });
  });

  for (const button of modes) listen(button, "click", () => setMode(button.dataset.mode));
  for (const button of paces) listen(button, "click", () => setPace(Number(button.dataset.speed)));
  listen(document, "keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
    if (repeat || ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return;
    const card = /^[1-9]$/.test(key) && $("fleet").children[key - 1];
    if (card && !card.disabled) select(card.dataset.uav);
    if (MODE_KEYS[key.toLowerCase()]) setMode(MODE_KEYS[key.toLowerCase()]);
    if (key === "+" || key === "=") setPace(presets.find((speed) => speed > view().speed));
    if (key === "-") setPace(presets.findLast((speed) => speed < view().speed));
  });

  function draw(now) {
    for (const button of modes) set(button, { "aria-pressed": button.dataset.mode === now.mode });
    for (const button of paces) set(button, { "aria-pressed": Number(button.dataset.speed) === now.speed });
    const speed = pace(now.speed);
    write("pace-now", speed === 1 ? "×1, real time" : `×${speed}`);
    const uav = selectedUav(now);
    const percent = throttle(uav ? Math.round((100 * uav.speed) / uav.cruising_speed) : 100);
    $("throttle").disabled = !uav;
    write("throttle-words", uav ? `Speed of ${uav.name}: ${Math.round(kmh(uav, percent))} km/h` : "UAV speed: select one first");
  }

  return { draw };
}
