import { fetchRun } from "./runs.js";

const CHUNK = 100;
const LOOK_AHEAD = 50;
const MOST_KEPT = 2000;
const GAP_MS = 250;
const RETRY_MS = 2000;

// The views of a run, fetched one request at a time, and no more often than the server allows.
// `tell` is called after each request, with the words of its failure or "".
export function createViews(last, tell) {
  const kept = new Map();
  let busy = false;
  let wanted;

  function missing({ tick, every, playing }) {
    for (let step = 0; step <= (playing ? LOOK_AHEAD : 0); step++) {
      const start = Math.min(tick + step * every, last);
      if (kept.has(start)) continue;
      return { start, every, count: playing ? Math.min(CHUNK, Math.floor((last - start) / every) + 1) : 1 };
    }
  }

  async function fill() {
    const range = !busy && missing(wanted);
    if (!range) return;
    busy = true;
    let wait = GAP_MS;
    try {
      const { views } = await fetchRun(`views?${new URLSearchParams(range)}`);
      views.forEach((view, index) => kept.set(range.start + index * range.every, view));
      for (const tick of kept.keys()) if (kept.size > MOST_KEPT) kept.delete(tick);
      tell("");
    } catch (error) {
      wait = RETRY_MS;
      if (error.status !== 429) tell(error.message);
    }
    setTimeout(() => {
      busy = false;
      fill();
    }, wait);
  }

  // The view at a tick, if it is here. While playing, every `every`th after it is fetched too.
  return (tick, every, playing) => {
    wanted = { tick, every, playing };
    fill();
    return kept.get(tick);
  };
}
