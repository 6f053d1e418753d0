import process from "node:process";
import { Command } from "@commander-js/extra-typings";
import { messageOf } from "../core/errors.ts";
import { Workspace } from "../core/workspace.ts";
import { loadConfig } from "../daemon/config/file.ts";
import { parseConfig } from "../daemon/config/parse.ts";
import { supervise } from "../rig/enter.ts";
import { tempDir } from "../rig/temp.ts";
import { checkForge } from "./live/forge.ts";
import { checkModels } from "./live/models.ts";
import { checkPds, PROFILE } from "./live/pds.ts";
import { Report } from "./live/report.ts";

const PASSWORD = "RADIAL_LIVE_PASSWORD";

const command = new Command("deno task live")
  .description("Try Radial against the real services that you name, and print what held.")
  .option("--repo <url...>", "a scratch repository: a pull is opened on it, then closed")
  .option("--identifier <handle>", `an atproto account, whose app password is in ${PASSWORD}`)
  .option("--harness <name...>", "make one model call with it, in a sandbox")
  .option("--config <file>", "a radial.json to take `run` from, for its forges and its image")
  .exitOverride(({ exitCode }) => Deno.exit(exitCode && 2))
  .parse();
const { repo: urls = [], identifier, harness: harnesses = [], config } = command.opts();
const password = process.env[PASSWORD]?.trim();
if (urls.length + harnesses.length === 0 && !identifier) command.help({ error: true });
if (identifier && !password) command.error(`--identifier needs its app password in ${PASSWORD}`);
const { run } = await (config ? loadConfig(config) : Promise.resolve(parseConfig({})))
  .catch((error) => command.error(messageOf(error)));

await supervise(async (stack) => {
  const dataDir = tempDir();
  const workspace = new Workspace(dataDir);
  // It holds the account's session.
  stack.defer(() => Deno.remove(dataDir, { recursive: true }));
  stack.defer(() => workspace.close());
  const report = new Report();
  if (identifier) {
    await checkPds(report.on(identifier), workspace, { identifier, password: password! });
  }
  const signedIn = workspace.profiles.find(PROFILE) && workspace.profiles.actor(PROFILE);
  for (const url of urls) {
    await checkForge(report.on(url), url, { workspace, actor: signedIn, forges: run.forges });
  }
  if (harnesses.length > 0) await checkModels(report, workspace, harnesses, run);
  return report.finish();
});
