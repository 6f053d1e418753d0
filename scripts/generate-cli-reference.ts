import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { referencePages } from "./reference/files.ts";

for (const [path, text] of await referencePages()) {
  const file = join(import.meta.dirname!, "..", path);
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, text);
}
