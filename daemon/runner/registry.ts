import type { Runner } from "./runner.ts";
import type { RunnerOptions } from "./settings.ts";

const RUNNERS = {
  docker: async () => (await import("./docker/runner.ts")).openDockerRunner,
  kubernetes: async () => (await import("./kubernetes/runner.ts")).openKubernetesRunner,
};

/** Loads only the runner that the settings name, since each brings a large client. */
export async function openRunner(options: RunnerOptions): Promise<Runner> {
  const open = await RUNNERS[options.settings.runner]();
  return await open(options);
}
