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

// Resolves with `outcome` if the run ended, `left` if the tutorial was left, and otherwise any `error`.
export function fly(request, coach) {
  return new Promise((resolve) => {
    const listeners = new AbortController();
    const map = createMap($("map"));
    let run, mission, frame, notice, sped;

    const link = connect(request, {
      started: (message) => ({ run, mission } = message),
      tick({ view, events }) {
        alerts.hear(events);
        coach?.hear(view, events);
        if (coach?.finished()) return finish({});
        if (notice?.untilTick) notice = null;
        for (const event of events) if (event.kind === "detection" || event.kind === "loss") tell(describe(event));
        redraw();
      },
      refused: ({ error }) => tell(error),
      silent: () => tell("The server has gone quiet. Waiting for it…", { until: Infinity, untilTick: true }),
      ended: ({ outcome }) => finish({ outcome }),
      error: ({ error }) => finish({ error }),
      closed: () => finish({}),
    });

    // What the parts of the screen may use.
    const cockpit = {
      map,
      tell,
      redraw,
      view: link.view,
      listen: (target, type, action) => target.addEventListener(type, (event) => link.view() && action(event), { signal: listeners.signal }),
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
      const view = link.view();
      if (!view) return;
      write("mission-name", title(mission.name));
      write("found", `${view.areas.filter((area) => area.target).length} of ${mission.targets}`);
      write("time-left", hours(view.time_limit - view.mission_time));
      controls.draw(view);
      fleet.draw(view);
      const pings = [...alerts.draw(view), ...(coach?.draw(view) ?? [])];
      const { shown, draft } = gestures.draw(view);
      map.draw(shown, { draft, pings });

      sped ||= view.speed > 1;
      const nudge = !sped && !coach;
      $("pace").classList.toggle("nudged", nudge);
      $("nudge").hidden = !nudge;
      write("notice", notice?.until > performance.now() ? notice.words : "");
    }

    function finish(end) {
      link.close();
      listeners.abort();
      cancelAnimationFrame(frame);
      notice = null;
      draw();
      $("confirm").close();
      resolve({ run, mission, view: link.view(), ...end });
    }

    $("coach").hidden = !coach;
    $("abort").textContent = coach ? "Leave" : "Abort";
    write("notice", "Connecting…");
    coach?.begin();
    $("abort").addEventListener("click", () => (coach || !link.view() ? finish({ left: true }) : $("confirm").showModal()), { signal: listeners.signal });
    cockpit.listen($("confirm-no"), "click", () => $("confirm").close());
    cockpit.listen($("confirm-yes"), "click", () => {
      $("confirm").close();
      cockpit.send({ kind: "abort" });
    });
    if (!coach) cockpit.listen(window, "beforeunload", (event) => event.preventDefault());
  });
}
