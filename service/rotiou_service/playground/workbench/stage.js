// Draws the two shapes and what their metrics measure, in a view that pans and zooms.

import { byId, fill, svg } from "../common/dom.js";
import { panAndZoom, pixelOf } from "../common/gestures.js";
import { range } from "../common/numbers.js";
import { boundsOf, cornersOf } from "../common/outlines.js";
import { headingPath, inView, project, ringsPath, unproject, viewAround, zoomed } from "../common/view.js";
import { afterKey, cornerHandles, gripAt, stalkOf, stepOf } from "./handles.js";
import { measures } from "./measures.js";

const FIT_MARGIN = 1.45;
const ZOOM_STEP = 1.5;
const LEAST_GRID_PIXELS = 56;

function grid(view) {
  const least = LEAST_GRID_PIXELS / view.scale;
  const gap = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(least))).find((one) => one >= least);
  const [low, high] = [unproject(view, [0, 0]), unproject(view, [view.width, view.height])];
  const ticks = (axis) =>
    range(0, Math.ceil((high[axis] - low[axis]) / gap) || 0)
      .map((at) => (Math.ceil(low[axis] / gap) + at) * gap)
      .map((value) => [project(view, [value, value])[axis], String(Number(value.toPrecision(12)))]);
  return [
    ticks(0).map(([x, text]) => [svg("path", { d: `M${x},0V${view.height}` }), svg("text", { x: x + 3, y: 12 }, text)]),
    ticks(1).map(([y, text]) => [
      svg("path", { d: `M0,${y}H${view.width}` }),
      y > 28 && svg("text", { x: 3, y: y - 3 }, text),
    ]),
  ];
}

function shapeParts(view, name, rings, width) {
  const [stalk, [x, y]] = [stalkOf(view, rings, width), project(view, rings[0][0])];
  const handle = ([cx, cy]) => svg("rect", { x: cx - 4, y: cy - 4, width: 8, height: 8 });
  return [
    svg("path", { class: "outline", d: ringsPath(view, rings) }),
    width > 4 && svg("path", { class: "heading", d: headingPath(view, rings[0]) }),
    stalk && [
      svg("path", { d: `M${stalk.join("L")}` }),
      svg("circle", { class: "knob", cx: stalk[1][0], cy: stalk[1][1], r: 6 }),
    ],
    cornerHandles(rings).map((corner) => handle(project(view, corner))),
    svg("text", { x: x - 13, y: y - 11 }, name),
  ];
}

// `scene` gives what is on the stage: `shapes` by name, the `width` of their rows, the `enclosure`, and the image's
// `size` or null. `onEdit` gets a shape's name, its new outline, and the step in pixels of the edit.
export function createStage(scene, onEdit) {
  const element = byId("stage");
  const frame = () => ({ width: element.clientWidth || 1, height: element.clientHeight || 1 });
  let view = viewAround(
    [
      [0, 0],
      [640, 400],
    ],
    1,
    frame(),
  );

  function draw() {
    const { shapes, width, enclosure, size } = scene();
    fill(
      byId("grid"),
      grid(view),
      size && svg("path", { id: "sheet", d: ringsPath(view, [cornersOf(boundsOf([[0, 0], size]))]) }),
    );
    fill(byId("measures"), shapes.a && shapes.b && measures(view, shapes, enclosure));
    for (const name of ["a", "b"])
      fill(byId(`box-${name}`), shapes[name] && shapeParts(view, name, shapes[name], width));
  }

  function changeView(change) {
    const next = change(view);
    if (next.scale > 1e-305 && next.scale < 1e305) view = next;
    draw();
  }

  function fit() {
    const points = Object.values(scene().shapes).flat(2);
    changeView((old) => (points.length ? viewAround(points, FIT_MARGIN, frame()) : { ...old, ...frame() }));
  }

  const gripUnder = (pixel) => gripAt(view, scene().shapes, scene().width, pixel);

  function grab(pixel, event) {
    const [grip, from] = [gripUnder(pixel), unproject(view, pixel)];
    if (!grip) return null;
    event.preventDefault();
    byId(`box-${grip.name}`).focus({ preventScroll: true });
    return (now) => onEdit(grip.name, grip.edit(from, unproject(view, now)), stepOf(view));
  }

  for (const name of ["a", "b"]) {
    byId(`box-${name}`).addEventListener("keydown", (event) => {
      const { shapes, width } = scene();
      const rings = shapes[name] && afterKey(view, shapes[name], width, event);
      if (!rings) return;
      event.preventDefault();
      onEdit(name, rings, stepOf(view));
      if (!inView(view, boundsOf(rings.flat()))) fit();
    });
  }
  // The plain wheel scrolls the page. A touchpad's pinch comes as a wheel with Ctrl.
  panAndZoom(element, { changeView, grab, wheelZooms: (event) => event.ctrlKey || event.metaKey });
  element.addEventListener("pointermove", (event) => {
    if (!event.buttons) element.style.cursor = gripUnder(pixelOf(element, event))?.cursor ?? "";
  });
  byId("zoom-in").addEventListener("click", () => changeView((old) => zoomed(old, ZOOM_STEP)));
  byId("zoom-out").addEventListener("click", () => changeView((old) => zoomed(old, 1 / ZOOM_STEP)));
  byId("fit").addEventListener("click", fit);
  new ResizeObserver(fit).observe(element);
  return { draw, fit };
}
