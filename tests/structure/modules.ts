import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../../rig/cache.ts";

export const SHIPPED = ["cli", "daemon", "sidecar", "web", "site", "core", "lexicons"];

const IMPORT = /(?:\bfrom|^import|\bimport\()\s*"([^"]+)"/gm;

export interface Module {
  /** Relative to the checkout. */
  path: string;
  text: string;
  /** Paths of the project's own files, and other specifiers as written. Type imports count. */
  imports: string[];
}

export function parseModule(path: string, text: string): Module {
  const imports = [...text.matchAll(IMPORT)]
    .map(([, specifier]) => specifier.startsWith(".") ? join(dirname(path), specifier) : specifier);
  return { path, text, imports };
}

/** The TypeScript files under the given folders of the checkout. */
export function modulesIn(...folders: string[]): Module[] {
  return folders.filter((folder) => existsSync(join(ROOT, folder))).flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((name) => /\.tsx?$/.test(name))
      .map((name) => join(folder, name))
      .map((path) => parseModule(path, readFileSync(join(ROOT, path), "utf8")))
  );
}

/** One `a → b → a` for each import that closes a cycle. */
export function findCycles(modules: Module[]): string[] {
  const imports = new Map(modules.map(({ path, imports }) => [path, new Set(imports)]));
  const cycles: string[] = [];
  const finished = new Set<string>();
  const visit = (path: string, trail: string[]): void => {
    if (finished.has(path)) return;
    const start = trail.indexOf(path);
    if (start >= 0) return void cycles.push([...trail.slice(start), path].join(" → "));
    for (const next of imports.get(path) ?? []) visit(next, [...trail, path]);
    finished.add(path);
  };
  for (const path of imports.keys()) visit(path, []);
  return cycles;
}
