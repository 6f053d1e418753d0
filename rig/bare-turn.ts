import { once } from "node:events";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import process from "node:process";
import type { ForgeRole, Repository } from "../daemon/forge/forge.ts";
import { run } from "./child.ts";
import { tempDir } from "./temp.ts";

/** A turn with no container: its shell has only the files and variables that the forge gave it. */
export async function startBareTurn(
  repository: Repository,
  role: ForgeRole,
  { did = "did:plc:agent", path = process.env.PATH!, at: wanted = {} } = {},
) {
  const signal = AbortSignal.any([]);
  const at = role.kind === "code" ? { branch: role.branch, previous: role.previous } : {};
  const checkout = await repository.checkout({ ...at, ...wanted }, signal);
  const home = tempDir();
  const servers = [0, 1].map(() =>
    createServer((request, response) =>
      void (forge.route(request, response) || response.writeHead(404).end())
    )
  );
  const socket = join(home, "s");
  await once(servers[0].listen(0, "127.0.0.1"), "listening");
  await once(servers[1].listen(socket), "listening");
  const url = `http://127.0.0.1:${(servers[0].address() as AddressInfo).port}`;
  const ended = new AbortController();
  const token = crypto.randomUUID();
  const endpoint = { url, socket };
  const site = { token, endpoint, home, workdir: checkout.dir, signal: ended.signal };
  const state = { holds: true };
  const actor = { profile: "builder", did };
  const forge = await repository.begin(site, { role, actor, checkout, holds: () => state.holds });
  for (const file of forge.files) {
    mkdirSync(dirname(file.path), { recursive: true });
    writeFileSync(file.path, file.content);
    chmodSync(file.path, file.mode ?? 0o644);
  }
  const env = { PATH: path, HOME: home, GIT_CONFIG_NOSYSTEM: "1", ...forge.env };
  const sh = (script: string) => run(["sh", "-ec", script], { cwd: checkout.dir, env, input: "" });
  return {
    forge,
    site,
    checkout,
    state,
    end: () => ended.abort(),
    async ok(script: string) {
      const { code, stdout, stderr } = await sh(script);
      if (code !== 0) throw new Error(`${script}\nexited ${code}: ${stdout}${stderr}`);
      return stdout.trim();
    },
    /** What a script that must fail printed. */
    async fails(script: string) {
      const { code, stdout, stderr } = await sh(script);
      if (code === 0) throw new Error(`${script}\nsucceeded: ${stdout}${stderr}`);
      return stdout + stderr;
    },
    async [Symbol.asyncDispose]() {
      ended.abort();
      await Promise.all(servers.map((server) => {
        const closed = new Promise((resolve) => server.close(resolve));
        server.closeAllConnections();
        return closed;
      }));
    },
  };
}
