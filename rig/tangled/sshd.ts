import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { Child, output } from "../child.ts";
import { program } from "../programs.ts";
import { rig } from "../state.ts";
import { tempDir, writeFiles } from "../temp.ts";

/** Asks the knot which directory a user may use for a command, and runs git there. */
const guard = (internal: string) =>
  `service=\${SSH_ORIGINAL_COMMAND%% *}
directory=$(curl -sfG --noproxy '*' ${internal}/guard --data-urlencode "user=$1" \\
  --data-urlencode "command=$SSH_ORIGINAL_COMMAND") ||
  { echo "access denied: user not allowed" >&2; exit 1; }
exec git "\${service#git-}" "$directory"
`;

export async function newHostKey(directory = tempDir()) {
  const path = join(directory, "host");
  await output([
    await program("ssh-keygen"),
    "-q",
    "-t",
    "ed25519",
    "-N",
    "",
    "-C",
    "",
    "-f",
    path,
  ]);
  return { path, publicKey: readFileSync(`${path}.pub`, "utf8").trim() };
}

/** OpenSSH's server, where containers reach it, with its keys and rules read from `internal`. */
export async function startSshd(internal: string) {
  const directory = tempDir({ guard: guard(internal) });
  const hostKey = await newHostKey(directory);
  const { gateway } = rig();
  const probe = createServer().listen(0, gateway);
  await once(probe, "listening");
  const { port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  const { username, uid } = userInfo();
  writeFiles(directory, {
    config: [
      `ListenAddress ${gateway}:${port}`,
      `HostKey ${hostKey.path}`,
      "PidFile none",
      "AuthenticationMethods publickey",
      "PermitRootLogin forced-commands-only",
      "AuthorizedKeysFile none",
      `AuthorizedKeysCommand ${await program("curl")} -s ${internal}/keys?offered=%k`,
      `AuthorizedKeysCommandUser ${username}`,
    ].join("\n") + "\n",
  });
  // Its unprivileged half runs here.
  if (uid === 0) mkdirSync("/run/sshd", { recursive: true, mode: 0o755 });
  const child = new Child([await program("sshd"), "-D", "-e", "-f", join(directory, "config")]);
  await child.waitFor("Server listening");
  const name = `[${gateway}]:${port}`;
  return {
    url: `ssh://${username}@${gateway}:${port}`,
    name,
    knownHost: `${name} ${hostKey.publicKey}`,
    authorize: (did: string, key: string) =>
      `restrict,command="sh ${join(directory, "guard")} ${did}" ${key}`,
    stop: () => child.stop(),
  };
}
