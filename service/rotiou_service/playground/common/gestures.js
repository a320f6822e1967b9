// Pans and zooms a view by mouse, wheel and fingers.

import { setAttributes } from "./dom.js";
import { distance, midpoint } from "./outlines.js";
import { panned, zoomed } from "./view.js";

// A press that strays fewer pixels than this is a tap.
const TAP_SLACK = 5;
const PIXELS_A_WHEEL_LINE = 33;

export function pixelOf(element, { clientX, clientY }) {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

// `changeView` gets a function from the view to the next one. `grab` may claim a press, by returning a function that
// then gets each later pixel. `wheelZooms` says whether a wheel event is meant for the drawing, or for the page.
export function panAndZoom(element, { changeView, onTap = () => {}, grab = () => null, wheelZooms = () => true }) {
  const presses = new Map();

  function follow(press, pixel) {
    const from = press.last;
    const other = [...presses.values()].find((one) => one !== press && !one.claimed);
    changeView((view) => {
      if (!other) return panned(view, [pixel[0] - from[0], pixel[1] - from[1]]);
      const factor = distance(pixel, other.last) / distance(from, other.last);
      const pinched = factor > 0 && factor < Infinity ? zoomed(view, factor, midpoint(from, other.last)) : view;
      return panned(pinched, [(pixel[0] - from[0]) / 2, (pixel[1] - from[1]) / 2]);
    });
  }

  setAttributes(element, {
    onpointerdown(event) {
      if (event.button !== 0 || event.target.closest("button")) return;
      const pixel = pixelOf(element, event);
      element.setPointerCapture(event.pointerId);
      presses.set(event.pointerId, { start: pixel, last: pixel, claimed: grab(pixel, event), moved: false });
      if (presses.size > 1) for (const press of presses.values()) press.moved = true;
    },
    onpointermove(event) {
      const [press, pixel] = [presses.get(event.pointerId), pixelOf(element, event)];
      if (!press) return;
      press.moved ||= distance(pixel, press.start) > TAP_SLACK;
      if (press.claimed) press.claimed(pixel);
      else if (press.moved) follow(press, pixel);
      if (press.moved) press.last = pixel;
    },
    onpointerup(event) {
      const press = presses.get(event.pointerId);
      if (press && !press.moved) onTap(press.start);
    },
    onlostpointercapture: (event) => presses.delete(event.pointerId),
  });
  element.addEventListener(
    "wheel",
    (event) => {
      if (!wheelZooms(event)) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? PIXELS_A_WHEEL_LINE : 1);
      changeView((view) => zoomed(view, 2 ** (-pixels / 250), pixelOf(element, event)));
    },
    { passive: false },
  );
}
