// The report's warnings, kept short. Those that only explain a dash are folded away, at the end of the page.

import { html } from "../../../playground/common/dom.js";
import { counted } from "../../../playground/common/numbers.js";

const [LONGEST_UNFOLDED, MOST_UNFOLDED] = [200, 4];
const UNDEFINED = /^([a-z][\w ]*?) (?:is|are) undefined/;
const FIELD_WORDS = {
  f1: "F1",
  f1_interval: "the interval of F1",
  mean_iou: "mean IoU",
  class_alpha: "class agreement",
  sizes: "F1 by size",
  map: "mAP",
  ap: "AP",
};

// Only the subject changes: the rest may quote users' names.
function inWords(warning) {
  const text = warning.replace(UNDEFINED, (start) =>
    start.replace(/\w+/g, (word) => FIELD_WORDS[word] ?? word.replaceAll("_", " ")),
  );
  return text[0].toUpperCase() + text.slice(1);
}

function shortened(warning) {
  if (warning.length <= LONGEST_UNFOLDED) return warning;
  const start = warning.slice(0, LONGEST_UNFOLDED);
  const end = [...start.matchAll(/[.:;] /g)].find(({ index }) => index > 15)?.index ?? start.length;
  return html("details", {}, html("summary", {}, warning.slice(0, end + 1)), warning.slice(end + 1));
}

const bullets = (items) =>
  html(
    "ul",
    { class: "bullets" },
    items.map((item) => html("li", {}, item)),
  );

// With `unscored`, why the headline is undefined is the first thing to know.
export function warningParts(warnings, unscored) {
  const explains = (warning) => !unscored && UNDEFINED.test(warning);
  const urgent = warnings
    .filter((one) => !explains(one))
    .map((one) => shortened(UNDEFINED.test(one) ? inWords(one) : one));
  const [rest, dashes] = [urgent.slice(MOST_UNFOLDED), warnings.filter(explains).map(inWords)];
  return [
    urgent.length > 0 &&
      html(
        "section",
        { id: "warnings", class: "card warning" },
        html("h2", {}, "Warnings"),
        bullets(urgent.slice(0, MOST_UNFOLDED)),
        rest.length > 0 &&
          html("details", {}, html("summary", {}, counted(rest.length, "more warning")), bullets(rest)),
      ),
    dashes.length > 0 &&
      html(
        "details",
        { id: "dashes", class: "note" },
        html("summary", {}, "Why some figures are dashes"),
        bullets(dashes),
      ),
  ];
}
