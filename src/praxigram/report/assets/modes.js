// A slider for one mode of a shape model. Both ends are always drawn, so it also reads in print.
(() => {
  const WIDTH = 320, HEIGHT = 200, MARGIN = 20, SWING_MS = 3000, ARROW = 0.9, GAP = 0.4;
  const LOW = "#b85400", HIGH = "#0072b2", INK = "#1d232a";
  const STYLE = `
    .mode svg { display: block; width: 100%; max-width: 26rem; overflow: visible; font: 10px var(--sans); }
    .mode .controls { display: flex; gap: 0.7rem; align-items: center; }
    .mode input { flex: 1; min-width: 0; height: 2.75rem; margin: 0; padding: 0; border: 0; accent-color: ${INK}; }
    .mode button { min-width: 4rem; min-height: 2.4rem; }
    .mode table { margin-bottom: 0.6rem; font: 0.85rem/1.35 var(--sans); table-layout: fixed; }
    .mode :is(th, td) { overflow: hidden; padding: 0.2rem; text-overflow: ellipsis; }
    .mode tr > :first-child { width: 34%; }
    @media print { .mode .controls { display: none; } }`;

  function add(parent, tag, attributes = {}, text = "") {
    const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
    const child = parent.appendChild(document.createElementNS(space, tag));
    for (const [name, value] of Object.entries(attributes)) child.setAttribute(name, value);
    child.textContent = text;
    return child;
  }

  const signed = (amount) => (amount > 0 ? "+" : amount < 0 ? "−" : "") + Math.abs(amount);
  const valueAt = (extra, amount) => extra.mean + amount * extra.change;
  const withinData = (extra, amount) => Math.min(Math.max(valueAt(extra, amount), extra.range[0]), extra.range[1]);

  // A mode is a straight line and can pass the data's range, as far as a negative speed.
  function written(extra, amount) {
    const value = withinData(extra, amount), beyond = valueAt(extra, amount) - value;
    const digits = { minimumFractionDigits: extra.decimals, maximumFractionDigits: extra.decimals };
    const text = value.toLocaleString("en-GB", { ...digits, signDisplay: "negative" }).replace("-", "−");
    return (beyond < 0 ? "≤ " : beyond > 0 ? "≥ " : "") + text;
  }

  // The points, the arrow's tip and the driver, with y upwards. Each further view lies below.
  function scene(data, amount) {
    const value = (place) => withinData(data.extras[place], amount);
    const points = [], parts = { points };
    let drop = 0;
    data.views.forEach(([across, up], view) => {
      const heights = data.mean.map((point) => point[up]);
      if (view) {
        parts.divide = [0, -drop - GAP / 2];
        drop += Math.max(...heights) + GAP;
      }
      data.mean.forEach((point, at) => points.push([
        point[across] + amount * data.change[at][across],
        point[up] + amount * data.change[at][up] - drop,
      ]));
      drop -= Math.min(...heights);
    });
    if (data.speed !== null) {
      const length = ARROW * value(data.speed) / (2 * data.extras[data.speed].mean);
      const angle = data.heading === null ? 0 : value(data.heading);
      parts.tip = [length * Math.cos(angle), length * Math.sin(angle)];
    }
    if (data.distance !== null) parts.driver = [-0.5 - 0.5 * value(data.distance) / data.extras[data.distance].mean, 0];
    return parts;
  }

  // One scale for all the modes, so that they can be compared.
  function camera(all) {
    const seen = all.flatMap((data) => [-1, -0.5, 0, 0.5, 1].flatMap((part) => {
      const { points, tip, driver } = scene(data, part * data.reach);
      return [...points, tip, driver].filter(Boolean);
    }));
    const [[left, right], [bottom, top]] = [0, 1].map((axis) => {
      const values = seen.map((point) => point[axis]);
      return [Math.min(...values), Math.max(...values)];
    });
    const room = HEIGHT * (all[0].views.length > 1 ? 1.6 : 1);
    const zoom = Math.min((WIDTH - 2 * MARGIN) / (right - left), (room - 2 * MARGIN) / (top - bottom));
    const height = zoom * (top - bottom) + 2 * MARGIN;
    return { height, place: ([x, y]) => [WIDTH / 2 + zoom * (x - (left + right) / 2), MARGIN + zoom * (top - y)] };
  }

  const path = (points) => "M" + points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L");

  function arrow(from, to) {
    const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
    const barb = (turn) => [to[0] - 7 * Math.cos(angle + turn), to[1] - 7 * Math.sin(angle + turn)];
    return path([from, to]) + path([barb(0.45), to, barb(-0.45)]);
  }

  function draw(group, data, amount, place) {
    const { points, tip, driver } = scene(data, amount);
    group.replaceChildren();
    if (data.closed) add(group, "path", { d: path(points.map(place)) + "Z" });
    else for (const [cx, cy] of points.map(place)) add(group, "circle", { cx, cy, r: data.labels.length ? 3 : 1.5 });
    data.rings.forEach((ring, view) => {
      const d = path(ring.map((at) => place(points[view * ring.length + at]))) + "Z";
      add(group, "path", { d, "fill-opacity": 0.07, "stroke-width": 0.8 });
    });
    const solid = { "stroke-dasharray": "none" };
    if (tip) add(group, "path", { d: arrow(place([0, 0]), place(tip)), fill: "none", ...solid });
    if (driver) add(group, "path", { d: `${path([place(driver)])}m-5 0l5 -5l5 5l-5 5Z`, ...solid });
  }

  function picture(root, data, { height, place }) {
    const svg = add(root, "svg", { viewBox: `0 0 ${WIDTH} ${height}`, "aria-hidden": "true" });
    const { points, divide } = scene(data, 0), middle = points.map(place);
    if (divide) add(svg, "path", { d: `M0 ${place(divide)[1]}H${WIDTH}`, stroke: "#d5d9de" });
    for (const [amount, stroke, dashes] of [[-data.reach, LOW, "3 2"], [data.reach, HIGH, "none"]]) {
      const look = { stroke, fill: "none", "stroke-width": 1.3, "stroke-dasharray": dashes };
      draw(add(svg, "g", look), data, amount, place);
      if (data.closed) continue;
      const trails = scene(data, amount).points.map((point, at) => path([middle[at], place(point)]));
      add(svg, "path", { d: trails.join(""), ...look });
    }
    if (data.zoom > 1) add(root, "p", { class: "note" }, `Changes are drawn ${data.zoom} times as large.`);
    const look = { stroke: INK, fill: INK, "fill-opacity": data.closed ? 0.1 : 1, "stroke-width": data.closed ? 2 : 0 };
    const now = add(svg, "g", { class: "now", ...look });
    const names = add(svg, "g", { fill: INK, stroke: "#fff", "stroke-width": 2.5, "paint-order": "stroke", "text-anchor": "middle" });
    data.sides.flat().forEach(([across, up], at) => {
      const [x, y] = middle[at], label = data.labels[at % data.labels.length];
      add(names, "text", { x: x + (10 + 3 * label.length) * across, y: y + 3.5 - 13 * up }, label);
    });
    return now;
  }

  // Gives the cells that follow the slider: the heading, and one for each extra.
  function table(root, data) {
    if (!data.extras.length) return [];
    const body = add(add(root, "table"), "tbody"), head = add(body, "tr");
    add(head, "th", { scope: "col" }, "Slider");
    const heads = [[-data.reach, LOW], [0, INK], [data.reach, HIGH]].map(([amount, colour]) =>
      add(head, "th", { class: "n", scope: "col", style: `color:${colour}` }, signed(amount)));
    return [heads[1], ...data.extras.map((extra) => {
      const row = add(body, "tr");
      add(row, "td", { title: extra.name }, extra.name);
      return [-data.reach, 0, data.reach].map((amount) => add(row, "td", { class: "n" }, written(extra, amount)))[1];
    })];
  }

  function start(root, data, view) {
    root.classList.add("mode");
    const now = picture(root, data, view), controls = add(root, "div", { class: "controls" });
    const slider = add(controls, "input", {
      type: "range", min: -data.reach, max: data.reach, step: 0.1, value: 0, autocomplete: "off",
      "aria-label": `Mode ${data.mode}, in standard deviations`,
    });
    const button = add(controls, "button", { type: "button", class: "button" }, "Play");
    const cells = table(root, data);
    let frame = null;

    function show(amount) {
      draw(now, data, amount, view.place);
      const texts = [signed(Number(amount.toFixed(1))), ...data.extras.map((extra) => written(extra, amount))];
      cells.forEach((cell, at) => (cell.textContent = texts[at]));
      const told = data.extras.map((extra, at) => `${extra.name} ${texts[at + 1]}`);
      slider.setAttribute("aria-valuetext", [texts[0], ...told].join(", "));
    }
    function stop() {
      cancelAnimationFrame(frame);
      frame = null;
      button.textContent = "Play";
      show(slider.valueAsNumber);
    }
    function play() {
      const began = performance.now(), phase = Math.asin(slider.valueAsNumber / data.reach);
      button.textContent = "Pause";
      (function swing() {
        const amount = data.reach * Math.sin(phase + 2 * Math.PI * (performance.now() - began) / SWING_MS);
        slider.value = amount;
        show(amount);
        frame = requestAnimationFrame(swing);
      })();
    }
    slider.addEventListener("input", stop);
    button.addEventListener("click", () => (frame === null ? play() : stop()));
    show(0);
  }

  add(document.head, "style", {}, STYLE);
  const roots = [...document.querySelectorAll('.widget[data-kind="modes"]')];
  const all = roots.map((root) => JSON.parse(root.firstElementChild.textContent));
  const view = camera(all);
  roots.forEach((root, at) => start(root, all[at], view));
})();
