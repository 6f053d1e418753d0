import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";

/** Milliseconds from starting a command to its end. It must succeed. */
export async function timeProgram(
  [file, ...args]: string[],
  options: Pick<SpawnOptions, "cwd" | "env"> = {},
): Promise<number> {
  const start = performance.now();
  const child = spawn(file, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  child.stdout.resume();
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => stderr += text);
  const [code] = await once(child, "close");
  const elapsed = performance.now() - start;
  if (code !== 0) throw new Error(`${file} ${args.join(" ")} exited with ${code}:\n${stderr}`);
  return elapsed;
}
