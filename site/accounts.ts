import type { Accounts } from "../core/home.ts";
import type { Signer } from "../core/identity/http.ts";
import { Identities, type IdentityStore } from "../core/identity/identities.ts";
import { xrpc } from "../core/pds/xrpc.ts";

export const UNSTORED: IdentityStore = { read: () => undefined, all: () => [], write() {} };

/** No server is trusted for having been chosen: every address comes from a DID document. */
export function accountsOf(store: IdentityStore, send: Signer["fetchHandler"]): Accounts {
  const identities = new Identities(store);
  return {
    identities,
    profiles: { chosenHosts: () => [] },
    async account({ did }) {
      const { pds } = await identities.document(did);
      const signer = { did, fetchHandler: send };
      return { pds, trusted: false, call: (nsid, call) => xrpc(pds, nsid, { ...call, signer }) };
    },
  };
}
