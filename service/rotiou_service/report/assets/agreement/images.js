// The list of images, everybody's or one labeler's, and its filters.

import { html } from "../../../playground/common/dom.js";
import { counted, fixed, range, sum, whole } from "../../../playground/common/numbers.js";
import { gallery, nameFinder } from "../viewer/gallery.js";
import { picturesNote } from "../viewer/pictures.js";
import { layersOn } from "../viewer/scene.js";
import { link, live, param, visit } from "../widgets/address.js";
import { NO_CLASS, badge, choice, heat, note, searchField, tally } from "../widgets/parts.js";
import { KIND_TITLES, className, conflictFilter, conflictsOn, kindOf } from "./conflicts.js";
import { markedScene } from "./marks.js";

// What a new kind or class outdates.
const OUTDATED_BY_A_CHOICE = { as: "", with: "", page: "" };
export const NO_FILTER = { search: "", kind: "", class: "", as: "", with: "", page: "" };

// A link to the images that have such conflicts.
export const imagesLink = (filter, attributes, ...content) =>
  link({ ...NO_FILTER, ...filter }, { ...attributes, arrive: () => visit("images") }, content);

const layerOfOwner = ({ drawing }, image, owner) => layersOn(drawing, image).find((at) => drawing.owner[at] === owner);

// The images that `labeler` saw, or all, each with its conflicts that are `wanted`.
export function imageEntries(data, labeler, wanted = () => true) {
  return range(0, data.drawing.names.length)
    .filter((image) => labeler === null || layerOfOwner(data, image, labeler) !== undefined)
    .map((image) => ({ image, conflicts: conflictsOn(data, image, labeler).filter(wanted) }));
}

// Among equal counts, those where the labeler is outvoted come before those with no majority.
export function mostConflictsFirst(data, entries) {
  const blamed = ({ conflicts }) => sum(conflicts.map((at) => data.conflicts.blamed[at]));
  return entries.toSorted((a, b) => b.conflicts.length - a.conflicts.length || blamed(b) - blamed(a));
}

function hasClass({ drawing }, image, label) {
  const [first, stop] = [image, image + 1].map((at) => drawing.first_shape[drawing.first_layer[at]]);
  return drawing.label.slice(first, stop).some((code) => (drawing.labels[code] ?? NO_CLASS) === label);
}

function badgesOf(data, { image, conflicts }, labeler, filtered) {
  const count = badge(conflicts.length ? "fail" : "muted", counted(conflicts.length, "conflict"));
  if (labeler !== null) {
    const layer = layerOfOwner(data, image, labeler);
    const drawn = data.drawing.first_shape[layer + 1] - data.drawing.first_shape[layer];
    return [html("span", { class: "muted" }, `drew ${whole(drawn)}`), data.images.compared[image] > 0 && count];
  }
  const f1 = data.images.f1[image];
  return f1 === null
    ? []
    : [
        filtered ? count : html("span", { class: "muted" }, `mean IoU ${fixed(data.images.mean_iou[image], 2)}`),
        html("span", { class: "badge hot", style: { background: heat(f1) } }, `F1 ${fixed(f1)}`),
      ];
}

function results(data, labeler) {
  const [kinds, label] = [param("kind").split(",").filter(Boolean), param("class")];
  const wanted = conflictFilter(data, { kinds, label, drawnAs: param("as"), mixedWith: param("with") });
  const [filtered, isNamed] = [kinds.length > 0 || label !== "", nameFinder(param("search"))];
  const fits = ({ image, conflicts }) =>
    isNamed(data.drawing.names[image]) &&
    (!filtered || conflicts.length > 0 || (!kinds.length && hasClass(data, image, label)));
  const fitting = imageEntries(data, labeler, wanted).filter(fits);
  if (!fitting.length) return [note("No image fits. ", imagesLink({}, {}, "Show all"))];
  const entries = filtered || labeler !== null ? mostConflictsFirst(data, fitting) : fitting;
  const sceneAt = (place) =>
    Object.assign(markedScene(data, entries[place].image, { labeler, wanted }), {
      badges: badgesOf(data, entries[place], labeler, filtered),
    });
  const total = sum(entries.map(({ conflicts }) => conflicts.length));
  const other = param("as")
    ? `${label} drawn as ${param("as")}: `
    : param("with") && `${label} mixed up with ${param("with")}: `;
  return [
    html(
      "p",
      { id: "found", class: "note", role: "status" },
      other,
      `${counted(total, "conflict")} in ${counted(entries.length, "image")}. `,
      (filtered || param("search") !== "") && imagesLink({}, {}, "Show all"),
    ),
    gallery(
      entries.map(({ image }) => data.drawing.names[image]),
      sceneAt,
      "conflict",
    ),
  ];
}

function filters(data, labeler) {
  const counts = tally(
    imageEntries(data, labeler)
      .flatMap(({ conflicts }) => conflicts)
      .map((at) => kindOf(data, at)),
  );
  const kindChoices = () => {
    const listed = [
      ["", "Any conflict"],
      ...counts.map(([kind, count]) => [kind, `${KIND_TITLES[kind]} (${whole(count)})`]),
    ];
    const asked = param("kind")
      .split(",")
      .map((kind) => KIND_TITLES[kind])
      .join(", ");
    return listed.some(([kind]) => kind === param("kind")) ? listed : [...listed, [param("kind"), asked]];
  };
  const same = (name) => [name, name];
  const labelers = data.labelers.filter((_, index) => index !== data.gold).map((one) => same(one.labeler));
  const classes = data.classes.map((_, index) => same(className(data, index)));
  return html(
    "div",
    { class: "filters" },
    searchField("search", "Image name", { page: "" }),
    !data.private && choice("labeler", "Labeler", [["", "Any labeler"], ...labelers], { page: "" }),
    live(["kind", "class"], () => [
      choice("kind", "Kind of conflict", kindChoices(), OUTDATED_BY_A_CHOICE),
      classes.length > 1 && choice("class", "Class", [["", "Any class"], ...classes], OUTDATED_BY_A_CHOICE),
    ]),
  );
}

export function imageList(data, labeler) {
  return html(
    "section",
    { id: "images" },
    html("h2", {}, labeler === null ? "Images, worst first" : "Images, most conflicts first"),
    note(
      "A solid red halo is a wrong box; a dashed one was missed, or has no majority. Ignored boxes are dotted. ",
      data.private && "Other people's boxes are drawn only in conflicts. ",
      "Choose an image or a conflict to see it large.",
    ),
    picturesNote(data.drawing),
    filters(data, labeler),
    live(["search", "kind", "class", "as", "with"], () => results(data, labeler)),
  );
}
