import { RadialError } from "../../core/errors.ts";
import { ChatGptSession } from "../broker/model/chatgpt-session.ts";
import { keyCredential, type ModelCredential } from "../broker/model/credential.ts";
import { PROVIDERS } from "../broker/model/providers.ts";
import { CODEX_KEY } from "./codex.ts";
import type { DeclaredCredential, Program } from "./program.ts";
import type { HarnessSettings, ProfileSetup } from "./settings.ts";

export type Environment = Record<string, string | undefined>;

export interface HarnessOptions extends Partial<ProfileSetup> {
  /** The profile's name, for messages. */
  profile: string;
  harness: string;
  model?: string;
  settings: HarnessSettings;
  env: Environment;
  dataDir: string;
}

/** How one profile's turns reach their model. */
export interface Access {
  /** What is in use, to be printed. */
  names: string[];
  /** Variables that enter the container with their real values. */
  forwarded: Record<string, string>;
  secrets(): string[];
  credential?: DeclaredCredential;
  /** Set if calls go through the broker. The turn's token then takes the credential's place. */
  brokered?: ModelCredential;
  /** Otherwise: the operator's address for the provider, and a session to copy in. */
  url?: string;
  session?: ChatGptSession;
  /** The addresses that the harness then calls itself. */
  hosts?: string[];
}

const SECRET_NAME =
  /(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|HEADERS|COOKIE|AUTH|(^|_)PAT)(_|$)/i;
/** The daemon uses these itself, and gives each sandbox its own. */
const NETWORK_NAME =
  /^((HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|(CURL|REQUESTS)_CA_BUNDLE)$/i;
const CHATGPT_URL = "https://chatgpt.com";
const URL_WITH_PASSWORD = /:\/\/[^/\s]*:[^/\s]*@/;
const CLOUDS = {
  bedrock: async () => (await import("../broker/model/bedrock.ts")).openBedrock,
  vertex: async () => (await import("../broker/model/vertex.ts")).openVertex,
};
/** A cloud's account has only some models, under ids of its own, which these name. */
const MODEL_PIN = /^ANTHROPIC_(DEFAULT_[A-Z]+_|SMALL_FAST_)?MODEL$/;
const FORWARD = 'set run.credentials to "forward" to put it in the turn\'s container';

/** Without the spaces and line ends that come with a pasted key. */
export function valueOf(env: Environment, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

/** Whether the environment has a key, or has switched a cloud on. */
export function isSet(env: Environment, name: string): boolean {
  return !/^(0|false|no|off|)$/i.test(valueOf(env, name) ?? "");
}

export function isSecret(name: string, value: string): boolean {
  return SECRET_NAME.test(name) || URL_WITH_PASSWORD.test(value);
}

/** Decides which credential a profile uses and what enters its containers, or refuses. */
export async function resolveAccess(program: Program, options: HarnessOptions): Promise<Access> {
  const { profile, harness, model, settings, env } = options;
  const forward = settings.credentials === "forward";
  // An operator who forwards a cloud's own variables has the harness reach it alone.
  const declared = program.credentials(model).filter(({ cloud, variable }) =>
    !(cloud && forward && settings.modelEnv.includes(variable))
  );
  const present = declared.filter(({ cloud, variable }) => !cloud && valueOf(env, variable));
  const isDeclared = (name: string): boolean => declared.some(({ variable }) => variable === name);
  const pick = (names: string[]): Record<string, string> =>
    Object.fromEntries(names.map((name) => [name, valueOf(env, name)!]));

  const extra = settings.modelEnv.filter((name) =>
    valueOf(env, name) && !isDeclared(name) && !NETWORK_NAME.test(name)
  );
  const extraSecrets = extra.filter((name) => isSecret(name, env[name]!));
  if (!forward && extraSecrets.length > 0) {
    throw new RadialError(
      `run.modelEnv names ${extraSecrets[0]}, a secret that the broker cannot carry; ` +
        `for a registry's token use \`radiald allow --registry\`, or else remove it, or ${FORWARD}`,
    );
  }
  const values = Object.values(pick([...present.map(({ variable }) => variable), ...extraSecrets]));

  if (harness === "codex" && settings.codexAuth.mode === "chatgpt-session") {
    const url = settings.modelUrls.chatgpt;
    const refreshUrl = valueOf(env, "CODEX_REFRESH_TOKEN_URL_OVERRIDE");
    const session = new ChatGptSession(options.dataDir, url, refreshUrl);
    await session.read();
    return {
      names: ["ChatGPT session", ...extra],
      forwarded: pick(extra),
      secrets: () => [...values, ...session.secrets()],
      ...(forward
        ? { url, session, hosts: [url ?? CHATGPT_URL] }
        : { brokered: session, credential: { variable: CODEX_KEY } }),
    };
  }

  const switched = declared.find(({ cloud, variable }) => cloud && isSet(env, variable));
  if (switched) {
    const url = operatorUrl(switched.cloud!, options);
    const open = await CLOUDS[switched.cloud!]();
    const cloud = await open({ read: (name) => valueOf(env, name), url });
    const pins = Object.keys(env).filter((name) => MODEL_PIN.test(name) && valueOf(env, name));
    return {
      names: [cloud.name, ...extra],
      forwarded: { ...pick([...pins, ...extra]), ...cloud.settings },
      secrets: () => [...values, ...cloud.secrets()],
      credential: switched,
      brokered: cloud,
    };
  }

  const [credential] = present as [DeclaredCredential?];
  if (!credential && extraSecrets.length === 0) throw noCredential(options, declared);
  const url = credential?.provider && operatorUrl(credential.provider, options);
  const secrets = (): string[] => values;
  if (forward && !(program.alwaysBrokered && credential)) {
    const names = [...present.map(({ variable }) => variable), ...extra];
    const hosts = credential?.provider ? [url ?? PROVIDERS[credential.provider].url] : [];
    return { names, forwarded: pick(names), secrets, credential, url, hosts };
  }
  const { variable, provider } = credential!;
  if (!provider) {
    throw new RadialError(
      `profile "${profile}" would use ${variable}, which the broker cannot carry; ${FORWARD}`,
    );
  }
  const key = valueOf(env, variable)!;
  if (!/^[\x21-\x7e]+$/.test(key)) {
    throw new RadialError(
      `${variable} holds a space or a character that no key has; set it again`,
    );
  }
  const brokered = keyCredential(url ?? PROVIDERS[provider].url, key);
  return { names: [variable, ...extra], forwarded: pick(extra), secrets, credential, brokered };
}

function operatorUrl(provider: string, { settings, env }: HarnessOptions): string | undefined {
  const urlVariable = provider in CLOUDS
    ? `ANTHROPIC_${provider.toUpperCase()}_BASE_URL`
    : PROVIDERS[provider].urlVariable;
  const url = settings.modelUrls[provider] ?? (urlVariable && valueOf(env, urlVariable));
  if (url === undefined || /^https?:\/\//i.test(url) && URL.canParse(url)) return url;
  throw new RadialError(`${urlVariable} is not an http or https URL; correct it or unset it`);
}

function noCredential(
  { profile, harness, model }: HarnessOptions,
  declared: DeclaredCredential[],
): RadialError {
  if (declared.length === 0) {
    return new RadialError(
      `profile "${profile}" ${
        harness === "acp"
          ? "names no acp.provider; set that, or else"
          : `uses the model ${model}, whose provider the broker does not know;`
      } name its key in run.modelEnv and ${FORWARD}`,
    );
  }
  const names = declared.filter(({ cloud }) => !cloud).map(({ variable }) => variable);
  const choice = names.length > 4
    ? `${names.slice(0, 4).join(", ")} or another provider's key`
    : names.join(" or ");
  const otherwise = harness === "codex"
    ? ', or run `radiald codex login` and set run.codexAuth.mode to "chatgpt-session" ' +
      "(codex does not accept OPENAI_API_KEY)"
    : harness === "opencode" && !model
    ? ", or name another provider's model as provider/id"
    : "";
  return new RadialError(
    `profile "${profile}" has no credential for ${harness}; ` +
      `set ${choice} in the daemon's environment${otherwise}`,
  );
}
