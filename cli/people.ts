import { onTerminal } from "../core/command/output.ts";
import { namer } from "../core/identity/naming.ts";
import { lastIndex, openWorkspace } from "./scope.ts";

let known: ReturnType<typeof namer> | undefined;

/** The verified handle that is cached for a DID. */
export function handleOf(did: string): string | undefined {
  return openWorkspace().identities.handleOf(did);
}

/** A handle for a person to read, but the DID for a script, since handles change hands. */
export function nameOf(did: string): string {
  return onTerminal() ? (known ??= namer(openWorkspace(), lastIndex()))(did) : did;
}
