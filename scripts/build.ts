import { join, relative, resolve } from "node:path";
import { Command, Option } from "@commander-js/extra-typings";
import { messageOf } from "../core/errors.ts";
import { buildPrograms, DIST, type ProgramName, PROGRAMS } from "./build/programs.ts";
import { hostTarget, targetNamed, TARGETS } from "./build/targets.ts";

const targetNames = TARGETS.map(({ name }) => name).join(", ");
const programNames = Object.keys(PROGRAMS) as ProgramName[];

const { target, only, packer, out } = new Command("deno task build")
  .description("Bundle the programs and pack each into one executable.")
  .option("--target <names...>", `${targetNames} or all; each goes in a folder of its name`)
  .addOption(new Option("--only <programs...>", "build just these").choices(programNames))
  .addOption(new Option("--packer <name>", "use no other").choices(["deno", "bun"] as const))
  .option("--out <directory>", "where the binaries go (default: dist)")
  .exitOverride(({ exitCode }) => Deno.exit(exitCode && 2))
  .parse()
  .opts();

try {
  const root = resolve(out ?? DIST);
  const named = target?.includes("all") ? TARGETS : target?.map(targetNamed);
  for (const target of named ?? [hostTarget()]) {
    const out = named ? join(root, target.name) : root;
    for (const binary of await buildPrograms({ target, only, packer, out })) {
      console.log(relative(".", binary));
    }
  }
} catch (error) {
  console.error(`build: ${messageOf(error)}`);
  Deno.exit(1);
}
