// The request for two rows, which the page both sends and shows as a curl command.

import { usesKey } from "../api.js";
import { byId } from "../common/dom.js";
import { rowText } from "./rows.js";

const ENCLOSED = ["giou", "diou", "ciou"];

export const metricRequest = (metric, { convention, enclosure, rows }) => ({
  path: `/${metric}`,
  body: { ...convention, ...(ENCLOSED.includes(metric) && { enclosure }), a: [rows.a], b: [rows.b] },
});

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curlCommand({ path, body }) {
  const fields = Object.entries(body).map(([name, value]) => `  "${name}": ${rowText(value)}`);
  const address = new URL(path.slice(1), document.baseURI);
  return [
    `curl ${quoted(address.origin + address.pathname)} \\`,
    ...(usesKey() ? ['  -H "Authorization: Bearer $ROTIOU_API_KEY" \\'] : []),
    `  -H 'Content-Type: application/json' -d ${quoted(`{\n${fields.join(",\n")}}`)}`,
  ].join("\n");
}

export async function copyCommand() {
  getSelection().selectAllChildren(byId("curl"));
  // Pages served over plain HTTP have no clipboard, except on localhost.
  const copied = await navigator.clipboard?.writeText(byId("curl").textContent).then(
    () => true,
    () => false,
  );
  byId("copy").textContent = copied ? "Copied" : "Selected";
}
