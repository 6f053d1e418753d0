import process from "node:process";
import type { Actor } from "../../core/bus.ts";
import type { ArtifactSummary, ProjectView } from "../../core/fold/views.ts";
import type { ForgeRole, Repository } from "../../daemon/forge/forge.ts";
import { openRepositories } from "../../daemon/forge/repositories.ts";
import type { ForgeSettings } from "../../daemon/forge/settings.ts";
import { startBareTurn } from "../../rig/bare-turn.ts";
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

export const startTurn = (repository: Repository, role = implementation(), options = {}) =>
  startBareTurn(repository, role, options);

/** A shell command that commits one file. */
export const commit = (file: string, text = "text") =>
  `mkdir -p "$(dirname '${file}')"; echo '${text}' >> '${file}'; git add -A; git commit -qm 'Change ${file}'`;
