import { posix } from "node:path";
import { shellWord } from "../text/shell.ts";
import type { RepositoryFiles } from "./files.ts";
import { EnvironmentError, Folder, string, strings, table } from "./folder.ts";

const PLACES = [
  /^\.devcontainer\/devcontainer\.json$/,
  /^\.devcontainer\.json$/,
  /^\.devcontainer\/[^/]+\/devcontainer\.json$/,
];
const COMMANDS = ["onCreateCommand", "updateContentCommand", "postCreateCommand"];
/** These would run on the host or widen the sandbox. */
const NEVER_APPLIED = [
  "initializeCommand",
  "mounts",
  "workspaceMount",
  "runArgs",
  "privileged",
  "capAdd",
  "securityOpt",
];
const IMAGE_NAME = /^\w[\w.:/@-]*$/;

export interface Devcontainer {
  path: string;
  /** All that the builder is given. It is made anew from the keys that describe an image. */
  config: {
    image?: string;
    build?: { dockerfile: string; context: string; args: Record<string, string>; target?: string };
    features: Record<string, unknown>;
  };
  /** Shell lines that export its variables, and then run its commands. */
  exports: string[];
  commands: string[];
  ignored: string[];
}

export function findDevcontainer({ texts }: RepositoryFiles): string | undefined {
  return PLACES.flatMap((place) => [...texts.keys()].filter((path) => place.test(path)))[0];
}

/** Throws if it cannot be used. */
export function readDevcontainer(files: RepositoryFiles, path: string): Devcontainer {
  const json = table(withoutHostVariables(new Folder(".", files).json(path)));
  if (json.dockerComposeFile) throw new EnvironmentError("it uses Docker Compose");
  const inside = (relative: string): string => {
    const target = posix.join(posix.dirname(path), relative);
    if (/^\.\.(\/|$)/.test(target) || /^\/|[\\:$]/.test(relative)) {
      throw new EnvironmentError(`${relative} is outside the repository`);
    }
    return relative;
  };
  const build = table(json.build);
  const dockerfile = string(build.dockerfile) ?? string(json.dockerFile);
  const image = string(json.image);
  if (!dockerfile && !IMAGE_NAME.test(image ?? "")) {
    throw new EnvironmentError("it names no image and no Dockerfile");
  }
  const features = table(json.features);
  for (const name of Object.keys(features)) {
    if (name.startsWith(".")) inside(name);
    else if (!IMAGE_NAME.test(name) || name.includes("//")) {
      throw new EnvironmentError(
        `the feature ${name} is neither in a registry nor in the repository`,
      );
    }
  }
  const args = Object.entries(table(build.args)).map(([name, value]) => [name, String(value)]);
  return {
    path,
    config: dockerfile
      ? {
        build: {
          dockerfile: inside(dockerfile),
          context: inside(string(build.context) ?? string(json.context) ?? "."),
          args: Object.fromEntries(args),
          target: string(build.target),
        },
        features,
      }
      : { image, features },
    exports: Object.entries({ ...table(json.containerEnv), ...table(json.remoteEnv) })
      .filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && typeof value === "string")
      .map(([name, value]) => `export ${name}=${expanded(value as string)}`),
    commands: COMMANDS.flatMap((name) => commandsIn(json[name])),
    ignored: NEVER_APPLIED.filter((name) => name in json),
  };
}

/** A host's variable reads as its default, or as nothing. */
function withoutHostVariables(value: unknown): unknown {
  const variable = /\$\{(?:localEnv|env):[^:}]*(?::([^}]*))?\}/g;
  return JSON.parse(JSON.stringify(value), (_, item) => {
    if (typeof item !== "string") return item;
    const text = item.replace(variable, "$1");
    if (text.search(variable) < 0) return text;
    throw new EnvironmentError("it hides one of the host's variables inside another");
  });
}

/** One shell word, in which the container's own variables are filled in. */
function expanded(text: string): string {
  return text.split(/(\$\{(?:containerEnv:\w+(?::[^}]*)?|\w*WorkspaceFolder)\})/).map(
    (part, at) => {
      if (at % 2 === 0) return part && shellWord(part);
      const [, name, fallback = ""] = /:(\w+)(?::(.*))?\}/s.exec(part) ?? [];
      return name ? `\${${name}-${shellWord(fallback)}}` : '"$PWD"';
    },
  ).join("");
}

function commandsIn(value: unknown): string[] {
  if (typeof value === "string") return value ? [`sh -c ${expanded(value)}`] : [];
  if (Array.isArray(value)) return value.length ? [strings(value).map(expanded).join(" ")] : [];
  return Object.values(table(value)).flatMap(commandsIn);
}
