// What the runner knows of a test file. All of it is read from the source, so none can go stale.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { ROOT } from "../../rig/cache.ts";

/** The only way to the rig's services. */
const RIG_STATE = join(ROOT, "rig/state.ts");
/** An import of one of the project's files. `import type` loads nothing, so it does not count. */
const IMPORT =
  /(?:^(?:import|export) (?!type\b)[^;"]*?from |^import |\bimport\(\s*)"([./][^"]+\.tsx?)"/gm;
const RUNS_ALONE = /^\/\/ Runs alone: \S/m;

export interface TestFile {
  /** Relative to the checkout. */
  path: string;
  /** The imports by which it reaches the rig. A unit test has none. */
  wayToRig?: string[];
  /** It has a line `// Runs alone: REASON`, so no other file runs beside it. */
  alone: boolean;
  /** How many of the rig's modules it loads: a guess at its length, until it has been timed. */
  weight: number;
}

/** The test files that `paths` name. A folder stands for each `*.test.ts` under it. */
export function findTestFiles(paths: string[]): TestFile[] {
  const files = paths.flatMap((path) => {
    if (!existsSync(path)) throw new Error(`there is no test file or folder ${path}`);
    if (!statSync(path).isDirectory()) return [resolve(path)];
    return readdirSync(path, { recursive: true, encoding: "utf8" })
      .filter((name) => /\.test\.tsx?$/.test(name))
      .map((name) => resolve(path, name));
  });
  return [...new Set(files)].sort().map((file) => {
    const ways = waysFrom(file);
    return {
      path: relative(ROOT, file),
      wayToRig: ways.get(RIG_STATE)?.map((step) => relative(ROOT, step)),
      alone: RUNS_ALONE.test(readFileSync(file, "utf8")),
      weight: [...ways.keys()].filter((path) => path.startsWith(join(ROOT, "rig") + sep)).length,
    };
  });
}

/** For each module that `file` loads, the shortest chain of imports that leads to it. */
function waysFrom(file: string): Map<string, string[]> {
  const ways = new Map<string, string[]>([[file, []]]);
  for (const [path, way] of ways) {
    for (const next of importsOf(path)) if (!ways.has(next)) ways.set(next, [...way, next]);
  }
  return ways;
}

const imports = new Map<string, string[]>();

function importsOf(path: string): string[] {
  if (!imports.has(path)) {
    const found = [...readFileSync(path, "utf8").matchAll(IMPORT)]
      .map(([, specifier]) => resolve(dirname(path), specifier));
    imports.set(path, found.filter((next) => existsSync(next)));
  }
  return imports.get(path)!;
}
