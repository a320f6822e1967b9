// Starts both halves of the page from the service's own specification, which lists the formats and the options.

import { call } from "./api.js";
import { byId } from "./common/dom.js";
import { startExports } from "./exports/form.js";
import { startWorkbench } from "./workbench/workbench.js";

try {
  const specification = await (await call("openapi.json")).json();
  startWorkbench(specification["x-formats"]);
  startExports(specification);
} catch (error) {
  byId("start-error").textContent = `${error.message} Reload the page to try again.`;
}
