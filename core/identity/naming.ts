import type { Home } from "../home.ts";

/** Gives the name that a person knows a DID by, from what this machine holds. */
export function namer({ identities, profiles }: Home): (did: string) => string {
  let own: Map<string, string> | undefined;
  return (did) => {
    if (!did.startsWith("did:key:")) return identities.handleOf(did) ?? did;
    // A key has no handle, but this machine's own keys have their profiles' names.
    own ??= new Map(profiles.list().map(({ did, name }) => [did, name]));
    return own.get(did) ?? did;
  };
}
