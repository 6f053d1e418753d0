// Whatever can be refused is checked before anything is stored.
import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startingLock } from "../../core/checkout-space.ts";
import { notice, wantsJson } from "../../core/command/output.ts";
import { ControlClient, NoDaemonError } from "../../core/control/client.ts";
import type { DaemonStatus } from "../../core/control/types.ts";
import { dataDirectory } from "../../core/data-dir.ts";
import { RadialError } from "../../core/errors.ts";
import { currentCheckout, hasUncommittedChanges } from "../../core/git/checkout.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { tryLock, waitForLock } from "../../core/lock.ts";
import { Workspace } from "../../core/workspace.ts";
import { ConfigFile, configPath } from "../config/file.ts";
import { createLog, type Log } from "../log.ts";
import { runDaemon } from "../run.ts";
import type { Shutdown } from "../signals.ts";
import { type AgentChoice, chooseAgent } from "./agent.ts";
import { ensureImage } from "./image.ts";
import { type Settled, settleSpace } from "./space.ts";
import { welcome } from "./welcome.ts";

const POLL_MS = 50;
/** How long a running daemon has to take up a space that was added to its configuration. */
const JOIN_TIMEOUT_MS = 30_000;

export interface UpOptions extends AgentChoice {
  config?: string;
  dataDir?: string;
}

/** Serves the current checkout until stopped, or hands it to the daemon that is running. */
export async function up(options: UpOptions, signals: Shutdown): Promise<void> {
  const { drain } = signals;
  const dataDir = dataDirectory();
  const checkout = await currentCheckout();
  const root = parseGitUrl(checkout.root).url;
  using starting = new DisposableStack();
  starting.use(await lockStart(dataDir, drain));

  // A file that was named must exist, or a typo would silently drop the limits in it.
  const file = await ConfigFile.open(configPath(options.config), { create: !options.config });
  const control = new ControlClient(dataDir);
  const joined = await control.running();
  if (!joined) {
    await chooseAgent(file, options, dataDir);
    await ensureImage(file.config.run, drain);
  } else {
    await checkJoinable(control, file, options);
  }
  const place = await settle(dataDir, file, root);

  const announce = async (signal: AbortSignal): Promise<void> => {
    const dirty = await hasUncommittedChanges(checkout);
    const status = await untilServed(control, place.space.uri, signal);
    starting.dispose();
    const named = options.dataDir && dataDir;
    welcome({ ...place, checkout, dirty, status, joined, config: file.path, dataDir: named });
  };
  if (joined) {
    return await announce(AbortSignal.any([drain, AbortSignal.timeout(JOIN_TIMEOUT_MS)]))
      .catch((error) => {
        throw drain.aborted || error.name !== "AbortError" ? error : new RadialError(
          `the running daemon has not taken up this checkout from ${file.path}; ` +
            "stop it, and run `radiald up` again",
        );
      });
  }

  const { config, path: configFile } = file;
  const full = createLog(wantsJson() ? "json" : config.run.logs.format);
  // The welcome says what the start-up lines would.
  const log: Log = { ...full, info: (...line) => starting.disposed && full.info(...line) };
  const ended = new AbortController();
  announce(ended.signal).catch((error) => ended.signal.aborted || full.warn(error.message));
  await runDaemon(config, { ...signals, dataDir, configFile, log }).finally(() => ended.abort());
}

async function lockStart(dataDir: string, signal: AbortSignal): Promise<Disposable> {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const path = startingLock(dataDir);
  const lock = tryLock(path);
  if (lock) return lock;
  notice("Waiting for any other `radiald up` to finish starting.");
  return await waitForLock(path, signal);
}

async function checkJoinable(
  control: ControlClient,
  file: ConfigFile,
  { harness, model }: AgentChoice,
): Promise<void> {
  const { pid, state, profiles } = await control.status();
  const same = profiles.map(({ name }) => name).join() === Object.keys(file.config.profiles).join();
  const obstacle = state === "draining"
    ? "is shutting down; wait for it"
    : (harness ?? model) !== undefined
    ? "keeps its harness and model; stop it first"
    : same
    ? undefined
    : `has other profiles than ${file.path}; stop it first, or name its file with --config`;
  if (obstacle) throw new RadialError(`the daemon that is running (pid ${pid}) ${obstacle}`);
}

async function settle(dataDir: string, file: ConfigFile, root: string): Promise<Settled> {
  const workspace = new Workspace(dataDir);
  try {
    const place = await settleSpace(workspace, file, root);
    await file.save();
    return place;
  } finally {
    await workspace.close();
  }
}

async function untilServed(
  control: ControlClient,
  space: string,
  signal: AbortSignal,
): Promise<DaemonStatus> {
  for (;; await sleep(POLL_MS, undefined, { signal })) {
    const status = await control.status().catch((error) => {
      if (!(error instanceof NoDaemonError)) throw error;
    });
    if (status?.spaces.some(({ uri, ready }) => uri === space && ready)) return status;
  }
}
