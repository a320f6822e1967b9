// One labeler's own view: their figures, what they get wrong, and their images. It shows nobody else's figures.

import { html } from "../../../playground/common/dom.js";
import { counted, fixed, whole } from "../../../playground/common/numbers.js";
import { link, visit } from "../widgets/address.js";
import { NO_CLASS, badge, card, intervalText, nameOf, note, pageHeader, tally, tile } from "../widgets/parts.js";
import { withPaperForm } from "../widgets/tables.js";
import { className, classesOf, kindCount, kindOf } from "./conflicts.js";
import { handout, handoutPictures } from "./handout.js";
import { NO_FILTER, imageEntries, imageList, imagesLink } from "./images.js";
import { habitBadges, lengthUnit } from "./labelers.js";
import { definitions, f1Tile, partsNote } from "./overview.js";

const EXAMPLES_A_KIND = 5;
const KIND_MEANINGS = {
  missing_annotation: "Objects that others drew, and they did not",
  extra_annotation: "Boxes where others saw nothing",
  mismatching_label: "The right object, with another class",
  near_miss: "Too loose or too far off to match",
  duplicate: "One object drawn twice",
  mismatching_heading: "The right box, facing another way",
  mismatching_attribute: "The right box, with another value or text",
};

// The commonest cases of one kind of conflict, as links.
function commonest(data, score, kind, conflicts) {
  const example = (filter, text, count) =>
    imagesLink({ kind, ...filter }, { class: "chip" }, nameOf(text), html("b", {}, whole(count)));
  if (kind === "mismatching_label") {
    return score.confusions.map(({ label, drawn_as: given, count }) =>
      example({ class: label, as: given }, `${label} drawn as ${given}`, count),
    );
  }
  const ofAttribute = kind === "mismatching_attribute";
  const subject = (at) =>
    ofAttribute ? data.conflicts.details[at].attribute : className(data, classesOf(data, at)[0]);
  const cases = tally(conflicts.map(subject))
    .filter(([name]) => name !== NO_CLASS)
    .slice(0, EXAMPLES_A_KIND);
  return cases.map(([name, count]) => example(ofAttribute ? {} : { class: name }, name, count));
}

function diagnosis(data, score, blamed, tied) {
  const byKind = [...Map.groupBy(blamed, (at) => kindOf(data, at))].sort((a, b) => b[1].length - a[1].length);
  const habits = habitBadges(score, lengthUnit(data));
  const row = (head, meaning, content) =>
    html("li", {}, html("b", {}, head), html("span", { class: "muted" }, meaning), content);
  const kindRow = ([kind, conflicts]) =>
    row(
      imagesLink({ kind }, {}, kindCount(kind, conflicts.length)),
      KIND_MEANINGS[kind],
      html("span", { class: "chips" }, commonest(data, score, kind, conflicts)),
    );
  const rows = [
    ...byKind.map(kindRow),
    habits.length > 0 && row("Habits", "How their boxes differ, on average", html("span", { class: "badges" }, habits)),
    tied > 0 && row(`${whole(tied)} with no majority`, "Either side may be right. They are listed too"),
  ].filter(Boolean);
  const nothing = score.f1 === null ? "They were not compared with anybody." : "Nothing was found.";
  return card("diagnosis", "What goes wrong", rows.length ? html("ul", {}, rows) : note(nothing));
}

function ownFigures(data, score, blamed) {
  const basis = score.verdict_basis;
  return html(
    "section",
    { class: "headline", "aria-label": "Headline figures" },
    f1Tile(
      ["Agreement (F1) ", score.verdict && badge(score.verdict)],
      score,
      data.target,
      data.partial_gold && partsNote(score),
      basis &&
        note(
          `The verdict rests on ${fixed(basis.f1)} (${intervalText(basis.f1_interval)}), without partners who `,
          "are the cause of the disagreement.",
        ),
    ),
    tile("Precision", fixed(score.precision), note("of their boxes matched")),
    tile("Recall", fixed(score.recall), note("of the others' boxes found")),
    tile("Conflicts", whole(blamed.length), note(`mean IoU of matches ${fixed(score.mean_iou, 2)}`)),
  );
}

export function labelerView(data, labeler) {
  const score = data.labelers[labeler];
  const conflicts = imageEntries(data, labeler).flatMap((entry) => entry.conflicts);
  const blamed = conflicts.filter((at) => data.conflicts.blamed[at]);
  const scope = [
    counted(score.images, "image"),
    counted(score.drawn, "box", "boxes"),
    `IoU threshold ${data.threshold}`,
  ];
  // Printing cannot wait for a picture, so they start to load now.
  const picturesLoaded = handoutPictures(data, labeler);
  return [
    pageHeader(
      nameOf(score.labeler),
      scope,
      !data.private && link({ ...NO_FILTER, labeler: "" }, { arrive: () => visit("labelers") }, "\u2190 All labelers"),
      html("button", { class: "primary", onclick: () => picturesLoaded.then(() => print()) }, "Print the whole list"),
    ),
    html(
      "main",
      {},
      ownFigures(data, score, blamed),
      diagnosis(data, score, blamed, conflicts.length - blamed.length),
      withPaperForm(imageList(data, labeler), () => handout(data, labeler)),
    ),
    definitions(),
  ];
}
