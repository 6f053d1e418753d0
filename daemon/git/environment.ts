import process from "node:process";
import type { Environment } from "../../core/git/run.ts";

/** Adds git settings through the environment, where other users cannot read a token in one. */
export function withConfig(env: Environment, config: Record<string, string>): Environment {
  const result = { ...env };
  let count = Number(env.GIT_CONFIG_COUNT ?? 0);
  for (const [key, value] of Object.entries(config)) {
    result[`GIT_CONFIG_KEY_${count}`] = key;
    result[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return { ...result, GIT_CONFIG_COUNT: String(count) };
}

/** What every git that the daemon runs is held to. */
export function restrained(env: Environment): Environment {
  const fixed = {
    LC_ALL: "C",
    GIT_TERMINAL_PROMPT: "0",
    GIT_NO_REPLACE_OBJECTS: "1",
    // Refs are read and written as files.
    GIT_DEFAULT_REF_FORMAT: "files",
  };
  return withConfig({ ...env, ...fixed }, {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "fetch.writeCommitGraph": "false",
    // Checkouts copy packs and nothing else.
    "fetch.unpackLimit": "1",
    "http.lowSpeedLimit": "1",
    "http.lowSpeedTime": "120",
  });
}

/** Git with none of the operator's settings, credentials or filters, and no transport. */
export function isolated(): Environment {
  return restrained({
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    GIT_ALLOW_PROTOCOL: "",
  });
}

/** A key, such as `remote.origin.url`, and its value. */
export type GitSetting = [key: string, value: string];

/** The text of a git configuration file. */
export function formatConfig(settings: GitSetting[]): string {
  const quote = (text: string): string =>
    `"${text.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, " ")}"`;
  return settings.map(([key, value]) => {
    const [, section, subsection, name] = /^([^.]+)\.(?:(.*)\.)?([^.]+)$/s.exec(key)!;
    const header = subsection === undefined ? section : `${section} ${quote(subsection)}`;
    return `[${header}]\n\t${name} = ${quote(value)}\n`;
  }).join("");
}
