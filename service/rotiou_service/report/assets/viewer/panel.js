// What the viewer lists beside its figure: the marks, the layers, and the facts of some shapes.

import { html } from "../../../playground/common/dom.js";
import { DOT, fixed, whole } from "../../../playground/common/numbers.js";
import { nameOf, note, swatch } from "../widgets/parts.js";

const MARKS_LISTED = 50;
const SHAPES_LISTED = 12;

export const markWords = ({ number, title, text }) => [
  html("span", { class: "pin" }, String(number)),
  html("span", {}, html("b", {}, title), " ", text),
];

// A long list shows the stretch that holds the chosen mark.
export function markList(marks, chosen, choose) {
  const first = MARKS_LISTED * Math.floor(Math.max(marks.indexOf(chosen), 0) / MARKS_LISTED);
  const stop = first + MARKS_LISTED;
  const item = (mark) =>
    html(
      "li",
      {},
      html(
        "button",
        { id: `mark-${mark.number}`, "aria-current": String(mark === chosen), onclick: () => choose(mark) },
        markWords(mark),
      ),
    );
  const jump = (text, mark) => html("button", { class: "more", onclick: () => choose(mark) }, text);
  return [
    first > 0 && jump(`${whole(first)} earlier`, marks[first - 1]),
    html("ol", { class: "marks" }, marks.slice(first, stop).map(item)),
    stop < marks.length && jump(`${whole(marks.length - stop)} more`, marks[stop]),
  ];
}

export const taskLink = (href) =>
  html(
    "p",
    {},
    html("a", { href, target: "_blank", rel: "noreferrer" }, `Open task ${href.split("=").at(-1)} in Label Studio`),
  );

export function toggle(id, on, onclick, ...content) {
  return html("button", { id, class: "chip", "aria-pressed": String(on), onclick }, content);
}

export const layerWords = ({ colour, name, shapes, anonymous }) => [
  swatch(colour),
  nameOf(name),
  !anonymous && html("span", { class: "muted" }, whole(shapes.length)),
];

// Clockwise from the right, as a rectangle's angle is.
function headingText([[x1, y1], [x2, y2]]) {
  return `faces ${(Math.round((Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI) + 360) % 360}\u00b0`;
}

export function shapeFacts(shapes, withHeadings) {
  function item({ layer, label, id, ignored, score, faces, rings, attributes }) {
    const facts = [
      !layer.anonymous && `box ${id}`,
      ignored && "ignored",
      score !== null && `score ${fixed(score, 2)}`,
      withHeadings && faces && headingText(rings[0]),
    ];
    return html(
      "li",
      {},
      swatch(layer.colour),
      " ",
      nameOf(layer.name),
      label !== null && [": ", html("b", {}, nameOf(label))],
      " ",
      html("span", { class: "muted" }, facts.filter(Boolean).join(DOT)),
      attributes.map(([name, value]) =>
        html("div", {}, html("span", { class: "muted" }, nameOf(name), ": "), nameOf(value)),
      ),
    );
  }
  return [
    html("ul", { class: "facts" }, shapes.slice(0, SHAPES_LISTED).map(item)),
    shapes.length > SHAPES_LISTED && note(`and ${whole(shapes.length - SHAPES_LISTED)} more`),
  ];
}
