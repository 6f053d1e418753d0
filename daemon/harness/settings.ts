import { z } from "zod";
import { PROVIDERS } from "../broker/model/providers.ts";

/** These belong to the daemon or to a forge, which decides for itself which turns get them. */
const NOT_FOR_MODELS =
  /^(RADIAL_|(GH|GITHUB|GITLAB|GITEA|CODEBERG)(_ENTERPRISE)?_TOKEN$|HOME$|PATH$)/;

const variable = z.string()
  .regex(/^[A-Za-z_]\w*$/, "must be the name of an environment variable, without its value")
  .refine((name) => !NOT_FOR_MODELS.test(name), "is not a model setting and is never forwarded");

const dollars = z.number().nonnegative();

const price = z.strictObject({
  input: dollars.describe("US dollars per million input tokens."),
  output: dollars.describe("US dollars per million output tokens."),
  cacheRead: dollars.optional().describe("Per million tokens read from cache. Default: `input`."),
  cacheWrite: dollars.optional().describe("Per million tokens written to cache. Default: `input`."),
});

/** The keys of `run` in radial.json that concern models. */
export const harnessSettings = {
  credentials: z.enum(["broker", "forward"]).default("broker").describe(
    "`broker` keeps model keys and forge tokens in the daemon; `forward` puts them in the turn's " +
      "container.",
  ),
  modelEnv: z.array(variable).default([]).describe(
    "Further variables to pass from the daemon's environment to the harness, by name. One that " +
      'holds a secret needs `credentials: "forward"`.',
  ),
  modelUrls: z.partialRecord(
    z.enum([...Object.keys(PROVIDERS), "chatgpt", "bedrock", "vertex"]),
    z.url({ protocol: /^https?$/ }),
  ).default({}).describe(
    "Base URLs by provider, for a gateway or a compatible server. They come before " +
      "ANTHROPIC_BASE_URL and OPENAI_BASE_URL.",
  ),
  codexAuth: z.strictObject({
    mode: z.enum(["env", "chatgpt-session"]).default("env").describe(
      "`env` reads CODEX_API_KEY or CODEX_ACCESS_TOKEN; `chatgpt-session` uses the session that " +
        "`radiald codex login` stored.",
    ),
  }).prefault({}).describe("How codex profiles authenticate."),
  prices: z.record(z.string().min(1), price).default({}).describe(
    "Prices by model id, ahead of the built-in ones. An id also covers its dated snapshots.",
  ),
};

export type HarnessSettings = z.infer<z.ZodObject<typeof harnessSettings>>;

const strings = z.record(z.string().min(1), z.string()).default({});

const server = z.union([
  z.strictObject({
    type: z.literal("stdio").optional().describe("Accepted as other MCP clients write it."),
    command: z.string().trim().min(1).describe("A program that runs in the sandbox."),
    args: z.array(z.string()).default([]).describe("Its arguments."),
    env: strings.describe("Its variables, which the agent can read."),
  }),
  z.strictObject({
    type: z.literal("http").optional().describe("Accepted as other MCP clients write it."),
    url: z.url({ protocol: /^https?$/ }).describe("A streamable HTTP server."),
    headers: strings.describe("Added by the daemon, and never in the sandbox."),
  }),
], "expected a `command` with `args` and `env`, or an http or https `url` with `headers`");

const acpAgent = z.strictObject({
  command: z.array(z.string().min(1)).min(1).describe(
    "The program and its arguments. It speaks the Agent Client Protocol on stdin and stdout.",
  ),
  package: z.string().trim().regex(
    /^(@[\w.-]+\/)?\w[\w.-]*@\d+\.\d+\.\d+[\w.+-]*$/,
    "expected an npm package with its exact version, such as some-agent@1.2.3",
  ).optional().describe("The npm package, as `NAME@VERSION`, to install if the image lacks it."),
  provider: z.enum(Object.keys(PROVIDERS)).optional().describe(
    "Whose key the broker adds to its model calls.",
  ),
  env: z.record(variable, z.string()).default({}).describe(
    "Its variables. Here and in `command`, `${MODEL_URL}` and `${MODEL_KEY}` lead to the broker, " +
      "and `${MODEL}` is the model.",
  ),
  conversation: z.string().trim().regex(
    /^~(\/(?!\.\.?(\/|$))[\w.-]+)+$/,
    "expected a folder that starts with ~/",
  ).optional().describe("The folder in which it stores its sessions, which is kept for resuming."),
});

export type AcpAgent = z.output<typeof acpAgent>;

/** The keys of a profile in radial.json that add to what its agent has. */
export const profileSetup = {
  acp: acpAgent.optional().describe("The agent that the `acp` harness runs."),
  skills: z.array(z.string().trim().regex(/^~?\//, "expected a path that starts with / or ~/"))
    .max(100).default([]).describe(
      "Folders on this machine, each a skill or a folder of skills, that every turn is given.",
    ),
  mcpServers: z.record(
    z.string().regex(
      /^[\w-]{1,64}$/,
      "a name is at most 64 letters, digits, dashes or underscores",
    ),
    server,
  ).default({}).describe(
    "MCP servers that every turn is given, by name. `${NAME}` in a value is the daemon's variable.",
  ),
};

export type ProfileSetup = z.output<z.ZodObject<typeof profileSetup>>;
