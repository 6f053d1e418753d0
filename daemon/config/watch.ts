import { unwatchFile, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../log.ts";
import { loadConfig } from "./file.ts";
import type { RunSettings } from "./schema.ts";

const INTERVAL_MS = 1000;

/** Keeps `settings.repos` as the file has it, so that `radiald allow` needs no restart. */
export function watchRepos(
  path: string,
  { settings, log }: { settings: RunSettings; log: Log },
  onChange: () => void,
): () => void {
  const reload = async (): Promise<void> => {
    try {
      const { run } = await loadConfig(path);
      if (!isDeepStrictEqual({ ...run, repos: [] }, { ...settings, repos: [] })) {
        log.warn(`${path} has changed; all but run.repos takes effect at the next start`);
      }
      if (isDeepStrictEqual(run.repos, settings.repos)) return;
      settings.repos = run.repos;
      log.info(`run.repos now has ${run.repos.length} entries`);
      onChange();
    } catch (error) {
      log.warn(`Ignoring the change: ${messageOf(error)}`);
    }
  };
  watchFile(path, { interval: INTERVAL_MS }, reload);
  return () => unwatchFile(path, reload);
}
