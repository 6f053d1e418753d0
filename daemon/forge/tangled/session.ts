import { readFile } from "node:fs/promises";
import { RadialError } from "../../../core/errors.ts";
import { parseGitUrl } from "../../../core/git/url.ts";
import { CONNECT } from "../../../core/sidecar/supervision.ts";
import { shellWord } from "../../../core/text/shell.ts";
import { INSIDE } from "../../runner/layout.ts";
import type { DriverSession, DriverTurn } from "../driver.ts";
import type { Delivered } from "../forge.ts";
import type { CodeRole } from "../pull-text.ts";
import type { ForgeSettings } from "../settings.ts";
import type { PushAccess } from "./access.ts";
import type { Proposal } from "./proposal.ts";
import { submitRound } from "./pulls.ts";
import { rangeOf } from "./range.ts";
import type { Sources, TangledRepository } from "./repository.ts";
import { sshCommand } from "./ssh.ts";
import { PullStates } from "./state.ts";
import { submitTicket } from "./tickets.ts";

const STEPS = [
  "Radial opens or updates the pull when you submit; there is no `gh` for this forge. Your title, " +
  "summary and commits become public on Tangled, even if the space is private. Every commit must " +
  "change something.",
];

export interface SessionOptions extends Sources {
  repository: TangledRepository;
  credentials: ForgeSettings["credentials"];
  access(signal: AbortSignal): Promise<PushAccess>;
}

/** An implementation turn: it pushes as its agent, and the daemon writes the pull. */
export async function beginSession(
  turn: DriverTurn,
  role: CodeRole,
  options: SessionOptions,
): Promise<DriverSession> {
  const { actor, mirror } = turn;
  const { previous } = role;
  const { home, repository, credentials, access } = options;
  const granted = await access(turn.site.signal);
  return {
    ...credentials === "forward" ? await forwarded(granted) : {},
    rebase: true,
    steps: STEPS,
    async deliver({ title, body: summary, branch, commit }, signal): Promise<Pull> {
      const base = turn.base();
      const range = await rangeOf(mirror, { base, head: commit }, signal);
      if (range.commits.length === 0) return { pr: previous?.pr, pull: previous?.pullRecord };
      if (!turn.holds()) throw new RadialError("this turn no longer holds its request; stop");
      const content = { title, summary, role, branch, target: base.name, range };
      const proposal = { home, actor, repository, mirror, previous: previous?.pullRecord };
      return await propose({ ...proposal, ...content }, options, signal);
    },
  };
}

type Pull = Pick<Delivered, "pr" | "pull">;

async function propose(proposal: Proposal, sources: Sources, signal: AbortSignal): Promise<Pull> {
  const { repository } = proposal;
  if (repository.model === "org.tangled") {
    const pull = await submitTicket(proposal, signal);
    return { pr: `${repository.page}/pulls/${encodeURIComponent(pull.split("/").at(-1)!)}`, pull };
  }
  const states = new PullStates(repository, sources);
  const pull = await submitRound(proposal, (uri) => states.of(uri, signal), signal);
  // The site numbers these pulls itself, and no record holds the number.
  return { pr: `${repository.page}/pulls`, pull };
}

async function forwarded({ key, target }: PushAccess): Promise<DriverSession> {
  const [keyPath, hostsPath] = ["id_ed25519", "known_hosts"].map((f) => `${INSIDE.forge}/${f}`);
  const proxy = `ProxyCommand=${INSIDE.sidecar} ${CONNECT} %h %p`;
  const privateKey = await readFile(key.path, "utf8");
  return {
    files: [
      { path: keyPath, content: privateKey, mode: 0o400 },
      { path: hostsPath, content: target.knownHosts, mode: 0o444 },
    ],
    secrets: () => privateKey.split("\n").filter((line) => line && !line.startsWith("-----")),
    hosts: [`ssh://${parseGitUrl(target.url).host}`],
    direct: [
      ["remote.origin.url", target.url],
      ["core.sshCommand", `${sshCommand(keyPath, hostsPath)} -o ${shellWord(proxy)}`],
    ],
  };
}
