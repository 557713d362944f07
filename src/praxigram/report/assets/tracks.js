"use strict";

// A group's tracks at one moment, beside its measures over time. sections/shape/tracks.py packs them.
function startTracks(widget) {
  const { runs, measures, timeUnit, lengthUnit } = JSON.parse(widget.firstElementChild.textContent);
  const TAIL = 6, MARGIN = 22, LONGEST_PLAY_MS = 30000, FRAMES_PER_SECOND = 25;
  widget.insertAdjacentHTML("beforeend", `
    <div class="controls">
      <select aria-label="Run"></select>
      <button class="button play" type="button">Play</button>
      <input type="range" min="0" step="1" value="0" autocomplete="off" aria-label="Time">
      <output></output>
      <label><input type="checkbox" checked autocomplete="off"> Follow the group</label>
    </div>
    <div class="panes">
      <svg class="arena" role="img" aria-label="Where each individual is"><path class="route"/><g class="dots"/>
        <path class="ruler"/><text class="stamp" x="10"/></svg>
      <div class="series"></div>
    </div>`);
  const part = (selector) => widget.querySelector(selector);
  const set = (element, values) => Object.entries(values).forEach((entry) => element.setAttribute(...entry));
  const [picker, slider, follow, arena] = ["select", '[type="range"]', '[type="checkbox"]', ".arena"].map(part);
  const written = (value, digits) => value.toLocaleString("en-GB", { minimumFractionDigits: digits, maximumFractionDigits: digits });
  // A null breaks the line. Each part starts with a step of no length, so that a lone point shows.
  const line = (points) => points.map((p, i) => (!p ? "" : points[i - 1] ? `L${p}` : `M${p}h0`)).join("");
  const box = (points) => [0, 1].map((d) => points.reduce(([a, b], p) => [Math.min(a, p[d]), Math.max(b, p[d])], [Infinity, -Infinity]));
  runs.forEach((run) => picker.add(new Option(run.name)));
  if (runs.length === 1) picker.style.display = "none";
  const strips = measures.map((measure) => {
    part(".series").insertAdjacentHTML("beforeend", `<div><p><span></span><small></small><b></b></p>
      <svg viewBox="0 0 1000 100" preserveAspectRatio="none" aria-hidden="true"><path/><path class="now"/></svg></div>`);
    const strip = part(".series").lastElementChild;
    strip.querySelector("span").textContent = measure.title;
    return strip;
  });
  part(".series").insertAdjacentHTML("beforeend", '<p class="ends"><span></span><span></span></p>');
  let run, times, moments, route, whole, close, frame = null;

  const share = (k) => (times[k] - times[0]) / (times.at(-1) - times[0] || 1);
  const moment = (time) => Math.max(times.findLastIndex((other) => other <= time), 0);
  const timeText = (k) => (timeUnit === "s" ? `${times[k].toLocaleString("en-GB", { maximumFractionDigits: 2 })} s` : `frame ${times[k]}`);
  const broken = (points, from = 0) =>
    points.flatMap((point, i) => (i && run.series.stretch[from + i] !== run.series.stretch[from + i - 1] ? [null, point] : [point]));

  function choose() {
    run = runs[picker.selectedIndex];
    times = run.series.time;
    moments = times.map((_, k) => run.places.map((own) => (own[2 * k] < 0 ? null : own.slice(2 * k, 2 * k + 2))));
    const mean = (points) => points.length && [0, 1].map((d) => points.reduce((sum, p) => sum + p[d], 0) / points.length);
    route = moments.map((places) => mean(places.slice(0, places.length - run.drivers).filter(Boolean)) || null);
    whole = box(moments.flat().filter(Boolean));
    // The close view keeps one scale, which holds everyone at nine moments in ten.
    const spans = moments.map((places) => Math.max(...box(places.filter(Boolean)).map(([a, b]) => b - a), 1));
    close = 1.3 * spans.sort((a, b) => a - b)[Math.floor(0.9 * spans.length)];
    part(".dots").innerHTML = "<g><path/><circle/><title/></g>".repeat(run.ids.length);
    [...part(".dots").children].forEach((dot, i) => {
      dot.lastChild.textContent = run.ids[i];
      set(dot, { class: i >= run.ids.length - run.drivers ? "chaser" : run.leads[i] ? "leader" : "member" });
    });
    measures.forEach(({ name, share: isShare, decimals }, m) => {
      const values = run.series[name], top = isShare ? 1 : Math.max(...values);
      const points = values.map((value, k) => (value === null ? null : [1000 * share(k), 98 - (96 * value) / (top || 1)]));
      set(strips[m].querySelector("path"), { d: line(broken(points)) });
      strips[m].querySelector("small").textContent = `0 to ${written(top, isShare ? 0 : decimals)}`;
    });
    [...part(".ends").children].forEach((end, side) => (end.textContent = timeText(side * (times.length - 1))));
    slider.max = times.length - 1;
    slider.value = Math.min(TAIL, times.length - 1);
    stop();
  }

  function draw() {
    const k = slider.valueAsNumber, [width, height] = [arena.clientWidth, arena.clientHeight];
    part("output").textContent = timeText(k);
    set(slider, { "aria-valuetext": timeText(k) });
    measures.forEach(({ name, decimals }, m) => {
      const value = run.series[name][k];
      strips[m].querySelector("b").textContent = value === null ? "–" : written(value, decimals);
      set(strips[m].querySelector(".now"), { d: `M${1000 * share(k)},0V100` });
    });
    if (!width) return;
    const fitting = (spans) => Math.min((width - 2 * MARGIN) / (spans[0] || 1), (height - 2 * MARGIN) / (spans[1] || 1));
    const wide = fitting(whole.map(([a, b]) => b - a)), near = fitting([close, close]);
    const following = follow.checked && near > wide && moments[k].some(Boolean), scale = following ? near : wide;
    const middle = (following ? box(moments[k].filter(Boolean)) : whole).map(([a, b]) => (a + b) / 2);
    const seen = (p) => p && [width / 2 + scale * (p[0] - middle[0]), height / 2 - scale * (p[1] - middle[1])];
    set(part(".route"), { d: line(broken(route.map(seen))) });
    const from = Math.max(k - TAIL, 0);
    [...part(".dots").children].forEach((dot, i) => {
      const tail = moments.slice(from, k + 1).map((places) => seen(places[i])), [cx, cy] = tail.at(-1) ?? [0, 0];
      set(dot, { visibility: tail.at(-1) ? "visible" : "hidden" });
      set(dot.children[0], { d: line(broken(tail, from)) });
      set(dot.children[1], { cx, cy, r: run.ids.length > 40 ? 3 : 4.5 });
    });
    const room = ((width / 4) * run.cell) / scale, power = 10 ** Math.floor(Math.log10(room));
    const length = power * ([5, 2].find((digit) => digit * power <= room) ?? 1);
    set(part(".ruler"), { d: `M10,${height - 10}h${(scale * length) / run.cell}` });
    set(part(".stamp"), { y: height - 16 });
    part(".stamp").textContent = `${length.toLocaleString("en-GB", { maximumSignificantDigits: 1 })} ${lengthUnit}`;
  }

  function stop() {
    cancelAnimationFrame(frame);
    frame = null;
    part(".play").textContent = "Play";
    draw();
  }

  // A short run plays at its own pace, and a long one is sped up.
  function play() {
    const span = times.at(-1) - times[0], began = performance.now();
    const first = times[slider.valueAsNumber % (times.length - 1)];
    const pace = Math.max((timeUnit === "s" ? 1 : FRAMES_PER_SECOND) / 1000, span / LONGEST_PLAY_MS);
    part(".play").textContent = "Pause";
    (function advance() {
      slider.value = moment(first + pace * (performance.now() - began));
      if (slider.valueAsNumber === times.length - 1) return stop();
      draw();
      frame = requestAnimationFrame(advance);
    })();
  }

  part(".series").addEventListener("click", (event) => {
    const { left, width } = part(".series").getBoundingClientRect();
    slider.value = moment(times[0] + ((event.clientX - left) / width) * (times.at(-1) - times[0]));
    stop();
  });
  part(".play").addEventListener("click", () => (frame === null ? play() : stop()));
  picker.addEventListener("change", choose);
  slider.addEventListener("input", stop);
  follow.addEventListener("change", draw);
  choose();
  new ResizeObserver(draw).observe(arena);
}

document.querySelectorAll('.widget[data-kind="tracks"]').forEach(startTracks);
