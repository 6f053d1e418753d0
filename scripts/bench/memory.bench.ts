// Whether a daemon grows as it works.
import { setTimeout as sleep } from "node:timers/promises";
import { createGoal } from "../../core/actions/goal.ts";
import { createRequest } from "../../core/actions/request.ts";
import { createAccount } from "../../rig/accounts.ts";
import { until } from "../../rig/until.ts";
import { openSite, residentMb, type Site } from "./daemon-site.ts";
import { type BenchOptions, type Figure, figure } from "./figure.ts";
import { instantImage } from "./instant-image.ts";

const TURNS_PER_GOAL = 10;
/** Before each reading, for the last sandboxes to go and the runtime to collect its garbage. */
const IDLE_MS = 20_000;

async function runTurns({ operator, founder, project }: Site, count: number): Promise<void> {
  const { index } = founder.bus.replica;
  for (let done = 0; done < count; done += TURNS_PER_GOAL) {
    const target = (await createGoal(founder, { project, title: "Goal" })).uri;
    for (let n = 0; n < TURNS_PER_GOAL; n++) {
      await createRequest(founder, { target, type: "plan", assignee: operator.did });
    }
    await until(() => index.requests({ target, states: ["done"] }).length === TURNS_PER_GOAL, {
      what: () => `turns to finish:\n${operator.daemon.output}`,
    });
  }
}

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  const [few, many] = quick ? [20, 60] : [200, 2000];
  await using site = await openSite(await createAccount("a"), await instantImage());
  await site.operator.start();
  const after = async (count: number): Promise<number> => {
    await runTurns(site, count);
    await sleep(IDLE_MS);
    return residentMb(site.operator);
  };
  const baseline = await after(few);
  const value = await after(many - few);
  const name = `resident memory after ${many} turns, against ${few}`;
  return [figure({ name, value, baseline, unit: "MB", atMost: 1.05 })];
}
