import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { RadialError } from "../../../core/errors.ts";
import { reasonIn } from "../../../core/git/run.ts";
import type { Mirror } from "../../git/mirror.ts";
import { pushBranch } from "../../git/push.ts";
import type { Remote } from "../../git/remote.ts";
import { scratchDirectory } from "../../remove-tree.ts";
import type { LfsServer } from "./lfs.ts";
import {
  checkHolds,
  checkNothingDiscarded,
  checkSigned,
  checkWorkflows,
  type PushRules,
} from "./policy.ts";
import { isZero, type RefUpdate } from "./protocol.ts";

export const MAX_PUSH_BYTES = 512 * 1024 * 1024;

export interface PushTarget extends PushRules {
  remote(signal: AbortSignal): Promise<Remote>;
  /** The head of the base as of the last fetch, or of what has taken its place. */
  baseTip(): string;
}

export interface Push {
  update: RefUpdate;
  pack: AsyncIterable<Uint8Array>;
  /** The commits that this turn has brought to the remote. A successful push adds to it. */
  pushed: Set<string>;
  lfs: LfsServer;
}

/**
 * Checks a push and repeats it to the real remote. Its objects stay in a directory of their own:
 * the mirror learns of them only by fetching what the remote accepted.
 */
export async function forwardPush(
  mirror: Mirror,
  target: PushTarget,
  { update, pack, pushed, lfs }: Push,
  signal: AbortSignal,
): Promise<void> {
  const snapshot = await mirror.refresh(signal);
  const old = snapshot.branches.get(target.branch);
  if (old !== (isZero(update.from) ? undefined : update.from)) {
    throw new RadialError("the branch has moved: fetch, and build on top of it");
  }
  const baseTip = target.baseTip();
  await using quarantine = await scratchDirectory(join(mirror.scratch, "push-"));
  await mkdir(join(quarantine.path, "pack"));
  const objects = mirror.writingTo(quarantine.path);
  const options = { env: objects, signal };
  const index = ["index-pack", "--stdin", "--fix-thin", "--strict"];
  await mirror.git([...index, `--max-input-size=${MAX_PUSH_BYTES}`], { ...options, input: pack });
  const tip = update.to;
  if ((await mirror.tryGit(["cat-file", "-t", tip], options)).stdout !== "commit\n") {
    throw new RadialError("a branch must point at a commit");
  }
  const candidate = { mirror, options, old, tip, baseTip, pushed };
  await checkNothingDiscarded(candidate, target);
  await checkWorkflows(candidate, target);
  await checkSigned(candidate, target);
  const added = await mirror.git(["rev-list", tip, "--not", "--all", "--"], options);

  const remote = await target.remote(signal);
  await lfs.forward(tip, options, remote);
  checkHolds(target);
  const move = { branch: target.branch, from: old, to: tip, objects };
  const { code, stdout, stderr } = await pushBranch(mirror, remote, move, signal);
  if (code !== 0) {
    const verdict = /^!\t.*\t(.*)$/m.exec(stdout)?.[1] ?? "";
    throw new RadialError(
      `the remote refused: ${verdict} ${remarksIn(stderr) || reasonIn(stderr)}`,
    );
  }
  for (const commit of added.split("\n")) pushed.add(commit);
}

/** What the remote itself said. GitHub names the broken rule first, and ends with links and blanks. */
function remarksIn(stderr: string): string {
  return [...stderr.matchAll(/^remote: (.*)$/gm)]
    .map(([, line]) => line.replace(/[\s—]+/g, " ").trim())
    .filter((line) => line !== "" && !line.startsWith("Resolving deltas")).join("; ");
}
