import type { Attachment, TurnSite } from "../broker/attachment.ts";
import { AGENT_DOMAIN } from "../broker/git/policy.ts";
import { formatConfig, type GitSetting } from "../git/environment.ts";
import type { ForgeTurnOptions } from "./forge.ts";
import { hookFiles } from "./hooks.ts";

export function agentEmail(did: string): string {
  return `${did.replace(/[^\w-]/g, ".")}@${AGENT_DOMAIN}`;
}

/** A turn's git settings. They are files, since a harness may hide variables from its shell. */
export function gitFiles(
  { home, workdir }: TurnSite,
  { role, actor }: ForgeTurnOptions,
  settings: GitSetting[],
): Pick<Attachment, "files" | "env"> {
  const directory = `${home}/.config/git`;
  // The repositories that a project's own tests make, and its submodules, must not inherit these.
  const onlyHere = (file: string): GitSetting[] =>
    [".git", ".git/worktrees/"].map((gitDir) => [
      `includeIf.gitdir:${workdir}/${gitDir}.path`,
      `${directory}/${file}`,
    ]);
  const everywhere: GitSetting[] = [
    ["user.name", actor.profile],
    ["user.email", agentEmail(actor.did)],
    ["safe.directory", "*"],
    // Nobody is there to close an editor or a pager.
    ["core.editor", "true"],
    ["core.pager", "cat"],
    ...onlyHere("checkout"),
  ];
  const inCheckout: GitSetting[] = [...settings];
  const files = (): Attachment["files"] => [
    { path: `${home}/.gitconfig`, content: formatConfig(everywhere) },
    { path: `${directory}/checkout`, content: formatConfig(inCheckout), mode: 0o600 },
  ];
  if (role.kind !== "code") {
    // Even `git status` has git-lfs write there, and the checkout may be read-only.
    everywhere.push(["lfs.storage", "/tmp/lfs"]);
    return { files: files(), env: {} };
  }
  const hooks: GitSetting = ["core.hooksPath", `${directory}/hooks`];
  inCheckout.push(
    [`branch.${role.branch}.remote`, "origin"],
    [`branch.${role.branch}.merge`, `refs/heads/${role.branch}`],
    hooks,
  );
  return {
    files: [
      ...files(),
      { path: `${directory}/hooks-first`, content: formatConfig([hooks]) },
      ...hookFiles(`${directory}/hooks`, `${actor.profile} (${actor.did})`),
    ],
    // Only a variable outranks the repository's own settings. Codex hides any with KEY in its name.
    env: {
      GIT_CONFIG_PARAMETERS: onlyHere("hooks-first").map(parameter).join(" "),
    },
  };
}

/** Git takes only this form of quoting there. */
function parameter(setting: GitSetting): string {
  return `'${setting.join("=").replaceAll("'", "'\\''")}'`;
}
