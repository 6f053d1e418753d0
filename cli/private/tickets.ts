import { existsSync } from "node:fs";
import process from "node:process";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice, printResult } from "../../core/command/output.ts";
import { canPrompt } from "../../core/command/prompt.ts";
import { UsageError } from "../../core/errors.ts";
import { isEndpointHeld, rememberRelays } from "../../core/private/endpoint/identity.ts";
import { joinAs, mintTicket, openByTicket } from "../../core/private/invite.ts";
import {
  formatTicket,
  MAX_TICKET_BYTES,
  parseTicket,
  type Ticket,
} from "../../core/private/ticket.ts";
import { readTextFile } from "../../core/text/input.ts";
import { setDefaultSpace } from "../default-space.ts";
import { openWorkspace, profileName, type ScopeOptions } from "../scope.ts";
import { exchange } from "./exchanges.ts";
import type { RelayOptions } from "./options.ts";
import { openPrivateSpace, spaceName } from "./scope.ts";

export async function mint(options: ScopeOptions & RelayOptions): Promise<void> {
  using space = await openPrivateSpace(options);
  const ticket = await mintTicket(space, options.relays, interruptSignal());
  notice("Send this privately. It grants nothing: an admin must also run `radial member add`.");
  if (!isEndpointHeld(space.home.directory)) {
    notice(
      "Nothing here serves the space. Start radiald, or `radial private serve`, for the invitee.",
    );
  }
  const text = formatTicket(ticket);
  printResult({ ticket: text, ...ticket }, () => text);
}

export async function accept(
  options: ScopeOptions & RelayOptions & { ticket?: string; sync: boolean },
): Promise<void> {
  if (options.ticket === undefined && canPrompt()) {
    throw new UsageError("give the ticket with --ticket, or on stdin");
  }
  const ticket = await readTicket(options.ticket ?? "-");
  const workspace = openWorkspace();
  if (workspace.profiles.names().length === 0) {
    throw new UsageError(
      "you have no identity yet; run `radial identity create` or `radial auth login`",
    );
  }
  const actor = workspace.profiles.actor(profileName(options));
  using space = await openByTicket(workspace, ticket, interruptSignal());
  if (options.relays) await rememberRelays(workspace.directory, options.relays);
  await joinAs(space, actor);
  await setDefaultSpace(space.uri);
  const refused = options.sync ? (await exchange(space, options)).refused : [];
  const caughtUp = space.replica.record(space.uri) !== undefined;
  if (!caughtUp && refused.length > 0) process.exitCode = 1;
  notice(
    caughtUp
      ? `${spaceName(space)} is now the default space.`
      : `Nothing has arrived yet. Once ${actor.did} is a member and a peer is on, run \`radial private sync\`.`,
  );
  printResult({ uri: space.uri, did: actor.did, caughtUp }, () => space.uri);
}

/** `given` is the ticket itself, a file that holds it, or `-` for stdin. */
export async function readTicket(given: string): Promise<Ticket> {
  const isFile = given === "-" || existsSync(given);
  return parseTicket(isFile ? await readTextFile(given, { maxBytes: MAX_TICKET_BYTES }) : given);
}
