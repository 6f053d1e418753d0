import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RadialError } from "../../core/errors.ts";
import { tryGit } from "../../core/git/run.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { type Operator, pushObstacle } from "../forge/allow.ts";
import { forgeOf, openHost } from "../forge/registry.ts";
import { readFailure } from "../git/remote.ts";

/** Fetches the repository's head. If turns will push, it also tries that, sending nothing. */
export async function proveRepository(
  url: string,
  { settings, env, pushes, sign }: Operator & { pushes: boolean; sign?: boolean | string },
  signal: AbortSignal,
): Promise<string> {
  const repository = parseGitUrl(url);
  const forge = forgeOf(repository, settings.forges);
  const driver = (await openHost({ ...forge, credentials: "broker", env }))(repository);
  const remote = await driver.remote(signal);
  const cwd = await mkdtemp(join(tmpdir(), "radial-doctor-"));
  const git = (...args: string[]) => tryGit(args, { cwd, env: remote.env, signal });
  try {
    const slim = ["--bare", "--no-local", "--no-tags", "--depth=1", "--filter=tree:0"];
    const fetched = await git("clone", "--quiet", ...slim, "--", remote.url, ".");
    if (fetched.code !== 0) throw readFailure(url, fetched.stderr);
    if (!pushes) return `${url} was fetched`;
    // Each agent pushes there with a key of its own, which its first implementation publishes.
    const pushing = driver.pushRemote ? "; pushing was not tried" : ", and takes pushes";
    const obstacle = await pushObstacle(url, { settings, env, sign }, signal);
    if (!obstacle) return `${url} was fetched${pushing}`;
    throw new RadialError(
      `${url} can be read, but takes no implementations: ${obstacle}; ` +
        "get that access, or take implementation out of artifactTypes",
    );
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
