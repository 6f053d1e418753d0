import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { isIP } from "node:net";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
const LIFETIME_MS = 3650 * DAY_MS;

/** All in PEM. The authority's key is gone, so it vouches for these hosts and no others. */
export interface Certificates {
  authority: string;
  cert: string;
  key: string;
}

/** Lets the daemon answer for `hosts` inside sandboxes, which alone trust the authority. */
export async function makeCertificates(hosts: string[]): Promise<Certificates> {
  const [signer, server] = await Promise.all(
    [false, true].map((exportable) =>
      crypto.subtle.generateKey(ALGORITHM, exportable, ["sign", "verify"])
    ),
  );
  const signed = {
    issuer: "CN=Radial daemon",
    signingKey: signer.privateKey,
    signingAlgorithm: ALGORITHM,
    // An engine's virtual machine has a clock of its own.
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + LIFETIME_MS),
  };
  // Python refuses a chain that lacks the key identifiers or the authority's key usage.
  const authority = await x509.X509CertificateGenerator.create({
    ...signed,
    subject: signed.issuer,
    publicKey: signer.publicKey,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  const cert = await x509.X509CertificateGenerator.create({
    ...signed,
    subject: "CN=Radial registries",
    publicKey: server.publicKey,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(
        hosts.map((value) => ({ type: isIP(value) ? "ip" : "dns", value } as const)),
      ),
      await x509.AuthorityKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  const key = await crypto.subtle.exportKey("pkcs8", server.privateKey);
  return {
    authority: authority.toString("pem"),
    cert: cert.toString("pem"),
    key: x509.PemConverter.encode(key, "PRIVATE KEY"),
  };
}
