import { existsSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";
import { JAVA_STORE, type Order } from "../../core/sidecar/supervision.ts";
import { javaStore } from "./java-store.ts";

const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];
/** Each replaces a tool's whole store. */
const BUNDLE_VARIABLES = [
  "SSL_CERT_FILE",
  "CURL_CA_BUNDLE",
  "GIT_SSL_CAINFO",
  "REQUESTS_CA_BUNDLE",
  "PIP_CERT",
  "CARGO_HTTP_CAINFO",
  "CONDA_SSL_VERIFY",
  "MAMBA_SSL_VERIFY",
  "HEX_CACERTS_PATH",
];
/** Each adds to it. */
const EXTRA_VARIABLES = ["NODE_EXTRA_CA_CERTS", "DENO_CERT"];

/** Makes later commands trust these authorities, as well as those that they trust now. */
export function trust({ authorities, directory }: Extract<Order, { op: "trust" }>): void {
  const extend = (name: string, variables: string[], sources: (string | undefined)[]): string => {
    const source = sources.find((path) => path && existsSync(path));
    const path = `${directory}/${name}`;
    const pem = [source ? readFileSync(source, "utf8") : "", ...authorities].join("\n");
    writeFileSync(path, pem);
    for (const variable of variables) process.env[variable] = path;
    return pem;
  };
  const bundles = [process.env.SSL_CERT_FILE, ...SYSTEM_BUNDLES];
  const all = extend("ca-bundle.pem", BUNDLE_VARIABLES, bundles);
  writeFileSync(`${directory}/${JAVA_STORE}`, javaStore(all));
  extend("ca-extra.pem", EXTRA_VARIABLES, [process.env.NODE_EXTRA_CA_CERTS]);
}
