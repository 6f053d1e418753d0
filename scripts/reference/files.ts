import { RADIAL } from "../../cli/registry.ts";
import { RADIALD } from "../../daemon/registry.ts";
import { bashCompletion, fishCompletion, zshCompletion } from "./completions.ts";
import { configReference } from "./config.ts";
import { manPage } from "./man.ts";
import { readManual } from "./manual.ts";
import { markdownReference } from "./markdown.ts";

const SHARED =
  `Every command takes \`--help\`, \`--json\` and \`--data-dir <dir>\` (or \`RADIAL_DATA_DIR\`). The exit
code is 0 when done, 1 when the work failed or was refused, and 2 for wrong usage.`;

/** The reference pages, by their paths in the checkout. */
export async function referencePages(): Promise<Map<string, string>> {
  const guide = "The [guide](guide.md) explains names, output formats and the order of work.";
  return new Map([
    ["docs/cli.md", markdownReference(await readManual(RADIAL), `${SHARED}\n${guide}`)],
    ["docs/radiald.md", markdownReference(await readManual(RADIALD), SHARED)],
    ...configReference(),
  ]);
}

/** Man pages and shell completions, by their paths under an install prefix. */
export async function sharedFiles(): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const program of [RADIAL, RADIALD]) {
    const pages = await readManual(program);
    files.set(`share/man/man1/${program.name}.1`, manPage(pages));
    files.set(`share/bash-completion/completions/${program.name}`, bashCompletion(pages));
    files.set(`share/zsh/site-functions/_${program.name}`, zshCompletion(pages));
    files.set(`share/fish/vendor_completions.d/${program.name}.fish`, fishCompletion(pages));
  }
  return files;
}
