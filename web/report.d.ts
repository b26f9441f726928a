// The data in a page, as src/views/web/web_report.c writes it. A page that compares two recordings
// has none of the optional members of ReportData.

type Weighting = "period" | "samples";
type Weights = Record<Weighting, number[]>;

interface ReportData {
  title: string;
  version: string;
  weighting: Weighting;
  /** Columns, sorted by name. `kind` is an enum call_kind. */
  functions: {
    name: string[];
    module: string[];
    kind: number[];
    inlined: number[];
    /** With `export --lines`, each line of a function is a function of its own. */
    file?: (string | null)[];
    line?: number[];
  };
  /** The call tree, depth first. A path's parent is `back` places before it, or -1. `step` is its function. */
  paths: { back: number[]; step: number[] };
  events: EventData[];
  threads?: ThreadData[];
  time?: { steps: number; stepLength: number; triggers: TriggerData[] };
  timeline?: TimelineData;
  machine?: MachineData;
  code?: CodeData[];
  sources?: SourceData[];
  doctor?: DoctorData;
}

/** What made the flight recorder write the recording. Times are nanoseconds from the first step. */
interface TriggerData {
  text: string;
  start: number;
  end: number;
  tid: number;
}

/** Written by web_timeline.c. The times of its threads and CPUs are in ticks; all others are in nanoseconds. */
interface TimelineData {
  tick: number;
  length: number;
  /** From the first step of `time` to its start. */
  offset: number;
  /** The recording goes on, but the limit was reached. */
  isCut: boolean;
  threads: ThreadActivityData[];
  cpus: CpuActivityData[];
  labels: string[];
  eventNames: string[];
  /** By stack: an index of `eventNames`, and one of `paths`. */
  stackEvent: number[];
  stackPath: number[];
  /** Their times count from its start. */
  triggers: TriggerData[];
}

/** Columns of ranges of time. Each starts `gap` after the end of the one before. */
interface RangeData {
  gap: number[];
  length: number[];
}

/** Spans that do not overlap. */
interface LaneData extends RangeData {
  label: number[];
}

interface ThreadActivityData {
  name: string;
  pid: number;
  tid: number;
  /** For each stretch: the unknown time before it, and its enum thread_state. */
  gap: number[];
  state: number[];
  /** `detail` is the CPU while running, and while runnable the index of a thread or a WAKER_ of activity.h. */
  byState: { length: number[]; detail: number[] }[];
  lanes: LaneData[];
  /** How many stretches began since the sample before. Its gap counts from the last of them, or else that sample. */
  sampleChanges: number[];
  sampleGap: number[];
  sampleStack: number[];
}

interface CpuActivityData {
  number: number;
  /** In these it is idle unless a thread runs on it. */
  known: RangeData;
  lost: RangeData;
  lanes: LaneData[];
}

interface ThreadData {
  /** At its last sample. */
  name: string;
  otherNames: string[];
  /** The name of its process's main thread. */
  program: string;
  pid: number;
  tid: number;
}

interface SourceData {
  path: string;
  complaint: string | null;
  lines: [number, string][];
}

/** Columns of cells: what one thread did in one path in one step of time. A change is from the cell before. */
interface EventData extends Weights {
  name: string;
  isTime: boolean;
  /** What the export's filters kept, as a sentence. */
  filters: string | null;
  pathChange: number[];
  threadChange?: number[];
  stepChange?: number[];
  baseline?: Weights & { scale: number; isRatio: boolean; measure: string; filters: string | null };
}

interface MachineData {
  host: string | null;
  release: string | null;
  arch: string | null;
  processor: string;
  cpus: number;
  memoryKib: number;
  recorder: string | null;
  command: string[];
  unixStart: number;
  header: string;
}

/** Here, weights are by event. */
interface CodeData extends Weights {
  function: number;
  address?: string;
  failure?: string;
  instructions: InstructionData[];
}

interface InstructionData extends Partial<Weights> {
  offset: number;
  text: string;
  source?: number;
  line?: number;
  /** The inlined functions that it is part of. Only their names count. */
  inlined?: number[];
  /** The index of the instruction that it jumps to. */
  target?: number;
}

/** What the page reads of `afar doctor --json`. */
interface DoctorData {
  samples: number;
  named: number;
  stacks: number;
  complete: number;
  lost: number;
  lost_remedy: string | null;
  throttles: number;
  throttle_remedy: string | null;
  files: {
    path: string;
    samples: number;
    unnamed_stacks: number;
    symbols: string | null;
    lines: string | null;
    unwind_rules: string | null;
    cause: string | null;
    remedy: string | null;
  }[];
  incomplete: { reason: string; file: string; stacks: number; remedy: string | null }[];
  warnings: string[];
}
