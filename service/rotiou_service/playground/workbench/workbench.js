// Two rows in any format. Their text is the only truth: the service reads it, and says what to draw and what it scores.

import { batch, convertRows, refusal } from "../api.js";
import { byId, fill, html } from "../common/dom.js";
import { createConvention } from "./convention.js";
import { editedRow } from "./edits.js";
import { EXAMPLES } from "./examples.js";
import { copyCommand, curlCommand, metricRequest } from "./request.js";
import { METRICS, buildMetrics, setPending, showResults } from "./results.js";
import { editedText, freshText, mapNumbers, readRow, ringsOfRow, tidy } from "./rows.js";
import { createStage } from "./stage.js";

const NAMES = ["a", "b"];

const field = (name) => byId(`row-${name}`);
const checked = (name) => document.querySelector(`input[name=${name}]:checked`).value;
const isError = (reply) => reply instanceof Error;

let controls, stage, retry;
// The outlines on the stage, the width of their rows, and the edits of them that the rows do not hold yet.
let [shapes, drawnWidth] = [{}, null];
const edits = new Map();
// Rows to write in the chosen format before they are next read: a convention, `a` and `b`.
let toRewrite = null;
// The convention in which the rows were last written, whether the user typed them, and the example that they still are.
let [writtenIn, typed, example] = [null, false, null];
let [asking, outdated, wantsFit] = [false, false, true];

function readRows(format) {
  const [rows, faults] = [{}, []];
  for (const name of NAMES) {
    try {
      rows[name] = readRow(field(name).value, format);
    } catch (error) {
      faults.push({ place: [name], text: error.message });
    }
  }
  return { rows, faults };
}

async function rewriteRows(convention) {
  const wanted = toRewrite;
  const { a, b, ...from } = wanted;
  const rows = await convertRows({ ...from, boxes: [a, b], to: convention, fit: true });
  if (wanted !== toRewrite || outdated) return;
  const decimals = typed ? 12 : controls.facts().relative ? 6 : 4;
  NAMES.forEach((name, at) => (field(name).value = freshText(mapNumbers(rows[at], (value) => tidy(value, decimals)))));
  [toRewrite, writtenIn] = [null, convention];
}

async function writeEdits(convention) {
  for (const [name, edit] of [...edits]) {
    const [text, after] = [field(name).value, edit.after];
    const row = await editedRow(readRow(text, convention.format), edit, convention, controls.facts()).catch((error) => {
      // An edit that the format cannot hold, such as a crossed quad, leaves the row as it was.
      if (!error.faults || error.retryAfter) throw error;
    });
    if (edits.get(name) !== edit) continue;
    if (row) [field(name).value, edit.before] = [editedText(text, row), after];
    if (edit.after === after) edits.delete(name);
  }
}

async function measure() {
  const convention = controls.read();
  if (toRewrite) await rewriteRows(convention);
  if (toRewrite) return;
  await writeEdits(convention);
  const { rows, faults } = readRows(convention.format);
  const question = { convention, enclosure: checked("enclosure"), rows };
  const [readable, metrics] = [Object.keys(rows), faults.length ? [] : Object.keys(METRICS)];
  const { width } = controls.facts();
  const listsCorners = !width;
  const outlineRequest = (name) => ({
    path: "/convert",
    body: { ...convention, boxes: [rows[name]], to: { format: listsCorners ? convention.format : "quad" } },
  });
  const replies = await batch([
    ...metrics.map((metric) => metricRequest(metric, question)),
    ...readable.map(outlineRequest),
  ]);
  if (outdated && !edits.size) return;

  const outlines = replies.splice(metrics.length);
  const drawn = readable.flatMap((name, at) =>
    isError(outlines[at]) ? [] : [[name, ringsOfRow(listsCorners ? rows[name] : outlines[at].boxes[0])]],
  );
  shapes = Object.fromEntries([...drawn, ...[...edits].map(([name, edit]) => [name, edit.after])]);
  drawnWidth = width;
  const chosen = replies[metrics.indexOf(checked("metric"))] ?? refusal(faults);
  showResults({
    values: Object.fromEntries(metrics.map((metric, at) => [metric, replies[at].values?.[0]])),
    ...(isError(chosen) ? { error: chosen } : { command: curlCommand(metricRequest(checked("metric"), question)) }),
  });
  if (wantsFit) stage.fit();
  wantsFit = false;
}

// One request is in flight at a time, so a drag cannot flood the service, nor a late reply replace a newer one.
async function refresh() {
  clearTimeout(retry);
  setPending(true);
  stage.draw();
  outdated = true;
  if (asking) return;
  asking = true;
  while (outdated) {
    outdated = false;
    await measure().catch((error) => {
      shapes = {};
      edits.clear();
      showResults({ error });
      // The service is starting, or busy.
      if (error.retryAfter) retry = setTimeout(refresh, 1000 * error.retryAfter);
    });
    stage.draw();
  }
  asking = false;
  setPending(false);
}

// The rows, or their meaning, changed otherwise than on the stage.
function readAnew() {
  const isReread = typed && writtenIn.format !== controls.read().format && !toRewrite;
  byId("convert").hidden = !isReread;
  byId("convert").textContent = `Convert the rows from ${writtenIn.format}`;
  edits.clear();
  wantsFit = true;
  refresh();
}

function convertWrittenRows() {
  const { rows, faults } = readRows(writtenIn.format);
  if (!faults.length) toRewrite ??= example ?? { ...writtenIn, ...rows };
  readAnew();
}

function showExample({ needsOwnFormat, ...pair }) {
  if (needsOwnFormat) controls.choose(pair.format);
  [toRewrite, example, typed, writtenIn] = [pair, pair, false, controls.read()];
  readAnew();
}

function onEdit(name, rings, step) {
  // Until typed rows are drawn, the outline on the stage is not theirs.
  if (wantsFit) return;
  if (!edits.has(name)) edits.set(name, { before: shapes[name] });
  Object.assign(edits.get(name), { after: rings, step });
  [shapes[name], example, writtenIn, byId("convert").hidden] = [rings, null, controls.read(), true];
  refresh();
}

function onTyping() {
  [toRewrite, example, typed, writtenIn] = [null, null, true, controls.read()];
  readAnew();
}

export function startWorkbench(formats) {
  controls = createConvention(formats);
  buildMetrics();
  const scene = () => ({
    shapes,
    width: drawnWidth,
    enclosure: checked("enclosure"),
    size: controls.read().image_size ?? null,
  });
  stage = createStage(scene, onEdit);
  fill(
    byId("examples"),
    Object.entries(EXAMPLES).map(([title, one]) => html("button", { onclick: () => showExample(one) }, title)),
  );
  for (const name of NAMES) field(name).addEventListener("input", onTyping);
  // An example follows the format. What the user typed is read anew, and converted only on request.
  byId("convention").addEventListener("input", () => (typed ? readAnew() : convertWrittenRows()));
  byId("convert").addEventListener("click", convertWrittenRows);
  byId("results").addEventListener("change", refresh);
  byId("copy").addEventListener("click", copyCommand);
  showExample(EXAMPLES.Overlapping);
}
