import { shellWord } from "../../core/text/shell.ts";
import { INSIDE } from "../runner/layout.ts";
import type { SandboxFile } from "../runner/runner.ts";
import { DEPENDENCIES, DOWNLOADS } from "./places.ts";
import type { Toolchain } from "./toolchain.ts";

/** The image is read-only and the home directory is in memory, so package managers write here. */
const WRITABLE = {
  MAMBA_ROOT_PREFIX: `${DEPENDENCIES}/conda`,
  CONDA_PKGS_DIRS: `${DOWNLOADS}/conda`,
  NPM_CONFIG_PREFIX: `${DEPENDENCIES}/npm`,
  NPM_CONFIG_CACHE: `${DOWNLOADS}/npm`,
  UV_CACHE_DIR: `${DOWNLOADS}/uv`,
  PIP_CACHE_DIR: `${DOWNLOADS}/pip`,
  POETRY_CACHE_DIR: `${DOWNLOADS}/poetry`,
  BUN_INSTALL_CACHE_DIR: `${DOWNLOADS}/bun`,
  DENO_DIR: `${DEPENDENCIES}/deno`,
  GOPATH: `${DEPENDENCIES}/go`,
  GOCACHE: `${DOWNLOADS}/go-build`,
  CARGO_HOME: `${DEPENDENCIES}/cargo`,
  GRADLE_USER_HOME: `${DEPENDENCIES}/gradle`,
  PLAYWRIGHT_BROWSERS_PATH: `${DEPENDENCIES}/playwright`,
};
const UNATTENDED = {
  GIT_EDITOR: "true",
  GIT_PAGER: "cat",
  GIT_TERMINAL_PROMPT: "0",
  NPM_CONFIG_AUDIT: "false",
  NPM_CONFIG_FUND: "false",
  NPM_CONFIG_UPDATE_NOTIFIER: "false",
};
/** Where the commands of what an agent or a setup installs appear. */
const ADDED_COMMANDS = [
  `${INSIDE.home}/.local/bin`,
  ...["npm", "go", "cargo", "gems"].map((name) => `${DEPENDENCIES}/${name}/bin`),
];

export function commandsOf({ key }: Toolchain): string {
  return `${INSIDE.tools}/${key}/path`;
}

/** Of every sandbox with these toolchains. One for particular folders is not on PATH. */
export function toolVariables(toolchains: Toolchain[], imagePath: string): Record<string, string> {
  // A package manager's own release goes before the copy that came with its runtime.
  const shared = toolchains.filter(({ tools }) => !tools[0].folders)
    .toSorted((a, b) => Number("npm" in b.recipe.from) - Number("npm" in a.recipe.from));
  const added = `${WRITABLE.MAMBA_ROOT_PREFIX}/bin`;
  return Object.assign(
    { ...WRITABLE, ...UNATTENDED },
    ...shared.map(({ key, recipe }) => recipe.env?.(`${INSIDE.tools}/${key}`)),
    { PATH: [...ADDED_COMMANDS, ...shared.map(commandsOf), imagePath, added].join(":") },
  );
}

/** Codex runs each command in a login shell, whose `/etc/profile` puts PATH back. */
export function loginProfile(path: string): SandboxFile {
  return {
    path: `${INSIDE.home}/.bash_profile`,
    content: `export PATH=${shellWord(path)}\n[ ! -f ~/.profile ] || . ~/.profile\n`,
  };
}
