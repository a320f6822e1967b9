// The view of the whole project.

import { html } from "../../../playground/common/dom.js";
import { DOT, counted, fixed, range, sum, whole } from "../../../playground/common/numbers.js";
import { lineChart } from "../widgets/chart.js";
import { NO_CLASS, card, gauge, intervalText, nameOf, note, pageHeader, sectionLinks, tile } from "../widgets/parts.js";
import { numberColumn, table } from "../widgets/tables.js";
import { warningParts } from "../widgets/warnings.js";
import { classTable, confusionMatrix } from "./classes.js";
import { className } from "./conflicts.js";
import { imageList, imagesLink } from "./images.js";
import { labelerTable } from "./labelers.js";
import { hasPairs, pairMap } from "./pairs.js";

export const definitions = () =>
  html(
    "footer",
    { class: "note" },
    "Made by rotiou. Two boxes match when they have the same class and overlap enough; ",
    "a box matches at most one of each other labeler. F1 is twice the matches over the boxes compared. ",
    "Intervals are 95%, with the image as the sampling unit.",
  );

export const f1Tile = (title, { f1, f1_interval: ends }, target, ...more) =>
  tile(
    title,
    fixed(f1),
    gauge(f1, ends, target),
    note(ends ? `95% interval ${intervalText(ends)}` : "No interval", target !== null && `${DOT}target ${target}`),
    more,
  );

export function partsNote({ against_gold: gold, between_peers: peers }) {
  const text = (title, part) => part?.images && `${title} ${fixed(part.f1)} on ${counted(part.images, "image")}`;
  return note([text("Against gold", gold), text("Between peers", peers)].filter(Boolean).join(DOT));
}

function scopeOf(data) {
  const drawn = sum(data.labelers.map((labeler) => labeler.drawn));
  const ignored = data.drawing.ignored.split("1").length - 1;
  const gold = data.labelers[data.gold]?.labeler;
  return [
    counted(data.labelers.length - (gold !== undefined), "labeler"),
    counted(data.drawing.names.length, "image"),
    counted(drawn, "box", "boxes") + (ignored ? ` and ${whole(ignored)} ignored` : ""),
    `IoU threshold ${data.threshold}`,
    gold !== undefined && `gold is ${gold}${data.partial_gold ? ", on the images that have it" : ""}`,
  ];
}

function headline(data) {
  const { first_conflict: firstConflict } = data.images;
  const troubled = range(1, firstConflict.length).filter((next) => firstConflict[next] > firstConflict[next - 1]);
  return html(
    "section",
    { class: "headline", "aria-label": "Headline figures" },
    f1Tile("Agreement (F1)", data, data.target, data.partial_gold && partsNote(data)),
    tile("Mean IoU", fixed(data.mean_iou), note(`of ${counted(data.matches, "match", "matches")}`)),
    tile("Class agreement", fixed(data.class_alpha), note("Krippendorff's alpha")),
    tile("Conflicts", whole(firstConflict.at(-1)), note(`on ${counted(troubled.length, "image")}`)),
  );
}

function thresholdChart(data) {
  const title = "F1 against the IoU threshold";
  const pointOf = ({ threshold, f1 }) => [threshold, f1, `${fixed(f1)} at ${threshold}`];
  const points = data.thresholds.filter(({ f1 }) => f1 !== null).map(pointOf);
  if (!points.length) return card("thresholds", title, note("No boxes were compared."));
  const span = [Math.min(points[0][0], data.threshold), Math.max(points.at(-1)[0], data.threshold)];
  const description = `F1 is ${points.map(([, , words]) => words).join(", ")}`;
  return card(
    "thresholds",
    title,
    note(
      "A steep fall means the same objects, drawn loosely. The ring is this report's threshold",
      data.target === null ? "." : "; the dashed line is the target.",
    ),
    lineChart(description, points, span, { ringed: data.f1 !== null && pointOf(data), target: data.target }),
  );
}

function sizeTable({ sizes }) {
  const span = ({ min_size: low, max_size: high }) =>
    high === null ? `${low} or more` : low ? `${low} to ${high}` : `under ${high}`;
  return card(
    "sizes",
    "F1 by object size",
    note("The side of a square of the same area. A steady hand scores less on small objects."),
    table(
      "sizes",
      sizes,
      [
        { title: "Pixels", key: (row) => row.min_size, cell: span },
        numberColumn("F1", (row) => row.f1),
        { title: "", kind: "optional", cell: (row) => gauge(row.f1) },
        numberColumn("Matches", (row) => row.matches, whole),
        numberColumn("Compared", (row) => row.boxes, whole),
      ],
      "Pixels",
    ),
  );
}

function attributeTable({ attributes }) {
  return card(
    "attributes",
    "Attributes and text",
    note(
      "On matched boxes; they do not change F1. Alpha allows for chance, and similarity is by edit distance. ",
      imagesLink({ kind: "mismatching_attribute" }, {}, "Show the conflicts"),
    ),
    table(
      "attributes",
      attributes,
      [
        { title: "Attribute", kind: "lead", key: (row) => row.name, cell: (row) => nameOf(row.name) },
        numberColumn("Equal", (row) => row.agreement),
        numberColumn("Alpha", (row) => row.alpha),
        numberColumn("Similarity", (row) => row.similarity),
        numberColumn("Compared", (row) => row.compared, whole),
      ],
      "Equal",
      { printsAll: true },
    ),
  );
}

export function overview(data) {
  const [warnings, dashes] = warningParts(data.warnings, data.f1 === null);
  const hasClasses = data.classes.some((_, index) => className(data, index) !== NO_CLASS);
  const sections = {
    labelers: "Labelers",
    ...(hasPairs(data) && { pairs: "Pairs" }),
    ...(hasClasses && { classes: "Classes" }),
  };
  return [
    pageHeader("Labeler agreement", scopeOf(data), sectionLinks({ ...sections, images: "Images" })),
    html(
      "main",
      {},
      warnings,
      headline(data),
      labelerTable(data),
      html(
        "div",
        { class: "columns" },
        hasPairs(data) && pairMap(data),
        thresholdChart(data),
        hasClasses && [classTable(data), confusionMatrix(data)],
        data.sizes?.length > 0 && sizeTable(data),
        data.attributes?.length > 0 && attributeTable(data),
      ),
      imageList(data, null),
      dashes,
    ),
    definitions(),
  ];
}
