// A viewer that fills the window, and steps through the marks of a list of images by key or touch.
// It knows scenes and marks, and nothing of what they mean.

import { byId, fill, html } from "../../../playground/common/dom.js";
import { whole } from "../../../playground/common/numbers.js";
import { go, param, watch } from "../widgets/address.js";
import { nameOf, note } from "../widgets/parts.js";
import { layerWords, markList, markWords, shapeFacts, taskLink, toggle } from "./panel.js";
import { pictureProblem } from "./pictures.js";
import { shapesOf } from "./scene.js";
import { createStage } from "./stage.js";

const ZOOM_STEP = 1.6;
const PAN_STEP = 80;
const KEY_HELP =
  "Left and Right: step. Page Up and Page Down: images. Wheel, + and \u2212: zoom. Drag, or Shift and " +
  "arrows: pan. 0: whole image. H: hide the outlines. Esc: close.";

// Upright boxes all face right, which is not worth drawing.
const isTurned = ({ faces, rings }) => faces && (rings[0][0][1] !== rings[0][1][1] || rings[0][0][0] > rings[0][1][0]);

// It is open while the address has an `image`, with the number of a `mark`. `names` are the images to step through, and
// `sceneAt` gives the scene for an index into them. A scene without marks says why in `status`.
export function createViewer(names, sceneAt, markName) {
  const [hiddenOwners, extras] = [new Set(), { Outlines: true, Headings: true, Attributes: true }];
  let [place, scene, chosen, tapped, stay] = [-1, null, null, null, false];

  const open = (at, mark) => go({ image: names[at], [markName]: mark?.number ?? "" }, { replace: true });
  const choose = (mark) => open(place, mark);
  const close = () => go({ image: "", [markName]: "" });
  const turnImage = (by) => names[place + by] !== undefined && open(place + by, null);

  function step(by) {
    const at = scene.marks.indexOf(chosen);
    const next = scene.marks[at < 0 && by < 0 ? -1 : at + by];
    if (next) choose(next);
    else if (names[place + by] !== undefined) open(place + by, sceneAt(place + by).marks.at(by > 0 ? 0 : -1));
  }

  // Tapping again goes on to the next mark of the same shapes.
  function onShapes(shapes) {
    const marks = [...new Set(shapes.flatMap((shape) => scene.marks.filter((mark) => mark.shapes.includes(shape))))];
    stay = true;
    choose(marks[(marks.indexOf(chosen) + 1) % marks.length]);
    [tapped, stay] = [marks.length ? null : shapes, false];
    draw(true);
  }

  const stage = createStage({ onPin: choose, onShapes });
  const button = (text, label, onclick) => html("button", { "aria-label": label, title: label, onclick }, text);
  const [title, position, problem] = [html("h2"), html("span", { class: "muted" }), html("p", { class: "problem" })];
  const [current, details, list] = [
    html("div", { class: "current", "aria-live": "polite" }),
    html("div"),
    html("div", { class: "list" }),
  ];
  const dialog = html(
    "dialog",
    { class: "viewer", "aria-label": "Viewer", tabindex: -1 },
    html(
      "header",
      {},
      title,
      position,
      button("\u2039", "Previous image", () => turnImage(-1)),
      button("\u203a", "Next image", () => turnImage(1)),
      button("\u00d7", "Close", close),
    ),
    html(
      "div",
      { class: "stage" },
      stage.element,
      html(
        "div",
        { class: "zoom" },
        button("+", "Zoom in", () => stage.zoom(ZOOM_STEP)),
        button("\u2212", "Zoom out", () => stage.zoom(1 / ZOOM_STEP)),
        button("Whole image", null, stage.showWhole),
      ),
    ),
    html(
      "div",
      { class: "steps" },
      current,
      button("Previous", `Previous ${markName}`, () => step(-1)),
      button("Next", `Next ${markName}`, () => step(1)),
    ),
    html("aside", {}, problem, details, list, html("p", { class: "note keys" }, KEY_HELP)),
  );

  function flip(change) {
    change();
    draw(true);
  }

  function switches(offered) {
    const layerSwitch = (layer, at) =>
      toggle(
        `layer-${at}`,
        !hiddenOwners.has(layer.owner),
        () => flip(() => hiddenOwners.delete(layer.owner) || hiddenOwners.add(layer.owner)),
        layerWords(layer),
      );
    const extraSwitch = (name) =>
      toggle(`show-${name}`, extras[name], () => flip(() => (extras[name] = !extras[name])), name);
    return html("div", { class: "chips" }, scene.layers.map(layerSwitch), offered.filter(Boolean).map(extraSwitch));
  }

  function draw(keepView) {
    const [focused, shapes] = [document.activeElement, shapesOf(scene)];
    const turned = shapes.some(isTurned);
    fill(title, nameOf(scene.name), scene.badges);
    fill(position, `${whole(place + 1)} of ${whole(names.length)}`);
    fill(current, chosen ? markWords(chosen) : note(scene.status));
    fill(
      details,
      scene.links.map(taskLink),
      switches(["Outlines", turned && "Headings", shapes.some((shape) => shape.attributes.length) && "Attributes"]),
      shapeFacts(tapped ?? chosen?.shapes ?? [], turned),
    );
    fill(list, markList(scene.marks, chosen, choose));
    if (!focused.isConnected) (byId(focused.id) ?? dialog).focus({ preventScroll: true });
    const item = list.querySelector("[aria-current=true]");
    if (item) list.scrollTop = item.offsetTop - list.clientHeight / 2;
    stage.show(
      scene,
      {
        chosen,
        shown: (shape) => extras.Outlines && !hiddenOwners.has(shape.layer.owner),
        headings: turned && extras.Headings,
        text: extras.Attributes,
        pins: extras.Outlines,
      },
      keepView,
    );
  }

  function update() {
    const at = param("image") === "" ? -1 : names.indexOf(param("image"));
    if (at >= 0 && at !== place) {
      scene = sceneAt(at);
      problem.textContent = "";
      scene.picture?.settled.then(() => (problem.textContent = pictureProblem(scene)));
    }
    place = at;
    if (at < 0) return dialog.close();
    chosen = scene.marks.find((mark) => String(mark.number) === param(markName)) ?? null;
    tapped = null;
    if (!dialog.open) {
      dialog.showModal();
      dialog.focus();
    }
    draw(stay);
  }

  const keys = {
    ArrowRight: () => step(1),
    ArrowLeft: () => step(-1),
    PageDown: () => turnImage(1),
    PageUp: () => turnImage(-1),
    "+": () => stage.zoom(ZOOM_STEP),
    "=": () => stage.zoom(ZOOM_STEP),
    "-": () => stage.zoom(1 / ZOOM_STEP),
    0: stage.showWhole,
    h: () => flip(() => (extras.Outlines = !extras.Outlines)),
  };
  const pans = {
    ArrowLeft: [PAN_STEP, 0],
    ArrowRight: [-PAN_STEP, 0],
    ArrowUp: [0, PAN_STEP],
    ArrowDown: [0, -PAN_STEP],
  };
  dialog.addEventListener("keydown", (event) => {
    const { key, shiftKey, ctrlKey, metaKey, altKey } = event;
    const act = shiftKey && pans[key] ? () => stage.pan(pans[key]) : (keys[key] ?? keys[key.toLowerCase()]);
    if (!act || ctrlKey || metaKey || altKey) return;
    event.preventDefault();
    act();
  });
  // The browser closes it by itself for Esc.
  dialog.addEventListener("close", () => place >= 0 && !dialog.open && close());
  // A dialog can open only once it is in the page.
  queueMicrotask(() => dialog.isConnected && update());
  return watch(dialog, ["image", markName], update);
}
