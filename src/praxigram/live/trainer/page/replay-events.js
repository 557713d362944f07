import { $, element } from "/shared/common.js";
import { nearest } from "./geometry.js";
import { clock, describe } from "./words.js";

const LANES = { alert: "alerts", interaction: "actions", waypoint: "actions" };
const [MOUSE_REACH, FINGER_REACH] = [10, 20]; // In pixels.

function sign(event) {
  const mark = element("span", "", { className: "sign" });
  mark.dataset.kind = event.kind;
  return mark;
}

// Draws a mark for each event, and gives a function that finds the event that a pointer is on.
export function drawLanes(events, last) {
  const marks = events.slice(1).map((event) => {
    const mark = sign(event);
    mark.style.left = `${(100 * event.tick) / Math.max(last, 1)}%`;
    return $(`lane-${LANES[event.kind] ?? "outcomes"}`).appendChild(mark);
  });
  return ({ clientX, clientY, pointerType }) => {
    const placed = marks.map((mark, index) => {
      const { x, y, width, height } = mark.getBoundingClientRect();
      return { index: index + 1, at: [x + width / 2, y + height / 2] };
    });
    return nearest(placed, [clientX, clientY], pointerType === "touch" ? FINGER_REACH : MOUSE_REACH)?.index;
  };
}

// Lists the events, and gives functions to `choose` one, and to `follow` the playhead through them.
export function listEvents(events, seek) {
  const list = $("events");
  let current;
  const buttons = events.map((event, index) => {
    const button = element("button", "", { type: "button", tabIndex: -1 });
    button.append(element("time", clock(event.time)), sign(event), element("span", event.words ?? describe(event)));
    button.onclick = () => choose(index);
    list.appendChild(element("li", "")).append(button);
    return button;
  });

  function choose(index) {
    mark(index);
    seek(events[index].tick);
  }

  function mark(index) {
    if (index === current) return;
    const focused = list.contains(document.activeElement);
    if (current !== undefined) Object.assign(buttons[current], { ariaCurrent: null, tabIndex: -1 });
    const button = Object.assign(buttons[index], { ariaCurrent: "true", tabIndex: 0 });
    current = index;
    if (focused) button.focus({ preventScroll: true });
    // Only the list scrolls, never the page, and not while the event can be seen.
    const top = button.offsetTop - list.scrollTop;
    if (top < 0 || top + button.offsetHeight > list.clientHeight) list.scrollTop = button.offsetTop - list.clientHeight / 4;
  }

  list.onkeydown = (press) => {
    const index = current + { ArrowDown: 1, ArrowUp: -1 }[press.key];
    if (!events[index]) return;
    press.preventDefault();
    choose(index);
  };

  // Of several events in one tick, the one that was chosen stays marked.
  function follow(tick) {
    const index = events.findLastIndex((event) => event.tick <= tick);
    if (events[current]?.tick !== events[index].tick) mark(index);
  }

  return { choose, follow };
}
