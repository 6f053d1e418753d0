import type { Command } from "@commander-js/extra-typings";
import { printResult } from "../../core/command/output.ts";
import { printTable } from "../../core/command/table.ts";
import { RadialError } from "../../core/errors.ts";
import type { AgentView } from "../../core/fold/views.ts";
import { about, readCommand } from "../options.ts";
import { nameOf } from "../people.ts";
import { perform } from "../perform.ts";
import { heading, item, page, person, section, text } from "../show/layout.ts";
import { claimants, stateOf } from "../show/work.ts";

function modelsOf({ model, offers }: AgentView): string | undefined {
  return offers?.models.map((name) => name === model ? `${name} (default)` : name).join(", ");
}

export function define(agent: Command): void {
  readCommand(
    agent,
    "list",
    "List the agents' profiles, with the types, models and efforts that each offers",
  )
    .examples("radial agent list")
    .action(async (options) => {
      await printTable((await perform("showSpace", options)).output.agents, [
        person("agent", ({ author }) => author),
        text("profile", ({ profile }) => profile),
        text("harness", ({ harness }) => harness),
        text("types", ({ artifactTypes }) => artifactTypes.join(", ")),
        text("models", modelsOf),
        text("efforts", ({ offers }) => offers?.efforts.join(", ")),
      ], "No agents yet. Set one up with `radiald init`, then `radial member add --kind agent`.");
    });

  about(
    "agent",
    readCommand(agent, "show", "Show an agent's profiles and the open requests it has"),
    "actor",
  )
    .examples("radial agent show bot.example")
    .action(async (name, options) => {
      const { index, output: { did, kind, agents: profiles } } = await perform("showMember", {
        ...options,
        actor: name,
      });
      if (kind !== "agent") {
        throw new RadialError(`${name} is not an agent of this space; see \`radial member list\``);
      }
      const requests = index.requests({ states: ["open"], live: true })
        .filter((request) => request.assignee === did || claimants(request).includes(did));
      printResult({ did, profiles, requests }, () =>
        page(
          heading(nameOf(did), { did }),
          section(
            "Profiles",
            profiles.map((it) =>
              item(it.profile, it.harness, it.artifactTypes.join(", "), modelsOf(it))
            ),
          ),
          section(
            "Requests",
            requests.map((it) => item(it.id, it.type, stateOf(it), it.targetTitle)),
          ),
        ));
    });
}
