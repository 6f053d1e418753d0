import { type Command, Option } from "@commander-js/extra-typings";
import { attachOption, attemptsOption, fixUpOption, withChoice, withSpace } from "../options.ts";

const STEPS = ["implement", "revise", "reply", "follow"];
const CHOICE = ["agent", "model", "effort"];

export function define(command: Command): void {
  const step = <Flags extends string>(flags: Flags, description: string): Option<Flags> =>
    new Option(flags, description)
      .conflicts(["type", "project", ...STEPS.filter((name) => !flags.startsWith(`--${name}`))]);
  withChoice(withSpace(command))
    .description(
      "Ask an agent for work on this checkout, watch the turn and print the result. Progress goes " +
        "to stderr, and on a terminal what you type steers the agent. It exits with 1 if the agent asks a question, declines or fails, or if the checks fail. Ctrl-C stops " +
        "the watching, not the work",
    )
    .argument(
      "[text...]",
      "what you want, or an issue's URL; read from stdin if it is - or, in a pipe, left out",
    )
    .option("--type <type>", "plan (the default), implementation, answer, or another type")
    .option("--project <project>", "the project, if not this checkout's")
    .addOption(
      new Option("--base <branch>", "the branch to work from, if not the one that is checked out")
        .conflicts(["reply", "follow"]),
    )
    .addOption(attachOption().conflicts("follow"))
    .addOption(fixUpOption().conflicts(["reply", "follow"]))
    .addOption(attemptsOption().conflicts(["revise", "reply", "follow"]))
    .addOption(step("--implement <plan>", "approve a plan, and have it implemented"))
    .addOption(
      step(
        "--revise <artifact>",
        "ask for a new version; failed checks, conflicts or comments need no text",
      ),
    )
    .addOption(
      step("--reply <question>", "answer an agent's question, so that it goes on").conflicts(
        CHOICE,
      ),
    )
    .addOption(step("--follow <request>", "watch a request that was made before").conflicts(CHOICE))
    .option(
      "--no-wait",
      "print an implementation at once, and do not wait for its checks or fix-ups",
    )
    .examples(
      'radial run "Add dark mode"',
      "radial run https://github.com/acme/app/issues/12 --type implementation",
      'radial run --revise "$PLAN" "Cover the config file too"',
      'radial run --implement "$PLAN"',
      'radial run --attach crash.png --effort high "Fix this"',
      "radial run --type implementation --fix-up 2 < task.md",
      'radial run --implement "$PLAN" --attempts 2 --model opus,sonnet',
    )
    .action(async (words, options) => await (await import("../run/run.ts")).run(words, options));
}
