import { UsageError } from "../core/errors.ts";
import type { SidecarCall } from "../core/sidecar/calls.ts";
import { versionLine } from "../core/version.ts";
import { callDaemon } from "./call.ts";
import { attachments, COMMANDS, SEARCH, searchFor } from "./commands.ts";
import { type Flags, parseFlags } from "./flags.ts";
import { commandHelp, overview } from "./help.ts";

const HELP = ["--help", "-h", "help"];

/** Carries out a command line, and returns what to print. */
export async function runCommand(args: string[]): Promise<string> {
  const [noun, verb, ...rest] = args;
  if (noun === "--version" || noun === "-V") return `radial-sidecar ${versionLine()}`;
  if (noun === "search") {
    const words: string[] = [];
    const flags = parseFlags(args.slice(1), SEARCH.flags, words);
    if (flags.has("help")) return commandHelp(noun, SEARCH);
    return printed(await callDaemon(noun, searchFor(words, flags)), flags);
  }
  if (noun === undefined || HELP.includes(noun)) {
    return isCall(verb) ? commandHelp(verb, COMMANDS[verb]) : overview();
  }
  if (isCall(noun) && HELP.includes(verb)) return commandHelp(noun, COMMANDS[noun]);
  if (!isCall(noun) || verb !== COMMANDS[noun].verb) {
    const allowed = Object.entries(COMMANDS).map(([noun, { verb }]) => `${noun} ${verb}`);
    const given = JSON.stringify(args.slice(0, 2).join(" "));
    throw new UsageError(
      `${given} is not available inside a turn; use ${allowed.join(", ")} or search`,
    );
  }
  const command = COMMANDS[noun];
  const flags = parseFlags(rest, command.flags);
  if (flags.has("help")) return commandHelp(noun, command);
  const message = await callDaemon(noun, await command.content(flags), await attachments(flags));
  return printed(message, flags);
}

function printed(message: string, flags: Flags): string {
  return flags.has("json") ? JSON.stringify({ message }) : message;
}

function isCall(noun: string): noun is SidecarCall {
  return Object.hasOwn(COMMANDS, noun);
}
