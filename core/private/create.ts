import type { Actor } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Home } from "../home.ts";
import { isDidKey } from "../identity/did-key.ts";
import { derivedKey } from "../records/id.ts";
import { ensureKey } from "./directory/keyring.ts";
import { deviceRecord, publish } from "./directory/publish.ts";
import { readPins, writePins } from "./pins.ts";
import { PrivateSpace } from "./space.ts";

/** Prepares the replica for a new space, whose record is then written like any other. */
export async function createPrivateSpace(home: Home, actor: Actor, uri: string): Promise<void> {
  if (readPins(home.directory, uri)) {
    throw new RadialError(`${uri} is already held here; create the space again`);
  }
  // An account's PDS may be down, which must leave no empty replica behind.
  await publish(home, actor, [deviceRecord(await ensureKey(home.directory, actor.did))], []);
  await bookmark(home, actor, uri);
  await writePins(home.directory, { space: uri });
  using space = PrivateSpace.open(home, uri);
  space.state.set("caughtUp", true);
}

/** Lets an account list its private spaces from any machine. A did:key has nowhere to say so. */
export async function bookmark(home: Home, actor: Actor, space: string): Promise<void> {
  if (isDidKey(actor.did)) return;
  const { writePublic } = await import("../pds/write.ts");
  const value = { space, createdAt: new Date().toISOString() };
  await writePublic(home, actor, [{
    kind: "join",
    rkey: derivedKey(space),
    value,
    mode: "create",
  }]);
}
