// The list of exports to send. Each has a name that the user can change, which becomes its labeler's.

import { byId, fill, html } from "../common/dom.js";
import { counted } from "../common/numbers.js";

// The service reads no picture, and a folder's pictures would soon pass its limit, so only their names are sent.
const PICTURE = /\.(jpe?g|jfif|png|bmp|gif|tiff?|webp|avif)$/i;
const LARGEST_COPIED = 64 * 2 ** 20;

// Each has the `source` that was dropped or picked, its `files` and its `name`. It is `changed` if a file was edited.
let items = [];
let onChange;

const isFolder = (item) => item.files[0].path.includes("/");
const ownName = (item) => (isFolder(item) ? item.source : item.source.replace(/(?<=.)\.[^.]*$/, ""));

export const hasExports = () => items.length > 0;

function list() {
  const row = (item) =>
    html(
      "li",
      {},
      html("input", {
        value: item.name,
        required: "",
        pattern: "[^.\\/\\\\][^\\/\\\\]*",
        title: "A name without slashes or a leading dot",
        "aria-label": `Labeler of ${item.source}`,
        "aria-invalid": String(item.changed),
        oninput({ target }) {
          item.name = target.value.trim();
          onChange();
        },
      }),
      html(
        "span",
        { class: "muted" },
        html("bdi", {}, item.source),
        isFolder(item) && `, ${counted(item.files.length, "file")}`,
        item.changed && ", changed: add it again",
      ),
      html("button", { type: "button", "aria-label": `Remove ${item.source}`, onclick: () => remove(item) }, "×"),
    );
  fill(byId("chosen"), items.map(row));
}

function remove(item) {
  items = items.filter((one) => one !== item);
  list();
  onChange();
}

function freeName(wanted) {
  const taken = new Set(items.map((item) => item.name));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted} ${number}`;
  return name;
}

// Of a file that was edited after it was added, Chromium reads nothing, and Firefox would upload the old length. So
// files are copied as they are now, but for those too large to hold. One that was dropped can be opened again.
async function contentOf({ file, reopen }) {
  const now = reopen ? await reopen() : file;
  const start = await (now.size <= LARGEST_COPIED ? now : now.slice(0, 1)).arrayBuffer();
  return now.size <= LARGEST_COPIED ? new Blob([start]) : now;
}

async function renew(item) {
  const renewFile = async (one) => (one.content = PICTURE.test(one.path) ? new Blob() : await contentOf(one));
  const outcomes = await Promise.allSettled(item.files.map(renewFile));
  item.changed = outcomes.some(({ status }) => status === "rejected");
}

export async function addExports(files) {
  if (!files.length) throw new Error("There were no files in that.");
  // Files of one name can come in one drop, as from a search. Only a folder gathers several.
  for (const own of Map.groupBy(files, (one) => (one.path.includes("/") ? one.path.split("/")[0] : one)).values()) {
    const item = { source: own[0].path.split("/")[0], files: own, changed: false };
    const namesakes = items.filter(({ source }) => source === item.source);
    await Promise.all(namesakes.map(renew));
    const earlier = namesakes.find(({ changed }) => changed);
    if (earlier) Object.assign(earlier, item);
    else items.push({ ...item, name: freeName(ownName(item)) });
  }
  list();
  onChange();
}

// Throws if a file can no longer be read.
export async function checkExports() {
  await Promise.all(items.map(renew));
  const changed = items.filter((item) => item.changed).map((item) => item.source);
  if (!changed.length) return;
  list();
  throw new Error(
    `Changed or removed since it was added: ${changed.join(", ")}. Add it again, and it takes its old place.`,
  );
}

// Each file's content and name, after `checkExports`.
// The service takes a folder for one labeler, so a renamed file is sent in one.
export function uploadParts() {
  const isShared = (item) => items.some((other) => other !== item && other.name === item.name);
  return items.flatMap((item) =>
    item.files.map(({ path, content }) => {
      const asItIs = !isFolder(item) && item.name === ownName(item) && !isShared(item);
      const within = isFolder(item) ? path.slice(item.source.length + 1) : path;
      return [content, asItIs ? path : `${item.name}/${within}`];
    }),
  );
}

export function watchExports(listener) {
  onChange = listener;
}
