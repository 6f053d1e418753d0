// How `radiald up` and `radial` agree on which space belongs to a checkout.
import { join } from "node:path";
import type { ProjectView, SpaceView } from "./fold/views.ts";
import { isRepository } from "./git/local.ts";
import { heldSpaces } from "./names.ts";
import type { Workspace } from "./workspace.ts";

export interface Place {
  space: SpaceView;
  project: ProjectView;
}

/** `radiald up` holds this lock until its daemon takes requests. */
export function startingLock(dataDir: string): string {
  return join(dataDir, "starting.lock");
}

/** The private spaces that a key of this machine founded. */
export async function ownSpaces(workspace: Workspace): Promise<SpaceView[]> {
  const keys = workspace.profiles.list().filter(({ kind }) => kind === "key").map(({ did }) => did);
  return (await heldSpaces(workspace)).filter(({ founder }) => keys.includes(founder));
}

/** Only the founder's projects count: any member can write one that names any path. */
export function placeOf(spaces: SpaceView[], root: string): Place | undefined {
  const named = spaces.flatMap((space) => space.projects.map((project) => ({ space, project })))
    .filter(({ space, project }) => project.author === space.founder && project.gitUrl === root);
  const current = notReplaced(named, root);
  return current.find(({ project }) => project.firstCommit) ?? current[0];
}

/** Leaves out the projects of other repositories that were once where this checkout is. */
export function notReplaced(places: Place[], root: string): Place[] {
  return places.filter(({ project }) => isRepository(root, project.firstCommit));
}
