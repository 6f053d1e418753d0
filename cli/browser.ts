import process from "node:process";
import { notice } from "../core/command/output.ts";

/** Whether a browser that opens on this machine would be in front of the person. */
export function onDesktop(
  { env, platform }: Pick<typeof process, "env" | "platform"> = process,
): boolean {
  if (env.SSH_CONNECTION) return false;
  return platform !== "linux" || Boolean(env.DISPLAY || env.WAYLAND_DISPLAY);
}

export async function openBrowser(url: string): Promise<void> {
  const { default: open } = await import("open");
  await open(url).catch(() => notice("Could not start a browser; open the URL yourself."));
}
