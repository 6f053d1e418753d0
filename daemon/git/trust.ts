import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { dataDirectory } from "../../core/data-dir.ts";
import type { Environment } from "../../core/git/run.ts";
import { authorityBundle, CA_VARIABLES } from "../../core/network/trust.ts";

const known = new WeakMap<Environment, Environment>();

/** Git reads the system's store, but not always the variables that name a private authority. */
export function gitTrust(env: Environment): Environment {
  if (env.GIT_SSL_CAINFO || !CA_VARIABLES.some((name) => env[name])) return {};
  if (!known.has(env)) {
    const own = spawnSync("git", ["config", "--get", "http.sslCAInfo"], { cwd: "/", env });
    const path = join(dataDirectory(), "authorities.pem");
    if (own.status !== 0) {
      mkdirSync(dataDirectory(), { recursive: true, mode: 0o700 });
      writeFileAtomic.sync(path, authorityBundle(env), { fsync: false });
    }
    known.set(env, own.status === 0 ? {} : { GIT_SSL_CAINFO: path });
  }
  return known.get(env)!;
}
