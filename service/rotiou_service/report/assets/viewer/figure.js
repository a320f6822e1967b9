// Paints a scene in a view: its picture, a path for each layer, and its marks.
//
// A mark is something to look at. It has a `number`, a `title` and a `text`; `shapes` are all that it is about, of
// which some are `wrong`, and some only `doubted`. Its `tags` each have a `text`, and may be `wrong`.

import { fill, html, setAttributes, svg } from "../../../playground/common/dom.js";
import { boundsOf, cornersOf } from "../../../playground/common/outlines.js";
import { headingPath, inView, project, ringsPath, viewAround } from "../../../playground/common/view.js";
import { captions, pins, tags } from "./overlay.js";
import { sheetOf, stretchOf } from "./pictures.js";
import { shapesOf } from "./scene.js";

const extentOf = (shapes) => shapes.flatMap((shape) => cornersOf(shape.bounds));

export function wholeView(scene, frame) {
  const sheet = sheetOf(scene);
  const points = [...extentOf(shapesOf(scene)), ...(sheet ? [[0, 0], sheet] : [])];
  return viewAround(points, sheet ? 1 : 1.25, { ...frame, stretch: stretchOf(scene) });
}

export function closeView(scene, mark, frame, margin) {
  const close = viewAround(extentOf(mark.shapes), margin, { ...frame, stretch: stretchOf(scene) });
  const all = wholeView(scene, frame);
  return close.scale > all.scale ? close : all;
}

function paintPicture(canvas, scene, view, density) {
  const image = scene.picture?.image;
  canvas.hidden = !image;
  if (!image) return;
  [canvas.width, canvas.height] = [view.width * density, view.height * density];
  const [[left, top], [right, bottom]] = [project(view, [0, 0]), project(view, sheetOf(scene))];
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  pen.imageSmoothingQuality = "high";
  pen.drawImage(image, left, top, right - left, bottom - top);
}

function outlines(view, shapes, kind, headings) {
  return [...Map.groupBy(shapes, (shape) => shape.layer)].map(([{ colour }, own]) => {
    const path = (name, some) =>
      some.length > 0 &&
      svg("path", {
        class: name,
        d: ringsPath(
          view,
          some.flatMap((shape) => shape.rings),
        ),
      });
    const arrows = headings ? own.filter((shape) => shape.faces).map((shape) => headingPath(view, shape.rings[0])) : [];
    return svg(
      "g",
      { class: kind, color: colour },
      path(
        "drawn",
        own.filter((shape) => !shape.ignored),
      ),
      path(
        "ignored",
        own.filter((shape) => shape.ignored),
      ),
      arrows.length > 0 && svg("path", { class: "headings", d: arrows.join("") }),
    );
  });
}

// `paint` takes a scene, a view, and: the `chosen` mark, whether a shape is `shown`, whether to draw `headings` and
// attributes as `text`, and `pin`, which makes the element for a mark's number.
export function createFigure() {
  const [canvas, drawing, overlay] = [html("canvas"), svg("svg", { role: "img" }), html("div", { class: "overlay" })];
  const element = html("div", { class: "figure" }, canvas, drawing, overlay);

  function paint(scene, view, { chosen = null, shown = () => true, headings = false, text = false, pin = null }) {
    const visible = (shapes) => shapes.filter((shape) => shown(shape) && inView(view, shape.bounds));
    const marks = chosen ? [chosen] : scene.marks;
    const marked = (role) => visible([...new Set(marks.flatMap((mark) => mark[role]))]);
    const halo = (role) =>
      svg("path", {
        class: `halo ${role}`,
        d: ringsPath(
          view,
          marked(role).flatMap((shape) => shape.rings),
        ),
      });
    const [all, involved, wrong] = [visible(shapesOf(scene)), new Set(chosen?.shapes), new Set(marked("wrong"))];
    const sheet = sheetOf(scene);
    paintPicture(canvas, scene, view, Math.min(devicePixelRatio, 2));
    setAttributes(drawing, { viewBox: `0 0 ${view.width} ${view.height}`, "aria-label": `The boxes on ${scene.name}` });
    fill(
      drawing,
      sheet &&
        !scene.picture?.image &&
        svg("path", { class: "sheet", d: ringsPath(view, [cornersOf(boundsOf([[0, 0], sheet]))]) }),
      halo("doubted"),
      outlines(
        view,
        all.filter((shape) => !wrong.has(shape) && !involved.has(shape)),
        chosen ? "dimmed" : "plain",
        headings,
      ),
      outlines(
        view,
        all.filter((shape) => !wrong.has(shape) && involved.has(shape)),
        "plain",
        headings,
      ),
      halo("wrong"),
      outlines(view, [...wrong], "at-fault", headings),
    );
    fill(
      overlay,
      text && !chosen && captions(view, all),
      pin &&
        pins(
          view,
          scene.marks.filter((mark) => mark !== chosen && !mark.shapes.some((one) => involved.has(one))),
          pin,
        ),
      chosen && tags(view, chosen),
    );
    element.classList.toggle("close", Boolean(chosen));
  }

  return { element, paint };
}

// A figure that does not move, in a `frame` of any size. `viewOf` is asked again once the picture's size is known.
export function stillFigure(scene, frame, viewOf, options) {
  const { element, paint } = createFigure();
  const repaint = () => paint(scene, viewOf(frame), options);
  repaint();
  if (scene.picture && !scene.picture.image) scene.picture.settled.then(repaint);
  return setAttributes(element, { style: { "aspect-ratio": `${frame.width} / ${frame.height}` } });
}
