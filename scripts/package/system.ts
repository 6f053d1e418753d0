// What the .deb and the .rpm have in common.
import { chmod, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { VERSION } from "../../core/version.ts";
import { ROOT } from "../../rig/cache.ts";
import { output } from "../../rig/child.ts";
import type { PackageJob } from "./job.ts";
import { checkoutFile, type Entry, prefixTree, type Tree, writeTree } from "./tree.ts";

/** The newest that either runtime or an addon asks for. */
export const GLIBC = "2.34";

export const UNITS: string[] = ["radiald", "radial-peer"]
  .map((name) => `usr/lib/systemd/system/${name}.service`);

const SERVICE_FILES: [source: string, path: string, mode: number][] = [
  ["radiald.service", UNITS[0], 0o644],
  ["radial-peer.service", UNITS[1], 0o644],
  ["radial-service", "usr/sbin/radial-service", 0o755],
  ["radial-service.8", "usr/share/man/man8/radial-service.8", 0o644],
  ["radial.json", "etc/radial/radial.json", 0o600],
  ["radiald.env", "etc/radial/radiald.env", 0o600],
];
const OWNER_ONLY = ["etc/radial", "var/lib/radial"];

/** The programs under `usr`, and the service's files. */
export async function systemTree(job: PackageJob): Promise<Tree> {
  const tree: Tree = new Map();
  for (const [path, entry] of await prefixTree(job)) tree.set(`usr/${path}`, entry);
  for (const [source, path, mode] of SERVICE_FILES) {
    tree.set(path, { contents: await checkoutFile(`packaging/service/${source}`), mode });
  }
  for (const path of [...tree.keys()]) {
    if (path.includes("/man/")) move(tree, path, `${path}.gz`);
  }
  return tree;
}

/** Renames a file, and compresses it if its new name ends in `.gz`. */
export function move(tree: Tree, from: string, to: string): void {
  const entry = tree.get(from)!;
  tree.delete(from);
  tree.set(to, to.endsWith(".gz") && "contents" in entry ? gzipped(entry.contents) : entry);
}

export function gzipped(contents: string | Uint8Array): Entry {
  return { contents: gzipSync(contents, { level: 9 }) };
}

export async function writeSystemTree(tree: Tree, directory: string): Promise<void> {
  for (const path of OWNER_ONLY) await mkdir(join(directory, path), { recursive: true });
  await writeTree(tree, directory);
  for (const path of OWNER_ONLY) await chmod(join(directory, path), 0o700);
}

/** A file of `packaging/`, with its `@NAME@` and `#CREATE_USER#` marks filled in. */
export async function template(
  path: string,
  { maintainer }: PackageJob,
  more: Record<string, string> = {},
): Promise<string> {
  const MAINTAINER = maintainer ?? `The Radial authors <${await lastCommit("%ce")}>`;
  const values: Record<string, string> = { VERSION, GLIBC, MAINTAINER, ...more };
  const createUser = await checkoutFile("packaging/service/create-user.sh");
  return (await checkoutFile(`packaging/${path}`))
    .replace(/@([A-Z]+)@/g, (_, name) => values[name])
    .replace("#CREATE_USER#", () => createUser.replace(/^# shellcheck.*\n/, "").trim());
}

export function lastCommit(format: string): Promise<string> {
  return output(["git", "log", "-1", `--format=${format}`], { cwd: ROOT });
}
