// Rewrites lexicons/generated from the lexicon JSON.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../rig/cache.ts";

export const GENERATED: string = join(ROOT, "lexicons/generated");

/** The generated files, by name. */
export function generateLexicons(): Map<string, string> {
  const raw = Deno.makeTempDirSync();
  try {
    deno(
      ...["run", "-A", "npm:@atproto/lex", "build", "--lexicons", "lexicons/com", "--out", raw],
      ...["--import-ext", ".ts", "--lib", "@atproto/lex-schema", "--no-pretty"],
    );
    // Only the definitions are kept: the generator's other files are namespace barrels.
    const from = join(raw, "com/disnetdev/radial");
    const names = readdirSync(from).filter((name) => name.endsWith(".defs.ts"));
    const paths = names.map((name) => join(from, name));
    for (const path of paths) writeFileSync(path, tidy(readFileSync(path, "utf8")));
    deno("fmt", "--quiet", "--config", "deno.json", ...paths);
    const files = new Map(names.map((name) => [name, readFileSync(join(from, name), "utf8")]));
    return files.set("records.ts", recordIndex(names));
  } finally {
    rmSync(raw, { recursive: true });
  }
}

function recordIndex(names: string[]): string {
  const kinds = names.map((name) => name.split(".")[0]).filter((kind) => kind !== "defs").sort();
  return "// Every kind of record, by its collection's name. `deno task generate` writes this file.\n" +
    kinds.map((kind) => `export { main as ${kind} } from "./${kind}.defs.ts";\n`).join("");
}

/** Drops unused shorthands, and casts that only lexicons that refer to themselves would need. */
function tidy(source: string): string {
  return "// deno-lint-ignore-file\n" + source
    .replaceAll("/*#__PURE__*/ ", "")
    .replace(/^export const \$\w+ =.*\n?/gm, "")
    .replace(/<[\w.]+>\(\((\(\) => [\w.]+)\) as \w+\)/g, "($1)");
}

function deno(...args: string[]): void {
  execFileSync(Deno.execPath(), args, { cwd: ROOT, stdio: "pipe" });
}

if (import.meta.main) {
  const files = generateLexicons();
  mkdirSync(GENERATED, { recursive: true });
  for (const [name, source] of files) writeFileSync(join(GENERATED, name), source);
  for (const name of readdirSync(GENERATED)) if (!files.has(name)) rmSync(join(GENERATED, name));
}
