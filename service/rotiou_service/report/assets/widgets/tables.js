// Paged lists, sortable tables and matrices. Pages and orders are kept in the address.

import { html } from "../../../playground/common/dom.js";
import { DASH, clamp, fixed, whole } from "../../../playground/common/numbers.js";
import { go, live, param } from "./address.js";

const ROWS_A_PAGE = 10;
const MOST_ROWS_PRINTED = 2000;
const collator = new Intl.Collator("en", { numeric: true });

// Only one page of `items` is ever in the document. `draw` gets its items, and the index of the first.
export function paged(name, items, size, draw) {
  const pages = Math.max(1, Math.ceil(items.length / size));
  const element = live([name], () => {
    const page = clamp(Math.round(param(name)) || 1, 1, pages);
    const first = (page - 1) * size;
    const some = items.slice(first, first + size);
    const button = (title, to) =>
      html(
        "button",
        { id: `${name}-${title}`, "aria-disabled": String(to < 1 || to > pages), onclick: () => turn(to) },
        title,
      );
    return [
      draw(some, first),
      pages > 1 &&
        html(
          "div",
          { class: "pager" },
          html(
            "span",
            { class: "muted" },
            `${whole(first + 1)}${DASH}${whole(first + some.length)} of ${whole(items.length)}`,
          ),
          button("Previous", page - 1),
          html("input", {
            id: `${name}-number`,
            type: "number",
            min: 1,
            max: pages,
            value: page,
            "aria-label": "Page",
            // Later, because a field that loses the focus cannot be replaced while it does.
            onchange: ({ target }) => setTimeout(turn, 0, clamp(Math.round(target.value), 1, pages)),
          }),
          button("Next", page + 1),
        ),
    ];
  });
  function turn(page) {
    if (page < 1 || page > pages) return;
    go({ [name]: page === 1 ? "" : page });
    if (element.firstChild.getBoundingClientRect().top < 0) element.firstChild.scrollIntoView();
  }
  return element;
}

// Undefined figures sort last in either direction.
export function sorted(rows, key, sign = 1) {
  return rows.toSorted((first, second) => {
    const [a, b] = [key(first), key(second)];
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "string" ? collator.compare(a, b) : a - b);
  });
}

export const numberColumn = (title, key, write = fixed) => ({
  title,
  key,
  kind: "number",
  cell: (row) => write(key(row)),
});

// A column has a `title` and a `cell`; one with a `key` sorts. `order` is a title, after a minus for falling order.
// With `printsAll`, paper gets every row and not only the page.
export function table(name, rows, allColumns, order, { printsAll = false } = {}) {
  const [columns, sortName, pageName] = [allColumns.filter(Boolean), `${name}-sort`, `${name}-page`];
  const columnOf = (wanted) => columns.find(({ title, key }) => key && title === wanted.replace(/^-/, ""));
  return live([sortName], () => {
    const wanted = columnOf(param(sortName)) ? param(sortName) : order;
    const [chosen, sign] = [columnOf(wanted), wanted.startsWith("-") ? -1 : 1];
    const resort = (column) =>
      go({ [sortName]: (column === chosen && sign > 0 ? "-" : "") + column.title, [pageName]: "" });
    const head = (column, at) =>
      html(
        "th",
        { class: column.kind, "aria-sort": column === chosen && (sign > 0 ? "ascending" : "descending") },
        column.key
          ? html("button", { id: `${sortName}-${at}`, onclick: () => resort(column) }, column.title)
          : column.title,
      );
    const line = (row) =>
      html(
        "tr",
        {},
        columns.map(({ kind, title, cell }) => html("td", { class: kind, "data-title": title }, cell(row))),
      );
    const draw = (some) =>
      html(
        "div",
        { class: "scroll" },
        html("table", {}, html("thead", {}, html("tr", {}, columns.map(head))), html("tbody", {}, some.map(line))),
      );
    const ordered = sorted(rows, chosen.key, sign);
    const onScreen = paged(pageName, ordered, ROWS_A_PAGE, draw);
    return printsAll && rows.length <= MOST_ROWS_PRINTED ? withPaperForm(onScreen, () => draw(ordered)) : onScreen;
  });
}

// Paper gets what `draw` gives in place of `onScreen`. It is drawn only while the page is printed.
export function withPaperForm(onScreen, draw) {
  const paper = html("div", { class: "on-paper", ondraw: () => paper.replaceChildren(draw()) });
  return [html("div", { class: "on-screen" }, onScreen), paper];
}

function setPrinting(printing) {
  for (const paper of document.querySelectorAll(".on-paper")) {
    if (!printing) paper.replaceChildren();
    else if (!paper.firstChild) paper.dispatchEvent(new Event("draw"));
  }
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", ({ matches }) => setPrinting(matches));

// A table with headers on both sides. `cell` makes the element for a row and a column, by their indices.
export function matrix(rowHeads, columnHeads, cell) {
  const hasLongHeads = columnHeads.some((head) => head.textContent.length > 6);
  const top = html(
    "tr",
    {},
    html("td"),
    columnHeads.map((head) => html("th", { scope: "col" }, head)),
  );
  const line = (head, row) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, head),
      columnHeads.map((_, column) => cell(row, column)),
    );
  return html(
    "div",
    { class: "scroll" },
    html(
      "table",
      { class: `matrix ${columnHeads.length > 6 ? "crowded" : ""} ${hasLongHeads ? "wordy" : ""}` },
      html("thead", {}, top),
      html("tbody", {}, rowHeads.map(line)),
    ),
  );
}

// A part that stays open across Reload and Back. Its content is drawn when it is first opened.
export function disclosure(name, title, draw) {
  const element = html("details", { open: param(name) === "open" && "" }, html("summary", {}, title));
  element.addEventListener("toggle", () => {
    if (element.open && element.children.length === 1) element.append(draw());
    go({ [name]: element.open ? "open" : "" }, { replace: true });
  });
  return element;
}
