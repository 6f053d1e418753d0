import process from "node:process";
import { afterwards } from "../../core/command/afterwards.ts";
import { ControlClient } from "../../core/control/client.ts";
import type { Control } from "../../core/control/types.ts";
import { dataDirectory } from "../../core/data-dir.ts";

/** The running daemon, or else the ledger that it left. */
export async function connect(): Promise<Control> {
  const client = new ControlClient(dataDirectory());
  if (process.env.RADIAL_CONTROL_SOCKET || await client.running()) return client;
  const { Ledger } = await import("../ledger/ledger.ts");
  const { LedgerControl } = await import("./control.ts");
  const ledger = new Ledger(dataDirectory());
  afterwards(() => ledger.close());
  return new LedgerControl(ledger);
}
