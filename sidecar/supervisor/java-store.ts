import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";

const MAGIC = 0xfeedfeed;
const VERSION = 2;
const TRUSTED_CERTIFICATE = 2;
/** Java's usual password, and the phrase that the format hashes after it. */
const SALT = [Buffer.from("changeit", "utf16le").swap16(), Buffer.from("Mighty Aphrodite")];

/** The certificates in `pem` as a JKS file, which every JDK reads. None reads PEM. */
export function javaStore(pem: string): Buffer {
  const entries = [...pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)/g)].map(([, body], at) => {
    const der = Buffer.from(body, "base64");
    const [alias, date] = [text(String(at)), Buffer.alloc(8)];
    return [int(TRUSTED_CERTIFICATE), alias, date, text("X.509"), int(der.length), der];
  });
  const store = Buffer.concat([...[MAGIC, VERSION, entries.length].map(int), ...entries.flat()]);
  return Buffer.concat([
    store,
    createHash("sha1").update(Buffer.concat([...SALT, store])).digest(),
  ]);
}

function int(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function text(ascii: string): Buffer {
  return Buffer.concat([int(ascii.length).subarray(2), Buffer.from(ascii)]);
}
