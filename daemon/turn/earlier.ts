// A turn's link to the attempts before it.
import { plural } from "../../core/text/plural.ts";
import { imageFor } from "../config/image.ts";
import { Keeper, type Restored } from "../kept/keeper.ts";
import { INSIDE } from "../runner/layout.ts";
import type { EarlierTurn, TurnJob } from "./job.ts";
import type { TurnLog } from "./log.ts";
import { quote } from "./quote.ts";

export function keeperFor(job: TurnJob, log: TurnLog, signal: AbortSignal): Keeper | undefined {
  const { kept, index, request: { uri, unit, type, project, producesCode } } = job;
  if (!kept) return undefined;
  const { runner, settings } = job.environments;
  const image = imageFor(settings, project);
  const { store, turn, profile } = kept;
  const repository = producesCode
    ? { url: index.project(project)!.gitUrl, mirror: job.repository.mirrorDirectory }
    : undefined;
  const facts = { turn, space: index.space().uri, unit, request: uri, type, profile, repository };
  const notice = (text: string): void => log.add({ kind: "notice", text });
  return new Keeper({ store, runner, image, facts, signal, notice });
}

/** What the prompt says of this daemon's earlier attempts at the request, if there were any. */
export function earlierText(
  attempts: EarlierTurn[],
  restored: Restored | undefined,
): string | undefined {
  const [last] = attempts;
  if (!last && !restored) return undefined;
  return [
    "## Your earlier work on this request",
    last && `This request has had ${plural(attempts.length, "earlier attempt")} here. ` +
      (last.state === "asked"
        ? "The last ended with your question, which is in the thread with any reply."
        : `The last ended so:\n\n${quote(last.cause ?? last.state)}`),
    ...restored ? workText(restored) : ["It left no work besides what it pushed."],
  ].filter(Boolean).join("\n\n");
}

function workText(restored: Restored): (string | false | undefined)[] {
  if ("failure" in restored) {
    return [
      `Its unpushed work could not be put back, so check \`git status\` before you go on. The ` +
      `operator still has it as turn ${restored.turn}. The cause:\n\n${quote(restored.failure)}`,
    ];
  }
  const { status, behind, folder } = restored;
  return [
    status &&
    "Its commits, edits and new files are back in your working directory, except files that git " +
      "ignores. Look them over and carry on from there; do not start again. If they change " +
      `dependencies, install those first. Unpushed commits and changed files:\n\n${quote(status)}`,
    behind &&
    "The remote has newer commits since then. Run `git fetch origin` and take them in, from your " +
      "own branch and from the base, before you push.",
    folder && `Its drafts are back in ${INSIDE.notes}. Read them and carry on from there.`,
  ];
}
