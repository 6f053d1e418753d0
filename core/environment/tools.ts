import intersects from "semver/ranges/intersects.js";
import subset from "semver/ranges/subset.js";
import { EnvironmentError } from "./folder.ts";
import type { Wish } from "./language.ts";
import { NO_VERSION } from "./settings.ts";
import { ANY, intersection, rangeOf } from "./versions.ts";

const MAX_TOOLS = 40;

const ALIASES = new Map(Object.entries({
  nodejs: "node",
  golang: "go",
  python3: "python",
  openjdk: "java",
  jdk: "java",
  mvn: "maven",
  cargo: "rust",
  chrome: "chromium",
  "github-cli": "gh",
  postgresql: "postgres",
}));

/** What is taken when the repository allows it. The newest often lacks libraries for a while. */
const USUAL = new Map(Object.entries({ python: "3.13", node: "24", java: "21", ruby: "3.4" }));
/** Their second number marks a major release: Python 3.12 is no stand-in for 3.11. */
const TWO_PART_MAJOR = new Set(["python", "go", "rust", "ruby", "php"]);
/** What a project is built with. A turn can do without any other tool, such as a linter. */
const ESSENTIAL =
  /^(python|node|go|rust|java|ruby|php|deno|bun|p?npm|yarn|uv|poetry|pdm|pipenv|maven|gradle|composer)$/;
const PACKAGE_NAME = /^(npm:(@[\w.-]+\/)?)?\w[\w.+-]*$/;

/** A wish, with where it was made. */
export interface PlacedWish extends Omit<Wish, "file"> {
  folder: string;
  /** A file's path, or the setting. */
  source: string;
  /** It holds in every folder, whatever their files say. */
  overrides?: boolean;
}

export interface Tool {
  name: string;
  /** As it was asked for. */
  version?: string;
  source: string;
  /** In npm's notation, to be tried in order. All lie in the major version that was asked for. */
  ranges: string[];
  /** Nothing rules out the tool's usual version, so the image's own will do if it has one. */
  usual: boolean;
  /** The project's settings name it, so it is installed whatever the image has. */
  named: boolean;
  /** If it cannot be installed, that is said and the work goes on. */
  optional: boolean;
  /** Set if these folders ask for another version than the rest of the repository has. */
  folders?: string[];
}

interface Choice {
  wish: PlacedWish;
  range: string;
  /** Of each folder that shares it. */
  wishes: PlacedWish[];
}

/**
 * Settles on one version of each tool, and on more only for folders that cannot share it. A file
 * may rightly ask for what Radial cannot give, such as Rust's nightly, and `omit` is told of that.
 * It is also told of each folder's own version, since only the first version is on PATH.
 */
export function chooseTools(wishes: PlacedWish[], omit: (why: string) => void = () => {}): Tool[] {
  const passOver = (wish: PlacedWish, cause: string): void => {
    if (wish.overrides) throw unavailable(wish, cause);
    omit(unavailable(wish, cause).message);
  };
  const canonical = wishes.map((wish) => ({ ...wish, name: toolName(wish.name) }));
  const tools = [...Map.groupBy(canonical, ({ name }) => name).values()].flatMap((all) => {
    const override = all.find(({ overrides, version }) => overrides && version);
    if (override?.version === NO_VERSION) return [];
    const named = all.some(({ overrides }) => overrides);
    if (!PACKAGE_NAME.test(all[0].name)) {
      passOver(all[0], "which cannot be a package's name");
      return [];
    }
    const choices = choose(override ? [override] : all, passOver);
    const [{ wish: first }, ...others] = choices;
    for (const { source, name, version, folder } of others.flatMap(({ wishes }) => wishes)) {
      omit(
        `${source} asks for ${name} ${version}, but checks and other commands in ${folder} find ` +
          `${name} ${first.version} on PATH, which ${first.source} asks for`,
      );
    }
    return choices.map((choice, at) => ({
      ...toTool(choice, at),
      named,
      optional: !named && !(choice.wish.folder === "." && ESSENTIAL.test(choice.wish.name)),
    }));
  });
  const surplus = tools.toSorted((a, b) => Number(a.optional) - Number(b.optional))
    .slice(MAX_TOOLS);
  for (const tool of surplus) {
    const error = unavailable(tool, `which is past the limit of ${MAX_TOOLS} tools`);
    if (!tool.optional) throw error;
    omit(error.message);
  }
  return tools.filter((tool) => !surplus.includes(tool));
}

/** The error for a tool that cannot be installed, which names who asked for it. */
export function unavailable(
  { name, version, source }: Pick<Tool, "name" | "version" | "source">,
  cause: string,
): EnvironmentError {
  return new EnvironmentError(
    `${source} asks for ${name}${
      version ? ` ${version}` : ""
    }, ${cause}; correct it, or overrule ` +
      `it with \`radial project edit --tool ${name}@VERSION\` (\`@${NO_VERSION}\` leaves it out)`,
  );
}

/** mise may name a tool by where it gets it, as in `aqua:cli/cli` or `pipx:black`. */
function toolName(written: string): string {
  const lower = written.toLowerCase();
  const name = lower.startsWith("npm:") ? lower : lower.replace(/^\w+:(.*\/)?/, "");
  return ALIASES.get(name) ?? name;
}

function choose(
  wishes: PlacedWish[],
  passOver: (wish: PlacedWish, cause: string) => void,
): Choice[] {
  const choices: Choice[] = [];
  const settled = new Set<string>();
  for (const wish of wishes) {
    if (!wish.version || settled.has(wish.folder)) continue;
    const written = rangeOf(wish.name, wish.version);
    if (!written) {
      passOver(wish, "which is not a numbered release, so another version is used");
      continue;
    }
    settled.add(wish.folder);
    const range = wish.orNewer && /^\d/.test(written) ? `>=${written}` : written;
    const shared = choices.find((choice) => intersects(choice.range, range));
    if (!shared) choices.push({ wish, range, wishes: [wish] });
    else {
      shared.wishes.push(wish);
      if (subset(shared.range, range)) continue;
      shared.range = subset(range, shared.range) ? range : intersection(shared.range, range);
      shared.wish = wish;
    }
  }
  if (choices.length > 0) return choices;
  return [{ wish: { ...wishes[0], version: undefined }, range: ANY, wishes: [] }];
}

function toTool(
  { wish, range, wishes }: Choice,
  position: number,
): Omit<Tool, "named" | "optional"> {
  const { name, version, source, orNewer } = wish;
  const preferred = orNewer && /^\d+\.\d+/.exec(version ?? "")?.[0] || USUAL.get(name);
  const [, major, minor] = /^[v=]?(\d+)\.(\d+)(\.\d+)?$/.exec(range) ?? [];
  const line = TWO_PART_MAJOR.has(name) || major === "0" ? `${major}.${minor}` : major;
  const usual = preferred !== undefined && subset(preferred, range);
  const ranges = major
    ? [range, line]
    : preferred && intersects(preferred, range)
    ? [usual ? preferred : intersection(preferred, range), range]
    : [range];
  return {
    name,
    version,
    source,
    ranges: [...new Set(ranges)],
    usual,
    ...position > 0 && { folders: wishes.map(({ folder }) => folder) },
  };
}
