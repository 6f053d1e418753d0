import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { PassThrough } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { removeTree } from "../../daemon/remove-tree.ts";
import { INSIDE, toolsDirectory } from "../../daemon/runner/layout.ts";
import { output } from "../../rig/child.ts";
import { tempDir } from "../../rig/temp.ts";
import { until } from "../../rig/until.ts";
import {
  CHECK,
  makeCheckout,
  never,
  type RunSettings,
  sh,
  type TestRunner,
  TURN,
} from "../../rig/runner.ts";

/** A runner under test, and a view of its engine or cluster from outside. */
export interface Subject {
  open(run?: RunSettings, dataDir?: string): Promise<TestRunner>;
  /** The ids of the sandboxes that exist for this data directory. */
  existing(dataDir: string): Promise<string[]>;
}

/** What every runner promises. */
export async function runnerContract(t: Deno.TestContext, subject: Subject): Promise<void> {
  await using runner = await subject.open({ sandbox: { memoryMb: 256 } });
  const [turn, check] = await Promise.all([
    runner.acquire(TURN, never),
    runner.acquire(CHECK, never),
  ]);
  const { url, socket } = turn.endpoint;

  await t.step("inspect names the image", async () => {
    assert.ok((await runner.inspect(TURN.image, never)).join("\n").includes(TURN.image));
  });

  await t.step("a toolchain that one sandbox installed runs in another, read-only", async () => {
    const folder = `${INSIDE.tools}/kit`;
    const installer = await runner.acquire({ ...TURN, purpose: "install" }, never);
    await sh(installer, `mkdir ${folder} && cd ${folder} && cp /bin/echo say && ln -s say link`);
    const path = join(toolsDirectory(runner.dataDir), "kit");
    mkdirSync(dirname(path), { recursive: true });
    await installer.saveTools("kit", path, never);
    await installer.destroy();
    await check.attachTools([path], never);
    const { stdout, stderr } = await sh(check, `${folder}/link hello; touch ${folder}/x`);
    await removeTree(path);
    assert.equal(stdout, "hello\n");
    assert.match(stderr, /Read-only file system/);
  });

  await t.step("a process has no privilege, and no way to the engine or the cluster", async () => {
    for (const sandbox of [turn, check]) {
      const { stdout } = await sh(sandbox, "cat /proc/self/status /proc/mounts; env");
      assert.match(stdout, /^Uid:\t[1-9]/m);
      assert.match(stdout, /^CapEff:\t0+\nCapBnd:\t0+$/m);
      assert.match(stdout, /^NoNewPrivs:\t1$/m);
      assert.match(stdout, /^Seccomp:\t2$/m);
      assert.match(stdout, /^\S+ \/ \S+ ro,/m);
      assert.match(stdout, /^\S+ \/usr\/local\/bin\/radial \S+ ro,/m);
      assert.doesNotMatch(stdout, /docker\.sock|serviceaccount|TOKEN|RADIAL_/);
    }
  });

  await t.step("a command gets its arguments, directory, environment and stdin", async () => {
    const stdin = "é€\n".repeat(200_000);
    const script = 'pwd; echo "$A" "$HOME" >&2; cat; exit 3';
    const result = await sh(turn, script, { cwd: "/tmp", env: { A: "a 'b' $c" }, stdin });
    assert.deepEqual(result, {
      code: 3,
      stdout: `/tmp\n${stdin}`,
      stderr: `a 'b' $c ${turn.home}\n`,
    });
    assert.equal((await sh(turn, 'echo "[$A]"; cat')).stdout, "[]\n");
    assert.equal((await sh(turn, "kill -KILL $$")).code, 137);
  });

  await t.step("a stream reaches a command as it is written", async () => {
    const stdin = new PassThrough();
    stdin.write("one\n");
    const argv = ["sh", "-c", 'read line; echo "$line"; wc -c'];
    const child = turn.exec({ argv, cwd: "/", env: {}, stdin });
    assert.equal(await until(() => child.stdout.read()?.toString()), "one\n");
    stdin.end(new Uint8Array(3_000_000).fill(255));
    assert.deepEqual([await text(child.stdout), await child.exited], ["3000000\n", 0]);
    const unread = new PassThrough();
    unread.write("lost");
    assert.equal(
      await turn.exec({ argv: ["absent"], cwd: "/", env: {}, stdin: unread }).exited,
      127,
    );
  });

  await t.step("binary output larger than every buffer arrives whole", async () => {
    const script = "head -c 12000000 /dev/urandom | tee /tmp/noise; sha256sum </tmp/noise >&2";
    const child = turn.exec({ argv: ["sh", "-c", script], cwd: "/", env: {} });
    await until(() => child.stdout.readableLength >= child.stdout.readableHighWaterMark);
    assert.ok(child.stdout.readableLength < 5_000_000);
    const [bytes, sum] = await Promise.all([buffer(child.stdout), text(child.stderr)]);
    assert.equal(createHash("sha256").update(bytes).digest("hex"), sum.slice(0, 64));
  });

  await t.step("a program that cannot start says why", async () => {
    const child = turn.exec({ argv: ["no-such-harness"], cwd: "/", env: {} });
    await assert.rejects(child.started, /cannot run no-such-harness: the image has no such/);
    assert.equal(await child.exited, 127);
    await assert.rejects(
      turn.exec({ argv: ["true"], cwd: "/no", env: {} }).started,
      /directory \/no/,
    );
  });

  await t.step("a child that keeps stdout open does not hold up its parent's end", async () => {
    assert.deepEqual(await sh(turn, "sleep 3600 & echo done"), {
      code: 0,
      stdout: "done\n",
      stderr: "",
    });
  });

  await t.step("files are written with their modes, and only where they may be", async () => {
    await turn.writeFiles([
      { path: `${turn.home}/a/b/tool`, content: "#!/bin/sh\necho ran", mode: 0o755 },
      { path: "/run/radial-forge/key", content: "k" },
    ], never);
    const { stdout } = await sh(turn, "~/a/b/tool; stat -c %a /run/radial-forge/key");
    assert.equal(stdout, "ran\n600\n");
    const stray = { path: `${turn.home}/../../tmp/x`, content: "" };
    await assert.rejects(turn.writeFiles([stray], never), /is not under/);
  });

  await t.step("the endpoint refuses, and then reaches the listener both ways", async () => {
    const status = await sh(turn, `curl -s -o /dev/null -w '%{http_code}' ${url}/`);
    assert.equal(status.stdout, "503");
    turn.serve(async (request, response) => {
      response.end(`${request.url} ${(await buffer(request)).length}\n`);
    });
    const { stdout } = await sh(
      turn,
      `curl -s --data-binary @/tmp/noise ${url}/a; curl -s --unix-socket ${socket} http://x/b`,
    );
    assert.equal(stdout, "/a 12000000\n/b 0\n");
  });

  await t.step("a reply streams, and its client's hang-up reaches the listener", async () => {
    const hungUp = new Promise((resolve) =>
      turn.serve((_, response) => void response.on("close", resolve).write("first\n"))
    );
    const script =
      `curl -sN ${url} >/tmp/got & until [ -s /tmp/got ]; do sleep 0.02; done; kill $!`;
    assert.equal((await sh(turn, `${script}; cat /tmp/got`)).stdout, "first\n");
    await hungUp;
  });

  await t.step("the sidecar is on the path and reaches the listener", async () => {
    turn.serve(async (request, response) => {
      response.end(JSON.stringify({ message: `${request.url} ${await text(request)}` }));
    });
    const env = { RADIAL_TURN_TOKEN: "t", RADIAL_SOCKET: socket };
    const { stdout } = await sh(turn, "radial answer submit --body-file -", { env, stdin: "hi" });
    assert.equal(stdout, '/sidecar/answer {"body":"hi"}\n');
  });

  await t.step("a check reaches no handler and sees nothing of a turn", async () => {
    assert.throws(() => check.serve(() => {}), /cannot reach the daemon/);
    const { stdout } = await sh(
      check,
      `curl -s -o /dev/null -w '%{http_code}' ${url}; ` +
        "find ~ /tmp /run/radial* -type f ! -name '*.pid' ! -name 'ca-*.pem' ! -name ca-bundle.jks",
    );
    assert.equal(stdout, "503");
  });

  await t.step("turns and checks go out through the daemon, which says why not", async () => {
    for (const sandbox of [turn, check]) {
      const { stdout } = await sh(sandbox, "curl -s http://unlisted.test/");
      assert.match(stdout, /`radiald allow --host unlisted.test`/);
    }
  });

  await t.step("a read-only checkout can be read, and not changed by any means", async () => {
    const dir = await makeCheckout(runner, { "src/a.txt": "one", "run.sh": "#!/bin/sh\necho ok" });
    const cwd = await turn.attachCheckout(dir, { writable: false }, never);
    assert.equal(existsSync(dir), false);
    assert.equal((await sh(turn, "cat src/a.txt; ./run.sh", { cwd })).stdout, "oneok\n");
    for (const write of ["touch new", "echo x >src/a.txt", "chmod 777 src", `mv ${cwd} ${cwd}2`]) {
      assert.match((await sh(turn, write, { cwd })).stderr, /Read-only file system/, write);
    }
    assert.equal((await sh(turn, "find /work -mindepth 1")).stdout, "");
  });

  const precious = tempDir({ file: "kept" });
  await t.step("a writable checkout can be changed, and keeps its links as links", async () => {
    const content = randomBytes(300_000);
    const dir = await makeCheckout(runner, { "src/a.bin": content });
    symlinkSync(precious, join(dir, "link"));
    const cwd = await check.attachCheckout(dir, { writable: true }, never);
    const script = "sha256sum <src/a.bin; readlink link; echo x >>src/a.bin && git init -q";
    const sum = createHash("sha256").update(content).digest("hex");
    const expected = { code: 0, stdout: `${sum}  -\n${precious}\n`, stderr: "" };
    assert.deepEqual(await sh(check, script, { cwd }), expected);
  });

  await t.step("a process that outgrows the memory limit is killed", async () => {
    assert.equal(
      (await sh(check, "head -c 1000000000 /dev/zero | tail -n 1 >/dev/null")).code,
      137,
    );
  });

  await t.step("destroy kills what ignores SIGTERM and leaves nothing", async () => {
    const argv = ["sh", "-c", "trap '' TERM; echo up; sleep 3600"];
    const child = turn.exec({ argv, cwd: "/", env: {} });
    await once(child.stdout, "data");
    assert.ok((await subject.existing(runner.dataDir)).includes(turn.id));
    await Promise.all([turn.destroy(), turn.destroy(), check.destroy()]);
    assert.equal(await child.exited, 137);
    assert.match(await text(child.stderr), /was stopped/);
    await assert.rejects(turn.writeFiles([], never), /was stopped/);
    assert.deepEqual(await subject.existing(runner.dataDir), []);
    assert.equal(await output(["find", runner.dataDir, "!", "-type", "d"]), "");
    assert.equal(readFileSync(join(precious, "file"), "utf8"), "kept");
  });

  await t.step("an acquire that is given up leaves nothing", async () => {
    await using other = await subject.open();
    const abort = new AbortController();
    const acquired = assert.rejects(other.acquire(TURN, abort.signal), /retracted/);
    abort.abort(new Error("retracted"));
    await acquired;
    await other.close();
    assert.deepEqual(await subject.existing(other.dataDir), []);
  });

  await t.step("sweep removes an earlier run's sandboxes and no others", async () => {
    await using next = await subject.open({}, runner.dataDir);
    await using stranger = await subject.open();
    const [old, own] = await Promise.all([runner, next].map((r) => r.acquire(CHECK, never)));
    await stranger.sweep(never);
    assert.equal((await sh(old, "true")).code, 0);
    await next.sweep(never);
    assert.deepEqual(await subject.existing(runner.dataDir), [own.id]);
  });

  await t.step("a warm sandbox is handed out once, and close removes the rest", async () => {
    await using warm = await subject.open({ sandbox: { warm: 1 } });
    warm.warm(TURN);
    const [spare] = await until(async () => {
      const ids = await subject.existing(warm.dataDir);
      return ids.length > 0 && ids;
    });
    const first = await warm.acquire(TURN, never);
    assert.equal(first.id, spare);
    await until(async () => (await subject.existing(warm.dataDir)).length === 2);
    await warm.close();
    assert.deepEqual(await subject.existing(warm.dataDir), []);
  });
}
