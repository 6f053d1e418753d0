import { z } from "zod";
import { BUILTIN_TYPES } from "../../core/actions/builtin-types.ts";
import { MAX_SOCKET_PATH_BYTES } from "../../core/control/socket.ts";
import { kindOf } from "../../core/records/uri.ts";
import { forgeSettings } from "../forge/settings.ts";
import { harnessSettings, profileSetup } from "../harness/settings.ts";
import { privateSettings } from "./private-settings.ts";
import { runnerSettings } from "../runner/settings.ts";
import { dispatchSettings, milliseconds } from "./dispatch-settings.ts";

export const CONFIG_VERSION = 1;
export const DEFAULT_TYPES = [...BUILTIN_TYPES.map(({ name }) => name), "review", "answer"];
export const PROFILE_NAME = /^[A-Za-z0-9][\w.-]{0,63}$/;

const name = z.string().trim().min(1);

/** A space is matched by URI, so the `#CID` that `radial space create` prints is dropped. */
const space = name.overwrite((text) => text.replace(/#.*$/, "")).refine(
  (text) => /^at:\/\/did:[^/\s]+\/[^/\s]+\/[^/\s]+$/.test(text) && kindOf(text) === "space",
  "expected a space's at:// URI, as `radial space list` prints it",
);

const types = z.array(name.toLowerCase().max(64)).max(100);

const profile = z.strictObject({
  harness: name.toLowerCase().describe(
    "The coding agent to run: `claude`, `codex`, `pi`, `opencode`, `gemini` or `acp`.",
  ),
  model: name.optional().describe(
    "The model, if not the harness's default. pi and OpenCode: `provider/id`.",
  ),
  models: z.array(name.max(200)).max(49).optional().describe(
    "Other models that a request may name. Default: for `claude` with no `model`, its three aliases.",
  ),
  efforts: z.array(name.toLowerCase().max(32)).max(20).optional().describe(
    "The efforts that a request may name. Default: all that the harness has.",
  ),
  identity: name.optional().describe(
    "The `radial auth login` profile that signs its records, if that has another name.",
  ),
  artifactTypes: types.default(DEFAULT_TYPES).describe("The types of request that it takes."),
  scopes: z.array(z.strictObject({
    space: space.describe("The space's at:// URI."),
    artifactTypes: types.describe("The types that it takes there."),
  })).max(100).default([]).describe("Replaces `artifactTypes` in the spaces named."),
  ...profileSetup,
});

const run = z.strictObject({
  spaces: z.array(space).default([]).describe("The public spaces to work in."),
  privateSpaces: z.array(space).default([]).describe(
    "The private spaces to work in, which this data directory must already hold.",
  ),
  waive: z.array(name.startsWith("did:")).default([]).describe(
    "Members to dispatch without, although their repos have never been read.",
  ),
  pollMs: milliseconds(50).default(10_000).describe(
    "How often every member is asked for changes. Wake-ups make most changes arrive sooner.",
  ),
  jetstream: z.url({ protocol: /^wss?$/ }).optional().describe(
    "A Jetstream to take wake-ups from, such as wss://jetstream2.us-east.bsky.network.",
  ),
  ...dispatchSettings,
  checkTimeoutMs: milliseconds(1000).default(1_800_000).describe(
    "How long one of a project's check commands may run.",
  ),
  observeMs: milliseconds(50).default(15_000).describe(
    "How often open pull requests are considered. Each forge spaces out its own calls further.",
  ),
  drainMs: milliseconds(0).default(3_600_000).describe(
    "How long running turns may go on after the first SIGTERM or SIGINT.",
  ),
  image: name.optional().describe("The turn image, if not the one `radiald image build` makes."),
  images: z.record(name.startsWith("at://"), name).default({}).describe(
    "Images for particular projects, by the project's at:// URI.",
  ),
  setupCache: z.strictObject({
    totalMb: z.int().min(0).default(4096).describe(
      "The most that they hold together, in MiB. With 0, every turn runs its setup command.",
    ),
    unusedMs: milliseconds(100).default(604_800_000).describe(
      "One that no turn has used for this long is removed.",
    ),
  }).prefault({}).describe("The stored results of projects' setup commands."),
  toolCache: z.strictObject({
    totalMb: z.int().min(0).default(16_384).describe(
      "The most that they hold together, in MiB, besides those in use.",
    ),
    unusedMs: milliseconds(100).default(1_814_400_000).describe(
      "One that no turn or check has used for this long is removed.",
    ),
  }).prefault({}).describe("The toolchains and services that were installed for projects."),
  kept: z.strictObject({
    days: z.number().positive().default(7).describe("How long after a turn its work is removed."),
    totalMb: z.int().min(1).default(4096).describe(
      "The most that all turns keep together, in MiB. One turn's work may take a quarter of it.",
    ),
  }).prefault({}).describe("The unpushed work and the conversations that turns leave."),
  logs: z.strictObject({
    format: z.enum(["text", "json"]).default("text").describe("The form of the daemon's own log."),
    turnKb: z.int().min(1).default(4096).describe("The most that one turn's log holds, in KiB."),
    totalKb: z.int().min(1).default(262_144).describe(
      "The most that finished turns' logs hold together, in KiB. The oldest go first.",
    ),
  }).prefault({}).describe("The daemon's log and the turns' logs."),
  controlSocket: name.startsWith("/").max(MAX_SOCKET_PATH_BYTES).optional().describe(
    "A second control socket, which the daemon's group may also use. Clients name it in RADIAL_CONTROL_SOCKET.",
  ),
  metrics: z.strictObject({
    port: z.int().min(0).max(65535).describe("The port to listen on; 0 picks a free one."),
    address: z.union([z.ipv4(), z.ipv6()]).default("127.0.0.1").describe(
      "The IP address to listen on.",
    ),
  }).optional().describe(
    "Serves `/healthz`, `/readyz` and Prometheus `/metrics`. Unset, nothing listens.",
  ),
  ...forgeSettings,
  ...harnessSettings,
  ...privateSettings,
  ...runnerSettings,
});

export const configSchema = z.strictObject({
  $schema: z.string().optional().describe("Where an editor finds this schema."),
  version: z.literal(CONFIG_VERSION).default(CONFIG_VERSION).describe("The file's format."),
  profiles: z.record(
    z.string().regex(
      PROFILE_NAME,
      "a name is at most 64 letters, digits, dots, dashes or underscores",
    ),
    profile,
  ).default({}).describe(
    "The agents that this daemon runs, by name. Of several that take a type, the first that is free to work does.",
  ),
  run: run.prefault({}).describe("Where and how they work."),
});

export type Config = z.output<typeof configSchema>;
export type ConfigInput = z.input<typeof configSchema>;
export type ProfileConfig = z.output<typeof profile>;
export type RunSettings = Config["run"];

/** The types that a profile takes in a space. */
export function typesIn(profile: ProfileConfig, space: string): string[] {
  return (profile.scopes.find((scope) => scope.space === space) ?? profile).artifactTypes;
}
