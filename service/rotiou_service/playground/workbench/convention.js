// The controls that say how rows are read.

import { byId, fill } from "../common/dom.js";

// `formats` are the facts of each format, from the specification.
export function createConvention(formats) {
  const [select, sizeInputs] = [byId("format"), [byId("image-width"), byId("image-height")]];
  const facts = () => formats[select.value];
  const namesItsUnit = () => facts().width === 5 && facts().angle_unit === null;
  fill(
    select,
    Object.keys(formats).map((name) => new Option(name, name, false, name === "opencv")),
  );

  return {
    facts,
    choose: (format) => (select.value = format),
    // The fields of a request. Only those that the format needs are on show.
    read() {
      byId("angle-fields").hidden = !namesItsUnit();
      byId("size-fields").hidden = !facts().relative;
      byId("meaning").textContent = `${select.value}: ${facts().meaning}`;
      return {
        format: select.value,
        ...(namesItsUnit() && {
          angle_unit: byId("angle-unit").value,
          clockwise: byId("direction").value === "clockwise",
        }),
        ...(facts().relative && { image_size: sizeInputs.map((input) => Number(input.value)) }),
      };
    },
  };
}
