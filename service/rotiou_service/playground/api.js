// Calls the service, by relative paths so that the page works behind a prefix. The key lives in memory only.

import { byId } from "./common/dom.js";

let key = null;
let keyWanted = null;

export const usesKey = () => key !== null;

// Resolves once the user has given a key. Every call that was refused waits for the same one.
function askForKey() {
  keyWanted ??= new Promise((resolve) => {
    const form = byId("key-form");
    byId("key-prompt").textContent = usesKey() ? "The service refused that API key." : "This service needs an API key.";
    form.hidden = false;
    byId("key").select();
    form.onsubmit = (event) => {
      event.preventDefault();
      [key, keyWanted, form.hidden] = [byId("key").value.trim(), null, true];
      resolve();
    };
  });
  byId("key").focus();
  return keyWanted;
}

// Its `faults` each have the `place` within the request's body, and the `text`.
export function refusal(faults) {
  const line = ({ place, text }) => (place.length ? `${place.join(" › ")}: ${text}` : text);
  return Object.assign(new Error(faults.map(line).join("\n")), { faults });
}

const refusalOf = (detail) =>
  refusal(detail.map(({ loc, msg }) => ({ place: loc[0] === "body" ? loc.slice(1) : loc, text: msg })));

// Resolves to a successful response, or throws an error whose message is for the user.
export async function call(path, { headers, ...request } = {}) {
  const sent = key;
  const authorization = usesKey() ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { ...request, headers: { ...headers, ...authorization } }).catch((error) => {
    throw new Error(`The request did not reach the service, or was cut off (${error.message}).`);
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (sent === key) await askForKey();
    return call(path, { headers, ...request });
  }
  // A proxy in front of the service may answer in a form of its own.
  const { detail } = await response.json().catch(() => ({}));
  const error = Array.isArray(detail) ? refusalOf(detail) : new Error(`The service answered with ${response.status}.`);
  throw Object.assign(error, { retryAfter: Number(response.headers.get("Retry-After")) });
}

// For each request, the body of its reply or else an error.
export async function batch(requests) {
  const response = await call("batch", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ requests }),
  });
  return (await response.json()).results.map(({ status, body }) => (status === 200 ? body : refusalOf(body.detail)));
}

export async function convertRows(body) {
  const [reply] = await batch([{ path: "/convert", body }]);
  if (reply instanceof Error) throw reply;
  return reply.boxes;
}
