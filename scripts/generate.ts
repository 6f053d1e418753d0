// Runs each scripts/generate-*.ts. The lexicons go first, because the others import their types.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";

const SCRIPTS = import.meta.dirname!;
const generators = readdirSync(SCRIPTS).filter((file) => /^generate-.+\.ts$/.test(file)).sort();

for (const file of new Set(["generate-lexicons.ts", ...generators])) {
  console.error(`generate: ${file}`);
  const args = ["run", "-A", join(SCRIPTS, file)];
  const { status } = spawnSync(Deno.execPath(), args, {
    cwd: join(SCRIPTS, ".."),
    stdio: "inherit",
  });
  if (status !== 0) Deno.exit(1);
}
