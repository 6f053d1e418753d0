import process from "node:process";

/** A platform that Radial ships for, by the name that each tool gives it. */
export interface Target {
  name: string;
  system: string;
  architecture: string;
  deno: string;
  /** The suffix of Bun's `@oven/bun-*` package. */
  bun: string;
  /** The suffix of the addon packages of libsql and iroh. */
  addon: string;
  /** The target whose sidecar this platform's containers run. */
  sidecar: string;
  extension: "" | ".exe";
}

export const TARGETS: Target[] = [
  target("linux-x64", "x86_64-unknown-linux-gnu", "linux-x64", "linux-x64-gnu"),
  target("linux-arm64", "aarch64-unknown-linux-gnu", "linux-aarch64", "linux-arm64-gnu"),
  target("darwin-arm64", "aarch64-apple-darwin", "darwin-aarch64", "darwin-arm64"),
  target("darwin-x64", "x86_64-apple-darwin", "darwin-x64", "darwin-x64"),
  target("windows-x64", "x86_64-pc-windows-msvc", "windows-x64", "win32-x64-msvc"),
];

function target(name: string, deno: string, bun: string, addon: string): Target {
  const [system, architecture] = name.split("-");
  const extension = system === "windows" ? ".exe" : "";
  const sidecar = `linux-${architecture}`;
  return { name, system, architecture, deno, bun, addon, sidecar, extension };
}

/** Finds a target by its name or by Deno's triple for it. */
export function targetNamed(name: string): Target {
  const wanted = name.trim().toLowerCase().replace(/^macos/, "darwin");
  const found = TARGETS.find((target) => wanted === target.name || wanted === target.deno);
  if (found) return found;
  const names = TARGETS.map((target) => target.name).join(", ");
  throw new Error(`there is no target "${name}"; use one of ${names}, or all`);
}

export function hostTarget(): Target {
  return targetNamed(`${Deno.build.os}-${process.arch}`);
}
