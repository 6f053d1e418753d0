import { codexDialogue } from "./codex-dialogue.ts";
import { PROVIDERS } from "../broker/model/providers.ts";
import { conversationAt, type Launch, type Program } from "./program.ts";
import { codexSetup } from "./setup/codex.ts";

export const CODEX_KEY = "CODEX_API_KEY";

const SETTINGS = {
  check_for_update_on_startup: false,
  approval_policy: "never",
  sandbox_mode: "danger-full-access",
  analytics: { enabled: false },
  // With `instant_interrupt` a message counts as heard while a script runs on, and could submit.
  features: { apps: false, plugins: false, instant_interrupt: false },
  // The sidecar, git and gh need the turn's token in the agent's shell.
  shell_environment_policy: { ignore_default_excludes: true },
};

export const codex: Program = {
  credentials: () => [
    { variable: CODEX_KEY, provider: "openai" },
    // Codex exchanges this one and fetches a workspace policy with it, which are not inference.
    { variable: "CODEX_ACCESS_TOKEN" },
  ],

  efforts: ["minimal", "low", "medium", "high", "xhigh"],

  // It says that the checkout's settings are off, although Radial has installed the base commit's.
  noise: /until the project is trusted|^\s+\d+\. \S+\/\.codex$|is marked as untrusted/,

  launch({ site, model, effort, credential, url, setup }): Launch {
    const keyed = credential?.variable === CODEX_KEY;
    // The app server takes a key from the environment only for a provider that names it.
    const base_url = url ?? (keyed ? PROVIDERS.openai.url : undefined);
    const provider = base_url && {
      model_provider: "radial",
      // A session's account calls go where its model calls do.
      ...(!credential && { chatgpt_base_url: base_url.replace(/\/codex\/?$/, "") }),
      model_providers: {
        radial: {
          name: "Radial",
          base_url,
          wire_api: "responses",
          // Its newer models have no other web search.
          supports_standalone_web_search: true,
          ...(keyed ? { env_key: CODEX_KEY } : { requires_openai_auth: true }),
        },
      },
    };
    const settings = { ...SETTINGS, model, model_reasoning_effort: effort, ...provider };
    const files = [
      ...codexSetup(setup, site, settings),
      conversationAt(`${site.home}/.codex/sessions`),
    ];
    return { argv: ["codex", "app-server"], env: { CODEX_HOME: `${site.home}/.codex` }, files };
  },

  converse: codexDialogue,
};
