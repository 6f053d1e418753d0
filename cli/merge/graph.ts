// Merges a goal's tasks in order, waiting between merges for the rest to be updated and checked.
import { closeGoal } from "../../core/actions/goal.ts";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { notice, printResult, progress } from "../../core/command/output.ts";
import { RadialError } from "../../core/errors.ts";
import { allowanceFor, nextAsk } from "../../core/fold/allowance.ts";
import { stackObstacle } from "../../core/fold/standing.ts";
import type { ArtifactView } from "../../core/fold/views.ts";
import { follow } from "../../core/follow.ts";
import { type GraphNode, graphOf, isOver, type TaskState } from "../../core/operations/graph.ts";
import { readArtifact, readGoal } from "../../core/operations/resolve.ts";
import { safeLine } from "../../core/text/terminal.ts";
import { openForWriting } from "../scope.ts";
import { type MergeFlags, methodOf } from "./command.ts";
import { ConflictError } from "./landing.ts";
import { merge, type Merged } from "./merge.ts";

const MOVING: TaskState[] = ["queued", "running", "checking", "updating"];

const describe = ({ key, id, state }: GraphNode): string => safeLine(`${key ?? id} (${state})`);

export async function mergeGraphCommand(
  name: string,
  flags: MergeFlags & { unreviewed?: boolean; timeout?: number },
): Promise<void> {
  const scope = await openForWriting(flags, name);
  const { index, bus, warn } = scope;
  const { uri, goal } = readGoal(index, name);
  const tasks = (): GraphNode[] => graphOf(scope, index.target(uri)!);
  const left = (): GraphNode[] => tasks().filter((node) => !node.elsewhere && !isOver(node));
  if (tasks().length === 0) {
    throw new RadialError(`the goal ${goal.id} has no tasks; use \`radial artifact merge\``);
  }
  const deadline = flags.timeout === undefined ? [] : [AbortSignal.timeout(flags.timeout)];
  const signal = AbortSignal.any([interruptSignal(), ...deadline]);
  const options = { ...flags, method: methodOf(flags), force: false, closeGoal: () => false };
  /** The commits that would not merge. A daemon sees that too, and has an agent resolve it. */
  const conflicting = new Set<string | undefined>();
  const willBeUpdated = ({ unit, target }: ArtifactView): boolean =>
    nextAsk(allowanceFor(index.target(target)!, { uri: unit }, "update"), {}) !== undefined;

  /** The next version to merge, or `null` if nothing more will happen without a person. */
  const next = (): ArtifactView | null | undefined => {
    const heads = left()
      .filter(({ state }) => state === "approved" || flags.unreviewed && state === "review")
      .map(({ artifact }) => readArtifact(index, artifact!)).filter((it) =>
        it.commit && !stackObstacle(it)
      );
    const ready = heads.find(({ commit }) => !conflicting.has(commit));
    if (ready) return ready;
    if (!tasks().some(({ state }) => MOVING.includes(state)) && !heads.some(willBeUpdated)) {
      return null;
    }
    progress(`Waiting for ${left().map(describe).join(", ")}`);
  };

  const merged: Merged[] = [];
  for (let head; (head = await follow(bus, { signal, warn }, next));) {
    try {
      const result = await merge(scope, {
        ...options,
        artifact: head.uri,
        deleteBranch: () => false,
      });
      merged.push(result);
      notice(safeLine(`Merged ${head.id} into ${result.into}: ${head.title}`));
      result.warnings.forEach(warn);
      if (result.warnings.length > 0) break;
    } catch (error) {
      if (!(error instanceof ConflictError)) throw error;
      conflicting.add(head.commit);
      notice(`${head.id} no longer merges cleanly.`);
    }
  }
  interruptSignal().throwIfAborted();
  for (const { artifact, state, elsewhere } of flags.deleteBranch ? tasks() : []) {
    if (state !== "merged" || elsewhere) continue;
    const tidied = await merge(scope, {
      ...options,
      artifact: artifact!,
      deleteBranch: () => true,
    });
    tidied.warnings.forEach(warn);
  }
  if (left().length > 0) {
    const approval = left().some(({ state }) => state === "review") && !flags.unreviewed;
    throw new RadialError(
      `${signal.aborted ? "timed out, and " : ""}these tasks are not merged: ` +
        `${left().map(describe).join(", ")}; see \`radial goal show ${goal.id}\`` +
        (approval ? ", and approve them or give --unreviewed" : ""),
    );
  }
  if (flags.closeGoal && goal.state === "live") {
    await closeGoal(scope, { goal: uri, disposition: "completed" });
    notice("Closed the goal.");
  }
  if (merged.length === 0) notice("No task is left to merge.");
  printResult({ goal: uri, merged }, () => undefined);
}
