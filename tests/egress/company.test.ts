import assert from "node:assert/strict";
import { request } from "node:http";
import { DEFAULT_IMAGE } from "../../daemon/image/build.ts";
import { startCompany } from "../../rig/company.ts";
import { docker } from "../../rig/docker.ts";
import { Machine } from "../../rig/machine.ts";
import { shell, startModel, submit } from "../../rig/model.ts";
import { rig } from "../../rig/state.ts";
import { scenario, startTeam } from "../daemon/team.ts";

const passTo = (origin) => (call, response) =>
  call.pipe(
    request(new URL(call.url, origin), { method: call.method, headers: call.headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers))),
  );

scenario("an operator on a network where only the proxy has DNS", async (t) => {
  await using team = await startTeam();
  await using model = await startModel();
  using company = await startCompany();
  await company.serve("model.corp.test", passTo(model.url));
  await company.serve("pds.corp.test", passTo(rig().pds.a));
  await company.serve("wiki.corp.test", (_, response) => response.end("the wiki"));
  await company.serve(
    "npm.corp.test",
    ({ headers }, response) =>
      response.writeHead(headers.authorization === "Bearer made-up" ? 200 : 401).end("a package"),
  );
  const untrusting = {
    ...model.env,
    ANTHROPIC_BASE_URL: "https://model.corp.test",
    HTTPS_PROXY: company.proxy,
    NPM_TOKEN: "made-up",
  };
  const env = { ...untrusting, NODE_EXTRA_CA_CERTS: company.authority };
  const operator = await team.operator({
    shell: undefined,
    env,
    run: { modelEnv: ["HTTPS_PROXY"] },
  });
  const { machine, control } = operator;
  const doctor = async (env = {}) => {
    const { code, stdout } = await machine.radiald(["doctor"], { env });
    return { code, stdout, failed: stdout.match(/^failed\t.*/gm) ?? [] };
  };

  await t.step(
    "the command line signs in, and names a certificate that it does not trust",
    async () => {
      const { handle, password } = operator.account;
      const login = ["auth", "login", "--identifier", handle, "--password-stdin"];
      const resolver = { RADIAL_HANDLE_RESOLVER: "https://pds.corp.test" };
      const run = (env) =>
        new Machine().radial(login, { env: { ...env, ...resolver }, input: password });
      assert.match(
        (await run(untrusting)).stderr,
        /pds\.corp\.test: its certificate .* NODE_EXTRA_CA_CERTS/,
      );
      const { code, stderr } = await run({ ...untrusting, SSL_CERT_FILE: company.authority });
      assert.equal(code, 0, stderr);
    },
  );

  await t.step("doctor names the model's certificate, and a stale registry token", async () => {
    const flags = ["--registry", "https://npm.corp.test/", "--token-env", "NPM_TOKEN"];
    const added = await machine.radiald(["allow", ...flags, "--project", "app"]);
    assert.equal(added.code, 0, added.stderr);
    const { code, failed, stdout } = await doctor(untrusting);
    assert.equal(code, 1);
    assert.match(failed[0], /model bot\t.*model\.corp\.test: its certificate .* not trust/, stdout);
    assert.match(
      (await doctor({ ...env, NPM_TOKEN: "stale" })).failed.join(),
      /^failed\tregistry.*\(401\)/,
    );
  });

  await operator.start();

  await t.step("doctor asks the daemon, whatever its own shell lacks", async () => {
    const { code, stdout } = await doctor();
    assert.equal(code, 0, stdout);
    for (
      const line of [
        /^ok\tsandbox\t.*called back/m,
        /^ok\tmodel bot\t/m,
        /takes pushes/,
        /^ok\tregistry/m,
      ]
    ) {
      assert.match(stdout, line);
    }
    assert.match(stdout, /^warning\tpackages\t.*answered 403/m);
  });

  await t.step(
    "a refused host is on the turn, and allowing it reaches a running turn",
    async () => {
      const fetchWiki = "curl -s https://wiki.corp.test";
      model.script = shell(() => [
        `until ${fetchWiki} >/tmp/got; do sleep 0.2; done; curl -s https://npm.corp.test/x >>/tmp/got`,
        submit.artifact("Read", "x").replace(/--body.*/s, "--body-file /tmp/got"),
      ]);
      const asked = await team.ask();
      const { id } = await team.turnIn(operator, asked, "running");
      const logs = async () => JSON.stringify(await Array.fromAsync(control.log(String(id))));
      await team.sees(async () => (await logs()).includes("`radiald allow --host wiki.corp.test`"));
      assert.ok(!company.asked.includes("wiki.corp.test:443"));
      const allowed = await machine.radiald([
        "allow",
        "--host",
        "Wiki.corp.test",
        "--project",
        "app",
      ]);
      assert.equal(allowed.code, 0, allowed.stderr);
      const { result } = await team.reaches(asked, "done");
      assert.equal(team.index.artifact(result.uri).body, "the wikia package");
      const refused = await team.sees(async () => (await control.turns())[0].refused);
      assert.deepEqual(refused.map(({ host }) => host), ["wiki.corp.test"]);
      assert.equal((await control.status()).unapplied, undefined);
    },
  );

  await t.step("allow says what is wrong with a host", async () => {
    const said = async (...flags) => (await machine.radiald(["allow", ...flags])).stderr;
    assert.match(await said("--host", "two words"), /is not a host/);
    assert.match(await said("--host", "localhost:5432"), /loopback/);
    assert.match(await said("--host", "a.test", "--project", "absent"), /no project "absent"/);
    assert.doesNotMatch(
      await said("--registry", "https://r.test", "--token-env", "npm_abc"),
      /npm_abc/,
    );
  });
});

Deno.test("the image's build uses the proxy and the authority, and keeps neither", async () => {
  using company = await startCompany();
  await company.serve("wiki.corp.test", (_, response) => response.end("fetched in the build\n"));
  await using stack = new AsyncDisposableStack();
  // The recipe ends by running each tool, so on this base it makes a download.
  const repo = `radial-test-${crypto.randomUUID()}`;
  const tool = "#!/bin/sh\\nexec curl -fsS https://wiki.corp.test\\n";
  const container = await docker().createContainer({
    Image: DEFAULT_IMAGE,
    User: "0",
    Cmd: ["sh", "-c", `cd /usr/local/bin; rm gh; printf '${tool}' >gh; chmod +x gh`],
  });
  stack.defer(() => container.remove({ force: true }));
  await container.start();
  await container.wait();
  await container.commit({ repo, tag: "base" });
  stack.defer(() => docker().getImage(`${repo}:base`).remove());

  const env = { HTTPS_PROXY: company.proxy, NODE_EXTRA_CA_CERTS: company.authority };
  const flags = ["--base", `${repo}:base`, "--tag", `${repo}:built`];
  const { code, stderr } = await new Machine({ env }).radiald(["image", "build", ...flags]);
  assert.equal(code, 0, stderr);
  const image = docker().getImage(`${repo}:built`);
  stack.defer(() => image.remove());
  assert.match(stderr, /fetched in the build/);
  const kept = JSON.stringify([(await image.inspect()).Config, await image.history()]);
  assert.doesNotMatch(kept + stderr, /worker|"SSL_CERT_FILE=/);
});
