import type { Actor } from "../../../core/bus.ts";
import { RadialError } from "../../../core/errors.ts";
import type { GitUrl } from "../../../core/git/url.ts";
import type { Home } from "../../../core/home.ts";
import { timeLeft } from "../../../core/recent.ts";
import { probePush, type Remote } from "../../git/remote.ts";
import type { HostOptions } from "../driver.ts";
import { type AgentKey, agentKey, publishKey } from "./key.ts";
import type { TangledRepository } from "./repository.ts";
import { pushUrl, sshRemote, type SshTarget, sshTarget } from "./ssh.ts";

/** How long a knot's yes is believed, so that a turn seldom waits for another. */
export const PUSH_RECHECK_MS = 15 * 60_000;

/** All that an agent needs to push to one repository. */
export interface PushAccess {
  key: AgentKey;
  target: SshTarget;
  remote: Remote;
}

/** Gets agents their access to one repository: a published key that the knot is seen to accept. */
export class PushAccesses {
  readonly #published = new Set<string>();
  readonly #proven = new Map<string, { access: PushAccess; until: number }>();

  constructor(
    private readonly home: Home,
    private readonly listed: GitUrl,
    private readonly options: HostOptions,
  ) {}

  async of(actor: Actor, repository: TangledRepository, signal: AbortSignal): Promise<PushAccess> {
    const { home, listed, options } = this;
    if (home.profiles.get(actor.profile).kind !== "session") {
      throw new RadialError(
        `Tangled needs an atproto account, and ${actor.profile} is only a key; ` +
          "run `radiald init --identifier HANDLE` for this agent",
      );
    }
    const key = await agentKey(home, actor.did, signal);
    const url = pushUrl(listed, repository, options.entry.ssh);
    const id = `${repository.model} ${url.url} ${key.publicKey}`;
    const proven = this.#proven.get(id);
    if (proven && timeLeft(proven.until, PUSH_RECHECK_MS) > 0) return proven.access;

    if (!this.#published.has(id)) await publishKey(home, actor, key, repository.model, signal);
    this.#published.add(id);
    const target = await sshTarget(url, options, home.directory, signal);
    const remote = await sshRemote(target, key.path, home.directory);
    await checkPush(remote, actor, repository, signal);
    const access = { key, target, remote };
    this.#proven.set(id, { access, until: Date.now() + PUSH_RECHECK_MS });
    return access;
  }
}

async function checkPush(
  remote: Remote,
  { did }: Actor,
  { page }: TangledRepository,
  signal: AbortSignal,
): Promise<void> {
  const { url } = remote;
  const complaint = await probePush(remote, signal);
  if (complaint === undefined) return;
  if (complaint.includes("Host key verification failed")) {
    throw new RadialError(
      `${url} showed an ssh host key other than the known one; ask the knot's operator whether ` +
        "it changed before you trust the new one",
    );
  }
  throw new RadialError(
    `${did} may not push to ${url} (${complaint}); add it as a collaborator at ${page}`,
  );
}
