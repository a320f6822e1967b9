// Small sums, and how numbers are written.

export const DASH = "\u2013";
export const DOT = " \u00b7 ";

export const range = (start, stop) => Array.from({ length: stop - start }, (_, step) => start + step);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export const fixed = (value, digits = 3) => value?.toFixed(digits) ?? DASH;
export const whole = (count) => count.toLocaleString("en");
export const counted = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;
export const percent = (share) => `${100 * share}%`;
