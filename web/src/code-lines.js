// The lines of a function's instructions and of its source, with their weights.

const CONTEXT_LINES = 3;

/**
 * @typedef {object} Line
 * @property {string} text
 * @property {number} weight
 * @property {string} [number]
 * @property {string} [place] the same for a source line and its instructions
 * @property {string} [look] a class of the style sheet
 * @property {number} [target] the line that it jumps to
 */

/**
 * @param {CodeData} code
 * @param {(instruction: InstructionData) => number | null} weigh null for what is not asked for @returns {Line[]}
 */
export function instructionLines(code, weigh) {
  return code.instructions.map((each) => ({
    text: each.text,
    weight: weigh(each) ?? 0,
    number: each.offset.toString(16),
    place: each.line ? `${each.source}:${each.line}` : undefined,
    look: weigh(each) === null ? "aside" : "",
    target: each.target,
  }));
}

/**
 * @param {SourceData} file @param {number} source its index @param {Map<number, number>} weights by line
 * @returns {Line[]}
 */
function fileLines(file, source, weights) {
  const texts = new Map(file.lines);
  const numbers = new Set(weights.keys());
  for (const used of weights.keys()) {
    for (let near = used - CONTEXT_LINES; near <= used + CONTEXT_LINES; near++) if (texts.has(near)) numbers.add(near);
  }
  return [
    { text: file.path, weight: 0, look: "file" },
    ...(file.complaint === null ? [] : [{ text: file.complaint, weight: 0, look: "remark" }]),
    ...[...numbers].sort((left, right) => left - right).map((number, index) => ({
      text: texts.get(number) ?? "",
      weight: weights.get(number) ?? 0,
      number: String(number),
      place: `${source}:${number}`,
      look: index > 0 && !numbers.has(number - 1) ? "after-gap" : "",
    })),
  ];
}

/**
 * The heaviest file comes first.
 * @param {CodeData} code @param {Parameters<typeof instructionLines>[1]} weigh @param {SourceData[]} sources
 */
export function sourceLines(code, weigh, sources) {
  /** @type {Map<number, Map<number, number>>} */
  const weightsByFile = new Map();
  for (const instruction of code.instructions) {
    const { source, line = 0 } = instruction;
    const weight = weigh(instruction);
    if (source === undefined || weight === null) continue;
    const weights = weightsByFile.get(source) ?? new Map();
    weightsByFile.set(source, weights.set(line, (weights.get(line) ?? 0) + weight));
  }
  const total = (/** @type {Map<number, number>} */ weights) => [...weights.values()].reduce((sum, each) => sum + each);
  return [...weightsByFile]
    .sort(([, left], [, right]) => total(right) - total(left))
    .flatMap(([source, weights]) => fileLines(sources[source], source, weights));
}
