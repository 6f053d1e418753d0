// What other engines than the rig's say, and what they must be asked, from a scripted one.
import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import type Dockerode from "dockerode";
import { Containers } from "../../daemon/runner/docker/containers.ts";
import { findEngine } from "../../daemon/runner/docker/engine.ts";
import { listen } from "../../rig/listen.ts";
import { tempDir } from "../../rig/temp.ts";
import { CHECK, never, testRunner } from "../../rig/runner.ts";

/** It makes no container, and answers removals from `removals` and then with 404. */
async function scriptedEngine(product: string, SecurityOptions: string[] = [], info = {}) {
  const created: Dockerode.HostConfig[] = [];
  const removals: [status: number, message: string][] = [];
  const Arch = Deno.build.arch === "x86_64" ? "amd64" : "arm64";
  const server = await listen(async (request, response) => {
    const answer = (status: number, body: object) =>
      response.writeHead(status).end(JSON.stringify(body));
    if (request.method === "DELETE") {
      const [status, message] = removals.shift() ?? [404, "no such container"];
      answer(status, { message });
    } else if (request.url!.startsWith("/containers/create")) {
      created.push((await json(request) as Dockerode.ContainerCreateOptions).HostConfig!);
      answer(400, { message: "only scripted" });
    } else {
      const version = { Os: "linux", Arch, Components: [{ Name: product }] };
      answer(200, { ...version, OperatingSystem: "Linux", SecurityOptions, ...info });
    }
  });
  return { ...server, created, removals, env: { DOCKER_HOST: server.url } };
}

Deno.test("a sandbox is asked for in the terms that its engine takes", async () => {
  const cases: [string, string[], RegExp, string[]][] = [
    ["Engine", [], /,uid=\d+,gid=\d+$/, ["no-new-privileges"]],
    ["Podman Engine", ["name=selinux"], /,mode=0700,U$/, ["no-new-privileges", "label=disable"]],
  ];
  for (const [product, security, home, options] of cases) {
    await using engine = await scriptedEngine(product, security);
    await using runner = await testRunner({ blockedRanges: [] }, tempDir(), { env: engine.env });
    await assert.rejects(runner.acquire(CHECK, never), /only scripted/);
    assert.match(engine.created[0].Tmpfs!["/home/radial"], home);
    assert.deepEqual(engine.created[0].SecurityOpt, options);
  }
});

Deno.test("an engine sets up the network unless its runtime is known to bring up a loopback", async () => {
  const cases = [["Engine", "runc", true], ["Engine", "runsc", false], ["Podman", "runc", false]];
  for (const [product, DefaultRuntime, own] of cases) {
    await using engine = await scriptedEngine(product, [], { DefaultRuntime });
    assert.equal((await findEngine({ env: engine.env })).ownLoopback, own);
  }
});

Deno.test("rootless Podman is known by its own field", async () => {
  await using engine = await scriptedEngine("Podman Engine", [], { Rootless: true });
  assert.match((await findEngine({ env: engine.env })).description, /^rootless Podman/);
});

Deno.test("Docker Desktop is asked for no network, and for mounts from the data directory", async () => {
  await using engine = await scriptedEngine("Engine", [], { OperatingSystem: "Docker Desktop" });
  await using runner = await testRunner({}, tempDir(), { env: engine.env });
  await assert.rejects(runner.acquire(CHECK, never), /only scripted/);
  const [{ NetworkMode, Mounts }, ...others] = engine.created;
  assert.deepEqual([NetworkMode, others], ["none", []]);
  assert.deepEqual(Mounts!.filter(({ Source }) => !Source.startsWith(runner.dataDir)), []);
});

Deno.test("a container counts as removed only once the engine says so", async () => {
  await using engine = await scriptedEngine("Engine");
  const ownership = { dataDir: "", run: "", sidecar: "" };
  const containers = new Containers(await findEngine({ env: engine.env }), ownership);
  engine.removals.push([409, "removal is already in progress"], [500, "device or resource busy"]);
  await assert.rejects(containers.remove("a"), /device or resource busy/);
  engine.removals.push([500, "sending SIGKILL: container state improper: stopped"], [204, ""]);
  await containers.remove("a");
  assert.deepEqual(engine.removals, []);
});
