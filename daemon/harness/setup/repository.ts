import type { Buffer } from "node:buffer";
import { listFiles, readBlobs } from "../../../core/git/files.ts";
import { type GitOptions, runGit } from "../../../core/git/run.ts";
import { type Checkout, inHistory } from "../../git/tree.ts";
import { findFiles } from "./base-files.ts";

export const MAX_SETUP_FILE_BYTES: number = 4 * 1024 * 1024;
export const MAX_SETUP_BYTES: number = 24 * 1024 * 1024;
export const MAX_SETUP_FILES = 4000;
const MAX_CACHED_COMMITS = 8;

/** The folders in which harnesses keep a repository's settings. */
export const AGENT_FOLDER = /^\.(claude|codex|agents|pi)\//;
export const INSTRUCTION_FILE = /(^|\/)(CLAUDE|AGENTS|AGENTS\.override)\.md$/;
/** Where OpenCode finds plug-ins to run. */
export const OPENCODE_SETTINGS =
  /^(\.opencode\/)?opencode\.jsonc?$|^\.opencode(\/|\/plugins?(\/.*)?)?$/i;
/** The same for git. The last matches a link by that name, and nothing in a folder. */
const OPENCODE_PATHSPECS = [
  "opencode.json*",
  ".opencode/opencode.json*",
  ".opencode/plugin*",
  ":(glob).opencod[e]",
];
const NESTED_SKILL = /\/\.(claude|agents)\/skills\//;
/** Files that may name a program to run. */
const COMMAND_FILE =
  /^(\.mcp\.json|\.claude\/settings\.json|\.codex\/(hooks\.json|config\.toml)|\.pi\/mcp\.json|opencode\.jsonc?)$/;
/** Other people's instructions, which are not the project's. */
const VENDORED = /(^|\/)(node_modules|vendor|third_party)\//;

export interface SetupFile {
  content: Buffer;
  executable: boolean;
  /** Its own path in the repository, which differs if it is reached by a symbolic link. */
  stored?: string;
}

/** What a repository's base commit holds for coding agents. */
export interface RepositorySetup {
  /** By path in the repository. */
  files: Map<string, SetupFile>;
  /** The paths at which the checkout differs from the base commit. */
  changed: Set<string>;
  /** What was left out, and why. */
  notices: string[];
}

type Stored = Omit<RepositorySetup, "changed"> & {
  /** Whether a link or a command in it leads to other files. */
  refers?: boolean;
};

/** By commit, least recently used first. A commit's id fixes its content, whoever asks. */
const cache = new Map<string, Stored>();

/** Call it before a sandbox has the checkout, since it runs git there. */
export async function readRepositorySetup(
  checkout: Checkout,
  signal: AbortSignal,
): Promise<RepositorySetup> {
  const git = inHistory(checkout, signal);
  const commit = checkout.trusted;
  const diff = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", commit, checkout.commit];
  const [stored, changed] = await Promise.all([
    cache.get(commit) ?? unchanged(checkout) ?? read(commit, git),
    commit === checkout.commit ? "" : runGit(diff, git),
  ]);
  cache.delete(commit);
  cache.set(commit, stored);
  if (cache.size > MAX_CACHED_COMMITS) cache.delete(cache.keys().next().value!);
  return { ...stored, changed: changedPaths(stored, changed) };
}

/** Also counts what has changed since, as by an earlier attempt's work. `git` runs in the sandbox. */
export async function withLocalChanges(
  setup: RepositorySetup,
  base: string,
  git: (args: string[]) => Promise<string>,
): Promise<RepositorySetup> {
  const paths = [...setup.files].filter(([path]) => !INSTRUCTION_FILE.test(path))
    .map(([path, { stored = path }]) => AGENT_FOLDER.exec(stored)?.[0] ?? stored);
  const diff = ["--literal-pathspecs", "diff", "-z", "--name-only", "--no-renames", base, "--"];
  // OpenCode alone loads files that the base commit lacks, tracked or not.
  const listings = await Promise.all([
    git([...diff, ...new Set(paths), "opencode.json", "opencode.jsonc", ".opencode"]),
    git(["ls-files", "-z", "--others", "--", ...OPENCODE_PATHSPECS]),
  ]);
  return { ...setup, changed: setup.changed.union(changedPaths(setup, listings.join("\0"))) };
}

/** That of the commit which a checkout was moved from, if the move cannot have altered it. */
function unchanged({ since, commit, trusted }: Checkout): Stored | undefined {
  const before = since && commit === trusted ? cache.get(since.commit) : undefined;
  if (!before || before.refers) return undefined;
  return since!.changes.some(({ path }) => isSetup(path) || isSetup(`${path}/`))
    ? undefined
    : before;
}

/** A file behind a link has changed wherever it appears. */
function changedPaths({ files }: Stored, listing: string): Set<string> {
  const changed = new Set(listing.split("\0"));
  for (const [path, { stored = path }] of files) if (changed.has(stored)) changed.add(path);
  return changed;
}

export function isSetup(path: string): boolean {
  return path === ".mcp.json" || path === "GEMINI.md" || OPENCODE_SETTINGS.test(path) ||
    AGENT_FOLDER.test(path) ||
    (INSTRUCTION_FILE.test(path) || NESTED_SKILL.test(path)) && !VENDORED.test(path);
}

async function read(commit: string, git: GitOptions): Promise<Stored> {
  const listing = await listFiles(commit, git);
  const files = new Map<string, SetupFile>();
  const omitted: string[] = [];
  let room = MAX_SETUP_BYTES;
  async function add(wanted: (path: string) => boolean): Promise<void> {
    // The smallest first, so that a skill's large assets cannot crowd out instructions.
    const listed = (await findFiles(listing, wanted, git)).sort((a, b) => a.size - b.size);
    const kept = listed.filter(({ path, size }, position) => {
      const fits = size <= Math.min(room, MAX_SETUP_FILE_BYTES) && position < MAX_SETUP_FILES;
      if (fits) room -= size;
      else omitted.push(path);
      return fits;
    }).sort((a, b) => a.path < b.path ? -1 : 1);
    const blobs = await readBlobs(commit, kept.map(({ stored }) => stored), git, Infinity);
    for (const { path, stored, mode } of kept) {
      const content = blobs.get(stored);
      if (content) files.set(path, { content, executable: mode.endsWith("755"), stored });
    }
  }

  await add(isSetup);
  // The scripts that hooks and servers name, in case a branch changes them.
  const named = new Set(
    [...files].filter(([path]) => COMMAND_FILE.test(path))
      .flatMap(([, { content }]) => String(content).match(/[\w.@/-]+/g) ?? [])
      .map((word) => word.replace(/^(CLAUDE_PROJECT_DIR|\.)?\//, ""))
      .filter((word) => /[./]/.test(word) && !isSetup(word)),
  );
  if (named.size > 0) await add((path) => named.has(path));
  const notices = omitted.length === 0 ? [] : [
    `${omitted.length} files of the repository's agent set-up are past its size limits and are ` +
    `not loaded, among them ${omitted[0]}.`,
  ];
  let refers = named.size > 0;
  for (const [path, { mode }] of listing) {
    refers ||= !mode.startsWith("100") && (isSetup(path) || isSetup(`${path}/`));
  }
  return { files, notices, refers };
}
