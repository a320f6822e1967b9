// Shows the models side by side, and then the one that the address names.

import { byId, html } from "../../../playground/common/dom.js";
import { counted } from "../../../playground/common/numbers.js";
import { live, param } from "../widgets/address.js";
import { nameOf, note, pageHeader, sectionLinks } from "../widgets/parts.js";
import { warningParts } from "../widgets/warnings.js";
import { classResults, curveChart, errorTable, hasMap, modelHeadline, modelTables } from "./figures.js";
import { suspectList } from "./suspects.js";

const PROTOCOL_WORDS = {
  dota: "DOTA's protocol: IoU above 0.5, and AP at 11 recalls",
  voc: "VOC's protocol: IoU above 0.5, and AP over all recalls",
  coco: "COCO's protocol: AP at 101 recalls, over IoU 0.50 to 0.95",
  icdar: "ICDAR's protocol: IoU above 0.5, in file order",
};

function modelView(data) {
  const model = data.models.find(({ labeler }) => labeler === param("model")) ?? data.models[0];
  if (!model) return note("There is no model to score.");
  return [
    html("h2", { id: "model" }, nameOf(model.labeler)),
    modelHeadline(data, model),
    html("div", { class: "columns" }, curveChart(model), errorTable(model)),
    classResults(data, model),
    suspectList(data, model),
  ];
}

function evaluationPage(data) {
  const isUnscored = data.models.every((model) => (hasMap(data) ? model.map : model.f1) === null);
  const [warnings, dashes] = warningParts(data.warnings, isUnscored);
  const truth = `the truth is ${data.drawing.owners[data.gold]}`;
  const scope = [
    counted(data.models.length, "model"),
    counted(data.images, "image"),
    truth,
    PROTOCOL_WORDS[data.protocol],
  ];
  return [
    pageHeader(
      "Detector evaluation",
      scope,
      data.models.length > 0 && sectionLinks({ classes: "Classes", images: "Suspects" }),
    ),
    html(
      "main",
      {},
      warnings,
      data.models.length > 1 && modelTables(data),
      live(["model"], () => modelView(data)),
      dashes,
    ),
    html("footer", { class: "note" }, "Made by rotiou, with exact IoU."),
  ];
}

document.body.prepend(...evaluationPage(JSON.parse(byId("data").textContent)));
