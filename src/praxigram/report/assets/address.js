"use strict";
// The address holds all that a reader has chosen, so a reload or a link brings it back:
// #VIEW-OR-SECTION?operators=A&operators=B&tasks=T&groups=G&PICKER=PANEL&run=ROW

const CHOICES = ["operators", "tasks", "groups"];

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const button = (textContent, onclick, className = "button") =>
  element("button", { type: "button", className, textContent, onclick });

const counted = (number) => number.toLocaleString("en");

function address(hash = location.hash) {
  const [place, ...query] = hash.slice(1).split("?");
  return { place, params: new URLSearchParams(query.join("?")) };
}

const hashOf = (place, params) => `#${place}${params.size ? `?${params}` : ""}`;

// Go to a place, with the highlights that are set and any further parameters.
function go(place, more = {}) {
  const kept = [...address().params].filter(([name]) => CHOICES.includes(name) && !(name in more));
  const params = new URLSearchParams([...kept, ...Object.entries(more)]);
  const hash = hashOf(place, params);
  if (hash === location.hash) route(true);
  else location.hash = hash;
}

// Stay in place, and give a parameter these values.
function change(name, values) {
  const { place, params } = address();
  params.delete(name);
  values.forEach((value) => params.append(name, value));
  history.pushState(null, "", hashOf(place, params));
  route();
}
