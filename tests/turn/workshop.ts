import process from "node:process";
import { draftReceipt } from "../../core/actions/steer.ts";
import { write } from "../../core/actions/write.ts";
import type { RequestView } from "../../core/fold/views.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { Environments } from "../../daemon/environment/environments.ts";
import { openRepositories } from "../../daemon/forge/repositories.ts";
import type { Harness } from "../../daemon/harness/harness.ts";
import type { TurnEvent, TurnJob, TurnLimits } from "../../daemon/turn/job.ts";
import { runTurn } from "../../daemon/turn/run.ts";
import { AMPLE } from "../harness/site.ts";
import { createRepository } from "../../rig/git.ts";
import { provideHarness } from "../../rig/harnesses.ts";
import { type Files, tempDir } from "../../rig/temp.ts";
import { never, testRunner } from "../../rig/runner.ts";
import { BOT, createTeam } from "./team.ts";

export interface TurnOptions extends Partial<Omit<TurnJob, "limits">> {
  limits?: Partial<TurnLimits>;
  signal?: AbortSignal;
}

/** A team whose project is a real repository, with the real runner and forge to run turns on it. */
export async function openWorkshop(
  files: Files = { "README.md": "Widget\n" },
  project = {},
  { run = {}, env = process.env } = {},
) {
  const remote = await createRepository(files);
  const team = await createTeam({ gitUrl: remote.path, ...project });
  const runner = await testRunner({}, tempDir(), { env });
  const space = { uri: team.replica.space, private: true };
  const repos = [{ space: space.uri, url: remote.path, publish: false, workflows: false }];
  const repositories = openRepositories({
    settings: { repos, forges: {}, credentials: "broker" },
    dataDir: runner.dataDir,
    owner: runner.owner,
    env: { PATH: process.env.PATH, HOME: tempDir() },
    log: (line) => runner.logged.push(line),
  });
  const repository = await repositories.open(space, team.project, never);
  const settings = { ...parseConfig({ run }).run, repos };
  const say = (line: string) => runner.logged.push(line);
  const log = { info: say, warn: say };
  const environments = new Environments({ settings, dataDir: runner.dataDir, runner, env, log });
  const place = { space: space.uri, repository, runner, environments };

  /** Runs a turn and waits for its sandbox to go. `log` is everything that it logged, as text. */
  async function turn(request: RequestView, harness: Harness, options: TurnOptions = {}) {
    const events: TurnEvent[] = [];
    await provideHarness(runner.dataDir, harness.name);
    const { cleaned, ...outcome } = await runTurn({
      ...place,
      index: team.index,
      request,
      actor: BOT,
      harness,
      confirmed: Promise.resolve(true),
      holds: () => true,
      submit: team.record,
      watch: (signal, look) => team.replica.watch(signal, look),
      acknowledge: (received) =>
        void write(team.bot, draftReceipt(team.index, BOT, { request, received })),
      ...options,
      log: (event) => (events.push(event), options.log?.(event)),
      limits: { timeoutMs: 180_000, silenceMs: 120_000, budget: AMPLE, ...options.limits },
    }, options.signal ?? never);
    await cleaned;
    const log = events.map((event) => Object.values(event).join(" ")).join("\n");
    return { outcome, events, log, describe: `${JSON.stringify(outcome)}\n${log}` };
  }

  return {
    ...team,
    remote,
    place,
    settings,
    turn,
    resultOf: (request: RequestView) => team.index.request(request.uri)!.result!,
    async [Symbol.asyncDispose]() {
      await environments.close();
      await Promise.all([repositories.close(), runner.close()]);
      team.replica.close();
    },
  };
}
