import { $, element } from "/shared/common.js";
import { clock, describe } from "./words.js";

const LANES = { alert: "alerts", interaction: "actions", waypoint: "actions" };

function sign(event) {
  const mark = element("span", "", { className: "sign" });
  mark.dataset.kind = event.kind;
  return mark;
}

export function drawLanes(events, last) {
  for (const event of events) {
    const mark = sign(event);
    mark.style.left = `${(100 * event.tick) / Math.max(last, 1)}%`;
    $(`lane-${LANES[event.kind] ?? "outcomes"}`).append(mark);
  }
}

// Lists the events, and gives a function that marks the one that the playhead has reached.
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
  return (tick) => {
    const index = events.findLastIndex((event) => event.tick <= tick);
    if (events[current]?.tick !== events[index].tick) mark(index);
  };
}
