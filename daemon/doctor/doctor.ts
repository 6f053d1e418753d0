import process from "node:process";
import { ControlClient } from "../../core/control/client.ts";
import type { Diagnosis } from "../../core/control/types.ts";
import { messageOf } from "../../core/errors.ts";
import { configPath, loadConfig } from "../config/file.ts";
import { Environments } from "../environment/environments.ts";
import { openProfile } from "../profiles.ts";
import { openRunner } from "../runner/registry.ts";
import type { Runner } from "../runner/runner.ts";
import { commandWorkspace } from "../setup/workspace.ts";
import { diagnose } from "./checks.ts";

/** Asks the running daemon, whose environment may not be this shell's, or else plays its part. */
export async function doctor(flag: string | undefined, signal: AbortSignal): Promise<Diagnosis[]> {
  const { env } = process;
  const configFile = configPath(flag);
  const workspace = commandWorkspace();
  const dataDir = workspace.directory;
  const client = new ControlClient(dataDir);
  if (await client.running()) {
    const found = await client.doctor(flag ? configFile : undefined, signal);
    if (found.length > 0) return found;
  }
  let opened: Promise<Runner> | undefined;
  let shared: Promise<Environments> | undefined;
  try {
    const config = await loadConfig(configFile);
    const settings = { ...config.run, sandbox: { ...config.run.sandbox, warm: 0 } };
    const quiet = (): void => {};
    const runner = (): Promise<Runner> => opened ??= openRunner({ settings, dataDir, log: quiet });
    const log = { info: quiet, warn: quiet };
    return await diagnose({
      config,
      configFile,
      workspace,
      env,
      runner,
      environments: () =>
        shared ??= runner().then((runner) =>
          new Environments({ settings, dataDir, runner, env, log, guest: true })
        ),
      profile: (name) => openProfile(name, config, workspace, { env }),
    }, signal);
  } catch (error) {
    signal.throwIfAborted();
    return [{ check: "config", ok: false, detail: messageOf(error) }];
  } finally {
    await (await shared?.catch(() => undefined))?.close();
    await (await opened?.catch(() => undefined))?.close();
  }
}
