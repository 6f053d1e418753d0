import { type Folder, string, table } from "../folder.ts";
import type { Findings, Wish } from "../language.ts";

const MISE = [
  "mise.toml",
  ".mise.toml",
  "mise/config.toml",
  ".mise/config.toml",
  ".config/mise.toml",
  ".config/mise/config.toml",
];
const VERSION_FILE = /^\.(python|node|go|ruby|java|php|bun|deno)-version$/;

/** The files of version managers, which outrank what a manifest allows. */
export function versionFiles(folder: Folder): Findings {
  const tools: Wish[] = [];
  for (const file of MISE.filter((name) => folder.has(name))) {
    for (const [name, value] of Object.entries(table(folder.toml(file).tools))) {
      const first = Array.isArray(value) ? value[0] : value;
      const version = string(first) ?? string(table(first).version);
      // A table may hold only options.
      if (!version && table(first) !== first) {
        throw folder.malformed(file, `the version of ${name} is not a string`);
      }
      tools.push({ name, version, file });
    }
  }
  for (const line of folder.lines(".tool-versions")) {
    const [name, version] = line.split(/\s+/);
    if (!version) throw folder.malformed(".tool-versions", `${name} has no version`);
    tools.push({ name, version, file: ".tool-versions" });
  }
  for (const file of folder.names) {
    const name = file === ".nvmrc" ? "node" : VERSION_FILE.exec(file)?.[1];
    if (name) tools.push({ name, version: folder.lines(file)[0], file });
  }
  for (const line of folder.lines(".sdkmanrc")) {
    const [name, version] = line.split(/\s*=\s*/);
    tools.push({ name, version, file: ".sdkmanrc" });
  }
  const file = folder.find("rust-toolchain", "rust-toolchain.toml");
  if (file) {
    const version = file.endsWith(".toml") || folder.text(file).includes("[")
      ? string(table(folder.toml(file).toolchain).channel)
      : folder.lines(file)[0];
    tools.push({ name: "rust", version, file });
  }
  return { tools };
}
