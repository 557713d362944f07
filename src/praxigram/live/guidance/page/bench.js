// The operator's screen. The server decides what to say; this only draws it.
import { $, api, element, handler, listed, write } from "/shared/common.js";
import { showPicture } from "./picture.js";

export const RETRY_MS = 2000;
// The default limit of a double click on Windows and macOS. Phones allow less.
const DOUBLE_TAP_MS = 500;
const LONG_NAME = 28;
const LEVELS = {
  novice: "Every step in detail",
  intermediate: "Every step, with details of the hard ones",
  expert: "Only the hard steps",
};
const BASES = {
  assumed: () => "This adapts as you work.",
  estimated: (level) => `Your times and slips so far suggest: ${level}.`,
  stated: () => "Chosen for this session.",
};
const TIMINGS = { before: "Details come before each step.", during: "Details come during each step.", both: "" };
const MISTAKES = { order: "Out of order", repeat: "Repeated", unknown: "Not part of this task" };

function heading({ advice, finished, skipped, current }) {
  if (advice?.prompt) return ["prompt", advice.moment === "before" ? "Not sure? This comes next" : "Need a hand with this?", advice.step];
  if (advice) return [advice.detail, (advice.moment === "before" ? "Next" : "Now") + (advice.hard ? " · a hard step" : ""), advice.step];
  if (finished) return skipped.length ? ["quiet", "End of the run", "Not quite complete"] : ["finished", "End of the run", "All done"];
  return ["quiet", current ? `Now · ${current}` : "Nothing to add", "Carry on"];
}

function drawCard(view) {
  const [tone, cue, headline] = heading(view);
  $("card").className = tone;
  write("cue", cue);
  write("headline", headline);
  $("headline").classList.toggle("long", headline.length > LONG_NAME);
  write("words", view.advice?.text ?? "");
  write("hints", view.advice?.hints.join(" ") ?? "");
  showPicture($("picture"), view.task, view.advice?.step, view.advice?.picture);
}

function drawWarning({ skipped, mistake }) {
  $("warning").hidden = !skipped.length && !mistake;
  const slip = mistake ? `${MISTAKES[mistake.kind] ?? "Check this"}: ${mistake.step}` : "";
  const title = skipped.length ? `Skipped: ${listed(skipped, skipped.join("").length > 2 * LONG_NAME ? 1 : 6)}` : slip;
  write("warning-title", title);
  $("warning").classList.toggle("long", title.length > LONG_NAME);
  write("warning-reason", mistake?.reason ?? "");
}

function drawChoices(view, send) {
  const { current, replay, finished, skipped, expected, undo } = view;
  const coming = finished ? [] : expected.filter(([, chance], rank) => !rank || chance >= 0.1).map(([step]) => step);
  const steps = replay !== null ? coming : current !== null ? [current] : [...new Set([...coming.slice(0, 1), ...skipped.slice(0, 2), ...coming])].slice(0, 3);
  write("choices-title", !steps.length ? "" : replay !== null ? "Can come next" : "Tap when done");
  $("next").classList.toggle("long", steps.some((step) => step.length > LONG_NAME));
  // Buttons stay in place where they can, so that a push does not swallow a tap or the focus.
  const buttons = [...$("next").children];
  steps.forEach((step, rank) => {
    const button = buttons[rank] ?? $("next").appendChild(element("button", ""));
    if (button.textContent !== step) button.textContent = step;
    button.className = rank || replay !== null ? "" : "primary";
    button.disabled = replay !== null;
    button.onclick = send({ event: "done", step });
  });
  buttons.slice(steps.length).forEach((button) => button.remove());
  $("others").hidden = $("restart").hidden = replay !== null;
  $("finish").hidden = replay !== null || finished;
  write("undo", undo ? `Undo “${undo.step ?? $(undo.event).textContent}”` : "");
}

function drawProgress({ count, recent, current, mistakes, remaining, skill, timing }) {
  const first = count - recent.length + 1;
  $("trail").start = first;
  $("trail").replaceChildren(...recent.map((step, place) => {
    const item = element("li", step, { className: current !== null && first + place === count ? "current" : "" });
    const mistake = mistakes.find(({ number }) => number === first + place);
    if (mistake) item.append(element("small", (MISTAKES[mistake.kind] ?? mistake.kind).toLowerCase(), { title: mistake.reason }));
    return item;
  }));
  const few = remaining.join("").length < 4 * LONG_NAME;
  const left = few ? listed(remaining) : `${remaining.length} ${remaining.length === 1 ? "step" : "steps"}`;
  write("remaining", remaining.length ? `Still to do: ${left}.` : "");
  write("level", LEVELS[skill.level]);
  write("manner", `${BASES[skill.basis](skill.level)} ${TIMINGS[timing]}`);
}

function drawRisk({ risk }) {
  $("outlook").hidden = risk === null;
  if (risk === null) return;
  $("risk-meter").value = risk;
  write("risk", `${Math.min(Math.max(Math.round(100 * risk), 1), 99)}%`);
}

// Shows a session until the function that it returns is called, which leaves nothing of it in the page.
export function openBench(id, model) {
  const blank = $("bench").cloneNode(true);
  let socket, retry, shown, pause, resting = false, open = true;

  // The second tap of a double tap would land on whatever the first one brought under the finger.
  function rest(on) {
    resting = on;
    for (const button of $("bench").querySelectorAll("button")) button.ariaDisabled = on;
  }

  function restBriefly() {
    clearTimeout(pause);
    rest(true);
    pause = setTimeout(rest, DOUBLE_TAP_MS, false);
  }

  const tap = (action) => (event) => resting || handler(action)(event);

  // With the revision, the server refuses a tap that was meant for a view that has since changed.
  const send = (event) => tap(async () => {
    rest(true);
    try {
      draw(await api("POST", `sessions/${id}/events`, { ...event, revision: shown.revision }));
    } catch (error) {
      if (open && (!error.status || error.status === 409)) connect();
      throw error;
    } finally {
      if (open) restBriefly();
    }
    $("others").open = false;
    scrollTo(0, 0);
  });

  function draw(view) {
    if (!open || view.revision < shown?.revision) return;
    if (!shown) {
      const steps = model.tasks.find(({ task }) => task === view.task)?.steps ?? [];
      $("all-steps").replaceChildren(...steps.map(({ step }) => element("button", step, { onclick: send({ event: "done", step }) })));
    }
    shown = view;
    write("who", [view.operator, view.task, view.replay !== null && `replay of run ${view.replay}`].filter(Boolean).join(" · "));
    drawCard(view);
    drawWarning(view);
    drawChoices(view, send);
    drawProgress(view);
    drawRisk(view);
    if ($("bench").hidden) restBriefly();
    else rest(resting);
    $("bench").hidden = false;
  }

  function disconnect() {
    clearTimeout(retry);
    if (socket) socket.onclose = socket.onmessage = null;
    socket?.close();
  }

  function connect() {
    disconnect();
    const own = socket = new WebSocket(`ws://${location.host}/api/sessions/${id}/socket`);
    socket.onmessage = ({ data }) => {
      if ($("bench").hidden) write("problem", "");
      draw(JSON.parse(data));
    };
    socket.onclose = async () => {
      // Old advice is worse than none.
      $("bench").hidden = true;
      write("problem", "The connection to the guide is lost. Every step that it showed is saved. Trying again…");
      retry = setTimeout(connect, RETRY_MS);
      const ended = await api("GET", `sessions/${id}`).then(() => false, (error) => error.status === 404);
      if (!open || !ended || socket !== own) return;
      close();
      write("problem", "This session has ended.");
      $("problem").append(" ", element("a", "Start another", { href: "#" }));
    };
  }

  function close() {
    if (!open) return;
    open = false;
    disconnect();
    clearTimeout(pause);
    window.ononline = document.onvisibilitychange = null;
    $("bench").replaceWith(blank);
  }

  for (const event of ["finish", "restart", "undo"]) $(event).onclick = send({ event });
  $("leave").onclick = tap(async () => {
    const { operator, task, replay } = shown;
    if (replay === null && !confirm(`End the session of ${operator} at “${task}”? It ends on every screen, and cannot be resumed. Its steps stay in the record.`)) return;
    await api("DELETE", `sessions/${id}`);
    close();
    location.replace("#");
  });
  // A tablet that has slept may hold a dead connection without knowing it.
  window.ononline = document.onvisibilitychange = () => document.hidden || connect();
  connect();
  return close;
}
