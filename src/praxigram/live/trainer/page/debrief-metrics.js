// Each metric as a strip from 0 to 1. Places are percentages, so marks keep their shape at any width.

import { element } from "/shared/common.js";
import { svg } from "./keyed.js";

const MOST_EARLIER = 8;
const figure = (value) => value.toFixed(2);
const at = (value) => `${100 * value}%`;

const band = ({ q1, median, q3 }) => [
  svg("rect", { class: "band", x: at(q1), width: at(q3 - q1), y: 3, height: 18 }),
  svg("line", { class: "median", x1: at(median), x2: at(median), y1: 1, y2: 23 }),
];
const earlierDot = (value) => svg("circle", { class: "earlier", cx: at(value), cy: 12, r: 4 });
const dot = (value) => svg("circle", { class: "now", cx: at(value), cy: 12, r: 7 });

export function keyItems(comparison) {
  const items = [
    ["This run", [dot(0.5)]],
    comparison.earlier.scope && ["Your recent runs", [earlierDot(0.5)]],
    comparison.class.scope && ["Class: median and middle half", band({ q1: 0, median: 0.5, q3: 1 })],
  ];
  return items.filter(Boolean).map(([words, marks]) => {
    const item = element("li", words);
    item.prepend(svg("svg", { width: 26, height: 24 }, ...marks));
    return item;
  });
}

function strip(metric) {
  const marks = [
    svg("line", { class: "axis", x1: 0, x2: "100%", y1: 12, y2: 12 }),
    ...(metric.class ? band(metric.class) : []),
    ...(metric.value === null ? [] : [dot(metric.value)]),
    ...metric.earlier.slice(-MOST_EARLIER).map((each) => earlierDot(each.value)),
    svg("text", { x: 0, y: 37 }, `0: ${metric.low}`),
    svg("text", { x: "100%", y: 37, "text-anchor": "end" }, `1: ${metric.high}`),
  ];
  return svg("svg", { class: "strip", width: "100%", height: 42, "aria-hidden": "true" }, ...marks);
}

function comparisons({ class: others, earlier }) {
  const lines = [];
  if (others) lines.push(`Class ${figure(others.median)} (${figure(others.q1)} to ${figure(others.q3)})`);
  if (earlier.length) lines.push(`Your run ${earlier.at(-1).trial}: ${figure(earlier.at(-1).value)}`);
  return lines.map((line) => element("p", line));
}

export function metricRow(metric) {
  const row = element("li", "");
  Object.assign(row.dataset, { metric: metric.name, value: metric.value ?? "" });
  const name = element("div", "", { className: "name" });
  name.append(element("strong", metric.title), element("p", metric.meaning, { className: "note" }));
  const against = element("div", "", { className: "against note" });
  against.append(...comparisons(metric));
  const value = element("span", metric.value === null ? "none" : figure(metric.value), { className: "value" });
  row.append(name, value, strip(metric), against);
  return row;
}
