import { posix } from "node:path";
import { messageOf } from "../errors.ts";
import { shellWord } from "../text/shell.ts";
import type { RepositoryFiles } from "./files.ts";
import { EnvironmentError, type Folder, foldersOf } from "./folder.ts";
import type { Findings, Install, Language } from "./language.ts";
import { go, make, native, rust } from "./languages/compiled.ts";
import { java } from "./languages/java.ts";
import { node } from "./languages/node.ts";
import { python } from "./languages/python.ts";
import { php, ruby } from "./languages/scripted.ts";
import { versionFiles } from "./languages/version-files.ts";
import {
  checkVariable,
  type EnvironmentSettings,
  NO_VERSION,
  parseService,
  parseTool,
  PROJECT_SETTINGS,
  type Service,
  type Variable,
} from "./settings.ts";
import { chooseTools, type PlacedWish, type Tool } from "./tools.ts";

/** An earlier one's version and test command win. */
const LANGUAGES: Language[] = [versionFiles, python, go, rust, java, ruby, php, node, native, make];
/** For a repository with no manifest at all. The image has Python, Node and C. */
const SOURCES = new Map(
  Object.entries({ ".java": "java", ".go": "go", ".rs": "rust", ".rb": "ruby", ".php": "php" }),
);
const MAX_INSTALLS = 24;
const MAX_OMISSIONS = 20;
const MAX_OMISSION_LENGTH = 400;

export interface InstallStep extends Omit<Install, "file"> {
  folder: string;
  source: string;
}

/** What a project's turns and checks are given, with where each part came from. */
export interface EnvironmentPlan {
  tools: Tool[];
  services: (Tool & { name: Service })[];
  env: Variable[];
  /** The project's own command, which takes the place of `installs`. */
  setup?: string;
  installs: InstallStep[];
  /** Folders past the limit, whose dependencies are not installed. */
  skipped: string[];
  /** What its files ask for and do not get, each with the file's name. */
  omitted: string[];
  /** The command that seems to run the tests. */
  test?: string;
}

/**
 * Throws an `EnvironmentError` that names the file if one at the root cannot be understood. One in
 * a subfolder is only reported, since it is as often a template or a test's input.
 */
export function planEnvironment(
  files: RepositoryFiles,
  settings: EnvironmentSettings = {},
): EnvironmentPlan {
  const { wishes, services, env } = readSettings(settings);
  const installs: InstallStep[] = [];
  let test: string | undefined;
  const own = wishes.length;
  const malformed: string[] = [];
  // The image has a Node of its own.
  const isLeftOut = (tool: string): boolean =>
    tool !== "node" &&
    wishes.slice(0, own).some(({ name, version }) => name === tool && version === NO_VERSION);
  const read = (language: Language, folder: Folder): Findings | undefined => {
    try {
      return language(folder);
    } catch (error) {
      if (folder.path === "." || !(error instanceof EnvironmentError)) throw error;
      malformed.push(error.message);
    }
  };
  for (const folder of foldersOf(files)) {
    const { path } = folder;
    for (const found of LANGUAGES.map((language) => read(language, folder))) {
      for (const { file, ...wish } of found?.tools ?? []) {
        if (folder.has(file)) wishes.push({ ...wish, folder: path, source: folder.pathOf(file) });
      }
      if (found?.install && !isLeftOut(found.tools[0].name)) {
        const { file, ...install } = found.install;
        installs.push({ ...install, folder: path, source: folder.pathOf(file) });
      }
      if (found?.test) {
        test ??= path === "." ? found.test : `cd ${shellWord(path)} && ${found.test}`;
      }
    }
  }
  if (wishes.length === own) wishes.push(...bySources(files));
  const { setup } = settings;
  if (setup) installs.length = 0;
  const skipped = installs.splice(MAX_INSTALLS).map(({ folder }) => folder);
  const unmet: string[] = [];
  const tools = chooseTools(wishes, (why) => unmet.push(why));
  // Another version in a tool's place shows nowhere else, so those are the last to be cut.
  const omitted = [...unmet, ...malformed].map((why) => why.slice(0, MAX_OMISSION_LENGTH));
  const more = omitted.splice(MAX_OMISSIONS).length;
  if (more > 0) omitted.push(`there are ${more} more like these`);
  return { tools, services, env, setup, installs, skipped, omitted, test };
}

function readSettings({ tools = [], services = [], env = [] }: EnvironmentSettings):
  & Pick<EnvironmentPlan, "services" | "env">
  & { wishes: PlacedWish[] } {
  const place = { folder: ".", source: PROJECT_SETTINGS, overrides: true };
  try {
    return {
      wishes: tools.map((text) => ({ ...parseTool(text), ...place })),
      services: chooseTools(
        services.map((text) => ({ ...parseService(text), ...place })),
      ) as EnvironmentPlan["services"],
      env: env.map(checkVariable),
    };
  } catch (error) {
    throw new EnvironmentError(`in ${PROJECT_SETTINGS}, ${messageOf(error)}`);
  }
}

function bySources({ entries }: RepositoryFiles): PlacedWish[] {
  const byTool = Map.groupBy(entries.keys(), (path) => SOURCES.get(posix.extname(path)));
  byTool.delete(undefined);
  const [most] = [...byTool].sort((a, b) => b[1].length - a[1].length);
  return most ? [{ name: most[0]!, folder: ".", source: most[1][0] }] : [];
}
