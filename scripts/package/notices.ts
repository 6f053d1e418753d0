import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../../rig/cache.ts";

const SHIPPED = ["cli", "core", "daemon", "lexicons", "sidecar", "site", "web"];
const SOURCE_FILE = /\.(tsx?|css)$/;
const REPLACED_BY_BUILD = join("cli", "web", "assets.ts");
const LICENCE_FILE = /^(licen[cs]e|copying|notice)([-._].*)?$/i;

const PREAMBLE = `Third-party software in Radial

Each executable holds a JavaScript runtime, which \`radial --version\` names:

- Deno, under the MIT licence, with V8 (BSD-3-Clause) and Rust crates under their own licences.
  Source and licences: https://github.com/denoland/deno
- or Bun, under the MIT licence, with JavaScriptCore (LGPL-2) and other libraries under their own
  licences. Source, licences and how to relink: https://github.com/oven-sh/bun

The executables and the site hold code from the npm packages below. The native addons of libsql and iroh
are compiled from those projects' sources and the Rust crates that they name.
`;

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
  dependencies?: Record<string, string>;
}

/** The licences of the packages that shipped code imports, and of all that those depend on. */
export function thirdPartyNotices(): string {
  const found = new Map<string, Manifest>();
  const visit = (name: string, from: string): void => {
    const directory = locate(name, from);
    if (found.has(directory) || name.startsWith("@types/")) return;
    const manifest: Manifest = JSON.parse(readFileSync(join(directory, "package.json"), "utf8"));
    found.set(directory, manifest);
    for (const dependency in manifest.dependencies) visit(dependency, directory);
  };
  for (const name of importedPackages()) visit(name, ROOT);

  const byText = Map.groupBy([...found].sort(), ([directory]) => licenceText(directory));
  const sections = [...byText].map(([text, packages]) => {
    const names = new Set(packages.map(([, manifest]) => describe(manifest)));
    return `${"-".repeat(78)}\n${[...names].join("\n")}\n\n${text}\n`;
  });
  return [PREAMBLE, ...sections].join("\n");
}

function importedPackages(): string[] {
  const source = SHIPPED.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => SOURCE_FILE.test(path) && join(folder, path) !== REPLACED_BY_BUILD)
      .map((path) => readFileSync(join(ROOT, folder, path), "utf8"))
  ).join("\n");
  const { imports } = JSON.parse(readFileSync(join(ROOT, "deno.json"), "utf8"));
  return Object.keys(imports)
    .filter((name) => source.includes(`"${name}"`) || source.includes(`"${name}/`));
}

/** Walks up as Node does. Its resolver is of no use, since a package may hide its manifest. */
function locate(name: string, from: string): string {
  const directory = join(from, "node_modules", name);
  if (existsSync(directory)) return realpathSync(directory);
  if (dirname(from) === from) throw new Error(`${name} is not installed; run \`deno install\``);
  return locate(name, dirname(from));
}

function licenceText(directory: string): string {
  const texts = readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
    .map(({ name }) => readFileSync(join(directory, name), "utf8").replaceAll("\r", "").trim());
  return texts.join("\n\n") || "These packages name their licence, but carry no text of it.";
}

function describe({ name, version, license = "see below", author }: Manifest): string {
  const by = typeof author === "object" ? author.name : author;
  return `${name} ${version} (${license})${by ? `, by ${by}` : ""}`;
}
