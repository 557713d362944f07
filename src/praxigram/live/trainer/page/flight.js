// One flight: joins the connection to the map, the panels and the controls.

import { $, write } from "/shared/common.js";
import { createAlerts } from "./alerts.js";
import { createControls } from "./controls.js";
import { createFleet } from "./fleet.js";
import { createGestures } from "./gestures.js";
import { connect } from "./link.js";
import { createMap } from "./map.js";
import { describe, hours, title } from "./words.js";

const NOTICE_MS = 4000;
const RETRY_MS = 1500;

// Resolves with `outcome` if the run ended, `left` if it was left, and otherwise any `error`.
export function fly(request, coach) {
  return new Promise((resolve) => {
    const listeners = new AbortController();
    const always = (target, type, action) => target.addEventListener(type, action, { signal: listeners.signal });
    const map = createMap($("map"));
    let [run, paused] = [request.resume, false];
    let link, mission, frame, notice, sped, retry;

    const hearing = {
      started(message) {
        ({ run, mission } = message);
        if (run) sessionStorage.flying = run;
        mission.fleet.forEach(map.colour);
        $("news").replaceChildren(); // The first tick brings every event so far.
      },
      tick({ view, events }) {
        alerts.hear(events);
        coach?.hear(view, events);
        if (coach?.finished()) return finish({});
        if (notice?.untilTick) notice = null;
        if (paused) offerResume(view);
        else for (const event of events) if (event.kind === "detection" || event.kind === "loss") tell(describe(event));
        redraw();
      },
      refused: ({ error }) => tell(error),
      quiet: () => tell("The server has gone quiet. The mission waits for it.", { until: Infinity, untilTick: true }),
      ended: ({ outcome }) => finish({ outcome }),
      error: ({ error }) => finish({ error }),
      closed: () => (run ? pause(RETRY_MS) : finish({})),
    };

    // Lets go of the connection, and makes a new one as soon as the page is in view.
    function pause(wait) {
      link?.close();
      clearTimeout(retry);
      paused = true;
      $("confirm").close();
      $("resume").disabled = true;
      write("paused-words", "Your flight is saved and its clock has stopped. Trying to reach the server…");
      if (!$("paused").open) $("paused").showModal();
      if (!document.hidden) retry = setTimeout(() => (link = connect({ resume: run }, hearing)), wait);
    }

    function offerResume({ speed }) {
      write("paused-words", `Everything is as you left it. The mission goes on at simulation speed ${speed}.`);
      $("resume").disabled = false;
      $("resume").focus();
    }

    function resume() {
      paused = false;
      $("paused").close();
      link.go();
    }

    // What the parts of the screen may use.
    const cockpit = {
      map,
      tell,
      redraw,
      view: () => link?.view(),
      listen: (target, type, action) => always(target, type, (event) => cockpit.view() && action(event)),
      send(input) {
        link.send(input);
        redraw();
      },
      select: (uav) => uav !== link.view().selected && cockpit.send({ kind: "select UAV", uav }),
    };
    const gestures = createGestures(cockpit);
    const controls = createControls(cockpit);
    const fleet = createFleet(cockpit);
    const alerts = createAlerts(cockpit);

    function tell(words, lasting = { until: performance.now() + NOTICE_MS }) {
      notice = { words, ...lasting };
      redraw();
    }

    function redraw() {
      frame ??= requestAnimationFrame(draw);
    }

    function draw() {
      frame = null;
      const view = cockpit.view();
      if (!view) return;
      write("mission-name", title(mission.name));
      write("found", `${view.areas.filter((area) => area.target).length} of ${mission.targets}`);
      write("time-left", hours(view.time_limit - view.mission_time));
      controls.draw(view);
      fleet.draw(view, mission.fleet);
      const pings = [...alerts.draw(view), ...(coach?.draw(view) ?? [])];
      const { shown, ...marks } = gestures.draw(view);
      map.draw(shown, { ...marks, pings });

      sped ||= view.speed > 1;
      const nudge = !sped && !coach;
      $("pace").classList.toggle("nudged", nudge);
      write("notice", notice?.until > performance.now() ? notice.words : "");
      $("nudge").hidden = !nudge || !$("notice").hidden;
    }

    function finish(end) {
      link?.close();
      listeners.abort();
      clearTimeout(retry);
      delete sessionStorage.flying;
      cancelAnimationFrame(frame);
      notice = null;
      draw();
      $("confirm").close();
      $("paused").close();
      resolve({ run, mission, view: cockpit.view(), ...end });
    }

    $("coach").hidden = !coach;
    $("abort").textContent = coach ? "Leave" : "Abort";
    write("notice", "Connecting…");
    coach?.begin();
    always($("abort"), "click", () => (coach || paused || !cockpit.view() ? finish({ left: true }) : $("confirm").showModal()));
    cockpit.listen($("confirm-no"), "click", () => $("confirm").close());
    cockpit.listen($("confirm-yes"), "click", () => {
      $("confirm").close();
      cockpit.send({ kind: "abort" });
    });
    always($("resume"), "click", resume);
    always($("paused-leave"), "click", () => finish({ left: true }));
    always($("paused"), "close", () => paused && $("paused").showModal()); // Esc must not leave a frozen map.
    always(document, "visibilitychange", () => run && pause(0));
    always(window, "offline", () => run && pause(0));
    if (run) pause(0);
    else link = connect(request, hearing);
  });
}
