import { PrivateSpace } from "../../core/private/space.ts";
import { chooseSpace, openWorkspace, type ScopeOptions } from "../scope.ts";

/** The space that the options name or the default one, which must be private. */
export async function openPrivateSpace(options: ScopeOptions): Promise<PrivateSpace> {
  const workspace = openWorkspace();
  return PrivateSpace.open(workspace, await chooseSpace(workspace, { ...options, offline: true }));
}

export function spaceName({ replica, uri }: PrivateSpace): string {
  return replica.index.space().name || uri;
}
