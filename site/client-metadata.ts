import type { OAuthClientMetadataInput } from "@atproto/oauth-client-browser";

export const METADATA_FILE = "oauth-client-metadata.json";

/** How the site at `url` describes itself to a PDS. */
export function clientMetadata(url: string, scope: string): OAuthClientMetadataInput {
  // A PDS cannot fetch a file from the visitor's loopback, so there the id itself says it all.
  const id = url.startsWith("http:")
    ? `http://localhost?${new URLSearchParams({ redirect_uri: url, scope })}`
    : url + METADATA_FILE;
  return {
    client_id: id,
    client_name: "Radial",
    ...url.startsWith("https:") && { client_uri: url },
    redirect_uris: [url],
    scope,
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: "none",
    application_type: "web",
    dpop_bound_access_tokens: true,
  };
}
