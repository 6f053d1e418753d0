// A mirror's refs. They all live in `packed-refs`, which is written here: as files of their own,
// two that differ only in case would be one on most Macs' disks.
import { readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** Holds the remote's HEAD, which may be on no branch. */
export const HEAD_REF = "refs/radial/HEAD";

/** Object ids by full name. */
export type Refs = Map<string, string>;

/** What the last fetch was offered, whether or not git could make a file for each. */
export async function fetchedRefs(gitDir: string): Promise<Refs> {
  const text = await readFile(join(gitDir, "FETCH_HEAD"), "utf8");
  const lines = text.matchAll(/^(\w+)\t[\w-]*\t(?:(branch|tag) '([^ \n]+)' of |(?!'))/gm);
  return new Map([...lines].map(([, id, kind, name]) => [
    kind === undefined ? HEAD_REF : `refs/${kind === "tag" ? "tags" : "heads"}/${name}`,
    id,
  ]));
}

/** What a new bare clone holds. */
export async function clonedRefs(gitDir: string): Promise<Refs> {
  const [packed, head] = await Promise.all(
    ["packed-refs", "HEAD"].map((name) => readFile(join(gitDir, name), "utf8").catch(() => "")),
  );
  const refs: Refs = new Map(
    [...packed.matchAll(/^(\w+) (refs\/[^\n]+)/gm)].map(([, id, name]) => [name, id]),
  );
  const tip = head.startsWith("ref: ") ? refs.get(head.slice(5, -1)) : head.trim();
  return tip === undefined ? refs : refs.set(HEAD_REF, tip);
}

export function formatRefs(refs: Refs): string {
  return [...refs].map(([name, id]) => `${id} ${name}\n`).join("");
}

/** Makes `refs` the only ones. Returns whether that changed anything. */
export async function writeRefs(gitDir: string, refs: Refs): Promise<boolean> {
  const [path, text] = [join(gitDir, "packed-refs"), formatRefs(refs)];
  if (await readFile(path, "utf8").catch(() => undefined) === text) return false;
  await writeFile(`${path}.next`, text);
  await rename(`${path}.next`, path);
  await Promise.all(
    ["heads", "tags", "radial"].map((kind) =>
      rm(join(gitDir, "refs", kind), { recursive: true, force: true })
    ),
  );
  return true;
}

/** The refs under `prefix`, named without it. */
export function under(refs: Refs, prefix: string): Map<string, string> {
  return new Map(
    [...refs].filter(([name]) => name.startsWith(prefix))
      .map(([name, id]) => [name.slice(prefix.length), id]),
  );
}

/** The commits that a fetch's report shows to have been built on, and so to be still in reach. */
export function fastForwarded(report: string): Set<string> {
  return new Set(
    [...report.matchAll(/^ {3}([0-9a-f]{40,64})\.\.[0-9a-f]{40,64} /gm)].map(([, id]) => id),
  );
}
