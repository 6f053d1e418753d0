import assert from "node:assert/strict";
import { findCycles, modulesIn } from "./modules.ts";

/** Each folder or file directly inside `parent` as one module, which imports what its files do. */
function partsOf(parent, modules) {
  const partOf = (path) => path.split("/").slice(0, parent.split("/").length + 1).join("/");
  return [...Map.groupBy(modules, ({ path }) => partOf(path))].map(([path, files]) => ({
    path,
    imports: files.flatMap(({ imports }) => imports).map(partOf).filter((to) => to !== path),
  }));
}

Deno.test("the daemon's folders import one another one way", () => {
  assert.deepEqual(findCycles(partsOf("daemon", modulesIn("daemon"))), []);
});

Deno.test("two folders that import each other are found, although no file is in a cycle", () => {
  const modules = [
    { path: "daemon/a/x.ts", imports: ["daemon/b/x.ts", "daemon/a/y.ts"] },
    { path: "daemon/b/deep/y.ts", imports: ["daemon/a/y.ts"] },
  ];
  assert.deepEqual(findCycles(partsOf("daemon", modules)), ["daemon/a → daemon/b → daemon/a"]);
});
