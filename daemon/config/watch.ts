import { unwatchFile, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../log.ts";
import { loadConfig } from "./file.ts";
import type { RunSettings } from "./schema.ts";

const INTERVAL_MS = 1000;

/** Applies `run.repos` and new private spaces, so that `allow` and `up` need no restart. */
export function watchRepos(
  path: string,
  { settings, log }: { settings: RunSettings; log: Log },
  { onRepos, onSpace }: { onRepos(): void; onSpace(uri: string): Promise<void> },
): () => void {
  const reload = async (): Promise<void> => {
    try {
      const { run } = await loadConfig(path);
      for (const uri of run.privateSpaces) {
        if (settings.privateSpaces.includes(uri)) continue;
        await onSpace(uri);
        log.info(`Now also working in ${uri}`);
      }
      if (!isDeepStrictEqual({ ...run, repos: [] }, { ...settings, repos: [] })) {
        log.warn(
          `${path} has changed; all but run.repos and new private spaces takes effect at the next start`,
        );
      }
      if (isDeepStrictEqual(run.repos, settings.repos)) return;
      settings.repos = run.repos;
      log.info(`run.repos now has ${run.repos.length} entries`);
      onRepos();
    } catch (error) {
      log.warn(`Ignoring the change: ${messageOf(error)}`);
    }
  };
  watchFile(path, { interval: INTERVAL_MS }, reload);
  return () => unwatchFile(path, reload);
}
