import { type Command, Option } from "@commander-js/extra-typings";
import { notice, printResult } from "../../core/command/output.ts";
import { UsageError } from "../../core/errors.ts";
import { configOption } from "./options.ts";

/** The flags that go with each thing that can be allowed, besides --space and --config. */
const FLAGS = {
  "a repository": ["publish", "workflows", "sign", "signingKey"],
  "--host": ["host", "project"],
  "--registry": ["registry", "project", "tokenEnv", "kind", "scope", "username"],
};

export function define(command: Command): void {
  command
    .description(
      "Let one space's turns use your access to a repository, or let sandboxes reach a host or a " +
        "private registry. A running daemon follows at once, except for a registry",
    )
    .argument("[url]", "the repository's git URL or local path")
    .option("--space <space>", "its URI, name or id (default: the only configured space)")
    .option(
      "--publish",
      "consent to a public space showing work on a non-public repository, changed files included",
    )
    .option("--workflows", "let turns push changes to CI workflow files")
    .option(
      "--sign",
      "sign turns' commits as your own git would; the key stays outside the sandbox",
    )
    .option("--no-sign", "stop signing them")
    .option("--signing-key <file>", "sign them with this ssh key instead")
    .option("--host <host...>", "a name, `*.DOMAIN` or an address, with `:PORT` if not 80 or 443")
    .option("--project <project>", "the only project that may reach the host or the registry")
    .option("--registry <url>", "a private registry, to whose reads the daemon adds a token")
    .option("--token-env <name>", "the variable in the daemon's environment that holds the token")
    .addOption(new Option("--kind <tool>", "make it that tool's registry").choices(["npm", "pip"]))
    .option("--scope <scope>", "make it npm's registry for this scope alone")
    .option("--username <name>", "send the token as this user's password")
    .option("--devcontainer", "build its devcontainer.json on this machine, and run in that image")
    .option(
      "--copy <file>",
      'the whole list of ignored files to copy into each checkout (repeatable); "" for none',
      (file: string, files: string[] = []) => [...files, file],
    )
    .addOption(configOption())
    .examples(
      "radiald allow git@github.com:acme/app --space Acme",
      "radiald allow --host docs.acme.dev --project app",
      "radiald allow --registry https://npm.acme.dev --token-env NPM_TOKEN --scope @acme",
    )
    .action(async (url, options) => {
      const { host, registry, tokenEnv, kind, scope, username } = options;
      const subject = url !== undefined ? "a repository" : host ? "--host" : "--registry";
      if (url === undefined && !host && registry === undefined) {
        throw new UsageError("name a repository, or give --host or --registry");
      }
      const stray = Object.values(FLAGS).flat()
        .find((flag) => flag in options && !FLAGS[subject].includes(flag));
      if (stray) {
        throw new UsageError(
          `--${
            stray.replace(/[A-Z]/, (upper) => `-${upper.toLowerCase()}`)
          } does not go with ${subject}`,
        );
      }

      if (url !== undefined) {
        const entry = await (await import("../setup/allow.ts")).allow(url, options);
        return printResult(entry, () => `Turns in ${entry.space} may now use ${entry.url}`);
      }
      const { allowHosts, allowRegistry } = await import("../setup/allow-host.ts");
      if (host) {
        const entries = await allowHosts(host, options);
        const whose = entries[0].project ? ` of ${entries[0].project}` : "";
        const names = entries.map(({ host }) => host).join(", ");
        return printResult(entries, () => `Sandboxes${whose} may now reach ${names}`);
      }
      const wanted = { url: registry, tokenEnv, kind, scope, username };
      const entry = await allowRegistry(wanted, options);
      printResult(entry, () => `Sandboxes of ${entry.project} may read ${entry.url}`);
      notice(`Restart the daemon with ${entry.tokenEnv} set, then check with \`radiald doctor\`.`);
    });
}
