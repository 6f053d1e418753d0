// Each fault strikes, lasts until `over` resolves, and is then put right as an operator would.
import { setTimeout as sleep } from "node:timers/promises";
import { type PasswordProfile, Profiles } from "../../core/identity/profiles.ts";
import { OPERATOR_PROFILE } from "../../rig/operator.ts";
import { until } from "../../rig/until.ts";
import type { Fault } from "./plan.ts";
import type { Site } from "./site.ts";
import type { Stage } from "./stage.ts";

type Strike = (stage: Stage, site: Site, forMs: number) => Promise<void>;

const STRIKES: Record<Fault["kind"], Strike> = {
  async kill(_, site, forMs): Promise<void> {
    await site.stop("SIGKILL");
    await sleep(forMs);
    site.start();
  },
  async pds({ pds }, _, forMs): Promise<void> {
    await pds.stop();
    await sleep(forMs);
    await pds.start();
  },
  async engine({ engine }, _, forMs): Promise<void> {
    await engine.stop();
    await sleep(forMs);
    await engine.start();
  },
  async partition(_, { host }, forMs): Promise<void> {
    await host.partition();
    await sleep(forMs);
    await host.heal();
  },
  disk: (_, site, forMs) => site.fillDisk(sleep(forMs)),
  expire: (stage, site) => expire(stage, site, ["accessJwt"]),
  async revoke(stage, site, forMs): Promise<void> {
    await expire(stage, site, ["accessJwt", "refreshJwt"]);
    await sleep(forMs);
    // Another fault may keep the operator from logging in for a while.
    await until(() => site.machine.login(site.operator.account, OPERATOR_PROFILE).then(() => true));
  },
};

async function expire(
  { pds }: Stage,
  site: Site,
  tokens: ("accessJwt" | "refreshJwt")[],
): Promise<void> {
  const profiles = new Profiles(site.machine.dataDir);
  await until(() =>
    profiles.update(OPERATOR_PROFILE, () => {
      const session = profiles.get(OPERATOR_PROFILE) as PasswordProfile;
      for (const token of tokens) session[token] = pds.expire(session[token]);
      return Promise.resolve(session);
    })
  );
}

/** Faults of one kind wait for each other. Those of different kinds overlap. */
export async function strikeAll(stage: Stage, faults: Fault[]): Promise<void> {
  const began = performance.now();
  await Promise.all([...Map.groupBy(faults, ({ kind }) => kind).values()].map(async (series) => {
    for (const { kind, atMs, victim, forMs } of series) {
      await sleep(Math.max(0, began + atMs - performance.now()));
      const site = stage.sites[victim];
      const name = kind === "pds" || kind === "engine" ? kind : `${kind}, ${site.name}`;
      stage.say(`fault: ${name}`);
      await STRIKES[kind](stage, site, forMs);
      if (kind !== "expire") stage.say(`over: ${name}`);
    }
  }));
}
