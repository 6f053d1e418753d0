import { checkCommitId } from "../../core/git/branch.ts";
import { isRecent } from "../../core/recent.ts";
import { hasLanded } from "../git/landed.ts";
import { operatorRemote } from "../git/remote.ts";
import { tipOf, trunkOf } from "../git/snapshot.ts";
import type { ForgeDriver, ForgeHost, HostOptions } from "./driver.ts";
import type { Observation } from "./forge.ts";

export const BRANCH_POLL_MS = 30_000;
/** Asking a repository on this machine costs no one anything. */
export const LOCAL_POLL_MS = 3000;
const MAX_REMEMBERED = 10_000;

/** Any git remote, a local one included: there is a branch, and no pull request. */
export function plainHost({ env, entry }: HostOptions): ForgeHost {
  const pollMs = entry.pollSeconds ? entry.pollSeconds * 1000 : BRANCH_POLL_MS;
  return (repository) => ({
    remote: () => Promise.resolve(operatorRemote(repository, env)),
    pushRefusal: () => Promise.resolve(undefined),
    begin: () => Promise.resolve({}),
    observe: branchObserver(repository.kind === "local" ? LOCAL_POLL_MS : pollMs),
  });
}

/**
 * Reports work as merged once its own base or the trunk has taken it in, and never for what some
 * other branch holds. One fetch serves every artifact.
 */
export function branchObserver(intervalMs: number): ForgeDriver["observe"] {
  let fetchedAt = 0;
  const comparedWith = new Map<string, { tips: string; state: Observation["state"]; at: number }>();
  return async ({ uri, commit, base }, { mirror, defaultBranch }, signal) => {
    const last = comparedWith.get(uri);
    if (commit === undefined || isRecent(last?.at ?? 0, intervalMs)) return undefined;
    if (!isRecent(fetchedAt, intervalMs)) {
      fetchedAt = Date.now();
      await mirror.refresh(signal);
    }
    if (mirror.latest === undefined) return undefined;
    const targets = [tipOf(mirror.latest, base), trunkOf(mirror.latest, defaultBranch)];
    const tips = [...new Set(targets.flatMap((target) => target?.commit ?? []))];
    const compare = async (): Promise<Observation["state"]> => {
      if (!await mirror.obtain(checkCommitId(commit), signal)) return "open";
      for (const tip of tips) if (await hasLanded(mirror, { commit, tip }, signal)) return "merged";
      return "open";
    };
    const state = last?.tips === tips.join() ? last.state : await compare();
    if (comparedWith.size >= MAX_REMEMBERED) comparedWith.clear();
    comparedWith.set(uri, { tips: tips.join(), state, at: Date.now() });
    return { state };
  };
}
