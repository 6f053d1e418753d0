// The one frame that is read before a connection is authorised.
import { activeKey } from "../directory/keyring.ts";
import { type Envelope, IDENTITY_KEY, isSignedBy } from "../envelope.ts";
import { admit, parseAll, Signers } from "../gate.ts";
import type { PrivateSpace } from "../space.ts";
import type { Dismissal, Invited } from "../state.ts";
import { Channel, type Meter } from "../wire/channel.ts";
import {
  MAX_HELLO_BYTES,
  MAX_HELLO_IDENTITIES,
  type MessageOf,
  topicOf,
} from "../wire/messages.ts";
import type { Connection } from "../wire/transport.ts";

/** The one reason given to every stranger, who must not learn which spaces are here. */
export const NOT_AUTHORISED = "not authorised";

/** What is added for someone who knows of the space already. */
export type DenialReason = Dismissal | "used" | "expired";

export function closingWords(refusal?: DenialReason): string {
  return refusal ? `${NOT_AUTHORISED}: ${refusal}` : NOT_AUTHORISED;
}

export function refusalIn(closeReason: string = ""): DenialReason | undefined {
  return /not authorised: (removed|revoked|used|expired)/.exec(closeReason)?.[1] as DenialReason;
}

/** From a handshake to its hello's answer, on both sides. */
export const HELLO_TIMEOUT_MS = 10_000;

export async function sayHello(
  space: PrivateSpace,
  connection: Connection,
  identities: string[],
  meter: Meter,
): Promise<void> {
  const { endpoint, ...shown } = space.state.get("invited") ?? {} as Invited;
  // No other member may learn the secret, and use it in our place.
  const invited = endpoint === connection.remote ? { invitation: shown } : undefined;
  const dids = [...new Set([...invited ? [shown.did] : [], ...identities])]
    .slice(0, MAX_HELLO_IDENTITIES);
  let room = MAX_HELLO_BYTES * 3 / 4;
  const envelopes = dids.flatMap((did) => {
    const key = activeKey(space.home.directory, did);
    return key ? space.directory.envelopes(did, key.id) : [];
  }).filter(({ length }) => (room -= length) >= 0);
  using channel = await Channel.open(connection, meter);
  await channel.send({ t: "hello", topic: topicOf(space.uri), dids, envelopes, ...invited });
  await channel.receive(["done"], { limit: MAX_HELLO_BYTES, timeoutMs: HELLO_TIMEOUT_MS });
}

/** Admits the directory records of active members. Nothing of anyone else's is stored. */
export function takeIntroduction(space: PrivateSpace, hello: MessageOf<"hello">): void {
  const fresh = introductionsIn(space, hello, space.members())
    .filter(({ id }) => !space.store.has(id));
  if (fresh.length > 0) admit(space, fresh, { waiting: "drop" });
}

/** The genuine directory records in a hello that are by any of `dids`. */
export function introductionsIn(
  space: PrivateSpace,
  hello: MessageOf<"hello">,
  dids: Set<string>,
): Envelope[] {
  const signers = new Signers([]);
  return parseAll(hello.envelopes).envelopes.filter((envelope) => {
    const key = envelope.device === IDENTITY_KEY && dids.has(envelope.did) &&
      signers.keyOf(envelope);
    return key && envelope.space === space.uri && isSignedBy(envelope, key);
  });
}
