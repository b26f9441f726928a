// Which functions a search finds.

/** @typedef {{ byFunction: boolean[] | null, remark: string }} Matches `byFunction` is null without a search */

/**
 * `text` is part of a name, or a /pattern/. Names count as they are shown; only if none of those
 * matches do their hidden template arguments.
 * @param {import("afar/profile.js").Profile} profile @param {string} text @returns {Matches}
 */
export function findMatches({ functions, names }, text) {
  if (!text) return { byFunction: null, remark: "" };
  const lower = text.replaceAll("<...>", "<…>").toLowerCase();
  let test = (/** @type {string} */ name) => name.toLowerCase().includes(lower);
  if (/^\/.+\/$/.test(text)) {
    try {
      const pattern = new RegExp(text.slice(1, -1));
      test = (name) => pattern.test(name);
    } catch (error) {
      return { byFunction: null, remark: `Broken pattern: ${String(error).split(": ").at(-1)}` };
    }
  }
  const shown = functions.name.map((_, id) => test(names.label(id)));
  if (shown.includes(true)) return { byFunction: shown, remark: "" };
  const whole = functions.name.map(test);
  return { byFunction: whole, remark: whole.includes(true) ? "in the whole names only" : "No function matches" };
}
