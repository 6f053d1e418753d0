import { namer } from "../../core/identity/naming.ts";
import { openSpace } from "../../core/private/open.ts";
import type { PrivateSpace } from "../../core/private/space.ts";
import { chooseSpace, openWorkspace, type ScopeOptions } from "../scope.ts";

/** The space that the options name or the default one, which must be private. */
export async function openPrivateSpace(options: ScopeOptions): Promise<PrivateSpace> {
  const workspace = openWorkspace();
  return openSpace(workspace, await chooseSpace(workspace, { ...options, offline: true }));
}

export function spaceName({ replica, uri }: PrivateSpace): string {
  return replica.index.space().name || uri;
}

export function nameIn({ home, replica }: PrivateSpace, did: string): string {
  return namer(home, replica.index)(did);
}
