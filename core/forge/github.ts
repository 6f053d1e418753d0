import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { RadialError } from "../errors.ts";
import { ForgeApi } from "./api.ts";
import { ForgeLogin, STORE_TIMEOUT_MS } from "./login.ts";
import type { Environment } from "../git/run.ts";

/** The token that gh would use. */
export class GitHubLogin extends ForgeLogin {
  constructor(host: string, env: Environment) {
    super(host, env, tokenVariables(host), "gh auth");
  }

  get remedy(): string {
    return `run \`gh auth login --hostname ${this.host}\` or set ${this.variables[0]}`;
  }

  /** Runs gh's own login on the operator's terminal. */
  async start(signal: AbortSignal): Promise<void> {
    const args = ["auth", "login", "--hostname", this.host, "--git-protocol", "https", "--web"];
    await once(spawn("gh", args, { env: this.env, stdio: "inherit", signal }), "close").catch(
      () => {
        signal.throwIfAborted();
        throw new RadialError(`gh could not be started; install it, or set ${this.variables[0]}`);
      },
    );
  }

  protected async stored(signal: AbortSignal): Promise<string> {
    const options = { env: this.env, signal, timeout: STORE_TIMEOUT_MS };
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

export class GitHubApi extends ForgeApi {
  constructor(login: GitHubLogin, root: string | undefined) {
    const { host } = login;
    const usual = isGitHubCloud(host) ? `https://api.${host}` : `https://${host}/api/v3`;
    super(login, root ?? usual, "application/vnd.github+json");
  }
}
