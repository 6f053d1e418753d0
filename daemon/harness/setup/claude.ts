import { fields, text } from "../../../core/text/json.ts";
import type { TurnSite } from "../../broker/attachment.ts";
import type { SandboxFile } from "../../runner/runner.ts";
import { describeNested, nestedInstructions } from "./instructions.ts";
import type { AgentSetup } from "./setup.ts";

const ROOT_INSTRUCTIONS = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];
const FOLDERS = ["rules", "agents", "commands"];
/** Variables that choose a model's provider, the way to it, or what the turn is made of. */
const NOT_THE_REPOSITORYS =
  /^(ANTHROPIC|CLAUDE|AWS|RADIAL|NODE_(OPTIONS|EXTRA|TLS)|BUN|SSL|GH|GIT|LD)_?|_PROXY$|^(HOME|PATH)$/i;

/** Claude Code's user settings, the path of its MCP servers if it has any, and whether it has hooks. */
export function claudeSetup(
  setup: AgentSetup,
  { home, workdir }: TurnSite,
): { files: SandboxFile[]; servers?: string; hooked: boolean } {
  const user = `${home}/.claude`;
  const project = setup.settings(".claude/settings.json");
  const env = Object.entries(fields(project.env)).filter(([name]) =>
    !NOT_THE_REPOSITORYS.test(name)
  );
  const settings = {
    // WebFetch would first ask Anthropic about each host, which the proxy refuses.
    skipWebFetchPreflight: true,
    hooks: setup.runnable("hooks", fields(project.hooks)),
    env: setup.runs ? Object.fromEntries(env) : {},
    permissions: { deny: fields(project.permissions).deny },
    // A skill or a subagent can declare hooks too.
    disableAllHooks: !setup.runs || project.disableAllHooks === true,
  };
  const disabled = project.disabledMcpjsonServers;
  const mcpServers = Object.entries(setup.servers({}, Array.isArray(disabled) ? disabled : []))
    .map(([name, server]) => [name, { ...(text(server.url) && { type: "http" }), ...server }]);
  const servers = `${user}/radial-mcp.json`;
  // A rule with `paths` loads when the agent first reads a file there, as a nested CLAUDE.md does.
  const nested = nestedInstructions(setup).map((instructions, position) => {
    const glob = `${instructions.folder.replace(/[^\w /.-]/g, "?")}/**`;
    const scope = instructions.near ? "" : `---\npaths: [${JSON.stringify(glob)}]\n---\n`;
    const path = `${user}/rules/radial-nested/${position}.md`;
    return { path, content: scope + describeNested(instructions) };
  });
  const imports = ROOT_INSTRUCTIONS.map((name) => `@${workdir}/${name}\n`).join("");
  const files = [
    { path: `${user}/CLAUDE.md`, content: imports },
    { path: `${user}/settings.json`, content: JSON.stringify(settings) },
    { path: servers, content: JSON.stringify({ mcpServers: Object.fromEntries(mcpServers) }) },
    ...FOLDERS.flatMap((folder) => setup.copy(`.claude/${folder}`, `${user}/${folder}`)),
    ...nested,
    ...setup.skills(`${user}/skills`),
  ];
  const declares = ({ path, content }: SandboxFile): boolean =>
    path.endsWith(".md") && /^(hooks|mcpServers):/m.test(String(content));
  return {
    files,
    servers: mcpServers.length > 0 ? servers : undefined,
    hooked: Object.keys(settings.hooks).length > 0 || files.some(declares),
  };
}
