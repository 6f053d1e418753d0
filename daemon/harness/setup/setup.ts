import { parse as parseJsonc, type ParseError } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { fields } from "../../../core/text/json.ts";
import type { TurnSite } from "../../broker/attachment.ts";
import type { SandboxFile } from "../../runner/runner.ts";
import { AGENT_FOLDER, type RepositorySetup, type SetupFile } from "./repository.ts";

const SKILL = /^((?:.+\/)?\.(?:claude|codex|agents|pi)\/skills\/(?:.+\/)?([^/]+))\/SKILL\.md$/;
/** A path in a command: from the repository's root, as harnesses spell that, or relative. */
const PATH_IN_COMMAND =
  /(?:(?:\$\{?CLAUDE_PROJECT_DIR(?::-\.)?\}?|\$\(git rev-parse --show-toplevel\))("?)\/|(?<![\w/.$@-])(?:\.\/)?)([\w.@-]+(?:\/[\w.@-]+)*)/g;

export type Server = Record<string, unknown>;
/** A skill's files, by their paths within its folder. */
export type Skill = Map<string, SetupFile>;

export interface AgentSetupParts {
  site: Pick<TurnSite, "home" | "workdir">;
  repository?: RepositorySetup;
  /** Whether the repository's hooks, extensions and servers run, which they do behind the broker. */
  runs: boolean;
  /** The subfolder that the request was made from. */
  folder?: string;
  /** The profile's own, which replace the repository's of the same name. */
  skills: Map<string, Skill>;
  servers: Record<string, Server>;
}

/**
 * The instructions, skills, hooks and servers of one turn.
 *
 * A harness is told to trust nothing in its checkout, since that may be an agent's branch and a
 * harness's project settings can also choose where model calls go. Each harness instead picks what
 * it understands from the base commit's files, and installs that as the settings of its user.
 */
export class AgentSetup {
  readonly runs: boolean;
  readonly folder: string | undefined;
  /** What was left out, and why. */
  readonly notices: Set<string>;
  readonly #parts: AgentSetupParts;
  readonly #files: Map<string, SetupFile>;
  readonly #changed: Set<string>;
  readonly #changedFolders: Set<string | undefined>;
  /** Where the base commit's versions of changed scripts are put. */
  readonly #base: string;
  readonly #diverted = new Set<string>();

  constructor(parts: AgentSetupParts) {
    this.#parts = parts;
    this.runs = parts.runs;
    this.folder = parts.folder;
    this.notices = new Set(parts.repository?.notices);
    this.#files = parts.repository?.files ?? new Map();
    this.#changed = parts.repository?.changed ?? new Set();
    this.#changedFolders = new Set([...this.#changed].map((path) => AGENT_FOLDER.exec(path)?.[0]));
    this.#base = `${parts.site.home}/.radial/base`;
  }

  paths(pattern: RegExp): string[] {
    return [...this.#files.keys()].filter((path) => pattern.test(path));
  }

  /** The paths at which the checkout differs from the base commit. */
  changed(pattern: RegExp): string[] {
    return [...this.#changed].filter((path) => pattern.test(path));
  }

  text(path: string): string | undefined {
    const file = this.#files.get(path);
    return file && new TextDecoder().decode(file.content);
  }

  /** A JSON or TOML file's content. A broken one must not stop the turn that would mend it. */
  settings(path: string): Record<string, unknown> {
    const text = this.text(path);
    if (!text?.trim()) return {};
    try {
      if (path.endsWith(".toml")) return parseToml(text);
      const errors: ParseError[] = [];
      const value = parseJsonc(text, errors, { allowTrailingComma: true });
      if (errors.length === 0) return fields(value);
    } catch {
      // Told below.
    }
    this.notices.add(`The repository's ${path} is malformed, and is not loaded.`);
    return {};
  }

  /** The files under the repository's folder `from`, to be written under `to`. */
  copy(from: string, to: string): SandboxFile[] {
    return install(this.#under(from), to);
  }

  /** Every skill, whichever harness's folder it is in, but for those that match `loaded`. */
  skills(to: string, loaded?: RegExp): SandboxFile[] {
    const skills = new Map<string, Skill | undefined>();
    const found = this.paths(SKILL).map((path) => SKILL.exec(path)!);
    for (const [, folder, name] of found) if (loaded?.test(folder)) skills.set(name, undefined);
    for (const [, folder, name] of found) {
      if (!skills.has(name)) skills.set(name, this.#under(folder));
    }
    for (const [name, skill] of this.#parts.skills) skills.set(name, skill);
    return [...skills].flatMap(([name, skill]) => skill ? install(skill, `${to}/${name}`) : []);
  }

  /** The profile's MCP servers, and the repository's: `.mcp.json`'s and the harness's `own`. */
  servers(own: unknown = {}, disabled: unknown[] = []): Record<string, Server> {
    const shared = fields(this.settings(".mcp.json").mcpServers);
    const wanted = Object.entries({ ...shared, ...fields(own) })
      .filter(([name]) => !disabled.includes(name))
      .map(([name, server]) => [name, fields(server)]);
    return { ...this.runnable("MCP servers", Object.fromEntries(wanted)), ...this.#parts.servers };
  }

  /** Configuration that runs, with its commands naming the base commit's scripts; or nothing. */
  runnable<T extends object>(what: string, configuration: T): Partial<T> {
    if (Object.keys(configuration).length === 0) return {};
    if (!this.runs) {
      this.notices.add(`The repository's ${what} are off, since run.credentials is "forward".`);
      return {};
    }
    const inCommand = (text: string): string =>
      text.replace(
        PATH_IN_COMMAND,
        (whole, quote = "", path) => this.#divert(path) ? `${this.#base}${quote}/${path}` : whole,
      );
    return JSON.parse(JSON.stringify(configuration, (key, value) => {
      if (key === "command" && typeof value === "string") return inCommand(value);
      if (key !== "args" || !Array.isArray(value)) return value;
      return value.map((word) => typeof word === "string" ? inCommand(word) : word);
    }));
  }

  /** Where the sandbox has the base commit's version of a path. */
  locate(path: string): string {
    return `${this.#divert(path) ? this.#base : this.#parts.site.workdir}/${path}`;
  }

  /** What `runnable` and `locate` have pointed at. Call it after them. */
  baseFiles(): SandboxFile[] {
    const needed = [...this.#files].filter(([path]) =>
      this.#diverted.has(AGENT_FOLDER.exec(path)?.[0] ?? path)
    );
    return install(new Map(needed), this.#base);
  }

  /** An unchanged script runs in place, where it finds its dependencies and the repository. */
  #divert(path: string): boolean {
    const folder = AGENT_FOLDER.exec(path)?.[0];
    const differs = folder
      ? this.#changedFolders.has(folder)
      : this.#changed.has(path) && /[./]/.test(path);
    if (differs) this.#diverted.add(folder ?? path);
    return differs;
  }

  #under(folder: string): Skill {
    return new Map(
      [...this.#files].filter(([path]) => path.startsWith(`${folder}/`))
        .map(([path, file]) => [path.slice(folder.length + 1), file]),
    );
  }
}

/** Fills in the variables of a server from `.mcp.json`, for a harness that leaves them be. */
export function inPlainForm(server: Server, workdir: string): Server {
  const expand = (value: string): string =>
    value.replace(/\$\{CLAUDE_PROJECT_DIR[^}]*\}/g, workdir).replace(/\$\{\w+:-([^}]*)\}/g, "$1");
  return JSON.parse(
    JSON.stringify(server),
    (_, value) => typeof value === "string" ? expand(value) : value ?? undefined,
  );
}

function install(files: Map<string, SetupFile>, to: string): SandboxFile[] {
  return [...files].map(([path, { content, executable }]) => ({
    path: `${to}/${path}`,
    content,
    mode: executable ? 0o700 : 0o600,
  }));
}
