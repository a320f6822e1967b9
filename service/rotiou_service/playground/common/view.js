// A view lays the plane onto a frame of `width` by `height` pixels: `centre` is in its middle, and one unit is `scale`
// pixels. `stretch` widens x, for fractions of a picture. SVG has single precision, so points are projected here.

import { boundsOf, distance, middleOf, midpoint } from "./outlines.js";

// A shorter shape, in pixels, would be hidden by its own arrowhead.
const SHORTEST_WITH_ARROW = 14;

// `margin` is how many times the points' extent the frame shows.
export function viewAround(points, margin, { width, height, stretch = 1 }) {
  const bounds = boundsOf(points.length ? points : [[0, 0]]);
  const unitsAPixel = Math.max(((bounds.right - bounds.left) * stretch) / width, (bounds.bottom - bounds.top) / height);
  return { width, height, stretch, centre: middleOf(bounds), scale: 1 / (unitsAPixel * margin || 1) };
}

export const project = ({ width, height, centre, scale, stretch }, [x, y]) => [
  width / 2 + (x - centre[0]) * scale * stretch,
  height / 2 + (y - centre[1]) * scale,
];

export const unproject = ({ width, height, centre, scale, stretch }, [x, y]) => [
  centre[0] + (x - width / 2) / (scale * stretch),
  centre[1] + (y - height / 2) / scale,
];

export const panned = (view, [x, y]) => ({
  ...view,
  centre: unproject(view, [view.width / 2 - x, view.height / 2 - y]),
});

// What is under `pixel` stays there.
export function zoomed(view, factor, pixel = [view.width / 2, view.height / 2]) {
  const closer = { ...view, scale: view.scale * factor };
  const [x, y] = project(closer, unproject(view, pixel));
  return panned(closer, [pixel[0] - x, pixel[1] - y]);
}

export function inView(view, { left, top, right, bottom }) {
  const [low, high] = [project(view, [left, top]), project(view, [right, bottom])];
  return high[0] >= 0 && high[1] >= 0 && low[0] <= view.width && low[1] <= view.height;
}

const linePath = (pixels) => `M${pixels.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join("L")}`;

export const ringsPath = (view, rings) =>
  rings.map((ring) => `${linePath(ring.map((point) => project(view, point)))}Z`).join("");

// Four corners face along their first edge, so the arrowhead stands on the second.
export function headingPath(view, corners) {
  const [first, second, third] = corners.map((corner) => project(view, corner));
  const length = distance(first, second);
  if (length < SHORTEST_WITH_ARROW) return "";
  const size = Math.min(7, length / 4);
  const [dx, dy] = [0, 1].map((axis) => (size * (second[axis] - first[axis])) / length);
  const [x, y] = midpoint(second, third);
  return `${linePath([
    [x + dy, y - dx],
    [x + 1.4 * dx, y + 1.4 * dy],
    [x - dy, y + dx],
  ])}Z`;
}
