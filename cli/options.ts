// The options that many commands share.
import { type Command, Option, type OptionValues } from "@commander-js/extra-typings";
import { collect, positiveInteger, wholeNumber } from "../core/command/options.ts";
import { onTerminal } from "../core/command/output.ts";
import { RadialError, UsageError } from "../core/errors.ts";
import { DEFAULT_LIMIT } from "../core/operations/operation.ts";

type ProfileOptions = { profile?: string };
type SpaceOptions = ProfileOptions & { space?: string };
type ReadOptions = SpaceOptions & { offline?: true };
type GrantOptions = { kind: "human" | "agent"; role: "member" | "admin" };
type BodyOptions = { body?: string; bodyFile?: string };

export function withProfile(command: Command): Command<[], ProfileOptions> {
  return command.option("--profile <name>", "act as this profile, not the default one");
}

export function withSpace(command: Command): Command<[], SpaceOptions> {
  return withProfile(command).option("--space <space>", "use this space, not the default one");
}

export function withReading(command: Command): Command<[], ReadOptions> {
  return withSpace(command).option("--offline", "read what is held here, without syncing first");
}

/** A subcommand that works in a space. */
export function spaceCommand(
  parent: Command,
  name: string,
  description: string,
): Command<[], SpaceOptions> {
  return withSpace(parent.command(name).description(description));
}

/** A subcommand that only reads. */
export function readCommand(
  parent: Command,
  name: string,
  description: string,
): Command<[], ReadOptions> {
  return withReading(parent.command(name).description(description));
}

/** Gives a command the one thing that it acts on, as its argument or as `--<flag>`. */
export function about<Options extends OptionValues>(
  noun: string,
  command: Command<[], Options>,
  flag: string = noun,
): Command<[string], Options> {
  command.usage(`[options] <${noun}>`).argument(`[${noun}]`)
    .option(`--${flag} <${noun}>`, `another way to give <${noun}>`);
  command.hook("preAction", () => {
    const given = [command.args[0], command.opts()[flag]].filter((text) => text !== undefined);
    if (given.length !== 1) {
      const path = `radial ${command.parent?.name()} ${command.name()}`;
      throw new UsageError(
        `${
          given.length === 0 ? "no" : "more than one"
        } ${noun} was given; give one, as in \`${path} <${noun}>\` or with --${flag}`,
      );
    }
    (command.processedArgs as unknown[])[0] = given[0];
  });
  return command as unknown as Command<[string], Options>;
}

/** By the time that the action runs, `body` holds what `--body-file` named. */
export function withBody<Args extends unknown[], Options extends OptionValues>(
  what: string,
  command: Command<Args, Options>,
): Command<Args, Options & BodyOptions> {
  command.addOption(new Option("--body <text>", `${what}, in Markdown`).conflicts("bodyFile"))
    .option("--body-file <file>", "read the body from a file, or from stdin for -");
  return command.hook("preAction", async () => {
    const options = command.opts();
    Object.assign(options, { body: await readBody(options), bodyFile: undefined });
  }) as Command<Args, Options & BodyOptions>;
}

export async function readBody({ body, bodyFile }: BodyOptions): Promise<string | undefined> {
  if (bodyFile === undefined) return body;
  const text = (await (await import("../core/text/input.ts")).readTextFile(bodyFile)).trimEnd();
  if (text !== "") return text;
  throw new RadialError(
    `${bodyFile === "-" ? "standard input" : bodyFile} is empty; write the text first`,
  );
}

export function withRequiredBody<Args extends unknown[], Options extends OptionValues>(
  what: string,
  command: Command<Args, Options>,
): Command<Args, Options & { body: string }> {
  return withBody(what, command).hook("preAction", () => {
    const { body, attach } = command.opts();
    if (body !== undefined || attach !== undefined) return;
    throw new UsageError(
      "the body is missing; give --body TEXT, or --body-file FILE (- for stdin)",
    );
  }) as Command<Args, Options & { body: string }>;
}

/** `perform` reads the files and adds their links to the body. */
export function attachOption(): Option<"--attach <file>", undefined, undefined, string[]> {
  return new Option("--attach <file>", "a picture, log or other file, up to 5 MiB (repeatable)")
    .argParser<string[]>(collect);
}

/** The options by which a request says which agent it wants. `--profile` is who asks. */
export function withChoice<Args extends unknown[], Options extends OptionValues>(
  command: Command<Args, Options>,
): Command<Args, Options & { agent?: string; model?: string; effort?: string }> {
  return command
    .option("--agent <profile>", "only an agent's profile of this name, from `radial agent list`")
    .option("--model <model>", "one of the models that `radial agent list` shows")
    .option("--effort <effort>", "how hard the model thinks, such as low or high") as never;
}

export function fixUpOption(
  note = "by default the project's number",
): Option<"--fix-up <count>", undefined, undefined, number> {
  return new Option(
    "--fix-up <count>",
    `how many revisions agents may make after a failure, before a person is asked; ${note}`,
  ).argParser(wholeNumber);
}

export function attemptsOption(): Option<"--attempts <count>", undefined, undefined, number> {
  return new Option(
    "--attempts <count>",
    "run this many apart, to pick from; --agent, --model and --effort may then list several",
  ).argParser(positiveInteger);
}

/** What a new member is let in as. */
export function withGrant<Args extends unknown[], Options extends OptionValues>(
  command: Command<Args, Options>,
): Command<Args, Options & GrantOptions> {
  command
    .addOption(
      new Option("--kind <kind>", "only humans commission and approve work")
        .choices(["human", "agent"] as const).default("human" as const),
    )
    .addOption(
      new Option("--role <role>", "admins manage members and types")
        .choices(["member", "admin"] as const).default("member" as const),
    );
  return command as Command<Args, Options & GrantOptions>;
}

export function limitOption(): Option<"-L, --limit <count>", undefined, undefined, number> {
  const meaning = `list at most this many; by default ${DEFAULT_LIMIT}, or all with --json`;
  return new Option("-L, --limit <count>", meaning).argParser(positiveInteger);
}

export function messagesOption(): ReturnType<typeof limitOption> {
  const meaning =
    `show at most this many messages, the latest; by default ${DEFAULT_LIMIT}, or all in a pipe or with --json`;
  return new Option("-L, --limit <count>", meaning).argParser(positiveInteger);
}

/** A script that names no limit gets the whole thread. */
export function messagesWanted(limit: number | undefined): number | undefined {
  return limit ?? (onTerminal() ? undefined : Infinity);
}

/** Parses an option that may be repeated or hold several values with commas between. */
export function commaList(value: string, previous: string[] = []): string[] {
  return [...previous, ...value.split(",").map((item) => item.trim()).filter(Boolean)];
}
