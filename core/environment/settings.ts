// What a project's record may say of its environment. Any member can write a record by hand, so
// the daemon checks these again.
import { RadialError } from "../errors.ts";

export const SERVICES = ["postgres", "redis", "mysql"] as const;
export type Service = typeof SERVICES[number];

/** As the source of a part of an environment. */
export const PROJECT_SETTINGS = "the project's settings";

/** As a version, leaves out a tool that the repository asks for. */
export const NO_VERSION = "none";

const TOOL = /^((?:npm:(?:@[\w.-]+\/)?)?[a-z\d_][\w.+-]*)(?:@(.+))?$/;
const SERVICE_ALIASES: Record<string, Service> = { postgresql: "postgres", pg: "postgres" };
const RESERVED_VARIABLE = /^(RADIAL_.*|HOME|PATH|(HTTPS?|ALL|NO)_PROXY)$/i;

export interface Variable {
  name: string;
  value: string;
}

export interface EnvironmentSettings {
  setup?: string;
  /** Each `NAME` or `NAME@VERSION`. */
  tools?: string[];
  env?: Variable[];
  /** Each `NAME` or `NAME@VERSION`. */
  services?: string[];
}

export function parseTool(text: string): { name: string; version?: string } {
  const [, name, version] = TOOL.exec(text.trim().toLowerCase()) ?? [];
  if (!name) {
    throw new RadialError(`"${text}" is not a tool; give NAME or NAME@VERSION, such as go@1.24`);
  }
  return { name, version: version?.trim() };
}

export function parseService(text: string): { name: Service; version?: string } {
  const [given, version] = text.trim().toLowerCase().split("@");
  const name = SERVICES.find((name) => name === given || name === SERVICE_ALIASES[given]);
  if (!name) throw new RadialError(`"${text}" is not a service; choose ${SERVICES.join(", ")}`);
  return { name, version };
}

export function checkVariable({ name, value }: Variable): Variable {
  if (!/^[A-Za-z_]\w*$/.test(name)) {
    throw new RadialError(`"${name}" cannot name a variable; use letters, digits and underscores`);
  }
  if (RESERVED_VARIABLE.test(name)) {
    const remedy = name === "PATH" ? "export it in the setup command" : "choose another name";
    throw new RadialError(`${name} is set by Radial in every sandbox; ${remedy}`);
  }
  if (value.includes("\0")) throw new RadialError(`the value of ${name} has a NUL; remove it`);
  return { name, value };
}
