// What a commit only points to: its Git LFS files and its submodules.
import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { messageOf, RadialError, UnavailableError } from "../../core/errors.ts";
import { tryGit } from "../../core/git/run.ts";
import { fillLfsFiles } from "../git/lfs.ts";
import type { Mirror } from "../git/mirror.ts";
import {
  gitlinks,
  hasSubmodules,
  placeSubmodule,
  resolveUrl,
  type Submodule,
  submodulesOf,
} from "../git/submodules.ts";
import { type Checkout, handTo, type Owner, type Tree } from "../git/tree.ts";
import { removeTree } from "../remove-tree.ts";

/** At any depth, which also ends a repository that contains itself. */
export const MAX_SUBMODULES = 200;
const CONCURRENT_SUBMODULES = 4;

/** A repository, as this operator may use it for one space. */
export interface Source {
  url: string;
  mirror: Mirror;
  /** Whether `run.repos` covers it. If not, it is fetched anonymously. */
  listed: boolean;
}

export interface Sources {
  /** Applies `run.repos` to another repository, and rejects with the remedy. */
  open(url: string): Promise<Source>;
  /** A directory inside a working copy that is listed. */
  inside(path: string): Promise<Source>;
  owner: Owner | undefined;
}

/** Fetches them into a new checkout. What cannot be had is left out, with a note. */
export async function addContents(
  checkout: Checkout,
  top: Source,
  sources: Sources,
  signal: AbortSignal,
): Promise<Checkout> {
  if (!checkout.lfs && !hasSubmodules(checkout)) return checkout;
  if (!top.listed) {
    const note = "Submodules and Git LFS files are fetched only for a repository in run.repos.";
    return { ...checkout, notes: [...checkout.notes, note] };
  }
  const notes: string[] = [];
  const limit = pLimit(CONCURRENT_SUBMODULES);
  let count = 0;

  async function fill(tree: Tree, source: Source, prefix: string): Promise<void> {
    if (tree.lfs) {
      const note = source.listed
        ? await fillLfsFiles(source.mirror, tree, signal)
        : `Git LFS files are left as pointers, since ${source.url} is not in run.repos.`;
      if (note) notes.push(prefix ? `In ${prefix}: ${note}` : note);
    }
    if (!hasSubmodules(tree)) return;
    const [submodules, near] = await Promise.all([
      submodulesOf(tree, signal),
      nearby(source, signal),
    ]);
    if ((count += submodules.length) > MAX_SUBMODULES) {
      throw new RadialError(`the repository has over ${MAX_SUBMODULES} submodules, the limit`);
    }
    const results = await Promise.allSettled(submodules.map(async (given) => {
      const submodule = { ...given, url: resolveUrl(given.url, near.origin) };
      const path = prefix + submodule.path;
      const placed = await limit(() => place(tree, submodule, near.checkouts.get(given.path)));
      if (typeof placed === "string") notes.push(`The submodule ${path} is left empty: ${placed}.`);
      else await fill(placed.tree, placed.source, `${path}/`);
    }));
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  /** Yields the reason if it cannot be had. A listed one that is only out of reach is thrown. */
  async function place(
    parent: Tree,
    submodule: Submodule,
    local: string | undefined,
  ): Promise<{ tree: Tree; source: Source } | string> {
    let source: Source | undefined;
    try {
      source = local === undefined ? undefined : await sources.inside(local);
      if (!await source?.mirror.obtain(submodule.commit, signal)) {
        source = undefined;
        source = await sources.open(submodule.url);
      }
      return {
        tree: await placeSubmodule(parent, submodule, source!.mirror, signal),
        source: source!,
      };
    } catch (error) {
      if (!(error instanceof RadialError)) throw error;
      if (error instanceof UnavailableError && source?.listed) throw error;
      return messageOf(error);
    }
  }

  try {
    await fill(checkout, top, "");
    await handTo(sources.owner, checkout.dir, signal);
  } catch (error) {
    await removeTree(checkout.dir);
    throw error;
  }
  return { ...checkout, notes: [...checkout.notes, ...notes.sort()], giveBack: undefined };
}

/**
 * What relative URLs start from, and where a working copy has its own submodules checked out.
 * Those need no network or credential, and may hold commits that are not pushed yet.
 */
async function nearby(
  { url, mirror }: Source,
  signal: AbortSignal,
): Promise<{ origin: string; checkouts: Map<string, string> }> {
  const checkouts = new Map<string, string>();
  if (!url.startsWith("/") || !existsSync(join(url, ".git"))) return { origin: url, checkouts };
  const options = { cwd: url, env: (await mirror.remote(signal)).env, signal };
  const root = await realpath(url);
  for (const path of (await gitlinks(options)).keys()) {
    const dir = join(root, path);
    if (existsSync(join(dir, ".git")) && await realpath(dir) === dir) checkouts.set(path, dir);
  }
  const origin = (await tryGit(["config", "remote.origin.url"], options)).stdout.trim();
  // It may hold a token, and the turn is told the submodules' URLs.
  return { origin: origin.replace(/^(https?:\/\/)[^/]*@/i, "$1") || url, checkouts };
}
