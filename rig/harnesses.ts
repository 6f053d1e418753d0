// Every test has a data directory of its own, and would otherwise download its harness again.
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { TURN_IMAGE } from "../daemon/environment/blueprint.ts";
import { harnessToolchain } from "../daemon/environment/harness.ts";
import { HARNESS_SOURCES } from "../daemon/harness/sources.ts";
import { DEFAULT_IMAGE } from "../daemon/image/build.ts";
import { cached, contentHash, withLock } from "./cache.ts";
import { note, output } from "./child.ts";
import { rigEnv } from "./state.ts";

const STORE = ["tools", "tool-receipts"];

/** Gives a data directory hard links to a harness that the daemon's own code installed once. */
export async function provideHarness(dataDir: string, name: string): Promise<void> {
  const source = HARNESS_SOURCES[name];
  if (!source) return;
  const { key } = harnessToolchain(source, TURN_IMAGE, "any")!;
  const installed = await cached(`harnesses/${key}`, (directory) => install(name, directory));
  const [folder] = readdirSync(join(installed, STORE[0]));
  const receipt = join(STORE[1], `${folder}.json`);
  if (existsSync(join(dataDir, receipt))) return;
  await withLock(contentHash(dataDir, key), async () => {
    if (existsSync(join(dataDir, receipt))) return;
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    STORE.forEach((part) => mkdirSync(join(dataDir, part), { recursive: true }));
    const [from, to] = [join(installed, STORE[0], folder), join(dataDir, folder)];
    // A link cannot cross from one file system to another.
    await output(["cp", "-al", from, to]).catch(() => output(["cp", "-afT", from, to]));
    await output(["cp", join(installed, receipt), join(dataDir, receipt)]);
    // Last, or a store that is open might take it for what a crash left.
    renameSync(to, join(dataDir, STORE[0], folder));
  });
}

async function install(name: string, dataDir: string): Promise<void> {
  const { ToolStore } = await import("../daemon/environment/tool-store.ts");
  const { never, testRunner } = await import("./runner.ts");
  const { wayOut } = await import("./upstream.ts");
  await using runner = await testRunner({}, dataDir, { env: { ...rigEnv(), ...wayOut() } });
  const log = { info: note, warn: note };
  const limits = { totalMb: Infinity, unusedMs: Infinity };
  const store = new ToolStore({ dataDir, runner, image: DEFAULT_IMAGE, log, ...limits });
  const toolchain = harnessToolchain(HARNESS_SOURCES[name], TURN_IMAGE, runner.platform)!;
  await store.obtain(toolchain, () => {}, never).finally(() => store.close());
}
