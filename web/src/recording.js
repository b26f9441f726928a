// The recorded machine, and how far the profile can be trusted.

import { byId, fill, make, tile } from "afar/dom.js";
import { count, counted, percent } from "afar/format.js";

/** @param {MachineData} machine @param {string} version */
function facts(machine, version) {
  const started = new Date(machine.unixStart * 1000).toISOString().replace("T", " ").replace(".000Z", " UTC");
  const known = Object.entries({
    Host: machine.host,
    Kernel: machine.release,
    Architecture: machine.arch,
    Processor: machine.processor,
    CPUs: machine.cpus,
    Memory: machine.memoryKib && `${count(machine.memoryKib / 1024)} MiB`,
    "First sample": machine.unixStart && started,
    Command: machine.command.join(" "),
    "Recorder's version": machine.recorder,
    "Exported by": `afar ${version}`,
  }).filter(([, value]) => value);
  return make("dl", {}, ...known.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, String(value))]));
}

/** What is wrong, and what would mend it. @param {DoctorData} doctor @returns {[string, string | null][]} */
function findings(doctor) {
  /** @type {[string, string | null][]} */
  const found = [];
  for (const { path, cause, remedy } of doctor.files) if (cause) found.push([`${path}: ${cause}`, remedy]);
  for (const { stacks, file, reason, remedy } of doctor.incomplete) {
    found.push([`${counted(stacks, "stack")} not complete in ${file}: ${reason.replaceAll("-", " ")}`, remedy]);
  }
  if (doctor.lost) found.push([`${counted(doctor.lost, "record")} lost`, doctor.lost_remedy]);
  if (doctor.throttles) found.push([`Sampling throttled ${counted(doctor.throttles, "time")}`, doctor.throttle_remedy]);
  for (const warning of doctor.warnings) found.push([warning, null]);
  return found;
}

/** @param {DoctorData["files"]} files */
function fileTable(files) {
  const titles = ["File", "Samples", "Symbols", "Lines", "Unwind rules"];
  const row = (/** @type {"th" | "td"} */ tag, /** @type {(string | null)[]} */ texts) =>
    make("tr", {}, ...texts.map((text, index) => make(tag, index === 1 ? { class: "number" } : {}, text ?? "–")));
  return make("table", {}, row("th", titles),
    ...files.map((file) => row("td", [file.path, count(file.samples), file.symbols, file.lines, file.unwind_rules])));
}

/** @param {DoctorData} doctor */
function diagnosis(doctor) {
  const found = findings(doctor);
  const share = (/** @type {string} */ label, /** @type {number} */ part, /** @type {number} */ whole) =>
    tile(label, whole ? percent(part, whole) : "–", `${count(part)} of ${count(whole)}`);
  if (found.length) byId("tab-recording").append(make("span", { class: "tag" }, counted(found.length, "finding")));
  return [
    make("h3", {}, "Findings of afar doctor"),
    make("div", { class: "tiles" },
      share("Samples with a name", doctor.named, doctor.samples),
      share("Complete stacks", doctor.complete, doctor.stacks),
      tile("Lost records", count(doctor.lost), `throttled ${counted(doctor.throttles, "time")}`)),
    !found.length && make("p", { class: "finding good" }, "Nothing needs mending."),
    ...found.map(([problem, remedy]) => make("div", { class: "finding" },
      make("p", {}, problem), remedy !== null && make("p", { class: "muted" }, `Remedy: ${remedy}`))),
    make("h3", {}, "Files"),
    fileTable(doctor.files),
  ];
}

/** @param {ReportData} data @param {MachineData} machine */
export function showRecording({ doctor, version }, machine) {
  byId("recording").tabIndex = 0;
  fill(byId("recording"), [
    make("h3", {}, "Machine"),
    facts(machine, version),
    ...(doctor ? diagnosis(doctor) : []),
    make("details", {}, make("summary", {}, "The whole header"), make("pre", {}, machine.header)),
  ]);
}
