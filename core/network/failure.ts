import { codeOf, messageOf } from "../errors.ts";

/** As OpenSSL's codes put it, and as rustls does. */
const UNTRUSTED = /UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)|SELF_SIGNED|UnknownIssuer|CaUsedAsEndEntity/;
const INVALID = /CERT_(HAS_EXPIRED|NOT_YET_VALID|ALTNAME_INVALID)|invalid peer certificate: .*/;
const PROXY_LOGIN = /proxy authentication required/i;

/** Why a connection failed and what to do, if trying again cannot help. */
export function lastingFault(error: unknown): string | undefined {
  const inner = (error as Error | undefined)?.cause ?? error;
  const said = `${codeOf(inner)} ${messageOf(inner)}`;
  if (UNTRUSTED.test(said)) {
    return "its certificate is from an authority that this machine does not trust; add your " +
      "company's to the system's store, or name its file in NODE_EXTRA_CA_CERTS";
  }
  const invalid = INVALID.exec(said)?.[0].replace(/[^ -~]/g, " ").slice(0, 200);
  if (invalid) return `its certificate is not valid (${invalid}); check the address and the clock`;
  if (PROXY_LOGIN.test(said)) return "the proxy wants a login; put it in HTTPS_PROXY's URL";
}
