import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { chmodSync, chownSync, copyFileSync, mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import process from "node:process";
import { engineCandidates, findEngine } from "../../daemon/runner/docker/engine.ts";
import { bundle } from "../../scripts/build/bundle.ts";
import { cachedBinary } from "../../scripts/build/cached-binary.ts";
import { hostTarget } from "../../scripts/build/targets.ts";
import { Child, output, run } from "../../rig/child.ts";
import { dockerAt } from "../../rig/docker.ts";
import { createNamespace, inNetworkOf } from "../../rig/namespace.ts";
import { findProgram, program } from "../../rig/programs.ts";
import { sidecarBinary } from "../../rig/sidecar.ts";
import { rig } from "../../rig/state.ts";
import { tempDir, writeFiles } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import { never, sh, testRunner } from "../../rig/runner.ts";

const UID = 4321;
const image = "small";

Deno.test("the engine is found where the user points", async () => {
  const { dockerHost } = rig();
  const { description } = await findEngine({ env: { DOCKER_HOST: ` ${dockerHost} ` } });
  assert.match(description, /\d+\.\d+.* \(linux\/\w+\) at .*, from DOCKER_HOST$/);

  const HOME = tempDir({
    ".docker/config.json": '\ufeff{"currentContext": "work"}\r\n',
    [`.docker/contexts/meta/${createHash("sha256").update("work").digest("hex")}/meta.json`]: JSON
      .stringify({ Endpoints: { docker: { Host: dockerHost } } }),
  });
  assert.match((await findEngine({ env: { HOME } })).description, /from docker context work$/);
  await assert.rejects(
    findEngine({ env: { HOME, DOCKER_CONTEXT: "gone" } }),
    /gone does not exist/,
  );
  await assert.rejects(
    findEngine({ env: { DOCKER_HOST: `unix://${HOME}/none.sock` } }),
    /^UnavailableError: no Docker engine answers at .*none.sock \(DOCKER_HOST\): ENOENT; start it/,
  );
  await assert.rejects(findEngine({ env: { DOCKER_HOST: "ftp://x" } }), /not an engine's address/);
});

Deno.test("otherwise the sockets of Desktop, rootless Docker and Podman are candidates", () => {
  const HOME = tempDir({
    ".docker/run/docker.sock": "",
    "docker.sock": "",
    "podman/podman.sock": "",
  });
  const found = engineCandidates({ HOME, XDG_RUNTIME_DIR: HOME })
    .filter(({ host }) => host.includes(HOME)).map(({ source }) => source);
  assert.deepEqual(found, [
    "Docker Desktop's socket",
    "rootless Docker's socket",
    "Podman's socket",
  ]);
});

Deno.test("on an engine of its own", async (t) => {
  await using stack = new AsyncDisposableStack();
  // Not TMPDIR, which other users cannot enter and which is too long for the engine's sockets.
  const root = mkdtempSync("/tmp/radial-engine-");
  stack.defer(() => rm(root, { recursive: true }));
  chmodSync(root, 0o755);
  const DOCKER_HOST = `unix://${root}/docker.sock`;
  const docker = dockerAt(DOCKER_HOST);
  const { pid } = stack.use(await createNamespace(await program("ip")));
  writeFiles(root, {
    "daemon.json": JSON.stringify({
      hosts: [DOCKER_HOST],
      "data-root": join(root, "data"),
      "exec-root": join(root, "exec"),
      pidfile: join(root, "pid"),
      "shutdown-timeout": 1,
      iptables: false,
    }),
  });
  async function startEngine(): Promise<Child> {
    const command = [await program("dockerd"), "--config-file", join(root, "daemon.json")];
    const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };
    const engine = stack.use(new Child(inNetworkOf(pid, command), { env }));
    await engine.waitFor("API listen on");
    chownSync(join(root, "docker.sock"), 0, UID);
    return engine;
  }
  const engine = await startEngine();
  const sidecar = join(root, "radial-sidecar");
  const tenant = join(root, "tenant");
  copyFileSync(await sidecarBinary(), sidecar);
  const bundled = await bundle("tests/runner/tenant.ts", "source");
  copyFileSync(await cachedBinary(bundled, "tenant", hostTarget()), tenant);

  const tools = ["sh", "ip", "nsenter", "id", "mkdir", "chmod", "sleep"].map(
    findProgram,
  ) as string[];
  const libraries = (await output(["ldd", sidecar, ...tools])).match(/\/\S+(?= \(0x)/g)!;
  const tar = join(root, "image.tar");
  await output(["tar", "-chf", tar, ...new Set([...tools, ...libraries])]);
  for await (const _ of await docker.importImage(tar, { repo: image }));

  const dataDir = join(root, "home");
  mkdirSync(dataDir);
  chownSync(dataDir, UID, UID);
  const env = { DOCKER_HOST, RADIAL_SIDECAR: sidecar, PATH: process.env.PATH };
  const asUser = (script: string, hold = false) => [
    ...["setpriv", `--reuid=${UID}`, `--regid=${UID}`, "--clear-groups", tenant],
    JSON.stringify({ run: {}, dataDir, image, script, hold }),
  ];

  await t.step("a daemon that is killed leaves nothing running", async () => {
    const daemon = stack.use(
      new Child(asUser("echo >left; sleep 3600 &", true), { env, cwd: root }),
    );
    await daemon.waitFor("exit 0");
    assert.notDeepEqual(await docker.listContainers(), []);
    await daemon.stop("SIGKILL");
    await until(async () => (await docker.listContainers()).length === 0);
    assert.notDeepEqual(readdirSync(join(dataDir, "sandboxes")), []);
  });

  await t.step("the next, under a uid that the image lacks, works and cleans up all", async () => {
    const script = `id -u; echo >~/file; radial answer submit --body hi
      mkdir -p locked/in; echo >locked/in/file; chmod 0 locked/in locked`;
    const result = await run(asUser(script), { env, cwd: root });
    assert.deepEqual(result, { code: 0, stdout: `${UID}\nserved\nexit 0\n`, stderr: "" });
    assert.deepEqual(await docker.listContainers({ all: true }), []);
    assert.deepEqual(readdirSync(join(dataDir, "sandboxes")), []);
  });

  await t.step("a guard image without its tools yields no sandbox", async () => {
    await output(["tar", "-chf", tar, ...new Set(libraries)]);
    for await (const _ of await docker.importImage(tar, { repo: "bare" }));
    await using runner = await testRunner({ network: "bridge", guardImage: "bare" }, tempDir(), {
      env,
    });
    await assert.rejects(
      runner.acquire({ image, purpose: "check" }, never),
      /guard failed.*nsenter/,
    );
  });

  await t.step("a runner outlives a restart of the engine", async () => {
    const settings = { network: "bridge", guardImage: image, sandbox: { warm: 1 } };
    await using runner = await testRunner(settings, tempDir(), { env });
    const spec = { image, purpose: "turn" } as const;
    const running = sh(await runner.acquire(spec, never), "sleep 3600");
    await engine.stop();
    assert.equal((await running).code, 137);
    await assert.rejects(
      runner.acquire(spec, never),
      /^UnavailableError: .*check that it is running/,
    );
    await startEngine();
    const sandbox = await until(() => runner.acquire(spec, never));
    assert.match((await sh(sandbox, "ip rule")).stdout, /prohibit/);
    await runner.close();
    assert.deepEqual(await docker.listContainers({ all: true }), []);
    assert.deepEqual(readdirSync(join(runner.dataDir, "sandboxes")), []);
  });
});
