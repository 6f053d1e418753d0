import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Actor, Bus } from "./bus.ts";
import { notice } from "./command/output.ts";
import { type Shelf, spaceDirectory, spaceOfFolder, UNCONFIRMED_FILE } from "./data-dir.ts";
import { messageOf, RadialError, UsageError } from "./errors.ts";
import type { Home } from "./home.ts";
import { identityFiles } from "./identity/files.ts";
import { Identities } from "./identity/identities.ts";
import { Profiles } from "./identity/profiles.ts";
import type { Account } from "./pds/account.ts";
import { kindOf, splitUri } from "./records/uri.ts";
import { RECOVERED_FILE } from "./replica/damage.ts";
import { openReplica } from "./replica/file.ts";
import type { Replica } from "./replica/replica.ts";
import { unknownRecords } from "./replica/unknown.ts";
import { namesIn } from "./stored.ts";

export interface HeldSpace {
  uri: string;
  private: boolean;
}

export interface LocateOptions {
  offline?: boolean;
  signal?: AbortSignal;
}

/** A data directory's spaces, each opened once. Network code loads only when a bus is asked for. */
export class Workspace implements Home {
  readonly profiles: Profiles;
  readonly identities: Identities;
  readonly warn: (text: string) => void = notice;
  readonly #replicas = new Map<string, Replica>();
  readonly #reported = new Set<string>();
  readonly #buses = new Map<string, Promise<Bus>>();

  constructor(readonly directory: string) {
    this.profiles = new Profiles(directory);
    this.identities = new Identities(identityFiles(directory));
  }

  async account(actor: Actor): Promise<Account> {
    return (await import("./pds/session.ts")).accountOf(this, actor);
  }

  spaces(): HeldSpace[] {
    const uris = (["spaces", "private"] as const)
      .flatMap((shelf) => namesIn(join(this.directory, shelf)))
      .flatMap((name) => spaceOfFolder(name) ?? []);
    return [...new Set(uris)].filter((uri) => this.holds(uri))
      .map((uri) => ({ uri, private: this.isPrivate(uri) }));
  }

  /** The replicas that can be read. One that cannot is reported, and spoils no other. */
  async replicas(): Promise<Replica[]> {
    const readable: Replica[] = [];
    for (const { uri } of this.spaces()) {
      try {
        const replica = await this.replica(uri);
        replica.index.space();
        readable.push(replica);
      } catch (error) {
        if (!this.#reported.has(uri)) this.warn(`Leaving out ${uri}: ${messageOf(error)}`);
        this.#reported.add(uri);
      }
    }
    return readable;
  }

  isPrivate(uri: string): boolean {
    return existsSync(join(this.#folder("private", uri), "space.json"));
  }

  holds(uri: string): boolean {
    const folder = this.#folder("spaces", uri);
    return this.isPrivate(uri) ||
      (existsSync(folder) && !existsSync(join(folder, UNCONFIRMED_FILE)));
  }

  /** What is known of a space held here, with no use of the network. */
  async replica(uri: string): Promise<Replica> {
    const bus = this.#buses.get(uri);
    if (bus) return (await bus).replica;
    if (!this.holds(uri)) {
      throw new RadialError(
        `this machine does not hold ${uri}; run \`radial space join\` with it`,
      );
    }
    if (!this.#replicas.has(uri)) {
      const durable = this.isPrivate(uri);
      const folder = this.#folder(durable ? "private" : "spaces", uri);
      const replica = openReplica(folder, uri, { durable, warn: this.warn });
      this.#replicas.set(uri, replica);
      // A private replica is brought up to date from what this machine holds, which its bus does.
      const behind = durable &&
        (existsSync(join(folder, RECOVERED_FILE)) || unknownRecords(replica).length > 0);
      if (behind) return (await this.bus(uri)).replica;
    }
    return this.#replicas.get(uri)!;
  }

  /** A space that is not held is taken to be public, and gets an empty replica. */
  bus(uri: string): Promise<Bus> {
    let opening = this.#buses.get(uri);
    if (!opening) {
      this.#buses.set(uri, opening = this.#openBus(uri));
      opening.catch(() => this.#buses.delete(uri));
    }
    return opening;
  }

  /** The one space that all these records belong to. */
  async locate(uris: string[], options: LocateOptions = {}): Promise<string> {
    const spaces = new Set<string>();
    const unknown: string[] = [];
    for (const uri of uris) {
      const space = await this.#locateHere(uri);
      if (space) spaces.add(space);
      else unknown.push(uri);
    }
    // A record that is named beside a known one is never looked up: its URI might be private.
    if (spaces.size === 0 && unknown.length > 0) {
      spaces.add(await this.#locateAtPds(unknown[0], options));
    }
    const [space, other] = spaces;
    if (!space) throw new UsageError("no space was named; pass --space");
    if (other) {
      throw new UsageError(`these references are in two spaces, ${space} and ${other}; use one`);
    }
    return space;
  }

  /** Drops a public space's replica, which is only a cache. */
  async forget(uri: string): Promise<void> {
    if (this.isPrivate(uri)) {
      throw new RadialError(`${uri} is private, so this replica may be its only copy; it is kept`);
    }
    await this.#release(uri);
    rmSync(this.#folder("spaces", uri), { recursive: true, force: true });
  }

  /** Sends what was written through the open buses. False if some of it has reached nobody. */
  async deliver(): Promise<boolean> {
    const buses = await Promise.allSettled(this.#buses.values());
    const sent = buses.map((bus) => bus.status === "rejected" || (bus.value.deliver?.() ?? true));
    return (await Promise.all(sent)).every(Boolean);
  }

  async close(): Promise<void> {
    for (const uri of [...this.#buses.keys(), ...this.#replicas.keys()]) await this.#release(uri);
  }

  async #openBus(uri: string): Promise<Bus> {
    if (this.isPrivate(uri)) return (await import("./private/bus.ts")).openPrivateBus(this, uri);
    const folder = this.#folder("spaces", uri);
    if (mkdirSync(folder, { recursive: true, mode: 0o700 })) {
      writeFileSync(join(folder, UNCONFIRMED_FILE), "");
    }
    const { PdsBus } = await import("./pds/bus.ts");
    const confirm = (): void => rmSync(join(folder, UNCONFIRMED_FILE), { force: true });
    return new PdsBus(this, openReplica(folder, uri, { warn: this.warn }), confirm);
  }

  async #release(uri: string): Promise<void> {
    const opening = this.#buses.get(uri);
    this.#replicas.get(uri)?.close();
    this.#replicas.delete(uri);
    this.#buses.delete(uri);
    await (await opening?.catch(() => undefined))?.close();
  }

  async #locateHere(uri: string): Promise<string | undefined> {
    if (kindOf(uri) === "space") return uri;
    return (await this.replicas()).find((replica) => replica.record(uri))?.space;
  }

  async #locateAtPds(uri: string, { offline, signal }: LocateOptions): Promise<string> {
    if (offline || uri.startsWith("at://did:key:")) {
      const remedy = offline ? "run again without --offline" : "sync its private space first";
      throw new RadialError(`no space on this machine holds ${uri}; check it, or ${remedy}`);
    }
    if (await this.#isOnlyPrivateMember(splitUri(uri).did)) {
      throw new RadialError(
        `${uri} is not held here and may be private, so no PDS was asked; ` +
          "run `radial private sync`, or name its public space with --space",
      );
    }
    const { fetchRecord } = await import("./pds/records.ts");
    const { space } = kindOf(uri)
      ? (await fetchRecord(this, uri, { signal })).value
      : { space: null };
    if (typeof space === "string" && kindOf(space) === "space") return space;
    throw new RadialError(`${uri} is not a record of a Radial space; check the reference`);
  }

  async #isOnlyPrivateMember(did: string): Promise<boolean> {
    const shared = (await this.replicas()).filter(({ index }) => index.member(did));
    return shared.length > 0 && shared.every(({ space }) => this.isPrivate(space));
  }

  #folder(shelf: Shelf, uri: string): string {
    return spaceDirectory(this.directory, shelf, uri);
  }
}
