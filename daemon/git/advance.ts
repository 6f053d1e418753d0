// Brings a checkout that waits in a sandbox to where a request starts. All decisions are made in
// the mirror, since a setup may have written to the checkout and the daemon must not trust it.
import { type FileChange, listChanges } from "../../core/git/files.ts";
import type { Mirror } from "./mirror.ts";
import type { GitFile } from "./packs.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Start } from "./start.ts";
import { refFiles } from "./tree.ts";

/** These decide how other files are written, or what else a checkout is given. */
const NEEDS_NEW_TREE = /(^|\/)\.git(attributes|modules)$/i;

/** A checkout of a base, with no submodules or LFS files, that a sandbox has and no agent has used. */
export interface LentTree {
  /** Where it was before the sandbox took it. */
  dir: string;
  commit: string;
  /** The files in its `objects/pack`. */
  packs: string[];
  write(files: GitFile[]): Promise<void>;
  /** Rewrites its files and its index, as `git read-tree` does. */
  move(to: string, changes: FileChange[]): Promise<void>;
}

export interface Advance {
  changes: FileChange[];
  /** Resolves once the tree is there. The mirror can be read meanwhile. */
  arrived: Promise<void>;
}

/** Yields nothing, and leaves the tree alone, if it would not end up the same as a new one. */
export async function advanceTree(
  mirror: Mirror,
  tree: LentTree,
  { snapshot, base, branch, commit }: Start & { snapshot: Snapshot },
  signal: AbortSignal,
): Promise<Advance | undefined> {
  const [packs, changes] = await Promise.all([
    mirror.packsBeyond(tree.packs, [commit, base.commit]),
    commit === tree.commit ? [] : listChanges(tree.commit, commit, mirror.options({ signal })),
  ]);
  if (!packs || changes.some(({ path }) => NEEDS_NEW_TREE.test(path))) return undefined;
  const refs = Object.entries(refFiles(commit, { snapshot, base, branch }))
    .map(([path, content]) => ({ path, content }));
  await tree.write([...packs, ...refs]);
  const arrived = commit === tree.commit ? Promise.resolve() : tree.move(commit, changes);
  arrived.catch(() => {});
  return { changes, arrived };
}
