// Distances on the map, in kilometres.

const SAME_PLACE = 1e-6;

export const distance = ([x1, y1], [x2, y2]) => Math.hypot(x2 - x1, y2 - y1);

function distanceToLeg(point, from, to) {
  const [east, north] = [to[0] - from[0], to[1] - from[1]];
  const along = ((point[0] - from[0]) * east + (point[1] - from[1]) * north) / (east ** 2 + north ** 2 || 1);
  const share = Math.min(1, Math.max(0, along));
  return distance(point, [from[0] + share * east, from[1] + share * north]);
}

// Whether a UAV comes within a circle, on its way to its circuit or on a lap of it.
export function crosses({ position, route }, { centre, radius }) {
  const points = [position, ...route.map(([, at]) => at), route[0]?.[1] ?? position];
  return points.slice(1).some((to, index) => distanceToLeg(centre, points[index], to) <= radius);
}

// A UAV whose whole route is where it already is goes nowhere, and draws no fuel even over a station.
export const holds = ({ position, route }) => route.every(([, at]) => distance(at, position) < SAME_PLACE);

export const refuels = (uav, stations) =>
  !holds(uav) && uav.route.some(([, at]) => stations.some(({ position, radius, fuel }) => fuel > 0 && distance(at, position) <= radius));

// The item whose `at` is nearest to a point, if it is within reach.
export function nearest(items, point, reach) {
  const near = items.filter(({ at }) => distance(at, point) <= reach);
  return near.sort((one, other) => distance(one.at, point) - distance(other.at, point))[0];
}
