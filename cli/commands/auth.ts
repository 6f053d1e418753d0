import { type Command, Option } from "@commander-js/extra-typings";
import { markFailed, notice, printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { messageOf, RadialError, UsageError } from "../../core/errors.ts";
import type { Profile } from "../../core/identity/profiles.ts";
import type { Login } from "../../core/pds/login.ts";
import { onDesktop } from "../browser.ts";
import { about, withProfile } from "../options.ts";
import { openWorkspace, profileName } from "../scope.ts";
import { text } from "../show/layout.ts";

const MAX_PASSWORD_BYTES = 1024;

export function define(auth: Command): void {
  auth.command("login").description(
    "Log in to an atproto account, and store its session as a profile",
  )
    .option("--identifier <handle>", "the account's handle or DID; a terminal asks for it")
    .option("--browser", "sign in at your PDS in a browser, as a desktop does by default")
    .addOption(
      new Option("--app-password", "ask for an app password, which suits a daemon")
        .conflicts("browser"),
    )
    .addOption(
      new Option("--password-stdin", "read an app password from stdin").conflicts("browser"),
    )
    .option("--profile <name>", "what to call the profile; by default the handle")
    .option("--pds <url>", "use this PDS, not the one that the account's identity names")
    .addOption(new Option("--password [password]").hideHelp())
    .examples(
      "radial auth login",
      String
        .raw`printf '%s\n' "$APP_PASSWORD" | radial auth login --identifier alice.example --password-stdin`,
    )
    .action(async (options) => {
      const { login } = await import("../../core/pds/login.ts");
      const workspace = openWorkspace();
      const { profile, pds } = options;
      const stored = await login(workspace, { ...await credentials(options), profile, pds });
      const { name, handle } = stored;
      const isDefault = workspace.profiles.defaultName() === name;
      notice(
        `Logged in as ${handle}.` +
          (isDefault
            ? ""
            : ` Use it with --profile ${name}, or run \`radial auth switch ${name}\`.`),
      );
      printResult(describe(stored), () => undefined);
    });

  withProfile(
    auth.command("status").description("List the profiles, and check that their sessions work"),
  )
    .option("--offline", "do not ask their PDSes")
    .examples("radial auth status")
    .action(async ({ profile, offline }) => {
      const { profiles } = openWorkspace();
      const all = profile === undefined ? profiles.list() : [profiles.get(profile)];
      if (all.length === 0) throw new RadialError("nobody is logged in; run `radial auth login`");
      const rows = await Promise.all(
        all.map(async (it) => ({
          ...describe(it),
          problem: offline ? undefined : await problemOf(it),
        })),
      );
      await printTable(rows, [
        { header: "profile", value: ({ profile }) => profile },
        { header: "did", value: ({ did }) => did },
        text("handle", ({ handle }) => handle),
        text("pds", ({ pds }) => pds),
        { header: "default", value: (row) => row.default ? "default" : undefined },
        {
          header: "state",
          value: ({ problem }) => offline ? undefined : problem ? "failing" : "ok",
        },
      ]);
      for (const { problem } of rows.filter(({ problem }) => problem)) {
        notice(problem!);
        markFailed(problem!);
      }
    });

  about(
    "profile",
    auth.command("switch").description("Choose the profile that commands use when they name none"),
  )
    .examples("radial auth switch work")
    .action(async (name) => {
      const { profiles } = openWorkspace();
      await profiles.setDefault(name);
      notice(`${name} is now the default profile.`);
      printResult(describe(profiles.get(name)), () => undefined);
    });

  withProfile(auth.command("logout").description("End a profile's session, and forget it"))
    .examples("radial auth logout --profile work")
    .action(async (options) => {
      const { logout } = await import("../../core/pds/login.ts");
      const { name, revoked } = await logout(openWorkspace(), profileName(options));
      notice(
        revoked
          ? `Logged ${name} out.`
          : `Forgot ${name}, but its PDS could not be told; end its session in your account's settings there.`,
      );
      printResult({ profile: name, revoked }, () => undefined);
    });
}

/** A profile without its secrets. */
function describe(
  profile: Profile,
): { profile: string; did: string; handle?: string; pds?: string; default: boolean } {
  const { name, did } = profile;
  const account = profile.kind === "session" ? { handle: profile.handle, pds: profile.pds } : {};
  return {
    profile: name,
    did,
    ...account,
    default: openWorkspace().profiles.defaultName() === name,
  };
}

async function problemOf({ kind, name, did }: Profile): Promise<string | undefined> {
  if (kind !== "session") return undefined;
  const { checkSession } = await import("../../core/pds/login.ts");
  return await checkSession(openWorkspace(), { profile: name, did }).then(
    () => undefined,
    messageOf,
  );
}

async function credentials(
  options: {
    identifier?: string;
    browser?: boolean;
    appPassword?: boolean;
    passwordStdin?: boolean;
    password?: unknown;
  },
): Promise<Login> {
  if (options.password !== undefined) {
    throw new UsageError(
      "a password is never taken as an argument, where other users can see it; use --password-stdin",
    );
  }
  const { ask, askSecret, canPrompt } = await import("../../core/command/prompt.ts");
  if (!canPrompt() && !(options.identifier && (options.passwordStdin || options.browser))) {
    throw new UsageError(
      "there is no terminal to ask on; give --identifier, and --password-stdin or --browser",
    );
  }
  const identifier = options.identifier ?? await ask("Handle");
  if (options.browser || (onDesktop() && !options.appPassword && !options.passwordStdin)) {
    const { signInThroughBrowser } = await import("../browser-login.ts");
    return { identifier, inBrowser: (account) => signInThroughBrowser(openWorkspace(), account) };
  }
  if (canPrompt()) return { identifier, password: await askSecret("App password") };
  const { readTextFile } = await import("../../core/text/input.ts");
  const piped = await readTextFile("-", { maxBytes: MAX_PASSWORD_BYTES });
  return { identifier, password: piped.replace(/\n+$/, "") };
}
