// The connection for one flight. Its view includes inputs still on their way, so that controls
// answer at once and a second click on the same thing is seen to change nothing.

// The server's clock runs only so many ticks past the last that arrived here, which is a second. So
// the mission stands still as soon as the connection fails.
const [LEAD, RENEW_EVERY] = [20, 5];
const [QUIET_MS, LOST_MS] = [2000, 15000];

// A resumed flight is shown, and then waits for `go`.
export function connect(request, on) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/flight`);
  const pending = new Map();
  let [count, tick, until, timers, latest] = [0, 0, request.resume ? 0 : LEAD, []];
  const post = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));

  function expectMore(expected) {
    timers.forEach(clearTimeout);
    timers = expected ? [setTimeout(on.quiet, QUIET_MS), setTimeout(on.closed, LOST_MS)] : [];
  }

  function go() {
    post({ until: (until = tick + LEAD) });
    expectMore(true);
  }

  expectMore(true);
  socket.onopen = () => post({ token: sessionStorage.token, until, ...request });
  socket.onclose = () => on.closed();
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "tick") {
      ({ view: latest, tick } = message);
      for (const [id, { taken }] of pending) if (taken) pending.delete(id);
      if (until && tick + LEAD >= until + RENEW_EVERY) go();
      else expectMore(until > 0);
    }
    if (message.type === "ack") pending.get(message.id).taken = true;
    if (message.type === "refused") pending.delete(message.id);
    on[message.type]?.(message);
  };

  return {
    go,
    view: () => latest && [...pending.values()].reduce((view, { input }) => foresee(view, input), latest),
    send(input) {
      if (!latest || latest.outcome || socket.readyState !== WebSocket.OPEN) return;
      pending.set(++count, { input });
      post({ id: count, input });
    },
    close() {
      expectMore(false);
      socket.onopen = socket.onclose = socket.onmessage = null;
      socket.close();
    },
  };
}

export const selectedUav = (view) => view.uavs.find((uav) => uav.name === view.selected);

export function foresee(view, input) {
  const change = (fields) => ({ ...view, uavs: view.uavs.map((uav) => (uav.name === view.selected ? { ...uav, ...fields(uav) } : uav)) });
  switch (input.kind) {
    case "select UAV":
      return { ...view, selected: input.uav };
    case "set mode":
      return { ...view, mode: input.mode };
    case "set simulation speed":
      return { ...view, speed: input.speed };
    case "set UAV speed":
      return change(() => ({ speed: input.speed }));
    case "move waypoint":
      return change(({ route }) => ({ route: route.map(([id, at]) => [id, id === input.waypoint ? input.position : at]) }));
    case "add waypoint":
      return change(({ adding = [] }) => ({ adding: [...adding, input.position] }));
    case "delete waypoint":
      return change(({ route }) => ({ route: route.filter(([id]) => id !== input.waypoint) }));
    default:
      return view;
  }
}
