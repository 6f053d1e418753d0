import { Buffer } from "node:buffer";
import { RadialError } from "../../core/errors.ts";
import { type Destination, destinationOf } from "./hosts.ts";
import type { Environment } from "./route.ts";
import type { RegistryEntry } from "./settings.ts";

/** What a sandbox has in the token's variable, since an .npmrc that names an unset one fails. */
export const PLACEHOLDER = "added-by-radiald";
/** A turn's `gh` would send these in place of the turn's own token. */
const FORGE_VARIABLE = /^(GH|GITHUB)_(ENTERPRISE_)?TOKEN$/;
/** Where npm registries, Artifactory among them, list or hand out credentials. */
const ACCOUNT_PATH =
  /\/-\/(user|v1\/(login|done)|npm\/v1\/(tokens|user))\b|\/api\/npm\/([^/]+\/)?auth(\/[^/]*)?$/i;

/** A private registry, with its credential. */
export interface Registry extends RegistryEntry {
  origin: string;
  destination: Destination;
  authorization: string;
  /** The forms of the token that must not come back to a sandbox. */
  secrets: string[];
}

export function openRegistry(entry: RegistryEntry, env: Environment): Registry {
  const { url, tokenEnv, kind, username = kind === "pip" ? "__token__" : undefined } = entry;
  const token = env[tokenEnv]?.trim();
  if (!token || !/^[ -~]+$/.test(token)) {
    throw new RadialError(
      `run.registries takes the token for ${url} from ${tokenEnv}, which ` +
        `${token ? "holds a character that no token has" : "is not set"}; ` +
        "set it in the daemon's environment",
    );
  }
  const sent = username ? Buffer.from(`${username}:${token}`).toString("base64") : token;
  return {
    ...entry,
    origin: new URL(url).origin,
    destination: destinationOf(new URL(url))!,
    authorization: `${username ? "Basic" : "Bearer"} ${sent}`,
    secrets: [token, sent],
  };
}

/** The registry whose token a request gets: it must be a read, under that registry's own path. */
export function registryFor(all: Registry[], method: string, url: URL): Registry | undefined {
  if (!["GET", "HEAD"].includes(method) || url.searchParams.has("_method")) return undefined;
  const path = url.pathname.replace(
    /%([0-7][\da-f])/gi,
    (_, hex) => String.fromCharCode(parseInt(hex, 16)),
  );
  // Servers differ in what they decode and fold before they choose a route.
  if (/\/\.\.?([/;]|$)|\/\/|[\\;%]/.test(path) || ACCOUNT_PATH.test(path)) return undefined;
  return all.filter((registry) =>
    registry.origin === url.origin && `${url.pathname}/`.startsWith(rootOf(registry))
  ).sort((a, b) => rootOf(b).length - rootOf(a).length)[0];
}

/** A Python index keeps its files beside `simple/`. */
function rootOf({ url }: Registry): string {
  return new URL(url).pathname.replace(/\/?$/, "/").replace(/\/\+?simple\/$/, "/");
}

/** What points npm and pip at a project's registries. */
export function registryVariables(all: Registry[]): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const { url, tokenEnv, kind, scope } of all) {
    if (!FORGE_VARIABLE.test(tokenEnv)) variables[tokenEnv] = PLACEHOLDER;
    if (scope) variables[`npm_config_${scope}:registry`] = url;
    else if (kind === "npm") {
      variables.npm_config_registry = variables.YARN_NPM_REGISTRY_SERVER = url;
    }
  }
  const [index, ...extra] = all.filter(({ kind }) => kind === "pip").map(({ url }) => url);
  return {
    ...variables,
    ...index && { PIP_INDEX_URL: index, UV_DEFAULT_INDEX: index },
    ...extra.length > 0 && { PIP_EXTRA_INDEX_URL: extra.join(" "), UV_INDEX: extra.join(" ") },
  };
}
