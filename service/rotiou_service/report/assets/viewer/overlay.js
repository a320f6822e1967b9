// What stands on a figure as text: the marks' numbers, the chosen mark's tags, and the shapes' attributes.

import { html, setAttributes } from "../../../playground/common/dom.js";
import { clamp, percent, range } from "../../../playground/common/numbers.js";
import { boundsOf, spanOf } from "../../../playground/common/outlines.js";
import { inView, project } from "../../../playground/common/view.js";

const MOST_PINS = 80;
// In pixels: the room of a pin, the room of a caption, and the least size of a shape that gets one.
const [DIGIT_WIDTH, PIN_HEIGHT] = [7, 19];
const CAPTION_ROOM = [110, 20];
const SMALLEST_CAPTIONED = 40;

const overlayAt = (view, [x, y]) => ({ left: percent(x / view.width), top: percent(y / view.height) });
const pixelBounds = (view, shapes) =>
  boundsOf(shapes.flatMap((shape) => shape.rings.flat()).map((one) => project(view, one)));

// Gives each caller room of that size, at its pixel or up to `tries` places to the right, or else null.
function roomFinder([width, height], tries) {
  const rows = new Map();
  const isFree = (x, y) =>
    [-1, 0, 1].every((near) =>
      (rows.get(Math.floor(y / height) + near) ?? []).every(
        (taken) => Math.abs(taken[0] - x) >= width - 1 || Math.abs(taken[1] - y) >= height,
      ),
    );
  return ([x, y]) => {
    const free = range(0, tries)
      .map((shift) => x + shift * width)
      .find((across) => isFree(across, y));
    if (free === undefined) return null;
    const row = Math.floor(y / height);
    rows.set(row, [...(rows.get(row) ?? []), [free, y]]);
    return [free, y];
  };
}

// Where pins would cover each other or the whole picture, zooming in brings them out.
export function pins(view, marks, pin) {
  const inSight = marks.filter((mark) => mark.shapes.some((shape) => inView(view, shape.bounds)));
  if (!inSight.length || inSight.length > MOST_PINS) return [];
  const freeRoom = roomFinder([DIGIT_WIDTH * (2 + String(inSight.at(-1).number).length), PIN_HEIGHT], 2);
  return inSight.map((mark) => {
    const { left, right, top } = pixelBounds(view, mark.shapes);
    const place = freeRoom([clamp((left + right) / 2, 14, view.width - 14), clamp(top, 26, view.height)]);
    return place && setAttributes(pin(mark), { class: "pin", style: overlayAt(view, place) });
  });
}

export function captions(view, shapes) {
  const freeRoom = roomFinder(CAPTION_ROOM, 1);
  const roomy = shapes.filter(
    (shape) => shape.attributes.length && spanOf(shape.bounds) * view.scale > SMALLEST_CAPTIONED,
  );
  return roomy.map((shape) => {
    const { left, right, bottom } = pixelBounds(view, [shape]);
    const place = freeRoom([(left + right) / 2, bottom]);
    return (
      place &&
      html(
        "bdi",
        { class: "caption", style: { ...overlayAt(view, place), "border-color": shape.layer.colour } },
        shape.attributes.map(([, value]) => value).join(", "),
      )
    );
  });
}

// Who is wrong stands above the shapes, and everybody else below.
export function tags(view, mark) {
  if (!mark.shapes.some((shape) => inView(view, shape.bounds))) return [];
  const { left, right, top, bottom } = pixelBounds(view, mark.shapes);
  const x = clamp((left + right) / 2, 0.3 * view.width, 0.7 * view.width);
  const stack = (side, y, some) =>
    html(
      "div",
      { class: `tags ${side}`, style: overlayAt(view, [x, y]) },
      some.map(({ text, wrong }) => html("span", { class: wrong ? "tag wrong" : "tag" }, text)),
    );
  return [
    stack(
      "above",
      clamp(top - 12, 44, view.height),
      mark.tags.filter((tag) => tag.wrong),
    ),
    stack(
      "below",
      clamp(bottom + 12, 0, view.height - 44),
      mark.tags.filter((tag) => !tag.wrong),
    ),
  ];
}
