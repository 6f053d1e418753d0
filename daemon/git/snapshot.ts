// What a remote held at one moment, and which of its branches work is measured against.
import { RadialError } from "../../core/errors.ts";
import type { Base } from "../../core/fold/views.ts";
import { isReservedBranch } from "../../core/git/branch.ts";

/** Work starts from a branch, so a commit that is on none is given this one. */
export const DETACHED_BRANCH = "radial/detached";
const USUAL_TRUNKS = ["main", "master", "trunk", "develop"];

/** A mirror returns the same object for as long as nothing changes. */
export interface Snapshot {
  branches: Map<string, string>;
  tags: Map<string, string>;
  /** The branch that the remote's HEAD names, unless it names none and there are several. */
  head?: string;
  /** Its HEAD says only what someone is looking at. */
  workingCopy?: boolean;
}

export interface Tip {
  name: string;
  commit: string;
}

/** A working copy's HEAD names an agent's branch while its owner is trying that branch out. */
export function canBeDefault(
  name: string | undefined,
  branches?: Map<string, string>,
): name is string {
  return name !== undefined && !isReservedBranch(name) && (branches?.has(name) ?? true);
}

export function tipOf({ branches }: Snapshot, name: string | undefined): Tip | undefined {
  const commit = name === undefined ? undefined : branches.get(name);
  return commit === undefined ? undefined : { name: name!, commit };
}

/** Where a request that names no base starts: the project's default branch, or else HEAD's. */
export function baseOf(snapshot: Snapshot, configured: string | undefined): Tip {
  if (snapshot.branches.size === 0) throw noCommits("the repository");
  const name = configured ?? snapshot.head;
  const tip = tipOf(snapshot, name);
  if (tip) return tip;
  const cause = name === undefined ? "names no default branch" : `has no branch "${name}"`;
  throw new RadialError(`the repository ${cause}; set one with \`radial project edit\``);
}

/** The branch that other branches end up in. It does not follow a working copy's HEAD. */
export function trunkOf(snapshot: Snapshot, configured: string | undefined): Tip | undefined {
  const { branches, head, workingCopy } = snapshot;
  if (configured !== undefined || !workingCopy) return tipOf(snapshot, configured ?? head);
  const own = [...branches.keys()].filter((name) => canBeDefault(name) && name !== DETACHED_BRANCH);
  const usual = USUAL_TRUNKS.find((name) => branches.has(name));
  return tipOf(snapshot, usual ?? (own.length === 1 ? own[0] : undefined));
}

/** A running turn's base as it is now. One that has been deleted gives way to the trunk. */
export function currentBase(snapshot: Snapshot, began: Tip, configured: string | undefined): Tip {
  if (began.name === DETACHED_BRANCH) return began;
  return tipOf(snapshot, began.name) ?? trunkOf(snapshot, configured) ?? began;
}

/** A base as a result records it. */
export function recorded({ name, commit }: Tip): Base {
  return { base: name === DETACHED_BRANCH ? undefined : name, baseCommit: commit };
}

export function noCommits(subject: string): RadialError {
  return new RadialError(`${subject} has no commits; push a first commit to it`);
}
