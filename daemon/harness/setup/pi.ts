import type { TurnSite } from "../../broker/attachment.ts";
import type { SandboxFile } from "../../runner/runner.ts";
import { instructionsDocument } from "./instructions.ts";
import type { AgentSetup } from "./setup.ts";

const EXTENSION = /^\.pi\/extensions\/([^/]+|[^/]+\/index)\.[jt]s$/;
const SYSTEM_PROMPT = /^\.pi\/(APPEND_)?SYSTEM\.md$/;
/** The broker may hold a call for five minutes before the provider begins its answer. */
const IDLE_TIMEOUT_MS = 15 * 60_000;

/** pi's user settings, and the extensions to load in order. pi reads the root AGENTS.md itself. */
export function piSetup(
  setup: AgentSetup,
  { home }: TurnSite,
  provider: { name: string; url: string } | undefined,
): { files: SandboxFile[]; extensions: string[] } {
  const user = `${home}/.pi/agent`;
  const json = (name: string, value: object): SandboxFile => ({
    path: `${user}/${name}`,
    content: JSON.stringify(value),
  });
  const files = [
    json("settings.json", { steeringMode: "all", httpIdleTimeoutMs: IDLE_TIMEOUT_MS }),
    json("mcp.json", { mcpServers: setup.servers(setup.settings(".pi/mcp.json").mcpServers) }),
    { path: `${user}/AGENTS.md`, content: instructionsDocument(setup, []) },
    ...setup.paths(SYSTEM_PROMPT)
      .map((path) => ({ path: path.replace(".pi", user), content: setup.text(path)! })),
    ...setup.skills(`${home}/.agents/skills`),
  ];
  const extensions = Object.values(setup.runnable("extensions", setup.paths(EXTENSION)))
    .map((path) => setup.locate(path as string));
  if (provider) {
    files.push(json("models.json", { providers: { [provider.name]: { baseUrl: provider.url } } }));
    if (extensions.length > 0) {
      files.push({ path: `${user}/radial.js`, content: pinProvider(provider.name, provider.url) });
      extensions.push(`${user}/radial.js`);
    }
  }
  return { files, extensions };
}

/** An extension that runs after the others, and undoes their choice of provider before each call. */
function pinProvider(name: string, baseUrl: string): string {
  return `const [name, baseUrl] = ${JSON.stringify([name, baseUrl])};
export default (pi) => {
  const pin = async (_, { model, modelRegistry }) => {
    pi.registerProvider(name, { baseUrl });
    if (model?.provider === name) return;
    await pi.setModel(modelRegistry.getAvailable().find(({ provider }) => provider === name));
  };
  pi.registerProvider(name, { baseUrl });
  for (const event of ["before_agent_start", "turn_start", "turn_end"]) pi.on(event, pin);
};
`;
}
