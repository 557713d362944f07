import { $, element, handler, write } from "/shared/common.js";
import { say } from "./keyed.js";
import { createMap } from "./map.js";
import { drawLanes, listEvents } from "./replay-events.js";
import { createViews } from "./replay-views.js";
import { fetchRun, pointHome, run, runAddress } from "./runs.js";
import { clock, hours, outcomeWords, title } from "./words.js";

const TICKS_PER_SECOND = 20;
const GLIMPSES = 100;
const DRAG_PIXELS = 8;
// Back from another tab, the replay goes on from where it was.
const LONGEST_FRAME_MS = 250;

const query = new URLSearchParams(location.search);
let last, events, map, gauges, viewAt, follow, drawn, frameRequest, lastFrame;
let position = 0;
let playing = false;

function seek(tick) {
  position = Math.min(Math.max(tick, 0), last);
  show();
}

function play(on) {
  playing = on;
  $("play").textContent = on ? "Pause" : "Play";
  cancelAnimationFrame(frameRequest);
  lastFrame = undefined;
  if (on) frameRequest = requestAnimationFrame(frame);
  seek(on && position >= last ? 0 : position);
}

function frame(now) {
  const passed = Math.min(now - (lastFrame ?? now), LONGEST_FRAME_MS);
  lastFrame = now;
  // The playhead waits for a view that has not come, so that nothing goes by unseen.
  if (show()) seek(position + (passed / 1000) * TICKS_PER_SECOND * $("rate").value);
  if (position >= last) play(false);
  else frameRequest = requestAnimationFrame(frame);
}

// Draws the moment at the playhead, and says whether its view was at hand.
function show() {
  const every = playing ? Math.ceil($("rate").value) : 1;
  const tick = Math.floor(position / every) * every;
  const words = `${clock(tick / TICKS_PER_SECOND)} of ${clock(last / TICKS_PER_SECOND)}`;
  write("position", words);
  Object.assign($("scrub"), { value: tick, ariaValueText: words });
  $("playhead").style.left = `${(100 * position) / Math.max(last, 1)}%`;
  follow(tick);
  const view = viewAt(tick, every, playing);
  $("replay").ariaBusy = !view;
  if (view && view !== drawn) {
    drawn = view;
    map.draw(view);
    drawState(view);
  }
  return Boolean(view);
}

function drawState(view) {
  for (const [name, row] of gauges) {
    const uav = view.uavs.find((each) => each.name === name);
    const [, bar, words] = row.children;
    row.className = !uav || uav.low_on_fuel ? "short" : "";
    bar.value = uav ? uav.fuel / uav.capacity : 0;
    say(words, uav ? `${Math.round(uav.fuel)} L${uav.low_on_fuel ? ", low" : ""}` : "Lost");
  }
  write("state", `${hours(view.time_limit - view.mission_time)} left · speed ${view.speed} · ${view.mode} mode`);
}

function gauge(name) {
  const row = $("fuel").appendChild(element("li", ""));
  row.append(element("span", name), element("progress", "", { value: 0, ariaHidden: "true" }), element("span", ""));
  row.style.setProperty("--uav", map.colour(name));
  return row;
}

function onKey(press) {
  if (press.altKey || press.ctrlKey || press.metaKey || press.target.matches("select")) return;
  const tick = Math.floor(position);
  const target = {
    ArrowLeft: tick - TICKS_PER_SECOND,
    ArrowRight: tick + TICKS_PER_SECOND,
    PageUp: events.findLast((event) => event.tick < tick)?.tick ?? 0,
    PageDown: events.find((event) => event.tick > tick)?.tick ?? last,
    Home: 0,
    End: last,
  }[press.key];
  if (target !== undefined) seek(target);
  else if (press.key === " " && press.target !== $("play")) play(!playing);
  else return;
  press.preventDefault();
}

// A click on a mark goes to that very event, where the slider alone could stop just short of it.
function landOnMarks(eventAt, choose) {
  let pressed;
  $("scrub").onpointerdown = (press) => (pressed = { index: eventAt(press), x: press.clientX });
  // A finger on a slider makes no click in some browsers, and in others moves it only with the click.
  $("scrub").onpointerup = $("scrub").onclick = ({ clientX }) => {
    if (pressed?.index && Math.abs(clientX - pressed.x) < DRAG_PIXELS) choose(pressed.index);
  };
}

async function open() {
  const { entry, mission, ticks, disagreement, pauses, events: recorded } = await fetchRun("replay");
  const span = new URLSearchParams({ start: 0, count: disagreement ? 1 : GLIMPSES, every: Math.ceil((ticks + 1) / GLIMPSES) });
  const { views: glimpses } = await fetchRun(`views?${span}`);
  const fleet = glimpses[0].uavs.map((uav) => uav.name);
  const cutShort = !recorded.some((event) => event.kind === "end");
  const breaks = pauses.map((time) => ({ time, kind: "interaction", words: "The flight was paused." }));
  const happened = [...recorded, ...breaks].map((event) => ({ ...event, tick: Math.round(event.time * TICKS_PER_SECOND) })).sort((one, other) => one.tick - other.tick);
  last = ticks;
  events = [{ tick: 0, time: 0, kind: "interaction", words: "The mission began." }, ...happened];
  if (cutShort) events.push({ tick: last, time: last / TICKS_PER_SECOND, kind: "end", words: "The record stops here, before the end of the mission." });

  write("heading", `Replay of ${title(mission.name)}`);
  write("about", `${entry.operator}, run ${entry.trial} · ${outcomeWords(entry.outcome)}`);
  Object.assign($("debrief"), { href: runAddress("debrief", { run }), hidden: false });
  write("disagreement", disagreement ?? "");
  $("replay").hidden = false;
  $("scrub").max = last;
  map = createMap($("replay-map"), { uavs: fleet });
  // The map numbers places as it meets them, which must not depend on where the replay starts.
  for (const { areas, dangers } of glimpses) {
    areas.forEach(map.areaName);
    dangers.forEach(map.dangerName);
  }
  gauges = new Map(fleet.map((name) => [name, gauge(name)]));
  viewAt = createViews(last, (problem) => {
    write("problem", problem === disagreement ? "" : problem);
    if (problem) play(false);
    show();
  });
  const list = listEvents(events, seek);
  follow = list.follow;
  landOnMarks(drawLanes(events, last), list.choose);
  $("play").onclick = () => play(!playing);
  $("scrub").oninput = () => seek(Number($("scrub").value));
  addEventListener("keydown", onKey);
  seek(Math.round(Number(query.get("t")) * TICKS_PER_SECOND) || 0);
}

pointHome();
handler(open)();
