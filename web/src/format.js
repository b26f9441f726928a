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

/** @param {number} nanoseconds @param {number} decimals at most */
function inUnit(nanoseconds, decimals) {
  const units = ["ns", "µs", "ms", "s"];
  const power = Math.min(Math.floor(Math.log10(Math.max(nanoseconds, 1)) / 3), units.length - 1);
  return `${Number((nanoseconds / 1000 ** power).toFixed(decimals))} ${units[power]}`;
}

/** @param {number} nanoseconds */
export function duration(nanoseconds) {
  return inUnit(nanoseconds, 2);
}

/** A point in time, with every digit that it has. @param {number} nanoseconds a whole number */
export function timeText(nanoseconds) {
  return nanoseconds ? inUnit(nanoseconds, 9) : "0";
}

/** Between the marks of an axis: 1, 2 or 5 times a power of ten, and whole. @param {number} least */
export function roundSpacing(least) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
}
