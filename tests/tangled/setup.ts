import { join } from "node:path";
import type { Delivered } from "../../daemon/forge/forge.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { login } from "../../core/pds/login.ts";
import { Workspace } from "../../core/workspace.ts";
import { artifact, implementation, operator, signal, startTurn } from "../forge/setup.ts";
import { createAccount } from "../../rig/accounts.ts";
import type { Hosted } from "../../rig/tangled/knot.ts";
import type { Tangled } from "../../rig/tangled/server.ts";
import { tempDir } from "../../rig/temp.ts";

export const MODELS = ["sh.tangled", "org.tangled"] as const;

export const asArtifact = ({ pull: pullRecord, ...rest }: Delivered, uri?: string) =>
  artifact({ ...rest, pullRecord, ...uri && { uri } });

/** An agent's account, signed in to a data directory whose path ssh and a shell would misread. */
export async function createAgent(tangled: Tangled) {
  const account = await createAccount("b", "agent");
  const dataDir = join(tempDir(), "Application Support", "it's 100%d");
  const { handle: identifier, password, did } = account;
  await login(new Workspace(dataDir), { profile: "builder", identifier, password });
  tangled.users.push(account);

  /** Its forge side, as after a restart, with `url` listed. */
  function start(url: string, entry: object = {}) {
    const forges = { [parseGitUrl(url).host]: { ...tangled.entry, ...entry } };
    return operator([url], { dataDir, forges, agents: () => [{ profile: "builder", did }] });
  }

  /** One turn of a freshly started daemon: it runs `script`, pushes and submits. */
  async function implement(
    { url }: Pick<Hosted, "url">,
    script: string,
    { title = "Greet", body = "A summary.", ...role }: Record<string, unknown> = {},
  ): Promise<Delivered> {
    await using side = start(url);
    await using turn = await startTurn(await side.open(), implementation(role), { did });
    await turn.ok(`${script}\ngit push --force-with-lease origin HEAD`);
    return await turn.forge.deliver({ title: String(title), body: String(body) }, signal);
  }

  return { ...account, dataDir, start, implement };
}

export type Agent = Awaited<ReturnType<typeof createAgent>>;
