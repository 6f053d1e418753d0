import { join } from "node:path";
import process from "node:process";
import type { Actor, Bus } from "../core/bus.ts";
import { readRequestLog } from "../core/control/request-log.ts";
import { RadialError } from "../core/errors.ts";
import { tryLock } from "../core/lock.ts";
import { keepNotifying } from "../core/notify/sender.ts";
import { Workspace } from "../core/workspace.ts";
import { judgeClock } from "./clock.ts";
import { allImages, imageFor } from "./config/image.ts";
import { type Config, typesIn } from "./config/schema.ts";
import { configuredSpaces } from "./config/spaces.ts";
import { watchRepos } from "./config/watch.ts";
import { LedgerControl } from "./control/control.ts";
import { serveMetrics } from "./control/metrics.ts";
import { type ControlOptions, serveControl } from "./control/server.ts";
import type { Profile } from "./dispatch/context.ts";
import { Dispatcher } from "./dispatch/dispatcher.ts";
import { Environments } from "./environment/environments.ts";
import { openRepositories } from "./forge/repositories.ts";
import { rescueAll } from "./kept/pack.ts";
import { KeptStore } from "./kept/store.ts";
import { daemonDirectory } from "./ledger/directory.ts";
import { Ledger } from "./ledger/ledger.ts";
import { createLog, type Log } from "./log.ts";
import { hostsOf, openProfile, type ProfileOptions } from "./profiles.ts";
import { openRunner } from "./runner/registry.ts";
import type { Shutdown } from "./signals.ts";
import { Standbys } from "./turn/standbys.ts";

export interface DaemonOptions extends Shutdown, Partial<ProfileOptions> {
  dataDir: string;
  /** The file that the configuration came from. Its repositories and new private spaces reload. */
  configFile?: string;
  log?: Log;
  /** Called once every space has been read and requests are being taken. */
  onReady?(): void;
}

/** Runs a daemon until it has shut down. Throws the remedy if it cannot start. */
export async function runDaemon(config: Config, options: DaemonOptions): Promise<void> {
  const { dataDir, configFile, drain, env = process.env } = options;
  const { run: settings } = config;
  const log = options.log ?? createLog(settings.logs.format);
  const trouble = (message: string): void => log.warn(message);

  await using opened = new AsyncDisposableStack();
  const own = <T extends { close(): unknown }>(resource: T): T =>
    opened.adopt(resource, async () => void await resource.close());
  if (!opened.use(tryLock(join(daemonDirectory(dataDir), "lock.db")))) {
    throw new RadialError(
      `another daemon is running on ${dataDir}; stop it, or give this one its own --data-dir`,
    );
  }
  const workspace = own(new Workspace(dataDir));
  const spaces = configuredSpaces(config, workspace);
  const profiles = new Map<string, Profile>();
  for (const name of Object.keys(config.profiles)) {
    profiles.set(name, await openProfile(name, config, workspace, { ...options, env }));
  }
  const ledger = own(new Ledger(dataDir));
  const runner = own(await openRunner({ settings, dataDir, log: trouble }));
  for (const image of allImages(settings)) await runner.inspect(image, drain);
  await runner.sweep(drain);
  runner.warm({ image: imageFor(settings), purpose: "turn" });
  const kept = new KeptStore({ dataDir, ...settings.kept, log: trouble });
  const rescuing = rescueAll({ store: kept, runner, image: imageFor(settings) });
  opened.defer(() => rescuing.then(() => kept.close()));
  const { owner } = runner;
  const buses: Bus[] = [];
  const agents = (): Actor[] =>
    [...profiles.values()].filter((profile) =>
      buses.some(({ replica: { space, index } }) =>
        typesIn(profile, space).some((type) => index.type(type)?.producesCode)
      )
    ).map(({ actor }) => actor);
  const repositories = own(
    openRepositories({ settings, dataDir, owner, agents, env, log: trouble }),
  );

  const carry = async (): Promise<void> => {
    const { serveSpaces } = await import("../core/private/endpoint/serve.ts");
    const actors = [...profiles.values()].map(({ actor }) => actor);
    const { relays, pollMs, privateAddressRefreshMs: addressRefreshMs } = settings;
    const actorsIn = (uri: string): Actor[] => settings.privateSpaces.includes(uri) ? actors : [];
    const sharedLog = settings.shareLogs ? readRequestLog.bind(undefined, dataDir) : undefined;
    const serving = { relays, pollMs, addressRefreshMs, actorsIn, sharedLog, log };
    opened.use(await serveSpaces(workspace, serving));
  };
  if (settings.privateSpaces.length > 0) await carry();
  buses.push(...await Promise.all(spaces.map((uri) => workspace.bus(uri))));
  const notify = (bus: Bus): void => {
    const stop = new AbortController();
    const notifying = keepNotifying(workspace, bus, { signal: stop.signal, warn: trouble });
    opened.defer(() => (stop.abort(), notifying));
  };
  buses.forEach(notify);
  const environments = own(new Environments({ settings, dataDir, runner, env, log }));
  void environments.keepHarnesses([...profiles.values()].map(({ program }) => program.source));
  const standbys = own(new Standbys(environments, trouble));
  const services = {
    settings,
    profiles,
    ledger,
    runner,
    repositories,
    environments,
    standbys,
    kept,
    log,
  };
  const dispatcher = new Dispatcher(services, buses, {
    ...options,
    judgeClock: (signal) => judgeClock(hostsOf(config, workspace), signal),
  });
  const control = new LedgerControl(ledger, dispatcher);
  const doctor: ControlOptions["doctor"] = async (file, signal) => {
    if (file !== undefined && file !== configFile) return [];
    const { diagnose } = await import("./doctor/checks.ts");
    return await diagnose({
      ...{ config, configFile, workspace, env },
      runner: () => Promise.resolve(runner),
      environments: () => Promise.resolve(environments),
      profile: (name) => Promise.resolve(profiles.get(name)!),
      status: () => control.status(),
    }, signal);
  };
  own(await serveControl(control, { dataDir, shared: settings.controlSocket, doctor }));
  if (settings.metrics) own(await serveMetrics(dispatcher, settings.metrics, log));
  if (configFile) {
    opened.defer(watchRepos(configFile, { config, log }, {
      onUnapplied: (text) => control.unapplied = text,
      onRepos: () => dispatcher.reopenProjects(),
      async onSpace(uri): Promise<void> {
        if (!workspace.isPrivate(uri)) {
          throw new RadialError(`${uri} is no private space held here`);
        }
        if (settings.privateSpaces.push(uri) === 1) await carry();
        const bus = await workspace.bus(uri);
        buses.push(bus);
        dispatcher.add(bus);
        notify(bus);
      },
    }));
  }

  for (const { name, actor, harness, model, program } of profiles.values()) {
    const running = model ? `${harness} (${model})` : harness;
    log.info(`Profile ${name} is ${actor.did}: ${running} with ${program.credentials.join(", ")}`);
  }
  await dispatcher.run();
  await opened.disposeAsync();
  log.info("The daemon has stopped");
}
