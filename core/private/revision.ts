import { create, parse } from "@atcute/tid";
import { nextTid } from "../records/tid.ts";

/** A revision above `last`, even if this machine's clock is behind the one that wrote it. */
export function revisionAfter(last: string = ""): string {
  const rev = nextTid();
  if (rev > last) return rev;
  const { timestamp, clockid } = parse(last);
  return create(timestamp + 1, clockid);
}
