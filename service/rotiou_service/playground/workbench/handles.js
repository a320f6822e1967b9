// What the pointer and the keys do to a shape on the stage. `width` is that of the format's rows.

import { boundsOf, distance, holds, midpoint } from "../common/outlines.js";
import { project, unproject } from "../common/view.js";
import { CORNER_SIGNS, alongSides, bearing, pivotOf, resized, shifted, turnedBy, withCornerMoved } from "./edits.js";

// In screen pixels, so that handles suit a finger at any zoom.
const [REACH, STALK] = [16, 26];
const MOST_CORNER_HANDLES = 200;
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const TURNS = { q: -1, e: 1 };

const isRectangle = (width) => width === 4 || width === 5;

// The power of ten that is nearest to a pixel of the screen. Edits go in such steps, so that numbers stay short.
export const stepOf = (view) => 10 ** Math.round(-Math.log10(view.scale));

export const cornerHandles = (rings) => (rings.flat().length <= MOST_CORNER_HANDLES ? rings.flat() : []);

// The two ends of the handle that turns a shape, on the screen. An upright format has none.
export function stalkOf(view, rings, width) {
  if (width === 4) return null;
  const highest = rings.flat().reduce((best, point) => (point[1] < best[1] ? point : best));
  const foot = project(view, width === 5 ? midpoint(rings[0][0], rings[0][1]) : highest);
  const along = width === 5 ? bearing(rings[0][0], rings[0][1]) : 0;
  return [foot, [foot[0] + STALK * Math.sin(along), foot[1] - STALK * Math.cos(along)]];
}

// Each grip has an `edit`, from the point where a drag began and where it is now to the outline.
function gripsOf(view, rings, width) {
  const step = stepOf(view);
  const snapped = (shift) => shift.map((value) => step * Math.round(value / step));
  const shiftOf = (from, to) => [to[0] - from[0], to[1] - from[1]];
  const resize = (signs) => (from, to) =>
    resized(
      rings,
      snapped(alongSides(rings, shiftOf(from, to))).map((value, axis) => value * signs[axis]),
      signs,
      step,
    );
  const reshape = (corner) => (from, to) => withCornerMoved(rings, corner, snapped(shiftOf(from, to)));
  const turn = (from, to) =>
    turnedBy(rings, Math.round(((bearing(pivotOf(rings), to) - bearing(pivotOf(rings), from)) * 180) / Math.PI));
  const stalk = stalkOf(view, rings, width);
  const handles = cornerHandles(rings).map((corner, at) => ({
    pixel: project(view, corner),
    cursor: "crosshair",
    edit: isRectangle(width) ? resize(CORNER_SIGNS[at]) : reshape(corner),
  }));
  return {
    handles: stalk ? [...handles, { pixel: stalk[1], cursor: "grab", edit: turn }] : handles,
    body: { cursor: "move", edit: (from, to) => shifted(rings, snapped(shiftOf(from, to))) },
  };
}

// The nearest handle, or else the smaller shape, so that one inside the other can still be taken.
export function gripAt(view, shapes, width, pixel) {
  const [near, under] = [[], []];
  for (const [name, rings] of Object.entries(shapes)) {
    const { handles, body } = gripsOf(view, rings, width);
    const { left, top, right, bottom } = boundsOf(rings.flat());
    const isInside = holds(rings, unproject(view, pixel));
    // The middle of a small shape moves it, though its corners are within reach.
    const reach = isInside ? Math.min(REACH, distance(pixel, project(view, pivotOf(rings)))) : REACH;
    near.push(
      ...handles.map((one) => ({ ...one, name, rank: distance(one.pixel, pixel) })).filter(({ rank }) => rank < reach),
    );
    if (isInside) under.push({ ...body, name, rank: (right - left) * (bottom - top) });
  }
  return (near.length ? near : under).sort((a, b) => a.rank - b.rank)[0];
}

// The outline after a key, or null for a key that does nothing to it.
export function afterKey(view, rings, width, { key, shiftKey, ctrlKey, metaKey, altKey }) {
  const [arrow, degrees, step] = [ARROWS[key.toLowerCase()], TURNS[key.toLowerCase()], 2 * stepOf(view)];
  if (ctrlKey || metaKey || altKey) return null;
  if (degrees && width !== 4) return turnedBy(rings, degrees);
  if (!arrow) return null;
  if (!shiftKey)
    return shifted(
      rings,
      arrow.map((unit) => unit * step),
    );
  return isRectangle(width) ? resized(rings, [arrow[0] * step, -arrow[1] * step], [0, 0], step) : null;
}
