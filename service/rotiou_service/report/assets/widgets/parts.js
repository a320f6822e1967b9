// The small parts that sections are built from.

import { byId, html } from "../../../playground/common/dom.js";
import { DASH, DOT, fixed, percent } from "../../../playground/common/numbers.js";
import { go, param, visit, watch } from "./address.js";

export const NO_CLASS = "(no class)";
// prettier-ignore
export const PALETTE = [
  "#2f8fff", "#ff9d1f", "#19b978", "#b877ff", "#e3d000", "#00bcd4", "#f28bd0", "#8fb339", "#b9805a", "#8795ad",
];

export const colourOf = (index) => PALETTE[index] ?? `hsl(${(index * 137.5) % 360} 70% 52%)`;
export const swatch = (colour) => html("span", { class: "swatch", style: { background: colour } });
export const note = (...text) => html("p", { class: "note" }, text);
export const badge = (kind, text = kind) => html("span", { class: `badge ${kind}` }, text);
export const intervalText = (ends) => (ends ? ends.map((end) => fixed(end)).join(" to ") : DASH);

// Never cut short, and isolated so that right-to-left text cannot reorder its neighbours.
export const nameOf = (text) => html("bdi", { class: "name" }, text);

// Isolated, so that right-to-left text cannot reorder the sentence around it.
export const isolated = (text) => (/^[ -~]*$/.test(text) ? text : `\u2068${text}\u2069`);

export const pageHeader = (title, scope, ...links) =>
  html(
    "header",
    { id: "top" },
    html("div", {}, html("h1", {}, title), html("p", { id: "scope", class: "muted" }, scope.filter(Boolean).join(DOT))),
    html("nav", { "aria-label": "Sections" }, links),
  );

export const card = (id, title, ...content) => html("section", { id, class: "card" }, html("h2", {}, title), content);

export const tile = (title, value, ...rest) =>
  html("div", { class: "card tile" }, html("h2", {}, title), html("strong", {}, value), rest);

export function sectionLinks(titles) {
  const onclick = (event) => {
    event.preventDefault();
    visit(event.currentTarget.hash.slice(1));
  };
  return Object.entries(titles).map(([id, title]) => html("a", { href: `#${id}`, onclick }, title));
}

// Orange at 0 to blue at 1: both ends stay apart for colour-blind readers, and dark text reads on all of it.
export function heat(share) {
  // prettier-ignore
  const stops = [[236, 112, 74], [249, 196, 137], [240, 236, 218], [158, 204, 230], [84, 154, 220]];
  const place = share * (stops.length - 1);
  const low = Math.min(Math.floor(place), stops.length - 2);
  return `rgb(${stops[low].map((part, at) => Math.round(part + (stops[low + 1][at] - part) * (place - low)))})`;
}

// A value on a scale of 0 to 1, with its interval and a target.
export function gauge(value, ends = null, target = null) {
  const tick = (kind, from, to = from) =>
    html("i", { class: kind, style: { left: percent(from), "--span": percent(to - from) } });
  return html(
    "span",
    { class: "gauge", "aria-hidden": "true" },
    ends && tick("range", ...ends),
    target !== null && tick("target", target),
    value !== null && tick("point", value),
  );
}

// A field for the value `name` of the address. `resets` are the values that typing outdates.
export function searchField(name, title, resets) {
  const field = html("input", {
    type: "search",
    placeholder: title,
    "aria-label": title,
    value: param(name),
    oninput: () => go({ ...resets, [name]: field.value }, { replace: true }),
  });
  return watch(field, [name], () => (field.value = param(name)));
}

// A menu for the value `name` of the address. `choices` are pairs of a value and its text.
export function choice(name, title, choices, resets = {}) {
  const id = `choice-${name}`;
  function onchange({ target }) {
    const before = target.getBoundingClientRect().top;
    go({ ...resets, [name]: target.value });
    // It stays under the pointer, though the sections above it may change.
    scrollBy(0, byId(id).getBoundingClientRect().top - before);
  }
  const options = choices.map(([value, text]) => new Option(text, value, false, value === param(name)));
  return html("select", { id, "aria-label": title, onchange }, options);
}

// Distinct values with their counts, commonest first.
export function tally(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

export const folded = (text) => text.normalize("NFC").toLowerCase();
