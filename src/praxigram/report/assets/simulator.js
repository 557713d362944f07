"use strict";

// The rules of shapes/motion/dynamics.py. A test holds the two together.
const flockModel = (() => {
  const TINY = 1e-150;
  const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  const wrapped = (angle) => angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
  const influence = (square, reach) => Math.max(1 - square / reach ** 2, 0) ** 2;
  const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  const bearing = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]);
  const along = ([x, y], angle, length) => [x + length * Math.cos(angle), y + length * Math.sin(angle)];
  const turned = ([x, y], a) => [x * Math.cos(a) - y * Math.sin(a), x * Math.sin(a) + y * Math.cos(a)];

  function travel({ course: c, walls }, state, driver) {
    const [x, y] = state.centre;
    let [vx, vy] = state.velocity;
    const square = (x - driver[0]) ** 2 + (y - driver[1]) ** 2;
    const felt = influence(square, c.reach), soft = 1 / Math.sqrt(square + c.core ** 2);
    const ux = (x - driver[0]) * soft, uy = (y - driver[1]) * soft;
    const run = driver.map((value, d) => (value - state.driver[d]) / c.step);
    const gain = felt * (c.push + c.startle * felt ** 3 + c.rush * clamp(run[0] * ux + run[1] * uy, 0, c.driver_speed));
    const adapted = state.cruise.map((value, d) => value + c.adapt * (state.velocity[d] - value));
    const kept = c.pace / ((1 - c.settle) * c.pace + c.settle * Math.hypot(...adapted) + TINY);
    const cruise = adapted.map((value) => kept * value);
    const taken = c.match * Math.min(c.driver_speed / (Math.hypot(...run) + TINY), 1);
    const drawn = Math.min(c.pull * (1 / soft - c.gap), 2 * c.top_speed);
    const surge = [ux, uy].map((u, d) => {
      const wish = (1 - c.caution * felt) * cruise[d] + taken * run[d] - drawn * u;
      return state.surge[d] + c.response * (gain * u + c.drag * wish - state.surge[d]);
    });
    const sideways = c.steer * felt * (vy * ux - vx * uy);
    [vx, vy] = [(1 - c.drag) * (vx + sideways * uy) + surge[0], (1 - c.drag) * (vy - sideways * ux) + surge[1]];
    for (const [nx, ny, offset] of walls) {
      const near = clamp(1 - (offset - x * nx - y * ny) / c.margin, 0, 1);
      const lost = c.brake * near * Math.max(vx * nx + vy * ny, 0);
      vx -= lost * nx;
      vy -= lost * ny;
    }
    const cut = Math.min(Math.max(c.top_speed, Math.hypot(...cruise)) / Math.hypot(vx, vy), 1);
    [vx, vy] = [vx * cut, vy * cut];
    return { centre: [x + c.step * vx, y + c.step * vy], velocity: [vx, vy], surge, cruise, driver };
  }

  function area(points) {
    const cross = ([x, y], i) => x * points.at(i - 1)[1] - y * points.at(i - 1)[0];
    return Math.abs(points.reduce((sum, point, i) => sum + cross(point, i), 0)) / 2;
  }

  function shaped(form, state, facing, scores) {
    const points = form.mean.map((point, i) =>
      point.map((value, d) => form.modes.reduce((sum, mode, m) => sum + scores[m] * mode.axis[i][d], value)),
    );
    const free = area(points), held = free && clamp(free, ...form.areas), scale = free ? Math.sqrt(held / free) : 1;
    const outline = points.map((point) => turned(point, facing).map((value, d) => state.centre[d] + scale * value));
    return { ...state, facing, scores, outline, area: held };
  }

  function start({ course, form, home }, driver, velocity = [0, 0]) {
    const [surge, cruise] = [course.drag, course.persistence].map((share) => velocity.map((value) => share * value));
    const state = { centre: home, velocity, surge, cruise, driver };
    return shaped(form, state, bearing(driver, home), form.modes.map(() => 0));
  }

  function step(model, state, driver) {
    const { course, form } = model, next = travel(model, state, driver), gap = distance(driver, next.centre);
    const swing = gap < course.reach ? wrapped(bearing(driver, next.centre) - state.facing) : 0;
    const facing = state.facing + clamp(swing, -form.turn, form.turn);
    const own = turned(next.velocity, -facing).map((value) => value / course.top_speed);
    const causes = [1, influence(gap ** 2, course.reach), ...own, Math.hypot(...own)];
    const scores = form.modes.map((mode, m) => {
      const target = causes.reduce((sum, cause, i) => sum + cause * mode.target[i], 0);
      return clamp(state.scores[m] + mode.rate * (target - state.scores[m]), -mode.limit, mode.limit);
    });
    return shaped(form, next, facing, scores);
  }

  // A post is a place to stand: an angle from straight behind the group, and a share of the reach.
  // A leader's posts lie in front of the group, and come nearer, so that it can stop.
  const POSTS = [1.1, 0.85, 0.65, 0.45, 0.25].flatMap((far) => [0, 0.4, -0.4, 0.9, -0.9].map((side) => [side, far]));
  const LOOK_AHEAD = 40;

  // The driver goes round the group and not through it, which would send it the wrong way.
  function towardsPost({ course, behaviour }, { centre, driver }, goal, [side, far]) {
    const stride = Math.max(course.driver_speed, 1.5 * course.top_speed) * course.step;
    const radius = distance(centre, driver), angle = bearing(centre, driver);
    const leads = behaviour === "following", from = leads ? bearing(centre, goal) : bearing(goal, centre);
    const wanted = leads ? Math.min(far * course.reach, course.gap + far * distance(centre, goal)) : far * course.reach;
    const round = wrapped(from + side - angle), out = wanted - radius;
    const share = Math.min(stride / Math.hypot(round * radius, out), 1);
    return along(centre, angle + share * round, radius + share * out);
  }

  // Roll the model out for every post, and keep the plan that holds the group nearest the goal.
  function plan(model, state, goal) {
    const plans = POSTS.map((post) => {
      const states = [];
      for (let now = state; states.length < LOOK_AHEAD; states.push(now)) {
        now = travel(model, now, towardsPost(model, now, goal, post));
      }
      return { states, cost: states.reduce((sum, now, k) => sum + (k + 1) * distance(now.centre, goal), 0) };
    });
    return plans.reduce((best, other) => (other.cost < best.cost ? other : best)).states;
  }

  return { start, step, plan, clamp, distance };
})();

function startSimulator(widget) {
  const { clamp, distance } = flockModel;
  const { model, labels, millisecondsPerStep } = JSON.parse(widget.firstElementChild.textContent);
  const { course, home, behaviour } = model;
  const pushed = behaviour === "resting" || behaviour === "travelling", led = behaviour === "following";
  widget.insertAdjacentHTML("beforeend", `
    <div class="controls">
      <button class="button pilot" type="button" aria-pressed="false">Autopilot</button>
      <button class="button reset" type="button">Reset</button>
      <span>Speed <b class="speed"></b> &emsp; Area <b class="area"></b></span>
    </div>
    <svg class="arena" tabindex="0" role="application">
      <path class="grid"/><polygon class="fence"/><circle class="reach"/><polyline class="trail"/>
      <g class="goal"><circle/><text>goal</text></g><polyline class="plan"/>
      <polygon class="flock"/><path class="velocity"/><text class="members"/>
      <g class="driver"><circle r="7"/><text y="-13"/></g>
      <text class="stamp" x="10" y="20">A model, not a recording</text><text class="stamp scale" x="10"/>
    </svg>
    <p class="note hint" aria-live="polite"></p>`);
  const part = (selector) => widget.querySelector(selector);
  const set = (selector, values) => Object.entries(values).forEach((entry) => part(selector).setAttribute(...entry));
  const write = (selector, text) => part(selector).textContent === text || (part(selector).textContent = text);
  const arena = part(".arena");
  arena.setAttribute("aria-label", "Arena. The arrow keys move the driver, or the goal under autopilot.");
  if (!pushed) set(".reach", { visibility: "hidden" });
  if (!pushed && !led) part(".pilot").style.display = "none";
  write(".members", labels.members);
  write(".driver text", labels.driver);

  const size = Math.sqrt(model.form.areas[1]);
  const span = Math.max(2.2 * course.reach, 5 * size), goalRadius = span / 16;
  const cell = 10 ** Math.round(Math.log10(span / 8));
  const fence = model.walls.map(([ax, ay, a], i) => {
    const [bx, by, b] = model.walls.at(i - 1), cross = ax * by - ay * bx;
    return [(a * by - b * ay) / cross, (b * ax - a * bx) / cross];
  });
  const mix = (a, b, share) => a.map((value, d) => value + share * (b[d] - value));
  const zoom = () => Math.min(arena.clientWidth, arena.clientHeight) / span;
  const halfView = () => [arena.clientWidth, arena.clientHeight].map((pixels) => pixels / 2 / zoom());
  const within = (point, middle, share) => halfView().map((h, d) => clamp(point[d], middle[d] - share * h, middle[d] + share * h));
  const figure = (value, most) => value.toFixed(clamp(2 - Math.floor(Math.log10(most || 1)), 0, 12));
  let before, state, driver, goal, camera, trail, planned, piloted, owed, lastTime, frame;

  function reset() {
    driver = [home[0] - (led ? Math.max(course.gap, course.core) : 1.01 * course.reach), home[1]];
    goal = [home[0] + 0.27 * span, home[1] + 0.18 * span];
    // Where there is a boundary, the first goal must lie well inside it.
    for (const [nx, ny, offset] of model.walls) {
      const room = 0.6 * (offset - nx * home[0] - ny * home[1]), out = nx * (goal[0] - home[0]) + ny * (goal[1] - home[1]);
      if (out > room) goal = mix(home, goal, room / out);
    }
    before = state = flockModel.start(model, driver, [course.persistence ? course.pace : 0, 0]);
    [camera, trail, owed] = [home, [], 0];
    pilot(false);
  }

  function pilot(on) {
    [piloted, planned] = [on, []];
    set(".pilot", { "aria-pressed": on });
    draw();
  }

  function advance() {
    if (piloted) {
      planned = flockModel.plan(model, state, goal);
      driver = planned[0].driver;
    }
    [before, state] = [state, flockModel.step(model, state, driver)];
    trail = [...trail.slice(-100), before.centre];
  }

  // The model moves in steps, so each picture lies between the last two states.
  function draw() {
    const [width, height, scale] = [arena.clientWidth, arena.clientHeight, zoom()];
    if (!scale) return;
    const now = (name) => mix(before[name], state[name], owed);
    const centre = now("centre"), velocity = now("velocity"), chaser = piloted ? now("driver") : driver;
    camera = within(camera, centre, 0.7);
    const seen = ([x, y]) => [width / 2 + scale * (x - camera[0]), height / 2 - scale * (y - camera[1])];
    const line = (points) => ({ points: points.map(seen).join(" ") });
    const moved = (point) => ({ transform: `translate(${seen(within(point, camera, 1))})` });
    const outline = before.outline.map((point, i) => mix(point, state.outline[i], owed));

    const [left, top] = seen(camera.map((value) => cell * Math.round(value / cell))), gap = cell * scale;
    const ticks = (at, end) => Array.from({ length: end / gap + 1 }, (_, i) => (at % gap) + i * gap);
    const grid = [...ticks(left, width).map((x) => `M${x},0V${height}`), ...ticks(top, height).map((y) => `M0,${y}H${width}`)];
    set(".grid", { d: grid.join("") });
    set(".fence", line(fence));
    set(".trail", line([...trail, centre]));
    set(".plan", line(planned.map((later) => later.centre)));
    set(".flock", line(outline));
    set(".reach", { cx: seen(chaser)[0], cy: seen(chaser)[1], r: scale * course.reach });
    set(".driver", moved(chaser));
    set(".goal", { ...moved(goal), visibility: piloted ? "visible" : "hidden" });
    set(".goal circle", { r: scale * goalRadius });
    set(".goal text", { y: -scale * goalRadius - 6 });
    set(".members", { x: seen(centre)[0], y: Math.max(...outline.map((point) => seen(point)[1])) + 15 });
    const speed = Math.hypot(...velocity), length = (0.22 * span * scale * speed) / course.top_speed, head = Math.min(length / 2, 7);
    set(".velocity", {
      d: `M0,0H${length}m${-head},${-head / 1.5}l${head},${head / 1.5}l${-head},${head / 1.5}`,
      transform: `translate(${seen(centre)}) rotate(${(-180 / Math.PI) * Math.atan2(velocity[1], velocity[0])})`,
    });
    set(".scale", { y: height - 10 });
    write(".scale", `One square is ${cell.toLocaleString("en-GB", { maximumSignificantDigits: 1 })} across`);
    write(".speed", `${figure(speed, course.top_speed)} per ${labels.time}`);
    write(".area", figure(before.area + owed * (state.area - before.area), model.form.areas[1]));
    write(".hint", hint(distance(centre, goal) < goalRadius));
  }

  function hint(arrived) {
    if (!piloted) return "Move the driver with the mouse, a finger or the arrow keys.";
    return `${arrived ? "The group is at the goal." : "The autopilot is driving."} Click, tap or use the arrow keys to move the goal.`;
  }

  function tick(time) {
    // After a pause the group carries on from where it was, and does not catch up.
    owed += Math.min(time - (lastTime ?? time), 250) / millisecondsPerStep;
    lastTime = time;
    for (; owed >= 1; owed -= 1) advance();
    draw();
    frame = requestAnimationFrame(tick);
  }

  function point(event) {
    const box = arena.getBoundingClientRect();
    const x = camera[0] + (event.clientX - box.left - box.width / 2) / zoom();
    const place = within([x, camera[1] - (event.clientY - box.top - box.height / 2) / zoom()], camera, 1);
    if (!piloted) driver = place;
    else if (event.buttons) goal = place;
  }

  arena.addEventListener("pointermove", point);
  arena.addEventListener("pointerdown", point);
  arena.addEventListener("keydown", (event) => {
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] }[event.key];
    if (!way) return;
    event.preventDefault();
    const nudged = (place) => within(place.map((value, d) => value + (way[d] * span) / 40), camera, 1);
    if (piloted) goal = nudged(goal);
    else driver = nudged(driver);
  });
  part(".pilot").addEventListener("click", () => pilot(!piloted));
  part(".reset").addEventListener("click", reset);
  new ResizeObserver(draw).observe(arena);
  new IntersectionObserver((entries) => {
    cancelAnimationFrame(frame);
    lastTime = undefined;
    if (entries.at(-1).isIntersecting) frame = requestAnimationFrame(tick);
  }).observe(arena);
  reset();
}

document.querySelectorAll('.widget[data-kind="simulator"]').forEach(startSimulator);
