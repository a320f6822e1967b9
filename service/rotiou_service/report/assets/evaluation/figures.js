// The figures of the models, and of one model's classes.

import { html } from "../../../playground/common/dom.js";
import { DOT, counted, fixed, percent, whole } from "../../../playground/common/numbers.js";
import { link, live, param, visit } from "../widgets/address.js";
import { lineChart } from "../widgets/chart.js";
import { NO_CLASS, badge, card, choice, gauge, intervalText, nameOf, note, tile } from "../widgets/parts.js";
import { numberColumn, table } from "../widgets/tables.js";

const MOST_CURVES_BEHIND = 40;
const ERROR_WORDS = {
  missed: ["Missed", "A truth that nothing accounts for"],
  wrong_class: ["Wrong class", "On a truth of another class"],
  badly_placed: ["Badly placed", "Near a truth of its class, but not close enough"],
  duplicate: ["Duplicate", "On a truth that another detection took"],
  background: ["Background", "Any other false detection"],
};

export const hasMap = (data) => data.protocol !== "icdar";
const labelOf = (result) => result.label ?? NO_CLASS;

// With the digits of a 32-bit score, since it is meant to be copied.
const cutOffText = (score) => (score === null ? fixed(null) : String(Number(score.toPrecision(7))));

const countColumns = () => [
  numberColumn("Precision", (row) => row.precision),
  numberColumn("Recall", (row) => row.recall),
  numberColumn("F1", (row) => row.f1),
  numberColumn("Best F1", (row) => row.best_f1),
  numberColumn("At score", (row) => row.best_score, cutOffText),
  numberColumn("Detections", (row) => row.detections, whole),
];

function differenceTable(data) {
  const verdict = ({ models, interval }) => {
    if (!interval || (interval[0] <= 0 && interval[1] >= 0)) return badge("undecided", "not told apart");
    return [nameOf(models[interval[0] > 0 ? 0 : 1]), " is better"];
  };
  const side = (title, at) => ({
    title,
    kind: "lead",
    key: (row) => row.models[at],
    cell: (row) => nameOf(row.models[at]),
  });
  return card(
    "differences",
    `Differences in ${hasMap(data) ? "mAP" : "F1"}`,
    table(
      "differences",
      data.differences,
      [
        side("Model", 0),
        side("Less", 1),
        numberColumn("Difference", (row) => row.difference),
        { title: "95% interval", cell: (row) => intervalText(row.interval) },
        { title: "", cell: verdict },
      ],
      "Model",
      { printsAll: true },
    ),
  );
}

export function modelTables(data) {
  const name = ({ labeler }) => link({ model: labeler, page: "" }, { arrive: () => visit("model") }, nameOf(labeler));
  const columns = [
    { title: "Model", kind: "lead", key: (row) => row.labeler, cell: name },
    hasMap(data) && numberColumn("mAP", (row) => row.map),
    ...countColumns(),
  ];
  return [
    card("models", "Models", table("models", data.models, columns, hasMap(data) ? "-mAP" : "-F1", { printsAll: true })),
    data.differences?.length > 0 && differenceTable(data),
  ];
}

export function modelHeadline(data, model) {
  const main = hasMap(data) ? model.map : model.f1;
  const parts = {
    "at IoU 0.5": "map50",
    "at 0.75": "map75",
    small: "map_small",
    medium: "map_medium",
    large: "map_large",
  };
  const cocoParts = Object.entries(parts).map(([title, field]) => `${fixed(model[field])} ${title}`);
  return html(
    "section",
    { class: "headline", "aria-label": "Headline figures" },
    tile(
      hasMap(data) ? "mAP" : "F1 (h-mean)",
      fixed(main),
      gauge(main),
      data.protocol === "coco" && note(cocoParts.join(DOT)),
    ),
    tile("Precision", fixed(model.precision), note(`of ${counted(model.detections, "detection")}`)),
    tile("Recall", fixed(model.recall), note(`of ${counted(model.truths, "truth")}`)),
    tile(
      "Best F1",
      fixed(model.best_f1),
      model.best_score !== null && note(`Pre-label from score ${cutOffText(model.best_score)}`),
    ),
  );
}

export function errorTable({ errors }) {
  const most = Math.max(1, ...Object.values(errors));
  const row = ([type, [title, meaning]]) =>
    html(
      "tr",
      {},
      html("td", { class: "wrapping" }, html("b", {}, title), note(meaning)),
      html("td", { class: "number" }, whole(errors[type])),
      html("td", { class: "bar" }, html("i", { style: { width: percent(errors[type] / most) } })),
    );
  return card(
    "errors",
    "Errors by type",
    note("At IoU 0.5, with every detection."),
    html("table", {}, html("tbody", {}, Object.entries(ERROR_WORDS).map(row))),
  );
}

export function curveChart(model) {
  const classes = model.labels.filter((result) => result.curve);
  if (!classes.length) return null;
  const pointsOf = ({ curve }) =>
    curve.recall.map((recall, at) => {
      const [precision, score] = [curve.precision[at], cutOffText(curve.score[at])];
      return [recall, precision, `Precision ${fixed(precision)} at recall ${fixed(recall, 2)}, from score ${score}`];
    });
  const choices = classes.map((result) => [labelOf(result), `${labelOf(result)} (AP ${fixed(result.ap)})`]);
  return card(
    "curves",
    "Precision against recall",
    note("At IoU 0.5. Point at the curve for the score that reaches a recall; the faint curves are other classes."),
    live(["curve"], () => {
      const chosen = classes.find((result) => labelOf(result) === param("curve")) ?? classes[0];
      const behind = classes
        .filter((result) => result !== chosen)
        .slice(0, MOST_CURVES_BEHIND)
        .map(pointsOf);
      return [
        choice("curve", "Class of the curve", choices),
        lineChart(`Precision against recall for ${labelOf(chosen)}`, pointsOf(chosen), [0, 1], { behind }),
      ];
    }),
  );
}

export function classResults(data, model) {
  const name = (row) =>
    row.curve
      ? link({ curve: labelOf(row) }, { arrive: () => visit("curves") }, nameOf(labelOf(row)))
      : nameOf(labelOf(row));
  const columns = [
    { title: "Class", kind: "lead", key: labelOf, cell: name },
    hasMap(data) && numberColumn("AP", (row) => row.ap),
    ...countColumns(),
    numberColumn("Truths", (row) => row.truths, whole),
    ...Object.entries(ERROR_WORDS).map(([type, [title]]) => numberColumn(title, (row) => row.errors[type], whole)),
  ];
  return card(
    "classes",
    "Classes",
    table("classes", model.labels, columns, hasMap(data) ? "AP" : "F1", { printsAll: true }),
  );
}
