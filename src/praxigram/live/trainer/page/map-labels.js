// Places the labels of one drawing of the map, each where it covers least of what came before.

// Sizes are estimated, since measuring text would lay the page out again for every label.
const LETTER = 7.5;
const LINE = 14;

const shared = (a, b) =>
  Math.max(0, Math.min(a.right, b.right) - Math.max(a.left, b.left)) * Math.max(0, Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top));
const box = (x, y, across, up) => ({ left: x - across, right: x + across, top: y - up, bottom: y + up });

// `symbols` are the [x, y, radius] of things to leave uncovered. All is in pixels.
export function createLabels(width, height, symbols) {
  const taken = symbols.map(([x, y, radius]) => box(x, y, radius, radius));
  const frame = { left: 0, right: width, top: 0, bottom: height };

  // Gives the offset of a label from a circle. `side` is 1 to prefer below it, and -1 above.
  return (words, [x, y], radius, side) => {
    const half = (words.length * LETTER) / 2;
    const inwards = Math.min(Math.max(x, half), width - half) - x;
    const [across, up] = [radius + half + 3, radius + LINE / 2 + 2];
    const places = [[inwards, side * up], [inwards, -side * up], [across, 0], [-across, 0]].map(([east, south]) => {
      const area = box(x + east, y + south, half, LINE / 2);
      const outside = shared(area, area) - shared(area, frame);
      return { east, south, area, cost: Math.round(taken.reduce((sum, other) => sum + shared(area, other), 4 * outside)) };
    });
    const best = places.reduce((least, place) => (place.cost < least.cost ? place : least));
    taken.push(best.area);
    return { x: Math.round(best.east), y: Math.round(best.south + 4) };
  };
}
