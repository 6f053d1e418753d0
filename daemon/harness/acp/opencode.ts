import { EnvironmentError } from "../../../core/environment/folder.ts";
import { PROVIDERS } from "../../broker/model/providers.ts";
import { INSIDE } from "../../runner/layout.ts";
import { keysOf, type Launch, type Program } from "../program.ts";
import { instructionsDocument, rootInstructions } from "../setup/instructions.ts";
import { OPENCODE_SETTINGS } from "../setup/repository.ts";
import type { AgentSetup } from "../setup/setup.ts";
import { ACP } from "./acp.ts";

/** It knows these by other names than the broker does, and most at other addresses. */
const UNCARRIED = ["fireworks", "kimi-coding", "meta", "together", "vercel-ai-gateway", "zai"];
const CARRIED = Object.keys(PROVIDERS).filter((name) => !UNCARRIED.includes(name));
/** Its clients for these expect a base URL to end in the version. */
const VERSIONED = ["anthropic", "minimax", "mistral"];
/** Without them it installs its plug-in library from npm, in every turn. */
const AS_IF_INSTALLED = {
  "node_modules/": "",
  "package-lock.json": '{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}',
};

export const opencode: Program = {
  ...ACP,

  // For other providers it may choose a model for speech or for pictures.
  credentials: (model) => keysOf(model ? CARRIED : ["anthropic", "openai"], model),

  launch({ site: { home }, model, credential, url, setup }): Launch {
    refusePlugins(setup);
    const user = `${home}/.config/opencode`;
    const name = credential?.provider;
    const id = model?.replace(`${name}/`, "");
    const provider = name && {
      // Left to itself, it sends the work to a free model of its maker's.
      enabled_providers: [name],
      provider: {
        [name]: {
          options: {
            baseURL: url + (VERSIONED.includes(name) ? "/v1" : ""),
            apiKey: `{env:${credential.variable}}`,
          },
          // The list of models that it was released with may lack this one.
          models: id ? { [id]: {} } : {},
        },
      },
    };
    const config = {
      ...provider,
      model: name && id ? `${name}/${id}` : model,
      autoupdate: false,
      share: "disabled",
      snapshot: false,
      permission: "allow",
      // Messages are passed on when it asks. After asking for an edit, it wants us to make it.
      agent: { title: { disable: true }, build: { permission: { bash: "ask" } } },
    };
    const files = {
      ...AS_IF_INSTALLED,
      "opencode.json": JSON.stringify(config),
      "AGENTS.md": instructionsDocument(setup, [rootInstructions(setup, "AGENTS.md")]),
    };
    return {
      argv: ["opencode", "acp"],
      env: {
        OPENCODE_DB: `${INSIDE.conversation}/opencode.db`,
        OPENCODE_DISABLE_PROJECT_CONFIG: "1",
        OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
      },
      files: [
        { path: `${INSIDE.conversation}/`, content: "" },
        ...Object.entries(files).map(([path, content]) => ({ path: `${user}/${path}`, content })),
        ...setup.skills(`${user}/skills`),
      ],
    };
  },
};

/** It runs a checkout's plug-ins even with OPENCODE_DISABLE_PROJECT_CONFIG and OPENCODE_PURE. */
function refusePlugins(setup: AgentSetup): void {
  const settings = setup.paths(OPENCODE_SETTINGS);
  const declaring = settings.find((path) =>
    /\/plugins?\/|"plugins?"/.test(path + setup.text(path))
  );
  const written = settings.map((path) => setup.text(path)).join();
  // The base commit's plug-ins load what lies beside them, and what they name.
  const isLoaded = (path: string): boolean =>
    path.startsWith(".opencode/") || written.includes(`./${path}`);
  const changed = setup.changed(OPENCODE_SETTINGS).at(0) ??
    (declaring && setup.changed(/\.([cm]?[jt]sx?|json)$/).find(isLoaded));
  const reason = changed
    ? `this branch changes ${changed}`
    : !setup.runs && declaring && `${declaring} would run beside forwarded credentials`;
  if (!reason) return;
  throw new EnvironmentError(
    `OpenCode cannot be kept from running a checkout's plug-ins, and ${reason}; ` +
      "give this request to an agent with another harness",
  );
}
