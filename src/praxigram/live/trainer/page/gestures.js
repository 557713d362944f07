// Turns a mouse, pen or finger on the map into inputs: at most one for each gesture.

import { $, write } from "/shared/common.js";
import { distance, nearest } from "./geometry.js";
import { foresee, selectedUav } from "./link.js";

const MOST_WAYPOINTS = 50;
// In pixels: how near counts as on a thing, how far makes a drag, and the spacing of a drawn stroke.
const [MOUSE_REACH, FINGER_REACH, DRAG, STROKE] = [14, 24, 4, 55];
// Only a mouse says whether a press is the second of two, by the user's own setting.
const DOUBLE_TAP_MS = 400;

const HINTS = {
  monitor: (name) => `Drag a numbered waypoint of ${name} to move it.`,
  add: (name) => `Click the map to send ${name} there next. Click a numbered waypoint to delete it.`,
  manual: (name) => `Click the points of a new path for ${name}.`,
};

export function createGestures({ map, view, send, select, tell, listen, redraw }) {
  let [press, lastEdit, context] = [];
  let draft = [];

  const reach = (event) => map.kilometres(event.pointerType === "touch" ? FINGER_REACH : MOUSE_REACH);

  // The place meant: on the map, and right on a station when near one.
  function place(event) {
    const { size, stations } = view();
    const at = map.locate(event).map((value, axis) => Math.min(size[axis], Math.max(0, Math.round(value * 100) / 100)));
    return nearest(stations.map(({ position }) => ({ at: position })), at, reach(event))?.at ?? at;
  }

  // What is under the pointer: a `waypoint` that can be edited, or a `uav` to select.
  function under(event) {
    const { uavs, selected, mode } = view();
    const find = (items) => nearest(items, map.locate(event), reach(event));
    const others = uavs.filter(({ name }) => name !== selected);
    const own = mode === "manual" ? [] : (selectedUav(view())?.route ?? []);
    const picking = mode === "monitor" || selected === null;
    return (
      find(own.map(([waypoint, at]) => ({ waypoint, at }))) ??
      (draft.length ? null : find(others.map(({ name, position }) => ({ uav: name, at: position })))) ??
      (picking ? find(others.flatMap(({ name, route }) => route.map(([, at]) => ({ uav: name, at })))) : null) ??
      {}
    );
  }

  function extend(at) {
    if (draft.length === MOST_WAYPOINTS) tell(`A path holds at most ${MOST_WAYPOINTS} waypoints.`);
    else if (!draft.length || distance(at, draft.at(-1)) > map.kilometres(MOUSE_REACH)) draft.push(at);
  }

  function down(event) {
    if (event.button !== 0 || !event.isPrimary) return;
    const { uav, waypoint } = under(event);
    if (uav !== undefined) return select(uav);
    if (view().selected === null) return tell("Select a UAV first: click one on the map, or its card.");
    map.surface.setPointerCapture(event.pointerId);
    press = { waypoint, pointer: event.pointerId, from: map.locate(event) };
    if (view().mode === "manual") extend(place(event));
    redraw();
  }

  function move(event) {
    const { mode, selected } = view();
    if (!press) {
      const { uav, waypoint } = under(event);
      const idle = selected === null || mode === "monitor" ? "default" : "crosshair";
      map.surface.style.cursor = uav ? "pointer" : !waypoint ? idle : mode === "monitor" ? "grab" : "pointer";
    } else if (event.pointerId === press.pointer) {
      if (press.to || distance(map.locate(event), press.from) > map.kilometres(DRAG)) press.to = place(event);
      if (mode === "manual" && distance(place(event), draft.at(-1)) > map.kilometres(STROKE)) extend(place(event));
      redraw();
    }
  }

  function up(event) {
    if (event.pointerId !== press?.pointer) return;
    const { waypoint, to, from, repeated } = press;
    const { mode } = view();
    press = null;
    if (mode === "manual") extend(place(event));
    else if (mode === "add") addOrDelete(event, waypoint, to && distance(from, map.locate(event)) > reach(event), repeated);
    else if (!waypoint) tell("Monitor mode moves waypoints: drag a numbered one. To add one, switch to Add.");
    else if (to) send({ kind: "move waypoint", waypoint, position: to });
    redraw();
  }

  function addOrDelete(event, waypoint, dragged, repeated) {
    if (dragged) return tell("Add mode adds and deletes with a click. To drag a waypoint, switch to Monitor.");
    const at = place(event);
    const near = (other) => distance(at, other) <= reach(event);
    // The second half of a double click would undo the first.
    if (lastEdit && near(lastEdit.at) && (repeated || event.timeStamp - lastEdit.time < DOUBLE_TAP_MS)) return;
    // On a slow link, a click is tried again before its waypoint appears.
    if (selectedUav(view())?.adding?.some(near)) return;
    lastEdit = { at, time: event.timeStamp };
    if (waypoint) send({ kind: "delete waypoint", waypoint });
    else send({ kind: "add waypoint", position: at, before: selectedUav(view())?.route[0]?.[0] ?? null });
  }

  function cancel() {
    [press, draft] = [null, []];
    redraw();
  }

  function flyDraft() {
    if (draft.length) send({ kind: "replace path", positions: draft });
    cancel();
  }

  // A change of UAV or mode, or a loss, ends whatever was being done.
  function keepUp() {
    const { selected, mode } = view();
    if (context !== (context = `${mode} ${selected}`)) [press, draft] = [null, []];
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
  on(document, "keydown", (event) => {
    if ($("confirm").open) return;
    if (event.key === "Escape") cancel();
    if (event.key === "Enter" && draft.length && event.target !== $("path-clear")) {
      event.preventDefault();
      flyDraft();
    }
  });

  // Gives the view with any drag in it, and the path drawn so far.
  function draw(now) {
    keepUp();
    const hint = now.selected === null ? "Click a UAV on the map, or its card, to select it." : HINTS[now.mode](now.selected);
    write("hint", draft.length ? "Click more points, then:" : hint);
    $("path-buttons").hidden = !draft.length;
    const dragging = now.mode === "monitor" && press?.waypoint && press.to;
    return { draft, shown: dragging ? foresee(now, { kind: "move waypoint", waypoint: press.waypoint, position: press.to }) : now };
  }

  return { draw };
}
