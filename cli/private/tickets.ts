import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { checkedName, nameMember } from "../../core/actions/name.ts";
import type { Actor } from "../../core/bus.ts";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { markFailed, notice, onTerminal, printResult } from "../../core/command/output.ts";
import { canPrompt } from "../../core/command/prompt.ts";
import { RadialError, UsageError } from "../../core/errors.ts";
import type { MemberKind, Role } from "../../core/fold/views.ts";
import { isDidKey } from "../../core/identity/did-key.ts";
import { createLocalIdentity } from "../../core/identity/local.ts";
import { usualName } from "../../core/identity/usual-name.ts";
import { exchangeOnce } from "../../core/private/endpoint/exchange.ts";
import { isEndpointHeld, rememberRelays } from "../../core/private/endpoint/identity.ts";
import { StandIn } from "../../core/private/endpoint/stand-in.ts";
import * as invitations from "../../core/private/invite.ts";
import { takeSnapshot } from "../../core/private/snapshots.ts";
import type { PrivateSpace } from "../../core/private/space.ts";
import { hashOfSecret } from "../../core/private/sync/welcome.ts";
import {
  formatTicket,
  MAX_TICKET_BYTES,
  parseTicket,
  type Ticket,
} from "../../core/private/ticket.ts";
import { readTextFile } from "../../core/text/input.ts";
import { setDefaultSpace } from "../default-space.ts";
import { openScope, openWorkspace, profileName, type ScopeOptions } from "../scope.ts";
import { exchange } from "./exchanges.ts";
import type { RelayOptions } from "./options.ts";
import { nameIn, openPrivateSpace, spaceName } from "./scope.ts";

const NEW_PROFILE = "me";
const WAIT_POLL_MS = 250;
const NOT_SERVED =
  "They can join only while radiald, `radial web` or `radial private serve` runs here.";

type InviteOptions = { kind: MemberKind; role: Role; expires: number; wait?: boolean };
type JoinOptions = { ticket?: string; name?: string; sync?: boolean };

export async function mint(options: ScopeOptions & RelayOptions): Promise<void> {
  using space = await openPrivateSpace(options);
  const ticket = await invitations.mintTicket(space, options.relays, interruptSignal());
  notice("Send this privately. It grants nothing: to add someone new, use `radial invite`.");
  if (!isEndpointHeld(space.home.directory)) notice(NOT_SERVED);
  const text = formatTicket(ticket);
  printResult({ ticket: text, ...ticket }, () => text);
}

export async function invite(options: ScopeOptions & RelayOptions & InviteOptions): Promise<void> {
  const { kind, role, expires: lifetimeMs, relays } = options;
  const scope = await openScope({ ...options, offline: true });
  if (!scope.isPrivate) {
    throw new RadialError(
      `${scope.index.space().name} is public, and needs no invitation; run \`radial member add\``,
    );
  }
  using space = await openPrivateSpace(options);
  const signal = interruptSignal();
  const served = isEndpointHeld(space.home.directory);
  await using _standIn = StandIn.use(space.home);
  const terms = { by: scope.me(), kind, role, lifetimeMs, relays };
  const ticket = await invitations.invite(space, terms, signal);
  const text = formatTicket(ticket);
  const expiresAt = new Date(ticket.invitation.expiresAt).toISOString();
  notice(
    `Send this privately to one person, who runs \`radial join\` with it by ${expiresAt}. ` +
      `They can then read all of ${spaceName(space)}, its projects' code included.`,
  );
  printResult({ ticket: text, space: space.uri, kind, role, expiresAt }, () => text);
  if (options.wait ?? (!served && onTerminal())) {
    await untilJoined(space, ticket.invitation, signal);
  } else if (!served) notice(NOT_SERVED);
}

/** Keeps the endpoint up until the newcomer has taken everything. */
async function untilJoined(
  space: PrivateSpace,
  { secret, expiresAt }: Required<Ticket>["invitation"],
  signal: AbortSignal,
): Promise<void> {
  await using standIn = StandIn.use(space.home);
  notice("Waiting for them to join. Ctrl-C stops waiting, and leaves the invitation valid.");
  const wanted = hashOfSecret(secret);
  while (!signal.aborted) {
    await standIn.endpoint();
    const did = space.state.get("invitations")?.find(({ hash }) => hash === wanted)?.usedBy;
    if (did === undefined && Date.now() > expiresAt) {
      throw new RadialError("the invitation has expired unused; make another");
    }
    if (space.servedDevices().some((device) => device.did === did)) {
      await exchangeOnce(space, { all: true }, signal);
      return notice(`${nameIn(space, did!)} has joined.`);
    }
    await sleep(WAIT_POLL_MS);
  }
}

/** An invitation needs no identity beforehand. A plain ticket is for one that is a member already. */
export async function join(options: ScopeOptions & RelayOptions & JoinOptions): Promise<void> {
  if (options.ticket === undefined && canPrompt()) {
    throw new UsageError("give the ticket, as in `radial join TICKET`, or on stdin");
  }
  const ticket = await readTicket(options.ticket ?? "-");
  const { invitation } = ticket;
  const name = options.name === undefined ? undefined : checkedName(options.name);
  const workspace = openWorkspace();
  const actor = await joiner(options, ticket);
  await using _standIn = StandIn.use(workspace);
  using space = await invitations.openByTicket(workspace, ticket, interruptSignal());
  if (options.relays) await rememberRelays(workspace.directory, options.relays);
  if (invitation) {
    const [{ endpoint }] = ticket.hints;
    const { secret } = invitation;
    space.state.set("invited", {
      secret,
      did: actor.did,
      name: name ?? await usualName(),
      endpoint,
    });
  }
  await invitations.joinAs(space, actor);
  const round = options.sync === false ? undefined : await exchange(space, options);
  const { index } = space.replica;
  const caughtUp = space.replica.record(space.uri) !== undefined;
  if (invitation && (round?.refusal === "used" || round?.refusal === "expired")) {
    invitations.discardIfEmpty(space);
    throw new RadialError("the invitation was refused, so nothing was joined");
  }
  await setDefaultSpace(space.uri);
  const member = index.member(actor.did) && !space.state.get("dismissed");
  const known = index.space().names[actor.did];
  if (member && round && isDidKey(actor.did) && (!known || (name ?? known) !== known)) {
    const naming = { did: actor.did, name: name ?? await usualName() };
    await nameMember({ bus: await workspace.bus(space.uri), actor }, naming);
    await exchangeOnce(space, {}, interruptSignal());
  }
  takeSnapshot(space);
  const failed = invitation ? round && !member : !caughtUp && round?.refused.length;
  if (failed) markFailed("you have not joined the space yet");
  notice(
    member
      ? `You are ${nameIn(space, actor.did)} in ${
        spaceName(space)
      }, which is now the default space.`
      : invitation
      ? "You have not joined yet. The inviter's machine must be running radiald or `radial web`. " +
        "Once it is, any command here completes the joining."
      : `Nothing has arrived yet. It will once ${actor.did} is a member and a peer is on.`,
  );
  printResult({ uri: space.uri, did: actor.did, caughtUp }, () => space.uri);
}

async function joiner(options: ScopeOptions, { invitation }: Ticket): Promise<Actor> {
  const { profiles, directory } = openWorkspace();
  const named = profileName(options);
  if (named === undefined ? profiles.names().length > 0 : profiles.find(named)) {
    return profiles.actor(named);
  }
  if (invitation) return await createLocalIdentity(directory, named ?? NEW_PROFILE);
  throw new UsageError(
    "this ticket is for a member, and you have no such identity here; ask an admin for " +
      "`radial invite`, or run `radial identity restore` or `radial auth login`",
  );
}

/** `given` is the ticket itself, a file that holds it, or `-` for stdin. */
export async function readTicket(given: string): Promise<Ticket> {
  const isFile = given === "-" || existsSync(given);
  return parseTicket(isFile ? await readTextFile(given, { maxBytes: MAX_TICKET_BYTES }) : given);
}
