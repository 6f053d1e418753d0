import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { CACHE } from "./cache.ts";
import { exitCode, note, signalChild, signalProcess } from "./child.ts";
import { ensureImage } from "./image.ts";
import { inNetworkOf } from "./namespace.ts";
import { startRig } from "./start.ts";
import { readRig, type Rig, rigEnv } from "./state.ts";
import { startUpstream } from "./upstream.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A link to the directory of the rig that `deno task rig` keeps running. */
export const SHARED_RIG: string = join(CACHE, "running");

export interface EnterOptions {
  env?: Record<string, string>;
  /** Takes what the command prints. It then runs unattended, and whatever it leaves is killed. */
  onOutput?: (text: string) => void;
  /** Kills the command. */
  signal?: AbortSignal;
}

/** A network, and the variables that go with it. `undefined` removes a variable. */
export interface Place {
  namespacePid?: number;
  env: Record<string, string | undefined>;
}

/** The rig that RADIAL_RIG names, else the one `deno task rig` keeps. `RADIAL_RIG=new` finds none. */
export function findRig(): Rig | undefined {
  const named = process.env.RADIAL_RIG;
  if (named === "new") return undefined;
  try {
    const rig = readRig(named || SHARED_RIG);
    process.kill(rig.pid, 0);
    if (!rig.namespacePid || existsSync(`/proc/${rig.namespacePid}`)) return rig;
  } catch (cause) {
    if (named) throw new Error(`no rig runs at RADIAL_RIG=${named}; unset it`, { cause });
  }
}

/** Joins the running rig or starts one, which disposing of `stack` then stops. */
export async function openRig(stack: AsyncDisposableStack): Promise<Rig> {
  let rig = findRig();
  if (!rig) {
    delete process.env.RADIAL_RIG;
    rig = await startRig(stack);
  }
  const building = new AbortController();
  stack.defer(() => building.abort());
  await ensureImage(rig, building.signal);
  return rig;
}

export function placeOf(rig: Rig): Place {
  return { namespacePid: rig.namespacePid, env: { ...rigEnv(rig), RADIAL_RIG: rig.directory } };
}

export function runInRig(rig: Rig, command: string[], options?: EnterOptions): Promise<number> {
  return runIn(placeOf(rig), command, options);
}

/** Runs `command` in the place's network, with its variables and a TMPDIR that is removed after. */
export async function runIn(
  place: Place,
  command: string[],
  { env, onOutput, signal: kill }: EnterOptions = {},
): Promise<number> {
  const temp = await mkdtemp("/tmp/radial-");
  await using stack = new AsyncDisposableStack();
  // Only the outermost command is started from the machine's own network.
  const upstream = place.env.RADIAL_RIG && !process.env.RADIAL_RIG_PROXY &&
    { RADIAL_RIG_PROXY: await startUpstream(place, temp, stack) };
  const [file, ...args] = inNetworkOf(place.namespacePid, command);
  const child = spawn(file, args, {
    stdio: onOutput ? ["ignore", "pipe", "pipe"] : "inherit",
    detached: Boolean(onOutput),
    env: {
      ...process.env,
      ...place.env,
      ...upstream,
      ...env,
      TMPDIR: temp,
      PATH: process.env.PATH + delimiter + dirname(Deno.execPath()),
    },
  });
  const streams = onOutput ? [child.stdout!, child.stderr!] : [];
  const drained = streams.map((stream) =>
    once(stream.setEncoding("utf8").on("data", onOutput!), "close")
  );
  kill?.addEventListener("abort", () => signalChild(child, "SIGKILL"));
  // A terminal sends Ctrl-C to an attended command itself.
  const forward = (signal: NodeJS.Signals) => (): void => {
    if (onOutput || signal !== "SIGINT" || !process.stdin.isTTY) signalChild(child, signal);
  };
  const forwarders = SIGNALS.map((signal) => [signal, forward(signal)] as const);
  for (const [signal, listener] of forwarders) process.on(signal, listener);
  commandRunning = true;
  try {
    const [code, signal] = await once(child, "exit");
    if (onOutput) signalProcess(-child.pid!, "SIGKILL");
    await Promise.all(drained);
    return exitCode(code, signal);
  } finally {
    for (const [signal, listener] of forwarders) process.off(signal, listener);
    if (process.env.RADIAL_TEST_KEEP) note(`kept ${temp}`);
    else await rm(temp, { recursive: true, force: true, maxRetries: 3 });
  }
}

let commandRunning = false;

/**
 * Runs a script's `main`, tears down what it put on the stack, and exits with its code. A signal
 * during set-up tears down at once; one that comes later is the running command's to handle.
 */
export async function supervise(
  main: (stack: AsyncDisposableStack, interrupted: AbortSignal) => Promise<number>,
  last: () => void = () => {},
): Promise<never> {
  const stack = new AsyncDisposableStack();
  const interruption = new AbortController();
  const interrupted = new Promise<number>((resolve) => {
    for (const signal of SIGNALS) {
      process.on(signal, () => {
        interruption.abort();
        if (!commandRunning) resolve(exitCode(null, signal));
      });
    }
  });
  const code = await Promise.race([main(stack, interruption.signal), interrupted]).catch(
    (error: Error) => {
      note(error.message);
      return 1;
    },
  );
  await stack.disposeAsync();
  last();
  return Deno.exit(code);
}

/**
 * For the top of a script that needs the rig: `await insideRig(import.meta.url)`. Inside a rig it
 * returns. Outside, it runs `prepare`, runs the script again inside one, and exits with its code.
 */
export async function insideRig(script: string, prepare?: () => Promise<unknown>): Promise<void> {
  if (process.env.RADIAL_RIG_SCRIPT === script) return;
  await supervise(async (stack) => {
    await prepare?.();
    const command = [Deno.execPath(), "run", "-A", fileURLToPath(script), ...Deno.args];
    return runInRig(await openRig(stack), command, { env: { RADIAL_RIG_SCRIPT: script } });
  });
}
