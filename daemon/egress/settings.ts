import { z } from "zod";
import { parseEntry } from "./hosts.ts";

/** Link-local addresses, and the metadata services that clouds keep outside them. */
const METADATA_RANGES = [
  "169.254.0.0/16",
  "100.100.100.200/32",
  "168.63.129.16/32",
  "192.0.0.192/32",
  "fe80::/10",
  "fd00:ec2::/32",
  "fd20:ce::254/128",
];

export const HOST_FORMS = "a host, such as example.com, example.com:8443 or *.example.com";

const range = z.string().trim().refine(
  (text) => z.union([z.cidrv4(), z.cidrv6(), z.ipv4(), z.ipv6()]).safeParse(text).success,
  "expected an address or a range, such as 169.254.0.0/16 or fe80::/10",
);

const project = z.string().trim().startsWith("at://")
  .overwrite((text) => text.replace(/#.*$/, ""));

const allowedHost = z.strictObject({
  host: z.string().overwrite((text) => parseEntry(text) ?? text)
    .refine((text) => parseEntry(text) !== undefined, `expected ${HOST_FORMS}`)
    .describe("A name, `*.DOMAIN` or an address. Without `:PORT` it covers ports 80 and 443."),
  project: project.optional().describe("The at:// URI of the only project that may reach it."),
});

const registry = z.strictObject({
  url: z.url({ protocol: /^https?$/, abort: true }).refine((text) => {
    const { username, password, search, hash } = new URL(text);
    return !(username || password || search || hash);
  }, "expected a URL without a login or a query").describe(
    "The registry. Reads of anything under this URL get the token.",
  ),
  tokenEnv: z.string().trim().regex(
    /^[A-Za-z_]\w*$/,
    "expected a variable's name, such as NPM_TOKEN",
  )
    .describe("The variable in the daemon's environment that holds the token."),
  project: project.describe("The at:// URI of the project whose sandboxes may read it."),
  kind: z.enum(["npm", "pip"]).optional().describe(
    "Makes it that tool's registry. Unset, the repository's own settings must name it.",
  ),
  scope: z.string().trim().regex(/^@[a-z0-9][\w.-]*$/, "expected an npm scope, such as @acme")
    .optional().describe("Makes it npm's registry for this scope alone."),
  username: z.string().trim().regex(/^[^:]+$/, "expected a name without a colon").optional()
    .describe(
      "Sends the token as this user's password. Unset, it is a Bearer token, or for pip `__token__`'s password.",
    ),
});

const settings = z.object({
  egress: z.enum(["allowlist", "open"]).default("allowlist").describe(
    "What sandboxes may reach through the daemon: the listed hosts, or any public address as well.",
  ),
  allowedHosts: z.array(allowedHost).default([]).describe(
    "Hosts that sandboxes may reach besides the usual registries. `radiald allow --host` adds to it.",
  ),
  registries: z.array(registry).default([]).describe(
    "Private registries. The daemon adds each one's token to reads, and no sandbox holds it.",
  ),
  blockedRanges: z.array(range).default(METADATA_RANGES).describe(
    "Addresses that sandboxes cannot reach, even for a listed host. Setting this replaces the " +
      "default: link-local addresses and cloud metadata services.",
  ),
});

/** The keys of the `run` section that decide what a sandbox may reach. */
export const egressSettings: typeof settings.shape = settings.shape;

export type EgressSettings = z.output<typeof settings>;
export type RegistryEntry = z.output<typeof registry>;
export type AllowedHost = z.output<typeof allowedHost>;
