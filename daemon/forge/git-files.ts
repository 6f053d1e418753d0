import type { SandboxFile } from "../runner/runner.ts";
import type { TurnSite } from "../broker/attachment.ts";
import type { GitSetting } from "../git/environment.ts";
import type { ForgeTurnOptions } from "./forge.ts";
import { AGENT_DOMAIN } from "../broker/git/policy.ts";

export const TRAILER = "Radial-Agent";

const TRAILER_HOOK = `#!/bin/sh
exec git interpret-trailers --in-place --if-exists addIfDifferent \\
  --trailer "${TRAILER}: $(git config radial.agent)" "$1"
`;

export function agentEmail(did: string): string {
  return `${did.replace(/[^\w-]/g, ".")}@${AGENT_DOMAIN}`;
}

/** A turn's git settings. They are files, since a harness may hide variables from its shell. */
export function gitFiles(
  { home, workdir }: TurnSite,
  { role, actor }: ForgeTurnOptions,
  origin: GitSetting[],
): SandboxFile[] {
  const directory = `${home}/.config/git`;
  const everywhere: GitSetting[] = [
    ["user.name", actor.profile],
    ["user.email", agentEmail(actor.did)],
    ["safe.directory", "*"],
    // The repositories that a project's own tests make, and its submodules, must not inherit this
    // one's origin.
    [`includeIf.gitdir:${workdir}/.git.path`, `${directory}/checkout`],
    [`includeIf.gitdir:${workdir}/.git/worktrees/.path`, `${directory}/checkout`],
  ];
  const inCheckout: GitSetting[] = [...origin];
  if (role.kind === "implementation") {
    inCheckout.push(
      [`branch.${role.branch}.remote`, "origin"],
      [`branch.${role.branch}.merge`, `refs/heads/${role.branch}`],
      ["radial.agent", `${actor.profile} (${actor.did})`],
      ["core.hooksPath", `${directory}/hooks`],
    );
  }
  return [
    { path: `${home}/.gitconfig`, content: formatConfig(everywhere) },
    { path: `${directory}/checkout`, content: formatConfig(inCheckout), mode: 0o600 },
    { path: `${directory}/hooks/prepare-commit-msg`, content: TRAILER_HOOK, mode: 0o755 },
  ];
}

function formatConfig(settings: GitSetting[]): string {
  const quote = (text: string): string =>
    `"${text.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, " ")}"`;
  return settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key)!;
    const header = subsection === undefined ? section : `${section} ${quote(subsection)}`;
    return `[${header}]\n\t${name} = ${quote(value)}\n`;
  }).join("");
}
