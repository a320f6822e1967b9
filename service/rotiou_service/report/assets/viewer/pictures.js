// Loads the embedded pictures, and says what is wrong with one.

import { html } from "../../../playground/common/dom.js";
import { counted, whole } from "../../../playground/common/numbers.js";
import { middleOf } from "../../../playground/common/outlines.js";

const NO_PICTURE = {
  missing: "no file has that name",
  ambiguous: "several files or images share the name",
  unsupported: "browsers do not show the file's format",
  unreadable: "the file could not be read",
  over_limit: "the size limit was reached",
};
// The share by which a picture's proportions, or a box on its edge, may be off without a notice.
const SLACK = 0.02;

const loadedPictures = new Map();

// `image` is set once `settled` resolves, unless there is an `absence`.
function loadPicture(source) {
  const picture = { image: null, absence: NO_PICTURE[source] ?? null };
  picture.settled = new Promise((resolve) => {
    if (picture.absence) return resolve();
    const image = html("img", {
      src: source,
      onload: () => resolve((picture.image = image)),
      onerror: () => resolve((picture.absence = "the file cannot be decoded")),
    });
  });
  return picture;
}

export function pictureOf({ pictures }, image) {
  if (!pictures) return null;
  if (!loadedPictures.has(image)) loadedPictures.set(image, loadPicture(pictures.sources[image]));
  return loadedPictures.get(image);
}

const pixelsOf = (picture) => (picture?.image ? [picture.image.naturalWidth, picture.image.naturalHeight] : null);

// The far corner of the image among the shapes' coordinates, or null where nothing tells.
export const sheetOf = (scene) => (scene.fractions ? [1, 1] : (scene.size ?? pixelsOf(scene.picture)));

export function stretchOf(scene) {
  const pixels = scene.fractions && pixelsOf(scene.picture);
  return pixels ? pixels[0] / pixels[1] : 1;
}

export function pictureProblem({ picture, size, fractions, layers }) {
  if (picture?.absence) return `No picture: ${picture.absence}.`;
  const pixels = pixelsOf(picture);
  if (!pixels || fractions) return "";
  const measured = `The picture is ${pixels.join(" \u00d7 ")}`;
  if (size) {
    const skew = Math.abs(Math.log((pixels[0] / pixels[1]) * (size[1] / size[0])));
    return skew > SLACK ? `${measured}, but the boxes were drawn on ${size.join(" \u00d7 ")}.` : "";
  }
  const isBeyond = (shape) => middleOf(shape.bounds).some((value, axis) => value > pixels[axis] * (1 + SLACK));
  const beyond = layers.flatMap((layer) => layer.shapes).filter(isBeyond).length;
  if (!beyond) return "";
  return (
    `${measured}, and ${counted(beyond, "box lies", "boxes lie")} beyond it. If it is a smaller copy, every box is ` +
    "out of place: state the image's size, or give the full picture."
  );
}

export function picturesNote({ pictures }) {
  if (!pictures) return null;
  const { sources, limit } = pictures;
  const absent = Map.groupBy(
    sources.filter((source) => source.length < 20 && source in NO_PICTURE),
    (reason) => reason,
  );
  if (!absent.size) return null;
  const reasons = [...absent].map(
    ([reason, all]) =>
      `${whole(all.length)} because ${NO_PICTURE[reason]}${reason === "over_limit" ? ` (${limit / 2 ** 20} MiB)` : ""}`,
  );
  return html(
    "p",
    { id: "pictures", class: "card warning" },
    `Of ${counted(sources.length, "picture")}, some are left out: ${reasons.join("; ")}.`,
  );
}
