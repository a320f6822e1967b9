// One model's suspects, on their pictures.

import { html } from "../../../playground/common/dom.js";
import { counted, fixed, whole } from "../../../playground/common/numbers.js";
import { gallery, nameFinder } from "../viewer/gallery.js";
import { picturesNote } from "../viewer/pictures.js";
import { sceneOf } from "../viewer/scene.js";
import { live, param } from "../widgets/address.js";
import { NO_CLASS, choice, isolated, note, searchField, tally } from "../widgets/parts.js";

const SUSPECT_TITLES = {
  missing_label: "Missing label?",
  wrong_label: "Wrong class?",
  unfound_label: "Nothing there?",
};

const wordFor = (label) => isolated((label ?? NO_CLASS).replace(NO_CLASS, "box"));

function suspectMark(suspect, truthLayer, modelLayer) {
  const withId = (layer, id) => layer?.shapes.filter((shape) => shape.id === id) ?? [];
  const [truths, found] = [withId(truthLayer, suspect.truth_id), withId(modelLayer, suspect.detection_id)];
  const labelled = truths.length ? wordFor(suspect.truth_label) : "nothing";
  const score = suspect.score === null ? "" : ` (score ${fixed(suspect.score, 2)})`;
  const detected = found.length ? wordFor(suspect.detection_label) + score : "nothing";
  return {
    number: suspect.rank,
    title: SUSPECT_TITLES[suspect.type],
    text: `The labels say ${labelled}, and the model says ${detected}`,
    shapes: [...truths, ...found],
    wrong: truths,
    doubted: truths.length ? [] : found,
    tags: [{ text: `Labels: ${labelled}`, wrong: true }, { text: `Model: ${detected}` }],
  };
}

// Weak detections would bury the picture, so below the best cut-off only suspects are drawn.
function suspectScene(data, model, image, suspects) {
  const scene = sceneOf(data.drawing, image);
  const [truthLayer, modelLayer] = [data.gold, model.owner].map((owner) =>
    scene.layers.find((one) => one.owner === owner),
  );
  scene.marks = suspects.map((suspect) => suspectMark(suspect, truthLayer, modelLayer));
  scene.layers = [truthLayer, modelLayer].filter(Boolean);
  if (modelLayer && model.best_score !== null) {
    const marked = new Set(scene.marks.flatMap((mark) => mark.shapes));
    modelLayer.shapes = modelLayer.shapes.filter((shape) => shape.score >= model.best_score || marked.has(shape));
  }
  return { ...scene, status: "Choose a suspect, or go to the next." };
}

const classesIn = (suspect) =>
  [...new Set([suspect.truth_label, suspect.detection_label])].filter((name) => name !== null);

function foundSuspects(data, model) {
  const isNamed = nameFinder(param("search"));
  const fits = (suspect) =>
    isNamed(data.drawing.names[suspect.image]) &&
    ["", suspect.type].includes(param("kind")) &&
    ["", ...classesIn(suspect)].includes(param("class"));
  const wanted = model.suspects.map((suspect, at) => ({ ...suspect, rank: at + 1 })).filter(fits);
  const byImage = [...Map.groupBy(wanted, (suspect) => suspect.image)];
  if (!wanted.length) return note(model.suspects.length ? "No suspect fits." : "There are no suspects.");
  return [
    html(
      "p",
      { id: "found", class: "note", role: "status" },
      `${counted(wanted.length, "suspect")} in ${counted(byImage.length, "image")}.`,
    ),
    gallery(
      byImage.map(([image]) => data.drawing.names[image]),
      (at) => suspectScene(data, model, ...byImage[at]),
      "suspect",
    ),
  ];
}

export function suspectList(data, model) {
  const choices = (values, titleOf) =>
    tally(values).map(([value, count]) => [value, `${titleOf(value)} (${whole(count)})`]);
  const kinds = choices(
    model.suspects.map((suspect) => suspect.type),
    (type) => SUSPECT_TITLES[type],
  );
  const classes = choices(model.suspects.flatMap(classesIn), String);
  return html(
    "section",
    { id: "images" },
    html("h2", {}, "Probable errors in the labels"),
    note(
      "Numbered from the most confident. A solid red halo is a doubtful label, and a dashed one a detection that has ",
      "none. ",
      model.best_score !== null && "Other detections are drawn from the best cut-off up.",
    ),
    picturesNote(data.drawing),
    html(
      "div",
      { class: "filters" },
      searchField("search", "Image name", { page: "" }),
      live(["kind", "class"], () => [
        choice("kind", "Kind of suspect", [["", "Any suspect"], ...kinds], { page: "" }),
        choice("class", "Class", [["", "Any class"], ...classes], { page: "" }),
      ]),
    ),
    live(["search", "kind", "class"], () => foundSuspects(data, model)),
  );
}
