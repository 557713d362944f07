// Walks through the lessons. It outlasts a flight: if one ends early, the next takes up the same step.

import { $, write } from "/shared/common.js";
import { LESSONS } from "./lessons.js";

export function createCoach() {
  const seen = new Set();
  let [step, restartedAt, flights, lit] = [0, null, 0];
  const finished = () => step >= LESSONS.length;

  function light(control) {
    if (control !== lit) lit?.classList.remove("coached");
    (lit = control)?.classList.add("coached");
  }

  function begin() {
    if (flights++) restartedAt = step;
    document.querySelector(".coached")?.classList.remove("coached");
    $("coach-skip").onclick = () => step++;
  }

  function hear(view, events) {
    for (const { kind, label } of events) seen.add(kind).add(label);
    while (!finished() && view.uavs.length && LESSONS[step].done(view, seen)) step++;
  }

  // Gives the places to point at.
  function draw(view) {
    if (finished() || view.outcome) {
      light(null);
      return [];
    }
    const lesson = LESSONS[step];
    const { words, control, place } = lesson.needs.find((need) => !need.holds(view)) ?? lesson;
    const fresh = restartedAt === step && view.selected === null;
    write("coach-step", `Step ${step + 1} of ${LESSONS.length}`);
    write("coach-words", fresh ? `That flight ended, so here is a new one. ${words}` : words);
    light(control && document.querySelector(control));
    return place ? [{ key: "coach", ...place(view) }] : [];
  }

  return { begin, hear, draw, finished };
}
