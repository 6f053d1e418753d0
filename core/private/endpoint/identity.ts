// What an endpoint keeps between runs, so that its published address stays true.
import { Buffer } from "node:buffer";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { isDeepStrictEqual } from "node:util";
import { RadialError, UnavailableError } from "../../errors.ts";
import { newSeed, SEED_PATTERN, signingKey } from "../../identity/did-key.ts";
import { lockWith, tryLock } from "../../lock.ts";
import { connect } from "../../sqlite-file.ts";
import { parseRelays, type Relays } from "../relays.ts";
import type { BindOptions } from "../wire/iroh.ts";
import type { Address, Transport } from "../wire/transport.ts";
import { readStored, writeStored } from "../../stored.ts";

const SERVING_LOCK = "private/serving.lock";
const PROBE_WAIT_MS = 1000;
const MAX_ADDRESSES = 20;

interface Remembered {
  port?: number;
  standInPort?: number;
  relays?: Relays;
}

export function endpointLockPath(dataDir: string): string {
  return join(dataDir, "private", "endpoint.lock");
}

export function isEndpointHeld(dataDir: string): boolean {
  using lock = tryLock(endpointLockPath(dataDir));
  return lock === undefined;
}

/** Held by radiald or `radial private serve`, to whom any other holder gives the endpoint up. */
export function claimServing(dataDir: string): Disposable | undefined {
  mkdirSync(join(dataDir, "private"), { recursive: true, mode: 0o700 });
  return servingLock(dataDir, `PRAGMA busy_timeout = ${PROBE_WAIT_MS}; BEGIN EXCLUSIVE`);
}

/** It asks with a shared lock, so that two who ask at once do not take each other for a server. */
export function isServed(dataDir: string): boolean {
  if (!existsSync(join(dataDir, SERVING_LOCK))) return false;
  using probe = servingLock(dataDir, "PRAGMA busy_timeout = 0; BEGIN; PRAGMA schema_version");
  return probe === undefined;
}

function servingLock(dataDir: string, sql: string): Disposable | undefined {
  const path = join(dataDir, SERVING_LOCK);
  if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
  return lockWith(connect(path), sql);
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

/** Undefined until this machine has had an endpoint. */
export function ownEndpoint(dataDir: string): string | undefined {
  const seed = readEndpointSeed(endpointKeyPath(dataDir));
  return seed && endpointIdOf(seed);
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

/**
 * Binds the port of the last run, or another if that is taken. iroh keeps a closed endpoint's socket
 * for as long as its process lives, so a stand-in leaves the server's port alone and has its own. The
 * address names both, and so stays true whichever of them holds the endpoint.
 */
export async function bindEndpoint(
  dataDir: string,
  options: BindOptions & { standsIn?: boolean },
): Promise<Transport> {
  const { bindTransport } = await import("../wire/iroh.ts");
  const [mine, theirs] = options.standsIn
    ? ["standInPort", "port"] as const
    : ["port", "standInPort"] as const;
  const ports = remembered(dataDir);
  const transport = await bindTransport({ ...options, port: ports[mine] }).catch((error) => {
    if (ports[mine] === undefined || !(error instanceof UnavailableError)) throw error;
    return bindTransport(options);
  });
  const other = ports[theirs] ?? await freePort();
  await remember(dataDir, { [mine]: transport.port, [theirs]: other });
  return {
    ...transport,
    address(): Address {
      const address = transport.address();
      const spare = address.addresses
        .map((socket) => socket.replace(RegExp(`:${transport.port}$`), `:${other}`));
      // A machine with many bridges has no room for both, and the port that listens comes first.
      const both = new Set([...address.addresses, ...spare]);
      return { ...address, addresses: [...both].slice(0, MAX_ADDRESSES).sort() };
    },
  };
}

async function freePort(): Promise<number> {
  const socket = createSocket("udp4");
  await once(socket.bind(0), "listening");
  const { port } = socket.address();
  socket.close();
  return port;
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
