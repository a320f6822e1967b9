// Draws what the metrics measure: the overlap, the enclosure, its span, and the line between the centres.

import { byId, setAttributes, svg } from "../common/dom.js";
import { boundsOf, cornersOf, distance, edgesOf, holds } from "../common/outlines.js";
import { ringsPath } from "../common/view.js";

// Andrew's monotone chain.
function hullOf(points) {
  const bendsOut = ([ax, ay], [bx, by], [x, y]) => (bx - ax) * (y - ay) > (by - ay) * (x - ax);
  function half(ordered) {
    const chain = [];
    for (const point of ordered) {
      while (chain.length > 1 && !bendsOut(chain.at(-2), chain.at(-1), point)) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  }
  const ordered = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(ordered), ...half(ordered.toReversed())];
}

function farthestPair(points) {
  let best = [points[0], points[0]];
  for (const a of points) for (const b of points) if (distance(a, b) > distance(...best)) best = [a, b];
  return best;
}

// The centroid, or the first point of a shape without area. A ring inside an odd number of others is a hole.
function centroidOf(rings) {
  const [origin, moments] = [rings[0][0], [0, 0, 0]];
  for (const ring of rings) {
    const local = edgesOf(ring.map(([x, y]) => [x - origin[0], y - origin[1]]));
    const own = [0, 0, 0];
    for (const [[x1, y1], [x2, y2]] of local)
      [3, x1 + x2, y1 + y2].forEach((term, at) => (own[at] += term * (x1 * y2 - x2 * y1)));
    const isHole = holds(
      rings.filter((other) => other !== ring),
      ring[0],
    );
    own.forEach((term, at) => (moments[at] += term * Math.sign(own[0]) * (isHole ? -1 : 1)));
  }
  return origin.map((value, axis) => value + (moments[1 + axis] / moments[0] || 0));
}

export function measures(view, { a, b }, enclosure) {
  const points = [...a.flat(), ...b.flat()];
  const around = enclosure === "hull" ? hullOf(points) : cornersOf(boundsOf(points));
  setAttributes(byId("clip"), { d: ringsPath(view, a) });
  return [
    svg("path", { id: "enclosure", d: ringsPath(view, [around]) }),
    svg("path", { id: "overlap", d: ringsPath(view, b), "clip-path": "url(#inside-a)" }),
    svg("path", { id: "span", d: ringsPath(view, [farthestPair(around)]).slice(0, -1) }),
    svg("path", { id: "centres", d: ringsPath(view, [[a, b].map(centroidOf)]) }),
  ];
}
