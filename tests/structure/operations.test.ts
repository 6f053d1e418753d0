import assert from "node:assert/strict";
import { build, stop } from "esbuild";
import { toolsFor } from "../../cli/mcp/tools.ts";
import { CALLS } from "../../cli/web/routes.ts";
import { OPERATIONS } from "../../core/operations/catalogue.ts";
import { ROOT } from "../../rig/cache.ts";
import { modulesIn } from "./modules.ts";

const sourceOf = (folder) => modulesIn(folder).map(({ text }) => text).join("\n");
const [commands, app] = [sourceOf("cli/commands"), sourceOf("web")];
const tools = toolsFor({}).map(({ name }) => name.replaceAll("_", ""));
const calls = (source, name) =>
  new RegExp(`\\b(perform|write|show|list)\\(\\s*"${name}"`).test(source);

/** The app draws its reads from pages of its own, but a write must have a control. */
const OFFERS = {
  cli: (name) => calls(commands, name),
  mcp: (name) => tools.includes(name.toLowerCase()),
  web: (name, { writes }) =>
    CALLS.has(name) &&
    (!writes ||
      (name === "attachFile" ? /await attachFile\(/.test(app) : calls(app, name))),
};

for (const [adapter, offers] of Object.entries(OFFERS)) {
  Deno.test(`${adapter} offers each operation, or the operation says why not`, () => {
    const wrong = Object.entries(OPERATIONS)
      .filter(([name, operation]) => offers(name, operation) === !!operation.notIn?.[adapter]);
    assert.deepEqual(wrong.map(([name]) => name), []);
  });
}

Deno.test("every operation that is defined is in the catalogue, once", () => {
  const defined = sourceOf("core/operations").matchAll(
    /^export const (\w+) = (read|write|page)\(/gm,
  );
  assert.deepEqual([...defined].map(([, name]) => name).sort(), Object.keys(OPERATIONS).sort());
});

Deno.test("the app reaches its server from one file", () => {
  const asking = modulesIn("web").filter(({ text }) =>
    /\b(fetch|WebSocket|EventSource)\(/.test(text)
  );
  assert.deepEqual(asking.map(({ path }) => path), ["web/local-server.ts"]);
});

Deno.test("no adapter calls an action itself", () => {
  const adapters = modulesIn("cli/commands", "cli/mcp", "cli/web", "web");
  const direct = adapters.filter(({ imports }) =>
    imports.some((to) => /^core\/actions\/(?!write)/.test(to))
  );
  assert.deepEqual(direct.map(({ path }) => path), []);
});

async function bundled(entryPoints, platform) {
  const options = { absWorkingDir: ROOT, outdir: "out", write: false, logLevel: "silent" };
  const splitting = { bundle: true, splitting: true, format: "esm", metafile: true };
  const external = platform === "node" ? ["libsql", "@number0/iroh"] : [];
  const bundling = build({ ...options, ...splitting, entryPoints, platform, external });
  return (await bundling.finally(stop)).metafile.inputs;
}

Deno.test("the operations and the replica bundle for a browser", async () => {
  const inputs = await bundled(
    ["core/operations/catalogue.ts", "core/replica/replica.ts"],
    "browser",
  );
  assert.ok("core/actions/request.ts" in inputs);
});

Deno.test("a read loads neither zod nor the lexicons", async () => {
  const inputs = await bundled(["cli/perform.ts"], "node");
  const loaded = new Set(["cli/perform.ts"]);
  for (const file of loaded) {
    for (const { path, kind } of inputs[file]?.imports ?? []) {
      if (kind !== "dynamic-import") loaded.add(path);
    }
  }
  assert.ok(loaded.has("core/operations/read/goals.ts"));
  assert.deepEqual([...loaded].filter((path) => /\bzod\b|^lexicons|@atproto/.test(path)), []);
});

Deno.test("private spaces know nothing of commands or the terminal", () => {
  const printing = modulesIn("core/private")
    .filter(({ imports }) => imports.some((to) => /^core\/command\/|commander/.test(to)));
  assert.deepEqual(printing.map(({ path }) => path), []);
});
