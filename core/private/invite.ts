import { randomBytes } from "node:crypto";
import { requireAdmin } from "../actions/write.ts";
import type { Actor } from "../bus.ts";
import { RadialError } from "../errors.ts";
import type { Home } from "../home.ts";
import { isDidKey } from "../identity/did-key.ts";
import { splitUri } from "../records/uri.ts";
import { bookmark } from "./create.ts";
import { devicesIn } from "./directory/directory.ts";
import { ensureDevice } from "./directory/publish.ts";
import { readDirectory } from "./directory/repos.ts";
import { exchangeOnce } from "./endpoint/exchange.ts";
import { ownEndpoint } from "./endpoint/identity.ts";
import { openSpace } from "./open.ts";
import { readPins, removePins, writePins } from "./pins.ts";
import { RejectedDataError } from "./rejected.ts";
import type { Relays } from "./relays.ts";
import { PrivateSpace } from "./space.ts";
import { DISMISSALS, type Invitation } from "./state.ts";
import { hashOfSecret } from "./sync/welcome.ts";
import { MAX_HINTS, type Ticket } from "./ticket.ts";
import { wakeEndpoint } from "./wake.ts";
import { type Address, isDialable } from "./wire/transport.ts";

const SECRET_BYTES = 16;
/** So that someone who is late hears that, and not that the invitation is unknown. */
const KEPT_AFTER_EXPIRY_MS = 30 * 86_400_000;

export interface InvitationTerms extends Pick<Invitation, "by" | "kind" | "role"> {
  lifetimeMs: number;
  relays?: Relays;
}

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
  if (hintsOf(space).length === 0) await advertise(space, relays, signal);
  return { ...ticket, hints: hintsOf(space) };
}

/** A ticket that also makes one person a member, if they show it to this machine in time. */
export async function invite(
  space: PrivateSpace,
  { by, kind, role, lifetimeMs, relays }: InvitationTerms,
  signal: AbortSignal,
): Promise<Ticket & Required<Pick<Ticket, "invitation">>> {
  const ticket = bareTicket(space);
  const { state, replica, home } = space;
  requireAdmin(replica.index, by, "invite someone");
  const dismissed = state.get("dismissed");
  if (dismissed) throw new RadialError(DISMISSALS[dismissed]);
  await ensureDevice(space, by, signal);
  state.set("shared", true);
  const failure = await advertise(space, relays, signal);
  const hints = hintsOf(space);
  if (hints[0].endpoint !== ownEndpoint(home.directory)) throw noAddress(failure);
  const secret = randomBytes(SECRET_BYTES).toString("hex");
  const expiresAt = Date.now() + lifetimeMs;
  state.update("invitations", (earlier = []) => [
    ...earlier.filter((it) => it.expiresAt > Date.now() - KEPT_AFTER_EXPIRY_MS),
    { hash: hashOfSecret(secret), by, kind, role, expiresAt },
  ]);
  return { ...ticket, hints, invitation: { secret, expiresAt } };
}

/** Publishes this machine's routes. Returns why it could not, if other members' will have to do. */
async function advertise(
  space: PrivateSpace,
  relays: Relays | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  space.state.set("advertise", true);
  const { failures } = await exchangeOnce(space, { relays, all: true }, signal);
  const failure = failures.at(-1)?.reason;
  if (hintsOf(space).length === 0) throw noAddress(failure);
  return failure;
}

function noAddress(reason: string = "connect it to a network, and try again"): RadialError {
  return new RadialError(`this machine has no address for the ticket to name; ${reason}`);
}

/** Makes or finds the replica that a ticket names. Nothing is stored if its pins are wrong. */
export async function openByTicket(
  home: Home,
  ticket: Ticket,
  signal: AbortSignal,
): Promise<PrivateSpace> {
  const { hints, invitation: _, ...pins } = ticket;
  const held = readPins(home.directory, pins.space);
  if (held?.genesis !== pins.genesis || held.founderKey !== pins.founderKey) {
    if (held) refuseRepinning(home, ticket);
    await checkFounderKey(home, ticket, signal);
    await writePins(home.directory, pins);
  }
  const space = openSpace(home, pins.space);
  if (space.store.last() === 0) space.state.set("begun", Date.now());
  space.state.set("secondGenesis", "");
  if (hints.length > 0) {
    space.state.set("hints", { addresses: hints, fresh: true });
    space.state.set("shared", true);
  }
  return space;
}

/** So that a refused invitation leaves no space behind that can never be read. */
export function discardIfEmpty(space: PrivateSpace): void {
  if (space.store.last() === 0) removePins(space.home.directory, space.uri);
}

/** Has `actor` introduce itself to the space's peers from now on. */
export async function joinAs(space: PrivateSpace, actor: Actor): Promise<void> {
  space.state.update("joined", (dids = []) => [...new Set([...dids, actor.did])]);
  wakeEndpoint(space.home.directory);
  await bookmark(space.home, actor, space.uri);
}

/** This machine first, as the one that the inviter can keep running. */
function hintsOf(space: PrivateSpace): Address[] {
  const own = ownEndpoint(space.home.directory);
  const addresses = space.servedDevices().sort((a, b) =>
    Number(b.address.endpoint === own) - Number(a.address.endpoint === own)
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
