import { join, relative, resolve } from "node:path";
import { Command, Option } from "@commander-js/extra-typings";
import { messageOf } from "../core/errors.ts";
import { buildPrograms, DIST } from "./build/programs.ts";
import { hostTarget, targetNamed, TARGETS } from "./build/targets.ts";
import { FORMAT_NAMES, formatsFor, makePackages } from "./package/formats.ts";
import { installScript, writeIndex } from "./package/release.ts";
import { makeSiteArchive } from "./package/site.ts";

const targetNames = TARGETS.map(({ name }) => name).join(", ");

const options = new Command("deno task package")
  .description("Build the programs, and make archives and system packages of them.")
  .option("--target <names...>", `${targetNames} or all (default: this machine)`)
  .addOption(
    new Option("--format <names...>", "(default: archive, and on Linux deb and rpm)")
      .choices(FORMAT_NAMES),
  )
  .addOption(new Option("--packer <name>", "use no other").choices(["deno", "bun"] as const))
  .option("--base-url <url>", "where the files will be published, for install.sh")
  .option("--maintainer <contact>", "the packages' `Name <address>` (default: the last committer)")
  .option("--out <directory>", "where the files go (default: dist/release)")
  .exitOverride(({ exitCode }) => Deno.exit(exitCode && 2))
  .parse()
  .opts();

try {
  const out = resolve(options.out ?? join(DIST, "release"));
  const script = await installScript(options.baseUrl);
  const named = options.target?.includes("all") ? TARGETS : options.target?.map(targetNamed);
  const plan = (named ?? [hostTarget()])
    .map((target) => ({ target, formats: formatsFor(target, options.format) }));
  for (const { target, formats } of plan) {
    const binaries = named ? join(DIST, target.name) : DIST;
    await buildPrograms({ target, packer: options.packer, out: binaries });
    const job = { target, binaries, out, maintainer: options.maintainer };
    for (const file of await makePackages(job, formats)) console.log(relative(".", file));
  }
  console.log(relative(".", await makeSiteArchive(out)));
  for (const file of await writeIndex(out, script)) console.log(relative(".", file));
} catch (error) {
  console.error(`package: ${messageOf(error)}`);
  Deno.exit(1);
}
