import { interruptSignal } from "../../core/command/interrupt.ts";
import { markFailed, notice, printResult } from "../../core/command/output.ts";
import { fixUpNotes } from "../../core/fold/fix-ups.ts";
import type { ArtifactView, RequestView } from "../../core/fold/views.ts";
import { obstacle } from "../../core/operations/waiting.ts";
import { shortId } from "../../core/records/id.ts";
import { formatRef } from "../../core/records/uri.ts";
import type { Scope } from "../scope.ts";
import { page, quoted, section } from "../show/layout.ts";
import { artifactPage, reviewPage } from "../show/work.ts";
import type { Watched } from "./watch.ts";

export interface Outcome extends Watched {
  /** Whether the result's checks were waited for. */
  waited: boolean;
  /** Why that wait ended before they did. */
  unchecked?: string;
}

export type Step = [words: string, purpose: string];

/**
 * Prints how a request came out, and what to type next. `flags` are those that a later command
 * needs in order to find the same space.
 */
export function report(
  { index }: Scope,
  { request, stuck, unchecked, waited }: Outcome,
  flags: string,
): void {
  const { result, question, state } = request;
  const artifact = result && index.artifact(result.uri);
  const review = result && index.review(result.uri);
  const said = result ?? question;
  const message = said && index.message(said.uri);
  const steps = artifact ? stepsAfter(artifact) : stepsFor(request);
  const next = commandsFor(steps, flags);
  const stopped = artifact?.fixUp?.stopped;
  const failed = artifact?.checksPassed === false || stopped !== undefined;
  const fault = artifact?.checksPassed === false ? "The checks failed" : "It is still faulty";
  const problem = unchecked ??
    (failed
      ? [fault, ...stopped ? fixUpNotes(artifact!) : []].join(", and ")
      : message || state === "done"
      ? undefined
      : obstacle(index, request) ?? stuck ?? "Stopped watching; the work goes on");

  if (state !== "done" || waited && (failed || unchecked)) {
    const stoppedWatching = interruptSignal().aborted;
    markFailed(problem ?? `The request is ${state}`, stoppedWatching ? "interrupted" : "failed");
  }
  const ref = result && formatRef(result);
  printResult({ state, ref, problem, request, artifact, review, message, next }, () => {
    if (artifact) return `\n${artifactPage(index, artifact)}`;
    if (review) return `\n${reviewPage(index, review)}`;
    const title = { parked: "The agent needs your reply", declined: "The agent declined" };
    return message &&
      `\n${page(section(title[state as keyof typeof title] ?? "Answer", [quoted(message.body)]))}`;
  });
  if (problem) notice(`${problem[0].toUpperCase()}${problem.slice(1).replace(/\.$/, "")}.`);
  printNext(next);
}

export function commandsFor(steps: Step[], flags: string): { command: string; purpose: string }[] {
  return steps.map(([words, purpose]) => ({ command: `radial ${words}${flags}`, purpose }));
}

export function printNext(next: ReturnType<typeof commandsFor>): void {
  if (next.length > 0) ["", "Next:"].forEach((line) => notice(line));
  const width = Math.max(...next.map(({ command }) => command.length));
  for (const { command, purpose } of next) notice(`  ${command.padEnd(width)}  # ${purpose}`);
}

function stepsAfter(artifact: ArtifactView): Step[] {
  const { id, commit, goal, unchanged, prev, checksPassed, checksPending } = artifact;
  const revise: Step = [`run --revise ${id} "what to change"`, "ask for another version"];
  const approve: Step = [`review post ${id} --verdict approve`, "approve it"];
  const look: Step[] = [[`artifact diff ${id}`, "read its code"], [
    `artifact checkout ${id}`,
    "try its branch",
  ]];
  if (checksPassed === false) {
    return [[`run --revise ${id}`, "have the failure fixed"], [
      `artifact recheck ${id}`,
      "run the checks again",
    ], ...look];
  }
  if (checksPending) {
    return [
      [`run --follow ${shortId(artifact.request.uri)}`, "wait for its checks"],
      ...look,
      revise,
    ];
  }
  if (commit) return [...look, revise, approve, [`artifact merge ${id}`, "then merge it"]];
  if (!goal || unchanged && !prev) return [approve, revise];
  if (artifact.tasks) {
    const whole: Step = [`run --implement ${id}`, "or have it implemented in one piece"];
    return [[approve[0], "approve it, which starts its tasks"], whole, revise];
  }
  return [[`run --implement ${id}`, "approve it, and have it implemented"], revise, approve];
}

export function stepsFor({ id, state, question }: RequestView): Step[] {
  const retract: Step = [`request retract ${id}`, "withdraw the request, which stops its turn"];
  if (state === "parked" && question) {
    return [[`run --reply ${shortId(question.uri)} "your reply"`, "reply, and go on"], retract];
  }
  return ["open", "waiting"].includes(state) ? [[`run --follow ${id}`, "watch it"], retract] : [];
}
