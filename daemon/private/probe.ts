// A native crash cannot be caught, so each start of the endpoint is tried in a process of its own.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, realpathSync } from "node:fs";
import process from "node:process";
import { text } from "node:stream/consumers";
import { print } from "../../core/command/output.ts";
import { dataDirectory } from "../../core/data-dir.ts";
import { RadialError } from "../../core/errors.ts";
import { newSeed } from "../../core/identity/did-key.ts";
import { endpointKeyPath, readEndpointSeed } from "../../core/private/endpoint/identity.ts";
import type { Relays } from "../../core/private/relays.ts";
import { bindTransport } from "../../core/private/wire/iroh.ts";
import { isDialable } from "../../core/private/wire/transport.ts";
import { firstLine } from "../../core/text/terminal.ts";
import { PACKED } from "../../core/version.ts";

export interface ProbeOptions {
  relays: Relays;
  keyFile?: string;
  timeoutMs: number;
  startTimeoutMs: number;
}

export interface ProbeResult {
  outcome: "ok" | "failed" | "crashed" | "hung";
  /** The last phase that the process reached. */
  phase: string;
  /** The signal or the message that ended it. */
  detail?: string;
  ms: number;
}

/** The secret to bind with: a copied key's, or a new one. */
export function probeSeed(keyFile: string | undefined): string {
  if (keyFile === undefined) return newSeed();
  const seed = readEndpointSeed(keyFile);
  if (seed === undefined) throw new RadialError(`there is no file ${keyFile}; check the path`);
  const live = endpointKeyPath(dataDirectory());
  if (existsSync(live) && realpathSync(live) === realpathSync(keyFile)) {
    throw new RadialError(`${keyFile} is this machine's live key; probe with a copy of it`);
  }
  return seed;
}

/** Prints each phase as it begins. The writes are synchronous, so a crash loses none. */
export async function startOnce({ relays, keyFile, timeoutMs }: ProbeOptions): Promise<void> {
  const transport = await bindTransport({ seed: probeSeed(keyFile), relays, onPhase: print });
  print("online");
  await transport.online(AbortSignal.timeout(timeoutMs));
  const address = transport.address();
  if (relays !== "disabled" && address.relays.length === 0) {
    throw new RadialError(
      `no relay answered within ${timeoutMs} ms; check the network, or raise --timeout-ms`,
    );
  }
  if (!isDialable(address)) {
    throw new RadialError("the endpoint has no address; is there a network?");
  }
  print("close");
  await transport.close();
}

export async function probe(options: ProbeOptions): Promise<ProbeResult> {
  const { relays, keyFile, timeoutMs, startTimeoutMs } = options;
  const started = performance.now();
  const child = spawn(process.execPath, [
    ...PACKED ? [] : ["run", "-A", process.argv[1]],
    ...["probe", "--once", `--relays=${relays}`, `--timeout-ms=${timeoutMs}`],
    ...keyFile === undefined ? [] : [`--key-file=${keyFile}`],
  ], { stdio: ["ignore", "pipe", "pipe"] });
  let hung = false;
  const deadline = setTimeout(() => hung = child.kill("SIGKILL"), startTimeoutMs);
  const [[code, signal], stdout, stderr] = await Promise.all([
    once(child, "close"),
    text(child.stdout),
    text(child.stderr),
  ]).finally(() => clearTimeout(deadline));
  return {
    outcome: hung ? "hung" : signal ? "crashed" : code === 0 ? "ok" : "failed",
    phase: stdout.trim().split("\n").at(-1) || "start",
    detail: signal ?? (code === 0 ? undefined : firstLine(stderr)),
    ms: Math.round(performance.now() - started),
  };
}
