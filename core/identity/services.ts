import { UsageError } from "../errors.ts";
import { platform } from "../platform.ts";

const PUBLIC_PLC = "https://plc.directory";

export function plcUrl(): string {
  return serviceOrigin(platform.env.RADIAL_PLC_URL || PUBLIC_PLC, "RADIAL_PLC_URL");
}

/** A service to ask about handles in place of DNS, if the user named one. */
export function handleResolverUrl(): string | undefined {
  const url = platform.env.RADIAL_HANDLE_RESOLVER;
  return url ? serviceOrigin(url, "RADIAL_HANDLE_RESOLVER") : undefined;
}

/** The origin of a URL that the user gave as `source`. A bare host means https. */
export function serviceOrigin(input: string, source: string): string {
  const text = input.trim();
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new UsageError(`${source} is not a server's address; write it as https://host`);
  }
  return url.origin;
}
