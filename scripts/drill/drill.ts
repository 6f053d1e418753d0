import { until } from "../../rig/until.ts";
import { stepClock } from "./clock.ts";
import { differingDigests } from "./digests.ts";
import { strikeAll } from "./faults.ts";
import { idleOrphans } from "./orphans.ts";
import { LEASE_MS, type Plan } from "./plan.ts";
import { fileAll } from "./requests.ts";
import type { Stage } from "./stage.ts";

/** Recovery has failed once nothing has been written for this long. */
const STALL_MS = 2 * LEASE_MS;
const SETTLE_TIMEOUT_MS = 3_600_000;
const CLEANUP_TIMEOUT_MS = 30_000;

/** Carries out a plan, lets the daemons recover, and stops them. */
export async function runDrill(stage: Stage, plan: Plan): Promise<void> {
  const { observed, sites, say } = stage;
  await Promise.all([fileAll(stage, plan.requests), strikeAll(stage, plan.faults)]);
  await settle(stage);
  observed.clock.push(...await stepClock(stage, plan.step));
  await settle(stage);
  await until(async () => (observed.orphans = await idleOrphans(stage)).length === 0, {
    timeoutMs: CLEANUP_TIMEOUT_MS,
  }).catch(() => {});
  await Promise.all(sites.map((site) => site.stop("SIGTERM")));
  say("the daemons have stopped");
}

/** Waits until no work is left and every replica has all of it, or progress ends. */
export async function settle(stage: Stage): Promise<void> {
  const spaces = Object.values(stage.spaces);
  let progress = { seq: 0, at: performance.now() };
  await until(async () => {
    await stage.spaces.public.bus.sync();
    const seq = spaces.reduce((sum, { bus }) => sum + bus.replica.seq(), 0);
    if (seq !== progress.seq) progress = { seq, at: performance.now() };
    const left = await unfinished(stage);
    if (left.length > 0 && performance.now() < progress.at + STALL_MS) return false;
    stage.observed.recovery.push(...left);
    return true;
  }, { what: "the daemons to finish", timeoutMs: SETTLE_TIMEOUT_MS });
  stage.say("settled");
}

async function unfinished(stage: Stage): Promise<string[]> {
  const left = Object.values(stage.spaces).flatMap(({ index }) => [
    ...index.requests({ states: ["open"] }).map(({ uri }) => `${uri} is still open`),
    ...(["review", "checks"] as const)
      .flatMap((need) => index.needing(need).map(({ uri }) => `${uri} never got its ${need}`)),
    ...index.needing("observation").filter(({ pull }) => !pull)
      .map(({ uri }) => `the pull request of ${uri} was never observed`),
  ]);
  for (const { name, operator } of stage.sites) {
    const status = await operator.control.status().catch(() => undefined);
    if (status?.state !== "running") left.push(`${name} is not running`);
    if (!status) continue;
    const { turns, checks, outbox, faults, waiting } = status;
    left.push(
      ...turns.map(({ id, state }) => `${name} has turn ${id} ${state}`),
      ...checks.map((uri) => `${name} is checking ${uri}`),
      ...outbox > 0 ? [`${name} has ${outbox} unwritten`] : [],
      ...faults.map((fault) => `${name} says: ${fault}`),
      ...waiting.map(({ request, reason }) => `${name} leaves ${request}: ${reason}`),
    );
  }
  return left.length > 0 ? left : await differingDigests(stage);
}
