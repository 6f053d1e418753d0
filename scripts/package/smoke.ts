// Uses a build as a newcomer would, with no account, engine or network, on any platform.
import assert from "node:assert/strict";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import process from "node:process";
import { VERSION } from "../../core/version.ts";
import { Child, type ChildOptions, output, run } from "../../rig/child.ts";
import { until } from "../../rig/until.ts";
import { hostTarget } from "../build/targets.ts";

/** A binary that hangs fails the test. */
const COMMAND_LIMIT_MS = 300_000;
const VERSION_LINE = new RegExp(` ${RegExp.escape(VERSION)} \\(\\S+, (deno|bun) \\d[\\d.]+\\)$`);

/** The words that start each program. One that is left out is not tried. */
export interface Programs {
  radial?: string[];
  radiald?: string[];
  sidecar?: string[];
}

/** A program with a home of its own, which has no Deno, Node or other program on its PATH. */
class User {
  readonly #options: ChildOptions;

  private constructor(private readonly program: string[], home: string) {
    const env = {
      HOME: home,
      PATH: home,
      SystemRoot: process.env.SystemRoot ?? "",
      TEMP: home,
      DENO_DIR: join(home, "../deno"),
      DENO_NO_UPDATE_CHECK: "1",
      RADIAL_DATA_DIR: join(home, "data"),
      RADIAL_RELAYS: "disabled",
    };
    this.#options = { cwd: home, env, timeout: COMMAND_LIMIT_MS, killSignal: "SIGKILL" };
  }

  static async create(program: string[], home: string): Promise<User> {
    await mkdir(home);
    return new User(program, home);
  }

  ok(words: string): Promise<string> {
    return output([...this.program, ...words.split(" ")], this.#options);
  }

  async saysVersion(): Promise<void> {
    const said = await this.ok("--version");
    const name = basename(this.program.at(-1)!);
    assert.match(said, VERSION_LINE, `${name} --version printed ${JSON.stringify(said)}`);
  }

  async refused(words: string): Promise<string> {
    const { code, stderr } = await run([...this.program, ...words.split(" ")], this.#options);
    assert.equal(code, 1, stderr);
    return stderr;
  }

  start(words: string): Child {
    return new Child([...this.program, ...words.split(" ")], this.#options);
  }
}

export async function smokeTest(programs: Programs): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const root = await mkdtemp(join(tmpdir(), "radial-smoke-"));
  stack.defer(() => rm(root, { recursive: true, maxRetries: 5 }));
  const hasIroh = hostTarget().name !== "darwin-x64";

  if (programs.radial) {
    const alice = await User.create(programs.radial, join(root, "alice"));
    await alice.saysVersion();
    await alice.ok("identity create");
    await alice.ok("space create --private --name Smoke");
    await alice.ok("project create --name app --git-url https://example.com/app.git");
    await alice.ok("goal create --title Kindling");
    assert.match(await alice.ok("goal list"), /Kindling/);
    await browse(alice);
    if (hasIroh) await share(alice, await User.create(programs.radial, join(root, "bob")));
    else await admitsNoIroh(alice);
  }
  if (programs.radiald) {
    const operator = await User.create(programs.radiald, join(root, "operator"));
    await operator.saysVersion();
    assert.deepEqual(JSON.parse(await operator.ok("turn list --json")), []);
    assert.match(await operator.refused("run"), /radiald init/);
    if (hasIroh) assert.match(await operator.ok("probe --once"), /\S/);
  }
  if (programs.sidecar) {
    const agent = await User.create(programs.sidecar, join(root, "agent"));
    await agent.saysVersion();
    assert.match(await agent.ok("artifact --help"), /--title/);
  }
}

/** Waits for `radial web` to serve. The result calls its API, or fetches a file by its path. */
export async function openWebApp(server: Child) {
  const [, origin, token] = await server.waitFor(/(http:\S+)\/#token=(\S+)\n/);
  const get = async (path: string, input?: unknown): Promise<string> => {
    const response = await fetch(new URL(path, origin), {
      headers: { authorization: `Bearer ${token}` },
      ...input ? { method: "POST", body: JSON.stringify(input) } : {},
    });
    const text = await response.text();
    assert.equal(response.status, 200, `${path}: ${text}`);
    return text;
  };
  const home = JSON.parse(await get("/api/home"));
  const call = async (name: string, input: unknown): Promise<unknown> =>
    JSON.parse(await get(`/api/${home}/call/${name}`, input));
  return { get, call };
}

async function browse(user: User): Promise<void> {
  await using server = user.start("web --port 0 --no-open");
  const app = await openWebApp(server);
  const files = [...(await app.get("/")).matchAll(/(?:src|href)="(\/[^"]+\.(?:js|css))"/g)];
  assert.ok(files.length >= 2, "the page names its script and its style");
  for (const [, path] of files) assert.ok((await app.get(path)).length > 0, path);
  assert.match(JSON.stringify(await app.call("goals", {})), /Kindling/);
}

async function share(admin: User, guest: User): Promise<void> {
  const [did] = /did:key:\w+/.exec(await guest.ok("identity create"))!;
  await admin.ok(`member add --actor ${did} --kind human --role member`);
  await using server = admin.start("private serve");
  await server.waitFor(/serving/i);
  await guest.ok(`ticket accept --ticket ${await admin.ok("ticket mint")}`);
  await until(async () => {
    await guest.ok("private sync");
    return /Kindling/.test(await guest.ok("goal list"));
  }, { what: () => `the goal to reach the second member:\n${server.output}` });
}

async function admitsNoIroh(user: User): Promise<void> {
  await user.ok("ticket mint");
  assert.match(await user.refused("private sync"), /iroh has no build/);
}

if (import.meta.main) {
  const prefix = resolve(Deno.args[0]);
  const { extension, system } = hostTarget();
  await smokeTest({
    radial: [join(prefix, "bin", `radial${extension}`)],
    radiald: [join(prefix, "bin", `radiald${extension}`)],
    sidecar: system === "linux" ? [join(prefix, "lib/radial/radial-sidecar")] : undefined,
  });
  console.log(`${prefix} passes the smoke test`);
  Deno.exit(0);
}
