// What a daemon costs when idle in a large space, across many turns, and to restart.
import { readFileSync } from "node:fs";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { createGoal } from "../../core/actions/goal.ts";
import { addMember } from "../../core/actions/member.ts";
import { createProject } from "../../core/actions/project.ts";
import { createRequest } from "../../core/actions/request.ts";
import { createSpace, newSpaceUri } from "../../core/actions/space.ts";
import type { ActionContext } from "../../core/actions/write.ts";
import { login } from "../../core/pds/login.ts";
import { Workspace } from "../../core/workspace.ts";
import { type Account, createAccount } from "../../rig/accounts.ts";
import { createRepository } from "../../rig/git.ts";
import { Machine } from "../../rig/machine.ts";
import { createOperator, type Operator } from "../../rig/operator.ts";
import { until } from "../../rig/until.ts";
import { generateCorpus, publishCorpus } from "./corpus.ts";
import { type BenchOptions, type Figure, figure, interleave } from "./figure.ts";
import { instantImage } from "./instant-image.ts";

const MEMBERS = 20;
/** Of /proc's CPU times. */
const TICKS_PER_SECOND = 100;
const TURNS_PER_GOAL = 10;
const MANY = { turns: 100_000 };

interface Site extends AsyncDisposable {
  operator: Operator;
  founder: ActionContext;
  project: string;
}

/** An operator on the founder's machine, in a space that is published already or else made now. */
async function openSite(account: Account, image: string, published?: string): Promise<Site> {
  const machine = new Machine();
  const workspace = new Workspace(machine.dataDir);
  const { handle: identifier, password } = account;
  await login(workspace, { profile: "founder", identifier, password });
  const space = published ?? newSpaceUri(account.did);
  const founder = { bus: await workspace.bus(space), actor: workspace.profiles.actor("founder") };
  await (published ? founder.bus.sync() : createSpace(founder, { name: "Empty" }));
  const gitUrl = (await createRepository({ "README.md": "A sample.\n" })).path;
  const project = (await createProject(founder, { name: "bench", gitUrl })).uri;
  const operator = await createOperator({
    space,
    machine,
    grant: (did) => addMember(founder, { did, kind: "agent", role: "member" }),
    repos: [gitUrl],
    types: ["plan"],
    env: { ANTHROPIC_API_KEY: "made-up-key" },
    run: { image, limits: { day: MANY, requester: MANY } },
  });
  const close = (): Promise<void> => operator.stop().then(() => workspace.close());
  return { operator, founder, project, [Symbol.asyncDispose]: close };
}

function cpuSeconds({ daemon }: Operator): number {
  const fields = readFileSync(`/proc/${daemon.pid}/stat`, "utf8").split(") ")[1].split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
}

function residentMb({ daemon }: Operator): number {
  const status = readFileSync(`/proc/${daemon.pid}/status`, "utf8");
  return Number(/VmRSS:\s*(\d+)/.exec(status)![1]) * 1024 / 1e6;
}

/** From starting the process to the time on its `ready` line. */
async function restart({ operator }: Site): Promise<number> {
  const began = Date.now();
  await operator.start();
  const [, time] = await operator.daemon.waitFor(/(\S+) info The daemon is ready/);
  await operator.stop();
  return Date.parse(time) - began;
}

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
  const [records, turns, idleMs] = quick ? [5000, 30, 20_000] : [100_000, 500, 120_000];
  const accounts: Account[] = [];
  while (accounts.length < MEMBERS - 1) {
    accounts.push(await createAccount(accounts.length % 2 ? "a" : "b"));
  }
  const corpus = generateCorpus({ records, members: accounts.map(({ did }) => did) });
  process.stderr.write(`publishing ${records} records\n`);
  await publishCorpus(corpus, accounts);
  const image = await instantImage();
  await using large = await openSite(accounts[0], image, corpus.space);
  await using empty = await openSite(await createAccount("a"), image);

  const restarts = await interleave(
    { large: () => restart(large), empty: () => restart(empty) },
    { runs: quick ? 3 : 10 },
  );
  const { operator } = large;
  await operator.start();
  await sleep(idleMs / 4);
  const before = cpuSeconds(operator);
  await sleep(idleMs);
  const cpu = (cpuSeconds(operator) - before) / (idleMs / 1000) * 100;
  const idle = residentMb(operator);

  const settledAfter = async (count: number): Promise<number> => {
    await runTurns(large, count);
    await sleep(idleMs / 4);
    return residentMb(operator);
  };
  const warm = await settledAfter(turns / 5);
  const later = await settledAfter(turns);
  const size = `${records} records, ${MEMBERS} members`;
  return [
    figure({ name: `idle daemon CPU, ${size}`, value: cpu, baseline: 1, unit: "%", atMost: 1 }),
    figure({
      name: `idle daemon memory, ${size}`,
      value: idle,
      baseline: 250,
      unit: "MB",
      atMost: 1,
    }),
    figure({
      name: `daemon memory after ${turns} more turns`,
      value: later,
      baseline: warm,
      unit: "MB",
      atMost: 1.1,
    }),
    figure({
      name: `daemon restart at ${records} records`,
      value: restarts.large,
      baseline: restarts.empty,
      unit: "ms",
      atMost: 2,
    }),
  ];
}
