// A checkout's submodules. Each is a tree from a mirror of its own, with its `.git` inside it, so
// that no name from `.gitmodules` ever becomes a path.
import { existsSync } from "node:fs";
import { realpath, rename } from "node:fs/promises";
import { join } from "node:path";
import { RadialError } from "../../core/errors.ts";
import { type GitOptions, runGit, tryGit } from "../../core/git/run.ts";
import { removeTree } from "../remove-tree.ts";
import type { Mirror } from "./mirror.ts";
import { tipOf } from "./snapshot.ts";
import { configure, createTree, inTree, position, type Tree } from "./tree.ts";

export interface Submodule {
  name: string;
  path: string;
  /** As `.gitmodules` has it, so perhaps relative. */
  url: string;
  commit: string;
}

export function hasSubmodules({ dir }: Tree): boolean {
  return existsSync(join(dir, ".gitmodules"));
}

/** Those that `git submodule update --init` would fetch. */
export async function submodulesOf(tree: Tree, signal: AbortSignal): Promise<Submodule[]> {
  const options = inTree(tree.dir, signal);
  const read = ["config", "--no-includes", "-z", `--blob=${tree.commit}:.gitmodules`, "--list"];
  const [config, links] = await Promise.all([tryGit(read, options), gitlinks(options)]);
  const entries = new Map<string, Record<string, string>>();
  for (const entry of config.stdout.split("\0")) {
    const [, name, key, value] = /^submodule\.(.+)\.(path|url|update)\n(.*)$/.exec(entry) ?? [];
    if (name !== undefined) entries.set(name, { ...entries.get(name), [key]: value });
  }
  return [...entries].flatMap(([name, { path, url, update }]) => {
    const commit = links.get(path);
    links.delete(path);
    return commit && url && update !== "none" ? [{ name, path, url, commit }] : [];
  });
}

/** The commit of each submodule in the index, by path. */
export async function gitlinks(options: GitOptions): Promise<Map<string, string>> {
  const listing = await runGit(["ls-files", "--stage", "-z"], options);
  const links = listing.matchAll(/(?:^|\0)160000 (\w+) 0\t([^\0]+)/g);
  return new Map([...links].map(([, commit, path]) => [path, commit]));
}

/** Resolves `./name` and `../name` against the URL of the repository that holds the submodule. */
export function resolveUrl(url: string, parent: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  let [rest, base] = [url, `${parent.replace(/\/+$/, "")}/`];
  for (let step; (step = /^\.\.?\//.exec(rest)?.[0]); rest = rest.slice(step.length)) {
    if (step === "../") base = base.replace(/[^/:]*\/$/, "");
  }
  return base + rest;
}

/** Puts the submodule's commit in its place, or throws why not. `url` becomes its `origin`. */
export async function placeSubmodule(
  parent: Tree,
  { name, path, url, commit }: Submodule,
  mirror: Mirror,
  signal: AbortSignal,
): Promise<Tree> {
  const dir = join(parent.dir, path);
  // On a disk that ignores case, a link could have taken the place of a directory above it.
  if (await realpath(dir) !== join(await realpath(parent.dir), path)) {
    throw new RadialError("its path leads elsewhere");
  }
  await mirror.refresh(signal);
  if (!await mirror.obtain(commit, signal)) throw new RadialError(`it has no commit ${commit}`);
  const tree = await createTree(mirror, [commit], undefined, signal);
  try {
    await position(tree, { snapshot: tree.seen, base: tipOf(tree.seen, tree.seen.head) });
    await configure(tree, [["remote.origin.url", url]]);
    await rename(tree.dir, dir);
  } catch (error) {
    await removeTree(tree.dir);
    throw error;
  }
  await configure(parent, [[`submodule.${name}.url`, url], [`submodule.${name}.active`, "true"]]);
  return { ...tree, dir };
}
