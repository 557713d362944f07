"use strict";

const theme = JSON.parse(document.getElementById("chart-theme").textContent);

// A chart shrinks until its smallest label has this many pixels, and then scrolls instead.
const SMALLEST_LABEL = 9.05;
const LARGEST_SCALE = 1.2;

const nearView = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => drawChart(entry.target)),
  { rootMargin: "800px" },
);

async function drawChart(chart) {
  const source = chart.querySelector("script");
  if (!source) return;
  source.remove();
  nearView.unobserve(chart);
  const holder = chart.appendChild(document.createElement("div"));
  // With ast, Vega interprets its expressions, since the page's policy forbids eval.
  const options = { mode: "vega-lite", config: theme, renderer: "svg", actions: false, ast: true };
  const spec = JSON.parse(source.textContent);
  await vegaEmbed(holder, spec, options);
  const svg = chart.querySelector("svg");
  const width = svg.getAttribute("width");
  const sizes = [...svg.querySelectorAll("text")].map((text) => parseFloat(text.getAttribute("font-size")));
  if (spec.width !== "container") svg.style.minWidth = `${(width * SMALLEST_LABEL) / Math.min(12, ...sizes)}px`;
  svg.style.maxWidth = `min(100%, ${LARGEST_SCALE * width}px)`;
  chart.style.minHeight = "";
  chart.classList.add("drawn");
}

function watchCharts(root) {
  root.querySelectorAll(".chart").forEach((chart) => nearView.observe(chart));
}

// Drawing waits for nothing but promises, so it ends before the browser lays out the pages.
addEventListener("beforeprint", () => document.querySelectorAll(".chart").forEach(drawChart));
