import { existsSync } from "node:fs";
import type { Command } from "@commander-js/extra-typings";
import { notice, printResult } from "../../core/command/output.ts";
import { dataDirectory } from "../../core/data-dir.ts";
import { RadialError } from "../../core/errors.ts";
import { withProfile } from "../options.ts";
import { profileName } from "../scope.ts";

const MAX_BACKUP_BYTES = 4096;

export function define(identity: Command): void {
  identity.command("create").description(
    "Make an identity that needs no account, and print its DID",
  )
    .option("--profile <name>", "the profile to keep it in", "local")
    .examples("radial identity create", "radial identity create --profile bot")
    .action(async ({ profile }) => {
      const { createLocalIdentity } = await import("../../core/identity/local.ts");
      const actor = await createLocalIdentity(dataDirectory(), profile);
      notice("Its key is its only proof. Keep a copy: radial identity backup --out FILE");
      printResult(actor, () => actor.did);
    });

  withProfile(identity.command("backup").description("Save an identity's secret key"))
    .requiredOption("--out <file>", "a new file, or - for stdout")
    .examples("radial identity backup --out identity.key")
    .action(async (options) => {
      const { backUpIdentity } = await import("../../core/identity/local.ts");
      const { actor, text } = backUpIdentity(dataDirectory(), profileName(options));
      const { out } = options;
      if (out === "-") return printResult({ ...actor, backup: text }, () => text.trimEnd());
      if (existsSync(out)) throw new RadialError(`${out} already exists; choose another --out`);
      await (await import("../../core/private/files.ts")).writeChunks(out, [text]);
      notice(`Whoever reads ${out} can act as ${actor.profile}.`);
      printResult({ ...actor, file: out }, () => actor.did);
    });

  identity.command("restore").description("Bring an identity back from its backup")
    .requiredOption("--file <file>", "the backup, or - for stdin")
    .option("--profile <name>", "the profile to keep it in, if not the one that it had")
    .examples("radial identity restore --file identity.key")
    .action(async ({ file, profile }) => {
      const { restoreIdentity } = await import("../../core/identity/local.ts");
      const { readTextFile } = await import("../../core/text/input.ts");
      const text = await readTextFile(file, { maxBytes: MAX_BACKUP_BYTES });
      const actor = await restoreIdentity(dataDirectory(), text, profile);
      printResult(actor, () => actor.did);
    });
}
