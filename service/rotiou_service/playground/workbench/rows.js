// Reads and writes the text of a row. What its numbers mean is the service's to say.

const WORD = /[^\s,;()[\]]+/g;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

function numberOf(word) {
  const text = word.replaceAll("−", "-");
  if (!NUMBER.test(text) || !Number.isFinite(Number(text))) throw new Error(`“${word}” is not a number`);
  return Number(text);
}

// Numbers, with any brackets, commas or spaces between them; or for GeoJSON, the object.
export function readRow(text, format) {
  if (!text.trim()) throw new Error("Type or paste a row");
  if (format !== "geojson") return (text.match(WORD) ?? []).map(numberOf);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`This is not JSON (${error.message})`);
  }
}

// JSON on one line, with a space after each comma and colon.
export const rowText = (row) => JSON.stringify(row, null, 1).replace(/,\n */g, ", ").replace(/\n */g, "");

// Without the noise that sums of decimals leave in the last digits.
export const tidy = (value, decimals = 12) => Number(Number(value.toFixed(decimals)).toPrecision(15));

export const mapNumbers = (row, change) =>
  JSON.parse(JSON.stringify(row), (_, part) => (typeof part === "number" ? change(part) : part));

export const freshText = (row) => (Array.isArray(row) ? row.join(", ") : rowText(row));

// The text of `row` in place of `text`. Equal numbers stay as they were typed, and so does all between them.
export function editedText(text, row) {
  if (!Array.isArray(row)) return rowText(row);
  const values = row.values();
  return text.replace(WORD, (word) => {
    const { value } = values.next();
    return value === numberOf(word) ? word : String(value);
  });
}

const isPoint = (part) => typeof part[0] === "number";
const ringsIn = (part) => (part.length && isPoint(part[0]) ? [part.map(([x, y]) => [x, y])] : part.flatMap(ringsIn));

// Of a row that lists its corners, and that the service has accepted.
export function ringsOfRow(row) {
  if (!Array.isArray(row)) return ringsIn(row.coordinates);
  return [row.flatMap((x, at) => (at % 2 ? [] : [[x, row[at + 1]]]))];
}

// Such a row with each corner, in order, passed through `move`.
export function movedRow(row, move) {
  if (Array.isArray(row)) return ringsOfRow(row)[0].flatMap((point) => move(point));
  const moved = (part) => (isPoint(part) ? [...move(part.slice(0, 2)), ...part.slice(2)] : part.map(moved));
  return { ...row, coordinates: moved(row.coordinates) };
}
