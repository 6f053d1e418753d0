import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Actor } from "../../../core/bus.ts";
import { codeOf, RadialError } from "../../../core/errors.ts";
import type { Home } from "../../../core/home.ts";
import { deleteRecord } from "../../../core/pds/write.ts";
import { derivedTid, type Model, ORG, SH, writeOnce } from "./records.ts";

const KEY_FILE = "id_ed25519";

/** The ssh key with which one agent pushes from this machine. */
export interface AgentKey {
  /** The private half. */
  path: string;
  /** One line, as in `authorized_keys`. */
  publicKey: string;
}

export async function sshKeygen(args: string[], signal: AbortSignal): Promise<string> {
  try {
    return (await promisify(execFile)("ssh-keygen", args, { signal })).stdout;
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    throw new RadialError("ssh-keygen could not be started; install OpenSSH's client on PATH");
  }
}

/** Made on first use. Both halves appear at once, so two callers end up with the same key. */
export async function agentKey(home: Home, did: string, signal: AbortSignal): Promise<AgentKey> {
  const folder = folderOf(home, did);
  if (!existsSync(folder)) {
    await mkdir(dirname(folder), { recursive: true, mode: 0o700 });
    const draft = await mkdtemp(`${folder}.new-`);
    try {
      await sshKeygen(
        ["-q", "-t", "ed25519", "-N", "", "-C", "", "-f", join(draft, KEY_FILE)],
        signal,
      );
      await rename(draft, folder);
    } catch (error) {
      if (!existsSync(folder)) throw error;
    } finally {
      await rm(draft, { recursive: true, force: true });
    }
  }
  const path = join(folder, KEY_FILE);
  return { path, publicKey: (await readFile(`${path}.pub`, "utf8")).trim() };
}

/** Puts the public half where knots of that model look for it, and returns the record's URI. */
export function publishKey(
  home: Home,
  actor: Actor,
  { publicKey }: AgentKey,
  model: Model,
  signal: AbortSignal,
): Promise<string> {
  const name = "Radial agent";
  const record = model === "sh.tangled"
    ? { collection: SH.key, fields: { name, key: publicKey } }
    : { collection: ORG.key, fields: { name, publicKey, usages: ["auth"] } };
  return writeOnce(home, actor, { ...record, subject: publicKey }, signal);
}

/** Withdraws and destroys the agent's key, and returns it. Undefined if it has none here. */
export async function revokeKey(
  home: Home,
  actor: Actor,
  signal: AbortSignal,
): Promise<string | undefined> {
  const folder = folderOf(home, actor.did);
  if (!existsSync(folder)) return undefined;
  const { publicKey } = await agentKey(home, actor.did, signal);
  for (const collection of [SH.key, ORG.key]) {
    const uri = `at://${actor.did}/${collection}/${derivedTid(publicKey)}`;
    await deleteRecord(home, actor, uri, signal);
  }
  await rm(folder, { recursive: true });
  return publicKey;
}

function folderOf({ directory }: Home, did: string): string {
  return join(directory, "tangled", "keys", did.replace(/[^\w.-]/g, "_"));
}
