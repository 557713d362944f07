// The mission map, drawn in screen pixels so that text and handles keep their size. North is up.

import { keyed, say, set, svg } from "./keyed.js";
import { legend, SHAPES } from "./map-key.js";
import { createLabels } from "./map-labels.js";

// Safe for colour-blind readers, and clear of the red and amber of danger.
const COLOURS = ["#0072b2", "#007f5f", "#aa4499", "#332288", "#77771f", "#3a9ad1", "#882255", "#444444"];
const MARGIN = 14;
const NARROW = 520; // Below this width, places go by short names.
const LAYERS = ["ground", "pings", "areas", "dangers", "stations", "sensors", "routes", "targets", "losses", "uavs", "waypoints", "draft", "cursor"];

// `uavs` names the whole fleet, for a map whose first view may come after a loss.
export function createMap(container, { uavs = [] } = {}) {
  const layers = Object.fromEntries(LAYERS.map((name) => [name, svg("g", { class: `map-${name}` })]));
  const surface = svg("svg", { class: "map-surface", role: "img", "aria-label": "Mission map" }, ...Object.values(layers));
  const frame = Object.assign(document.createElement("div"), { className: "map-frame" });
  frame.append(surface);
  container.classList.add("map");
  container.replaceChildren(frame, legend());

  const seen = { uav: [...uavs], area: [], danger: [] };
  const headings = new Map();
  const losses = new Map();
  let [width, height, scale, left, bottom] = [0, 0, 1, 0, 0];
  let last, lastExtras, groundKey, placeLabel;

  function order(kind, key) {
    if (!seen[kind].includes(key)) seen[kind].push(key);
    return seen[kind].indexOf(key);
  }
  const colour = (name) => COLOURS[order("uav", name) % COLOURS.length];
  const areaName = (area) => `Search area ${order("area", `${area.centre}`) + 1}`;
  const dangerName = (danger) => `Danger area ${order("danger", `${danger.centre}`) + 1}`;
  const pixel = ([x, y]) => [left + x * scale, bottom - y * scale].map((value) => Math.round(value * 10) / 10);
  const line = (points) => points.map(pixel).join(" ");

  // A layer of groups, each moved to its item's place. `parts` makes the children that `update` gets.
  const layer = (name, parts, update) =>
    keyed(layers[name], () => svg("g", {}, ...parts()), (node, item) => {
      set(node, { class: item.look ?? "", color: item.colour ?? "inherit" });
      if (item.at) set(node, { transform: `translate(${pixel(item.at)})` });
      update?.(node.children, item, node);
    });
  const reach = (radius) => Math.max(radius * scale, 11);
  const zone = (name, more = () => []) =>
    layer(name, () => [svg("circle"), svg("text"), ...more()], ([circle, text], { at, radius, label }) => {
      set(circle, { r: reach(radius) });
      if (label) set(text, placeLabel(label, pixel(at), reach(radius), 1));
      say(text, label);
    });

  const show = {
    areas: zone("areas"),
    dangers: zone("dangers"),
    stations: zone("stations", () => [svg("path", { d: SHAPES.drop })]),
    sensors: layer("sensors", () => [svg("circle")], ([circle], { radius }) => set(circle, { r: radius * scale })),
    routes: layer("routes", () => [svg("polygon"), svg("polyline")], ([circuit, leg], { from, points }) => {
      set(circuit, { points: line(points) });
      set(leg, { points: line([from, ...points.slice(0, 1)]) });
    }),
    targets: layer("targets", () => [svg("circle", { r: 9 }), svg("path", { d: SHAPES.tick })]),
    losses: layer("losses", () => [svg("path", { d: SHAPES.cross }), svg("text")], ([, text], { at, label }) => say(set(text, placeLabel(label, pixel(at), 9, 1)), label)),
    uavs: layer("uavs", () => [svg("circle", { r: 17 }), svg("path", { d: SHAPES.uav }), svg("text")], ([, body, text], uav, node) => {
      set(node, { "data-uav": uav.key });
      set(body, { transform: `rotate(${headings.get(uav.key) ?? 0})` });
      say(set(text, placeLabel(uav.label, pixel(uav.at), 17, -1)), uav.label);
    }),
    waypoints: layer("waypoints", () => [svg("circle"), svg("text", { y: 4 })], ([circle, text], { key, number }, node) => {
      set(node, { "data-waypoint": key });
      set(circle, { r: number ? 10 : 3.5 });
      say(text, number ?? "");
    }),
    draft: layer("draft", () => [svg("polyline"), svg("circle")], ([path, dot], { from, to }) => {
      const [cx, cy] = pixel(to);
      set(path, { points: line([from, to]) });
      set(dot, { cx, cy, r: 5 });
    }),
    cursor: layer("cursor", () => [svg("path", { d: SHAPES.crosshair })]),
    pings: layer("pings", () => [svg("circle")], ([ring], { radius = 0 }) => set(ring, { r: Math.max(radius * scale + 6, 22) })),
  };

  function drawGround([across, up]) {
    scale = Math.max(1e-6, Math.min((width - 2 * MARGIN) / across, (height - 2 * MARGIN) / up));
    left = (width - across * scale) / 2;
    bottom = (height + up * scale) / 2;
    const power = 10 ** Math.floor(Math.log10(50 / scale));
    const step = [1, 2, 5, 10].map((times) => times * power).find((km) => km * scale >= 50);
    let grid = "";
    for (let x = step; x < across; x += step) grid += `M${pixel([x, 0])}L${pixel([x, up])}`;
    for (let y = step; y < up; y += step) grid += `M${pixel([0, y])}L${pixel([across, y])}`;
    layers.ground.replaceChildren(
      svg("rect", { x: left, y: bottom - up * scale, width: across * scale, height: up * scale, rx: 4 }),
      svg("path", { class: "grid", d: grid }),
      svg("path", { class: "bar", d: `M${left + 10},${bottom - 14}v5h${step * scale}v-5` }),
      svg("text", { x: left + 16 + step * scale, y: bottom - 8 }, `${Number(step.toPrecision(1))} km`),
    );
  }

  function remember(view) {
    for (const { name, position, route } of view.uavs) {
      order("uav", name);
      const [east, north] = route.length ? route[0][1].map((value, axis) => value - position[axis]) : [0, 0];
      if (Math.hypot(east, north) > 0.01) headings.set(name, Math.round((Math.atan2(east, north) * 180) / Math.PI));
    }
    // After a jump in time, the last place at which a UAV was seen is not where it was lost.
    if (!last || view.play_time < last.play_time || view.play_time > last.play_time + 1) return;
    for (const uav of last.uavs) if (!flies(view, uav.name)) losses.set(uav.name, uav.position);
  }

  // `draft` is a path being drawn for the selected UAV, `pings` are places to point at, and `cursor` is the keyboard's place.
  function draw(view, { draft = [], pings = [], cursor } = {}) {
    remember(view);
    [last, lastExtras] = [view, { draft, pings, cursor }];
    if (!width) ({ width, height } = frame.getBoundingClientRect());
    if (!width) return;
    if (groundKey !== (groundKey = `${view.size} ${width} ${height}`)) drawGround(view.size);

    const fleet = view.uavs.map((uav) => ({
      ...uav,
      key: uav.name,
      colour: colour(uav.name),
      look: uav.name === view.selected ? "selected" : view.selected === null ? "" : "other",
    }));
    const circle = ({ centre, radius }) => ({ key: centre, at: centre, radius });
    const narrow = view.size[0] * scale < NARROW;
    placeLabel = createLabels(width, height, view.stations.map(({ position, radius }) => [...pixel(position), reach(radius)]));
    const areaLabel = (area) => (narrow ? areaName(area).replace("Search area", "Area") : areaName(area));
    show.areas(view.areas.map((area) => ({ ...circle(area), label: area.target ? "" : areaLabel(area), look: area.target ? "done" : "" })));
    show.targets(view.areas.filter((area) => area.target).map(({ target }) => ({ key: target, at: target })));
    show.dangers(view.dangers.map((danger) => ({
      ...circle(danger),
      label: narrow ? dangerName(danger).replace(" area", "") : `${dangerName(danger)}: ${danger.deadly ? "deadly" : "warning"}`,
      look: danger.deadly ? "deadly" : "",
    })));
    show.stations(view.stations.map(({ position, radius, fuel }, key) => (
      { key, at: position, radius, label: fuel > 0 ? `${narrow ? "" : "Fuel "}${Math.ceil(fuel)} L` : "Empty", look: fuel > 0 ? "" : "empty" }
    )));
    show.sensors(fleet.map((uav) => ({ ...uav, at: uav.position, radius: uav.sensor_range, look: uav.sensor_works ? "" : "failed" })));
    show.routes(fleet.map((uav) => ({ ...uav, from: uav.position, points: uav.route.map(([, at]) => at) })));
    show.losses([...losses].filter(([name]) => !flies(view, name)).map(([key, at]) => ({ key, at, colour: colour(key), label: `${key} lost` })));
    show.uavs(fleet.map((uav) => ({
      ...uav,
      at: uav.position,
      label: [uav.name, uav.low_on_fuel && "low fuel", !uav.sensor_works && "no sensor"].filter(Boolean).join(" · "),
    })));
    show.waypoints(fleet.flatMap(waypoints));
    const pilot = fleet.find((uav) => uav.look === "selected");
    show.draft(pilot ? draft.map((to, key) => ({ key, to, from: draft[key - 1] ?? pilot.position, colour: pilot.colour })) : []);
    show.cursor(cursor ? [{ key: "cursor", at: cursor }] : []);
    show.pings(pings.map((ping) => ({ ...ping, look: "" })));
  }

  // Where a pointer is, in kilometres. It may be off the map.
  function locate({ clientX, clientY }) {
    const box = surface.getBoundingClientRect();
    return [(clientX - box.left - left) / scale, (bottom - clientY + box.top) / scale];
  }

  new ResizeObserver(([{ contentRect }]) => {
    ({ width, height } = contentRect);
    if (last) draw(last, lastExtras);
  }).observe(frame);

  return { draw, locate, colour, areaName, dangerName, surface, kilometres: (pixels) => pixels / scale };
}

const flies = (view, name) => view.uavs.some((uav) => uav.name === name);

// Numbers run from the oldest waypoint, so that they hold still as the UAV goes round.
export function waypoints({ route, colour, look }) {
  const ids = route.map(([id]) => id);
  const first = ids.indexOf(Math.min(...ids));
  return route.map(([key, at], index) => ({
    key,
    at,
    colour,
    look: index === 0 ? `${look} next` : look,
    number: look === "selected" ? ((index - first + ids.length) % ids.length) + 1 : null,
  }));
}
