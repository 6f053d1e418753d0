// What an endpoint keeps between runs, so that its published address stays true.
import { Buffer } from "node:buffer";
import { join } from "node:path";
import process from "node:process";
import { isDeepStrictEqual } from "node:util";
import { RadialError, UnavailableError } from "../../errors.ts";
import { newSeed, SEED_PATTERN, signingKey } from "../../identity/did-key.ts";
import { tryLock } from "../../lock.ts";
import { parseRelays, type Relays } from "../relays.ts";
import type { BindOptions } from "../wire/iroh.ts";
import type { Transport } from "../wire/transport.ts";
import { readStored, writeStored } from "../../stored.ts";

interface Remembered {
  port?: number;
  relays?: Relays;
}

export function endpointLockPath(dataDir: string): string {
  return join(dataDir, "private", "endpoint.lock");
}

export function isEndpointHeld(dataDir: string): boolean {
  using lock = tryLock(endpointLockPath(dataDir));
  return lock === undefined;
}

export function endpointKeyPath(dataDir: string): string {
  return join(dataDir, "private", "endpoint.key");
}

export function readEndpointSeed(path: string): string | undefined {
  const stored = readStored<{ seed: string }>(path);
  if (stored === undefined || (stored && SEED_PATTERN.test(stored.seed))) return stored?.seed;
  throw new RadialError(`${path} is damaged; delete it, and this machine gets a new endpoint id`);
}

/** Call while holding the endpoint lock. */
export async function ensureEndpointSeed(dataDir: string): Promise<string> {
  const path = endpointKeyPath(dataDir);
  if (!readEndpointSeed(path)) await writeStored(path, { seed: newSeed() });
  return readEndpointSeed(path)!;
}

export function endpointIdOf(seed: string): string {
  return Buffer.from(signingKey(seed).publicBytes).toString("hex");
}

/** The mode given, else the variable's, else the one last used here, else iroh's public relays. */
export function chooseRelays(dataDir: string, given?: Relays): Relays {
  const variable = process.env.RADIAL_RELAYS;
  return given ?? (variable ? parseRelays(variable) : remembered(dataDir).relays ?? "default");
}

/** So that a later command which names no mode does not fall back to the public relays. */
export function rememberRelays(dataDir: string, relays: Relays): Promise<void> {
  return remember(dataDir, { relays });
}

/** Binds the port of the last run, or another if that is taken. */
export async function bindEndpoint(dataDir: string, options: BindOptions): Promise<Transport> {
  const { bindTransport } = await import("../wire/iroh.ts");
  const { port } = remembered(dataDir);
  const transport = await bindTransport({ ...options, port }).catch((error) => {
    if (port === undefined || !(error instanceof UnavailableError)) throw error;
    return bindTransport(options);
  });
  await remember(dataDir, { port: transport.port });
  return transport;
}

async function remember(dataDir: string, change: Remembered): Promise<void> {
  const before = remembered(dataDir);
  const after = { ...before, ...change };
  if (!isDeepStrictEqual(after, before)) await writeStored(memoryPath(dataDir), after);
}

function remembered(dataDir: string): Remembered {
  const path = memoryPath(dataDir);
  const stored = readStored<Remembered>(path);
  if (stored !== null) return stored ?? {};
  throw new RadialError(`${path} is damaged; delete it, and name the relay mode again`);
}

function memoryPath(dataDir: string): string {
  return join(dataDir, "private", "endpoint.json");
}
