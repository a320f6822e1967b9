// Just enough geometry to draw and to point. Every figure on a page comes from the engine.
// An outline is a list of rings, filled by the even-odd rule, and a ring is a list of [x, y].

export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
export const midpoint = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

export function boundsOf(points) {
  const bounds = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
  for (const [x, y] of points) {
    bounds.left = Math.min(bounds.left, x);
    bounds.right = Math.max(bounds.right, x);
    bounds.top = Math.min(bounds.top, y);
    bounds.bottom = Math.max(bounds.bottom, y);
  }
  return bounds;
}

export const cornersOf = ({ left, top, right, bottom }) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];
export const middleOf = ({ left, top, right, bottom }) => midpoint([left, top], [right, bottom]);
export const spanOf = ({ left, top, right, bottom }) => distance([left, top], [right, bottom]);

export const edgesOf = (ring) => ring.map((point, at) => [point, ring[(at + 1) % ring.length]]);

export function holds(rings, [x, y]) {
  const crossesLeftward = ([[x1, y1], [x2, y2]]) => y1 > y !== y2 > y && x > x1 + ((y - y1) / (y2 - y1)) * (x2 - x1);
  return rings.flatMap(edgesOf).filter(crossesLeftward).length % 2 === 1;
}
