import { once } from "node:events";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import process from "node:process";
import type { Actor } from "../../core/bus.ts";
import type { ArtifactSummary, ProjectView } from "../../core/fold/views.ts";
import type { ForgeRole, Repository } from "../../daemon/forge/forge.ts";
import { openRepositories } from "../../daemon/forge/repositories.ts";
import type { ForgeSettings } from "../../daemon/forge/settings.ts";
import { run } from "../../rig/child.ts";
import { tempDir } from "../../rig/temp.ts";

export const signal = new AbortController().signal;
export const SPACE = { uri: "at://did:plc:founder/com.disnetdev.radial.space/1", private: true };
export const BRANCH = "radial/impl-1";
export const ARTIFACT = "at://did:plc:agent/com.disnetdev.radial.artifact/1";

export const project = (gitUrl: string, defaultBranch?: string) =>
  ({ gitUrl, defaultBranch }) as ProjectView;
export const artifact = (fields: Partial<ArtifactSummary>) =>
  ({ uri: ARTIFACT, ...fields }) as ArtifactSummary;
export const allowed = (url: string, more = {}) => (
  { space: SPACE.uri, url, publish: false, workflows: false, ...more }
);
export const implementation = (more = {}): ForgeRole => (
  { kind: "code", branch: BRANCH, artifactUri: ARTIFACT, ...more }
);

export interface OperatorOptions extends Partial<ForgeSettings> {
  env?: Record<string, string>;
  dataDir?: string;
  agents?: Actor[];
  locate?: (host: string) => Promise<string[]>;
  owner?: { uid: number; gid: number };
}

/** An operator's forge side, with `urls` listed for `SPACE`. */
export function operator(urls: string[], options: OperatorOptions = {}) {
  const { env: extra, dataDir = tempDir(), owner, locate, agents, ...chosen } = options;
  const repos = urls.map((url) => allowed(url));
  const settings: ForgeSettings = { repos, forges: {}, credentials: "broker", ...chosen };
  const env = { PATH: process.env.PATH, HOME: tempDir(), GIT_CONFIG_NOSYSTEM: "1", ...extra };
  const logged: string[] = [];
  const log = (line: string) => void logged.push(line);
  const repositories = openRepositories({ settings, dataDir, owner, env, log, locate, agents });
  return {
    settings,
    dataDir,
    env,
    logged,
    open: (url = urls[0], base?: string, space = SPACE) =>
      repositories.open(space, project(url, base), signal),
    [Symbol.asyncDispose]: () => repositories.close(),
  };
}

/** A turn with no container: its shell has only the files and variables that the forge gave it. */
export async function startTurn(
  repository: Repository,
  role: ForgeRole = implementation(),
  { did = "did:plc:agent", path = process.env.PATH!, at: wanted = {} } = {},
) {
  const at = role.kind === "code" ? { branch: role.branch, previous: role.previous } : {};
  const checkout = await repository.checkout({ ...at, ...wanted }, signal);
  const home = tempDir();
  const servers = [0, 1].map(() =>
    createServer((request, response) =>
      void (forge.route(request, response) || response.writeHead(404).end())
    )
  );
  const socket = join(home, "s");
  await once(servers[0].listen(0, "127.0.0.1"), "listening");
  await once(servers[1].listen(socket), "listening");
  const url = `http://127.0.0.1:${(servers[0].address() as AddressInfo).port}`;
  const ended = new AbortController();
  const token = crypto.randomUUID();
  const endpoint = { url, socket };
  const site = { token, endpoint, home, workdir: checkout.dir, signal: ended.signal };
  const state = { holds: true };
  const actor = { profile: "builder", did };
  const forge = await repository.begin(site, { role, actor, checkout, holds: () => state.holds });
  for (const file of forge.files) {
    mkdirSync(dirname(file.path), { recursive: true });
    writeFileSync(file.path, file.content);
    chmodSync(file.path, file.mode ?? 0o644);
  }
  const env = { PATH: path, HOME: home, GIT_CONFIG_NOSYSTEM: "1", ...forge.env };
  const sh = (script: string) => run(["sh", "-ec", script], { cwd: checkout.dir, env, input: "" });
  return {
    forge,
    site,
    checkout,
    state,
    end: () => ended.abort(),
    async ok(script: string) {
      const { code, stdout, stderr } = await sh(script);
      if (code !== 0) throw new Error(`${script}\nexited ${code}: ${stdout}${stderr}`);
      return stdout.trim();
    },
    /** What a script that must fail printed. */
    async fails(script: string) {
      const { code, stdout, stderr } = await sh(script);
      if (code === 0) throw new Error(`${script}\nsucceeded: ${stdout}${stderr}`);
      return stdout + stderr;
    },
    async [Symbol.asyncDispose]() {
      ended.abort();
      await Promise.all(servers.map((server) => {
        const closed = new Promise((resolve) => server.close(resolve));
        server.closeAllConnections();
        return closed;
      }));
    },
  };
}

/** A shell command that commits one file. */
export const commit = (file: string, text = "text") =>
  `mkdir -p "$(dirname '${file}')"; echo '${text}' >> '${file}'; git add -A; git commit -qm 'Change ${file}'`;
