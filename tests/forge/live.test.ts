import assert from "node:assert/strict";
import { join } from "node:path";
import { createAccount } from "../../rig/accounts.ts";
import { ROOT } from "../../rig/cache.ts";
import { run } from "../../rig/child.ts";
import { startGitLab } from "../../rig/gitlab/server.ts";
import { denoDirectory, Machine } from "../../rig/machine.ts";
import { recordsOf } from "../../rig/tangled/atproto.ts";
import { scenario } from "../daemon/team.ts";

scenario("`deno task live` says what held and what did not, and cleans up", async () => {
  await using gitlab = await startGitLab();
  const [good, archived] = [
    await gitlab.createProject("acme/good", { a: "a" }),
    await gitlab.createProject("acme/archived", { a: "a" }),
  ];
  archived.archived = true;
  const account = await createAccount();
  const env = await new Machine().env({
    GITLAB_HOST: gitlab.url,
    GITLAB_TOKEN: gitlab.token,
    RADIAL_LIVE_PASSWORD: account.password,
    DENO_DIR: await denoDirectory(),
  });
  const live = [Deno.execPath(), "run", "--quiet", "-A", join(ROOT, "scripts/live.ts")];
  const { code, stdout, stderr } = await run(
    [...live, "--identifier", account.handle, "--repo", good.url, archived.url],
    { env },
  );
  assert.match(
    stdout,
    /\nFAILED \S+archived: .*\n +\S+ is archived.*\n10 held, 1 failed\n$/,
    stdout + stderr,
  );
  assert.equal(code, 1);
  assert.deepEqual(good.mergeRequests.map(({ state }) => state), ["closed"]);
  assert.equal(await good.run("branch", "--format=%(refname:short)"), "main");
  assert.deepEqual(await recordsOf(account, "com.disnetdev.radial.space"), []);
});
