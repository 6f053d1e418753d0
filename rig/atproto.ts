import { randomInt } from "node:crypto";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { cached, contentHash } from "./cache.ts";
import { Child, note, output } from "./child.ts";
import { inNetworkOf, outsideRig } from "./namespace.ts";
import { program } from "./programs.ts";

const FILES = ["package.json", "package-lock.json", "serve.mjs"];

export interface AtprotoOptions {
  plcPort: number;
  startPlc: boolean;
  /** The shared PDSes' ports, for resolving their handles. */
  ports: { a: number; b: number };
  hosts: { domain: string; port: number; directory: string }[];
}

/** Starts the reference PLC and PDS servers in one Node process, installing them on first use. */
export async function serveAtproto(options: AtprotoOptions, namespacePid?: number): Promise<Child> {
  const node = await program("node");
  const command = [node, join(await install(node), "serve.mjs"), JSON.stringify(options)];
  const env = { PATH: process.env.PATH };
  const child = new Child(inNetworkOf(namespacePid, command), { env, detached: true });
  await child.waitFor(/^ready$/m);
  return child;
}

async function install(node: string): Promise<string> {
  const source = join(import.meta.dirname!, "atproto");
  const contents = await Promise.all(FILES.map((name) => readFile(join(source, name))));
  return cached(`atproto/${contentHash(...contents)}`, async (cwd) => {
    note("installing the reference PDS");
    for (const [i, name] of FILES.entries()) await writeFile(join(cwd, name), contents[i]);
    const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH };
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund"];
    await output(outsideRig(["npm", "ci", ...flags]), { cwd, env });
  });
}

/** A free port below the ephemeral range, so that nothing takes it while its server restarts. */
export async function freePort(): Promise<number> {
  while (true) {
    const port = randomInt(10_000, 32_000);
    const free = await new Promise((resolve) => {
      const probe = createServer().on("error", () => resolve(false));
      probe.listen(port, "127.0.0.1", () => probe.close(() => resolve(true)));
    });
    if (free) return port;
  }
}
