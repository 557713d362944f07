// A card for each UAV, with its fuel and range. A lost UAV keeps its card, so the others stay put.

import { $, element } from "/shared/common.js";
import { holds } from "./geometry.js";
import { keyed, say, set } from "./keyed.js";
import { symbol } from "./map-key.js";

export function createFleet({ map, select, listen }) {
  const known = new Map();
  $("fleet").replaceChildren();

  function create({ key }) {
    const card = element("button", "", { className: "uav" });
    card.dataset.uav = key;
    card.style.setProperty("--uav", map.colour(key));
    card.append(symbol("uavs"), element("strong", key), element("em"), element("progress"), element("span"));
    listen(card, "click", () => select(key));
    return card;
  }

  const show = keyed($("fleet"), create, (card, { uav, burn, lost, selected }) => {
    const [, , state, gauge, figures] = card.children;
    const range = burn ? ` · range ${(Math.round((uav.fuel / burn) * uav.speed / 10) * 10).toLocaleString("en-GB")} km` : "";
    const troubles = [uav.low_on_fuel && "low fuel", !uav.sensor_works && "no sensor", holds(uav) && "holding"];
    card.disabled = lost;
    set(card, { "aria-pressed": selected, "data-low": uav.low_on_fuel });
    set(gauge, { max: uav.capacity, value: lost ? 0 : Math.round(uav.fuel), "aria-label": "Fuel" });
    say(state, lost ? "lost" : troubles.filter(Boolean).join(", "));
    say(figures, lost ? "No longer flying" : `${Math.round(uav.fuel)} L${range}`);
  });

  function draw(view) {
    for (const uav of view.uavs) {
      const before = known.get(uav.name);
      known.set(uav.name, { key: uav.name, uav, time: view.mission_time, burn: burnRate(before, uav, view.mission_time) });
    }
    show([...known.values()].map((each) => ({ ...each, lost: !view.uavs.includes(each.uav), selected: each.key === view.selected })));
  }

  return { draw };
}

// Litres an hour, read off the gauge between two views, so that the page holds no flight model.
function burnRate(before, uav, time) {
  const steady = before && before.uav.speed === uav.speed && before.uav.fuel > uav.fuel;
  return steady ? ((before.uav.fuel - uav.fuel) / (time - before.time)) * 3600 : before?.burn;
}
