import { z } from "zod";
import { isRelayUrl } from "../../core/private/relays.ts";
import { milliseconds } from "./dispatch-settings.ts";

export const privateSettings = {
  relays: z.union([
    z.enum(["default", "disabled"]),
    z.array(z.string().refine(isRelayUrl, "expected an http(s) URL")).min(1).max(10),
  ]).optional().describe(
    "How private spaces reach peers behind NAT: `default` (iroh's public relays), `disabled`, or " +
      "your own relays' URLs. Unset: RADIAL_RELAYS, else the mode last used, else `default`.",
  ),
  shareLogs: z.boolean().default(false).describe(
    "Let a private space's members read and follow the logs of this daemon's turns in that space. " +
      "A log holds the code and the command output that its agent saw.",
  ),
  privateAddressRefreshMs: milliseconds(50).default(60_000).describe(
    "How often the endpoint's address is compared with the published one.",
  ),
};
