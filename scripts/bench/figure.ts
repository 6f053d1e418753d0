export interface BenchOptions {
  /** Use small inputs and few runs: enough to show that the benchmark works. */
  quick: boolean;
}

/** What a `scripts/bench/NAME.bench.ts` exports as its default. */
export type Benchmark = (options: BenchOptions) => Promise<Figure[]>;

/** One measurement beside its baseline from the same run. */
export interface Figure {
  name: string;
  value: number;
  baseline: number;
  unit: string;
  /** `value / baseline`. */
  ratio: number;
  /** The bound on `ratio`, such as `<= 1.5`. */
  target: string;
  met: boolean;
  /** The 95th percentile, where `value` is a median. */
  p95?: number;
}

/** A list of samples stands for its median. */
type Measured = number | number[];

export type Measurement =
  & { name: string; value: Measured; baseline: Measured; unit: string }
  & ({ atMost: number } | { atLeast: number });

/** Judges a measurement against a bound on `value / baseline`. */
export function figure(measurement: Measurement): Figure {
  const { name, unit } = measurement;
  const value = median([measurement.value].flat());
  const baseline = median([measurement.baseline].flat());
  const ratio = value / baseline;
  const verdict = "atMost" in measurement
    ? { target: `<= ${measurement.atMost}`, met: ratio <= measurement.atMost }
    : { target: `>= ${measurement.atLeast}`, met: ratio >= measurement.atLeast };
  const spread = Array.isArray(measurement.value) ? { p95: p95(measurement.value) } : {};
  return { name, value, baseline, unit, ratio, ...verdict, ...spread };
}

export function median(samples: number[]): number {
  const sorted = ascending(samples);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The 95th percentile, by nearest rank. */
export function p95(samples: number[]): number {
  return ascending(samples)[Math.ceil(samples.length * 0.95) - 1];
}

function ascending(samples: number[]): number[] {
  if (samples.length === 0) throw new Error("a figure needs at least one sample");
  return samples.toSorted((a, b) => a - b);
}

/** How many milliseconds `work` takes. */
export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Samples each case once a round, in rotating order, so that a change in the machine's load falls
 * on all of them alike. A case returns its own sample, usually through `timed`.
 */
export async function interleave<Name extends string>(
  cases: Record<Name, () => number | Promise<number>>,
  { runs, warmUp = 1 }: { runs: number; warmUp?: number },
): Promise<Record<Name, number[]>> {
  const names = Object.keys(cases) as Name[];
  const samples = {} as Record<Name, number[]>;
  for (const name of names) samples[name] = [];
  for (let round = 0; round < warmUp + runs; round++) {
    for (let place = 0; place < names.length; place++) {
      const name = names[(round + place) % names.length];
      const sample = await cases[name]();
      if (round >= warmUp) samples[name].push(sample);
    }
  }
  return samples;
}
