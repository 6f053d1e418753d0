import { unwatchFile, watchFile } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../../core/errors.ts";
import { plural } from "../../core/text/plural.ts";
import type { Log } from "../log.ts";
import { loadConfig } from "./file.ts";
import type { Config, RunSettings } from "./schema.ts";

const INTERVAL_MS = 250;
/** The keys that a running daemon follows. */
export const LIVE_KEYS = ["repos", "forges", "allowedHosts", "egress"];

interface Reactions {
  onRepos(): void;
  onSpace(uri: string): Promise<void>;
  /** Told after each change what is left that a running daemon cannot follow, if anything. */
  onUnapplied(text: string | undefined): void;
}

/** Applies `LIVE_KEYS` and new private spaces, so that `allow` and `up` need no restart. */
export function watchRepos(
  path: string,
  { config, log }: { config: Config; log: Log },
  { onRepos, onSpace, onUnapplied }: Reactions,
): () => void {
  const settings = config.run;
  const report = (text: string | undefined): void => {
    if (text) log.warn(text);
    onUnapplied(text);
  };
  const reload = async (): Promise<void> => {
    try {
      const saved = await loadConfig(path);
      const { run } = saved;
      if (!isDeepStrictEqual(run.allowedHosts, settings.allowedHosts)) {
        log.info(`run.allowedHosts now has ${plural(run.allowedHosts.length, "host")}`);
      }
      const { allowedHosts, egress, forges } = run;
      const sameForges = isDeepStrictEqual(forges, settings.forges);
      Object.assign(settings, { allowedHosts, egress, forges });
      for (const uri of run.privateSpaces) {
        if (settings.privateSpaces.includes(uri)) continue;
        await onSpace(uri);
        log.info(`Now also working in ${uri}`);
      }
      const keys = needingRestart(config, saved).join(", ");
      report(keys ? `${path} has changed in ${keys}; restart the daemon to apply that` : undefined);
      if (sameForges && isDeepStrictEqual(run.repos, settings.repos)) return;
      settings.repos = run.repos;
      log.info(`run.repos now has ${plural(run.repos.length, "pair")}`);
      onRepos();
    } catch (error) {
      report(`Ignoring the change: ${messageOf(error)}`);
    }
  };
  watchFile(path, { interval: INTERVAL_MS }, reload);
  return () => unwatchFile(path, reload);
}

function needingRestart(running: Config, saved: Config): string[] {
  const keys = Object.keys({ ...running.run, ...saved.run }) as (keyof RunSettings)[];
  return [
    ...isDeepStrictEqual(running.profiles, saved.profiles) ? [] : ["profiles"],
    ...keys.filter((key) =>
      !LIVE_KEYS.includes(key) && !isDeepStrictEqual(running.run[key], saved.run[key])
    )
      .map((key) => `run.${key}`),
  ];
}
