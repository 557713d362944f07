import { $, element, handler, write } from "/shared/common.js";
import { keyItems, metricRow } from "./debrief-metrics.js";
import { holding } from "./keyed.js";
import { fetchRun, instructing, pointHome, run, runAddress } from "./runs.js";
import { clock, counted, title } from "./words.js";

const LEAD_IN = 2; // Seconds of replay before the moment in question.

function replayLink(text, time) {
  return element("a", text, { href: runAddress("replay", { run, t: Math.max(0, Math.floor(time - LEAD_IN)) }) });
}

function adviceCard(advice) {
  const link = replayLink(advice.time ? `Watch it at ${clock(advice.time)}` : "Watch from the start", advice.time);
  const next = holding("p", "", element("strong", "Next time. "), advice.do);
  return holding("li", "card", element("h3", advice.title), element("p", advice.happened), next, link);
}

const VERDICTS = {
  answered: ["Answered", "good"],
  "partly answered": ["Partly answered", "warn"],
  tried: ["Edited, but not enough", "warn"],
  "made worse": ["An edit led into it", "bad"],
  unanswered: ["Not answered", "bad"],
  "no need": ["Needed no edit", "plain"],
  "no time": ["Over too soon", "plain"],
};

function alertRow(alert) {
  const [words, tone] = VERDICTS[alert.verdict];
  const name = title(alert.label) + (alert.uav ? `: ${alert.uav}` : "");
  return holding(
    "li",
    "",
    replayLink(clock(alert.time), alert.time),
    holding("div", "", element("strong", name), element("p", alert.situation, { className: "note" })),
    holding("div", "", element("strong", words, { className: tone }), element("p", alert.response)),
    element("p", alert.result, { className: alert.lost.length ? "bad" : "" }),
  );
}

function showAlerts(alerts) {
  const note = `${counted(alerts.length, "alert")}. Each is judged by all that you did while it lasted. An answer is an edit that did what the alert called for. Click a time to watch it.`;
  write("alerts-note", alerts.length ? note : "No alert came before the run stopped.");
  $("alerts").replaceChildren(...alerts.map(alertRow));
}

function showMetrics({ excluded, outcomes, metrics, comparison }) {
  const counts = outcomes.some((outcome) => outcome.value !== null);
  $("result").hidden = !counts;
  $("measured").hidden = Boolean(excluded);
  if (excluded) {
    const effect = counts ? "but its result counts" : "so it counts in no comparison";
    write("excluded", `This run has no metrics (${excluded}), ${effect}. The rest of this page still holds.`);
  }
  if (!counts) return;
  write("comparison", `${comparison.class.words} ${comparison.earlier.words}`);
  $("key").replaceChildren(...keyItems(comparison));
  $("outcomes").replaceChildren(...outcomes.map(metricRow));
  if (!excluded) $("metrics").replaceChildren(...metrics.map(metricRow));
}

function showProfile(profile) {
  $("profile").hidden = !profile;
  if (!profile) return;
  write("profile-name", profile.name?.replace(/^./u, (first) => first.toUpperCase()) ?? "No profile fits");
  write("profile-words", profile.words);
  write("profile-cautions", ["A profile describes a way of flying and is not a mark.", ...profile.cautions].join(" "));
}

function show(debrief) {
  const { entry } = debrief;
  write("heading", `Debrief: ${title(entry.task)}`);
  write("who", `${entry.operator}, run ${entry.trial}`);
  write("summary", debrief.summary);
  write("progress", debrief.progress.words);
  $("progress").className = { better: "good", worse: "bad" }[debrief.progress.change] ?? "";
  $("replay").href = runAddress("replay", { run });
  $("again").hidden = instructing();
  write("no-replay", debrief.no_replay ? `There is no advice or review of alerts. ${debrief.no_replay}` : "");
  $("practise-section").hidden = $("alerts-section").hidden = Boolean(debrief.no_replay);
  $("practise").replaceChildren(...debrief.practise.map(adviceCard));
  showMetrics(debrief);
  showProfile(debrief.profile);
  showAlerts(debrief.alerts);
  $("debrief").hidden = false;
}

pointHome();
await handler(async () => show(await fetchRun("debrief")))();
$("waiting").hidden = true;
