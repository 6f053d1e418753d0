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

const settings = z.object({
  egress: z.enum(["allowlist", "open"]).default("allowlist").describe(
    "What sandboxes may reach through the daemon: the listed hosts, or any public address as well.",
  ),
  allowedHosts: z.array(allowedHost).default([]).describe(
    "Hosts that sandboxes may reach besides the usual registries. `radiald allow --host` adds to it.",
  ),
  blockedRanges: z.array(range).default(METADATA_RANGES).describe(
    "Addresses that sandboxes cannot reach, even for a listed host. Setting this replaces the " +
      "default: link-local addresses and cloud metadata services.",
  ),
});

/** The keys of the `run` section that decide what a sandbox may reach. */
export const egressSettings: typeof settings.shape = settings.shape;

export type EgressSettings = z.output<typeof settings>;
export type AllowedHost = z.output<typeof allowedHost>;
