import { ghBroker } from "./broker/broker.ts";
import type { DriverSession, DriverTurn } from "../driver.ts";
import type { ForgeSettings } from "../settings.ts";
import { tokenVariables } from "../../../core/forge/github.ts";
import { type GitHubRepository, submitPull } from "./pulls.ts";

const QUIET_GH = { GH_TELEMETRY: "0", GH_NO_UPDATE_NOTIFIER: "1", GH_PROMPT_DISABLED: "1" };
/** A fine-grained token cannot run `gh pr checks`, or `gh pr view` without `--json`. */
const READING = "`gh pr view <number> --json title,body,comments` reads a pull request. " +
  '`gh run list --commit "$(git rev-parse HEAD)"` and `gh run view <id> --log-failed` read CI, ' +
  "and `gh api` the rest of the forge.";
const TOKEN_HELPER = '!echo username=x-access-token; echo "password=$GH_TOKEN"; :';

/** How a turn's `gh` and git reach GitHub, and what it is asked to do there. */
export async function beginSession(
  repository: GitHubRepository,
  turn: DriverTurn,
  credentials: ForgeSettings["credentials"],
): Promise<DriverSession> {
  const { role } = turn;
  const access = credentials === "forward"
    ? await forwarded(repository, turn)
    : brokered(repository, turn);
  const secrets = (): string[] => [...repository.api.login.seen];
  if (role.kind !== "code") return { ...access, secrets, steps: [READING] };
  return {
    ...access,
    secrets,
    steps: [`Radial opens or updates the pull request when you submit. ${READING}`],
    async deliver(delivery, signal): Promise<{ pr: string }> {
      const claim = { ...delivery, base: turn.base().name, role, holds: turn.holds };
      return { pr: await submitPull(repository, claim, signal) };
    },
  };
}

function brokered(repository: GitHubRepository, turn: DriverTurn): DriverSession {
  const { site, role, holds } = turn;
  // gh knows a host by its name alone.
  const { hostname } = new URL(repository.web);
  const own = role.kind === "code"
    ? {
      branch: role.branch,
      holds,
      get base(): string {
        return turn.base().name;
      },
    }
    : undefined;
  // JSON is YAML.
  const file = (name: string, value: unknown): { path: string; content: string; mode: number } => (
    { path: `${site.home}/.config/gh/${name}`, content: JSON.stringify(value), mode: 0o600 }
  );
  return {
    origin: `http://${hostname}/${repository.path}.git`,
    env: { ...QUIET_GH, GH_HOST: hostname },
    files: [
      file("config.yml", { version: "1", http_unix_socket: site.endpoint.socket }),
      file("hosts.yml", { [hostname]: { oauth_token: site.token, user: "x-access-token" } }),
    ],
    route: ghBroker({ site, repository, own }),
  };
}

async function forwarded({ api, web }: GitHubRepository, turn: DriverTurn): Promise<DriverSession> {
  const { host } = api.login;
  const token = await api.login.find(turn.site.signal);
  const tokens = token && { GH_TOKEN: token.value, [tokenVariables(host)[0]]: token.value };
  return {
    env: { ...QUIET_GH, GH_HOST: host, ...tokens },
    hosts: [web, `https://api.${host}`],
    direct: [
      ["remote.origin.url", `${web}.git`],
      [`credential.${new URL(web).origin}.helper`, TOKEN_HELPER],
    ],
  };
}
