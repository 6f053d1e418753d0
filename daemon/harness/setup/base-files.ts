import { posix } from "node:path";
import type { FileEntry } from "../../../core/git/files.ts";
import { type GitOptions, runGit } from "../../../core/git/run.ts";

const LINK_MODE = "120000";
const MAX_LINKS = 200;

export interface BaseFile extends FileEntry {
  /** Where it appears, which for one behind a link is not where it is `stored`. */
  path: string;
  stored: string;
  size: number;
}

/**
 * The files whose paths are `wanted`. A symbolic link stands for the file or the folder that it
 * names, as `.claude/skills` often does, and is left out if that is not in the commit.
 */
export async function findFiles(
  listing: Map<string, FileEntry>,
  wanted: (path: string) => boolean,
  git: GitOptions,
): Promise<BaseFile[]> {
  const found: Omit<BaseFile, "size">[] = [];
  const reached = [...listing.keys()].map((path) => ({ path, stored: path }));
  let links = 0;
  for (const { path, stored } of reached) {
    const entry = listing.get(stored)!;
    if (entry.mode.startsWith("100") && wanted(path)) found.push({ ...entry, path, stored });
    const followed = entry.mode === LINK_MODE && (wanted(path) || wanted(`${path}/`));
    if (!followed || ++links > MAX_LINKS) continue;
    const target = await runGit(["cat-file", "blob", entry.id], git);
    const to = posix.join(posix.dirname(stored), target).replace(/\/$/, "");
    // A link to a folder that holds it would repeat that folder at every depth.
    if (stored.startsWith(`${to}/`)) continue;
    for (const other of listing.keys()) {
      if (other !== to && !other.startsWith(`${to}/`)) continue;
      reached.push({ path: path + other.slice(to.length), stored: other });
    }
  }
  if (found.length === 0) return [];
  const input = found.map(({ id }) => `${id}\n`).join("");
  const sizes = (await runGit(["cat-file", "--batch-check=%(objectsize)"], { ...git, input }))
    .split("\n");
  return found.map((file, position) => ({ ...file, size: Number(sizes[position]) }));
}
