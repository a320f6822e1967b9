// Builds the inputs for the options of /agreement/files from the service's own specification.

import { byId, fill, html } from "../common/dom.js";

const ALWAYS_SHOWN = ["threshold", "gold", "target"];
// The page sends the files itself, and its report has every section.
const NOT_OFFERED = ["files", "include"];

// Follows references, and takes an optional field's first type.
function resolved(specification, { $ref, anyOf, ...rest }) {
  const inner = $ref ? specification.components.schemas[$ref.split("/").at(-1)] : anyOf?.[0];
  return inner ? { ...resolved(specification, inner), ...rest } : rest;
}

function inputFor(name, schema) {
  const fallback = schema.default ?? "";
  const choices = schema.type === "boolean" ? [true, false] : schema.enum;
  if (choices) {
    return html(
      "select",
      { name },
      new Option(fallback === "" ? "not set" : `default (${fallback})`, ""),
      choices.map((one) => new Option(one)),
    );
  }
  if (schema.type === "number" || schema.type === "integer") {
    const step = schema.type === "number" ? "any" : 1;
    return html("input", {
      name,
      type: "number",
      step,
      min: schema.minimum,
      max: schema.maximum,
      placeholder: fallback,
    });
  }
  return html("input", { name, placeholder: fallback });
}

const optionField = (name, schema) =>
  html(
    "label",
    {},
    html("b", {}, name[0].toUpperCase() + name.slice(1).replaceAll("_", " ")),
    inputFor(name, schema),
    html("small", { class: "muted" }, (schema.description ?? "").replaceAll("`", "")),
  );

export function buildOptions(specification) {
  const form = specification.paths["/agreement/files"].post.requestBody.content["multipart/form-data"].schema;
  const options = Object.entries(resolved(specification, form).properties).filter(
    ([name]) => !NOT_OFFERED.includes(name),
  );
  const fields = (always) =>
    options
      .filter(([name]) => ALWAYS_SHOWN.includes(name) === always)
      .map(([name, schema]) => optionField(name, resolved(specification, schema)));
  fill(byId("options"), fields(true));
  fill(byId("more-options"), fields(false));
}

// Names and values of the options that are set.
export const chosenOptions = () => [...new FormData(byId("exports"))].filter(([, value]) => value !== "");

// Marks the options that the faults name, by their place or in their text, and gives their inputs. These move up to
// the options that are always shown, to be in view beside the message.
export function markOptions(faults) {
  const isNamed = ({ name }) =>
    faults.some(
      ({ place, text }) => place[0] === name || new RegExp(`--${name.replaceAll("_", "-")}(?![\\w-])`).test(text),
    );
  const inputs = [...byId("exports").querySelectorAll(".fields [name]")];
  for (const input of inputs) input.ariaInvalid = isNamed(input);
  const named = inputs.filter(isNamed);
  byId("options").append(...named.map((input) => input.closest("#more-options > label")).filter(Boolean));
  return named;
}
