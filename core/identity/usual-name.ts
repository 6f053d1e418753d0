import { execFile } from "node:child_process";
import process from "node:process";
import { promisify } from "node:util";
import { nameLike } from "../actions/name.ts";

/** What this machine's user goes by: the name on their commits, else their login. */
export async function usualName(): Promise<string> {
  const { stdout } = await promisify(execFile)("git", ["config", "user.name"])
    .catch(() => ({ stdout: "" }));
  return nameLike(stdout) ?? nameLike(process.env.USER ?? process.env.USERNAME ?? "") ?? "Someone";
}
