import assert from "node:assert/strict";
import { parseGitUrl } from "../../core/git/url.ts";
import { Workspace } from "../../core/workspace.ts";
import { parseConfig } from "../../daemon/config/parse.ts";
import { forgeOf } from "../../daemon/forge/registry.ts";
import { Bobbin } from "../../daemon/forge/tangled/bobbin.ts";
import { agentKey } from "../../daemon/forge/tangled/key.ts";
import { createRepository } from "../../rig/git.ts";
import { tempDir } from "../../rig/temp.ts";
import { commit, operator, signal, startTurn } from "./setup.ts";

// These hosts are only classified. Nothing connects to them.
Deno.test("a repository's host picks its forge, and run.forges adds to the known ones", () => {
  const urls = [
    "https://github.com/acme/app",
    "git@tangled.org:alice.test/app",
    "ssh://git@code.test:2222/acme/app",
  ];
  const kinds = (forges: object) =>
    urls.map((url) =>
      forgeOf(parseGitUrl(url), parseConfig({ run: { forges } }).run.forges).entry.kind
    );
  assert.deepEqual(kinds({}), ["github", "tangled", "git"]);
  assert.deepEqual(kinds({ "Code.test": { kind: "github" }, "github.com": { kind: "git" } }), [
    "git",
    "tangled",
    "github",
  ]);
  assert.equal(new Bobbin().origin, "https://api.tangled.org");
});

Deno.test("agents that share a data directory each keep an ssh key of their own", async () => {
  const home = new Workspace(tempDir());
  const keyOf = async (did: string) => (await agentKey(home, did, signal)).publicKey;
  const first = await keyOf("did:plc:ann");
  assert.notEqual(await keyOf("did:plc:bob"), first);
  assert.equal(await keyOf("did:plc:ann"), first);
});

Deno.test("a forge that takes refs asks for a merge, and for the commit in lower case", async () => {
  const { path } = await createRepository({ a: "a" });
  await using op = operator([path]);
  await using turn = await startTurn(await op.open());
  assert.match(turn.forge.instructions, /`git merge origin\/main`/);
  const head = await turn.ok(`${commit("b")}; git push -q origin HEAD; git rev-parse HEAD`);
  const delivery = { title: "Title", body: "Body", commit: head.toUpperCase() };
  await assert.rejects(turn.forge.deliver(delivery, signal), /hex digits/);
});
