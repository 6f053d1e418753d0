import { existsSync, readFileSync } from "node:fs";
import process from "node:process";
import tls from "node:tls";
import { messageOf, RadialError } from "../errors.ts";

export const CA_VARIABLES = ["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "DENO_CERT"];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----([\s\w+/=]+)-----END CERTIFICATE-----/g;

/**
 * The authorities that the operator trusts besides Mozilla's, in PEM: those of the system's store
 * and of the files that the usual variables name.
 */
export function privateAuthorities(
  env: Record<string, string | undefined> = process.env,
): string[] {
  const named = CA_VARIABLES.flatMap((name) => {
    const path = env[name]?.trim();
    try {
      return path && existsSync(path) ? [readFileSync(path, "utf8")] : [];
    } catch (error) {
      throw new RadialError(`cannot read ${name} (${messageOf(error)}); correct it or unset it`);
    }
  });
  return [
    ...bodies([...tls.getCACertificates("system"), ...named])
      .difference(bodies(tls.rootCertificates)),
  ]
    .map((body) =>
      `-----BEGIN CERTIFICATE-----\n${body.replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----\n`
    );
}

/** Mozilla's authorities and the operator's, for a program that takes one file of them all. */
export function authorityBundle(env: Record<string, string | undefined> = process.env): string {
  return [...tls.rootCertificates, ...privateAuthorities(env)].join("\n");
}

function bodies(texts: readonly string[]): Set<string> {
  return new Set(
    texts.flatMap((text) => [...text.matchAll(CERTIFICATE)])
      .map(([, body]) => body.replace(/\s/g, "")),
  );
}
