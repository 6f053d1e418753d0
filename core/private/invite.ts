import type { Actor } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Home } from "../home.ts";
import { isDidKey } from "../identity/did-key.ts";
import { splitUri } from "../records/uri.ts";
import { bookmark } from "./create.ts";
import { devicesIn } from "./directory/directory.ts";
import { heldKeys } from "./directory/keyring.ts";
import { readDirectory } from "./directory/repos.ts";
import { exchangeOnce } from "./endpoint/exchange.ts";
import { readPins, writePins } from "./pins.ts";
import { RejectedDataError } from "./rejected.ts";
import type { Relays } from "./relays.ts";
import { PrivateSpace } from "./space.ts";
import { MAX_HINTS, type Ticket } from "./ticket.ts";
import { wakeEndpoint } from "./wake.ts";
import { type Address, isDialable } from "./wire/transport.ts";

/** The pins alone, which is all that restoring an archive needs. */
export function bareTicket(space: PrivateSpace): Ticket {
  const { genesis, founderKey } = space.pins();
  if (genesis && founderKey) return { space: space.uri, genesis, founderKey, hints: [] };
  throw new RadialError(`${space.uri} was never finished; create the space again`);
}

/** Marks the space as shared. If no member can be dialled yet, this machine publishes its address. */
export async function mintTicket(
  space: PrivateSpace,
  relays: Relays | undefined,
  signal: AbortSignal,
): Promise<Ticket> {
  const ticket = bareTicket(space);
  space.state.set("shared", true);
  if (hintsOf(space).length === 0) {
    const { failures: [failure] } = await exchangeOnce(space, { serving: true, relays }, signal);
    if (hintsOf(space).length === 0) {
      const remedy = failure?.reason ?? "start radiald as a member, on a network, and try again";
      throw new RadialError(`no member has an address for the ticket to name; ${remedy}`);
    }
  }
  return { ...ticket, hints: hintsOf(space) };
}

/** Makes or finds the replica that a ticket names. Nothing is stored if its pins are wrong. */
export async function openByTicket(
  home: Home,
  ticket: Ticket,
  signal: AbortSignal,
): Promise<PrivateSpace> {
  const { hints, ...pins } = ticket;
  const held = readPins(home.directory, pins.space);
  if (held?.genesis !== pins.genesis || held.founderKey !== pins.founderKey) {
    if (held) refuseRepinning(home, ticket);
    await checkFounderKey(home, ticket, signal);
    await writePins(home.directory, pins);
  }
  const space = PrivateSpace.open(home, pins.space);
  space.state.set("secondGenesis", "");
  if (hints.length > 0) {
    space.state.set("hints", { addresses: hints, fresh: true });
    space.state.set("shared", true);
  }
  return space;
}

/** Has `actor` introduce itself to the space's peers from now on. */
export async function joinAs(space: PrivateSpace, actor: Actor): Promise<void> {
  space.state.update("joined", (dids = []) => [...new Set([...dids, actor.did])]);
  wakeEndpoint(space.home.directory);
  await bookmark(space.home, actor, space.uri);
}

/** This machine first, as the one that the inviter can keep running. */
function hintsOf(space: PrivateSpace): Address[] {
  const own = new Set(heldKeys(space.home.directory).map(({ id }) => id));
  const addresses = space.servedDevices().sort((a, b) =>
    Number(own.has(b.id)) - Number(own.has(a.id))
  )
    .map(({ address }) => address).filter(isDialable);
  return [...Map.groupBy(addresses, ({ endpoint }) => endpoint).values()]
    .map(([first]) => first).slice(0, MAX_HINTS);
}

/** Pins that no space record has yet met can be corrected. */
function refuseRepinning(home: Home, { space: uri, genesis, founderKey }: Ticket): void {
  using space = PrivateSpace.open(home, uri);
  const held = space.replica.record(uri);
  if (!held) return;
  throw held.cid === genesis
    ? new RejectedDataError(
      "founder key mismatch",
      `${uri} was not founded with ${founderKey}; ask for another ticket`,
    )
    : new RejectedDataError(
      "second genesis",
      `${uri} is pinned to ${held.cid} here, and the ticket says ${genesis}; ask for another`,
    );
}

/** A did:key founder publishes in the space itself, so there the gate makes this check. */
async function checkFounderKey(home: Home, ticket: Ticket, signal: AbortSignal): Promise<void> {
  const { did } = splitUri(ticket.space);
  if (isDidKey(did)) return;
  const devices = devicesIn(did, await readDirectory(home, did, signal));
  if (devices.some(({ key }) => key === ticket.founderKey)) return;
  throw new RejectedDataError(
    "founder key mismatch",
    `${did} does not publish the key in the ticket; ask the founder for another`,
  );
}
