import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, readdir, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { abortable } from "../../core/abortable.ts";
import { RadialError } from "../../core/errors.ts";
import { type GitOptions, type GitResult, runGit, tryGit } from "../../core/git/run.ts";
import { isolated } from "./environment.ts";
import { readFailure, type Remote } from "./remote.ts";
import { transfer } from "./transfer.ts";

/** Each fetch that brings something adds a pack. Past this many, the small ones are merged. */
export const MAX_PACKS = 24;
const RESERVED_PREFIX = "radial/impl-";
const DETACHED_BRANCH = "radial/detached";
/** A pattern, unlike a name, may match nothing: the remote's HEAD can dangle. */
const REFSPECS = ["+HEAD*:refs/radial/HEAD*", "+refs/heads/*:refs/heads/*"];

/** What the remote held at one moment. The mirror has every commit named here. */
export interface Snapshot {
  branches: Map<string, string>;
  tags: Map<string, string>;
  /** The default branch, unless the remote names none and has several. */
  head?: string;
}

export interface MirrorOptions {
  directory: string;
  /** For half-made things. It is on the same file system, and is emptied at start-up. */
  scratch: string;
  remote(signal: AbortSignal): Promise<Remote>;
  /** The most that its packs, or one checkout's files, may come to. */
  maxBytes?: number;
  /** Aborts when the daemon stops. */
  signal: AbortSignal;
}

/** A bare copy of one repository's branches and tags, which only the daemon can reach. */
export class Mirror {
  readonly directory: string;
  readonly scratch: string;
  readonly remote: MirrorOptions["remote"];
  readonly maxBytes: number | undefined;
  /** The result of the last fetch, if this process has made one. */
  latest: Snapshot | undefined;
  readonly #signal: AbortSignal;
  /** Packs are neither added nor removed while they are being copied. */
  readonly #exclusive = pLimit(1);
  #queued: Promise<Snapshot> | undefined;

  constructor(options: MirrorOptions) {
    this.directory = options.directory;
    this.scratch = options.scratch;
    this.remote = options.remote;
    this.maxBytes = options.maxBytes;
    this.#signal = options.signal;
  }

  get exists(): boolean {
    return existsSync(this.directory);
  }

  /** Fetches. Callers share a fetch only until it starts, so none gets an answer from the past. */
  refresh(signal: AbortSignal): Promise<Snapshot> {
    this.#queued ??= this.#exclusive(async () => {
      this.#queued = undefined;
      return this.latest = await this.#fetch();
    });
    return abortable(this.#queued, signal);
  }

  /** Runs git in the mirror, with no way to reach the network. */
  git(args: string[], options: GitOptions = {}): Promise<string> {
    return runGit(args, this.options(options));
  }

  tryGit(args: string[], options: GitOptions = {}): Promise<GitResult> {
    return tryGit(args, this.options(options));
  }

  /** `options`, made to address the mirror. Its `env` is added to an isolated one. */
  options({ env, signal = this.#signal, input }: GitOptions): GitOptions {
    return { cwd: "/", env: { ...isolated(), ...env, GIT_DIR: this.directory }, signal, input };
  }

  /** Whether `commit` is `tip` or one of its ancestors. An unknown commit is neither. */
  async contains(tip: string, commit: string, options?: GitOptions): Promise<boolean> {
    return (await this.tryGit(["merge-base", "--is-ancestor", commit, tip], options)).code === 0;
  }

  /** Makes sure of a commit, which may be on no branch any more. */
  async obtain(commit: string, signal: AbortSignal): Promise<void> {
    const held = async (): Promise<boolean> =>
      this.exists && (await this.tryGit(["cat-file", "-t", commit])).stdout === "commit\n";
    if (await held()) return;
    await this.refresh(signal);
    if (await held()) return;
    const fetched = this.#exclusive(() =>
      this.#fetchRefs([`${commit}:refs/radial/kept/${commit}`])
    );
    await abortable(fetched, signal).catch((error) => {
      if (error?.constructor !== RadialError) throw error;
    });
    if (await held()) return;
    throw new RadialError(`the repository has no commit ${commit}; push it, then ask again`);
  }

  /** Makes `gitDir`'s packs the same as the mirror's. They are copies: a link could be written. */
  copyPacks(gitDir: string): Promise<void> {
    const [from, to] = [this.directory, gitDir].map((path) => join(path, "objects", "pack"));
    return this.#exclusive(async () => {
      const wanted = (await readdir(from)).filter((name) => /^pack-\w+\.(pack|idx)$/.test(name));
      const held = await readdir(to);
      await Promise.all([
        ...wanted.filter((name) => !held.includes(name))
          .map((name) => copyFile(join(from, name), join(to, name), constants.COPYFILE_FICLONE)),
        ...held.filter((name) => !wanted.includes(name)).map((name) => rm(join(to, name))),
      ]);
      // The remote may itself be a shallow clone.
      const shallow = join(this.directory, "shallow");
      if (existsSync(shallow)) await copyFile(shallow, join(gitDir, "shallow"));
    });
  }

  /** Merges small packs if there are many. A commit that lost its branch stays available. */
  compact(): Promise<void> {
    return this.#exclusive(async () => {
      const names = await readdir(join(this.directory, "objects", "pack"));
      if (names.filter((name) => name.endsWith(".pack")).length <= MAX_PACKS) return;
      await this.git(["repack", "-d", "-q", "-n", "--geometric=2", "--no-write-bitmap-index"]);
    });
  }

  /** Resolves once nothing is running in the mirror. */
  idle(): Promise<void> {
    return this.#exclusive(() => {});
  }

  async #fetch(): Promise<Snapshot> {
    const cloned = !this.exists;
    if (cloned) await this.#clone();
    else await this.#fetchRefs(["--prune", ...REFSPECS]);
    const refs = new Map<string, string>();
    const listing = await this.git(["for-each-ref", "--format=%(refname) %(objectname)"]);
    for (const [, name, id] of listing.matchAll(/^([^ \n]+) (\w+)$/gm)) refs.set(name, id);
    const under = (prefix: string): Map<string, string> =>
      new Map(
        [...refs].filter(([name]) => name.startsWith(prefix))
          .map(([name, id]) => [name.slice(prefix.length), id]),
      );
    const branches = under("refs/heads/");
    const head = await this.#defaultBranch(branches, refs.get("refs/radial/HEAD"), cloned);
    return { branches, tags: under("refs/tags/"), head };
  }

  async #clone(): Promise<void> {
    const { url, env } = await this.remote(this.#signal);
    const directory = await mkdtemp(join(this.scratch, "mirror-"));
    try {
      const flags = ["--bare", "--no-local", "--quiet", "--template="];
      const args = ["clone", ...flags, "--", url, directory];
      const into = { gitDir: directory, maxBytes: this.maxBytes };
      await transfer(args, { url, env }, into, this.#signal);
      // The clone of an empty repository may have the wrong hash function, so it is not kept.
      if ((await readdir(join(directory, "objects", "pack"))).length === 0) throw empty(url);
      await mkdir(dirname(this.directory), { recursive: true, mode: 0o700 });
      await rename(directory, this.directory);
    } finally {
      await rm(directory, { recursive: true, force: true });
    }
  }

  async #fetchRefs(refspecs: string[]): Promise<void> {
    const { url, env } = await this.remote(this.#signal);
    const flags = [
      "--quiet",
      "--no-write-fetch-head",
      "--update-shallow",
      "--no-recurse-submodules",
    ];
    const remote = { url, env: { ...env, GIT_DIR: this.directory } };
    const into = { gitDir: this.directory, maxBytes: this.maxBytes };
    await transfer(["fetch", ...flags, url, ...refspecs], remote, into, this.#signal);
  }

  /** The name costs a listing of every ref, so it is asked for only when the known one is off. */
  async #defaultBranch(
    branches: Map<string, string>,
    tip: string | undefined,
    cloned: boolean,
  ): Promise<string | undefined> {
    const known = /^ref: refs\/heads\/(.+)$/m
      .exec(await readFile(join(this.directory, "HEAD"), "utf8"))?.[1];
    if (canBeDefault(known, branches) && (cloned || branches.get(known) === tip)) return known;
    const { url, env } = await this.remote(this.#signal);
    const args = ["ls-remote", "--symref", "--", url, "HEAD"];
    const { code, stdout, stderr } = await tryGit(args, { cwd: "/", env, signal: this.#signal });
    if (code !== 0) throw readFailure(url, stderr);
    const named = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(stdout)?.[1];
    const others = [...branches.keys()].filter((name) => canBeDefault(name, branches));
    const detached = named ? undefined : /^(\w+)\tHEAD$/m.exec(stdout)?.[1];
    const here = detached && await this.#branchAt(detached, branches);
    const head = [named, here, known, others.length === 1 ? others[0] : undefined]
      .find((name) => canBeDefault(name, branches));
    if (head && head !== known) await this.git(["symbolic-ref", "HEAD", `refs/heads/${head}`]);
    return head;
  }

  /** Work starts from a branch, so a working copy's detached HEAD is given one in the mirror. */
  async #branchAt(commit: string, branches: Map<string, string>): Promise<string | undefined> {
    const names = [...branches.keys()].filter((name) => branches.get(name) === commit);
    if (names.length > 0) return names.find((name) => canBeDefault(name));
    await this.git(["update-ref", `refs/heads/${DETACHED_BRANCH}`, commit]);
    branches.set(DETACHED_BRANCH, commit);
    return DETACHED_BRANCH;
  }
}

/** A working copy's HEAD names an agent's branch while its owner is trying that branch out. */
export function canBeDefault(
  name: string | undefined,
  branches?: Map<string, string>,
): name is string {
  return name !== undefined && !name.startsWith(RESERVED_PREFIX) && (branches?.has(name) ?? true);
}

/** The branch that work starts from and is merged into: the project's, or else the remote's. */
export function baseOf(
  { branches, head }: Snapshot,
  configured: string | undefined,
): { name: string; commit: string } {
  if (branches.size === 0) throw empty("the repository");
  const name = configured ?? head;
  const commit = name === undefined ? undefined : branches.get(name);
  if (name !== undefined && commit !== undefined) return { name, commit };
  const cause = name === undefined ? "names no default branch" : `has no branch "${name}"`;
  throw new RadialError(`the repository ${cause}; set one with \`radial project edit\``);
}

function empty(subject: string): RadialError {
  return new RadialError(`${subject} has no commits; push a first commit to it`);
}
