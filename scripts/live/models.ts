import process from "node:process";
import { ensureLocalIdentity } from "../../core/identity/local.ts";
import type { Workspace } from "../../core/workspace.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { imageFor } from "../../daemon/config/image.ts";
import type { RunSettings } from "../../daemon/config/schema.ts";
import { proveModel } from "../../daemon/doctor/sandbox.ts";
import { Environments } from "../../daemon/environment/environments.ts";
import { openProfile } from "../../daemon/profiles.ts";
import { openRunner } from "../../daemon/runner/registry.ts";
import { sidecarBinary } from "../../rig/sidecar.ts";
import type { Report } from "./report.ts";

/** The call that `radiald doctor` makes, with the credentials in this process's environment. */
export async function checkModels(
  report: Report,
  workspace: Workspace,
  harnesses: string[],
  run: RunSettings,
): Promise<void> {
  process.env.RADIAL_SIDECAR ||= await sidecarBinary();
  const dataDir = workspace.directory;
  await ensureLocalIdentity(dataDir, "model");
  const settings = { ...run, sandbox: { ...run.sandbox, warm: 0 } };
  for (const harness of harnesses) {
    await report.on(harness)("a sandbox gets an answer from the model", async (signal) => {
      const { profiles } = parseConfig({ profiles: { model: { harness } } });
      const config = { ...parseConfig({}), profiles, run: settings };
      const { program } = await openProfile("model", config, workspace, { env: process.env });
      const quiet = (): void => {};
      await using stack = new AsyncDisposableStack();
      const runner = await openRunner({ settings, dataDir, log: quiet });
      stack.defer(() => runner.close());
      const log = { info: quiet, warn: quiet };
      const environments = new Environments({ settings, dataDir, runner, env: process.env, log });
      stack.defer(() => environments.close());
      const place = { runner, image: imageFor(settings), dataDir, signal };
      return await proveModel(place, program, environments);
    });
  }
}
