// Turns a mouse, pen, finger or the keyboard on the map into inputs: at most one for each gesture.

import { $, write } from "/shared/common.js";
import { distance, nearest } from "./geometry.js";
import { set } from "./keyed.js";
import { foresee, selectedUav } from "./link.js";
import { waypoints } from "./map.js";

const MOST_WAYPOINTS = 50;
// In pixels: how near counts as on a thing, how far makes a drag, and the spacing of a drawn stroke.
const [KEY_REACH, MOUSE_REACH, FINGER_REACH, DRAG, STROKE] = [8, 14, 24, 4, 55];
// In pixels. A step is longer than the keyboard's reach, so that it can leave a station.
const [STEP, LONG_STEP] = [10, 50];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
// Only a mouse says whether a press is the second of two, by the user's own setting.
const DOUBLE_TAP_MS = 400;

const HINTS = {
  monitor: (name) => `Drag a numbered waypoint of ${name} to move it.`,
  add: (name) => `Click the map to send ${name} there next. Click a numbered waypoint to delete it.`,
  manual: (name) => `Click the points of a new path for ${name}.`,
};
const KEY_HINTS = {
  monitor: () => "N goes to a waypoint. Space picks it up, and puts it down.",
  add: (name) => `Space sends ${name} here next, or deletes the waypoint here.`,
  manual: (name) => `Space adds a point to a new path for ${name}.`,
};

export function createGestures({ map, view, send, select, tell, listen, redraw }) {
  // `carried` is the waypoint that the keyboard has picked up, and `fuelStop` one offered for removal.
  let [press, lastEdit, lastUndo, context, cursor, carried, fuelStop] = [];
  let [draft, landmark] = [[], -1];
  set(map.surface, { tabindex: 0, role: "application", "aria-describedby": "keys" });

  // A point in kilometres, with how near to it a thing must be.
  const aim = (event) => ({ at: map.locate(event), reach: map.kilometres(event.pointerType === "touch" ? FINGER_REACH : MOUSE_REACH) });
  const keyAim = () => ({ at: cursor, reach: map.kilometres(KEY_REACH) });
  const onMap = (at) => at.map((value, axis) => Math.min(view().size[axis], Math.max(0, Math.round(value * 100) / 100)));
  const stations = () => view().stations.map(({ position }) => ({ at: position }));
  const openAreas = () => view().areas.filter(({ target }) => !target);

  // The place meant: on the map, and right on a station when near one.
  const place = ({ at, reach }) => nearest(stations(), onMap(at), reach)?.at ?? onMap(at);

  // What is aimed at: a `waypoint` that can be edited, a `uav` to select, or else just a place.
  function under({ at, reach }) {
    const { uavs, selected, mode } = view();
    const find = (items) => nearest(items, at, reach);
    const others = uavs.filter(({ name }) => name !== selected);
    const own = (mode === "manual" ? [] : (selectedUav(view())?.route ?? [])).map(([waypoint, at]) => ({ waypoint, at }));
    const other = find(others.map(({ name, position }) => ({ uav: name, at: position })));
    if (mode === "monitor" || selected === null) {
      return find(own) ?? other ?? find(others.flatMap(({ name, route }) => route.map(([, at]) => ({ uav: name, at })))) ?? {};
    }
    // UAVs gather at stations and search areas. Whoever is placing waypoints means the place.
    const placing = draft.length || openAreas().some(({ centre, radius }) => distance(at, centre) <= radius);
    return find([...own, ...stations()]) ?? (placing ? null : other) ?? {};
  }

  function extend(at) {
    if (draft.length === MOST_WAYPOINTS) tell(`A path holds at most ${MOST_WAYPOINTS} waypoints.`);
    else if (!draft.length || distance(at, draft.at(-1)) > map.kilometres(MOUSE_REACH)) draft.push(at);
  }

  function down(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    cursor = carried = null;
    const { uav, waypoint } = under(aim(event));
    if (uav !== undefined) return select(uav);
    if (view().selected === null) return tell("Select a UAV first: click one on the map, or its card.");
    map.surface.setPointerCapture(event.pointerId);
    press = { waypoint, pointer: event.pointerId, from: map.locate(event) };
    if (view().mode === "manual") extend(place(aim(event)));
    redraw();
  }

  function move(event) {
    const { mode, selected } = view();
    if (!press) {
      const { uav, waypoint } = under(aim(event));
      const idle = selected === null || mode === "monitor" ? "default" : "crosshair";
      map.surface.style.cursor = uav ? "pointer" : !waypoint ? idle : mode === "monitor" ? "grab" : "pointer";
    } else if (event.pointerId === press.pointer) {
      const at = place(aim(event));
      if (press.to || distance(map.locate(event), press.from) > map.kilometres(DRAG)) press.to = at;
      if (mode === "manual" && (!draft.length || distance(at, draft.at(-1)) > map.kilometres(STROKE))) extend(at);
      redraw();
    }
  }

  function up(event) {
    if (event.pointerId !== press?.pointer) return;
    const { waypoint, to, from, repeated } = press;
    const [{ mode }, aimed] = [view(), aim(event)];
    // The second half of a double click would undo the first.
    const double = lastEdit && distance(place(aimed), lastEdit.at) <= aimed.reach && (repeated || event.timeStamp - lastEdit.time < DOUBLE_TAP_MS);
    press = null;
    if (mode === "manual") extend(place(aimed));
    else if (mode === "add") {
      if (to && distance(from, aimed.at) > aimed.reach) tell("Add mode adds and deletes with a click. To drag a waypoint, switch to Monitor.");
      else if (!double) addOrDelete(aimed, waypoint, event.timeStamp);
    } else if (!waypoint) tell("Monitor mode moves waypoints: drag a numbered one. To add one, switch to Add.");
    else if (to) send({ kind: "move waypoint", waypoint, position: to });
    redraw();
  }

  function addOrDelete(aimed, waypoint, time) {
    const [at, { name, route, adding }] = [place(aimed), selectedUav(view())];
    // On a slow link, a click is tried again before its waypoint appears.
    if (adding?.some((other) => distance(at, other) <= aimed.reach)) return;
    lastEdit = { at, time };
    // A finger hides the waypoint on a station, so a second tap there is most often to make sure.
    const position = route.find(([id]) => id === waypoint)?.[1];
    fuelStop = position && nearest(stations(), position, 0) ? waypoint : null;
    if (fuelStop) tell(`${name} already stops here to refuel.`);
    else if (waypoint) send({ kind: "delete waypoint", waypoint });
    else send({ kind: "add waypoint", position: at, before: route[0]?.[0] ?? null });
  }

  function removeFuelStop() {
    if (fuelStop) send({ kind: "delete waypoint", waypoint: fuelStop });
    fuelStop = null;
  }

  function undo({ type, detail, timeStamp }) {
    if (type === "click" && detail && timeStamp - lastUndo < DOUBLE_TAP_MS) return;
    [lastUndo, lastEdit, fuelStop, carried] = [timeStamp];
    if (draft.length) draft.pop();
    else if (selectedUav(view())?.can_undo) send({ kind: "undo" });
    redraw();
  }

  function cancel() {
    [press, carried, fuelStop, draft] = [null, null, null, []];
    redraw();
  }

  function flyDraft() {
    if (draft.length) send({ kind: "replace path", positions: draft });
    cancel();
  }

  function moveCursor(at) {
    cursor = onMap(at);
    map.surface.focus({ preventScroll: true });
  }

  // Takes the cursor round the selected UAV's waypoints, the stations and the search areas.
  function nextLandmark(step) {
    const uav = selectedUav(view());
    const own = uav && !carried && view().mode !== "manual" ? waypoints({ ...uav, look: "selected" }) : [];
    const landmarks = [
      ...own.sort((one, other) => one.number - other.number).map(({ at, number }) => ({ at, name: `Waypoint ${number}` })),
      ...stations().map(({ at }, index) => ({ at, name: `Fuel station ${index + 1}` })),
      ...openAreas().map((area) => ({ at: area.centre, name: map.areaName(area) })),
    ];
    if (!landmarks.length) return;
    landmark = (Math.max(landmark + step, -1) + landmarks.length) % landmarks.length;
    moveCursor(landmarks[landmark].at);
    tell(landmarks[landmark].name);
  }

  // What a click does, or either end of a drag.
  function pressCursor({ timeStamp }) {
    const { mode, selected } = view();
    const { waypoint } = under(keyAim());
    if (selected === null) tell("Select a UAV first, with its number.");
    else if (mode === "manual") extend(place(keyAim()));
    else if (mode === "add") addOrDelete(keyAim(), waypoint, timeStamp);
    else if (carried) {
      if (distance(carried.from, cursor)) send({ kind: "move waypoint", waypoint: carried.waypoint, position: place(keyAim()) });
      carried = null;
    } else if (waypoint) [carried, landmark] = [{ waypoint, from: cursor }, -1];
    else tell("Monitor mode moves waypoints: press N to go to one.");
  }

  function onKey(event) {
    const { key, shiftKey, repeat, target } = event;
    const undoing = key.toLowerCase() === "z" && !shiftKey;
    if (document.querySelector("dialog[open]") || event.altKey || ((event.ctrlKey || event.metaKey) && !undoing)) return;
    if (ARROWS[key] && !target.matches("input")) {
      const from = cursor ?? selectedUav(view())?.position ?? view().size.map((side) => side / 2);
      moveCursor(from.map((value, axis) => value + ARROWS[key][axis] * map.kilometres(shiftKey ? LONG_STEP : STEP)));
    } else if (repeat) return;
    else if (undoing) undo(event);
    else if (key === "Escape") cancel();
    else if (key === "Delete" || key === "Backspace") removeFuelStop();
    else if (key.toLowerCase() === "n") nextLandmark(shiftKey ? -1 : 1);
    else if (key === "Enter" && draft.length && !target.matches("#path-clear, #undo")) flyDraft();
    else if ((key === " " || key === "Enter") && cursor && target === map.surface) pressCursor(event);
    else return;
    event.preventDefault();
    redraw();
  }

  // A change of UAV or mode, or a loss, ends whatever was being done.
  function keepUp() {
    const { selected, mode } = view();
    if (context !== (context = `${mode} ${selected}`)) [press, carried, fuelStop, lastEdit, draft, landmark] = [null, null, null, null, [], -1];
  }

  const on = (target, type, action) => listen(target, type, (event) => {
    keepUp();
    action(event);
  });
  on(map.surface, "pointerdown", down);
  on(map.surface, "mousedown", ({ detail }) => press && (press.repeated = detail > 1));
  on(map.surface, "pointermove", move);
  on(map.surface, "pointerup", up);
  on(map.surface, "pointercancel", () => (press = null));
  on($("path-fly"), "click", flyDraft);
  on($("path-clear"), "click", cancel);
  on($("remove-stop"), "click", removeFuelStop);
  on($("undo"), "click", undo);
  on(document, "keydown", onKey);

  // Gives the view with any drag in it, the path drawn so far, and the keyboard's place.
  function draw(now) {
    keepUp();
    const hint = now.selected === null ? "Click a UAV on the map, or its card, to select it." : (cursor ? KEY_HINTS : HINTS)[now.mode](now.selected);
    write("hint", fuelStop ? "" : !draft.length ? hint : cursor ? "Add more points, then Enter:" : "Click more points, then:");
    $("path-buttons").hidden = !draft.length;
    $("remove-stop").hidden = !fuelStop;
    $("undo").disabled = !draft.length && !selectedUav(now)?.can_undo;
    const { waypoint, to = carried && cursor } = carried ?? (now.mode === "monitor" && press) ?? {};
    return { draft, cursor, shown: waypoint && to ? foresee(now, { kind: "move waypoint", waypoint, position: to }) : now };
  }

  return { draw };
}
