// What needs attention now, each with what to do about it, and a short list of what just happened.

import { $, element, listed } from "/shared/common.js";
import { crosses, holds, refuels } from "./geometry.js";
import { keyed, say, set } from "./keyed.js";
import { symbol } from "./map-key.js";
import { clock, describe } from "./words.js";

const PING_MS = 4000;
const MOST_NEWS = 4;

const names = (uavs) => listed(uavs.map((uav) => uav.name), 3);

function fuelAdvice(uav, stations) {
  if (refuels(uav, stations)) return "A fuel station is on its route. Check that it gets there in time.";
  if (!stations.some(({ fuel }) => fuel > 0)) return "No station has fuel left. Slow it down to stay up longer.";
  if (holds(uav) && uav.route.length) return "It refuels only on arriving. Give it a route of two waypoints, one on a fuel station.";
  return "Select it, choose Add and click a fuel station.";
}

function* concerns({ uavs, areas, dangers, stations }, map) {
  for (const area of areas.filter(({ target }) => !target)) {
    const coming = uavs.filter((uav) => crosses(uav, area));
    yield {
      key: map.areaName(area), icon: "areas", at: area.centre, radius: area.radius, open: !coming.length,
      title: map.areaName(area),
      advice: coming.length
        ? `On the route of ${names(coming)}. If a pass finds nothing, try another part of the area.`
        : "A target is somewhere inside. Select a UAV and put a waypoint in the area.",
    };
  }
  for (const danger of dangers) {
    const exposed = uavs.filter((uav) => crosses(uav, danger));
    yield {
      key: map.dangerName(danger), icon: "dangers", look: danger.deadly ? "deadly" : "", at: danger.centre, radius: danger.radius, open: exposed.length > 0,
      title: `${map.dangerName(danger)}: ${danger.deadly ? "deadly" : "warning"}`,
      advice: exposed.length ? `${danger.deadly ? "" : "Deadly soon. "}Move the route of ${names(exposed)} clear of it.` : "No route crosses it.",
    };
  }
  for (const uav of uavs) {
    if (uav.low_on_fuel) {
      yield {
        key: `fuel ${uav.name}`, icon: "stations", at: uav.position, uav: uav.name, open: !refuels(uav, stations),
        title: `${uav.name}: low fuel`,
        advice: fuelAdvice(uav, stations),
      };
    }
    if (!uav.sensor_works) {
      yield {
        key: `sensor ${uav.name}`, icon: "sensors", look: "failed", at: uav.position, open: true,
        title: `${uav.name}: sensor fault`,
        advice: "It finds nothing for a while. Search with another UAV.",
      };
    }
  }
}

export function createAlerts({ map, view, select, listen }) {
  const pingUntil = new Map();
  let [count, hovered] = [0];
  $("alerts").replaceChildren();
  $("news").replaceChildren();

  function create({ key, icon, uav }) {
    const card = element("button", "", { className: `alert ${icon}`, title: "Show on the map" });
    const ping = () => pingUntil.set(key, performance.now() + PING_MS);
    card.append(symbol(icon), element("strong"), element("span"));
    card.dataset.number = ++count;
    listen(card, "click", () => {
      ping();
      if (view().uavs.some(({ name }) => name === uav)) select(uav);
    });
    listen(card, "pointerenter", () => (hovered = key));
    listen(card, "pointerleave", () => (hovered = null));
    ping();
    return card;
  }

  const show = keyed($("alerts"), create, (card, { title, advice, open, look = "" }) => {
    // Those that need an answer come first, the newest on top, so that none is scrolled out of sight.
    card.style.order = (open ? -count : 0) - card.dataset.number;
    set(card.querySelector("g g"), { class: look });
    set(card, { "data-open": open });
    say(card.children[1], title);
    say(card.children[2], advice);
  });

  function hear(events) {
    for (const event of events.filter(({ kind }) => ["alert", "detection", "refuel", "loss"].includes(kind))) {
      $("news").prepend(element("li", `${clock(event.time)} ${describe(event)}`, { className: event.kind }));
      $("news").children[MOST_NEWS]?.remove();
    }
  }

  // Gives the places to point at.
  function draw(view) {
    const all = [...concerns(view, map)];
    show(all);
    $("no-alerts").hidden = all.length > 0;
    return all.filter(({ key }) => key === hovered || pingUntil.get(key) > performance.now());
  }

  return { hear, draw };
}
