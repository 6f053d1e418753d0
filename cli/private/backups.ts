import { interruptSignal } from "../../core/command/interrupt.ts";
import { markFailed, notice, printResult } from "../../core/command/output.ts";
import { RadialError } from "../../core/errors.ts";
import { exportArchive } from "../../core/private/archive/export.ts";
import { importArchive, inspectArchive } from "../../core/private/archive/import.ts";
import { cloneWarning } from "../../core/private/directory/clones.ts";
import { writeChunks } from "../../core/private/files.ts";
import { bareTicket, openByTicket } from "../../core/private/invite.ts";
import { openSpace } from "../../core/private/open.ts";
import { privateSpaces, replicaDirectory } from "../../core/private/pins.ts";
import { takeSnapshot } from "../../core/private/snapshots.ts";
import { formatTicket } from "../../core/private/ticket.ts";
import { recover } from "../../core/replica/damage.ts";
import { plural } from "../../core/text/plural.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { defaultSpace, setDefaultSpace } from "../default-space.ts";
import { openWorkspace, type ScopeOptions } from "../scope.ts";
import { openPrivateSpace, spaceName } from "./scope.ts";
import { readTicket } from "./tickets.ts";

export async function backUp(options: ScopeOptions & { out: string }): Promise<void> {
  using space = await openPrivateSpace(options);
  const { out } = options;
  const ticket = formatTicket(bareTicket(space));
  const exported = await exportArchive(space, out);
  await writeChunks(`${out}.ticket`, [`${ticket}\n`]);
  notice(`Restoring needs ${out}.ticket too. Neither holds a key: see \`radial identity backup\`.`);
  warnOfMissing(exported.wanted);
  printResult(
    { space: space.uri, file: out, ticket, ...exported },
    () =>
      `Exported ${plural(exported.envelopes, "envelope")} and ${plural(exported.blobs, "blob")}.`,
  );
}

/** Fails if anything was refused. What was good is kept either way. */
export async function restore(
  { file, ticket: given }: { file: string; ticket?: string },
): Promise<void> {
  const workspace = openWorkspace();
  const ticket = given === undefined ? undefined : await readTicket(given);
  const uri = await inspectArchive(file);
  if (ticket && ticket.space !== uri) {
    throw new RadialError(
      `the archive is of ${uri}, and the ticket is for ${ticket.space}; use its own`,
    );
  }
  if (!ticket && !privateSpaces(workspace.directory).includes(uri)) {
    throw new RadialError(
      "this machine does not hold the archive's space, and only a ticket can say which it is; " +
        `add --ticket ${file}.ticket`,
    );
  }
  const signal = interruptSignal();
  if (workspace.isPrivate(uri)) check(workspace.directory, uri);
  using space = ticket ? await openByTicket(workspace, ticket, signal) : openSpace(workspace, uri);
  const imported = await importArchive(space, file, signal);
  takeSnapshot(space, { now: imported.envelopes > 0 });
  const cloned = cloneWarning(space);
  if (cloned) notice(cloned);
  if (defaultSpace() === undefined) await setDefaultSpace(uri);
  for (const message of imported.refused) notice(`Refused ${message}`);
  const { waiting, dropped } = imported;
  if (imported.refused.length + dropped > 0) {
    markFailed("some of the archive was refused or could not be kept");
  }
  if (waiting + dropped > 0) {
    const remedy = dropped > 0
      ? `${dropped} of them could not be kept. Import again once every member's PDS answers.`
      : "Run `radial private sync` once every member's PDS answers.";
    notice(
      `A grant or a device record is missing for ${
        plural(waiting + dropped, "envelope")
      }. ${remedy}`,
    );
  }
  warnOfMissing(imported.wanted);
  printResult(
    { space: uri, ...imported },
    () =>
      `Imported ${plural(imported.envelopes, "new envelope")} and ${
        plural(imported.blobs, "new blob")
      }.`,
  );
}

/** Reads every private replica through, and restores any that is damaged. */
export function repair(): void {
  const workspace = openWorkspace();
  const results = privateSpaces(workspace.directory).map((uri) => {
    const repaired = check(workspace.directory, uri);
    using space = openSpace(workspace, uri);
    return { space: uri, name: spaceName(space), repaired };
  });
  const line = ({ name, repaired }: typeof results[number]): string =>
    `${safeLine(name)}: ${repaired ? "repaired" : "sound"}`;
  printResult(results, () => results.map(line).join("\n") || "No private space is held here.");
}

/** Returns whether it was damaged. */
function check(dataDir: string, uri: string): boolean {
  const told = recover(replicaDirectory(dataDir, uri));
  if (told) notice(told);
  return told !== undefined;
}

function warnOfMissing(cids: string[]): void {
  if (cids.length > 0) {
    notice(`This replica lacks ${plural(cids.length, "blob")}: see \`radial private blob list\`.`);
  }
}
