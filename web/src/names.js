// What functions are called on the page and in its address.

const LONG_NAME = 48;
/** The first alternatives are there to be skipped: they hold signs that look like brackets. */
const SIGNS = /operator ?(?:<=>|<<=?|>>=?|[<>]=?|->)|->|::|[<>(){}[\]]/g;

/** A long C++ or Rust name without its template arguments. @param {string} name */
function shortName(name) {
  if (name.length < LONG_NAME) return name;
  let kept = "";
  let from = 0;
  let depth = 0;
  for (const { 0: sign, index } of name.matchAll(SIGNS)) {
    if (sign === "<" && (depth || /[\w)\]]/.test(name[index - 1] ?? ""))) {
      if (!depth++) kept += `${name.slice(from, index)}<…>`;
    } else if (sign === ">" && depth && !--depth) from = index + 1;
  }
  return depth ? name : kept + name.slice(from);
}

/** Where a name's parts start, outside all brackets: [0, 5, 13] for "std::vector::at". @param {string} name */
export function partStarts(name) {
  const starts = [0];
  let depth = 0;
  for (const { 0: sign, index } of name.matchAll(SIGNS)) {
    if ("<({[".includes(sign)) depth++;
    else if (">)}]".includes(sign)) depth = Math.max(depth - 1, 0);
    else if (sign === "::" && !depth) starts.push(index + 2);
  }
  return starts;
}

/** For each text, its word that the fewest others have, with a number if that is not enough. @param {string[]} texts */
function tellingWords(texts) {
  const words = texts.map((text) => [...new Set(text.match(/[\w.+-]+/g))]);
  /** @type {Map<string, number>} */
  const uses = new Map();
  const usesOf = (/** @type {string} */ word) => uses.get(word) ?? 0;
  for (const word of words.flat()) uses.set(word, usesOf(word) + 1);
  const rarest = words.map((own) => own
    .filter((word) => usesOf(word) < texts.length)
    .reduce((best, word) => (best && usesOf(best) <= usesOf(word) ? best : word), ""));
  return rarest.map((word, index) => (usesOf(word) === 1 ? word : `${word} #${index + 1}`.trim()));
}

export class Names {
  /** @type {string[]} */
  #labels = [];
  /** @type {Map<string, number> | undefined} */
  #byToken;

  /** @param {ReportData["functions"]} functions */
  constructor(functions) {
    this.functions = functions;
    /** @type {Map<string, number[]>} */
    const alike = new Map();
    functions.name.forEach((name, id) => {
      const short = shortName(name);
      if (!alike.get(short)?.push(id)) alike.set(short, [id]);
    });
    for (const [short, ids] of alike) this.#labelAlike(short, ids);
  }

  /** @param {string} short @param {number[]} ids all that have this short name */
  #labelAlike(short, ids) {
    const { name, module } = this.functions;
    const identities = ids.map((id) => `${module[id]} ${name[id]}`);
    const distinct = [...new Set(identities)];
    const hints = new Map(distinct.length > 1 ? tellingWords(distinct).map((word, at) => [distinct[at], word]) : []);
    ids.forEach((id, index) => (this.#labels[id] = hints.size ? `${short} [${hints.get(identities[index])}]` : short));
  }

  /** Short, and different from that of any other function. @param {number} id */
  withoutLine(id) {
    return this.#labels[id] ?? "all";
  }

  /** @param {number} id */
  label(id) {
    const place = this.place(id).replace(/^.*\//, "");
    return this.withoutLine(id) + (place && ` (${place})`);
  }

  /** Its source file and line, if it is one line of a function; else "". @param {number} id */
  place(id) {
    const { file, line } = this.functions;
    return file?.[id] ? `${file[id]}:${line?.[id]}` : "";
  }

  /** True also for two lines of one function. @param {number} left @param {number} right */
  areOneFunction(left, right) {
    const { name, module, inlined } = this.functions;
    return name[left] === name[right] && module[left] === module[right] && inlined[left] === inlined[right];
  }

  /** A hash of the function, so that an address is short and fits another export too. @param {number} id */
  token(id) {
    const { name, module, kind, inlined } = this.functions;
    const text = `${kind[id]} ${inlined[id]} ${module[id]} ${this.place(id)} ${name[id]}`;
    let [high, low] = [1, 1];
    for (let at = 0; at < text.length; at++) {
      high = (high * 131 + text.charCodeAt(at)) % 60466169; // each is five digits in base 36
      low = (low * 65599 + text.charCodeAt(at)) % 60466151;
    }
    return (high * 36 ** 5 + low).toString(36);
  }

  /** @param {string} token */
  withToken(token) {
    return (this.#byToken ??= new Map(this.functions.name.map((_, id) => [this.token(id), id]))).get(token);
  }
}
