import { type EnvironmentPlan, planEnvironment } from "../../core/environment/detect.ts";
import type { Devcontainer } from "../../core/environment/devcontainer.ts";
import type { RepositoryFiles } from "../../core/environment/files.ts";
import type { EnvironmentSettings } from "../../core/environment/settings.ts";
import { chooseTools, type Tool } from "../../core/environment/tools.ts";
import { IMAGE_NODE, IMAGE_PATH, IMAGE_PROGRAMS } from "../image/contents.ts";
import { recipeFor } from "./catalog.ts";
import { installScript } from "./install-script.ts";
import type { SetupCommand } from "./setup.ts";
import { type Toolchain, toolchainsFor } from "./toolchain.ts";

const PACKAGE_MANAGERS = new Set(["npm", "pnpm", "yarn", "bun", "uv", "poetry", "pdm", "pipenv"]);

export interface ImageContents {
  path: string;
  /** The commands on that PATH. */
  programs: ReadonlySet<string>;
  /** A Node that is known to suit the harnesses, in an image that was built from Radial's. */
  node?: string;
}

export const TURN_IMAGE: ImageContents = {
  path: IMAGE_PATH,
  programs: IMAGE_PROGRAMS,
  node: IMAGE_NODE,
};

/** Whose image it is. The operator's is taken to have the toolchains that its projects need. */
export type ImageKind = "radial" | "operator" | "devcontainer";

/** All that one project's sandboxes are given at one base commit, in one image. */
export interface Blueprint {
  plan: EnvironmentPlan;
  toolchains: Toolchain[];
  setup?: SetupCommand & {
    /** The project chose it, as opposed to Radial. */
    named: boolean;
    /** It builds nothing from the sources, so its result serves any commit with its manifests. */
    portable: boolean;
  };
}

export interface BlueprintInputs {
  files: RepositoryFiles;
  settings: EnvironmentSettings;
  kind: ImageKind;
  image: ImageContents;
  devcontainer?: Devcontainer;
  /** The runner's, for which toolchains are installed. */
  platform: string;
}

export function drawBlueprint(inputs: BlueprintInputs): Blueprint {
  const { files, settings, kind, image: { programs }, devcontainer, platform } = inputs;
  const plan = planEnvironment(files, settings);
  const present = ({ name }: Tool): boolean => programs.has(recipeFor(name)?.program ?? name);
  const wanted = (tool: Tool): boolean => {
    if (tool.named) return true;
    if (kind === "operator") return false;
    // The image's own would lie behind the root's version on PATH.
    if (tool.folders) return true;
    // Debian's Python is for the system's scripts: it has no pip and no headers.
    const suffices = kind === "devcontainer"
      ? !(PACKAGE_MANAGERS.has(tool.name) && tool.version)
      : tool.name === "node" && tool.usual;
    return !(suffices && present(tool));
  };
  const tools = [...plan.tools.filter(wanted), ...plan.services];
  const basics = kind === "devcontainer" ? ["git", "gh", "micromamba"] : ["git"];
  const toolchains = [
    ...toolchainsFor(tools, platform),
    ...basics.flatMap((name) => toolchainsProviding(name, inputs.image, platform)),
  ];

  const installs = plan.installs.filter(({ program }) =>
    kind !== "operator" || programs.has(program)
  );
  const { exports = [], commands = [] } = devcontainer ?? {};
  const own = plan.setup ? [plan.setup] : commands;
  const shown = installs.map(({ folder, command }) =>
    folder === "." ? command : `(cd ${folder} && ${command})`
  );
  const script = [
    ...exports,
    ...installs.length > 0 ? [installScript(installs, toolchains)] : [],
    // A devcontainer's commands run whatever came of the install, and decide how the setup ended.
    ...own.length > 0 ? [own.join(" &&\n")] : [],
  ].join("\n");
  return {
    plan: { ...plan, installs, omitted: kind === "operator" ? [] : plan.omitted },
    toolchains,
    setup: !script ? undefined : {
      script,
      shown: [...shown, ...own].join("\n") || exports.join("\n"),
      named: plan.setup !== undefined,
      portable: own.length === 0 && !installs.some(({ builds }) => builds),
    },
  };
}

/** What gives an image a program that Radial needs in it, if it lacks one that the catalog has. */
function toolchainsProviding(
  name: string,
  { programs }: ImageContents,
  platform: string,
): Toolchain[] {
  if (programs.has(name) || !recipeFor(name)) return [];
  const wish = { name, folder: ".", source: "Radial", overrides: true };
  return toolchainsFor(chooseTools([wish]), platform);
}
