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

  const show = keyed($("fleet"), create, (card, { uav, burn, selected }) => {
    const [, , state, gauge, figures] = card.children;
    card.disabled = !uav;
    set(card, { "aria-pressed": selected, "data-low": Boolean(uav?.low_on_fuel) });
    set(gauge, { max: uav?.capacity ?? 1, value: Math.round(uav?.fuel ?? 0), "aria-label": "Fuel" });
    const range = uav && burn ? ` · range ${(Math.round((uav.fuel / burn) * uav.speed / 10) * 10).toLocaleString("en-GB")} km` : "";
    const troubles = uav ? [uav.low_on_fuel && "low fuel", !uav.sensor_works && "no sensor", holds(uav) && "holding"] : ["lost"];
    say(state, troubles.filter(Boolean).join(", "));
    say(figures, uav ? `${Math.round(uav.fuel)} L${range}` : "No longer flying");
  });

  function draw(view, names) {
    for (const uav of view.uavs) {
      known.set(uav.name, { uav, time: view.mission_time, burn: burnRate(known.get(uav.name), uav, view.mission_time) });
    }
    show(names.map((key) => ({ key, uav: view.uavs.find(({ name }) => name === key), burn: known.get(key)?.burn, selected: key === view.selected })));
  }

  return { draw };
}

// Litres an hour, read off the gauge between two views, so that the page holds no flight model.
function burnRate(before, uav, time) {
  const steady = before && before.uav.speed === uav.speed && before.uav.fuel > uav.fuel;
  return steady ? ((before.uav.fuel - uav.fuel) / (time - before.time)) * 3600 : before?.burn;
}
