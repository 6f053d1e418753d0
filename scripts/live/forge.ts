import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import process from "node:process";
import type { Actor } from "../../core/bus.ts";
import { RadialError } from "../../core/errors.ts";
import type { ArtifactSummary, ProjectView } from "../../core/fold/views.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { plural } from "../../core/text/plural.ts";
import type { Workspace } from "../../core/workspace.ts";
import type { Observation, Repository } from "../../daemon/forge/forge.ts";
import { forgeOf, forgeToAdd } from "../../daemon/forge/registry.ts";
import { openRepositories } from "../../daemon/forge/repositories.ts";
import type { ForgeSettings } from "../../daemon/forge/settings.ts";
import { revokeKey } from "../../daemon/forge/tangled/key.ts";
import { startBareTurn } from "../../rig/bare-turn.ts";
import { until } from "../../rig/until.ts";
import type { Step } from "./report.ts";

const SPACE = { uri: "at://did:web:radial.invalid/com.disnetdev.radial.space/live", private: true };
const NOBODY = { profile: "builder", did: "did:web:radial.invalid" };
const POLL_SECONDS = 2;
const OBSERVE_TIMEOUT_MS = 30_000;

export interface Caller {
  workspace: Workspace;
  /** Tangled needs one. */
  actor?: Actor;
  forges: ForgeSettings["forges"];
}

/** Does what two turns and the daemon would, with no sandbox and no model. It merges nothing. */
export async function checkForge(step: Step, url: string, caller: Caller): Promise<void> {
  const { workspace, actor = NOBODY } = caller;
  const settings: ForgeSettings = {
    repos: [{ space: SPACE.uri, url, publish: false, workflows: false }],
    forges: {},
    credentials: "broker",
  };
  const { env } = process;
  const dataDir = workspace.directory;
  const agents = (): Actor[] => caller.actor ? [caller.actor] : [];
  const repositories = openRepositories({
    settings,
    dataDir,
    env,
    agents,
    owner: undefined,
    log: () => {},
  });
  let repository: Repository | undefined;
  let kind = "git";

  const reached = await step("it can be read, and takes implementations", async (signal) => {
    const address = parseGitUrl(url);
    const { host, entry } = forgeToAdd(address, caller.forges, env) ??
      forgeOf(address, caller.forges);
    settings.forges[host] = { ...entry, pollSeconds: POLL_SECONDS };
    kind = entry.kind;
    if (kind === "tangled" && !caller.actor) throw new RadialError("Tangled needs --identifier");
    repository = await repositories.open(SPACE, { gitUrl: url } as ProjectView, signal);
    if (repository.pushRefusal) throw new RadialError(repository.pushRefusal);
    return `as ${kind === "git" ? "plain git, which has no pulls" : kind}`;
  });
  if (reached) await checkPull(step, repository!, actor, kind !== "git");
  await repositories.close();
  if (kind === "tangled" && caller.actor) {
    await step("its ssh key is withdrawn", async (signal) => {
      await revokeKey(workspace, actor, signal);
    });
  }
}

async function checkPull(
  step: Step,
  repository: Repository,
  actor: Actor,
  hasPulls: boolean,
): Promise<void> {
  const branch = `radial/impl-live${randomBytes(4).toString("hex")}`;
  // Whatever has been pushed, so that it is cleaned up even if its submission fails.
  let work = { branch } as ArtifactSummary;

  async function implement(title: string, signal: AbortSignal): Promise<string> {
    const previous = work.commit ? work : undefined;
    const uri = `at://${actor.did}/com.disnetdev.radial.artifact/${previous ? 2 : 1}`;
    const role = { kind: "code", branch, artifactUri: uri, previous } as const;
    await using turn = await startBareTurn(repository, role, { did: actor.did });
    const commit = await turn.ok(
      "date >> radial-live.txt; git add -f radial-live.txt; git commit -qm 'Try a push'; " +
        "git push -q origin HEAD; git rev-parse HEAD",
    );
    work = { ...work, uri, commit };
    const body = "Opened by `deno task live`, which closes it again.";
    const { pull: pullRecord, ...delivered } = await turn.forge.deliver({ title, body }, signal);
    work = { ...work, ...delivered, pullRecord };
    assert.equal(work.pr !== undefined, hasPulls, "the submission opened no pull");
    if (previous) assert.equal(work.pr, previous.pr, "the revision opened another pull");
    return work.pr ?? branch;
  }
  const seen = (state: Observation["state"], signal: AbortSignal): Promise<Observation> =>
    until(async () => {
      const observation = await repository.observe(work, signal);
      return observation?.state === state && observation;
    }, { what: `it to be seen as ${state}`, timeoutMs: OBSERVE_TIMEOUT_MS });

  const opened = await step("a turn pushes and submits", (s) => implement("Radial live check", s));
  if (opened) {
    await step("a revision continues it", (s) => implement("Radial live check, revised", s));
    await step("it is seen as open", async (signal) => {
      return `CI: ${(await seen("open", signal)).ci ?? "none reported yet"}`;
    });
  }
  if (opened && hasPulls) {
    await step("its comments can be listed", async (signal) => {
      return plural((await repository.comments(work, signal)).length, "comment");
    });
  }
  if (work.commit === undefined) return;
  await step(`it is closed, and ${branch} is deleted`, async (signal) => {
    const closing = { actor, reason: "The live check is over.", deleteBranch: true };
    await repository.closePull(work, closing, signal);
    if (work.pr) await seen("closed", signal);
  });
}
