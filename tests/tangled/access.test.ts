import assert from "node:assert/strict";
import { statSync } from "node:fs";
import * as fc from "fast-check";
import { RadialError } from "../../core/errors.ts";
import { parseGitUrl } from "../../core/git/url.ts";
import { Workspace } from "../../core/workspace.ts";
import { Knot } from "../../daemon/forge/tangled/knot.ts";
import { addressOf, pathOf } from "../../daemon/forge/tangled/repository.ts";
import { pushUrl } from "../../daemon/forge/tangled/ssh.ts";
import { scenario } from "../daemon/team.ts";
import { commit, implementation, operator, signal, startTurn } from "../forge/setup.ts";
import { Machine } from "../../rig/machine.ts";
import { putRecord, recordsOf } from "../../rig/tangled/atproto.ts";
import { pullsOn } from "../../rig/tangled/maintainer.ts";
import { startTangled } from "../../rig/tangled/server.ts";
import { newHostKey } from "../../rig/tangled/sshd.ts";
import { tempDir, writeFiles } from "../../rig/temp.ts";
import { createAgent, MODELS } from "./setup.ts";

Deno.test("a push goes to the listed repository, at its knot's ssh address", () => {
  const to = (url: string, knot: string) =>
    pushUrl(parseGitUrl(url), { knot: new Knot(knot, "did:plc:other") }).url;
  const listed = "https://tangled.org/@Alice.example/App.git/";
  assert.equal(to(listed, "https://knot1.tangled.sh"), "ssh://git@tangled.org/alice.example/App");
  assert.equal(to(listed, "https://k.example:8443"), "ssh://git@k.example/alice.example/App");
  assert.equal(to("git@k.example:did:plc:abc", "https://k.example"), "git@k.example:did:plc:abc");
});

Deno.test("any path is refused in one line, or names a repository in plain characters", () => {
  const part = fc.oneof(
    fc.constantFrom("alice.example", "@Bob.test", "did:plc:abc", "did%3Aplc%3Aabc", "app", "%2F"),
    fc.constantFrom("did:web:localhost%3A80", "%27", "a%20b", "%253A", "pulls"),
    fc.string({ maxLength: 6 }),
  );
  const paths = fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join("/"));
  let accepted = 0;
  const check = (path: string) => {
    try {
      const address = addressOf(parseGitUrl(`https://tangled.org/${path}`));
      assert.match(pathOf(address), /^[\w.:%-]+(\/[\w.~:-]+)?$/);
      accepted++;
    } catch (error) {
      if (!(error instanceof RadialError) || error.message.includes("\n")) throw error;
    }
  };
  fc.assert(fc.property(paths, check), { seed: 1, numRuns: 1000 });
  assert.ok(accepted > 50);
});

scenario("an agent's access to Tangled", async (t) => {
  await using tangled = await startTangled();
  const { owner, host, sshd } = tangled;
  const agent = await createAgent(tangled);
  const keys = async () => [
    (await recordsOf(agent, "sh.tangled.publicKey")).map(({ value }) => value.key),
    (await recordsOf(agent, "org.tangled.key.sshKey")).map(({ value }) => value.publicKey),
  ];
  async function refusal(url: string, entry = {}, knownHosts = "") {
    await using side = agent.start(url, entry);
    writeFiles(side.env.HOME, { ".ssh/known_hosts": knownHosts });
    return (await side.open()).pushRefusal ?? "";
  }
  const repo = await tangled.createRepository("org.tangled", { "README.md": "Hello\n" });

  await t.step("its key is published once, and a missing invitation is named", async () => {
    const message = await refusal(repo.url);
    assert.ok(message.startsWith(`${agent.did} may not push`), message);
    assert.ok(message.endsWith(`add it as a collaborator at ${repo.url}`));
    repo.collaborators.push(agent.did);
    assert.equal(await refusal(repo.url), "");
    assert.deepEqual((await keys()).map(({ length }) => length), [0, 1]);
  });

  await t.step("a host's key must be known beforehand, and must match", async () => {
    assert.match(await refusal(repo.url, { hostKeys: [] }), /is unknown.*ssh-keyscan -p \d+/);
    const hostKeys = [`${sshd.name} ${(await newHostKey()).publicKey}`];
    assert.match(await refusal(repo.url, { hostKeys }), /host key other than the known one/);
    assert.equal(await refusal(repo.url, { hostKeys: [] }, `\r\n${sshd.knownHost}\r\n`), "");
  });

  for (const model of MODELS) {
    await t.step(`${model}: every spelling reaches one pull, on the repository's DID`, async () => {
      const hosted = await tangled.createRepository(model, { "README.md": "Hello\n" });
      hosted.collaborators.push(agent.did);
      const spellings = [
        `http://${host}/@${owner.handle.toUpperCase()}/${hosted.name.toLowerCase()}.git`,
        `http://${host}/${hosted.did}`,
        `${sshd.url}/${owner.did}/${hosted.name}`,
      ];
      for (const url of spellings) await agent.implement({ url }, commit("a"));
      assert.deepEqual((await pullsOn(hosted, [agent])).map(({ rounds }) => rounds.length), [3]);
    });
  }

  await t.step("a repository that its owner does not publish takes no implementation", async () => {
    await assert.rejects(refusal(`${repo.url}/pulls`), /is not a Tangled repository/);
    await assert.rejects(refusal(`${sshd.url}/${owner.handle}/none`), /publishes no Tangled/);
    await putRecord(agent, "org.tangled.repo.declaration", "borrowed", { repo: repo.did });
    await assert.rejects(refusal(`${sshd.url}/${agent.did}/borrowed`), /which belongs to did:plc/);
  });

  await t.step("an agent with no account is told that it needs one", async () => {
    const [dataDir, profile, did] = [tempDir(), "solo", "did:key:solo"];
    await new Workspace(dataDir).profiles.save({
      kind: "key",
      name: profile,
      did,
      privateKey: "k",
    });
    const forges = { [host]: tangled.entry };
    await using side = operator([repo.url], { dataDir, forges, agents: () => [{ profile, did }] });
    assert.match((await side.open()).pushRefusal!, /needs an atproto account/);
  });

  await t.step("a review gets no key, even when credentials are forwarded", async () => {
    const forges = { [host]: tangled.entry };
    const { dataDir } = agent;
    await using side = operator([repo.url], { dataDir, forges, credentials: "forward" });
    await using turn = await startTurn(await side.open(), { kind: "review" }, agent);
    assert.doesNotMatch(JSON.stringify(turn.forge.files), /PRIVATE KEY|radial-forge/);
    await turn.ok("git fetch origin");
    await turn.fails("git push origin HEAD:refs/heads/review");
  });

  await t.step("radiald shows, publishes and revokes the key under a running turn", async () => {
    const machine = new Machine({ dataDir: agent.dataDir });
    async function radiald(verb: string) {
      const { code, stdout, stderr } = await machine.radiald(["tangled", verb, "--json"]);
      assert.equal(code, 0, stderr);
      return JSON.parse(stdout);
    }
    await using side = agent.start(repo.url);
    await using turn = await startTurn(await side.open(), implementation(), agent);
    const { publicKey, path } = await radiald("key");
    assert.equal(statSync(path).mode & 0o777, 0o600);
    assert.deepEqual(await keys(), [[publicKey], [publicKey]]);
    assert.equal((await radiald("revoke")).publicKey, publicKey);
    assert.deepEqual(await keys(), [[], []]);

    await turn.ok(`${commit("a")}; git push origin HEAD`);
    await turn.forge.deliver({ title: "Greet", body: "Hello" }, signal);
    const fresh = (await radiald("publish")).publicKey;
    assert.notEqual(fresh, publicKey);
    assert.deepEqual(await keys(), [[fresh], [fresh]]);
  });
});
