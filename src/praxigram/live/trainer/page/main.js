// Leads a trainee from screen to screen: joining, the lobby, a briefing and the flight.

import { $, api, handler, write } from "/shared/common.js";
import { createCoach } from "./coach.js";
import { fly } from "./flight.js";
import { fillBriefing, fillLobby } from "./lobby.js";
import { runAddress } from "./runs.js";
import { counted, outcomeWords } from "./words.js";

let setup, me, chosen;

function show(screen) {
  for (const section of document.querySelectorAll("main > section")) section.hidden = section.id !== screen;
  document.body.className = screen;
  $("sign-out").hidden = screen === "join";
  if (["briefing", "flight"].includes(screen) && !history.state) history.pushState("beyond the lobby", "");
  scrollTo(0, 0);
}

// The browser's Back button leaves a briefing, and in flight does what Abort or Leave does.
function goBack() {
  if (history.state) return;
  if (!$("briefing").hidden) show("lobby");
  else if (!$("flight").hidden) {
    show("flight");
    $("abort").click();
  }
}

function askName() {
  sessionStorage.clear();
  $("join-form").reset();
  $("personal-code-field").hidden = true;
  show("join");
  $("name").focus();
}

async function join() {
  const typed = (id) => $(id).value.trim() || undefined;
  try {
    const details = { name: $("name").value, join_code: typed("join-code"), personal_code: typed("personal-code") };
    sessionStorage.token = (await api("POST", "join", details)).token;
  } catch (error) {
    const field = error.answer?.needs?.replace("_", "-");
    if (field) {
      $(`${field}-field`).hidden = false;
      $(field).focus();
    }
    throw error;
  }
  await enterLobby();
}

async function enterLobby() {
  delete sessionStorage.instructsWith;
  setup = await api("GET", "setup");
  $("instructor").hidden = setup.classroom;
  $("join-code-field").hidden = !setup.classroom;
  if (!sessionStorage.token) return askName();
  try {
    me = await api("GET", "me");
    fillLobby(me, setup.missions, brief);
    show("lobby");
  } catch (error) {
    if (error.status !== 401) throw error;
    askName();
    write("problem", "You are no longer signed in. Join again under the same name: your runs are kept.");
  }
}

async function leaveFlight() {
  try {
    await enterLobby();
  } catch (error) {
    show("lobby");
    throw error;
  }
}

function brief(mission) {
  chosen = mission;
  fillBriefing(mission, me.paused);
  show("briefing");
  $("start").focus({ preventScroll: true });
}

// Resolves when the message has been read.
function announce(title, words, next) {
  write("ending-title", title);
  write("ending-words", words);
  write("ending-next", next);
  $("ending").showModal();
  return new Promise((resolve) => $("ending").addEventListener("close", resolve, { once: true }));
}

async function explainFailure({ error, run }) {
  const kept = run ? " All that you did until then is saved." : "";
  const title = error ? "The flight cannot go on" : "The connection was lost";
  await announce(title, (error ?? "The server no longer answers.") + kept, "Back to the missions");
}

async function flyMission(request) {
  show("flight");
  const end = await fly(request);
  if (end.outcome) {
    const { mission, view } = end;
    const found = view.areas.filter((area) => area.target).length;
    const summary = `You found ${found} of ${counted(mission.targets, "target")} and kept ${view.uavs.length} of ${counted(mission.uavs, "UAV")} flying.`;
    if (end.outcome !== "aborted") await announce(outcomeWords(end.outcome), summary, "See your debrief");
    return location.assign(runAddress("debrief", { run: end.run }));
  }
  if (!end.left) await explainFailure(end);
  await leaveFlight();
}

async function takeTutorial() {
  show("flight");
  const coach = createCoach();
  let end;
  do {
    end = await fly({ tutorial: true }, coach);
  } while (end.outcome && !coach.finished());
  if (coach.finished()) {
    sessionStorage.tutored = true;
    const words = "Missions add more UAVs, failing sensors and danger areas. Each alert tells you what to do, and you can always slow the clock to think.";
    await announce("You are ready to fly", words, "Choose a mission");
  } else if (!end.left) await explainFailure(end);
  await leaveFlight();
}

$("join-form").onsubmit = handler(join);
$("sign-out").onclick = handler(askName);
$("tutorial").onclick = handler(takeTutorial);
$("start").onclick = handler(() => flyMission({ mission: chosen.name }));
$("go-on").onclick = handler(() => flyMission({ resume: me.paused.run }));
$("back").onclick = handler(() => show("lobby"));
$("ending-next").onclick = () => $("ending").close();
addEventListener("popstate", goBack);
handler(async () => {
  await enterLobby();
  // A reload in mid-mission goes straight back to the flight.
  if (me?.paused && me.paused.run === sessionStorage.flying) await flyMission({ resume: me.paused.run });
})();
