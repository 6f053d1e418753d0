import type { Runner } from "./runner.ts";
import type { RunnerOptions } from "./settings.ts";

type Open = (options: RunnerOptions) => Promise<Runner>;

const RUNNERS: Record<string, () => Promise<Open>> = {
  docker: async () => (await import("./docker/runner.ts")).openDockerRunner,
};

/** Loads only the runner that the settings name, since each brings a large client. */
export async function openRunner(options: RunnerOptions): Promise<Runner> {
  const open = await RUNNERS[options.settings.runner]();
  return await open(options);
}
