import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { startTestHost } from "../../rig/host.ts";
import { CHECK, never, sh, testRunner, TURN } from "../../rig/runner.ts";
import { tempDir } from "../../rig/temp.ts";
import { wayOut } from "../../rig/upstream.ts";

const quiet = { port: 0, onListen() {} };

for (const turnTransport of ["unix", "stream"]) {
  Deno.test(`a sandbox's way out, over ${turnTransport}`, async (t) => {
    await using host = await startTestHost();
    const unlisted = await host.serve();
    const noise = randomBytes(8_000_000);
    await using mirror = Deno.serve(
      { ...quiet, hostname: host.gateway },
      async (request) => new Response(request.body ? await request.bytes() : noise),
    );
    const listed = `http://${host.gateway}:${mirror.addr.port}`;
    let visits = 0;
    await using local = Deno.serve(
      { ...quiet, hostname: "127.0.0.1" },
      () => new Response(`${++visits}`),
    );
    const loopback = `http://127.0.0.1:${local.addr.port}`;
    const allowedHosts = [{ host: listed }, { host: loopback }];
    await using runner = await testRunner({ turnTransport, allowedHosts }, tempDir(), {
      env: { DOCKER_HOST: Deno.env.get("DOCKER_HOST") },
    });
    const [turn, check] = await Promise.all([TURN, CHECK].map((s) => runner.acquire(s, never)));

    await t.step("a listed host is reached, plainly and by tunnel, both ways", async () => {
      const script = `cd /tmp; curl -s ${listed} >a; curl -sp ${listed} >b
        curl -s --data-binary @a ${listed} >c; curl -sp --data-binary @a ${listed} >d
        for file in a b c d; do sha256sum <$file; done`;
      const sum = createHash("sha256").update(noise).digest("hex");
      assert.equal((await sh(check, script)).stdout, `${sum}  -\n`.repeat(4));
    });

    await t.step("an unlisted host is refused, and has no other route", async () => {
      const remedy = `radiald allow --host ${new URL(unlisted).host}`;
      assert.ok((await sh(turn, `curl -s ${unlisted}`)).stdout.includes(remedy));
      assert.ok((await sh(turn, `curl -spi ${unlisted}`)).stdout.includes(remedy));
      assert.equal((await sh(turn, `curl -s --noproxy '*' ${unlisted}`)).code, 7);
      assert.deepEqual(turn.proxy.refused.map(({ host }) => host), [new URL(unlisted).host]);
    });

    await t.step("the operator's loopback is refused, even if it is listed", async () => {
      const { stdout } = await sh(turn, `curl -s ${loopback}; curl -s --noproxy '' ${loopback}`);
      assert.match(stdout, /^Radial refused .*, which is on the operator's loopback\.\n$/);
      assert.equal(visits, 0);
    });

    await t.step("a neighbour's port is out of reach", async () => {
      const server = "http.createServer((_, r) => r.end('secret')).listen(8123, () => " +
        "console.log('up'))";
      const { stdout } = turn.exec({ argv: ["node", "-e", server], cwd: "/", env: {} });
      await stdout[Symbol.asyncIterator]().next();
      const visit = "curl -s http://127.0.0.1:8123";
      assert.equal((await sh(turn, visit)).stdout, "secret");
      assert.equal((await sh(turn, "hostname -I")).stdout.trim(), "");
      const tried = await sh(check, `${visit}; ${visit} --noproxy ''; curl -s ${turn.id}:8123`);
      assert.match(tried.stdout, /^(Radial refused .*\n){2}$/);
    });
  });
}

Deno.test("npm installs where only the company's proxy has DNS, under its authority", async () => {
  const env = { DOCKER_HOST: Deno.env.get("DOCKER_HOST"), ...wayOut() };
  await using runner = await testRunner({}, tempDir(), { env });
  const sandbox = await runner.acquire(CHECK, never);
  const script = "npm install --no-audit --fetch-retries=0 ms@2.1.3 >&2 && " +
    'node -p \'require("ms")("1s")\'';
  const { stdout, stderr } = await sh(sandbox, script, { cwd: "/tmp" });
  assert.equal(stdout, "1000\n", stderr);
});
