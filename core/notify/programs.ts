// Notifiers that run a program. People's text reaches it as data, never as part of a script.
import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import process from "node:process";
import { codeOf, RadialError, UsageError } from "../errors.ts";
import { shellWord } from "../text/shell.ts";
import { firstLine } from "../text/terminal.ts";
import { withoutMarkup } from "./notification.ts";
import type { Notifier } from "./notifier.ts";

const MAX_COMPLAINT_LENGTH = 300;

const APPLESCRIPT = [
  "on run argv",
  "display notification (item 2 of argv) with title (item 1 of argv)",
  "end run",
].flatMap((line) => ["-e", line]);

/** A toast needs a registered application, so it goes under PowerShell's name. */
const POWERSHELL = [
  "$ErrorActionPreference = 'Stop'",
  "$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]",
  "$toast = $manager::GetTemplateContent('ToastText02')",
  "$lines = $toast.GetElementsByTagName('text')",
  "$lines.Item(0).InnerText = $env:RADIAL_TITLE",
  "$lines.Item(1).InnerText = $env:RADIAL_BODY",
  "$manager::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\\WindowsPowerShell\\v1.0\\powershell.exe').Show($toast)",
].join("; ");

export const desktop: Notifier<null> = {
  local: true,
  configure(words) {
    if (words.length === 0) return null;
    throw new UsageError("desktop takes no address; give it alone");
  },
  describe: () => "this machine's desktop",
  send(_, { title, body }, signal) {
    if (process.platform === "darwin") {
      return run(["osascript", ...APPLESCRIPT, "--", title, body], { signal });
    }
    if (process.platform === "win32") {
      const env = { ...process.env, RADIAL_TITLE: title, RADIAL_BODY: body };
      return run(["powershell.exe", "-NoProfile", "-Command", POWERSHELL], { signal, env });
    }
    // notify-send reads backslash escapes in the body, and the desktop reads markup in it.
    const plain = withoutMarkup(body).replaceAll("\\", "\\\\");
    return run(["notify-send", "--app-name=Radial", "--", title, plain], { signal });
  },
};

/** One word is a line for the person's own shell, and several are a program and its arguments. */
export const command: Notifier<{ words: string[]; cwd: string }> = {
  configure(words) {
    if (words[0]?.trim()) return { words, cwd: process.cwd() };
    throw new UsageError("no command was given; add one, as in `radial notify add command ./tell`");
  },
  describe: ({ words }) => `${shellWord(words[0].trim().split(/\s/)[0])} …`,
  send: ({ words, cwd }, notification, signal) =>
    run(
      words,
      { signal, shell: words.length === 1, cwd: existsSync(cwd) ? cwd : undefined },
      `${JSON.stringify(notification)}\n`,
    ),
};

async function run([program, ...args]: string[], options: SpawnOptions, input = ""): Promise<void> {
  const name = options.shell ? "the command" : program;
  let complaint = "";
  try {
    const child = spawn(program, args, {
      ...options,
      stdio: ["pipe", "ignore", "pipe"],
      killSignal: "SIGKILL",
      windowsHide: true,
    });
    child.stderr!.on(
      "data",
      (text) => complaint = (complaint + text).slice(0, MAX_COMPLAINT_LENGTH),
    );
    // A program need not read its input.
    child.stdin!.on("error", () => {}).end(input);
    const closed = new Promise((resolve) => child.on("close", resolve));
    const [code] = await once(child, "exit");
    if (code === 0) return void child.stderr!.destroy();
    // Something that it left running may hold its output open.
    await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, 200))]);
    const said = firstLine(complaint);
    throw new RadialError(
      `${name} failed${code ? ` with code ${code}` : ""}${said && `: ${said}`}`,
    );
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    const from = program === "notify-send" ? " (libnotify-bin on Debian)" : "";
    throw new RadialError(`${name} was not found; install it${from}`);
  }
}
