import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import process from "node:process";
import { codeOf, RadialError } from "../../core/errors.ts";
import { ChatGptSession, sessionFile } from "../broker/model/chatgpt-session.ts";
import { scratchDirectory } from "../remove-tree.ts";

/** Runs this machine's `codex login`, and returns the directory that then holds the session. */
export async function signIn(dataDir: string, options: { deviceAuth: boolean }): Promise<string> {
  const file = sessionFile(dataDir);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  // Codex discards the session in its home as it begins, and a running daemon may be using ours.
  await using scratch = await scratchDirectory(join(dirname(file), "login-"));
  const fresh = sessionFile(scratch.path);
  await mkdir(dirname(fresh));
  const args = ["login", "-c", 'cli_auth_credentials_store="file"'];
  const codex = spawn("codex", options.deviceAuth ? [...args, "--device-auth"] : args, {
    env: { ...process.env, CODEX_HOME: dirname(fresh) },
    stdio: ["inherit", process.stderr, "inherit"],
  });
  const [code] = await once(codex, "exit").catch((error) => {
    if (codeOf(error) !== "ENOENT") throw error;
    throw new RadialError(
      "codex is not on PATH, and signing in needs it; run `npm install --global @openai/codex`",
    );
  });
  if (code !== 0) {
    throw new RadialError(
      "codex did not sign in, so nothing changed; try again with --device-auth",
    );
  }
  await new ChatGptSession(scratch.path).read();
  await rename(fresh, file);
  return dirname(file);
}
