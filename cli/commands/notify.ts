import { Argument, type Command } from "@commander-js/extra-typings";
import { interruptSignal } from "../../core/command/interrupt.ts";
import { collect } from "../../core/command/options.ts";
import { notice, onTerminal, printResult, wantsJson } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { RadialError } from "../../core/errors.ts";
import { spaceNamed } from "../../core/names.ts";
import { NOTIFIER_KINDS } from "../../core/notify/registry.ts";
import { shortId } from "../../core/records/id.ts";
import { openWorkspace } from "../scope.ts";
import { text } from "../show/layout.ts";

const load = () => import("../notify.ts");

export function define(notify: Command): void {
  notify.command("add").description("Have what enters your inbox sent somewhere, from now on")
    .addArgument(new Argument("<kind>", "where to").choices(NOTIFIER_KINDS))
    .argument("[address...]", "the URL, or - to read it from stdin; or the command to run")
    .option("--name <name>", "what to call it, if not its kind")
    .option("--space <space>", "only for this space, not for all on this machine")
    .option("--profile <name>", "only for this profile's inbox")
    .option(
      "--include-private <space>",
      "also send this private space's titles and text (repeatable)",
      collect,
    )
    .examples(
      "radial notify add desktop",
      "radial notify add slack - < webhook-url.txt",
      "radial notify add ntfy https://ntfy.example.com/mine --include-private Acme",
      "radial notify add command 'cat >> ~/inbox.jsonl'",
    )
    .action(async (kind, address, { name, space, profile, includePrivate = [] }) => {
      const workspace = openWorkspace();
      const words = address.join() === "-"
        ? [(await (await import("../../core/text/input.ts")).readTextFile("-")).trim()]
        : address;
      const added = await (await load()).addDestination({
        kind,
        name,
        words,
        space: space === undefined ? undefined : await spaceNamed(workspace, space),
        did: profile === undefined ? undefined : workspace.profiles.actor(profile).did,
        includePrivate: await Promise.all(includePrivate.map((it) => spaceNamed(workspace, it))),
      });
      printResult(added, () => added.secret);
      if (added.secret) notice("That secret signs each request. It is not shown again.");
      notice(
        `Added ${added.name}; try it with \`radial notify test\`. ` +
          "It is sent to while radiald, `radial web` or `radial notify run` runs here.",
      );
    });

  notify.command("list").description("List where notifications go, and what is failing")
    .examples("radial notify list")
    .action(async () => {
      const rows = await (await load()).listDestinations();
      await printTable(rows, [
        text("name", ({ name }) => name),
        text("kind", ({ kind }) => kind),
        text("to", ({ to }) => to),
        text("space", ({ space }) => space ? shortId(space) : "all"),
        text("private text", ({ includePrivate }) => includePrivate.map(shortId).join(", ")),
        { header: "last sent", value: ({ sentAt }) => sentAt },
        text("problem", ({ problem }) => problem),
      ], "No notifications are set up. Try `radial notify add desktop`.");
      if (!onTerminal() || wantsJson()) return;
      // The table cuts a long cause short.
      for (const { name, problem } of rows) if (problem) notice(`${name}: ${problem}`);
    });

  notify.command("test").description("Send a sample, to one destination or to all")
    .argument("[name]")
    .examples("radial notify test", "radial notify test slack")
    .action(async (name) => {
      const { testDestination } = await load();
      const names = name === undefined ? await requireNames() : [name];
      const tries = await Promise.allSettled(names.map(testDestination));
      const failures = tries.flatMap((it, at) =>
        it.status === "rejected" ? `${names[at]}: ${it.reason.message}` : []
      );
      const sent = tries.flatMap((it) => it.status === "fulfilled" ? it.value : []);
      for (const { name } of sent) notice(`Sent to ${name}.`);
      if (failures.length > 0) throw new RadialError(`cannot notify ${failures.join(", nor ")}`);
      printResult(sent, () => undefined);
    });

  notify.command("remove").description("Stop sending to a destination")
    .argument("<name>")
    .examples("radial notify remove slack")
    .action(async (name) => {
      const removed = await (await load()).removeDestination(name);
      printResult(removed, () => undefined);
      notice(`Removed ${removed.name}.`);
    });

  notify.command("run").description("Follow your spaces and send notifications, until interrupted")
    .option("--once", "sync, send what is owed and exit, as from cron")
    .examples("radial notify run", "radial notify run --once")
    .action(async ({ once }) => {
      const names = await requireNames();
      const { notifyOnce, notifyUntil } = await load();
      if (once) return await notifyOnce(interruptSignal());
      const signal = interruptSignal();
      // It stays up, so the peers of a private space may as well dial it.
      const { StandIn } = await import("../../core/private/endpoint/stand-in.ts");
      await using standIn = StandIn.use(openWorkspace());
      standIn.serving = true;
      notice(`Sending to ${names.join(", ")}. Ctrl-C stops.`);
      await notifyUntil(signal);
    });
}

async function requireNames(): Promise<string[]> {
  const names = (await (await load()).listDestinations()).map(({ name }) => name);
  if (names.length > 0) return names;
  throw new RadialError("no notifications are set up; run `radial notify add desktop`");
}
