// From a written request to a running harness, against a shallow clone and a cold container.
import process from "node:process";
import { createGoal } from "../../core/actions/goal.ts";
import { createRequest } from "../../core/actions/request.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { type GitServer, startGitServer } from "../../rig/git.ts";
import { until } from "../../rig/until.ts";
import { createSample, timeColdStarts } from "./dispatch-repository.ts";
import { HARNESS, openSite, type Site, type Start } from "./dispatch-site.ts";
import { type BenchOptions, type Figure, figure, interleave, median } from "./figure.ts";
import { instantImage } from "./instant-image.ts";

interface Size {
  files: number;
  /** Samples of each kind of warm start, and of first turns. */
  runs: number;
  firstRuns: number;
  queued: number;
  /** Cold starts timed before the queue, and as many again after it. */
  cold: number;
}

const FULL: Size[] = [
  { files: 3000, runs: 7, firstRuns: 5, queued: 200, cold: 8 },
  { files: 30_000, runs: 3, firstRuns: 2, queued: 200, cold: 2 },
];
const QUICK: Size[] = [{ files: 3000, runs: 3, firstRuns: 2, queued: 30, cold: 4 }];
const REQUESTS_PER_GOAL = 10;
const QUEUE_TIMEOUT_MS = 1_800_000;
const MINUTE = 60_000;

/** From the first acknowledged request to the last recorded result. */
async function timeQueue({ near, operator }: Site, goal: string, count: number): Promise<number> {
  const { index } = near.bus.replica;
  const { project } = index.target(goal)!.goal!;
  const goals: string[] = [];
  while (goals.length * REQUESTS_PER_GOAL < count) {
    goals.push((await createGoal(near, { project, title: "Goal" })).uri);
  }
  let began: number | undefined;
  const requests: string[] = [];
  for (let n = 0; n < count; n++) {
    const input = { target: goals[n % goals.length], type: "plan", assignee: operator.did };
    requests.push((await createRequest(near, input)).uri);
    began ??= performance.now();
  }
  for (const uri of requests) {
    await until(() => index.request(uri)?.state === "done", {
      what: () => `the queue to empty:\n${operator.daemon.output}`,
      timeoutMs: QUEUE_TIMEOUT_MS,
    });
  }
  return performance.now() - began!;
}

async function measure(server: GitServer, image: string, size: Size): Promise<Figure[]> {
  const { files, runs, firstRuns, queued } = size;
  const progress = (step: string): boolean => process.stderr.write(`${files} files: ${step}\n`);
  const sample = await createSample(server, files);
  const twins = await Promise.all(Array.from({ length: firstRuns }, sample.twin));
  await using site = await openSite(image, [sample.url, ...twins]);
  const { operator, rival, near, far } = site;
  const { goal: target } = await site.addProject(sample.url);
  await Promise.all([operator.start(), rival.start()]);
  await site.settle();
  await far.bus.sync();

  const open = { target, type: "plan" };
  const assigned = { ...open, assignee: operator.did };
  const settled = async (start: Promise<Start>): Promise<number> => {
    const { ms } = await start;
    await site.settle();
    return ms;
  };
  const cold = (): Promise<number> => timeColdStarts(sample.url, image);
  const wakeUps: number[] = [];
  progress("warm starts");
  const warm = await interleave({
    cold,
    assigned: () => settled(site.ask(near, assigned)),
    writable: () => settled(site.ask(near, { ...assigned, type: "implementation" })),
    open: () => settled(site.ask(near, open)),
    far: () => settled(site.ask(far, open).then((start) => (wakeUps.push(start.wakeMs), start))),
  }, { runs, warmUp: 0 });
  await rival.stop();

  progress("a queue");
  const { concurrency } = parseConfig(JSON.parse(Deno.readTextFileSync(operator.configFile))).run;
  const batch = { count: size.cold, concurrency };
  let coldMs = await timeColdStarts(sample.url, image, batch);
  const queueMs = await timeQueue(site, target, queued);
  await site.settle();
  coldMs += await timeColdStarts(sample.url, image, batch);

  progress("first turns");
  const first = await interleave({
    cold,
    // From the project's own record, since a daemon starts to fetch as soon as it sees that.
    async turn() {
      const { goal, at } = await site.addProject(twins.pop()!);
      return settled(site.ask(near, { ...assigned, target: goal }, at));
    },
  }, { runs: firstRuns, warmUp: 0 });

  const row = (name: string, value: number[], baseline: number[] | number, atMost: number) =>
    figure({ name: `${name}, ${files} files`, value, baseline, unit: "ms", atMost });
  const wakeMs = Math.round(median(wakeUps));
  return [
    row("assigned request to harness", warm.assigned, warm.cold, 0.25),
    row("assigned implementation to harness", warm.writable, warm.cold, 0.25),
    row("open request with a rival", warm.open, warm.cold, 0.5),
    row("the same from another machine", warm.far, median(warm.cold) * 0.5 + wakeMs, 1),
    row("first turn on a project", first.turn, first.cold, 1.5),
    figure({
      name: `${queued} queued requests, ${files} files`,
      value: queued / queueMs * MINUTE,
      baseline: 2 * size.cold / coldMs * MINUTE,
      unit: "turns/min",
      atLeast: 3,
    }),
  ];
}

export default async function ({ quick }: BenchOptions): Promise<Figure[]> {
  await using server = await startGitServer();
  const image = await instantImage(HARNESS);
  const figures: Figure[] = [];
  for (const size of quick ? QUICK : FULL) figures.push(...await measure(server, image, size));
  return figures;
}
