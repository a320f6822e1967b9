// The figures of each class, and the confusion matrix. Both lead to the images behind them.

import { html } from "../../../playground/common/dom.js";
import { sum, whole } from "../../../playground/common/numbers.js";
import { card, gauge, heat, nameOf, note } from "../widgets/parts.js";
import { disclosure, matrix, numberColumn, table } from "../widgets/tables.js";
import { className } from "./conflicts.js";
import { imagesLink } from "./images.js";

const MOST_IN_CONFUSION = 12;

export function classTable(data) {
  const rows = data.labels.map((score, index) => ({ ...score, name: className(data, index) }));
  return card(
    "classes",
    "Classes",
    table(
      "classes",
      rows,
      [
        {
          title: "Class",
          kind: "lead",
          key: (row) => row.name,
          cell: (row) => imagesLink({ class: row.name }, {}, nameOf(row.name)),
        },
        numberColumn("F1", (row) => row.f1),
        { title: "", kind: "optional", cell: (row) => gauge(row.f1) },
        numberColumn("Mean IoU", (row) => row.mean_iou),
        numberColumn("Matches", (row) => row.matches, whole),
        numberColumn("Compared", (row) => row.boxes, whole),
      ],
      "F1",
      { printsAll: true },
    ),
  );
}

// Only gold gives a mix-up a direction.
const isDirected = (data) => data.gold !== null && !data.partial_gold;

function mixUpFilter(data, label, other) {
  if (label === other) return { class: className(data, label) };
  return {
    kind: "mismatching_label",
    class: className(data, label),
    [isDirected(data) ? "as" : "with"]: className(data, other),
  };
}

// Between peers, a box that one side missed is an extra one of the other's.
function unmatchedFilter(data, label, isMissed) {
  const [missed, extra] = [["missing_annotation"], ["extra_annotation", "duplicate"]];
  const kinds = isDirected(data) ? (isMissed ? missed : extra) : [...missed, ...extra];
  return { kind: [...kinds, "near_miss"].join(), class: className(data, label) };
}

const mixUpsOf = (data) =>
  data.confusion.flatMap(({ label, drawn_as: cells }) =>
    cells.filter(([other]) => other !== label).map(([other, count]) => ({ label, other, count })),
  );

// Those that are mixed up most, and then those that are missed most.
function mostConfused(data) {
  const mixed = data.labels.map(() => 0);
  for (const { label, other, count } of mixUpsOf(data)) {
    mixed[label] += count;
    mixed[other] += count;
  }
  return data.confusion
    .toSorted((a, b) => mixed[b.label] - mixed[a.label] || b.missed - a.missed)
    .slice(0, MOST_IN_CONFUSION)
    .map((row) => row.label)
    .sort((a, b) => a - b);
}

// Rows and columns are the `shown` classes, then all the others together if there are any, and then "no box".
function confusionCounts(data, shown, side) {
  const counts = Array.from({ length: side }, () => Array(side).fill(0));
  const placeOf = (label) => (shown.includes(label) ? shown.indexOf(label) : shown.length);
  for (const { label, drawn_as: cells, missed, extra } of data.confusion) {
    const place = placeOf(label);
    // Among the others, only mix-ups count: their agreements would hide them.
    for (const [other, count] of cells)
      if (other !== label || place < shown.length) counts[place][placeOf(other)] += count;
    counts[place][side - 1] += missed;
    counts[side - 1][place] += extra;
  }
  return counts;
}

function mixUpList(data) {
  const side = (title, name) => ({ title, kind: "lead", key: name, cell: (row) => nameOf(name(row)) });
  const count = (row) => imagesLink(mixUpFilter(data, row.label, row.other), {}, whole(row.count));
  return disclosure("mix-up-list", "List of every mix-up", () =>
    table(
      "mix-ups",
      mixUpsOf(data),
      [
        side("Class", (row) => className(data, row.label)),
        side("Drawn as", (row) => className(data, row.other)),
        { title: "Boxes", kind: "number", key: (row) => row.count, cell: count },
      ],
      "-Boxes",
    ),
  );
}

export function confusionMatrix(data) {
  const shown = mostConfused(data);
  const isCut = shown.length < data.confusion.length;
  const last = shown.length + isCut;
  const counts = confusionCounts(data, shown, last + 1);
  const heads = (unmatched) =>
    [...shown.map((label) => nameOf(className(data, label))), ...(isCut ? ["others"] : []), unmatched].map((head) =>
      typeof head === "string" ? html("em", {}, head) : head,
    );

  function filterOf(down, across) {
    const [label, other] = [shown[down], shown[across]];
    if (label !== undefined && other !== undefined) return mixUpFilter(data, label, other);
    const [known, isUnmatched] = [label ?? other, down === last || across === last];
    if (known === undefined) return null;
    return isUnmatched
      ? unmatchedFilter(data, known, across === last)
      : { kind: "mismatching_label", class: className(data, known) };
  }

  function cell(down, across) {
    const [count, filter] = [counts[down][across], filterOf(down, across)];
    if (down === last && across === last) return html("td", { class: "blank" });
    if (!count) return html("td", { class: "muted" }, "0");
    const reference = down === last ? across : down;
    const share = count / Math.max(count, reference < shown.length ? sum(counts[reference]) : sum(counts.flat()));
    const background = heat(down === across && down < shown.length ? 0.6 + 0.4 * share : 0.4 - 0.4 * Math.sqrt(share));
    return html(
      "td",
      { class: "hot", style: { background } },
      filter ? imagesLink(filter, {}, whole(count)) : whole(count),
    );
  }

  return card(
    "confusion",
    "Confusion",
    note(
      isDirected(data) ? "Rows are gold's class" : "Rows are each labeler's class in turn",
      "; columns are what the others drew there. Choose a cell for its images.",
      isCut &&
        ` These are the ${shown.length} most confused of ${whole(data.confusion.length)} classes; ` +
          "\u201cothers\u201d adds up the errors of the rest.",
    ),
    matrix(heads("extra"), heads("missed"), cell),
    isCut && mixUpList(data),
  );
}
