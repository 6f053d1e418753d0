// The one frame that is read before a connection is authorised.
import { activeKey } from "../directory/keyring.ts";
import { IDENTITY_KEY, isSignedBy } from "../envelope.ts";
import { admit, parseAll, Signers } from "../gate.ts";
import type { PrivateSpace } from "../space.ts";
import { Channel, type Meter } from "../wire/channel.ts";
import {
  MAX_HELLO_BYTES,
  MAX_HELLO_IDENTITIES,
  type MessageOf,
  topicOf,
} from "../wire/messages.ts";
import type { Connection } from "../wire/transport.ts";

/** The one reason given for every rejection, so a stranger cannot learn which spaces are here. */
export const NOT_AUTHORISED = "not authorised";

/** From a handshake to its hello's answer, on both sides. */
export const HELLO_TIMEOUT_MS = 10_000;

export async function sayHello(
  space: PrivateSpace,
  connection: Connection,
  identities: string[],
  meter: Meter,
): Promise<void> {
  const dids = identities.slice(0, MAX_HELLO_IDENTITIES);
  let room = MAX_HELLO_BYTES * 3 / 4;
  const envelopes = dids.flatMap((did) => {
    const key = activeKey(space.home.directory, did);
    return key ? space.directory.envelopes(did, key.id) : [];
  }).filter(({ length }) => (room -= length) >= 0);
  using channel = await Channel.open(connection, meter);
  await channel.send({ t: "hello", topic: topicOf(space.uri), dids, envelopes });
  await channel.receive(["done"], { limit: MAX_HELLO_BYTES, timeoutMs: HELLO_TIMEOUT_MS });
}

/** Admits the directory records of active members. Nothing of anyone else's is stored. */
export function takeIntroduction(space: PrivateSpace, hello: MessageOf<"hello">): void {
  const members = space.members();
  const fresh = parseAll(hello.envelopes).envelopes.filter(({ id, did, device }) =>
    device === IDENTITY_KEY && members.has(did) && !space.store.has(id)
  );
  const signers = new Signers([]);
  const signed = fresh.filter((envelope) => {
    const key = signers.keyOf(envelope);
    return key && envelope.space === space.uri && isSignedBy(envelope, key);
  });
  if (signed.length > 0) admit(space, signed, { waiting: "drop" });
}
