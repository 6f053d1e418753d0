import { existsSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { messageOf, RadialError } from "../../../core/errors.ts";
import type { RemoteServer } from "../../broker/mcp.ts";
import { type HarnessOptions, isSecret, valueOf } from "../access.ts";
import { MAX_SETUP_BYTES, MAX_SETUP_FILES } from "./repository.ts";
import type { Server, Skill } from "./setup.ts";

export interface ProfileServers {
  /** Run in the sandbox. */
  local: Record<string, Server>;
  /** Reached through the daemon. */
  remote: Record<string, RemoteServer>;
  secrets: string[];
}

/** Fills in the daemon's variables, and refuses to put a secret in a brokered sandbox. */
export function resolveServers(options: HarnessOptions): ProfileServers {
  const { profile, mcpServers = {}, env, settings } = options;
  const resolved: ProfileServers = { local: {}, remote: {}, secrets: [] };
  for (const [name, server] of Object.entries(mcpServers)) {
    const where = `profiles.${profile}.mcpServers.${name}`;
    const admit = (key: string, value: string): string => {
      if (!isSecret(key, value)) return value;
      resolved.secrets.push(value);
      if ("url" in server || settings.credentials === "forward") return value;
      throw new RadialError(
        `${where} would put the secret ${key} where the agent can read it; run the server ` +
          'outside and give its `url`, or set run.credentials to "forward"',
      );
    };
    const expand = (text: string): string =>
      text.replace(/\$\{(\w+)\}/g, (_, variable) => {
        const value = valueOf(env, variable);
        if (value !== undefined) return admit(variable, value);
        throw new RadialError(`${where} uses ${variable}; set it in the daemon's environment`);
      });
    const expandAll = (values: Record<string, string>): Record<string, string> =>
      Object.fromEntries(
        Object.entries(values).map((
          [key, value],
        ) => [key, admit(key.replaceAll("-", "_"), expand(value))]),
      );
    if ("url" in server) {
      resolved.remote[name] = { url: expand(server.url), headers: expandAll(server.headers) };
    } else {
      const [command, ...args] = [server.command, ...server.args].map(expand);
      resolved.local[name] = { command, args, env: expandAll(server.env) };
    }
  }
  return resolved;
}

/** Read for each turn, so that an edit needs no restart. */
export async function readSkills(
  { profile, skills: folders = [] }: HarnessOptions,
): Promise<Map<string, Skill>> {
  const skills = new Map<string, Skill>();
  const room = { bytes: MAX_SETUP_BYTES, entries: MAX_SETUP_FILES };
  for (const given of folders) {
    try {
      const root = given.replace(/^~/, homedir);
      const inside = (await readdir(root)).map((name) => join(root, name));
      const isSkill = (folder: string): boolean => existsSync(join(folder, "SKILL.md"));
      const found = isSkill(root) ? [root] : inside.filter(isSkill);
      if (found.length === 0) throw new Error("neither it nor a folder in it has a SKILL.md");
      for (const folder of found) skills.set(basename(folder), await readFolder(folder, room));
    } catch (error) {
      throw new RadialError(
        `profiles.${profile}.skills names ${given}: ${messageOf(error)}; correct or remove it`,
      );
    }
  }
  return skills;
}

/** Hidden files stay behind: beside a skill they are its `.git` or its `.env`. */
async function readFolder(root: string, room: { bytes: number; entries: number }): Promise<Skill> {
  const skill: Skill = new Map();
  const paths = await readdir(root);
  for (const path of paths) {
    if (basename(path).startsWith(".")) continue;
    const entry = await stat(join(root, path));
    if (--room.entries < 0 || entry.isFile() && (room.bytes -= entry.size) < 0) {
      throw new Error(`skills may hold ${MAX_SETUP_FILES} files and ${MAX_SETUP_BYTES >> 20} MiB`);
    }
    if (entry.isDirectory()) {
      paths.push(...(await readdir(join(root, path))).map((name) => `${path}/${name}`));
    } else if (entry.isFile()) {
      const content = await readFile(join(root, path));
      skill.set(path, { content, executable: (entry.mode & 0o100) !== 0 });
    }
  }
  return skill;
}
