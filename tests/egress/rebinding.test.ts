import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { z } from "zod";
import { Egress } from "../../daemon/egress/egress.ts";
import { SandboxProxy } from "../../daemon/egress/sandbox-proxy.ts";
import { egressSettings } from "../../daemon/egress/settings.ts";
import { run } from "../../rig/child.ts";
import { startTestHost } from "../../rig/host.ts";

Deno.test("a name that changes its address is reached only where it was checked", async () => {
  await using good = await startTestHost();
  await using blocked = await startTestHost();
  const { port } = new URL(await good.serve());
  let visits = 0;
  await using _local = Deno.serve(
    { hostname: "127.0.0.1", port: Number(port), onListen() {} },
    () => new Response(`${++visits}`),
  );
  const answers = [];
  const settings = z.object(egressSettings).parse({
    egress: "open",
    allowedHosts: [{ host: `moving.test:${port}` }],
    blockedRanges: [blocked.address],
  });
  const proxy = new SandboxProxy(new Egress(settings, {}, () => Promise.resolve(answers.shift())));
  await using server = createServer((call, response) => proxy.route(call, response))
    .on("connect", (call, client, head) => proxy.tunnel(call, client, head));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const via = ["--noproxy", "", "--proxy", `http://127.0.0.1:${server.address().port}`];

  for (const style of ["-si", "-sip"]) {
    const visit = async (name) =>
      (await run(["curl", style, ...via, `http://${name}:${port}`])).stdout;
    answers.push([good.address], ["127.0.0.1"], [blocked.address], [good.address, "127.0.0.1"]);
    assert.ok((await visit("moving.test")).endsWith(`hello from ${good.address}`));
    assert.equal(answers.length, 3);
    assert.match(await visit("moving.test"), /403 .*loopback/);
    assert.match(await visit("moving.test"), /403 .*blocked range/);
    assert.match(await visit("moving.test"), /403 .*loopback/);
    answers.push([good.address]);
    assert.match(await visit("unlisted.test"), /403 .*not at a public address/);
  }
  assert.equal(visits, 0);
});
