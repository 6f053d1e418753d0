import { posix } from "node:path";
import { AGENT_FOLDER, INSTRUCTION_FILE } from "./repository.ts";
import type { AgentSetup } from "./setup.ts";

/** Of the nested instructions and rules in every model call. The rest are named, to be read. */
export const MAX_INLINE_LENGTH = 32_000;
const MAX_NAMED_FILES = 200;

export interface Instructions {
  path: string;
  text: string;
}

export interface NestedInstructions extends Instructions {
  folder: string;
  /** The request was made from this folder, or from one within it. */
  near: boolean;
}

/** The `CLAUDE.md` and `AGENTS.md` files in subfolders, the nearest to the request first. */
export function nestedInstructions(setup: AgentSetup): NestedInstructions[] {
  const seen = new Set<string>();
  return setup.paths(INSTRUCTION_FILE)
    .filter((path) => path.includes("/") && !AGENT_FOLDER.test(path))
    .map((path) => {
      const folder = posix.dirname(path);
      const near = `${setup.folder}/`.startsWith(`${folder}/`);
      return { path, text: setup.text(path)!, folder, near };
    })
    // One of the two is often a link to the other.
    .filter(({ folder, text }) => !seen.has(folder + text) && seen.add(folder + text))
    .sort((a, b) => Number(b.near) - Number(a.near));
}

/** The project's own instructions: the file that a harness prefers, or else another's. */
export function rootInstructions(setup: AgentSetup, preferred: string): string {
  const paths = [preferred, "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];
  return paths.map((path) => setup.text(path)).find(Boolean) ?? "";
}

export function describeNested({ path, folder, text }: NestedInstructions): string {
  return `# Instructions for work in ${folder}/, from ${path}\n\n${text}`;
}

/** One document, for a harness that cannot load rules and nested instructions as it needs them. */
export function instructionsDocument(setup: AgentSetup, first: string[]): string {
  const rules = setup.paths(/^\.claude\/rules\/.+\.md$/).map((path) => ({
    path,
    text: `# A rule from ${path}, for the \`paths\` that it lists, if any\n\n${setup.text(path)}`,
  }));
  const nested = nestedInstructions(setup).map((one) => ({ ...one, text: describeNested(one) }));
  const parts = [...first];
  const named: string[] = [];
  let room = MAX_INLINE_LENGTH;
  const [near, far] = [true, false].map((near) => nested.filter((one) => one.near === near));
  for (const { path, text } of [...near, ...rules, ...far]) {
    if (text.length > room) named.push(path);
    else {
      parts.push(text);
      room -= text.length;
    }
  }
  if (named.length > 0) {
    parts.push(
      "# More instructions\n\nBefore you work in a folder, read the AGENTS.md or CLAUDE.md in it " +
        "and above it, and the rules that bear on it. Those not shown here include:\n\n" +
        named.slice(0, MAX_NAMED_FILES).map((path) => `- ${path}`).join("\n"),
    );
  }
  return parts.filter(Boolean).join("\n\n");
}
