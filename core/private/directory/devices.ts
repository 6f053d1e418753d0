// What a person does with device keys. Each change reaches every private space held here.
import type { Actor } from "../../bus.ts";
import { RadialError, UsageError } from "../../errors.ts";
import type { Home } from "../../home.ts";
import { isDidKey } from "../../identity/did-key.ts";
import { DEVICE_ID_PATTERN } from "../envelope.ts";
import { openSpace } from "../open.ts";
import { privateSpaces } from "../pins.ts";
import type { PrivateSpace } from "../space.ts";
import { wakeEndpoint } from "../wake.ts";
import { type Device, devicesIn } from "./directory.ts";
import { activeKey, ensureKey, heldKeys, newKey, replaceKey } from "./keyring.ts";
import { addressRecord, deviceRecord, publish } from "./publish.ts";
import { readDirectory } from "./repos.ts";

export interface DeviceRow {
  id: string;
  did: string;
  profile: string;
  key: string;
  state: "active" | "retired" | "revoked" | "unpublished";
  /** Whether this machine made the key. */
  here: boolean;
  endpoint?: string;
  createdAt: string;
}

/** One local identity, with the spaces here that know it. */
export class DeviceOwner implements Disposable {
  private readonly opened: PrivateSpace[];
  private readonly spaces: PrivateSpace[];

  constructor(private readonly home: Home, readonly actor: Actor) {
    this.opened = privateSpaces(home.directory).map((uri) => openSpace(home, uri));
    this.spaces = this.opened.filter(({ directory }) =>
      directory.authors().has(actor.did) || directory.devices().some(({ did }) => did === actor.did)
    );
  }

  /** Its keys on this machine and on others. `offline` trusts the replicas' copy of a repo. */
  async list({ offline = false } = {}): Promise<DeviceRow[]> {
    const { did, profile } = this.actor;
    const published = await this.published(offline);
    const held = heldKeys(this.home.directory).filter((key) => key.did === did);
    const all = new Map([...held, ...published].map((device) => [device.id, device]));
    return [...all.values()].map(({ id, key, createdAt }): DeviceRow => {
      const copies = published.filter((device) => device.id === id);
      const retired = copies.some((device) => device.retired);
      const revoked = this.spaces.some((space) => space.isRevoked({ did, id }));
      const state = revoked
        ? "revoked"
        : retired
        ? "retired"
        : copies.length > 0
        ? "active"
        : "unpublished";
      const endpoint = copies.find(({ address }) => address)?.address?.endpoint;
      return {
        id,
        did,
        profile,
        key,
        state,
        here: held.some((key) => key.id === id),
        endpoint,
        createdAt,
      };
    }).sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
  }

  /** Returns the key's id. */
  async publish(): Promise<string> {
    const key = await ensureKey(this.home.directory, this.actor.did);
    const lacking = this.spaces.filter(({ directory }) => !directory.device(key.did, key.id));
    await this.write([deviceRecord(key)], lacking);
    return key.id;
  }

  /** The new key takes over the address before the old one gives it up, so nobody is cut off. */
  async rotate(createdAt?: string): Promise<{ id: string; retired?: string }> {
    const old = activeKey(this.home.directory, this.actor.did);
    const next = newKey(this.actor.did, createdAt);
    const { address } =
      (await this.published()).find(({ id, address }) => id === old?.id && address) ?? {};
    await this.write([deviceRecord(next), ...address ? [addressRecord(next.id, address)] : []]);
    await replaceKey(this.home.directory, next);
    if (old) await this.retire(old.id);
    return { id: next.id, retired: old?.id };
  }

  retire(id: string): Promise<void> {
    return this.write([addressRecord(id, { endpoint: "", retired: true })]);
  }

  /** Devices of any member that are still served at an endpoint. */
  servedAt(endpoint: string | undefined): Device[] {
    return this.spaces.flatMap((space) => space.servedDevices())
      .filter(({ address }) => address.endpoint === endpoint);
  }

  [Symbol.dispose](): void {
    for (const space of this.opened) space[Symbol.dispose]();
  }

  private async published(offline = false): Promise<Device[]> {
    const { did } = this.actor;
    if (!offline && !isDidKey(did)) return devicesIn(did, await readDirectory(this.home, did));
    return this.spaces.flatMap(({ directory }) => directory.devices()).filter((device) =>
      device.did === did
    );
  }

  private async write(writes: Parameters<typeof publish>[2], spaces = this.spaces): Promise<void> {
    await publish(this.home, this.actor, writes, spaces);
    if (spaces.length > 0) wakeEndpoint(this.home.directory);
  }
}

export function parseDeviceId(text: string): string {
  const id = text.trim().toLowerCase();
  if (DEVICE_ID_PATTERN.test(id)) return id;
  throw new UsageError(
    `"${text.slice(0, 100)}" is not a device key's id; \`device list\` shows them`,
  );
}

/** Retires a key of any identity here, whichever machine holds it. */
export async function retireDevice(
  home: Home,
  actors: Actor[],
  text: string,
): Promise<{ id: string; did: string; stillServed: Pick<Device, "did" | "id">[] }> {
  const id = parseDeviceId(text);
  let failure: unknown;
  for (const actor of actors) {
    using owner = new DeviceOwner(home, actor);
    const rows = await owner.list().catch((error) => void (failure = error));
    const device = rows?.find((row) => row.id === id);
    if (!device) continue;
    await owner.retire(id);
    const others = new Map(owner.servedAt(device.endpoint).map(({ did, id }) => [id, { did, id }]));
    return { id, did: actor.did, stillServed: [...others.values()] };
  }
  throw failure ??
    new RadialError(`no identity here has the device ${id}; \`device list\` shows theirs`);
}
