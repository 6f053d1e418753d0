import { type Command, Option } from "@commander-js/extra-typings";
import { collect } from "../../core/command/options.ts";
import { printTable } from "../../core/command/table.ts";
import { formatRef } from "../../core/records/uri.ts";
import { about, readCommand, spaceCommand } from "../options.ts";
import { perform, show, write } from "../perform.ts";
import { AUTHOR, byline, heading, ID, text } from "../show/layout.ts";

export function define(view: Command): void {
  about(
    "name",
    spaceCommand(view, "save", "Save a filter over the goals, replacing yours of that name"),
  )
    .option("--label <label>", "goals must carry this label (repeatable)", collect)
    .addOption(
      new Option("--state <state>", "goals must be in this state")
        .choices(["live", "ended", "all"] as const).default("live" as const),
    )
    .option("--project <project>", "goals must be under this project")
    .option("--search <words>", "goals must contain each of these words")
    .examples("radial view save --name 'My bugs' --label bug --project app")
    .action((name, options) => write("saveView", { ...options, name }));

  about("name", spaceCommand(view, "delete", "Withdraw your view of that name"))
    .examples("radial view delete --name 'My bugs'")
    .action((name, options) => write("deleteView", { ...options, name }));

  readCommand(view, "list", "List every member's saved views")
    .examples("radial view list")
    .action(async (options) => {
      const { index, output } = await perform("showSpace", options);
      await printTable(output.views, [
        ID,
        text("name", ({ name }) => name),
        AUTHOR,
        { header: "state", value: ({ state }) => state },
        text("labels", ({ labels }) => labels.join(", ")),
        text("project", ({ project }) => project && index.project(project)?.name),
      ], "No views yet. Save one with `radial view save`.");
    });

  about("name", readCommand(view, "show", "Show a view's filter"))
    .examples("radial view show 'My bugs'", "radial goal list --view 'My bugs'")
    .action((name, options) =>
      show("showView", { ...options, name }, (index, view) =>
        heading(view.name, {
          id: view.id,
          state: view.state,
          labels: view.labels.join(", "),
          search: view.search,
          stage: view.stage,
          layout: view.layout,
          project: view.project && index.project(view.project)?.name,
          author: byline(view),
          ref: formatRef(view),
        }))
    );
}
