import { now } from "@atcute/tid";

/** A fresh rkey that sorts after every earlier one from this process. */
export function nextTid(): string {
  return now();
}
