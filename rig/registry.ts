import { writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import process from "node:process";
import { freePort } from "./atproto.ts";
import { cached } from "./cache.ts";
import { Child, note, output } from "./child.ts";
import { outsideRig } from "./namespace.ts";
import { program } from "./programs.ts";
import { tempDir } from "./temp.ts";

const VERDACCIO = "verdaccio@6.8.0";

export interface NpmRegistry extends AsyncDisposable {
  url: string;
  /** May read and publish. Without it nothing can be read. */
  token: string;
  publish(name: string, source: string): Promise<void>;
}

/** A private npm registry on loopback: Verdaccio, installed on first use. */
export async function startNpmRegistry(): Promise<NpmRegistry> {
  const node = await program("node");
  const PATH = dirname(node) + delimiter + process.env.PATH;
  const installed = await cached(`npm/${VERDACCIO}`, async (cwd) => {
    note("installing Verdaccio");
    const install = [
      "npm",
      "install",
      "--prefix",
      ".",
      "--ignore-scripts",
      "--no-audit",
      VERDACCIO,
    ];
    await output(outsideRig(install), { cwd, env: { ...process.env, PATH } });
  });
  const HOME = tempDir();
  const config = join(HOME, "config.json");
  const members = { access: "$authenticated", publish: "$authenticated" };
  writeFileSync(
    config,
    JSON.stringify({
      storage: join(HOME, "storage"),
      auth: { htpasswd: { file: join(HOME, "htpasswd") } },
      packages: { "**": members },
      web: { enable: false },
      log: { type: "stdout", format: "pretty", level: "warn" },
    }),
  );
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}/`;
  const main = join(installed, "node_modules/verdaccio/bin/verdaccio");
  const env = { PATH, HOME };
  const server = new Child([node, main, "--config", config, "--listen", address], { env });
  await server.waitFor("http address");
  const { token } = await (await fetch(`${url}-/user/org.couchdb.user:ci`, {
    method: "PUT",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ name: "ci", password: "made-up" }),
  })).json();
  return {
    url,
    token,
    async publish(name, source) {
      const cwd = tempDir({
        "package.json": JSON.stringify({ name, version: "1.0.0" }),
        "index.js": source,
        ".npmrc": `registry=${url}\n//${address}/:_authToken=${token}\nupdate-notifier=false\n`,
      });
      await output(["npm", "publish"], { cwd, env });
    },
    [Symbol.asyncDispose]: async () => void await server.stop(),
  };
}
