import type { Command } from "@commander-js/extra-typings";
import { examples } from "../../core/command/options.ts";
import { printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { RadialError } from "../../core/errors.ts";
import { didOf } from "../operations/reading.ts";
import { about, readCommand } from "../options.ts";
import { nameOf } from "../people.ts";
import { openScope } from "../scope.ts";
import { heading, item, page, person, section, text } from "../show/layout.ts";
import { claimants } from "../show/work.ts";

export function define(agent: Command): void {
  readCommand(agent, "list", "List the agents' profiles and the types that each takes")
    .addHelpText("after", examples("radial agent list"))
    .action(async (options) => {
      const { index } = await openScope(options);
      await printTable(index.space().agents, [
        person("agent", ({ author }) => author),
        text("profile", ({ profile }) => profile),
        text("harness", ({ harness }) => harness),
        text("types", ({ artifactTypes }) => artifactTypes.join(", ")),
      ], "No agents yet. Set one up with `radiald init`, then `radial member add --kind agent`.");
    });

  about(
    "agent",
    readCommand(agent, "show", "Show an agent's profiles and the open requests it has"),
    "actor",
  )
    .addHelpText("after", examples("radial agent show bot.example"))
    .action(async (name, options) => {
      const scope = await openScope(options);
      const { index } = scope;
      const did = await didOf(scope, name);
      if (index.member(did)?.kind !== "agent") {
        throw new RadialError(`${name} is not an agent of this space; see \`radial member list\``);
      }
      const profiles = index.space().agents.filter(({ author }) => author === did);
      const requests = index.requests({ states: ["open"], live: true })
        .filter((request) => request.assignee === did || claimants(request).includes(did));
      printResult({ did, profiles, requests }, () =>
        page(
          heading(nameOf(did), { did }),
          section(
            "Profiles",
            profiles.map((it) => item(it.profile, it.harness, it.artifactTypes.join(", "))),
          ),
          section("Requests", requests.map((it) => item(it.id, it.type, it.targetTitle))),
        ));
    });
}
