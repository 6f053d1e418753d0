import { join } from "node:path";
import { bundle } from "../scripts/build/bundle.ts";
import { cachedBinary } from "../scripts/build/cached-binary.ts";
import { platformOf, type ProgramName, PROGRAMS } from "../scripts/build/programs.ts";
import { hostTarget } from "../scripts/build/targets.ts";
import { distDirectory } from "./dist.ts";

const binaries = new Map<ProgramName, Promise<string>>();

/** A program as a standalone binary: the one under test, else one packed from the source. */
export function programBinary(name: ProgramName): Promise<string> {
  const { entry, file } = PROGRAMS[name];
  const dist = distDirectory();
  if (dist) return Promise.resolve(join(dist, file));
  if (!binaries.has(name)) {
    const platform = platformOf(name, hostTarget());
    binaries.set(name, bundle(entry, "source").then((made) => cachedBinary(made, file, platform)));
  }
  return binaries.get(name)!;
}
