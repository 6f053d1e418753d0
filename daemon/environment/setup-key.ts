import { createHash } from "node:crypto";
import type { RepositoryFiles } from "../../core/environment/files.ts";

/** An archive of another format is never found, and in time is removed as unused. */
const FORMAT = 2;
/** Without a lockfile, newer releases of the dependencies are looked for this often. */
const UNLOCKED_MAX_AGE_MS = 24 * 3_600_000;

const LOCKFILE =
  /[.-]lock(b|file|\.json|\.ya?ml|\.toml|\.hcl)?$|^(npm-shrinkwrap\.json|go(\.work)?\.sum|Package\.resolved|.*(requirements|constraints).*\.txt)$/;
/** What else decides what a package manager installs. */
const MANIFEST =
  /^(package\.json|pnpm-workspace\.yaml|deno\.jsonc?|bunfig\.toml|\.(npm|nvm|yarn)rc(\.yml)?|Cargo\.toml|rust-toolchain(\.toml)?|go\.(mod|work)|pyproject\.toml|setup\.(py|cfg)|Pipfile|Gemfile|composer\.json|pom\.xml|libs\.versions\.toml|mix\.exs|pubspec\.yaml|Package\.swift|Makefile|[Jj]ustfile|\.tool-versions|\.\w+-version|\.pre-commit-config\.yaml|\.?lefthook\.ya?ml)$|\.(patch|gemspec|gradle|gradle\.kts|csproj)$/;
const REQUIREMENTS_FOLDER = /(^|\/)requirements\/[^/]+\.(txt|in)$/;

export interface SetupKey {
  name: string;
  maxAgeMs: number;
}

const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

export function decidesInstall(path: string): boolean {
  const name = nameOf(path);
  return LOCKFILE.test(name) || MANIFEST.test(name) || REQUIREMENTS_FOLDER.test(path);
}

/**
 * Names a setup's result. `surroundings` is all else that it may depend on. Without a lockfile or
 * a manifest nothing says when the result is out of date, so it has no name.
 */
export function setupKey(
  command: string,
  entries: RepositoryFiles["entries"],
  surroundings: unknown,
): SetupKey | undefined {
  const named = new Set(command.split(/[\s;&|()<>="']+/).map(nameOf));
  const hash = createHash("sha256").update(JSON.stringify([FORMAT, command, surroundings]));
  let [described, locked] = [false, false];
  for (const [path, { id, mode }] of entries) {
    const decides = decidesInstall(path);
    if (!decides && !named.has(nameOf(path))) continue;
    hash.update(`${mode} ${id} ${path}\0`);
    described ||= decides;
    locked ||= LOCKFILE.test(nameOf(path));
  }
  const maxAgeMs = locked ? Infinity : UNLOCKED_MAX_AGE_MS;
  return described ? { name: hash.digest("hex"), maxAgeMs } : undefined;
}
