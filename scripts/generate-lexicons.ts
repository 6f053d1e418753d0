// Rewrites lexicons/generated from the lexicon JSON.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export function generateLexicons(root: string, out = join(root, "lexicons/generated")): void {
  const raw = Deno.makeTempDirSync();
  const deno = (...args: string[]): unknown => execFileSync(Deno.execPath(), args, { cwd: root });
  try {
    deno(
      ...["run", "-A", "npm:@atproto/lex", "build", "--lexicons", "lexicons/com", "--out", raw],
      ...["--import-ext", ".ts", "--lib", "@atproto/lex-schema", "--no-pretty"],
    );
    rmSync(out, { recursive: true, force: true });
    Deno.mkdirSync(out, { recursive: true });
    // Only the definitions are kept: the generator's other files are namespace barrels.
    const from = join(raw, "com/disnetdev/radial");
    for (const file of readdirSync(from).filter((name) => name.endsWith(".defs.ts"))) {
      const source = readFileSync(join(from, file), "utf8")
        .replaceAll("/*#__PURE__*/ ", "")
        .replace(/^export const \$\w+ =.*\n?/gm, "");
      writeFileSync(join(out, file), `// deno-lint-ignore-file\n${source}`);
    }
    deno("fmt", "--quiet", "--config", "deno.json", out);
  } finally {
    rmSync(raw, { recursive: true });
  }
}
