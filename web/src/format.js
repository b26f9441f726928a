// Numbers and names as people read them.

const LONG_NAME = 48;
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

/** A long C++ or Rust name without its template arguments. @param {string} name */
export function shortName(name) {
  if (name.length < LONG_NAME) return name;
  let kept = "";
  let depth = 0;
  for (const [part] of name.matchAll(/operator ?(?:<=>|<<=?|>>=?|[<>]=?|->)|->|[<>]|\w+|[^]/g)) {
    if (part === "<" && (depth || /[\w)\]]$/.test(kept))) depth++;
    else if (part === ">" && depth) kept += --depth ? "" : "<…>";
    else if (!depth) kept += part;
  }
  return depth ? name : kept;
}
