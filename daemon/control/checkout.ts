// `radiald turn checkout`. It reads the data directory itself, so it works with the daemon down.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { notice } from "../../core/command/output.ts";
import type { TurnView } from "../../core/control/types.ts";
import { dataDirectory } from "../../core/data-dir.ts";
import { RadialError } from "../../core/errors.ts";
import { tryLock } from "../../core/lock.ts";
import { configPath, loadConfig } from "../config/file.ts";
import { imageFor } from "../config/image.ts";
import type { RunSettings } from "../config/schema.ts";
import { type CheckedOut, checkOut } from "../kept/checkout.ts";
import { rescue } from "../kept/pack.ts";
import { KeptStore, type KeptTurn } from "../kept/store.ts";
import { daemonDirectory } from "../ledger/directory.ts";
import { Ledger } from "../ledger/ledger.ts";
import { openRunner } from "../runner/registry.ts";
import { LedgerControl } from "./control.ts";

const SWEEP_TIMEOUT_MS = 120_000;

export async function checkOutTurn(
  name: string,
  directory?: string,
): Promise<CheckedOut & { turn: number }> {
  const dataDir = dataDirectory();
  const { run: settings } = await loadConfig(configPath());
  const { id, endedAt } = findTurn(dataDir, name);
  const store = new KeptStore({ dataDir, ...settings.kept, log: notice });
  const kept = store.get(id);
  if (kept && (!endedAt || existsSync(kept.unpacked))) {
    using lock = tryLock(join(daemonDirectory(dataDir), "lock.db"));
    if (lock) await recover(store, kept, { dataDir, settings });
    else if (endedAt) throw new RadialError(`turn ${id} is being saved; try again in a moment`);
    else throw new RadialError(`turn ${id} is running; wait, or \`radiald turn cancel ${id}\``);
  }
  if (!kept || !existsSync(kept.bundles.work)) {
    throw new RadialError(
      `no work of turn ${id} is kept: it left nothing unpushed, or that has been removed ` +
        `(run.kept allows ${settings.kept.days} days and ${settings.kept.totalMb} MiB)`,
    );
  }
  return { turn: id, ...await checkOut(kept, directory ?? `turn-${id}`) };
}

function findTurn(dataDir: string, name: string): TurnView {
  const ledger = new Ledger(dataDir);
  try {
    return new LedgerControl(ledger).find(name);
  } finally {
    ledger.close();
  }
}

/** Does for one turn what the daemon's next start would do after a crash. */
async function recover(
  store: KeptStore,
  kept: KeptTurn,
  options: { dataDir: string; settings: RunSettings },
): Promise<void> {
  const runner = await openRunner({ ...options, log: notice });
  try {
    await runner.sweep(AbortSignal.timeout(SWEEP_TIMEOUT_MS));
    await rescue({ store, runner, image: imageFor(options.settings) }, kept);
  } finally {
    await runner.close();
  }
}
