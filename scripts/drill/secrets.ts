import { Buffer } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { heldKeys } from "../../core/private/directory/keyring.ts";
import type { Stage } from "./stage.ts";

/** The only files of a data directory that may hold a secret. */
const KEY_FILES = /^(profiles\/|devices\.json$)/;

/** Searches the daemons' output, their data directories, every repo and the forge. */
export async function leakedSecrets(stage: Stage): Promise<string[]> {
  const { github, sites, accounts, modelKey } = stage;
  const literal = (...values: string[]): RegExp => new RegExp(values.map(RegExp.escape).join("|"));
  const seeds = sites.flatMap(({ machine }) => heldKeys(machine.dataDir)).flatMap(({ seed }) =>
    seed ?? []
  );
  const secrets = Object.entries({
    "the model key": literal(modelKey),
    "the GitHub token": literal(github.token, btoa(`x-access-token:${github.token}`)),
    "a password": literal(...accounts.map(({ password }) => password)),
    "a device key": literal(...seeds),
    "a session token": /eyJ[\w-]{10,}\.eyJ[\w-]{10,}\./,
    "a turn token": /radial-turn-[0-9a-f]{48}/,
  });
  const found: string[] = [];
  const search = (place: string, text: string): void => {
    for (const [name, pattern] of secrets) {
      if (pattern.test(text)) found.push(`${name} is in ${place}`);
    }
  };

  for (const { name, log, machine: { dataDir } } of sites) {
    search(`the log of ${name}`, log);
    for (const entry of readdirSync(dataDir, { recursive: true, withFileTypes: true })) {
      const path = relative(dataDir, join(entry.parentPath, entry.name));
      if (!entry.isFile() || KEY_FILES.test(path)) continue;
      search(`${path} of ${name}`, readFileSync(join(dataDir, path), "latin1"));
    }
  }
  for (const { did, pds, handle } of accounts) {
    const response = await fetch(`${pds}/xrpc/com.atproto.sync.getRepo?did=${did}`);
    if (!response.ok) throw new Error(`the repo of ${handle} answered ${response.status}`);
    search(`the repo of ${handle}`, Buffer.from(await response.arrayBuffer()).toString("latin1"));
  }
  search("a call to GitHub", JSON.stringify(github.calls));
  return found;
}
