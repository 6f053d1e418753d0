import { RadialError } from "../../core/errors.ts";
import { checkCommitId } from "../../core/git/branch.ts";
import { gitBroker } from "../broker/git/broker.ts";
import { signingBroker } from "../broker/git/signing.ts";
import type { Signer } from "../git/signer.ts";
import type { Mirror } from "../git/mirror.ts";
import { currentBase, recorded, type Tip } from "../git/snapshot.ts";
import type { TurnSite } from "../broker/attachment.ts";
import type { DriverSession, ForgeDriver } from "./driver.ts";
import type { Delivered, Delivery, ForgeTurn, ForgeTurnOptions } from "./forge.ts";
import { agentEmail, gitFiles } from "./git-files.ts";
import { instructionsFor } from "./instructions.ts";

const OR_UNCHANGED = ", or submit with --unchanged if nothing needs changing";

export interface TurnSource {
  mirror: Mirror;
  /** Absent for a repository that is fetched anonymously. */
  driver?: ForgeDriver;
  dataDir: string;
  workflows: boolean;
  signer?: Signer;
  defaultBranch?: string;
}

/** The part of a turn that every forge shares, joined with the driver's own. */
export async function beginTurn(
  { mirror, driver, dataDir, workflows, signer, defaultBranch }: TurnSource,
  site: TurnSite,
  options: ForgeTurnOptions,
): Promise<ForgeTurn> {
  const { role, actor, checkout, holds } = options;
  const began = { name: checkout.base, commit: checkout.baseCommit };
  const base = (): Tip => mirror.latest ? currentBase(mirror.latest, began, defaultBranch) : began;
  const session: DriverSession = role.kind === "none" || driver === undefined
    ? {}
    : await driver.begin({ ...options, site, mirror, dataDir, base });
  if (role.kind === "code") {
    for (const commit of [checkout.commit, began.commit]) mirror.pin(commit, site.signal);
  }
  const broker = role.kind === "none" || session.direct ? undefined : gitBroker({
    site,
    mirror,
    origin: session.origin,
    push: role.kind !== "code" ? undefined : {
      branch: role.branch,
      base: checkout.base,
      baseTip: () => base().commit,
      start: checkout.commit,
      revises: role.previous?.commit,
      email: agentEmail(actor.did),
      workflows,
      signed: signer !== undefined,
      holds,
      remote: (signal) => driver?.pushRemote?.(actor, signal) ?? mirror.remote(signal),
    },
  });

  async function deliver(delivery: Delivery, signal: AbortSignal): Promise<Delivered> {
    if (role.kind !== "code") {
      throw new RadialError("only an implementation delivers a branch; leave out --branch");
    }
    const { branch } = role;
    if (delivery.branch !== undefined && delivery.branch !== branch) {
      throw new RadialError(`this turn's branch is ${branch}; push there and pass it as --branch`);
    }
    if (delivery.commit !== undefined) checkCommitId(delivery.commit);
    const snapshot = await mirror.refresh(signal);
    const commit = snapshot.branches.get(branch);
    if (commit === undefined || commit !== (delivery.commit ?? commit)) {
      const state = commit === undefined ? "is not on the remote" : `is at ${commit} on the remote`;
      throw new RadialError(
        `${branch} ${state}; run \`git push origin HEAD\`, then submit again${OR_UNCHANGED}`,
      );
    }
    // Such a commit would be observed as merged, unless it is an earlier version that truly was.
    const into = base();
    const merged = await mirror.contains(into.commit, commit, { signal });
    if (merged && commit !== role.previous?.commit) {
      throw new RadialError(
        `${branch} has no commit that ${into.name} lacks; commit your work and push it${OR_UNCHANGED}`,
      );
    }
    // The newest of the base's commits that the work has, whether or not the base still has it.
    const [fork, pull] = await Promise.all([
      mirror.tryGit(["merge-base", commit, into.commit, began.commit], { signal }),
      session.deliver?.({ ...delivery, branch, commit }, signal),
      // A revision can then start from it, even if its branch is deleted.
      mirror.obtain(commit, signal),
    ]);
    const from = merged ? role.previous?.baseCommit : fork.stdout.trim();
    return { branch, commit, ...recorded({ ...into, commit: from || began.commit }), ...pull };
  }

  async function checkUnchanged(signal: AbortSignal): Promise<void> {
    if (role.kind !== "code") return;
    const tip = (await mirror.refresh(signal)).branches.get(role.branch);
    const [into, previous] = [base().commit, role.previous?.commit];
    if (tip === undefined || tip === previous) return;
    const known = [into, began.commit, ...previous ? [previous] : []];
    const mine = ["--fixed-strings", `--committer=${agentEmail(actor.did)}`];
    const [pushed, difference] = await Promise.all([
      mirror.git(["rev-list", "-1", "--ignore-missing", ...mine, tip, "--not", ...known], {
        signal,
      }),
      mirror.tryGit(["diff", "--quiet", `${previous ?? into}...${tip}`], { signal }),
    ]);
    if (!pushed || difference.code === 0) return;
    throw new RadialError(
      `${role.branch} has changes of yours that were pushed and never handed in; submit without ` +
        "--unchanged, or revert them and push first",
    );
  }

  const agent = { profile: actor.profile, email: agentEmail(actor.did) };
  const signing = signer && role.kind === "code"
    ? signingBroker({ site, signer, agent, holds })
    : undefined;
  const origin = session.direct ?? broker?.settings ?? [];
  const git = gitFiles(site, options, [...origin, ...signing?.settings ?? []]);
  return {
    env: { ...git.env, ...session.env },
    files: [...git.files, ...session.files ?? [], ...signing?.files ?? []],
    hosts: session.hosts,
    secrets: () => session.secrets?.() ?? [],
    route: (request, response) =>
      [broker, signing, session].some((part) => part?.route?.(request, response)),
    instructions: instructionsFor(options, session, { workflows, signed: signing !== undefined }),
    pushRefusal: () => broker?.pushRefusal(),
    deliver,
    checkUnchanged,
  };
}
