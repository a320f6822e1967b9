// Shows the figures, the command that gives the chosen one, and what was refused.

import { byId, fill, html } from "../common/dom.js";
import { fixed } from "../common/numbers.js";

export const METRICS = {
  iou: ["IoU", "overlap / union"],
  iof: ["IoF", "overlap / area of a"],
  ios: ["IoS", "overlap / smaller area"],
  giou: ["GIoU", "IoU − (C − union) / C"],
  diou: ["DIoU", "IoU − d² / c²"],
  ciou: ["CIoU", "DIoU − shape penalty"],
};
// The inputs that each field of a request comes from.
const INPUTS = { a: ["row-a"], b: ["row-b"], image_size: ["image-width", "image-height"] };

export function buildMetrics() {
  fill(
    byId("metrics"),
    Object.entries(METRICS).map(([metric, [title, meaning]]) =>
      html(
        "label",
        {},
        html("input", { type: "radio", name: "metric", value: metric, checked: metric === "iou" }),
        html("b", {}, title),
        html("span", { class: "muted" }, meaning),
        html("span", { class: "meter" }, html("i", { id: `bar-${metric}` })),
        html("span", { id: `value-${metric}`, class: "value" }, fixed(null)),
      ),
    ),
  );
}

// While pending, what is on show belongs to earlier input.
export function setPending(pending) {
  byId("results").ariaBusy = pending;
  byId("pending").textContent = pending ? "Updating…" : "";
  byId("copy").disabled = pending || !byId("curl").textContent;
  byId("copy").textContent = "Copy";
}

function showValue(metric, value) {
  byId(`value-${metric}`).textContent = fixed(value, 4);
  // The bar runs from -1 to 1, with 0 in the middle.
  const share = Math.max(value ?? 0, -1) * 50;
  const bar = byId(`bar-${metric}`);
  Object.assign(bar.style, { left: `${50 + Math.min(share, 0)}%`, width: `${Math.abs(share)}%` });
  bar.className = share < 0 ? "negative" : "";
}

// A metric that is absent from `values` gets a dash.
export function showResults({ values = {}, command = "", error = null }) {
  for (const metric of Object.keys(METRICS)) showValue(metric, values[metric]);
  byId("curl").textContent = command;
  const faults = error?.faults ?? (error ? [{ place: [], text: error.message }] : []);
  const line = ({ place: [field], text }) => (field === "a" || field === "b" ? `Row ${field}: ${text}` : text);
  byId("row-error").textContent = faults.map(line).join("\n");
  for (const [field, ids] of Object.entries(INPUTS)) {
    for (const id of ids) byId(id).ariaInvalid = faults.some(({ place }) => place[0] === field);
  }
}
