// The heat map of the pairs of labelers, and their list.

import { html } from "../../../playground/common/dom.js";
import { counted, fixed, range, whole } from "../../../playground/common/numbers.js";
import { card, heat, note } from "../widgets/parts.js";
import { disclosure, matrix, numberColumn, sorted, table } from "../widgets/tables.js";
import { labelerName } from "./labelers.js";

const MOST_IN_PAIR_TABLE = 10;

function pairText(data, pair) {
  const names = data.pairs.labelers[pair].map((labeler) => data.labelers[labeler].labeler);
  return `${names.join(" and ")}: F1 ${fixed(data.pairs.f1[pair])} on ${counted(data.pairs.images[pair], "image")}`;
}

function pairMatrix(data, pairOf) {
  const heads = () => data.labelers.map((_, labeler) => labelerName(data, labeler));
  return matrix(heads(), heads(), (row, column) => {
    const pair = pairOf(row, column);
    if (pair === undefined) return html("td", { class: "blank" });
    const f1 = data.pairs.f1[pair];
    const tint = f1 === null ? {} : { class: "hot", style: { background: heat(f1) } };
    return html("td", { title: pairText(data, pair), ...tint }, fixed(f1, 2));
  });
}

// A crowd has too many pairs for an element each.
function pairCanvas(data, pairOf) {
  const order = sorted(range(0, data.labelers.length), (labeler) =>
    labeler === data.gold ? null : data.labelers[labeler].f1,
  );
  const rank = new Map(order.map((labeler, place) => [labeler, place]));
  const cell = Math.min(Math.ceil(800 / order.length), 2000 / order.length);
  const side = Math.ceil(cell * order.length);
  const readout = note("Lowest F1 at the top and left. Point at a cell for its pair.");
  const canvas = html("canvas", { width: side, height: side, role: "img", "aria-label": "Heat map of the pairs" });
  const pen = canvas.getContext("2d");
  data.pairs.labelers.forEach((labelers, pair) => {
    if (data.pairs.f1[pair] === null) return;
    const [x, y] = labelers.map((labeler) => rank.get(labeler) * cell);
    pen.fillStyle = heat(data.pairs.f1[pair]);
    pen.fillRect(x, y, cell, cell);
    pen.fillRect(y, x, cell, cell);
  });
  canvas.onpointermove = canvas.onpointerdown = ({ offsetX, offsetY }) => {
    const labelerAt = (offset) => order[Math.floor((offset / canvas.clientWidth) * order.length)];
    const pair = pairOf(labelerAt(offsetX), labelerAt(offsetY));
    readout.textContent = pair === undefined ? "Not compared." : pairText(data, pair);
  };
  return [canvas, readout];
}

function pairList(data) {
  const { labelers, f1, mean_iou: meanIou, images } = data.pairs;
  const side = (title, at) => ({
    title,
    kind: "lead",
    key: (pair) => data.labelers[labelers[pair][at]].labeler,
    cell: (pair) => labelerName(data, labelers[pair][at]),
  });
  return disclosure("pair-list", `List of ${counted(f1.length, "pair")}`, () =>
    table(
      "pairs",
      range(0, f1.length),
      [
        side("Labeler", 0),
        side("With", 1),
        numberColumn("F1", (pair) => f1[pair]),
        numberColumn("Mean IoU", (pair) => meanIou[pair]),
        numberColumn("Images", (pair) => images[pair], whole),
      ],
      "F1",
    ),
  );
}

// Against gold alone, each pair is a labeler's row once more.
export const hasPairs = (data) => data.pairs.f1.length > 0 && (data.gold === null || data.partial_gold);

export function pairMap(data) {
  const key = (a, b) => Math.min(a, b) * data.labelers.length + Math.max(a, b);
  const pairs = new Map(data.pairs.labelers.map(([a, b], pair) => [key(a, b), pair]));
  const draw = data.labelers.length <= MOST_IN_PAIR_TABLE ? pairMatrix : pairCanvas;
  const ramp = html("i", { style: { background: `linear-gradient(90deg, ${[0, 0.25, 0.5, 0.75, 1].map(heat)})` } });
  return card(
    "pairs",
    "F1 of each pair",
    draw(data, (a, b) => pairs.get(key(a, b))),
    html("p", { class: "ramp muted" }, "0", ramp, "1", html("span", {}, "Blank: not compared")),
    pairList(data),
  );
}
