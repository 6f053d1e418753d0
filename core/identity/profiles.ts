import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Actor } from "../bus.ts";
import { RadialError, UsageError } from "../errors.ts";
import { namesIn, readStored, writeStored } from "../stored.ts";

const NAME = /^[a-z0-9][\w.-]{0,199}$/i;

export interface PdsChoice {
  pds: string;
  /** The user named this PDS, so it may be on a private network. */
  pdsChosen: boolean;
}

interface AccountProfile extends PdsChoice {
  kind: "session";
  name: string;
  did: string;
  handle: string;
}

export interface PasswordProfile extends AccountProfile {
  accessJwt: string;
  refreshJwt: string;
  oauth?: undefined;
}

/** What a sign-in through a browser leaves. Only the OAuth client reads inside it. */
export interface OAuthGrant {
  clientId: string;
  server: { issuer: string };
  /** The private key that the tokens are bound to, as a JWK. */
  key: Record<string, unknown>;
  authMethod: object;
  tokenSet: object;
}

export interface OAuthProfile extends AccountProfile {
  oauth: OAuthGrant;
}

/** An atproto account, logged in. */
export type SessionProfile = PasswordProfile | OAuthProfile;

/** A did:key identity, for private spaces. This file may be the key's only copy. */
export interface KeyProfile {
  kind: "key";
  name: string;
  did: string;
  privateKey: string;
}

export type Profile = SessionProfile | KeyProfile;

/** The named identities of a data directory. Every read goes to disk: other processes write too. */
export class Profiles {
  readonly #folder: string;
  readonly #defaultFile: string;

  constructor(dataDir: string) {
    this.#folder = join(dataDir, "profiles");
    this.#defaultFile = join(dataDir, "default-profile.json");
  }

  names(): string[] {
    return namesIn(this.#folder).filter((file) => file.endsWith(".json"))
      .map((file) => file.slice(0, -".json".length)).filter((name) => NAME.test(name));
  }

  list(): Profile[] {
    return this.names().flatMap((name) => this.find(name) ?? []);
  }

  find(name: string): Profile | undefined {
    const path = this.#path(name);
    const stored = readStored<Profile>(path);
    if (stored === undefined) return undefined;
    if (!stored?.did || (stored.kind !== "session" && stored.kind !== "key")) {
      throw new RadialError(`${path} is damaged; restore it, or move it away and log in again`);
    }
    return { ...stored, name };
  }

  /** The profile of that name, or the default one. */
  get(name: string | undefined = this.defaultName()): Profile {
    const profile = name === undefined ? undefined : this.find(name);
    if (profile) return profile;
    const names = this.names();
    const remedy = names.length > 0
      ? `pass --profile with one of ${names.join(", ")}, or run \`radial auth login\``
      : "run `radial auth login`, or `radial identity create` or `restore`";
    const cause = name !== undefined
      ? `there is no profile named ${name}`
      : names.length > 0
      ? "there is no default profile"
      : "nobody is logged in";
    throw new RadialError(`${cause}; ${remedy}`);
  }

  actor(name?: string): Actor {
    const profile = this.get(name);
    return { profile: profile.name, did: profile.did };
  }

  /** The PDSes that the user named at login. A profile that cannot be read names none. */
  chosenHosts(): string[] {
    return this.names().flatMap((name) => {
      try {
        const profile = this.find(name);
        return profile?.kind === "session" && profile.pdsChosen ? [profile.pds] : [];
      } catch {
        return [];
      }
    });
  }

  /** The chosen default while it exists, else the only profile there is. */
  defaultName(): string | undefined {
    const names = this.names();
    const chosen = readStored<{ name: string }>(this.#defaultFile)?.name;
    return names.find((name) => name === chosen) ?? (names.length === 1 ? names[0] : undefined);
  }

  async setDefault(name: string): Promise<void> {
    await writeStored(this.#defaultFile, { name: this.get(name).name });
  }

  /** Throws unless `name` can take the identity `did` without a key being lost. */
  checkFree(name: string, did?: string): void {
    const held = this.find(name);
    if (held?.kind === "key" && held.did !== did) {
      throw new RadialError(`the profile ${name} holds the key ${held.did}; choose another name`);
    }
  }

  async save(profile: Profile): Promise<void> {
    const chosen = this.defaultName() ?? (this.names().length === 0 ? profile.name : undefined);
    await this.update(profile.name, () => {
      this.checkFree(profile.name, profile.did);
      return Promise.resolve(profile);
    });
    if (chosen !== undefined) await this.setDefault(chosen);
  }

  async remove(name: string): Promise<void> {
    this.get(name);
    await this.locked(name, () => Promise.resolve(rmSync(this.#path(name), { force: true })));
  }

  /** Stores what `next` returns, while no other process can change that profile. */
  update<P extends Profile>(name: string, next: () => Promise<P>): Promise<P> {
    return this.locked(name, async () => {
      const profile = await next();
      await this.write({ ...profile, name });
      return profile;
    });
  }

  /** Only while the profile is `locked`. */
  write({ name, ...fields }: Profile): Promise<void> {
    return writeStored(this.#path(name), fields);
  }

  async locked<T>(name: string, work: () => Promise<T>): Promise<T> {
    const { waitForLock } = await import("../lock.ts");
    using _lock = await waitForLock(`${this.#path(name)}.lock.db`);
    return await work();
  }

  #path(name: string): string {
    if (!NAME.test(name)) {
      throw new UsageError(
        `${JSON.stringify(name.slice(0, 200))} cannot name a profile; ` +
          "use up to 200 letters, digits, dots, dashes and underscores",
      );
    }
    return join(this.#folder, `${name}.json`);
  }
}
