// The rows of the timeline: programs, and their threads.

/**
 * @typedef {object} Track
 * @property {"all" | "program" | "thread"} kind
 * @property {string} name
 * @property {number[]} threads
 * @property {Float64Array} weights by step
 * @property {number} total
 * @property {number} samples
 * @property {Track[]} members of a program, heaviest first
 */

/** @type {(left: Track, right: Track) => number} */
const heaviestFirst = (left, right) => right.total - left.total;

/** @param {Track["kind"]} kind @param {string} name @param {Track[]} members @param {number} steps @returns {Track} */
export function sumOf(kind, name, members, steps) {
  const threads = members.flatMap((member) => member.threads);
  const track = { kind, name, threads, members, weights: new Float64Array(steps), total: 0, samples: 0 };
  for (const { weights, total, samples } of members) {
    for (let step = 0; step < steps; step++) track.weights[step] += weights[step];
    track.total += total;
    track.samples += samples;
  }
  return track;
}

/**
 * Those with samples of the chosen event, heaviest first.
 * @param {import("afar/state.js").State} state @param {number} steps
 */
export function threadTracks({ profile, choices: { event, weighting } }, steps) {
  const { thread, step } = profile.cells[event];
  const data = profile.data.events[event];
  /** @type {Track[]} */
  const tracks = [];
  thread.forEach((id, cell) => {
    const track = (tracks[id] ??= { ...sumOf("thread", profile.threads[id].name, [], steps), threads: [id] });
    track.weights[step[cell]] += data[weighting][cell];
    track.total += data[weighting][cell];
    track.samples += data.samples[cell];
  });
  return tracks.filter(Boolean).sort(heaviestFirst);
}

/**
 * A program with one thread is that thread's track.
 * @param {Track[]} tracks @param {ThreadData[]} threads @param {number} steps
 */
export function byProgram(tracks, threads, steps) {
  /** @type {Map<string, Track[]>} */
  const programs = new Map();
  for (const track of tracks) {
    const { program } = threads[track.threads[0]];
    if (!programs.get(program)?.push(track)) programs.set(program, [track]);
  }
  return [...programs]
    .map(([name, members]) => (members.length > 1 ? sumOf("program", name, members, steps) : members[0]))
    .sort(heaviestFirst);
}

/** @param {ThreadData} thread @param {string} text part of one of its names, or one of its ids */
export function threadMatches({ name, program, otherNames, pid, tid }, text) {
  const lower = text.trim().toLowerCase();
  return [name, program, ...otherNames].some((each) => each.toLowerCase().includes(lower)) ||
    [pid, tid].map(String).includes(lower);
}
