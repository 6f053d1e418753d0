import { readlinkSync } from "node:fs";
import process from "node:process";
import { Child } from "./child.ts";
import { rig } from "./state.ts";

/** Starts a process that holds a new network namespace open until it or this process ends. */
export async function createNamespace(ip: string): Promise<Child> {
  const script = '"$0" link set lo up && echo ready && exec cat';
  const holder = new Child(["unshare", "--net", "sh", "-c", script, ip], { detached: true });
  await holder.waitFor("ready");
  return holder;
}

/** `command`, made to run in the network of process `pid`. */
export function inNetworkOf(pid: number | undefined, command: string[]): string[] {
  if (pid === undefined) return command;
  const path = `/proc/${pid}/ns/net`;
  if (readlinkSync(path) === readlinkSync("/proc/self/ns/net")) return command;
  return ["nsenter", `--net=${path}`, "--", ...command];
}

/** `command`, made to run where package mirrors are reachable, which they are not in the rig. */
export function outsideRig(command: string[]): string[] {
  // `new` asks for a rig that has yet to start.
  const inside = process.env.RADIAL_RIG && process.env.RADIAL_RIG !== "new";
  return inside && rig().namespacePid ? inNetworkOf(rig().pid, command) : command;
}
