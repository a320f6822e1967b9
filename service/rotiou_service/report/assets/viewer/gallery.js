// A paged list of images, each with its first marks, that opens the viewer.

import { html } from "../../../playground/common/dom.js";
import { whole } from "../../../playground/common/numbers.js";
import { link } from "../widgets/address.js";
import { folded, nameOf, note } from "../widgets/parts.js";
import { paged } from "../widgets/tables.js";
import { stillFigure, wholeView } from "./figure.js";
import { layerWords, markWords } from "./panel.js";
import { pictureProblem } from "./pictures.js";
import { createViewer } from "./viewer.js";

const IMAGES_A_PAGE = 6;
const THUMBNAIL = { width: 570, height: 380 };
// On a card. The viewer has the rest.
const [MARKS_ON_A_CARD, LAYERS_ON_A_CARD, PINS_ON_A_CARD] = [4, 8, 20];

// Users search with a file's name or path, where the report has the name alone.
export function nameFinder(search) {
  const text = folded(search.trim());
  const stem = text
    .split("?")[0]
    .replace(/^.*[/\\]/, "")
    .replace(/\.[a-z][a-z0-9]{1,3}$/, "");
  const isFile = stem !== text;
  return (name) => {
    const own = folded(name);
    return own.includes(text) || (isFile && (own === stem || own.endsWith(`/${stem}`) || stem.endsWith(`-${own}`)));
  };
}

function imageCard(scene, rank, markName) {
  const { name, marks, layers, badges, status } = scene;
  const opener = (mark, attributes, ...content) =>
    link({ image: name, [markName]: mark?.number ?? "" }, attributes, content);
  const pin = marks.length <= PINS_ON_A_CARD ? (mark) => html("span", {}, String(mark.number)) : null;
  const problem = html("p", { class: "problem" });
  scene.picture?.settled.then(() => (problem.textContent = pictureProblem(scene)));
  const [rest, unlisted] = [marks.slice(MARKS_ON_A_CARD), layers.length - LAYERS_ON_A_CARD];
  return html(
    "article",
    { class: "card" },
    html(
      "div",
      { class: "title" },
      html("span", { class: "muted" }, `#${whole(rank)}`),
      html("h3", {}, nameOf(name)),
      badges,
    ),
    opener(
      null,
      { class: "thumbnail", "aria-label": `Open ${name}` },
      stillFigure(scene, THUMBNAIL, (frame) => wholeView(scene, frame), { pin }),
    ),
    problem,
    html(
      "div",
      { class: "chips" },
      layers.slice(0, LAYERS_ON_A_CARD).map((layer) => html("span", { class: "chip" }, layerWords(layer))),
      unlisted > 0 && html("span", { class: "chip muted" }, `and ${whole(unlisted)} more`),
    ),
    marks.length === 0 && note(status),
    html(
      "ol",
      { class: "marks" },
      marks.slice(0, MARKS_ON_A_CARD).map((mark) => html("li", {}, opener(mark, {}, markWords(mark)))),
    ),
    rest.length > 0 && opener(rest[0], { class: "more" }, `and ${whole(rest.length)} more`),
  );
}

// The arguments are the viewer's. A scene's `badges` stand beside its name.
export function gallery(names, sceneAt, markName) {
  const cards = (some, first) =>
    html(
      "div",
      { class: "columns" },
      some.map((_, at) => imageCard(sceneAt(first + at), first + at + 1, markName)),
    );
  return [paged("page", names, IMAGES_A_PAGE, cards), createViewer(names, sceneAt, markName)];
}
