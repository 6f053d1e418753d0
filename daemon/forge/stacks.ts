// Keeps a unit's branch on top of its predecessors' code, with no model and no working tree.
//
// Say B and C follow A, and D follows both. While A is open, the ground of B and C is A's branch. D's
// is a branch of its own, `…-base`, on which B and C are merged, so that its pull shows D alone. When A
// is squashed into main, B's own change is replayed on main and pushed as a merge commit, and its pull
// is pointed at main. No branch with work on it is ever forced. If a replay conflicts, nothing is pushed.
import { RadialError } from "../../core/errors.ts";
import type { ArtifactSummary, Base, Layer } from "../../core/fold/views.ts";
import { checkCommitId } from "../../core/git/branch.ts";
import { commitTree, type Git, mergedTree, replay, STACK_EMAIL } from "../../core/git/replay.ts";
import { type GitOptions, reasonIn } from "../../core/git/run.ts";
import { hasLanded } from "../git/landed.ts";
import { pushBranch } from "../git/push.ts";
import { recorded, type Snapshot, type Tip } from "../git/snapshot.ts";
import { checkWanted, demand, findBase } from "../git/start.ts";
import { inScratch } from "../git/trial.ts";
import { editPull } from "./edit.ts";
import type { Restacked, Stacked } from "./forge.ts";
import type { TurnSource } from "./turn.ts";

type Source = Pick<TurnSource, "mirror" | "driver" | "defaultBranch" | "signer">;
type Change = Pick<Restacked, "commit" | "baseCommit">;

interface Ground extends Tip {
  /** What it lacks, since that conflicts with the rest. */
  apart: string[];
}

/** The base for a turn on stacked work, and what its agent must be told. */
export function standOn(
  source: Source,
  stacked: Stacked,
  signal: AbortSignal,
): Promise<{ base: Base; notes: string[] }> {
  return withLayers(source, stacked, signal, async (layers) => {
    const ground = await layers.ground();
    await layers.publish(ground);
    const notes = ground.apart.map((commit) =>
      `This work must also build on ${commit}, which ${ground.name} lacks. Unless your ` +
      `branch has it already, run \`git merge ${commit}\` and resolve any conflicts.`
    );
    return { base: recorded(ground), notes };
  });
}

/** Brings a head onto its stack. Yields nothing if it is too early or too late for that. */
export function restack(
  source: Source,
  head: ArtifactSummary,
  stacked: Stacked,
  signal: AbortSignal,
): Promise<Restacked | undefined> {
  return withLayers(source, stacked, signal, (layers) => layers.restack(head));
}

async function withLayers<T>(
  source: Source,
  stacked: Stacked,
  signal: AbortSignal,
  work: (layers: Layers) => Promise<T>,
): Promise<T> {
  const { mirror, defaultBranch } = source;
  const { root: named, layers } = stacked.stack;
  checkWanted({ ...named, defaultBranch, history: layers.map(({ commit }) => commit) });
  const snapshot = await mirror.refresh(signal);
  const root = await findBase(mirror, snapshot, { ...named, defaultBranch }, signal);
  const open: Layer[] = [];
  for (const layer of layers) {
    // Whoever merged it may have edited it on the way, which no comparison would see through.
    if (layer.merged && (layer.base ?? root.name) === root.name) continue;
    await demand(mirror, layer.commit, signal);
    if (!await hasLanded(mirror, { commit: layer.commit, tip: root.commit }, signal)) {
      open.push(layer);
    }
  }
  return await inScratch(
    mirror,
    signal,
    (options) => work(new Layers(source, stacked, { snapshot, root, open }, options, signal)),
  );
}

/** One stack as the repository has it now. What it writes lasts only if it is pushed. */
class Layers {
  constructor(
    private readonly source: Source,
    private readonly stacked: Stacked,
    private readonly found: { snapshot: Snapshot; root: Tip; open: Layer[] },
    private readonly options: GitOptions,
    private readonly signal: AbortSignal,
  ) {}

  readonly #git: Git = (args, env) =>
    this.source.mirror.tryGit(args, { ...this.options, env: { ...this.options.env, ...env } });

  get #joint(): string {
    return `${this.stacked.branch}-base`;
  }

  #contains(tip: string, commit: string): Promise<boolean> {
    return this.source.mirror.contains(tip, commit, this.options);
  }

  /** Whether `tip`, which is in the mirror, has every layer that is no longer open. */
  async #hasMerged(tip: string): Promise<boolean> {
    const { mirror } = this.source;
    if (await this.#contains(tip, this.found.root.commit)) return true;
    for (const layer of this.stacked.stack.layers) {
      if (this.found.open.includes(layer)) continue;
      const had = await mirror.obtain(layer.commit, this.signal) &&
        await hasLanded(mirror, { commit: layer.commit, tip }, this.signal);
      if (!had) return false;
    }
    return true;
  }

  /** The open layers, merged with one another and, if they lack a merged one, with the root. */
  async ground(): Promise<Ground> {
    const { snapshot, root, open } = this.found;
    if (open.length === 0) return { ...root, apart: [] };
    const parts = open.map(({ commit }) => commit);
    let whole = false;
    for (const part of parts) whole ||= await this.#hasMerged(part);
    if (!whole) parts.unshift(root.commit);

    let [commit] = parts;
    const apart: string[] = [];
    for (const part of parts.slice(1)) {
      if (await this.#contains(commit, part)) continue;
      if (await this.#contains(part, commit)) commit = part;
      else {
        const tree = !this.source.signer && await mergedTree(this.#git, commit, part);
        const message = "Join the work that this stack stands on";
        if (tree) commit = await commitTree(this.#git, tree, [commit, part], message);
        else apart.push(part);
      }
    }
    const names = [root.name, ...open.flatMap(({ branch }) => branch ?? [])];
    const name = names.find((it) => snapshot.branches.get(it) === commit) ?? this.#joint;
    return { name, commit, apart };
  }

  async publish({ name, commit }: Tip): Promise<void> {
    if (name === this.#joint) await this.#move(name, commit);
  }

  async #move(branch: string, to: string | undefined): Promise<void> {
    const { source: { mirror, driver }, signal } = this;
    const from = this.found.snapshot.branches.get(branch);
    if (from === to) return;
    const remote = await (driver?.pushRemote?.(this.stacked.actor, signal) ??
      mirror.remote(signal));
    const move = { branch, from, to, objects: this.options.env };
    const { code, stderr } = await pushBranch(mirror, remote, move, signal);
    // Another daemon may have pushed the very same commit.
    if (code === 0 || (await mirror.refresh(signal)).branches.get(branch) === to) return;
    throw new RadialError(`could not push ${branch} (${reasonIn(stderr)})`);
  }

  async restack(head: ArtifactSummary): Promise<Restacked | undefined> {
    const { source: { mirror, driver, signer }, stacked: { branch, actor }, signal } = this;
    const { snapshot, root, open } = this.found;
    const known = { commit: head.commit!, baseCommit: head.baseCommit ?? head.commit! };
    const made = head.restack?.made ?? known;
    for (const commit of new Set([known.commit, made.commit, made.baseCommit])) {
      await demand(mirror, checkCommitId(commit), signal);
    }
    const tip = snapshot.branches.get(branch) ?? known.commit;
    const now = tip !== known.commit && await this.#unrecorded(tip, made) || known;
    const conflict = { ...known, base: head.base, conflicts: true } as const;

    const stays = (now === known || open.length === 0) && await this.#isOnTop(now);
    const ground = stays && open.length > 0 ? undefined : await this.ground();
    let { commit, baseCommit } = now;
    if (ground?.apart.length) {
      // A layer that conflicts with the root is about to be revised itself.
      for (const part of ground.apart) {
        if (!await mergedTree(this.#git, root.commit, part)) return undefined;
      }
      return conflict;
    }
    if (!stays && ground!.commit !== baseCommit) {
      // Only an agent's turn builds on someone else's push, sends a patch series or signs.
      const tree = tip === commit && !driver?.takesPatches && !signer &&
        await replay(this.#git, made, ground!.commit);
      if (!tree) return conflict;
      baseCommit = ground!.commit;
      commit = await commitTree(this.#git, tree, [tip, baseCommit], `Merge ${ground!.name}`);
    }

    if (ground) await this.publish(ground);
    const base = ground ? recorded(ground).base : head.base;
    const state = base && await editPull(this.source, head, { actor, base }, signal);
    if (state === "merged" || state === "closed") return undefined;
    if (commit !== now.commit) await this.#move(branch, commit);
    if (base !== this.#joint) await this.#move(this.#joint, undefined);
    return { commit, base, baseCommit };
  }

  /** It has each open layer, and each merged one as the root has it. */
  async #isOnTop({ commit, baseCommit }: Change): Promise<boolean> {
    const { root, open } = this.found;
    for (const layer of open) if (!await this.#contains(commit, layer.commit)) return false;
    if (open.length === 0 && !await this.#contains(root.commit, baseCommit)) return false;
    const fork = (await this.#git(["merge-base", commit, root.commit])).stdout.trim();
    return fork !== "" && await this.#hasMerged(fork);
  }

  /** An update that was pushed by a daemon that then failed to say so. */
  async #unrecorded(tip: string, made: Change): Promise<Change | undefined> {
    const { stdout } = await this.#git(["show", "--no-patch", "--format=%ce %T %P", tip, "--"]);
    const [email, tree, , baseCommit] = stdout.trim().split(" ");
    const genuine = email === STACK_EMAIL && baseCommit &&
      tree === await replay(this.#git, made, baseCommit);
    return genuine ? { commit: tip, baseCommit } : undefined;
  }
}
