import { create, now, parse } from "@atcute/tid";

const CLOCK_IDS = 1024;

/** A fresh rkey that sorts after every earlier one from this process. */
export function nextTid(): string {
  // The clock id comes from `Math.random`, which a simulation can seed.
  return create(parse(now()).timestamp, Math.floor(Math.random() * CLOCK_IDS));
}
