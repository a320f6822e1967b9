// The table of labelers. Each name leads to that labeler's own view.

import { html } from "../../../playground/common/dom.js";
import { DASH, counted, fixed, sum, whole } from "../../../playground/common/numbers.js";
import { toggle } from "../viewer/panel.js";
import { hasOwnColours, inFractions } from "../viewer/scene.js";
import { go, link, live, param, visit } from "../widgets/address.js";
import {
  badge,
  card,
  colourOf,
  folded,
  gauge,
  intervalText,
  nameOf,
  note,
  searchField,
  swatch,
  tally,
} from "../widgets/parts.js";
import { numberColumn, table } from "../widgets/tables.js";
import { kindCount, tiedCounts } from "./conflicts.js";
import { NO_FILTER } from "./images.js";

const FEWEST_WITH_SEARCH = 11;
const EXPORT_MISTAKES = {
  angle_sign: "angle sign looks reversed",
  angle_unit: "angle unit looks wrong",
  angle_sign_and_unit: "angle sign and unit look wrong",
};

export function labelerName(data, index) {
  const name = data.labelers[index].labeler;
  return html(
    "span",
    { class: "labeler" },
    hasOwnColours(data.drawing) && swatch(colourOf(index)),
    index === data.gold
      ? nameOf(name)
      : link({ ...NO_FILTER, labeler: name }, { arrive: () => visit("top") }, nameOf(name)),
  );
}

export const lengthUnit = ({ drawing }) => (drawing.names.some((_, image) => inFractions(drawing, image)) ? "" : " px");

function tendencyText(bias, tendency, unit) {
  const amount = (value) => Number(Math.abs(value).toPrecision(2));
  if (tendency === "larger" || tendency === "smaller") return `${amount(100 * (bias.size - 1))}% ${tendency}`;
  if (tendency.endsWith("clockwise")) return `${amount(bias.angle)}\u00b0 ${tendency.replace("_", "-")}`;
  return `${amount(tendency === "left" || tendency === "right" ? bias.x : bias.y)}${unit} ${tendency}`;
}

export function habitBadges({ bias, export_mistake: mistake }, unit) {
  const tendencies = (bias?.tendencies ?? []).map((tendency) => badge("undecided", tendencyText(bias, tendency, unit)));
  return mistake ? [badge("fail", EXPORT_MISTAKES[mistake]), ...tendencies] : tendencies;
}

const conflictCount = (score) => sum(Object.values(score.conflicts));

function troubleCell(score, unit) {
  const kinds = Object.entries(score.conflicts)
    .filter(([, count]) => count)
    .slice(0, 2);
  const counts = [...kinds.map((one) => kindCount(...one)), ...(score.tied ? [`${whole(score.tied)} disputed`] : [])];
  const found = [...counts.map((text) => badge("muted", text)), ...habitBadges(score, unit)];
  return html("span", { class: "badges" }, found.length ? found : DASH);
}

const partColumn = (title, field) => ({
  ...numberColumn(title, (row) => row[field]?.f1 ?? null),
  cell: ({ [field]: part }) =>
    part ? [fixed(part.f1), html("small", { class: "muted" }, ` on ${counted(part.images, "image")}`)] : DASH,
});

function labelerColumns(data) {
  const unit = lengthUnit(data);
  const spread = (row) =>
    html(
      "span",
      { class: "spread" },
      gauge(row.f1, row.f1_interval, data.target),
      html("small", { class: "muted" }, intervalText(row.f1_interval)),
    );
  const verdict = (row) => (row.verdict ? [badge(row.verdict), row.verdict_basis && "*"] : DASH);
  return [
    { title: "Labeler", kind: "lead", key: (row) => row.labeler, cell: (row) => labelerName(data, row.index) },
    numberColumn("F1", (row) => row.f1),
    data.target !== null && { title: "Verdict", key: (row) => row.verdict, cell: verdict },
    { title: "95% interval", cell: spread },
    data.partial_gold && partColumn("Against gold", "against_gold"),
    data.partial_gold && partColumn("Between peers", "between_peers"),
    numberColumn("Conflicts", conflictCount, whole),
    { title: "Mostly", cell: (row) => troubleCell(row, unit) },
    numberColumn("Precision", (row) => row.precision),
    numberColumn("Recall", (row) => row.recall),
    numberColumn("Mean IoU", (row) => row.mean_iou),
    numberColumn("Images", (row) => row.images, whole),
    numberColumn("Boxes", (row) => row.drawn, whole),
  ];
}

const verdictOf = (row) => row.verdict ?? "unjudged";

function verdictCounts(rows) {
  const chip = ([verdict, count], at) =>
    toggle(
      `verdict-${at}`,
      param("verdict") === verdict,
      () => go({ verdict: param("verdict") === verdict ? "" : verdict, "labelers-page": "" }),
      html("b", { class: verdict }, whole(count)),
      verdict,
    );
  return live(["verdict"], () =>
    html("div", { id: "verdicts", class: "chips choosing" }, tally(rows.map(verdictOf)).map(chip)),
  );
}

export function labelerTable(data) {
  const tied = tiedCounts(data);
  const rows = data.labelers
    .map((score, index) => ({ ...score, index, tied: tied.get(index) }))
    .filter((row) => row.index !== data.gold);
  const [gold, columns] = [data.labelers[data.gold], labelerColumns(data)];
  const isWanted = (row) =>
    folded(row.labeler).includes(folded(param("who").trim())) && ["", verdictOf(row)].includes(param("verdict"));
  return card(
    "labelers",
    "Labelers",
    note(
      "Choose a name to see what they get wrong. Low precision: draws what others do not. Low recall: misses what ",
      "others draw. ",
      data.target === null
        ? "Give a target F1 for verdicts."
        : [
            `A pass has its whole interval at or above ${data.target}; `,
            "a fail has all of it below, through no partner's fault.",
          ],
    ),
    gold &&
      html(
        "p",
        { id: "gold", class: "note" },
        badge("gold"),
        " ",
        labelerName(data, data.gold),
        " is the reference, and is not ranked: ",
        `${counted(gold.drawn, "box", "boxes")} on ${counted(gold.images, "image")}.`,
      ),
    html(
      "div",
      { class: "filters" },
      rows.length >= FEWEST_WITH_SEARCH && searchField("who", "Labeler's name", { "labelers-page": "" }),
      data.target !== null && verdictCounts(rows),
    ),
    live(["who", "verdict"], () => {
      const found = rows.filter(isWanted);
      return found.length ? table("labelers", found, columns, "F1", { printsAll: true }) : note("No labeler fits.");
    }),
    rows.some((row) => row.verdict_basis) && note("* Judged without partners who are the cause of the disagreement."),
  );
}
