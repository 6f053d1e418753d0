import { programBinary } from "./binary.ts";

/** The sidecar as a Linux binary, stamped to match the `radiald` under test. */
export function sidecarBinary(): Promise<string> {
  return programBinary("sidecar");
}
