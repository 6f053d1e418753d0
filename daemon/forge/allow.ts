import { RadialError, UnavailableError } from "../../core/errors.ts";
import { ApiError } from "../../core/forge/api.ts";
import { HOSTED, hostedAt, isHosted } from "../../core/forge/hosted.ts";
import { firstCommitOf } from "../../core/git/local.ts";
import type { Environment } from "../../core/git/run.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { findAnonymously, probe, probePush } from "../git/remote.ts";
import { openSigner } from "../git/signer.ts";
import type { ForgeDriver } from "./driver.ts";
import { GitHubLogin } from "../../core/forge/github.ts";
import { forgeOf, openHost } from "./registry.ts";
import type { AllowedRepository, ForgeSettings } from "./settings.ts";
import { shellWord } from "../../core/text/shell.ts";

/** The operator has yet to agree that a public space may publish work on this repository. */
export class ConsentError extends RadialError {
  override name = "ConsentError";
}

export interface AllowRequest {
  space: { uri: string; private: boolean };
  url: string;
  /** Where a relative path starts from. */
  cwd?: string;
  publish?: boolean;
  workflows?: boolean;
}

export interface Operator {
  settings: Pick<ForgeSettings, "forges">;
  env: Environment;
}

export function findAllowed(
  repos: AllowedRepository[],
  space: string,
  url: string,
): AllowedRepository | undefined {
  const { identity } = parseGitUrl(url);
  return repos.find((entry) =>
    entry.space === space && parseGitUrl(entry.url).identity === identity
  );
}

/** Whether anyone can fetch it. Throws `UnavailableError` if the network leaves that unknown. */
async function isPublicRepository(
  url: string,
  env: Environment,
  signal: AbortSignal,
): Promise<boolean> {
  const repository = parseGitUrl(url);
  try {
    await findAnonymously(repository, { env }, signal);
    return true;
  } catch (error) {
    // A host that is reached over ssh need not serve https at all.
    const unknown = error instanceof UnavailableError && repository.kind === "https";
    if (unknown || !(error instanceof RadialError)) throw error;
    return false;
  }
}

export async function checkConsent(
  { space, url, publish }: AllowRequest,
  env: Environment,
  signal: AbortSignal,
): Promise<void> {
  if (space.private || publish || await isPublicRepository(url, env, signal)) return;
  throw new ConsentError(
    `${url} is not public, and in a public space anyone can read what turns write about it and each file that they change; ` +
      `to consent, run \`${allowCommand(space.uri, url)} --publish\``,
  );
}

/** The entry for `run.repos`, once the operator has proved able to read the repository. */
export async function allowRepository(
  request: AllowRequest,
  { settings, env }: Operator,
  signal: AbortSignal,
): Promise<AllowedRepository> {
  const repository = parseGitUrl(request.url, request.cwd);
  const { url } = repository;
  const forge = forgeOf(repository, settings.forges);
  const host = await openHost({ ...forge, credentials: "broker", env });
  await probe(await host(repository).remote(signal), signal);
  await checkConsent({ ...request, url }, env, signal);
  const { space, publish = false, workflows = false } = request;
  const firstCommit = repository.kind === "local" ? await firstCommitOf(url) : undefined;
  return {
    space: space.uri,
    url,
    publish,
    ...publish && { publishCode: true },
    workflows,
    ...firstCommit && { firstCommit },
  };
}

/** What would refuse an implementation, as far as can be told without acting as an agent. */
export async function pushObstacle(
  url: string,
  { settings, env, sign }: Operator & Pick<AllowedRepository, "sign">,
  signal: AbortSignal,
): Promise<string | undefined> {
  const repository = parseGitUrl(url);
  if (sign) await openSigner(repository, { key: sign, env }, signal);
  const forge = forgeOf(repository, settings.forges);
  const driver = (await openHost({ ...forge, credentials: "broker", env }))(repository);
  return await pushRefusalOf(driver, { url, sign }, signal);
}

/** Why implementations cannot be pushed. Throws if the repository cannot even be read. */
export async function pushRefusalOf(
  driver: ForgeDriver,
  entry: Pick<AllowedRepository, "url" | "sign">,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { url, kind } = parseGitUrl(entry.url);
  const remote = driver.remote(signal);
  const [denied, blocked, complaint, unsigned] = await Promise.all([
    driver.pushRefusal(signal),
    remote.then((remote) => probe(remote, signal)),
    // Where each agent pushes as itself, the driver tries that.
    kind === "local" || driver.pushRemote ? undefined : remote.then((r) => probePush(r, signal)),
    !entry.sign && driver.requiresSignatures?.(signal),
  ]);
  if (denied || blocked) return denied ?? blocked;
  if (complaint) {
    return `git may not push to ${url} (${complaint}); use a token or key that may write`;
  }
  if (!unsigned) return undefined;
  return `${url} takes only signed commits; run \`radiald allow ${shellWord(url)} --sign\``;
}

/** Makes sure of a login where the forge needs one, and says which is used. */
export async function ensureForgeLogin(
  url: string,
  { settings, env, interactive }: Operator & { interactive: boolean },
  signal: AbortSignal,
): Promise<string | undefined> {
  const repository = parseGitUrl(url, "/");
  const { host, entry } = forgeOf(repository, settings.forges);
  if (isHosted(entry.kind)) {
    const { api, route } = hostedAt(repository, { kind: entry.kind, env, root: entry.api });
    const { login } = api;
    const token = await login.find(signal);
    // Git may have a key of its own, which is enough for turns that only read.
    if (token === undefined) return `There is no token for ${host}; ${login.remedy}.`;
    const refused = await api.json({ path: route, signal })
      .then(() => false, (error) => error instanceof ApiError && error.status === 401);
    return refused
      ? `${host} refused the token from ${token.source}; ${login.remedy}.`
      : `Using the ${host} token from ${token.source}.`;
  }
  if (entry.kind === "git" && host && !Object.hasOwn(settings.forges, host)) {
    const unsent = Object.values(HOSTED).find((each) => env[each.token] && !env[each.hostVariable]);
    return unsent &&
      `${host} is plain git. If ${unsent.token} is for it, set ${unsent.hostVariable} too.`;
  }
  if (entry.kind !== "github") return undefined;
  const login = new GitHubLogin(host, env);
  if (interactive && await login.find(signal) === undefined) await login.start(signal);
  return `Using the ${host} token from ${(await login.require(signal)).source}.`;
}

/** A member chose the URL, and the operator may paste this into a shell. */
export function allowCommand(space: string, url: string): string {
  return `radiald allow ${shellWord(url)} --space ${shellWord(space)}`;
}
