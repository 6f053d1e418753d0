import { once } from "node:events";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { markFailed, notice, printResult } from "../../core/command/output.ts";
import { RadialError } from "../../core/errors.ts";
import { cloneWarning } from "../../core/private/directory/clones.ts";
import { exchangeOnce } from "../../core/private/endpoint/exchange.ts";
import { openSpace } from "../../core/private/open.ts";
import { privateSpaces } from "../../core/private/pins.ts";
import type { PrivateSpace } from "../../core/private/space.ts";
import type { Round } from "../../core/private/state.ts";
import { plural } from "../../core/text/plural.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { openWorkspace, type ScopeOptions } from "../scope.ts";
import type { RelayOptions } from "./options.ts";
import { nameIn, openPrivateSpace, spaceName } from "./scope.ts";

interface Exchange extends Round {
  space: string;
  name: string;
  /** How many more envelopes the replica holds. */
  received: number;
  refused: string[];
}

/** One round, with whatever went wrong said on stderr. */
export async function exchange(space: PrivateSpace, { relays }: RelayOptions): Promise<Exchange> {
  const started = new Date().toISOString();
  const before = space.store.fingerprint("").count;
  const round = await exchangeOnce(space, { all: true, relays }, interruptSignal());
  const refused = (space.state.get("refusals") ?? []).filter(({ at }) => at >= started)
    .map(({ message }) => message);
  for (const { did, reason } of round.failures) {
    notice(`Could not sync with ${nameIn(space, did)}: ${reason}`);
  }
  for (const message of refused) notice(`Refused ${message}`);
  const cloned = cloneWarning(space);
  if (cloned) notice(cloned);
  const received = space.store.fingerprint("").count - before;
  return { space: space.uri, name: spaceName(space), ...round, received, refused };
}

/** Fails if something was refused, or if a space has peers and none was reached. */
export async function sync(options: ScopeOptions & RelayOptions): Promise<void> {
  const workspace = openWorkspace();
  const results: Exchange[] = [];
  const unsynced: string[] = [];
  for (const uri of options.space === undefined ? requireSpaces() : [undefined]) {
    try {
      using space = uri ? openSpace(workspace, uri) : await openPrivateSpace(options);
      results.push(await exchange(space, options));
    } catch (error) {
      if (!uri || !(error instanceof RadialError)) throw error;
      unsynced.push(`could not sync ${uri}: ${error.message}`);
    }
  }
  const failed = ({ reached, failures, refused }: Exchange): boolean =>
    refused.length > 0 || (reached.length === 0 && failures.length > 0);
  if (results.some(failed)) markFailed(results.filter(failed).map(summary).join("\n"));
  printResult(results, () => results.map(summary).join("\n"));
  if (unsynced.length > 0) throw new RadialError(unsynced.join(". Also, "));
}

export async function serve({ relays }: RelayOptions): Promise<void> {
  requireSpaces();
  const signal = interruptSignal();
  const { serveSpaces } = await import("../../core/private/endpoint/serve.ts");
  await using _served = await serveSpaces(openWorkspace(), {
    relays,
    log: { info: notice, warn: notice },
  });
  notice("Serving the private spaces held here. Ctrl-C stops.");
  if (!signal.aborted) await once(signal, "abort");
}

function requireSpaces(): string[] {
  const spaces = privateSpaces(openWorkspace().directory);
  if (spaces.length > 0) return spaces;
  throw new RadialError(
    "no private space is held here; run `radial space create --private` or `radial join`",
  );
}

function summary({ name, reached: { length }, received }: Exchange): string {
  const peers = length === 0 ? "no peer reached" : `in step with ${plural(length, "peer")}`;
  return `${safeLine(name)}: ${peers}, ${plural(received, "envelope")} received`;
}
