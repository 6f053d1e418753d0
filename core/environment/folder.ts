import { posix } from "node:path";
import { parse as parseJsonc, type ParseError, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { messageOf, RadialError } from "../errors.ts";
import { isProjectFolder, type RepositoryFiles } from "./files.ts";

/** A fault in what a project asks for, which trying again will not mend. */
export class EnvironmentError extends RadialError {
  override name = "EnvironmentError";
}

/** One folder of a repository, for a language to look at. */
export class Folder {
  readonly names: Set<string> = new Set();

  constructor(readonly path: string, readonly files: RepositoryFiles) {}

  pathOf(name: string): string {
    return this.path === "." ? name : `${this.path}/${name}`;
  }

  has(name: string): boolean {
    // Most folders have none of the dozens of names that are asked for, and this is quicker.
    if (this.names.size > 0 && !name.includes("/")) return this.names.has(name);
    return this.files.entries.has(this.pathOf(name));
  }

  /** The first of `names` that is here. */
  find(...names: string[]): string | undefined {
    return names.find((name) => this.has(name));
  }

  /** Whether a folder above has one of `names`, as the root of a workspace does. */
  within(...names: string[]): boolean {
    if (this.path === ".") return false;
    const parent = new Folder(posix.dirname(this.path), this.files);
    return parent.find(...names) !== undefined || parent.within(...names);
  }

  text(name: string): string {
    return this.files.texts.get(this.pathOf(name)) ?? "";
  }

  /** The lines that say something, without comments. */
  lines(name: string): string[] {
    if (!this.has(name)) return [];
    return this.text(name).split("\n").map((line) => line.replace(/(^|\s)#.*/, "").trim())
      .filter(Boolean);
  }

  /** Comments are allowed. A file that is absent is empty. */
  json(name: string): Record<string, unknown> {
    if (!this.has(name)) return {};
    const errors: ParseError[] = [];
    const text = this.text(name);
    const value = this.#parse(name, () => parseJsonc(text, errors, { allowTrailingComma: true }));
    if (errors.length > 0) {
      const line = text.slice(0, errors[0].offset).split("\n").length;
      throw this.malformed(name, `${printParseErrorCode(errors[0].error)} on line ${line}`);
    }
    if (table(value) !== value) throw this.malformed(name, "it is not an object");
    return table(value);
  }

  toml(name: string): Record<string, unknown> {
    return this.#parse(name, () => parseToml(this.text(name), { integersAsBigInt: "asNeeded" }));
  }

  malformed(name: string, cause: string): EnvironmentError {
    return new EnvironmentError(
      `${this.pathOf(name)} is malformed (${cause}); correct it on the default branch`,
    );
  }

  #parse<T>(name: string, parse: () => T): T {
    try {
      return parse();
    } catch (error) {
      const { line } = error as { line?: number };
      throw this.malformed(name, messageOf(error).split("\n")[0] + (line ? `, line ${line}` : ""));
    }
  }
}

/** The folders that may hold a part of the project, the root first and then by depth. */
export function foldersOf(files: RepositoryFiles): Folder[] {
  const folders = new Map<string, Folder | undefined>([[".", new Folder(".", files)]]);
  for (const path of files.entries.keys()) {
    const slash = path.lastIndexOf("/");
    const parent = slash < 0 ? "." : path.slice(0, slash);
    if (!folders.has(parent)) {
      folders.set(parent, isProjectFolder(parent) ? new Folder(parent, files) : undefined);
    }
    folders.get(parent)?.names.add(path.slice(slash + 1));
  }
  const depth = ({ path }: Folder): number => path === "." ? 0 : path.split("/").length;
  const found = [...folders.values()].filter((folder) => folder !== undefined);
  return Object.values(Object.groupBy(found, depth)).flatMap((level) => level ?? []);
}

/** The table at `keys` inside `value`, or an empty one. */
export function table(value: unknown, ...keys: string[]): Record<string, unknown> {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return {};
  const found = value as Record<string, unknown>;
  return keys.length === 0 ? found : table(found[keys[0]], ...keys.slice(1));
}

export function string(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}
