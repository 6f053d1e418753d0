import type { Command } from "@commander-js/extra-typings";
import { spaceCommand, withProfile } from "../options.ts";
import { relaysOption } from "../private/options.ts";

export function define(command: Command): void {
  withProfile(
    command.command("list").description(
      "List private spaces: held here, or bookmarked by your account",
    ),
  )
    .option("--offline", "do not read your account's bookmarks")
    .examples("radial private list")
    .action(async (options) => (await import("../private/status.ts")).list(options));

  spaceCommand(command, "status", "Show a replica's contents, devices and refusals")
    .option("--sync", "exchange with peers first")
    .addOption(relaysOption())
    .examples("radial private status --space Skunkworks --sync")
    .action(async (options) => (await import("../private/status.ts")).status(options));

  spaceCommand(
    command,
    "sync",
    "Exchange records with peers once, in every private space or in one",
  )
    .addOption(relaysOption())
    .examples("radial private sync")
    .action(async (options) => (await import("../private/exchanges.ts")).sync(options));

  command.command("serve").description("Be an always-on peer with no agent, until stopped")
    .addOption(relaysOption())
    .examples("radial private serve")
    .action(async (options) => (await import("../private/exchanges.ts")).serve(options));

  spaceCommand(command, "export", "Back up a space's envelopes and blobs")
    .requiredOption(
      "--out <file>",
      "the archive; the ticket that restores it goes in <file>.ticket",
    )
    .examples("radial private export --space Skunkworks --out backup.jsonl")
    .action(async (options) => (await import("../private/backups.ts")).backUp(options));

  withProfile(
    command.command("import").description("Restore an archive, or merge it into a replica"),
  )
    .requiredOption("--file <file>", "the archive")
    .option(
      "--ticket <ticket>",
      "a ticket, its file, or - for stdin; needed if the space is not held",
    )
    .examples("radial private import --file backup.jsonl --ticket backup.jsonl.ticket")
    .action(async (options) => (await import("../private/backups.ts")).restore(options));

  command.command("repair").description("Check every private replica, and restore a damaged one")
    .examples("radial private repair")
    .action(async () => (await import("../private/backups.ts")).repair());

  const blob = command.command("blob").description("Store and fetch the bytes that records name");

  spaceCommand(blob, "add", "Store a file, and print its CID for `radial image create --blob`")
    .requiredOption("--file <file>", "up to 256 MiB")
    .examples("radial private blob add --file picture.png")
    .action(async (options) => (await import("../private/blobs.ts")).add(options));

  spaceCommand(blob, "list", "List the blobs held, and those that records name but are missing")
    .examples("radial private blob list")
    .action(async (options) => (await import("../private/blobs.ts")).list(options));

  spaceCommand(blob, "get", "Save a blob")
    .requiredOption("--cid <cid>", "which one")
    .requiredOption("--out <file>", "a new file")
    .examples("radial private blob get --cid bafkrei… --out picture.png")
    .action(async (options) => (await import("../private/blobs.ts")).get(options));
}
