import { type Folder, string, table } from "../folder.ts";
import { DRIVES_BROWSER, type Findings, type Wish } from "../language.ts";

const MANIFEST = "package.json";
const LOCKFILES: Record<string, string> = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
  "npm-shrinkwrap.json": "npm",
  "deno.lock": "deno",
};
/** The pnpm that writes each major version of its lockfile. */
const PNPM_FOR_LOCKFILE: Record<string, string> = { 5: "7", 6: "8", 9: "10" };
const BUILD_SCRIPTS = ["preinstall", "install", "postinstall", "prepare", "prepublish"];
const LOCAL = /^(file:|\.\.?\/)/;
const GIT_HOOKS_ONLY = /^(husky|lefthook|simple-git-hooks)( install)?$/;

export function node(folder: Folder): Findings | undefined {
  if (!folder.has(MANIFEST)) return deno(folder);
  const manifest = folder.json(MANIFEST);
  const scripts = table(manifest.scripts);
  const wanted = ["dependencies", "devDependencies", "optionalDependencies"]
    .flatMap((key) => Object.entries(table(manifest[key])));
  const dependencies = wanted.map(([name]) => name);
  const version = string(table(manifest.volta).node) ?? string(table(manifest.engines).node);
  const tools: Wish[] = [{ name: "node", version, file: MANIFEST }];
  if (dependencies.some((name) => DRIVES_BROWSER.test(name))) {
    tools.push({ name: "chromium", file: MANIFEST });
  }

  const [, declared, pinned] = /^(npm|pnpm|yarn|bun)@([^+]+)/
    .exec(string(manifest.packageManager) ?? "") ?? [];
  const lockfile = folder.find(
    ...Object.keys(LOCKFILES).filter((name) => !declared || LOCKFILES[name] === declared),
  );
  // The root of a workspace installs its members.
  if (!lockfile && folder.within(MANIFEST)) return { tools };
  const unlocked = folder.find("deno.json", "deno.jsonc") ? "deno" : "npm";
  const manager = declared ?? (lockfile ? LOCKFILES[lockfile] : unlocked);
  const file = lockfile ?? MANIFEST;
  if (declared) tools.push({ name: manager, version: pinned, file: MANIFEST });
  else if (manager !== "npm") {
    tools.push({ name: manager, version: impliedVersion(folder, manager), file });
  }

  const workspace = manifest.workspaces !== undefined || folder.has("pnpm-workspace.yaml");
  const builds = workspace || folder.has("binding.gyp") ||
    // A folder may be installed as a copy, and Prisma's client is made from the schema.
    wanted.some(([name, from]) => name === "@prisma/client" || LOCAL.test(String(from))) ||
    BUILD_SCRIPTS.some((name) => !GIT_HOOKS_ONLY.test(string(scripts[name]) ?? "husky"));
  const modernYarn = pinned ? !pinned.startsWith("1.") : folder.has(".yarnrc.yml");
  const command = installCommand(manager, lockfile !== undefined, modernYarn);
  const test = string(scripts.test);
  return {
    tools,
    install: dependencies.length > 0 || workspace || manager === "deno"
      ? { command, program: manager, file, builds }
      : undefined,
    test: test && !test.includes("no test specified")
      ? { bun: "bun run test", deno: "deno task test" }[manager] ?? `${manager} test`
      : undefined,
  };
}

function impliedVersion(folder: Folder, manager: string): string | undefined {
  if (manager === "yarn") return folder.has(".yarnrc.yml") ? "4" : "1";
  if (manager !== "pnpm") return undefined;
  const format = /^lockfileVersion: *['"]?(\d+)/m.exec(folder.text("pnpm-lock.yaml"));
  return PNPM_FOR_LOCKFILE[format?.[1] ?? ""];
}

function installCommand(manager: string, locked: boolean, modernYarn: boolean): string {
  if (manager === "npm") return locked ? "npm ci" : "npm install --no-package-lock";
  if (!locked) return `${manager} install`;
  if (manager === "deno") return "deno install --frozen";
  if (manager === "yarn" && modernYarn) return "yarn install --immutable";
  return `${manager} install --frozen-lockfile`;
}

function deno(folder: Folder): Findings | undefined {
  const file = folder.find("deno.json", "deno.jsonc");
  if (!file) return undefined;
  const { tasks } = folder.json(file);
  const tools = [{ name: "deno", file }];
  const locked = folder.has("deno.lock");
  if (!locked && folder.within("deno.json", "deno.jsonc")) return { tools };
  return {
    tools,
    install: { command: installCommand("deno", locked, false), program: "deno", file },
    test: table(tasks).test ? "deno task test" : "deno test -A",
  };
}
