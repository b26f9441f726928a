// Keeps the choices in the address, so that reload, a copied link and Back all work.

import { byId } from "afar/dom.js";
import { NONE } from "afar/profile.js";
import { firstChoices } from "afar/state.js";
import { rowIds } from "afar/timeline-rows.js";

/** @typedef {import("afar/state.js").Choices} Choices */
/** @typedef {import("afar/state.js").Choice} Choice */
/**
 * `decode` gives undefined for a text that means nothing in this report.
 * @template Value
 * @typedef {{ key: string, encode(value: Value): string, decode(text: string): Value | undefined }} Field
 */

/** Browsers ignore a page that changes its address too often, as each move of a drag would. */
const GESTURE_PAUSE_MS = 120;
const NS_PER_MS = 1e6;
const NS_PER_US = 1e3;
const LONGEST_QUOTE = 60;

/** @param {string} key @param {string[]} texts @returns {Field<number>} */
function indexIn(key, texts) {
  const decode = (/** @type {string} */ text) => (texts.includes(text) ? texts.indexOf(text) : undefined);
  return { key, encode: (index) => texts[index], decode };
}

/** @template {string} Word @param {string} key @param {Word[]} words @returns {Field<Word>} */
function oneOf(key, words) {
  return { key, encode: (word) => word, decode: (text) => words.find((word) => word === text) };
}

/** @param {string} key @param {string} no @param {string} yes @returns {Field<boolean>} */
function either(key, no, yes) {
  const meanings = new Map([[no, false], [yes, true]]);
  return { key, encode: (isSet) => (isSet ? yes : no), decode: (text) => meanings.get(text) };
}

/** @param {string} text @param {(part: string) => number | undefined} find */
function decodeList(text, find) {
  const found = text.split("_").map(find);
  return found.every((each) => each !== undefined) ? found : undefined;
}

/** In milliseconds from the start. @param {ReportData["time"]} time @returns {Field<Choices["steps"]>} */
function rangeField(time) {
  const { steps = 0, stepLength = 1 } = time ?? {};
  return {
    key: "ms",
    encode: (range) => range?.map((step) => (step * stepLength) / NS_PER_MS).join("-") ?? "",
    decode(text) {
      const edges = /^([\d.]+)-([\d.]+)$/.exec(text)?.slice(1) ?? [];
      const [first, end] = edges.map((ms) => Math.min(Math.round((Number(ms) * NS_PER_MS) / stepLength), steps));
      return first < end ? [first, end] : undefined;
    },
  };
}

/**
 * Times are in microseconds from the timeline's start.
 * @param {TimelineData} timeline @returns {{ [Name in Choice]?: Field<Choices[Name]> }}
 */
function timelineFields(timeline) {
  const timeOf = (/** @type {string} */ text) => Math.round(Number(text) * NS_PER_US);
  return {
    window: {
      key: "us",
      encode: (range) => range?.map((time) => time / NS_PER_US).join("-") ?? "",
      decode(text) {
        const edges = /^([\d.]+)-([\d.]+)$/.exec(text)?.slice(1) ?? [];
        const [start, end] = edges.map((edge) => Math.min(timeOf(edge), timeline.length));
        return start < end ? [start, end] : undefined;
      },
    },
    cursor: {
      key: "at",
      encode: (cursor) => (cursor ? `${cursor.row}_${cursor.time / NS_PER_US}` : ""),
      decode(text) {
        const [, row, time] = /^(.+)_([\d.]+)$/.exec(text) ?? [];
        const exists = timeOf(time) <= timeline.length && rowIds(timeline).includes(row);
        return exists ? { row, time: timeOf(time) } : undefined;
      },
    },
    rowFilter: { key: "rows", encode: (text) => text, decode: (text) => text },
  };
}

/**
 * @param {import("afar/profile.js").Profile} profile @param {string[]} tabs
 * @returns {{ [Name in Choice]?: Field<Choices[Name]> }}
 */
function fieldsOf({ data, names }, tabs) {
  const threadIds = (data.threads ?? []).map(({ pid, tid }) => `${pid}.${tid}`);
  const threadsById = new Map(threadIds.map((id, index) => [id, index]));
  const isDifference = Boolean(data.events[0].baseline);
  /** @type {(key: string) => Field<number>} */
  const oneFunction = (key) =>
    ({ key, encode: (id) => (id === NONE ? "" : names.token(id)), decode: (text) => names.withToken(text) });
  return {
    tab: oneOf("tab", tabs),
    event: indexIn("event", data.events.map(({ name }, index) =>
      data.events.findIndex((other) => other.name === name) === index ? name : `${name} ${index + 1}`)),
    weighting: oneOf("weight", isDifference ? [data.weighting] : ["period", "samples"]),
    steps: rangeField(data.time),
    threads: {
      key: "threads",
      encode: (threads) => [...threads].sort((left, right) => left - right).map((each) => threadIds[each]).join("_"),
      decode(text) {
        const threads = decodeList(text, (id) => threadsById.get(id));
        return threads && new Set(threads);
      },
    },
    merged: oneFunction("merged"),
    inverted: either("direction", "top-down", "inverted"),
    ...(isDifference && { oldWidths: either("widths", "new", "old") }),
    zoom: {
      key: "zoom",
      encode: (ids) => ids.map((id) => names.token(id)).join("_"),
      decode: (text) => decodeList(text, (token) => names.withToken(token)),
    },
    search: { key: "search", encode: (text) => text, decode: (text) => text },
    chosenFunction: oneFunction("function"),
    ...(data.timeline && timelineFields(data.timeline)),
  };
}

export class Address {
  /** @type {unknown} */
  #gesture = null;
  #timer = 0;
  /** What the address holds, or will when the gesture pauses. */
  #text = "";

  /** @param {import("afar/state.js").State} state @param {string[]} tabs the names of those that are offered */
  constructor(state, tabs) {
    this.state = state;
    this.first = firstChoices(state.profile.data);
    this.fields = /** @type {[Choice, Field<Choices[Choice]>][]} */ (Object.entries(fieldsOf(state.profile, tabs)));
    this.#restore();
    addEventListener("popstate", () => this.#restore());
    state.watch(document.body, this.fields.map(([choice]) => choice), () => this.#store());
  }

  /** @param {Choices} choices */
  #encode(choices) {
    const parameters = new URLSearchParams();
    for (const [choice, { key, encode }] of this.fields) {
      const text = encode(choices[choice]);
      if (text !== encode(this.first[choice])) parameters.set(key, text);
    }
    return parameters.toString();
  }

  #store() {
    const text = this.#encode(this.state.choices);
    if (text === this.#text) return;
    const goesOn = this.state.gesture !== null && this.state.gesture === this.#gesture;
    const replace = () => {
      this.#timer = 0;
      history.replaceState(null, "", `#${this.#text}`);
    };
    clearTimeout(this.#timer);
    if (this.#timer && !goesOn) replace();
    this.#text = text;
    this.#gesture = this.state.gesture;
    byId("complaint").hidden = true;
    if (goesOn) this.#timer = setTimeout(replace, GESTURE_PAUSE_MS);
    else history.pushState(null, "", `#${text}`);
  }

  #restore() {
    const unused = new URLSearchParams(location.hash.slice(1));
    /** @type {Record<string, unknown>} */
    const changes = {};
    for (const [choice, { key, decode, encode }] of this.fields) {
      const text = unused.get(key);
      const value = text ? decode(text) : this.first[choice];
      const wanted = value ?? this.first[choice];
      if (value !== undefined) unused.delete(key);
      if (encode(wanted) !== encode(this.state.choices[choice])) changes[choice] = wanted;
    }
    const quotes = [...unused].map(([key, text]) => `${key}=${text}`.slice(0, LONGEST_QUOTE));
    byId("complaint").hidden = !quotes.length;
    byId("complaint").textContent = `Left out of the address, as this report has no such thing: ${quotes.join(", ")}`;
    clearTimeout(this.#timer);
    this.#timer = 0;
    this.#gesture = null;
    this.#text = this.#encode({ ...this.state.choices, ...changes });
    this.state.choose(changes);
  }
}
