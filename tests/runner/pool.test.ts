import assert from "node:assert/strict";
import { Pool } from "../../daemon/runner/pool.ts";
import type { SandboxSpec } from "../../daemon/runner/runner.ts";
import { until } from "../../rig/until.ts";

const never = new AbortController().signal;
const turn = (image: string): SandboxSpec => ({ image, purpose: "turn" });

function setUp(warm: number, warmIdleMs = 600_000) {
  const live = new Set<{ image: string; die(cause: Error): void }>();
  const state = { failing: false, logged: [] as string[] };
  const pool = new Pool({
    warm,
    warmIdleMs,
    log: (line) => state.logged.push(line),
    start({ image }) {
      if (state.failing) return Promise.reject(new Error("engine down"));
      const { promise: ended, resolve: die } = Promise.withResolvers<Error | void>();
      const destroy = () => Promise.resolve(live.delete(sandbox)).then(() => die());
      const sandbox = { image, ended, die, destroy };
      live.add(sandbox);
      return Promise.resolve(sandbox);
    },
  });
  const images = () => [...live].map(({ image }) => image).sort().join("");
  return { pool, live, images, state, [Symbol.asyncDispose]: () => pool.close() };
}

Deno.test("the pool holds its bound, and favours the images used last", async () => {
  await using it = setUp(2);
  for (const image of "aabc") it.pool.warm(turn(image));
  await until(() => it.images() === "ab");
  await (await it.pool.acquire(turn("c"), never)).destroy();
  await until(() => it.images() === "ac");
  await it.pool.close();
  assert.equal(it.images(), "");
  await assert.rejects(it.pool.acquire(turn("a"), never), /closed/);
});

Deno.test("no sandbox is handed out twice", async () => {
  await using it = setUp(2);
  it.pool.warm(turn("a"));
  const taken = await Promise.all([1, 2, 3, 4].map(() => it.pool.acquire(turn("a"), never)));
  assert.equal(new Set(taken).size, 4);
  await until(() => it.live.size === 6);
});

Deno.test("a pool that turns outrun is refilled without its usual delay", async () => {
  await using it = setUp(1);
  it.pool.warm(turn("a"));
  await it.pool.acquire(turn("a"), never);
  assert.equal(it.live.size, 1);
  await it.pool.acquire(turn("a"), never);
  assert.equal(it.live.size, 3);
});

Deno.test("an idle pool shrinks to one, whatever the hints", async () => {
  await using it = setUp(3, 50);
  it.pool.warm(turn("a"));
  assert.equal(it.live.size, 3);
  await until(() => (it.pool.warm(turn("a")), it.live.size === 1));
});

Deno.test("a spare that dies or fails to start is replaced, with one line in the log", async () => {
  await using it = setUp(2);
  it.state.failing = true;
  it.pool.warm(turn("a"));
  await until(() => it.state.logged.length > 0);
  it.state.failing = false;
  await until(() => it.live.size === 2);
  assert.deepEqual(it.state.logged, ["warm sandbox: engine down"]);
  const [first] = it.live;
  first.die(new Error("killed"));
  await until(() => !it.live.has(first) && it.live.size === 2);
});
