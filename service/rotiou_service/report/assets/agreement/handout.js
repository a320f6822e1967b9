// What a labeler's view prints: every one of their conflicts, with no colleague's name.

import { html } from "../../../playground/common/dom.js";
import { clamp, counted, sum, whole } from "../../../playground/common/numbers.js";
import { middleOf, spanOf } from "../../../playground/common/outlines.js";
import { closeView, stillFigure } from "../viewer/figure.js";
import { markWords } from "../viewer/panel.js";
import { pictureOf, pictureProblem } from "../viewer/pictures.js";
import { nameOf, note } from "../widgets/parts.js";
import { imageEntries, mostConflictsFirst } from "./images.js";
import { markedScene } from "./marks.js";

// More would make a file too large to send. The conflicts after these are listed in words.
const MOST_CLOSE_UPS = 400;
const CLOSE_UP = { width: 240, height: 160 };

const troubledImages = (data, labeler) =>
  mostConflictsFirst(
    data,
    imageEntries(data, labeler).filter(({ conflicts }) => conflicts.length),
  );

export function handoutPictures(data, labeler) {
  const pictures = troubledImages(data, labeler)
    .slice(0, MOST_CLOSE_UPS)
    .map(({ image }) => pictureOf(data.drawing, image));
  return Promise.all(pictures.map((picture) => picture?.settled));
}

// Enough to find the object in the labeler's own tool.
function whereIs(mark, labeler) {
  const own = mark.shapes.find((shape) => shape.layer.owner === labeler);
  const { bounds } = own ?? mark.shapes[0];
  // Fractions of an image and degrees on a map need decimals.
  const decimals = clamp(Math.ceil(1 - Math.log10(spanOf(bounds) || 1)), 0, 12);
  const [x, y] = middleOf(bounds).map((value) => value.toFixed(decimals));
  return `${own ? `Box ${own.id}, at` : "At"} x ${x}, y ${y}`;
}

function closeUp(scene, mark) {
  const options = {
    chosen: { ...mark, tags: [] },
    shown: (shape) => mark.shapes.includes(shape),
    headings: mark.showsHeadings,
  };
  return stillFigure(scene, CLOSE_UP, (frame) => closeView(scene, mark, frame, 1.8), options);
}

export function handout(data, labeler) {
  const entries = troubledImages(data, labeler);
  const total = sum(entries.map(({ conflicts }) => conflicts.length));
  let closeUpsLeft = MOST_CLOSE_UPS;
  function itemsOn({ image }) {
    const scene = markedScene(data, image, { labeler, anonymous: true });
    const problem = scene.picture?.image ? pictureProblem(scene) : "";
    return scene.marks.map((mark) =>
      html(
        "li",
        {},
        html("h3", {}, nameOf(scene.name)),
        closeUpsLeft-- > 0 && closeUp(scene, mark),
        html("p", {}, markWords(mark)),
        note(whereIs(mark, labeler)),
        html("p", { class: "problem" }, problem),
      ),
    );
  }
  return html(
    "section",
    { class: "handout" },
    html(
      "h2",
      {},
      total
        ? `${counted(total, "conflict")} to check, on ${counted(entries.length, "image")}`
        : "No conflicts to check",
    ),
    total > 0 &&
      note(
        "Their own boxes are blue, gold's yellow and the others' green. A solid red halo is a wrong box; a dashed ",
        "one was missed, or has no majority.",
        total > MOST_CLOSE_UPS && ` The first ${whole(MOST_CLOSE_UPS)} are pictured.`,
      ),
    html("ol", {}, entries.map(itemsOn)),
  );
}
