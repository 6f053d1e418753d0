import { isDidKey } from "../identity/did-key.ts";
import { namer } from "../identity/naming.ts";
import { spaceNamed } from "../names.ts";
import { exchangeOnce } from "../private/endpoint/exchange.ts";
import { openSpace } from "../private/open.ts";
import { privateSpaces } from "../private/pins.ts";
import { revokeDevice, type RevokeOptions } from "../private/revoke.ts";
import { plural } from "../text/plural.ts";
import type { Workspace } from "../workspace.ts";
import { interruptSignal } from "./interrupt.ts";
import { notice, printResult } from "./output.ts";

/** Catches up first, since whatever of the device's has not arrived here will not count. */
export async function revoke(
  home: Workspace,
  id: string,
  options: RevokeOptions & { space?: string },
): Promise<void> {
  const signal = interruptSignal();
  const uris = options.space === undefined
    ? privateSpaces(home.directory)
    : [await spaceNamed(home, options.space)];
  for (const uri of uris) {
    using space = openSpace(home, uri);
    await exchangeOnce(space, { all: true }, signal);
  }
  const revoked = await revokeDevice(home, uris, id, options);
  for (const { space: uri, kept, voided, stillServed } of revoked) {
    using space = openSpace(home, uri);
    const { index } = space.replica;
    const { reached } = await exchangeOnce(space, { all: true }, signal);
    notice(
      `In ${index.space().name}, ${plural(kept, "record")} of it stay and ${voided} no longer ` +
        `count. ${reached.length > 0 ? "Peers have been told." : "No peer has heard yet."}`,
    );
    for (const { did, id } of stillServed) {
      notice(`That machine is still served as ${namer(home, index)(did)}: revoke ${id} too.`);
    }
  }
  notice(
    isDidKey(revoked[0].did)
      ? "This does not stop a thief who has the identity's own key, which is in the same data " +
        "directory: they can enrol a new device. In that case run `radial member retire`, and " +
        "invite the person afresh."
      : "If the account was logged in on that machine, end that session at its PDS too, or a thief " +
        "can enrol a new device.",
  );
  printResult(revoked, () => revoked[0].id);
}
