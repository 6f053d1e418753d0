import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../home.ts";
import { isKind } from "../records/validate.ts";
import { RECOVERED_FILE } from "../replica/damage.ts";
import { unknownRecords } from "../replica/unknown.ts";
import { admit, parseAll } from "./gate.ts";
import { reapply, reconsiderRevocations } from "./records.ts";
import { journals } from "./snapshots.ts";
import { PrivateSpace } from "./space.ts";

/** Opens a space, and finishes what a recovery or an upgrade has left to do. */
export function openSpace(home: Home, uri: string): PrivateSpace {
  const space = PrivateSpace.open(home, uri);
  // What it committed to the old file while another process made the repair is in the journal.
  space.replica.onReplaced = () => finishRecovery(space) || replayJournals(space);
  try {
    finishRecovery(space);
    applyNewlyKnown(space);
    return space;
  } catch (error) {
    space[Symbol.dispose]();
    throw error;
  }
}

/** Returns whether there was one to finish. */
function finishRecovery(space: PrivateSpace): boolean {
  const { replica, state } = space;
  const marker = join(replica.directory, RECOVERED_FILE);
  if (!existsSync(marker)) return false;
  replica.db.transaction(() => {
    replica.skipAhead();
    // The snapshot does not know which have been used since.
    state.remove("invitations");
    state.remove("caughtUp");
    state.set("begun", Date.now());
    // Nor which of the journal's envelopes have been sent.
    state.update("written", (count = 0) => count + 1);
    replayJournals(space);
  });
  rmSync(marker, { force: true });
  return true;
}

/** An account's envelopes may have to wait for its PDS, and none may be dropped meanwhile. */
function replayJournals(space: PrivateSpace): void {
  for (const batch of journals(space)) {
    admit(space, parseAll(batch).envelopes, { journal: false, waiting: "keep" });
  }
}

/** Gives the replica the records that an earlier version stored without knowing their collection. */
function applyNewlyKnown(space: PrivateSpace): void {
  const known = unknownRecords(space.replica).filter(({ kind }) => isKind(kind));
  if (known.length === 0) return;
  space.replica.db.transaction(() => {
    reapply(space, known.map(({ uri }) => uri));
    reconsiderRevocations(space);
  });
}
