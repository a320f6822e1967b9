// A line chart of shares, from 0 to 1.

import { html, svg } from "../../../playground/common/dom.js";
import { fixed, percent, range } from "../../../playground/common/numbers.js";

// `points` and `ringed` are [x, share]. It is laid out in percent, so that its text keeps its size at any width.
export function lineChart(name, points, { ringed, target }) {
  const low = Math.min(points[0][0], ringed[0]);
  const high = Math.max(points.at(-1)[0], ringed[0]);
  const x = (value) => percent((value - low) / (high - low || 1));
  const y = (share) => percent(1 - share);
  const words = ([value, share]) => `${fixed(share)} at ${value}`;
  const level = (share, kind) => svg("line", { class: kind, x1: 0, x2: "100%", y1: y(share), y2: y(share) });
  const dot = (point, kind, r) =>
    svg("circle", { class: kind, cx: x(point[0]), cy: y(point[1]), r }, svg("title", {}, words(point)));
  const segment = (from, to) =>
    svg("line", { class: "curve", x1: x(from[0]), y1: y(from[1]), x2: x(to[0]), y2: y(to[1]) });
  const tenths = range(0, 11)
    .map((tenth) => tenth / 10)
    .filter((tick) => tick >= low && tick <= high);
  return html(
    "div",
    { class: "chart" },
    svg(
      "svg",
      { role: "img", "aria-label": `${name} is ${points.map(words).join(", ")}` },
      [0, 0.25, 0.5, 0.75, 1].map((share) => [
        level(share, "grid"),
        svg("text", { x: -10, y: y(share), dy: 4, "text-anchor": "end" }, fixed(share, 2)),
      ]),
      tenths.map((tick) => svg("text", { x: x(tick), y: "100%", dy: 18, "text-anchor": "middle" }, fixed(tick, 1))),
      target !== null && level(target, "target"),
      points.slice(1).map((to, at) => segment(points[at], to)),
      points.map((point) => dot(point, "dot", 3.5)),
      ringed[1] !== null && dot(ringed, "ringed", 7),
    ),
  );
}
