import { existsSync, mkdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { applyEdits, modify } from "jsonc-parser";
import writeFileAtomic from "write-file-atomic";
import { dataDirectory } from "../../core/data-dir.ts";
import { RadialError } from "../../core/errors.ts";
import { readTextFile } from "../../core/text/input.ts";
import { parseConfigText } from "./parse.ts";
import { type Config, CONFIG_VERSION } from "./schema.ts";

const MAX_CONFIG_BYTES = 1024 * 1024;
const BLANK = `{\n  "version": ${CONFIG_VERSION}\n}\n`;
const FORMAT = { formattingOptions: { insertSpaces: true, tabSize: 2 } };

export function configPath(flag?: string): string {
  return resolve(flag || process.env.RADIAL_CONFIG || join(dataDirectory(), "radial.json"));
}

/** A configuration file whose edits keep its comments and layout, and are checked before saving. */
export class ConfigFile {
  config: Config;

  private edited = false;

  private constructor(readonly path: string, private text: string) {
    this.config = parseConfigText(text, path);
  }

  static async open(path: string, { create = false } = {}): Promise<ConfigFile> {
    if (existsSync(path)) {
      return new ConfigFile(path, await readTextFile(path, { maxBytes: MAX_CONFIG_BYTES }));
    }
    if (create) return new ConfigFile(path, BLANK);
    throw new RadialError(
      `there is no ${path}; run \`radiald init\`, or name a file with --config`,
    );
  }

  /** An index one past the end of an array appends, and an undefined value removes. */
  set(path: (string | number)[], value: unknown): void {
    const text = applyEdits(this.text, modify(this.text, path, value, FORMAT));
    this.config = parseConfigText(text, this.path);
    this.edited ||= text !== this.text;
    this.text = text;
  }

  async save(): Promise<void> {
    if (!this.edited) return;
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    await writeFileAtomic(this.path, this.text);
  }
}

export async function loadConfig(path: string): Promise<Config> {
  return (await ConfigFile.open(path)).config;
}
