import { createHash } from "node:crypto";
import { join, posix } from "node:path";
import { runGit } from "../../core/git/run.ts";
import { isolated } from "../git/environment.ts";

/** An archive of another format is never found, and in time is removed as unused. */
const FORMAT = 1;

const LOCKFILE =
  /[.-]lock(b|file|\.json|\.ya?ml|\.toml|\.hcl)?$|^(npm-shrinkwrap\.json|go(\.work)?\.sum|Package\.resolved|(requirements|constraints).*\.txt)$/;
/** What else decides what a package manager installs. */
const MANIFEST =
  /^(package\.json|pnpm-workspace\.yaml|deno\.jsonc?|bunfig\.toml|\.(npm|nvm|yarn)rc(\.yml)?|Cargo\.toml|rust-toolchain(\.toml)?|go\.(mod|work)|pyproject\.toml|setup\.(py|cfg)|Pipfile|Gemfile|composer\.json|mix\.exs|pubspec\.yaml|Package\.swift|Makefile|[Jj]ustfile|\.tool-versions|\.\w+-version)$|\.(patch|gemspec|gradle|gradle\.kts|csproj)$/;

export interface SetupInputs {
  project: string;
  imageId: string;
  command: string;
  /** A checkout that no sandbox has been able to write to. */
  dir: string;
}

/** Names a setup command's result. Without a lockfile nothing says when that is out of date. */
export async function setupKey(
  { project, imageId, command, dir }: SetupInputs,
  signal: AbortSignal,
): Promise<string | undefined> {
  const env = { ...isolated(), GIT_DIR: join(dir, ".git"), GIT_WORK_TREE: dir };
  const listing = await runGit(["ls-files", "--stage", "-z"], { cwd: dir, env, signal });
  const named = new Set(command.split(/[\s;&|()<>="']+/).map((word) => posix.basename(word)));
  const hash = createHash("sha256").update(JSON.stringify([FORMAT, project, imageId, command]));
  let locked = false;
  for (const entry of listing.split("\0").filter(Boolean)) {
    const name = posix.basename(entry.slice(entry.indexOf("\t") + 1));
    locked ||= LOCKFILE.test(name);
    if (LOCKFILE.test(name) || MANIFEST.test(name) || named.has(name)) hash.update(`${entry}\0`);
  }
  return locked ? hash.digest("hex") : undefined;
}
