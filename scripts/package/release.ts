import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { VERSION } from "../../core/version.ts";
import { checkoutFile } from "./tree.ts";

/** Nothing that would end the script's quotes. */
const BASE_URL = /^(https|file):\/\/[\w.~:/@%+=-]+$/;

/** The install script, which fetches from `baseUrl` unless its user names another place. */
export async function installScript(baseUrl = ""): Promise<string> {
  if (baseUrl && !BASE_URL.test(baseUrl)) {
    throw new Error(`--base-url must be a folder's https or file URL, not ${baseUrl}`);
  }
  const script = await checkoutFile("packaging/install.sh");
  return script.replace("released_at=''", `released_at='${baseUrl}'`);
}

/** Adds the install script, and the checksums of it and of this version's packages in `out`. */
export async function writeIndex(out: string, script: string): Promise<string[]> {
  await writeFile(join(out, "install.sh"), script, { mode: 0o755 });
  const ours = new RegExp(`^radial[-_]${RegExp.escape(VERSION)}-.*\\.(tar\\.gz|zip|deb|rpm)$`);
  const lines = [];
  for (const name of ["install.sh", ...(await readdir(out)).filter((n) => ours.test(n)).sort()]) {
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(join(out, name))) hash.update(chunk);
    lines.push(`${hash.digest("hex")}  ${name}\n`);
  }
  await writeFile(join(out, "SHA256SUMS"), lines.join(""));
  return [join(out, "install.sh"), join(out, "SHA256SUMS")];
}
