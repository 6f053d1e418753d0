// Read from the spaces' records and not from the ledger, so it is what `radial goal show` says.
import { printTable } from "../../core/command/table.ts";
import { namer } from "../../core/identity/naming.ts";
import { costOf } from "../../core/text/money.ts";
import { commandWorkspace } from "../setup/workspace.ts";

export async function printUsageByGoal(): Promise<void> {
  const workspace = commandWorkspace();
  const nameOf = namer(workspace);
  const rows = [];
  for (const { uri: space } of workspace.spaces()) {
    const { index } = await workspace.replica(space);
    const projects = index.space().projects
      .map(({ uri, id, name }) => ({ uri, id, title: name, spend: index.target(uri)!.spend }));
    for (const { uri, id, title, spend } of [...index.goals(), ...projects]) {
      if (spend.turns > 0) rows.push({ space, target: uri, id, title, ...spend });
    }
  }
  await printTable(rows.sort((a, b) => b.costMicroUsd - a.costMicroUsd), [
    { header: "id", value: (row) => row.id },
    { header: "goal or project", value: (row) => row.title },
    { header: "turns", value: (row) => row.turns },
    { header: "tokens", value: (row) => row.tokens },
    {
      header: "cost",
      value: (row) => row.costMicroUsd / 1e6,
      display: (row) => costOf(row),
    },
    {
      header: "agents",
      value: (row) => row.agents.map(({ did }) => did).join(","),
      display: (row) => row.agents.map((it) => `${nameOf(it.did)} ${costOf(it)}`).join(", "),
    },
  ], "No turn has ended yet.");
}
