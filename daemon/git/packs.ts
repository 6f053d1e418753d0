// A mirror's objects. A checkout gets a copy of the packs in `objects/`, so these must hold exactly
// what the remote's refs reach: a secret on a branch that was deleted has to go with it.
//
// Git can only drop an object by writing its pack again. So that deleting a branch does not cost a
// pass over the whole history, the mirror is rewritten as three packs:
//
//   settled   all that a commit some way down the default branch reaches; reused while it is there
//   the rest  what the refs reach beyond that
//   kept      in `kept/`, which no checkout is given: commits that results name and no ref reaches
import { constants, existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { join } from "node:path";
import type { GitOptions, GitResult } from "../../core/git/run.ts";

/** Each fetch that brings something adds a pack. Past this many, they are merged. */
export const MAX_PACKS = 24;
/** A commit that no ref reaches is kept for this long after it was last asked for. */
export const KEPT_MS = 30 * 24 * 3_600_000;
/** Commits this near the tip are often amended or rebased. */
export const UNSETTLED_COMMITS = 20;
/** Of new history for a checkout that is in a sandbox. More is quicker to put in a new one. */
const MAX_ADDED_BYTES = 16 * 2 ** 20;
export const STATE_FILE = "radial-packs-1.json";

/** `packs` hold exactly what `tips` reach. */
interface State {
  packs: string[];
  tips: string[];
  settled?: { commit: string; pack: string };
}

export interface GitFile {
  /** Within `.git`. */
  path: string;
  content: string | Uint8Array;
}

interface Git {
  git(args: string[], options?: GitOptions): Promise<string>;
  tryGit(args: string[], options?: GitOptions): Promise<GitResult>;
}

/** The caller runs one of the methods that read or write packs at a time. */
export class Packs {
  readonly visible: string;
  readonly kept: string;
  /** Goes up whenever objects are dropped. */
  generation = 0;
  readonly #pinned = new Set<{ commit: string }>();
  #state: State | undefined;

  constructor(private readonly directory: string, private readonly mirror: Git) {
    this.visible = join(directory, "objects");
    this.kept = join(directory, "kept");
  }

  /** Keeps a commit until `until` aborts. */
  pin(commit: string, until: AbortSignal): void {
    if (until.aborted) return;
    const pin = { commit };
    this.#pinned.add(pin);
    until.addEventListener("abort", () => this.#pinned.delete(pin));
  }

  /** Keeps a commit for `KEPT_MS`. */
  keep(commit: string): Promise<void> {
    return fs.writeFile(join(this.kept, "commits", commit), "\n");
  }

  /** Takes over a new clone, before it is moved to its place. */
  async adopt(clone: string, tips: string[]): Promise<void> {
    for (const name of ["pack", "commits"]) {
      await fs.mkdir(join(clone, "kept", name), { recursive: true });
    }
    this.generation++;
    await this.#record({ packs: await packsIn(join(clone, "objects")), tips }, clone);
  }

  /** Whether the packs are the ones last recorded. A fetch that was cut short may have left one. */
  async areKnown(): Promise<boolean> {
    this.#state ??= JSON.parse(await fs.readFile(join(this.directory, STATE_FILE), "utf8"));
    return (await packsIn(this.visible)).join() === this.#state!.packs.join();
  }

  /**
   * After a fetch, drops what `tips` do not reach. `known` is `areKnown` from before the fetch, and
   * `reached` are commits that need no checking.
   */
  async follow(
    tips: string[],
    { known, reached, head }: { known: boolean; reached: Iterable<string>; head?: string },
  ): Promise<void> {
    const current = new Set([...tips, ...reached]);
    const former = this.#state!.tips.filter((tip) => !current.has(tip));
    if (!known || await this.#reachMore(former, tips)) return await this.#rewrite(tips, head);
    const next = { ...this.#state, packs: await packsIn(this.visible), tips };
    if (JSON.stringify(next) !== JSON.stringify(this.#state)) await this.#record(next);
  }

  /** Merges the packs if there are many. */
  async compact(head: string | undefined): Promise<void> {
    const { packs, tips, settled } = this.#state!;
    if (packs.length <= MAX_PACKS || !await this.areKnown()) return;
    const sizes = await Promise.all(
      packs.map(async (name) => (await fs.stat(join(this.visible, "pack", `${name}.pack`))).size),
    );
    const total = sizes.reduce((sum, size) => sum + size, 0);
    const outgrown = settled && sizes[packs.indexOf(settled.pack)] < total / 2;
    if (outgrown) this.#state!.settled = undefined;
    await this.#rewrite(tips, head);
  }

  /** Gives `gitDir` what the refs and `commits` reach. It gets copies: a link could be written. */
  async copyTo(gitDir: string, commits: string[]): Promise<void> {
    const { packs, tips } = this.#state!;
    const [from, to] = [join(this.visible, "pack"), join(gitDir, "objects", "pack")];
    const wanted = packs.flatMap((name) => [`${name}.pack`, `${name}.idx`]);
    const held = await fs.readdir(to);
    // The remote may itself be a shallow clone.
    const [shallow, copy] = [this.directory, gitDir].map((path) => join(path, "shallow"));
    await Promise.all([
      ...wanted.filter((name) => !held.includes(name))
        .map((name) => fs.copyFile(join(from, name), join(to, name), constants.COPYFILE_FICLONE)),
      ...held.filter((name) => !wanted.includes(name)).map((name) => fs.rm(join(to, name))),
      existsSync(shallow) ? fs.copyFile(shallow, copy) : fs.rm(copy, { force: true }),
    ]);
    const beyond = commits.filter((commit) => !tips.includes(commit));
    if (beyond.length > 0) await this.#write(join(gitDir, "objects"), beyond, tips);
  }

  /** What `copyTo` would add to the files `held`, if it would do nothing else. */
  async beyond(held: string[], commits: string[]): Promise<GitFile[] | undefined> {
    const { packs, tips } = this.#state!;
    const wanted = packs.flatMap((name) => [`${name}.pack`, `${name}.idx`]);
    const grows = held.every((name) => wanted.includes(name)) &&
      !existsSync(join(this.directory, "shallow")) &&
      !await this.#reachMore(commits.filter((commit) => !tips.includes(commit)), tips);
    if (!grows) return undefined;
    const files: GitFile[] = [];
    let room = MAX_ADDED_BYTES;
    for (const name of wanted.filter((name) => !held.includes(name))) {
      const from = join(this.visible, "pack", name);
      if ((room -= (await fs.stat(from)).size) < 0) return undefined;
      files.push({ path: `objects/pack/${name}`, content: await fs.readFile(from) });
    }
    return files;
  }

  async #rewrite(tips: string[], head: string | undefined): Promise<void> {
    const shallow = existsSync(join(this.directory, "shallow"));
    let { settled } = this.#state!;
    const gone = settled && !existsSync(join(this.visible, "pack", `${settled.pack}.pack`));
    if (gone || settled && await this.#reachMore([settled.commit], tips)) settled = undefined;
    // A shallow history can grow downwards, so no part of it is settled.
    if (shallow) settled = undefined;
    else settled ??= await this.#settle(head);
    const rest = await this.#write(this.visible, tips, settled ? [settled.commit] : []);
    const kept = await this.#write(this.kept, await this.#keptCommits(), tips);
    const packs = [...settled ? [settled.pack] : [], ...rest].sort();
    this.generation++;
    await removeOthers(this.visible, packs);
    await removeOthers(this.kept, kept);
    // This takes the commits that have gone off the list of shallow ones.
    if (shallow) await this.mirror.git(["prune"]);
    await this.#record({ packs, tips, settled });
  }

  async #settle(head: string | undefined): Promise<State["settled"]> {
    if (head === undefined) return undefined;
    const args = ["rev-parse", "--verify", "--quiet", `${head}~${UNSETTLED_COMMITS}`];
    const commit = (await this.mirror.tryGit(args)).stdout.trim();
    return commit
      ? { commit, pack: (await this.#write(this.visible, [commit], []))[0] }
      : undefined;
  }

  async #keptCommits(): Promise<string[]> {
    const commits = [...this.#pinned].map(({ commit }) => commit);
    for (const commit of await fs.readdir(join(this.kept, "commits"))) {
      const path = join(this.kept, "commits", commit);
      if (Date.now() - (await fs.stat(path)).mtimeMs > KEPT_MS) await fs.rm(path);
      else commits.push(commit);
    }
    if (commits.length === 0) return [];
    const input = revisions(commits, []);
    const found = await this.mirror.git(["cat-file", "--batch-check"], { input });
    return [...found.matchAll(/^(\w+) commit /gm)].map(([, commit]) => commit);
  }

  /** Whether `these` may reach an object that `those` do not. */
  async #reachMore(these: string[], those: string[]): Promise<boolean> {
    if (these.length === 0) return false;
    const args = ["rev-list", "--objects", "--max-count=1", "--stdin"];
    const { code, stdout } = await this.mirror.tryGit(args, { input: revisions(these, those) });
    return code !== 0 || stdout !== "";
  }

  /** Packs what `these` reach beyond `those`. Returns the pack's name, unless that was nothing. */
  async #write(objects: string, these: string[], those: string[]): Promise<string[]> {
    if (these.length === 0) return [];
    const flags = ["--revs", "--delta-base-offset", "--non-empty", "--quiet"];
    const args = ["pack-objects", ...flags, join(objects, "pack", "pack")];
    const id = await this.mirror.git(args, { input: revisions(these, those) });
    return id ? [`pack-${id}`] : [];
  }

  async #record(state: State, directory = this.directory): Promise<void> {
    const path = join(directory, STATE_FILE);
    await fs.writeFile(`${path}.next`, JSON.stringify(state));
    await fs.rename(`${path}.next`, path);
    this.#state = state;
  }
}

function revisions(these: string[], not: string[]): string {
  return [...these, ...not.map((id) => `^${id}`)].map((line) => `${line}\n`).join("");
}

async function packsIn(objects: string): Promise<string[]> {
  const names = await fs.readdir(join(objects, "pack"));
  return names.flatMap((name) => /^(pack-\w+)\.idx$/.exec(name)?.[1] ?? []).sort();
}

async function removeOthers(objects: string, packs: string[]): Promise<void> {
  for (const name of (await fs.readdir(join(objects, "pack"))).sort()) {
    if (!packs.includes(name.split(".")[0])) await fs.rm(join(objects, "pack", name));
  }
}
