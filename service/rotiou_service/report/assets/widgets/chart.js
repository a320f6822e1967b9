// A line chart of shares, from 0 to 1.

import { html, svg } from "../../../playground/common/dom.js";
import { fixed, percent, range } from "../../../playground/common/numbers.js";

// Points are [x, share, words], with x within `span`. One point may be `ringed`, and fainter lines may lie `behind`.
// It is laid out in percent, so that its text keeps its size at any width.
export function lineChart(name, points, [low, high], { ringed = null, target = null, behind = [] }) {
  const across = (value) => (value - low) / (high - low || 1);
  const [x, y] = [(value) => percent(across(value)), (share) => percent(1 - share)];
  const level = (share, kind) => svg("line", { class: kind, x1: 0, x2: "100%", y1: y(share), y2: y(share) });
  const dot = ([value, share, words], kind, r) =>
    svg("circle", { class: kind, cx: x(value), cy: y(share), r }, svg("title", {}, words));
  const line = (some, kind) =>
    svg("polyline", { class: kind, points: some.map(([value, share]) => [across(value), 1 - share]) });
  const tenths = range(0, 11)
    .map((tenth) => tenth / 10)
    .filter((tick) => tick >= low && tick <= high);
  const shareTick = (share) => svg("text", { x: -10, y: y(share), dy: 4, "text-anchor": "end" }, fixed(share, 2));
  const chart = svg(
    "svg",
    { role: "img", "aria-label": name },
    [0, 0.25, 0.5, 0.75, 1].map((share) => [level(share, "grid"), shareTick(share)]),
    tenths.map((tick) => svg("text", { x: x(tick), y: "100%", dy: 18, "text-anchor": "middle" }, fixed(tick, 1))),
    target !== null && level(target, "target"),
    svg(
      "svg",
      { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
      behind.map((some) => line(some, "behind")),
      line(points, "curve"),
    ),
    points.map((point) => dot(point, "dot", points.length > 20 ? 2.5 : 3.5)),
    ringed && dot(ringed, "ringed", 7),
  );
  return html("div", { class: "chart" }, chart);
}
