import type { Home } from "../home.ts";
import type { SpaceIndex } from "../replica/index.ts";

/** Gives the name that a person knows a DID by, from what this machine holds. */
export function namer({ identities, profiles }: Home, index?: SpaceIndex): (did: string) => string {
  let own: Map<string, string> | undefined;
  return (did) => {
    if (!did.startsWith("did:key:")) return identities.handleOf(did) ?? did;
    // A key has no handle. If its space has no name for it, one of this machine's has its profile's.
    own ??= new Map(profiles.list().map(({ did, name }) => [did, name]));
    return index?.space().names[did] ?? own.get(did) ?? did;
  };
}
