// Numbers as people read them.

const grouped = new Intl.NumberFormat("en-US");

/** @param {number} value */
export function count(value) {
  return grouped.format(Math.round(value));
}

/** @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/** @param {number} part @param {number} whole */
export function signedPercent(part, whole) {
  return (part > 0 ? "+" : part < 0 ? "−" : "") + percent(Math.abs(part), whole);
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  const units = ["ns", "µs", "ms", "s"];
  const power = Math.min(Math.floor(Math.log10(Math.max(nanoseconds, 1)) / 3), units.length - 1);
  return `${Number((nanoseconds / 1000 ** power).toFixed(2))} ${units[power]}`;
}
