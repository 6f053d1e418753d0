// Everything that the seed decides. What the daemons make of it also depends on timing.
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

export const FAULT_KINDS = [
  "kill",
  "pds",
  "engine",
  "partition",
  "disk",
  "expire",
  "revoke",
] as const;
/** Short, so that one lapses within a drill, yet two thirds of it outlast the clocks' difference. */
export const LEASE_MS = 50_000;
/** The last operator forwards its credentials, takes no implementation, and is on another PDS. */
export const OPERATORS = 3;

const REQUESTS_PER_ROUND = 40;
const FAULT_GAP_MS = { short: 2500, full: 8000 };
const FAULT_MS = { short: [2000, 5000], full: [3000, 20_000] } as const;
const MAX_WORK_MS = 2500;

export type Conduct = "submit" | "ask" | "decline" | "fail";

export interface PlannedRequest {
  atMs: number;
  space: "public" | "private";
  type: "plan" | "implementation" | "answer";
  /** What the harness does once it has worked for `workMs`. */
  conduct: Conduct;
  workMs: number;
  /** An operator's number. */
  assignee?: number;
}

export interface Fault {
  atMs: number;
  kind: typeof FAULT_KINDS[number];
  /** The operator that it strikes, unless it strikes a shared service. */
  victim: number;
  forMs: number;
}

export interface Plan {
  requests: PlannedRequest[];
  /** In rounds that each have every kind once. They overlap. */
  faults: Fault[];
  /** The clock that finally steps past the bound, and where to. */
  step: { victim: number; seconds: number };
}

export function makePlan(seed: number, count: number): Plan {
  const generator = xoroshiro128plus(seed);
  // Neighbouring seeds begin alike.
  generator.jump();
  const between = (low: number, high: number): number => uniformInt(generator, low, high);
  const shuffled = <T>(items: readonly T[]): T[] =>
    items.map((item) => ({ item, key: generator.next() })).sort((a, b) => a.key - b.key)
      .map(({ item }) => item);
  /** The options in their proportions, so that even a short drill has each. */
  const deal = <T>(options: readonly T[]): T[] =>
    shuffled(Array.from({ length: count }, (_, n) => options[n % options.length]));

  const rounds = Math.ceil(count / REQUESTS_PER_ROUND);
  const form = rounds === 1 ? "short" : "full";
  const faults = Array.from({ length: rounds }, () => shuffled(FAULT_KINDS)).flat()
    .map((kind, n): Fault => ({
      kind,
      atMs: (n + 1) * FAULT_GAP_MS[form],
      victim: between(0, OPERATORS - (kind === "expire" || kind === "revoke" ? 2 : 1)),
      forMs: between(FAULT_MS[form][0], FAULT_MS[form][1]),
    }));
  if (form === "full") faults.find(({ kind }) => kind === "partition")!.forMs += LEASE_MS;

  const lengthMs = (faults.length + 1) * FAULT_GAP_MS[form];
  const spaces = deal(["public", "private"] as const);
  const types = deal(["implementation", "plan", "implementation", "plan", "answer"] as const);
  const conducts = deal<Conduct>(["fail", "ask", "decline", ...Array(13).fill("submit")]);
  const requests = spaces.map((space, n): PlannedRequest => {
    const [type, conduct] = [types[n], conducts[n]];
    const assigned = conduct === "decline" || between(0, 4) === 0;
    const assignee = assigned
      ? between(0, OPERATORS - (type === "implementation" ? 2 : 1))
      : undefined;
    const workMs = between(0, MAX_WORK_MS);
    return { atMs: between(0, lengthMs), space, type, conduct, workMs, assignee };
  }).sort((a, b) => a.atMs - b.atMs);

  const step = { victim: between(0, OPERATORS - 1), seconds: between(0, 1) ? 20 : -20 };
  return { requests, faults, step };
}
