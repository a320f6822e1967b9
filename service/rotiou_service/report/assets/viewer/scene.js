// Unpacks one image of what report/drawings.py packed, when that image is shown.
//
// A scene has a `name`, a `size` or null, a `picture` or null, `links` to its tasks, and `layers`, each with an `owner`,
// a `name`, a `colour` and `shapes`. Its report adds `marks` (see figure.js), and may flag a layer `anonymous` to hide
// its count and ids.

import { range } from "../../../playground/common/numbers.js";
import { boundsOf } from "../../../playground/common/outlines.js";
import { PALETTE, colourOf } from "../widgets/parts.js";
import { pictureOf } from "./pictures.js";

// Without a size, shapes that all lie about the unit square are fractions of the image.
export function inFractions(drawing, image) {
  const [x, y, width, height] = drawing.bounds[image];
  return !drawing.size[image] && width > 0 && Math.min(x, y) > -1 && Math.max(x + width, y + height) < 2;
}

// With more owners than colours, each image hands out its own.
export const hasOwnColours = (drawing) => drawing.owners.length <= PALETTE.length;

// Base64 holds three bytes in four characters, so a slice decodes without the rest.
function bytesOf(base64, start, stop) {
  const text = atob(base64.slice(4 * Math.floor(start / 3), 4 * Math.ceil(stop / 3)));
  return new DataView(Uint8Array.from(text, (character) => character.charCodeAt(0)).buffer, start % 3);
}

function ringOf(drawing, image, ring) {
  const [x, y, width, height] = drawing.bounds[image];
  const size = drawing.coordinate_bytes;
  const [first, stop] = [ring, ring + 1].map((at) => drawing.first_point?.[at] ?? 4 * at);
  const bytes = bytesOf(drawing.points, 2 * size * first, 2 * size * stop);
  const steps = (at) => (size === 2 ? bytes.getUint16(2 * at, true) : bytes.getUint32(4 * at, true));
  const share = (at) => steps(at) / (256 ** size - 1);
  return range(0, stop - first).map((point) => [x + width * share(2 * point), y + height * share(2 * point + 1)]);
}

function layerOf(drawing, image, at, place) {
  const [owner, first] = [drawing.owner[at], drawing.first_shape[at]];
  const layer = { owner, name: drawing.owners[owner], colour: colourOf(hasOwnColours(drawing) ? owner : place) };
  layer.shapes = range(first, drawing.first_shape[at + 1]).map((shape) => {
    const ringIndices = range(...[shape, shape + 1].map((one) => drawing.first_ring?.[one] ?? one));
    const rings = ringIndices.map((ring) => ringOf(drawing, image, ring));
    const attributes = Object.entries(drawing.attributes).map(([name, column]) => [name, column[shape]]);
    return {
      layer,
      rings,
      bounds: boundsOf(rings.flat()),
      id: drawing.id?.[shape] ?? String(shape - first),
      label: drawing.labels[drawing.label[shape]],
      ignored: drawing.ignored[shape] === "1",
      faces: drawing.faces[shape] === "1",
      score: drawing.score?.[shape] ?? null,
      attributes: attributes.filter(([, value]) => value !== null),
    };
  });
  return layer;
}

export const layersOn = (drawing, image) => range(drawing.first_layer[image], drawing.first_layer[image + 1]);

export function sceneOf(drawing, image) {
  const layers = layersOn(drawing, image).sort((a, b) => drawing.owner[a] - drawing.owner[b]);
  return {
    name: drawing.names[image],
    size: drawing.size[image],
    fractions: inFractions(drawing, image),
    picture: pictureOf(drawing, image),
    links: drawing.links[image] ?? [],
    layers: layers.map((at, place) => layerOf(drawing, image, at, place)),
    marks: [],
  };
}

export const shapesOf = (scene) => scene.layers.flatMap((layer) => layer.shapes);
