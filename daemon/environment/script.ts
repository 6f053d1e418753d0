import { Buffer } from "node:buffer";
import { abortable } from "../../core/abortable.ts";
import type { Command, Sandbox } from "../runner/runner.ts";

const MAX_STDOUT_BYTES = 2 ** 20;
const MAX_COMPLAINT_LENGTH = 2000;

export interface ScriptResult {
  ok: boolean;
  stdout: string;
  /** The end of what it said on stderr. */
  complaint: string;
}

/** Runs one of Radial's own bash scripts in a sandbox, for what it prints. */
export async function runScript(
  sandbox: Sandbox,
  script: string,
  { cwd = "/", env = {}, stdin }: Partial<Omit<Command, "argv">>,
  signal: AbortSignal,
): Promise<ScriptResult> {
  const process = sandbox.exec({ argv: ["bash", "-c", script], cwd, env, stdin });
  const chunks: Buffer[] = [];
  let size = 0;
  let complaint = "";
  const read = [
    process.stdout.forEach((chunk) => {
      if ((size += chunk.length) <= MAX_STDOUT_BYTES) chunks.push(chunk);
    }),
    process.stderr.forEach((chunk) => {
      complaint = (complaint + chunk).slice(-MAX_COMPLAINT_LENGTH);
    }),
  ];
  const [code] = await abortable(Promise.all([process.exited, ...read]), signal);
  if (size > MAX_STDOUT_BYTES) return { ok: false, stdout: "", complaint: "it printed over 1 MiB" };
  return { ok: code === 0, stdout: Buffer.concat(chunks).toString(), complaint: complaint.trim() };
}
