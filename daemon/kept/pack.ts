// Turns a sandbox's files into a bundle in the store. Only a sandbox ever reads those files.
import { createWriteStream, existsSync } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { basename } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf, RadialError } from "../../core/errors.ts";
import { removeTree } from "../remove-tree.ts";
import { CHECKOUT, INSIDE } from "../runner/layout.ts";
import type { Runner, Sandbox } from "../runner/runner.ts";
import script from "./pack.sh" with { type: "text" };
import type { KeptStore, KeptTurn, Part } from "./store.ts";

const MIB = 2 ** 20;
/** When the whole is too large, new files over this size are left out. */
const SMALL_FILE_BYTES = MIB;
const UNCHANGED = 3;
const MAX_COMPLAINT_LENGTH = 500;
export const PACK_TIMEOUT_MS = 120_000;

class TooLargeError extends RadialError {}

export interface Packed {
  fingerprint: string;
}

interface Packing {
  store: KeptStore;
  kept: KeptTurn;
  part: Part;
  sandbox: Pick<Sandbox, "exec">;
  /** Where the turn's `/work` is inside it. */
  root: string;
  /** What the bundle holds already. */
  last?: Packed;
}

/** Replaces the part's bundle in one step, or leaves it as it was. */
export async function pack(packing: Packing, signal: AbortSignal): Promise<Packed> {
  return await packOnce(packing, false, signal).catch((error) => {
    if (error instanceof TooLargeError) return packOnce(packing, true, signal);
    throw error;
  });
}

async function packOnce(
  { store: { maxTurnBytes, log }, kept, part, sandbox, root, last }: Packing,
  trimmed: boolean,
  signal: AbortSignal,
): Promise<Packed> {
  const largest = trimmed ? Math.min(SMALL_FILE_BYTES, maxTurnBytes) : maxTurnBytes;
  const folder = basename(part === "work" ? INSIDE.notes : INSIDE.conversation);
  const repository = part === "work" && kept.repository ? CHECKOUT : "";
  const args = [
    String(largest),
    last?.fingerprint ?? "",
    folder,
    repository,
    kept.bases?.[0] ?? "",
  ];
  const { stdout, stderr, exited } = sandbox.exec({
    argv: ["bash", "-c", script, "pack", ...args],
    cwd: root,
    env: {},
  });
  let said = "";
  stderr.on("data", (chunk) => said = (said + chunk).slice(-MAX_COMPLAINT_LENGTH));
  const heard = new Promise((resolve) => stderr.on("close", resolve));
  async function* bounded(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    for await (const chunk of chunks) {
      if ((bytes += chunk.length) <= maxTurnBytes) yield chunk;
      else throw new TooLargeError("it is over a quarter of run.kept.totalMb");
    }
  }

  const bundle = kept.bundles[part];
  const partial = `${bundle}.partial`;
  try {
    const file = createWriteStream(partial, { mode: 0o600, flush: true });
    await pipeline(stdout, bounded, file, { signal });
    const [code] = await Promise.all([exited, heard]);
    if (code === UNCHANGED && last) return last;
    if (code !== 0) throw new RadialError(said.trim() || `packing ended with code ${code}`);
    if ((await stat(partial)).size > 0) await rename(partial, bundle);
    else await rm(bundle, { force: true });
    if (trimmed) log(`The ${part} of turn ${kept.turn} is kept without its new files over 1 MiB`);
    return { fingerprint: /\w*$/.exec(said.trim())![0] };
  } finally {
    await rm(partial, { force: true });
  }
}

export interface Rescue {
  store: KeptStore;
  runner: Runner;
  image: string;
}

/**
 * Packs the files of a sandbox that died, in a new one. It first waits for whatever else is writing
 * this turn's work. If it rejects, the files are still there for another try.
 */
export function rescue(tools: Rescue, kept: KeptTurn): Promise<void> {
  return occupy(tools.store, kept.turn, () => packRemains(tools, kept));
}

/** Rescues what a crash left. Never rejects. */
export async function rescueAll(tools: Rescue): Promise<void> {
  const { store } = tools;
  for (const kept of store.turns(({ unpacked }) => existsSync(unpacked))) {
    await rescue(tools, kept).catch((error) =>
      store.log(`The work of turn ${kept.turn} is not packed yet: ${messageOf(error)}`)
    );
  }
  await store.sweep();
}

/** Runs `work` after all that was queued for this turn's directory before it. */
export function occupy(store: KeptStore, turn: number, work: () => Promise<void>): Promise<void> {
  const done = (store.busy.get(turn) ?? Promise.resolve()).then(work);
  const over = done.catch(() => {}).then(() => {
    if (store.busy.get(turn) === over) store.busy.delete(turn);
  });
  store.busy.set(turn, over);
  return done;
}

export async function packRemains({ store, runner, image }: Rescue, kept: KeptTurn): Promise<void> {
  if (!existsSync(kept.unpacked)) return;
  const signal = AbortSignal.timeout(2 * PACK_TIMEOUT_MS);
  const sandbox = await runner.acquire({ image, purpose: "check" }, signal);
  try {
    if (!sandbox.preserve) throw new RadialError("only the Docker runner can read its files");
    sandbox.preserve(`${INSIDE.readOnly}/${CHECKOUT}`, kept.unpacked);
    const root = await sandbox.attachCheckout(kept.unpacked, { writable: false }, signal);
    for (const part of ["work", "conversation"] as const) {
      await pack({ store, kept, part, sandbox, root }, signal).catch((error) => {
        if (!(error instanceof TooLargeError)) throw error;
        store.log(`The ${part} of turn ${kept.turn} is not kept: ${error.message}`);
      });
    }
  } finally {
    await sandbox.destroy();
  }
  await removeTree(kept.unpacked);
}
