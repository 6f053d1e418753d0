import { dataDirectory } from "../../../core/data-dir.ts";
import { RadialError, UnavailableError } from "../../../core/errors.ts";
import { type GitUrl, parseGitUrl } from "../../../core/git/url.ts";
import { checkDestination } from "../../../core/identity/address.ts";
import { isRecent } from "../../../core/recent.ts";
import { Workspace } from "../../../core/workspace.ts";
import { operatorRemote, type Remote } from "../../git/remote.ts";
import { verdictOn } from "../ci.ts";
import type { DriverSession, ForgeDriver, ForgeHost, HostOptions } from "../driver.ts";
import type { Observation, PullState } from "../forge.ts";
import { BRANCH_POLL_MS, branchObserver } from "../plain.ts";
import { PushAccesses } from "./access.ts";
import { Bobbin } from "./bobbin.ts";
import { ciReader } from "./ci.ts";
import { pullComments } from "./comments.ts";
import { editPull } from "./edit.ts";
import { addressOf, locate, type Sources, type TangledRepository } from "./repository.ts";
import { beginSession } from "./session.ts";
import { PullStates } from "./state.ts";

/** A repository can change its model or its knot while the daemon runs. */
export const RELOCATE_MS = 15 * 60_000;

/** tangled.org, or another host that serves Tangled repositories. */
export function tangledHost(options: HostOptions): ForgeHost {
  const directory = options.dataDir ?? dataDirectory();
  const home = new Workspace(directory);
  const sources = { home, bobbin: new Bobbin(options.entry.api) };
  return (url) => tangledDriver(url, sources, options);
}

function tangledDriver(url: GitUrl, sources: Sources, options: HostOptions): ForgeDriver {
  addressOf(url);
  const { entry, env, credentials } = options;
  const accesses = new PushAccesses(sources.home, url, options);
  const pollMs = entry.pollSeconds ? entry.pollSeconds * 1000 : BRANCH_POLL_MS;
  const observeBranch = branchObserver(pollMs);
  let located: { repository: TangledRepository; at: number } | undefined;
  let look:
    | { states: PullStates; ci: ReturnType<typeof ciReader>; asked: Set<string>; at: number }
    | undefined;

  async function repositoryOf(
    signal: AbortSignal,
    maxAge = RELOCATE_MS,
  ): Promise<TangledRepository> {
    if (located && isRecent(located.at, maxAge)) return located.repository;
    const repository = await locate(url, sources, signal).catch((error) => {
      if (located && error instanceof UnavailableError) return located.repository;
      throw error;
    });
    located = { repository, at: Date.now() };
    return repository;
  }

  return {
    takesPatches: true,

    /** Tangled's repositories are public, so reading one takes no ssh key. */
    async remote(signal): Promise<Remote> {
      if (url.kind !== "ssh") return operatorRemote(url, env);
      const { knot, did } = await repositoryOf(signal);
      await checkDestination(new URL(knot.origin));
      return operatorRemote(parseGitUrl(`${knot.origin}/${did}`), env);
    },

    pushRemote: async (actor, signal) =>
      (await accesses.of(actor, await repositoryOf(signal), signal)).remote,

    async pushRefusal(signal): Promise<string | undefined> {
      try {
        const repository = await repositoryOf(signal, 0);
        const agents = options.agents?.() ?? [];
        // Every agent is tried, which also publishes each key well ahead of its first turn.
        const tried = await Promise.allSettled(
          agents.map((a) => accesses.of(a, repository, signal)),
        );
        const failures = tried.flatMap((result) => "reason" in result ? [result.reason] : []);
        if (failures.length > 0 && failures.length === agents.length) throw failures[0];
        return undefined;
      } catch (error) {
        if (error instanceof RadialError) return error.message;
        throw error;
      }
    },

    async begin(turn): Promise<DriverSession> {
      if (turn.role.kind !== "code") return {};
      const repository = await repositoryOf(turn.site.signal);
      const access = (signal: AbortSignal): ReturnType<PushAccesses["of"]> =>
        accesses.of(turn.actor, repository, signal);
      return await beginSession(turn, turn.role, { ...sources, repository, credentials, access });
    },

    comments: async ({ pullRecord }, signal) =>
      pullRecord ? await pullComments(await repositoryOf(signal), sources, pullRecord, signal) : [],

    async editPull({ pullRecord: uri, branch }, edit, signal): Promise<PullState | undefined> {
      if (uri === undefined) return undefined;
      const repository = await repositoryOf(signal);
      return await editPull({ ...sources, repository }, { uri, branch }, edit, signal);
    },

    async observe(artifact, project, signal): Promise<Observation | undefined> {
      if (artifact.pullRecord === undefined) return await observeBranch(artifact, project, signal);
      if (look === undefined || !isRecent(look.at, pollMs)) {
        const repository = await repositoryOf(signal);
        const states = new PullStates(repository, sources);
        look = { states, ci: ciReader(repository), asked: new Set(), at: Date.now() };
      }
      if (look.asked.has(artifact.uri)) return undefined;
      look.asked.add(artifact.uri);
      const state = await look.states.of(artifact.pullRecord, signal);
      // A spindle that is down must neither hold up word of the pull nor erase what it last said.
      const { commit, pull: { ci, ciDetail, baseFails } = {} } = artifact;
      const read = look.ci;
      const verdict = commit && await verdictOn({ ...artifact, commit }, (at) => read(at, signal))
        .catch(() => ci && { ci, ciDetail, ...baseFails && { baseFails } });
      if (state === "merged") return { state, ...verdict };
      // A maintainer can merge with git alone, which leaves the pull as it was.
      const branch = await observeBranch(artifact, project, signal);
      const seen = state === undefined || branch?.state === "merged" ? branch : { state };
      return seen && { ...seen, ...verdict };
    },
  };
}
