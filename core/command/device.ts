// The `device` command, which `radial` and `radiald` both have.
import process from "node:process";
import { type Command, InvalidArgumentError } from "@commander-js/extra-typings";
import type { Actor } from "../bus.ts";
import { notice, printResult } from "./output.ts";
import { printTable } from "./table.ts";
import { RadialError } from "../errors.ts";
import type { Home } from "../home.ts";
import type { DeviceOwner } from "../private/directory/devices.ts";
import type { Workspace } from "../workspace.ts";

type Choice = { profile?: string; did?: string };

export function define(device: Command): void {
  const example = (line: string): string => `${device.parent?.name()} device ${line}`;
  const subcommand = (name: string, description: string): Command<[], Choice> =>
    device.command(name).description(description)
      .option("--profile <name>", "only this profile's identity")
      .option("--did <did>", "only this identity");

  subcommand("list", "List your identities' device keys, on this machine and on others")
    .option("--offline", "do not read any PDS")
    .examples(example("list"))
    .action(async (options) => {
      const rows = await eachOwner(options, (owner) => owner.list(options));
      await printTable(rows.flat(), [
        { header: "id", value: ({ id }) => id, colour: () => "cyan" },
        { header: "identity", value: ({ did }) => did, display: ({ profile }) => profile },
        { header: "state", value: ({ state }) => state },
        { header: "machine", value: ({ here }) => here ? "this" : "other" },
        {
          header: "endpoint",
          value: ({ endpoint }) => endpoint,
          display: ({ endpoint }) => endpoint?.slice(0, 10),
        },
        { header: "created", value: ({ createdAt }) => createdAt },
      ], "No device keys yet. The first write to a private space makes one.");
    });

  subcommand("publish", "Publish this machine's key for every identity")
    .examples(example("publish"))
    .action(async (options) => {
      const keys = await eachOwner(
        options,
        async (owner) => ({ id: await owner.publish(), did: owner.actor.did }),
      );
      printResult(keys, () => keys.map(({ id, did }) => `${id}\t${did}`).join("\n"));
    });

  subcommand("rotate", "Replace this machine's key; what the old one signed still counts")
    .examples(example("rotate"), example("rotate --did did:plc:…"))
    .action(async (options) => {
      const named = options.profile ?? (process.env.RADIAL_PROFILE || undefined);
      const choice = options.did
        ? options
        : { profile: (await openHome()).profiles.get(named).name };
      const [rotated] = await eachOwner(choice, (owner) => owner.rotate());
      printResult(rotated, () => rotated.id);
    });

  subcommand("retire", "Stop a device from being dialled or served; what it signed still counts")
    .argument("<id>", "the device key's id, from `device list`")
    .examples(example("retire 5f1c0e9a7b3d2c4e6f8a0b1c"))
    .action(async (id, options) => {
      const { retireDevice } = await import("../private/directory/devices.ts");
      const home = await openHome();
      const retired = await retireDevice(home, chosenActors(home, options), id);
      for (const { did, id } of retired.stillServed) {
        notice(`That machine is still served as ${did}: retire its device ${id} too.`);
      }
      printResult(retired, () => retired.id);
    });

  subcommand("revoke", "Cut off a stolen device; only what it has signed so far still counts")
    .argument("<id>", "the device key's id, from `device list` or `radial private status`")
    .option("--since <time>", "also void what is dated, or arrived here, from then on", pastTime)
    .option("--space <space>", "only in this space")
    .examples(
      example("revoke 5f1c0e9a7b3d2c4e6f8a0b1c"),
      example("revoke 5f1c0e9a7b3d2c4e6f8a0b1c --since 2027-01-02T09:30"),
    )
    .action(async (id, options) => {
      const home = await openHome();
      const actors = chosenActors(home, options);
      await (await import("./revoke.ts")).revoke(home, id, { ...options, actors });
    });

  device.command("separate")
    .description("Give a copied data directory device keys and an endpoint of its own")
    .examples(example("separate"))
    .action(async () => {
      const { separate } = await import("../private/directory/clones.ts");
      const keys = await separate(await openHome());
      printResult(keys, () => keys.map(({ id, did }) => `${id}\t${did}`).join("\n"));
    });
}

/** With no zone, it is this machine's time. */
function pastTime(text: string): number {
  const given = text.trim().toUpperCase().replace(/^([\d-]{10})$/, "$1T00:00").replace(" ", "T");
  const time = /^\d{4}-\d\d-\d\dT\d\d:\d\d/.test(given) ? Date.parse(given) : NaN;
  if (time <= Date.now()) return time;
  throw new InvalidArgumentError("give a time in the past, such as 2027-01-02T09:30");
}

async function openHome(): Promise<Workspace> {
  const { dataDirectory } = await import("../data-dir.ts");
  return new (await import("../workspace.ts")).Workspace(dataDirectory());
}

function chosenActors({ profiles }: Home, { profile, did }: Choice): Actor[] {
  const chosen = (profile === undefined ? profiles.list() : [profiles.get(profile)])
    .filter((held) => did === undefined || held.did === did.trim());
  if (did !== undefined && chosen.length === 0) {
    throw new RadialError(`no profile here is ${did}; \`radial auth list\` shows those there are`);
  }
  return [...new Map(chosen.map(({ name, did }) => [did, { profile: name, did }])).values()];
}

async function eachOwner<T>(
  choice: Choice,
  work: (owner: DeviceOwner) => Promise<T>,
): Promise<T[]> {
  const { DeviceOwner } = await import("../private/directory/devices.ts");
  const home = await openHome();
  const results = [];
  for (const actor of chosenActors(home, choice)) {
    using owner = new DeviceOwner(home, actor);
    results.push(await work(owner));
  }
  return results;
}
