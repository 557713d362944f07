// The map's symbols, and the legend that names them.

import { svg } from "./keyed.js";

export const SHAPES = {
  uav: "M0-13 2.4-4 12 3v3L2.2 3 1.6 8 5 11v2L0 11.5-5 13v-2l3.4-3-.6-5L-12 6V3l9.6-7Z",
  drop: "M0-7C2-3.5 5-1 5 2A5 5 0 0 1-5 2C-5-1-2-3.5 0-7Z",
  tick: "M-4 0l3 3 5-6",
  crosshair: "M-20 0h14M6 0h14M0-20v14M0 6v14",
  cross: "M-6-6 6 6M6-6-6 6",
};

const disc = (r = 11) => svg("circle", { r });
const shape = (name) => svg("path", { d: SHAPES[name] });

// Each symbol takes its look from the map's own layer, so the two cannot differ.
export function symbol(layer, look = "") {
  const parts = {
    uavs: [shape("uav")],
    waypoints: [disc(9), svg("text", { y: 4 }, "1")],
    stations: [disc(), shape("drop")],
    targets: [disc(9), shape("tick")],
    losses: [shape("cross")],
  };
  const drawing = svg("g", { class: `map-${layer}` }, svg("g", { class: look }, ...(parts[layer] ?? [disc()])));
  return svg("svg", { class: "map-symbol", viewBox: "-13 -13 26 26", "aria-hidden": true }, drawing);
}

export function legend() {
  const list = Object.assign(document.createElement("ul"), { className: "map-legend" });
  for (const [words, layer, look] of [
    ["UAV", "uavs"],
    ["Sensor range", "sensors"],
    ["Waypoint", "waypoints", "selected"],
    ["Fuel", "stations"],
    ["Search area", "areas"],
    ["Found", "targets"],
    ["Danger soon", "dangers"],
    ["Deadly", "dangers", "deadly"],
    ["Lost", "losses"],
  ]) {
    list.appendChild(document.createElement("li")).append(symbol(layer, look), words);
  }
  return list;
}
