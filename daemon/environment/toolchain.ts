import { createHash } from "node:crypto";
import type { Tool } from "../../core/environment/tools.ts";
import { ANY, condaRange } from "../../core/environment/versions.ts";
import { shellWord } from "../../core/text/shell.ts";
import { type Recipe, recipeFor } from "./catalog.ts";

const CONDA = 'micromamba create --yes --prefix "$P" --override-channels --channel conda-forge';
const APT = "-o Dir::State::Lists=$PWD/lists -o Dir::Cache=$PWD -o Debug::NoLocking=1";

/** Extensions of conda's Python and Ruby are built with its names for the compilers. */
const LINK_COMPILERS = `for name in cc c++ gcc g++ ar ranlib ld nm strip; do
  ln -s "/usr/bin/$name" "$P/bin/$(uname -m)-conda-linux-gnu-$name" 2>/dev/null || true
done`;

/** One folder of installed software: a tool, and the packages that have to share its folder. */
export interface Toolchain {
  /** Follows all that decides what is installed, and so names the folder. */
  key: string;
  tools: Tool[];
  recipe: Recipe;
  /** Scripts that install it in `$P`. Each is tried if the one before finds no such version. */
  attempts: string[];
  /** Fills `$P/path` with its commands, and prints the version last. */
  finish: string;
}

/**
 * Each tool gets a folder of its own, so that projects share it and no two tools' libraries
 * conflict. A package that the settings name and Radial does not know may be a Python library, and
 * joins Python.
 */
export function toolchainsFor(tools: Tool[], platform: string): Toolchain[] {
  const python = tools.find(({ name }) => name === "python");
  const guests = tools.filter(({ name, named, folders }) =>
    python && named && !folders && !recipeFor(name)
  );
  return tools.filter((tool) => !guests.includes(tool)).map((tool) => {
    const recipe = recipeFor(tool.name, tool.version) ?? { from: { conda: tool.name } };
    return toolchainOf([tool, ...tool === python ? guests : []], recipe, platform);
  });
}

export function toolchainOf(tools: Tool[], recipe: Recipe, platform: string): Toolchain {
  const [{ name, ranges }, ...guests] = tools;
  const scripts = scriptsFor(recipe, ranges, guests);
  const attempts = [...new Set(scripts.attempts)];
  const finish = `${scripts.expose}\n${recipe.finish ?? ""}\n${scripts.version}`;
  const hash = createHash("sha256").update(JSON.stringify([platform, attempts, finish]));
  const key = `${name.replace(/\W/g, "").slice(0, 20)}-${hash.digest("hex").slice(0, 16)}`;
  return { key, tools, recipe, attempts, finish };
}

function scriptsFor(
  { from, with: others = [], alone, whole }: Recipe,
  ranges: string[],
  guests: Tool[],
): { attempts: string[]; expose: string; version: string } {
  const words = (list: string[]): string => list.map(shellWord).join(" ");
  if ("debian" in from) {
    return {
      attempts: [`mkdir -p lists/partial archives/partial "$P"
apt-get ${APT} update --error-on=any
apt-get ${APT} install --yes --download-only --no-install-recommends ${
        words([from.debian, ...others])
      }
for file in archives/*.deb; do dpkg --extract "$file" "$P"; done`],
      expose: 'mkdir "$P/path"',
      version: `dpkg --field archives/${from.debian}_*.deb Version | sed 's/-.*//'`,
    };
  }
  if ("npm" in from) {
    const runtime = others.length > 0
      ? `${CONDA} ${words(others)}; export PATH="$P/bin:$PATH"`
      : "";
    return {
      attempts: ranges.map((range) =>
        `${runtime}\nnpm install --global --prefix "$P/npm" ${shellWord(`${from.npm}@${range}`)}`
      ),
      expose: 'ln -s npm/bin "$P/path"',
      version: `jq -r .version "$P"/npm/lib/node_modules/${shellWord(from.npm)}/package.json`,
    };
  }
  const spec = (name: string, range: string): string =>
    range === ANY ? name : `${name} ${condaRange(range)}`;
  const record = `jq -r --arg name ${shellWord(from.conda)} 'select(.name == $name)`;
  const ownCommands = `mkdir "$P/path"
${record} | .files[] | select(test("^bin/[^/]+$"))' "$P"/conda-meta/*.json |
  while read -r file; do ln -s "../$file" "$P/path"; done
# A package with no command of its own stands for those that it brings.
if rmdir "$P/path" 2>/dev/null; then ln -s bin "$P/path"; fi`;
  return {
    attempts: ranges.flatMap((range) =>
      [0, -1].map((choice) => {
        const more = guests.map(({ name, ranges }) => spec(name, ranges.at(choice)!));
        const specs = words([spec(from.conda, range), ...others, ...more]);
        return `${CONDA} ${alone ? "--no-deps " : ""}${specs}`;
      })
    ),
    expose: whole ? `ln -s bin "$P/path"\n${LINK_COMPILERS}` : ownCommands,
    version: `${record} | .version' "$P"/conda-meta/*.json`,
  };
}
