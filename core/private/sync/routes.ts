import type { PrivateSpace } from "../space.ts";
import type { Address } from "../wire/transport.ts";

/** Another machine that this replica exchanges with. */
export interface Route {
  address: Address;
  /** The members whose devices are there. None if only a ticket names it. */
  dids: string[];
}

/** By endpoint id. A ticket's hints add endpoints only until one of them has served this replica. */
export function routesOf(space: PrivateSpace, ownEndpoint: string = ""): Map<string, Route> {
  const routes = new Map<string, Route>();
  const add = ({ endpoint, relays, addresses }: Address, dids: string[]): void => {
    const known = routes.get(endpoint) ?? { address: { relays: [], addresses: [] }, dids: [] };
    routes.set(endpoint, {
      address: {
        endpoint,
        relays: union(known.address.relays, relays),
        addresses: union(known.address.addresses, addresses),
      },
      dids: union(known.dids, dids),
    });
  };
  for (const { address, did } of space.servedDevices()) add(address, [did]);
  const hints = space.state.get("hints");
  for (const hint of hints?.addresses ?? []) {
    if (hints?.fresh || routes.has(hint.endpoint)) add(hint, []);
  }
  routes.delete(ownEndpoint);
  return routes;
}

function union(a: string[], b: string[]): string[] {
  return [...new Set([...a, ...b])];
}
