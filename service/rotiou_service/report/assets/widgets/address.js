// The page's state lives in its address, so that Reload, Back and a copied link all keep it.

import { byId, fill, html } from "../../../playground/common/dom.js";

let state = new URLSearchParams(location.hash.slice(1));
const watchers = new Set();

export const param = (name) => state.get(name) ?? "";

// An empty value takes its name out of the address.
function stateWith(changes) {
  const next = new URLSearchParams(state);
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") next.delete(name);
    else next.set(name, value);
  }
  return next;
}

function adopt(next) {
  const [before, focused] = [state, document.activeElement];
  state = next;
  for (const watcher of [...watchers]) {
    if (!watcher.element.isConnected) watchers.delete(watcher);
    else if (watcher.names.some((name) => before.get(name) !== next.get(name))) watcher.update();
  }
  // A control that was drawn anew keeps the keyboard's place.
  if (!focused.isConnected) byId(focused.id)?.focus({ preventScroll: true });
}

// With `replace`, Back skips this step: it is for typing, and for stepping through conflicts.
export function go(changes, { replace = false } = {}) {
  const next = stateWith(changes);
  try {
    history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
  } catch {
    // Browsers refuse too many changes a second, as from a held key. The next one brings the address up to date.
  }
  adopt(next);
}

// Calls `update` whenever one of the named values changes, for as long as `element` is in the page.
export function watch(element, names, update) {
  watchers.add({ element, names, update });
  return element;
}

// An element that is drawn anew whenever one of the named values changes.
export function live(names, draw) {
  const element = html("div", { class: "live" });
  const update = () => fill(element, draw());
  watch(element, names, update);
  return update();
}

// A link that changes the state, and then calls `arrive`.
export function link(changes, { arrive = () => {}, ...attributes }, ...children) {
  function onclick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
    arrive();
  }
  const refresh = ({ currentTarget }) => (currentTarget.href = `#${stateWith(changes)}`);
  return html(
    "a",
    { ...attributes, href: `#${stateWith(changes)}`, onclick, onfocus: refresh, onpointerenter: refresh },
    children,
  );
}

// Takes both the eye and the keyboard to a section.
export function visit(id) {
  const section = byId(id);
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
}

addEventListener("popstate", () => adopt(new URLSearchParams(location.hash.slice(1))));
