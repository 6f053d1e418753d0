import { posix } from "node:path";
import { stringify } from "smol-toml";
import { fields, text } from "../../../core/text/json.ts";
import type { TurnSite } from "../../broker/attachment.ts";
import type { SandboxFile } from "../../runner/runner.ts";
import { instructionsDocument, rootInstructions } from "./instructions.ts";
import { type AgentSetup, inPlainForm, type Server } from "./setup.ts";

/** Codex reads these from the checkout itself. They hold text, and run nothing. */
const OWN_SKILLS = /^\.(agents|codex)\/skills\//;
/** A subagent's file is a whole layer of settings, and could name another provider. */
const SUBAGENT_KEYS = [
  "name",
  "description",
  "developer_instructions",
  "model",
  "model_reasoning_effort",
  "nickname_candidates",
];
/** Codex starts a server with almost no environment, and it needs these to reach the network. */
const NETWORK = [
  ...["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
  ...["NODE_EXTRA_CA_CERTS", "NODE_USE_ENV_PROXY", "SSL_CERT_FILE"],
];

/** Codex's user settings: `settings`, with what the repository and the profile add. */
export function codexSetup(
  setup: AgentSetup,
  { home, workdir }: TurnSite,
  settings: object,
): SandboxFile[] {
  const user = `${home}/.codex`;
  const project = setup.settings(".codex/config.toml");
  const servers = Object.entries(setup.servers(project.mcp_servers))
    .map(([name, server]) => [name, inCodexForm(server, workdir)]);
  const config = {
    ...settings,
    mcp_servers: Object.fromEntries(servers),
    hooks: setup.runnable("hooks", fields(project.hooks)),
    // Left unsaid, codex trusts the folder that it is started in.
    projects: { [workdir]: { trust_level: "untrusted" } },
  };
  const hooks = setup.runnable("hooks", fields(setup.settings(".codex/hooks.json").hooks));
  const root = rootInstructions(setup, "AGENTS.override.md");
  const subagents = setup.paths(/^\.codex\/agents\/[^/]+\.toml$/).map((path) => {
    const kept = Object.entries(setup.settings(path)).filter(([key]) =>
      SUBAGENT_KEYS.includes(key)
    );
    const content = stringify(Object.fromEntries(kept));
    return { path: `${user}/agents/${posix.basename(path)}`, content };
  });
  return [
    { path: `${user}/config.toml`, content: stringify(config) },
    { path: `${user}/hooks.json`, content: JSON.stringify({ hooks }) },
    {
      path: `${user}/AGENTS.md`,
      content: instructionsDocument(setup, [text(project.developer_instructions), root]),
    },
    ...subagents,
    ...setup.skills(`${home}/.agents/skills`, OWN_SKILLS),
  ];
}

/** Takes a server in codex's own form or in that of `.mcp.json`. */
function inCodexForm({ type: _, headers, ...server }: Server, workdir: string): Server {
  const form = server.url ? { http_headers: headers } : { env_vars: NETWORK };
  return inPlainForm({ ...form, ...server }, workdir);
}
