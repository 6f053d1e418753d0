import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { type ProgramName, PROGRAMS } from "../../scripts/build/programs.ts";
import { hostTarget } from "../../scripts/build/targets.ts";
import { type FormatName, makePackages } from "../../scripts/package/formats.ts";
import { programBinary } from "../../rig/binary.ts";
import { tempDir } from "../../rig/temp.ts";

/** A package of the binaries under test, alone in a directory. */
export async function packageAs(format: FormatName, { fast = true } = {}): Promise<string> {
  const binaries = tempDir();
  for (const name of Object.keys(PROGRAMS) as ProgramName[]) {
    symlinkSync(await programBinary(name), join(binaries, PROGRAMS[name].file));
  }
  const job = { target: hostTarget(), binaries, out: tempDir(), fast };
  const maintainer = "A Packager <packager@example.org>";
  return (await makePackages({ ...job, maintainer }, [format]))[0];
}
