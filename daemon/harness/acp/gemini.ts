import { conversationAt, type Launch, type Program } from "../program.ts";
import { instructionsDocument, rootInstructions } from "../setup/instructions.ts";
import { ACP } from "./acp.ts";

/** A name that no checkout has, so that it reads the base commit's instructions alone. */
const INSTRUCTIONS = "RADIAL-INSTRUCTIONS.md";
/**
 * It starts MCP servers only in a folder that it trusts, and then obeys that folder's settings,
 * which an agent may have written. So the checkout is trusted only if it has none.
 */
const START = `export GEMINI_CLI_TRUST_WORKSPACE=true
for name in settings.json .env agents policies; do
  [ ! -e ".gemini/$name" ] || GEMINI_CLI_TRUST_WORKSPACE=false
done
$GEMINI_CLI_TRUST_WORKSPACE || echo "The checkout's .gemini is not loaded, so no MCP server starts."
exec gemini "$@"`;

export const gemini: Program = {
  ...ACP,

  credentials: () => [
    { variable: "GOOGLE_GENAI_USE_VERTEXAI", cloud: "vertex" },
    { variable: "GEMINI_API_KEY", provider: "google" },
  ],

  noise: /^\[STARTUP\]|untrusted folder|folder is not trusted|^Could not find promptId/,

  launch({ site: { home, token }, model, credential, url, setup }): Launch {
    const user = `${home}/.gemini`;
    const onVertex = credential?.cloud !== undefined;
    const settings = {
      security: { auth: { selectedType: onVertex ? "vertex-ai" : "gemini-api-key" } },
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
      advanced: { ignoreLocalEnv: true },
      // A terminal would wrap the lines that commands print.
      tools: { shell: { enableInteractiveShell: false } },
      context: { fileName: INSTRUCTIONS },
    };
    const instructions = instructionsDocument(setup, [rootInstructions(setup, "GEMINI.md")]);
    return {
      argv: ["sh", "-c", START, "gemini", "--acp", ...(model ? [`--model=${model}`] : [])],
      env: {
        GEMINI_CLI_NO_RELAUNCH: "true",
        ...(url && { [onVertex ? "GOOGLE_VERTEX_BASE_URL" : "GOOGLE_GEMINI_BASE_URL"]: url }),
        ...(onVertex && { GOOGLE_API_KEY: token }),
      },
      files: [
        { path: `${user}/settings.json`, content: JSON.stringify(settings) },
        { path: `${user}/${INSTRUCTIONS}`, content: instructions },
        ...setup.skills(`${user}/skills`),
        conversationAt(`${user}/tmp`),
      ],
    };
  },
};
