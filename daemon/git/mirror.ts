import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import pLimit from "p-limit";
import { abortable } from "../../core/abortable.ts";
import { RadialError } from "../../core/errors.ts";
import { type GitOptions, type GitResult, runGit, tryGit } from "../../core/git/run.ts";
import { isRecent } from "../../core/recent.ts";
import { removeTree, scratchDirectory } from "../remove-tree.ts";
import { isolated, withConfig } from "./environment.ts";
import { type GitFile, Packs } from "./packs.ts";
import {
  clonedRefs,
  fastForwarded,
  fetchedRefs,
  HEAD_REF,
  type Refs,
  under,
  writeRefs,
} from "./refs.ts";
import { readFailure, type Remote } from "./remote.ts";
import { canBeDefault, DETACHED_BRANCH, noCommits, type Snapshot } from "./snapshot.ts";
import { transfer } from "./transfer.ts";

/** A pattern, unlike a name, may match nothing: the remote's HEAD can dangle. */
const REFSPECS = [`+HEAD*:${HEAD_REF}*`, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
/** The objects arrived, and git could not make a file for some ref. */
const REF_CLASH = /cannot lock ref|case-insensitive/;
/** Fetching again would fail in the same way, and a new clone would not. */
const UNUSABLE = /mismatched algorithms|bad object|corrupt|did not send all necessary objects/;
/** How often a host is asked which of several branches at one commit is its default. */
const DEFAULT_RECHECK_MS = 60_000;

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
  readonly #packs: Packs;
  /** Packs are neither added nor removed while they are being copied. */
  readonly #exclusive = pLimit(1);
  #queued: Promise<Snapshot> | undefined;
  #defaultAskedAt = 0;

  constructor(options: MirrorOptions) {
    this.directory = options.directory;
    this.scratch = options.scratch;
    this.remote = options.remote;
    this.maxBytes = options.maxBytes;
    this.#signal = options.signal;
    this.#packs = new Packs(this.directory, this);
  }

  get exists(): boolean {
    return existsSync(this.directory);
  }

  /** Goes up whenever objects that an earlier snapshot names may have been dropped. */
  get generation(): number {
    return this.#packs.generation;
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
    const place = { GIT_DIR: this.directory };
    return {
      cwd: "/",
      env: { ...isolated(), ...this.readingKept, ...env, ...place },
      signal,
      input,
    };
  }

  /** Variables under which git in the mirror also reads the commits that no ref reaches. */
  get readingKept(): Record<string, string> {
    return { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(this.#packs.kept) };
  }

  /** Variables under which git reads the mirror's objects, and writes new ones to `directory`. */
  writingTo(directory: string): Record<string, string> {
    const { visible, kept } = this.#packs;
    return {
      GIT_OBJECT_DIRECTORY: directory,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: [visible, kept].map((path) => JSON.stringify(path))
        .join(delimiter),
    };
  }

  /** Whether `commit` is `tip` or one of its ancestors. An unknown commit is neither. */
  async contains(tip: string, commit: string, options?: GitOptions): Promise<boolean> {
    return (await this.tryGit(["merge-base", "--is-ancestor", commit, tip], options)).code === 0;
  }

  /** Keeps a commit readable here until `until` aborts, whatever becomes of its branch. */
  pin(commit: string, until: AbortSignal): void {
    this.#packs.pin(commit, until);
  }

  /** Gets a commit that may be on no branch any more, and keeps it. Returns whether it could. */
  async obtain(commit: string, signal: AbortSignal): Promise<boolean> {
    const held = async (): Promise<boolean> => {
      if (!this.exists) return false;
      await this.#packs.keep(commit);
      return (await this.tryGit(["cat-file", "-t", commit])).stdout === "commit\n";
    };
    if (await held()) return true;
    await this.refresh(signal);
    if (await held()) return true;
    const fetched = this.#exclusive(() =>
      this.#fetchRefs(["--no-write-fetch-head", commit], this.writingTo(this.#packs.kept))
    );
    await abortable(fetched, signal).catch((error) => {
      if (error?.constructor !== RadialError) throw error;
    });
    return await held();
  }

  /** Makes `gitDir` hold what the refs and `commits` reach, and returns those refs. */
  copyPacks(gitDir: string, commits: string[]): Promise<Snapshot> {
    return this.#exclusive(async () => {
      await this.#packs.copyTo(gitDir, commits);
      return this.latest!;
    });
  }

  /** The files that `copyPacks` would add to those `held`, unless it would also drop or make any. */
  packsBeyond(held: string[], commits: string[]): Promise<GitFile[] | undefined> {
    return this.#exclusive(() => this.#packs.beyond(held, commits));
  }

  /** Merges the packs if there are many. */
  compact(): Promise<void> {
    return this.#exclusive(() =>
      this.#packs.compact(this.latest!.branches.get(this.latest!.head!))
    );
  }

  /** Resolves once nothing is running in the mirror. */
  idle(): Promise<void> {
    return this.#exclusive(() => {});
  }

  async #fetch(): Promise<Snapshot> {
    const remote = await this.remote(this.#signal);
    const shallow = existsSync(join(this.directory, "shallow"));
    const known = !this.exists || await this.#packs.areKnown();
    const fetched = this.exists ? await this.#update(shallow) : undefined;
    const refs = fetched?.refs ?? await this.#clone(remote);
    const head = await this.#defaultBranch(refs, remote, fetched === undefined);
    const changed = await writeRefs(this.directory, refs);
    const branches = under(refs, "refs/heads/");
    const reached = fetched?.reached ?? [];
    await this.#packs.follow([...new Set(refs.values())], {
      known,
      reached,
      head: branches.get(head!),
    });
    const same = this.latest && !changed && known && !shallow && this.latest.head === head;
    if (same) return this.latest!;
    const workingCopy = remote.url.startsWith("/") && existsSync(join(remote.url, ".git"));
    return { branches, tags: under(refs, "refs/tags/"), head, workingCopy };
  }

  /** Yields nothing if the mirror has to be made again. */
  async #update(shallow: boolean): Promise<{ refs: Refs; reached: Set<string> } | undefined> {
    try {
      const { code, stderr } = await this.#fetchRefs([
        "--show-forced-updates",
        "--prune",
        "--write-fetch-head",
        ...shallow ? ["--unshallow"] : [],
        ...REFSPECS,
      ]);
      const refs = await fetchedRefs(this.directory);
      return code !== 0 && refs.size === 0 ? undefined : { refs, reached: fastForwarded(stderr) };
    } catch (error) {
      if (error instanceof RadialError && UNUSABLE.test(error.message)) return undefined;
      throw error;
    }
  }

  async #clone(remote: Remote): Promise<Refs> {
    await using gitDir = await scratchDirectory(join(this.scratch, "mirror-"));
    const flags = ["--bare", "--no-local", "--quiet", "--template="];
    const args = ["clone", ...flags, "--", remote.url, gitDir.path];
    await transfer(args, remote, { gitDir: gitDir.path, mirror: this }, this.#signal);
    // The clone of an empty repository may have the wrong hash function, so it is not kept.
    if ((await readdir(join(gitDir.path, "objects", "pack"))).length === 0) {
      throw noCommits(remote.url);
    }
    const refs = await clonedRefs(gitDir.path);
    await this.#packs.adopt(gitDir.path, [...new Set(refs.values())]);
    await mkdir(dirname(this.directory), { recursive: true, mode: 0o700 });
    await removeTree(this.directory);
    await rename(gitDir.path, this.directory);
    return refs;
  }

  async #fetchRefs(args: string[], objects: Record<string, string> = {}): Promise<GitResult> {
    const { url, env } = await this.remote(this.#signal);
    const flags = ["--no-tags", "--update-shallow", "--no-recurse-submodules"];
    const whole = withConfig(env, { "core.abbrev": "no" });
    const remote = { url, env: { ...whole, ...objects, GIT_DIR: this.directory } };
    const into = { gitDir: this.directory, mirror: this, tolerated: REF_CLASH };
    return await transfer(["fetch", ...flags, url, ...args], remote, into, this.#signal);
  }

  /** The name costs a listing of every ref, so it is asked for only when there is doubt. */
  async #defaultBranch(refs: Refs, remote: Remote, cloned: boolean): Promise<string | undefined> {
    const [branches, tip] = [under(refs, "refs/heads/"), refs.get(HEAD_REF)];
    const path = join(this.directory, "HEAD");
    const known = /^ref: refs\/heads\/(.+)$/m.exec(await readFile(path, "utf8"))?.[1];
    const atTip = [...branches.keys()].filter((name) => branches.get(name) === tip);
    const eligible = atTip.filter((name) => canBeDefault(name));
    const { url, env } = remote;
    const trusted = cloned || eligible.length === 1 ||
      !url.startsWith("/") && isRecent(this.#defaultAskedAt, DEFAULT_RECHECK_MS);
    if (trusted && eligible.includes(known!)) return known;

    const args = ["ls-remote", "--symref", "--", url, "HEAD"];
    const { code, stdout, stderr } = await tryGit(args, { cwd: "/", env, signal: this.#signal });
    if (code !== 0) throw readFailure(url, stderr);
    this.#defaultAskedAt = Date.now();
    const named = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(stdout)?.[1];
    if (named === undefined && tip !== undefined && atTip.length === 0) {
      refs.set(`refs/heads/${DETACHED_BRANCH}`, tip);
      branches.set(DETACHED_BRANCH, tip);
      eligible.push(DETACHED_BRANCH);
    }
    const here = named === undefined && !eligible.includes(known!) ? eligible[0] : undefined;
    const others = [...branches.keys()].filter((name) => canBeDefault(name));
    const head = [named, here, known, others.length === 1 ? others[0] : undefined]
      .find((name) => canBeDefault(name, branches));
    if (head && head !== known) await this.git(["symbolic-ref", "HEAD", `refs/heads/${head}`]);
    return head;
  }
}
