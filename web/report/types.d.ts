// Times are nanoseconds from the run's start, unless a key ends in its unit.

export interface Span {
  begin: number;
  end: number;
}

/** A place on the timeline. `rank` is an index into `Answer.ranks`. */
export interface Spot extends Span {
  rank: number;
  band: string;
  finding?: Finding;
}

export interface Prediction {
  speedup: number;
  low: number;
  high: number;
}

export interface Finding {
  id: string;
  title: string;
  evidence: string[];
  where: { file: string; line: number; function: string }[];
  ranks: number[];
  fix: string;
  lost_percent: number;
  predicted: Prediction | null;
  why_no_prediction: string | null;
}

export interface Rank {
  rank: number;
  host: string | null;
  file: string;
  world_size: number | null;
  steps: { count: number; median_us: number | null; p95_us: number | null };
  gpus: { name: string | null }[];
  machine: { cores_taken: number | null } | null;
  windows: { steps: number } | null;
}

/** First step, steps, mean duration and mean communication in microseconds, and 1 if steady. */
export type HeatCell = [number, number, number, number, number];

/** `analyze --json`, and under `page` what src/html/run_report.cpp adds. */
export interface Answer {
  storage?: Record<string, any>;
  verdict: string;
  job: { command: string[]; directory: string } | null;
  warnings: { message: string }[];
  ranks: Rank[];
  findings: Finding[];
  plan: { id: string; fix: string; predicted: Prediction }[];
  cost: { total: number; idle: number | null } | null;
  energy: { watts: number } | null;
  views: Record<string, Record<string, any>[]>;
  view_columns: Record<string, string[]>;
  page: {
    inputs: string[];
    served: boolean;
    held: number[];
    shortfall: string;
    shifted: boolean;
    next: string | null;
    samples_per_second: number | null;
    host_time: Record<string, number | null>;
    gpu_time: Record<string, any>;
    spots: Record<string, Spot>;
    row_counts: Record<string, number>;
    view_summaries: Record<string, string>;
    heat: HeatCell[][];
  };
}

export interface Level {
  resolution: number;
  /** Each block's first event, and then the row's length. */
  first: Uint32Array;
  dominant: Uint32Array;
  /** Of 255. */
  busy: Uint8Array;
}

/** Events in order of time, of which no two overlap. */
export interface Row {
  begin: Float64Array;
  end: Float64Array;
  label: Uint32Array;
  detail: Uint32Array | null;
  /** One more than the band that has each event's launch, and when that began. */
  launchBand: Uint32Array | null;
  launched: Float64Array | null;
  levels: Level[];
}

export interface Band {
  group: string;
  name: string;
  kind: string;
  rows: Row[];
}

export interface Counter {
  name: string;
  unit: string;
  gpu: number | null;
  /** Each value then stands for the time before it, and else for the time after. */
  sampled: boolean;
  at: number[];
  values: number[];
}

export interface StepColumn extends Span {
  first: number;
  count: number;
  steady: boolean;
  phases: Record<string, number>;
  computing: number | null;
}

export interface Step extends Span {
  number: number;
  duration: number;
}

export interface Flame {
  parent: number;
  name: string;
  file: string;
  time: number;
  users: boolean;
}

/** One rank, as src/html/rank_detail.cpp packs it. */
export interface Detail {
  whole: Span;
  missing: Span[];
  summed: Span[];
  too_deep: number;
  labels: { text: string; tone: string }[];
  details: string[];
  bands: Band[];
  steps: StepColumn[];
  slow: Step[];
  typical: Step | null;
  counters: Counter[];
  flames: Flame[];
}

/** One event. */
export interface Pick {
  rank: number;
  band: number;
  row: number;
  index: number;
}

/** One strip of the timeline: a heading, a row of events or a counter. */
export interface Lane {
  top: number;
  height: number;
  rank: number;
  title: string;
  /** 0 for a rank's heading, 1 for a group's, and 2 for the rest. */
  depth: number;
  /** What a click on its title opens or closes. */
  fold?: { key: string; open: boolean };
  events?: { band: number; row: number };
  counter?: Counter;
}
