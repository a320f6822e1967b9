// Moves, turns and reshapes outlines, and writes such an edit into the row that was typed.

import { convertRows } from "../api.js";
import { boundsOf, distance, middleOf, midpoint } from "../common/outlines.js";
import { movedRow, tidy } from "./rows.js";

// prettier-ignore
export const CORNER_SIGNS = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
const ANGLE_COLUMN = 4;

const mapPoints = (rings, move) => rings.map((ring) => ring.map(move));

function rotated([x, y], radians) {
  const [cos, sin] = [Math.cos(radians), Math.sin(radians)];
  return [x * cos - y * sin, x * sin + y * cos];
}

export const bearing = (from, to) => Math.atan2(to[1] - from[1], to[0] - from[0]);
export const pivotOf = (rings) => middleOf(boundsOf(rings.flat()));
export const shifted = (rings, [dx, dy]) => mapPoints(rings, ([x, y]) => [x + dx, y + dy]);

export function turnedBy(rings, degrees) {
  const pivot = pivotOf(rings);
  const aboutOrigin = shifted(rings, [-pivot[0], -pivot[1]]);
  return shifted(
    mapPoints(aboutOrigin, (point) => rotated(point, (degrees * Math.PI) / 180)),
    pivot,
  );
}

// A ring that repeats its first point keeps doing so.
export const withCornerMoved = (rings, corner, [dx, dy]) =>
  mapPoints(rings, (point) => (distance(point, corner) === 0 ? [point[0] + dx, point[1] + dy] : point));

// A shift on the plane as one along a rectangle's width and height.
export const alongSides = ([corners], shift) => rotated(shift, -bearing(corners[0], corners[1]));

// A rectangle that is longer and wider by `growth`, though never under `least`. The side opposite `signs` stays where
// it is, and for a sign of 0 the centre does.
export function resized([corners], growth, signs, least) {
  const [angle, centre] = [bearing(corners[0], corners[1]), midpoint(corners[0], corners[2])];
  const before = [distance(corners[0], corners[1]), distance(corners[1], corners[2])];
  const after = before.map((side, axis) => Math.max(side + growth[axis], Math.min(side, least)));
  const corner = (unit) =>
    rotated(
      [0, 1].map((axis) => (unit[axis] * after[axis] + signs[axis] * (after[axis] - before[axis])) / 2),
      angle,
    );
  return shifted([CORNER_SIGNS.map(corner)], centre);
}

function isMove([before], [after], step) {
  const shifts = after.map(([x, y], at) => [x - before[at][0], y - before[at][1]]);
  return shifts.every((shift) => distance(shift, shifts[0]) < step / 100);
}

// The row of an outline that was `before` and is `after`. Only the change is rounded, to a hundredth of `step` pixels,
// so a number that the edit does not touch stays exactly as it was.
export async function editedRow(row, { before, after, step }, convention, facts) {
  const pixelDecimals = Math.max(0, 2 - Math.floor(Math.log10(step)));
  const plus = (value, change, decimals) => {
    const rounded = tidy(change, Math.min(decimals, 20));
    return rounded ? tidy(value + rounded, 20) : value;
  };
  if (!facts.width) {
    const [from, to] = [before.flat().values(), after.flat().values()];
    return movedRow(row, (point) => {
      const [was, is] = [from.next().value, to.next().value];
      return point.map((value, axis) => plus(value, is[axis] - was[axis], pixelDecimals));
    });
  }
  const [was, is] = await convertRows({
    format: "quad",
    boxes: [before.flat(2), after.flat(2)],
    to: convention,
    fit: true,
  });
  const decimals = pixelDecimals + (facts.relative ? Math.ceil(Math.log10(Math.max(...convention.image_size, 1))) : 0);
  // The service may write the same box otherwise, as for a negative size about a pivot. Then only a move carries over.
  const isSame = (value, at) => Math.abs(value - was[at]) < 10 ** -decimals;
  const asTyped = isMove(before, after, step) || row.slice(0, ANGLE_COLUMN).every(isSame);
  return row.map((value, at) => {
    if (facts.width !== 5 || at !== ANGLE_COLUMN)
      return plus(asTyped ? value : tidy(was[at], decimals), is[at] - was[at], decimals);
    const turn = (facts.angle_unit ?? convention.angle_unit) === "rad" ? 2 * Math.PI : 360;
    const change = is[at] - was[at];
    return plus(asTyped ? value : tidy(was[at], 6), change - turn * Math.round(change / turn), 6);
  });
}
