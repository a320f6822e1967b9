// The viewer's large figure, which pans and zooms, and tells which shapes were tapped.

import { html } from "../../../playground/common/dom.js";
import { panAndZoom } from "../../../playground/common/gestures.js";
import { holds, spanOf } from "../../../playground/common/outlines.js";
import { panned, unproject, zoomed } from "../../../playground/common/view.js";
import { closeView, createFigure, wholeView } from "./figure.js";
import { shapesOf } from "./scene.js";

// A chosen mark is shown with this many times its own extent, so that its surroundings can be judged.
const CONTEXT = 3;
// Against the view of the whole image.
const ZOOM_LIMITS = [0.5, 1e8];
// A tap this many pixels from a thin shape still takes it.
// prettier-ignore
const REACH = [[0, 0], [6, 0], [-6, 0], [0, 6], [0, -6]];

// `onPin` gets a mark, and `onShapes` the shapes under a tap, smallest first.
export function createStage({ onPin, onShapes }) {
  const figure = createFigure();
  let [scene, options, view, leastScale, untouched, waiting] = [null, {}, null, 0, true, false];

  const frame = () => ({ width: figure.element.clientWidth || 1, height: figure.element.clientHeight || 1 });
  const pin = (mark) => html("button", { tabindex: -1, onclick: () => onPin(mark) }, String(mark.number));
  const paint = () => figure.paint(scene, view, { ...options, pin: options.pins ? pin : null });

  function fit(mark) {
    const all = wholeView(scene, frame());
    view = mark ? closeView(scene, mark, frame(), CONTEXT) : all;
    [leastScale, untouched] = [all.scale, mark === options.chosen];
    paint();
  }

  // A gesture gives many changes between two frames of the screen.
  function changeView(change) {
    const next = change(view);
    if (next.scale < leastScale * ZOOM_LIMITS[0] || next.scale > leastScale * ZOOM_LIMITS[1]) return;
    [view, untouched] = [next, false];
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      paint();
    });
  }

  function onTap([x, y]) {
    const points = REACH.map(([dx, dy]) => unproject(view, [x + dx, y + dy]));
    const under = shapesOf(scene).filter(
      (shape) => options.shown(shape) && points.some((one) => holds(shape.rings, one)),
    );
    onShapes(under.sort((a, b) => spanOf(a.bounds) - spanOf(b.bounds)));
  }

  function refit() {
    if (!scene) return;
    if (untouched) fit(options.chosen);
    else changeView((old) => ({ ...old, ...frame() }));
  }

  panAndZoom(figure.element, { changeView, onTap });
  const isResized = () => frame().width !== view?.width || frame().height !== view?.height;
  new ResizeObserver(() => isResized() && refit()).observe(figure.element);
  return {
    element: figure.element,
    zoom: (factor) => changeView((old) => zoomed(old, factor)),
    pan: (pixels) => changeView((old) => panned(old, pixels)),
    showWhole: () => fit(null),
    // The options are those of a figure. The view moves to the chosen mark, unless it is to `stay`.
    show(nextScene, nextOptions, stay) {
      if (nextScene !== scene && !nextScene.picture?.image) nextScene.picture?.settled.then(refit);
      [scene, options] = [nextScene, nextOptions];
      if (!stay) return fit(options.chosen);
      untouched = false;
      paint();
    },
  };
}
