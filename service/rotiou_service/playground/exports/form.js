// Sends exports to the service, and shows the report that comes back.

import { call } from "../api.js";
import { byId, fill, html } from "../common/dom.js";
import { addExports, checkExports, hasExports, uploadParts, watchExports } from "./chosen.js";
import { droppedFiles, pickedFiles } from "./files.js";
import { buildOptions, chosenOptions, markOptions } from "./options.js";

let upload = null;

function showError(error) {
  const named = markOptions(error?.faults ?? []);
  byId("export-error").textContent = error?.message.replace(/^files(: | › )/gm, "") ?? "";
  if (!error) return;
  named[0]?.focus({ preventScroll: true });
  byId("export-error").scrollIntoView({ block: "center" });
}

// The report stays on show, but is no longer offered as that of the form.
function setOutdated(outdated) {
  const hasReport = byId("report").children.length > 0;
  byId("outdated").hidden = !(hasReport && outdated);
  byId("download").hidden = !hasReport || outdated;
  byId("report").classList.toggle("outdated", outdated);
}

function onFormChange() {
  upload?.abort();
  byId("progress").textContent = "";
  byId("score").disabled = !hasExports();
  setOutdated(true);
}

function showReport(page) {
  URL.revokeObjectURL(byId("download").href);
  const address = (byId("download").href = URL.createObjectURL(page));
  // Without allow-same-origin, the report can reach neither this page nor its key. Printing counts as a modal.
  fill(
    byId("report"),
    html("iframe", { title: "Agreement report", sandbox: "allow-scripts allow-modals", src: address }),
  );
  setOutdated(false);
  byId("download").scrollIntoView();
}

async function score() {
  onFormChange();
  showError(null);
  const { signal } = (upload = new AbortController());
  byId("progress").textContent = "Scoring…";
  try {
    await checkExports();
    const body = new FormData();
    for (const [name, value] of chosenOptions()) body.append(name, value);
    for (const [content, name] of uploadParts()) body.append("files", content, name);
    const response = await call("agreement/files", { method: "POST", headers: { Accept: "text/html" }, body, signal });
    showReport(await response.blob());
  } catch (error) {
    if (signal.aborted) return;
    showError(error);
  }
  byId("progress").textContent = "";
}

function acceptFiles() {
  for (const kind of ["files", "folder"]) {
    const input = byId(kind);
    byId(`pick-${kind}`).addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      addExports(pickedFiles(input.files)).then(() => showError(null), showError);
      input.value = "";
    });
  }
  // Anywhere on the page, because a drop that misses would make the browser leave it.
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.add("over");
  });
  addEventListener("dragleave", () => byId("drop").classList.remove("over"));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.remove("over");
    byId("drop").scrollIntoView({ block: "nearest" });
    droppedFiles(event.dataTransfer)
      .then(addExports)
      .then(() => byId("exports").requestSubmit())
      .catch(showError);
  });
}

export function startExports(specification) {
  buildOptions(specification);
  watchExports(onFormChange);
  for (const id of ["options", "more-options"]) byId(id).addEventListener("input", onFormChange);
  byId("exports").addEventListener("submit", (event) => {
    event.preventDefault();
    score();
  });
  // A browser cannot point at a field that is folded away.
  byId("more").addEventListener("invalid", () => (byId("more").open = true), { capture: true });
  acceptFiles();
}
