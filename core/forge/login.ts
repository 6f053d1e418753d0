import { RadialError } from "../errors.ts";
import type { Environment } from "../git/run.ts";
import { isRecent } from "../recent.ts";

export const TOKEN_CACHE_MS = 5 * 60_000;
/** For the program that is asked for a stored token. */
export const STORE_TIMEOUT_MS = 30_000;

export interface ForgeToken {
  value: string;
  /** A variable's name, or the store's. */
  source: string;
}

/** A person's token for one host. It is held in memory and written nowhere. */
export abstract class ForgeLogin {
  /** Every value handed out, for redaction. */
  readonly seen = new Set<string>();
  #cached: { token: ForgeToken; at: number } | undefined;

  /** `variables` are tried in order, and then the store. */
  constructor(
    readonly host: string,
    readonly env: Environment,
    protected readonly variables: string[],
    private readonly store: string,
  ) {}

  abstract get remedy(): string;

  /** Empty if the store has none. */
  protected abstract stored(signal: AbortSignal): Promise<string>;

  async find(signal: AbortSignal): Promise<ForgeToken | undefined> {
    if (this.#cached && isRecent(this.#cached.at, TOKEN_CACHE_MS)) return this.#cached.token;
    const variable = this.variables.find((name) => this.env[name]?.trim());
    const value = (variable ? this.env[variable]! : await this.stored(signal)).trim();
    if (value === "") return undefined;
    const token = { value, source: variable ?? this.store };
    if (!/^[!-~]+$/.test(value)) {
      throw new RadialError(`the token from ${token.source} is not one word; ${this.remedy}`);
    }
    this.seen.add(value);
    this.#cached = { token, at: Date.now() };
    return token;
  }

  async require(signal: AbortSignal): Promise<ForgeToken> {
    const token = await this.find(signal);
    if (token) return token;
    throw new RadialError(`there is no token for ${this.host}; ${this.remedy}`);
  }

  /** The host refused the token, so the next use looks for a newer one. */
  forget(): void {
    this.#cached = undefined;
  }
}
