import { join } from "node:path";
import { bundle } from "../../scripts/build/bundle.ts";
import { cachedBinary } from "../../scripts/build/cached-binary.ts";
import { PROGRAMS } from "../../scripts/build/programs.ts";
import { hostTarget, targetNamed } from "../../scripts/build/targets.ts";
import { distDirectory } from "./dist.ts";

let binary: Promise<string> | undefined;

/** The sidecar as a Linux binary, stamped to match the `radiald` under test. */
export function sidecarBinary(): Promise<string> {
  const { entry, file } = PROGRAMS.sidecar;
  const dist = distDirectory();
  if (dist) return Promise.resolve(join(dist, file));
  return binary ??= bundle(entry, "source")
    .then((bundled) => cachedBinary(bundled, file, targetNamed(hostTarget().sidecar)));
}
