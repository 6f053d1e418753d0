import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { RadialError } from "../../../core/errors.ts";
import type { Environment } from "../../../core/git/run.ts";
import { isRecent } from "../../../core/recent.ts";

export const TOKEN_CACHE_MS = 5 * 60_000;
const GH_TIMEOUT_MS = 30_000;

export interface GitHubToken {
  value: string;
  /** A variable's name, or `gh auth`. */
  source: string;
}

/** The operator's token for one host. It is held in memory and written nowhere. */
export class GitHubLogin {
  /** Every value handed out, for redaction. */
  readonly seen = new Set<string>();
  readonly #variables: string[];
  #cached: { token: GitHubToken; at: number } | undefined;

  constructor(readonly host: string, readonly env: Environment) {
    this.#variables = tokenVariables(host);
  }

  get remedy(): string {
    return `run \`gh auth login --hostname ${this.host}\` or set ${this.#variables[0]}`;
  }

  async find(signal: AbortSignal): Promise<GitHubToken | undefined> {
    if (this.#cached && isRecent(this.#cached.at, TOKEN_CACHE_MS)) return this.#cached.token;
    const variable = this.#variables.find((name) => this.env[name]?.trim());
    const value = (variable ? this.env[variable]! : await this.#askGh(signal)).trim();
    if (value === "") return undefined;
    const token = { value, source: variable ?? "gh auth" };
    if (!/^[!-~]+$/.test(value)) {
      throw new RadialError(`the token from ${token.source} is not one word; ${this.remedy}`);
    }
    this.seen.add(value);
    this.#cached = { token, at: Date.now() };
    return token;
  }

  async require(signal: AbortSignal): Promise<GitHubToken> {
    const token = await this.find(signal);
    if (token) return token;
    throw new RadialError(`there is no token for ${this.host}; ${this.remedy}`);
  }

  /** The host refused the token, so the next use looks for a newer one. */
  forget(): void {
    this.#cached = undefined;
  }

  /** Runs gh's own login on the operator's terminal. */
  async start(signal: AbortSignal): Promise<void> {
    const args = ["auth", "login", "--hostname", this.host, "--git-protocol", "https", "--web"];
    await once(spawn("gh", args, { env: this.env, stdio: "inherit", signal }), "close").catch(
      () => {
        signal.throwIfAborted();
        throw new RadialError(`gh could not be started; install it, or set ${this.#variables[0]}`);
      },
    );
  }

  async #askGh(signal: AbortSignal): Promise<string> {
    const options = { env: this.env, signal, timeout: GH_TIMEOUT_MS };
    try {
      const args = ["auth", "token", "--hostname", this.host];
      return (await promisify(execFile)("gh", args, options)).stdout;
    } catch {
      signal.throwIfAborted();
      return "";
    }
  }
}

/** Whether GitHub runs the host, as opposed to it being an Enterprise Server. */
export function isGitHubCloud(host: string): boolean {
  return host === "github.com" || host.endsWith(".ghe.com");
}

/** The variables that gh reads, so that a github.com token never goes to another server. */
export function tokenVariables(host: string): string[] {
  return isGitHubCloud(host)
    ? ["GH_TOKEN", "GITHUB_TOKEN"]
    : ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
}
