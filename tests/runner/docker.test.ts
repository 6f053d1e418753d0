import assert from "node:assert/strict";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { Containers } from "../../daemon/runner/docker/containers.ts";
import { findEngine } from "../../daemon/runner/docker/engine.ts";
import { Child } from "../../rig/child.ts";
import { docker } from "../../rig/docker.ts";
import { startTestHost } from "../../rig/host.ts";
import { rig } from "../../rig/state.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import { runnerContract } from "./contract.ts";
import { CHECK, never, sh, testRunner, TURN } from "../../rig/runner.ts";

async function containers(dataDir: string) {
  const filters = { label: [`radial.data-dir=${dataDir}`] };
  return await docker().listContainers({ all: true, filters });
}

async function existing(dataDir: string): Promise<string[]> {
  return (await containers(dataDir)).filter(({ Labels }) => Labels["radial.purpose"] !== "guard")
    .map(({ Names }) => Names[0].slice(1));
}

Deno.test("the Docker runner keeps the contract", (t) =>
  runnerContract(t, { open: testRunner, existing }));

Deno.test("with default settings and a long data directory", async (t) => {
  await using runner = await testRunner({}, join(tempDir(), "d".repeat(120)));
  const sandbox = await runner.acquire(TURN, never);

  await t.step("the engine holds the limits, and keeps no log", async () => {
    const { HostConfig: host } = await docker().getContainer(sandbox.id).inspect();
    assert.deepEqual(
      [host.Init, host.CapAdd, host.PidsLimit, host.Memory, host.MemorySwap, host.LogConfig.Type],
      [true, null, 1024, 2 ** 32, 2 ** 32, "none"],
    );
  });

  await t.step("the sandbox has no network, and nothing runs beside it", async () => {
    const { stdout } = await sh(sandbox, "ip -o address; ip -4 route; ip -6 route show default");
    assert.deepEqual(stdout.trim().split("\n").filter((line) => !/^1: lo /.test(line)), []);
    assert.deepEqual((await containers(runner.dataDir)).map(({ Names }) => Names), [[
      `/${sandbox.id}`,
    ]]);
  });

  await t.step("the Unix socket works", async () => {
    sandbox.serve((_, response) => void response.end("hi"));
    assert.equal((await sh(sandbox, `curl -s ${sandbox.endpoint.url}`)).stdout, "hi");
  });

  await t.step("a container whose removal is already under way is waited for", async () => {
    const { id } = await runner.acquire(CHECK, never);
    const own = new Containers(await findEngine(), { dataDir: "", run: "", sidecar: "" });
    await Promise.all([own.remove(id), own.remove(id)]);
    assert.ok(!(await existing(runner.dataDir)).includes(id));
  });

  await t.step("a killed container ends its processes with the cause, and is removed", async () => {
    const running = sh(sandbox, "sleep 3600");
    await docker().getContainer(sandbox.id).kill();
    const { code, stderr } = await running;
    assert.equal(code, 137);
    assert.match(stderr, /container was killed/);
    await runner.close();
    assert.deepEqual(await containers(runner.dataDir), []);
    assert.deepEqual(readdirSync(join(runner.dataDir, "sandboxes")), []);
  });
});

Deno.test("the guard on a Docker network", async (t) => {
  await using blocked = await startTestHost();
  await using open = await startTestHost();
  const [blockedUrl, openUrl] = await Promise.all([blocked.serve(), open.serve()]);
  const script = 'Deno.serve({ port: 53 }, () => new Response("dns"))';
  await using dns = new Child(blocked.command([Deno.execPath(), "eval", "--no-config", script]));
  await dns.waitFor("Listening");
  // An address of the engine's own machine, which answers ARP for it on the bridge.
  await using local = Deno.serve(
    { hostname: blocked.gateway, port: 0, onListen() {} },
    () => new Response("local"),
  );
  const visitLocal =
    `curl -s --connect-timeout 2 --interface eth0 http://${blocked.gateway}:${local.addr.port}`;
  const network = "bridge";
  const blockedRanges = [`${blocked.address}/32`, blocked.gateway];
  const visit = `curl -s ${openUrl}; curl -s ${blockedUrl}`;
  await using runner = await testRunner({ network, blockedRanges });

  await t.step("prohibits link-local and metadata ranges by default", async () => {
    await using usual = await testRunner({ network });
    const { stdout } = await sh(await usual.acquire(CHECK, never), "ip -4 rule; ip -6 rule");
    for (const range of ["169.254.0.0/16", "100.100.100.200", "fe80::/10", "fd00:ec2::/32"]) {
      assert.ok(stdout.includes(`to ${range} prohibit`), `${range} in ${stdout}`);
    }
  });

  await t.step("lets a sandbox reach every host when it has no ranges", async () => {
    await using unguarded = await testRunner({ network, blockedRanges: [] });
    const { stdout } = await sh(await unguarded.acquire(CHECK, never), `${visit}; ${visitLocal}`);
    assert.equal(stdout, `hello from ${open.address}hello from ${blocked.address}local`);
  });

  await t.step("keeps turns and checks from a blocked host, except for DNS", async () => {
    for (const spec of [TURN, CHECK]) {
      const sandbox = await runner.acquire(spec, never);
      assert.match((await sh(sandbox, "ip rule flush")).stderr, /not permitted/);
      const expected = { code: 7, stdout: `hello from ${open.address}`, stderr: "" };
      assert.deepEqual(await sh(sandbox, visit), expected);
      assert.equal((await sh(sandbox, `curl -s http://${blocked.address}:53`)).stdout, "dns");
    }
  });

  await t.step("holds for a socket that is bound to a device", async () => {
    assert.equal((await sh(await runner.acquire(CHECK, never), visitLocal)).stdout, "");
  });

  await t.step("comes back if its container is removed", async () => {
    const guard = (await containers(runner.dataDir))
      .find(({ Labels }) => Labels["radial.purpose"] === "guard")!;
    await docker().getContainer(guard.Id).kill();
    const sandbox = await until(() => runner.acquire(CHECK, never));
    assert.equal((await sh(sandbox, visit)).code, 7);
  });

  await t.step("yields no sandbox if it cannot run", async () => {
    await using broken = await testRunner({
      network,
      blockedRanges,
      guardImage: "radial-absent:1",
    });
    await assert.rejects(broken.acquire(TURN, never), /has no image radial-absent:1/);
    await assert.rejects(broken.inspect(TURN.image, never), /has no image radial-absent:1/);
    assert.deepEqual(await existing(broken.dataDir), []);
  });
});

Deno.test("a sandbox with no network still reaches the daemon", async () => {
  await using runner = await testRunner({ network: "none" });
  const sandbox = await runner.acquire(TURN, never);
  sandbox.serve((_, response) => void response.end("hi"));
  assert.equal((await sh(sandbox, `ip route; curl -s ${sandbox.endpoint.url}`)).stdout, "hi");
});

Deno.test("the TCP transport on a custom network", async () => {
  const name = `radial-test-${crypto.randomUUID()}`;
  await using stack = new AsyncDisposableStack();
  const network = await docker().createNetwork({ Name: name });
  stack.defer(() => network.remove());
  const address = (await network.inspect()).IPAM.Config[0].Gateway;
  const runner = stack.use(
    await testRunner({ network: name, turnTransport: "tcp", turnListen: { address } }),
  );
  const sandboxes = await Promise.all([1, 2].map(() => runner.acquire(TURN, never)));
  for (const sandbox of sandboxes) sandbox.serve((_, response) => void response.end(sandbox.id));
  for (const sandbox of sandboxes) {
    const { url, socket } = sandbox.endpoint;
    const script = `curl -s ${url}; curl -s --unix-socket ${socket} http://x/; ip route`;
    const { stdout } = await sh(sandbox, script);
    assert.ok(stdout.startsWith(`${sandbox.id}${sandbox.id}default via ${address} `), stdout);
  }
});

Deno.test("a bad set-up gets its cause and remedy, and leaves nothing", async (t) => {
  await using runner = await testRunner({ blockedRanges: [] });

  await t.step("a missing image", async () => {
    const image = "radial-absent:1";
    const message =
      /^RadialError: the engine has no image radial-absent:1; run `radiald image build`/;
    await assert.rejects(runner.inspect(image, never), message);
    await assert.rejects(runner.acquire({ ...TURN, image }, never), message);
  });

  await t.step("an image without glibc", async () => {
    const repo = `radial-test-${crypto.randomUUID()}`;
    const emptyTar = Readable.from([new Uint8Array(1024)]);
    for await (const _ of await docker().importImage(emptyTar, { repo }));
    await using stack = new AsyncDisposableStack();
    stack.defer(() => docker().getImage(repo).remove());
    await assert.rejects(runner.acquire({ ...TURN, image: repo }, never), /lacks glibc/);
    assert.deepEqual(await existing(runner.dataDir), []);
  });

  await t.step("the host's network, by name or by id", async () => {
    await assert.rejects(testRunner({ network: " Host " }), /may not share the network/);
    const { Id } = await docker().getNetwork("host").inspect();
    await using byId = await testRunner({ network: Id, blockedRanges: [] });
    await assert.rejects(byId.inspect(TURN.image, never), /is the host's network/);
    await assert.rejects(byId.acquire(TURN, never), /is the host's network/);
  });

  await t.step("an unknown network", async () => {
    await using lost = await testRunner({ network: "radial-absent", blockedRanges: [] });
    await assert.rejects(lost.inspect(TURN.image, never), /has no network radial-absent/);
    await assert.rejects(lost.acquire(TURN, never), /network radial-absent not found/);
  });

  await t.step("a TCP transport that containers cannot reach", async () => {
    const tcp = { network: "bridge", turnTransport: "tcp" } as const;
    await assert.rejects(testRunner(tcp), /set run.turnListen.address/);
    const turnListen = { advertise: rig().gateway };
    await using deaf = await testRunner({ ...tcp, turnListen, blockedRanges: [] });
    await assert.rejects(deaf.acquire(TURN, never), /cannot reach the daemon at .*ECONNREFUSED/);
  });

  await t.step("a sidecar that is missing, or not for this engine", async () => {
    const sidecar = join(tempDir(), "sidecar");
    const open = () => testRunner({}, tempDir(), { sidecar });
    await assert.rejects(open(), /there is no sidecar at/);
    writeFileSync(sidecar, "#!/bin/sh\n");
    await assert.rejects(open(), /is not a Linux program/);
    const otherMachine = Deno.build.arch === "x86_64" ? 183 : 62;
    writeFileSync(sidecar, Uint8Array.of(0x7f, 69, 76, 70, ...Array(14).fill(0), otherMachine, 0));
    await assert.rejects(open(), /is for \w+ but the engine runs \w+/);
  });
});
