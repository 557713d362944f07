// The connection for one flight. Its view includes inputs still on their way, so that controls
// answer at once and a second click on the same thing is seen to change nothing.

const SILENCE_MS = 3000;

export function connect(request, on) {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/flight`);
  const pending = new Map();
  let [count, latest, silence] = [0];

  socket.onopen = () => socket.send(JSON.stringify({ token: sessionStorage.token, ...request }));
  socket.onclose = () => on.closed();
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    clearTimeout(silence);
    silence = setTimeout(on.silent, SILENCE_MS);
    if (message.type === "tick") {
      latest = message.view;
      for (const [id, { taken }] of pending) if (taken) pending.delete(id);
    }
    if (message.type === "ack") pending.get(message.id).taken = true;
    if (message.type === "refused") pending.delete(message.id);
    on[message.type]?.(message);
  };

  return {
    view: () => latest && [...pending.values()].reduce((view, { input }) => foresee(view, input), latest),
    send(input) {
      if (!latest || latest.outcome || socket.readyState !== WebSocket.OPEN) return;
      pending.set(++count, { input });
      socket.send(JSON.stringify({ id: count, input }));
    },
    close() {
      clearTimeout(silence);
      socket.onclose = socket.onmessage = null;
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
