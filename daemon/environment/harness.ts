import { shellWord } from "../../core/text/shell.ts";
import type { HarnessSource } from "../harness/sources.ts";
import type { ImageContents } from "./blueprint.ts";
import { type Toolchain, toolchainOf } from "./toolchain.ts";

/** What gives an image the harness, unless it has its own. */
export function harnessToolchain(
  { command, npm, native }: HarnessSource,
  { programs, node }: ImageContents,
  platform: string,
): Toolchain | undefined {
  if (!npm || programs.has(command)) return undefined;
  const [name, version] = npm.split(/(?<=.)@/);
  const interpreter = native ? undefined : node ?? "$P/bin/node";
  // A project's own Node comes first on PATH, and may be too old. A compiled program has been
  // linked into place, and leaves behind its builds for other processors.
  const finish = interpreter
    ? `for file in $(readlink -f "$P"/npm/bin/*); do
  [ "$(head -c 19 "$file" | tr -d '\\0')" != '#!/usr/bin/env node' ] || sed -i "1s|/usr/bin/env node|${interpreter}|" "$file"
done`
    : `"$P"/path/${command} --version\nrm -rf "$P"/npm/lib/node_modules/${name}/node_modules`;
  const tool = { name: command, version, ranges: [version], source: "a profile" };
  return toolchainOf([{ ...tool, usual: false, named: true, optional: false }], {
    from: { npm: name },
    with: native || node ? [] : ["nodejs=24"],
    finish: `${finish}\nls "$P"/path/${shellWord(command)}`,
    harness: true,
  }, platform);
}
