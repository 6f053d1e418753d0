import type { DriverSession } from "./driver.ts";
import type { ForgeTurnOptions } from "./forge.ts";
import { TRAILER } from "./hooks.ts";
import { shellWord } from "../../core/text/shell.ts";

/** The forge's part of a turn's prompt. */
export function instructionsFor(
  { role, actor, checkout }: ForgeTurnOptions,
  { rebase, steps = [] }: DriverSession,
  { workflows, signed }: { workflows: boolean; signed: boolean },
): string {
  const base = shellWord(`origin/${checkout.base}`);
  if (role.kind === "none") return "";
  if (role.kind === "review") {
    return [`\`git diff ${base}...HEAD\` shows what the checked-out commit changes.`, ...steps]
      .join("\n\n");
  }
  const submit = [
    'radial artifact submit --title "<short title>" --branch "$RADIAL_BRANCH"',
    '--commit "$(git rev-parse HEAD)"',
    "--body-file /tmp/summary.md",
  ].join(" ");
  return [
    `You are on \`${role.branch}\`, the only branch you may push. Build on whatever it holds ` +
    "already. Commits made inside a submodule cannot be pushed.",
    `To take in newer work, run \`git fetch origin\` and ` +
    (rebase
      ? `\`git rebase ${base}\`. Never make a merge commit: this forge takes patches.`
      : `\`git merge ${base}\`.`),
    `Commit your work. Each message ends with the trailer ` +
    `\`${TRAILER}: ${actor.profile} (${actor.did})\`, which a hook adds.` +
    (signed
      ? " Commits are signed for you, unless a person is their author or you change the committer: " +
        "to take a person's commit, use `git cherry-pick -n` and credit them in your message."
      : "") +
    (workflows ? "" : " Leave CI workflow files as they are."),
    `Push with \`git push ${rebase ? "--force-with-lease " : ""}origin HEAD\`. ` +
    "Never merge your work into another branch.",
    "Write a summary of the change to `/tmp/summary.md`.",
    ...steps,
    `Submit:\n\n   \`\`\`sh\n   ${submit}\n   \`\`\``,
  ].map((step, index) => `${index + 1}. ${step}`).join("\n");
}
