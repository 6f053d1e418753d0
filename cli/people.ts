import { onTerminal } from "../core/command/output.ts";
import { openWorkspace } from "./scope.ts";

let localNames: Map<string, string> | undefined;

/** The verified handle that is cached for a DID. */
export function handleOf(did: string): string | undefined {
  return openWorkspace().identities.handleOf(did);
}

/** A handle for a person to read, but the DID for a script, since handles change hands. */
export function nameOf(did: string): string {
  return (onTerminal() && (handleOf(did) ?? localName(did))) || did;
}

/** A key has no handle, but this machine's own keys have their profiles' names. */
function localName(did: string): string | undefined {
  if (!did.startsWith("did:key:")) return undefined;
  localNames ??= new Map(openWorkspace().profiles.list().map(({ did, name }) => [did, name]));
  return localNames.get(did);
}
