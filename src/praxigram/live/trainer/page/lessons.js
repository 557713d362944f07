// The tutorial's steps. `done` is given the view and the kinds and labels of the events so far.
// `needs` lists what must hold first, so the coach can always name the very next thing to do.

import { crosses, refuels } from "./geometry.js";

const selection = {
  holds: (view) => view.selected !== null,
  words: "Click the UAV Avocet, on the map or on its card, to select it.",
  control: "#fleet .uav",
  place: (view) => ({ at: view.uavs[0].position }),
};
const mode = (name, words) => ({ holds: (view) => view.mode === name, words, control: `[data-mode=${name}]` });
const pace = {
  holds: (view) => view.speed >= 50,
  words: "Avocet is flying, but in real time it hardly seems to move. Set the simulation speed to 100.",
  control: "[data-speed='100']",
};
const route = {
  holds: (view) => view.uavs[0].route.length > 0,
  words: "Avocet has no waypoint left. Choose Add and click the map to give it one.",
  control: "[data-mode=add]",
};
const waiting = (raised) => ({ holds: raised, words: "Avocet flies its route as a circuit. Watch the alerts: one is coming.", control: "#alerts-panel" });

const waypoint = (view) => ({ at: view.uavs[0].route[0][1] });
const station = (view) => ({ at: view.stations[0].position });
const area = ({ areas: [{ centre, radius }] }) => ({ at: centre, radius });

export const LESSONS = [
  { ...selection, needs: [], done: selection.holds },
  {
    needs: [selection, route, mode("monitor", "Choose Monitor, the mode that moves waypoints.")],
    words: "The numbered circles are its waypoints. Drag one to a new place.",
    place: waypoint,
    done: (_, seen) => seen.has("move waypoint"),
  },
  {
    needs: [selection, mode("add", "Each mode edits a route in its own way. Choose Add.")],
    words: "Click an empty place on the map. Avocet will fly there next.",
    done: (_, seen) => seen.has("add waypoint"),
  },
  {
    needs: [selection, route, mode("add", "Choose Add, which also deletes waypoints.")],
    words: "Now click a numbered waypoint to delete it.",
    place: waypoint,
    done: (_, seen) => seen.has("delete waypoint"),
  },
  {
    needs: [selection, mode("manual", "To replace the whole route, choose Manual.")],
    words: "Click two or three points on the left of the map, then press “Fly this path”.",
    control: "#path-fly",
    done: (_, seen) => seen.has("replace path"),
  },
  {
    needs: [selection],
    words: "Drag Avocet’s speed slider to the right. Flying faster burns more fuel.",
    control: "#throttle-field",
    done: (_, seen) => seen.has("set UAV speed"),
  },
  { ...pace, needs: [], done: pace.holds },
  {
    needs: [
      selection,
      { ...pace, holds: (view) => pace.holds(view) || view.uavs[0].low_on_fuel },
      waiting((view) => view.uavs[0].low_on_fuel),
      mode("add", "An alert: Avocet is low on fuel. To answer it, choose Add."),
    ],
    words: "Answer the alert: click the fuel station, to put a waypoint on it.",
    place: station,
    done: (view, seen) => seen.has("refuel") || refuels(view.uavs[0], view.stations),
  },
  {
    needs: [pace, selection, { holds: (view) => refuels(view.uavs[0], view.stations), words: "Put a waypoint on the fuel station: choose Add and click it.", place: station }],
    words: "Well answered. Avocet fills its tank when it reaches the station.",
    done: (_, seen) => seen.has("refuel"),
  },
  {
    needs: [
      selection,
      pace,
      waiting((view) => view.areas.length > 0),
      { holds: (view) => crosses(view.uavs[0], view.areas[0]), words: "A target hides in the search area. In Add mode, click the middle of the area.", place: area },
    ],
    words: "The target is found when the sensor’s circle passes over it. If it misses, add a waypoint in the middle of the area.",
    done: (_, seen) => seen.has("detection"),
  },
];
