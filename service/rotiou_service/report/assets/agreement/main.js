// Shows the whole project, or the labeler whom the address names.

import { byId } from "../../../playground/common/dom.js";
import { live, param } from "../widgets/address.js";
import { labelerView } from "./labeler.js";
import { overview } from "./overview.js";

function currentView(data) {
  const isNamed = (score, at) => score.labeler === (param("labeler") || null) && at !== data.gold;
  const labeler = data.private ? 0 : data.labelers.findIndex(isNamed);
  // Browsers name a printed file after the title.
  document.title = labeler < 0 ? "Labeler agreement" : `Labeler agreement: ${data.labelers[labeler].labeler}`;
  return labeler < 0 ? overview(data) : labelerView(data, labeler);
}

const embedded = JSON.parse(byId("data").textContent);
document.body.prepend(live(["labeler"], () => currentView(embedded)));
