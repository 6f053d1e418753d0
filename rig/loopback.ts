import type { Child } from "./child.ts";
import { createNamespace } from "./namespace.ts";
import { findProgram } from "./programs.ts";

/** Holds a network that has only loopback, if this user may make one on this machine. */
export async function loopbackOnly(): Promise<Child | undefined> {
  const ip = findProgram("ip");
  return ip ? await createNamespace(ip).catch(() => undefined) : undefined;
}
